"""Checking the numbers that describe a planned study."""

from numbers import Real
from typing import Any

from fewcase.errors import InputError


def whole(value: Any, name: str, low: int, high: int) -> int:
    """`value` as an integer from `low` to `high`."""
    if not (isinstance(value, Real) and low <= float(value) <= high and float(value).is_integer()):
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}; got {value}.")
    return int(float(value))


def fraction(value: Any, name: str, low: float, high: float, *, chance: bool = False) -> float:
    """`value` from `low` to `high`. If `low` is the level of `chance`, it is not allowed."""
    if isinstance(value, Real) and low <= float(value) <= high and not (chance and value == low):
        return float(value)
    span = (
        f"above chance ({low:.3g}) and at most {high:g}" if chance else f"from {low:g} to {high:g}"
    )
    percent = isinstance(value, Real) and float(value) >= 1 and low < float(value) / 100 <= high
    hint = f" For {value:g}%, write {value / 100:g}." if percent else ""
    raise InputError(f"{name} must be {span}; got {value}.{hint}")
