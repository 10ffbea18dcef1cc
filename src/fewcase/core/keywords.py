"""Declaring an option once, with its type, default and help, for the command and for Python."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import Field, dataclass, field, fields
from functools import wraps
from inspect import cleandoc, formatannotation, get_annotations, signature
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from fewcase.core.errors import InputError

P = ParamSpec("P")
A = TypeVar("A")
B = TypeVar("B")
R = TypeVar("R")
Parsed = TypeVar("Parsed")


def option(default: Any, help: str, metavar: str | None = None, **more: Any) -> Any:
    """A field of an `Options` class.

    `more` may hold `parse`, which turns a given value into its one inner form and leaves that form
    as it is; `needs`, the option without which this one means nothing; `positional`; and
    `command`, which is False for Python alone, or else Click's settings where they differ.
    """
    about = {"help": help, "metavar": metavar, **more}
    return field(default=default, kw_only=not more.get("positional"), metadata=about)


def flag(name: str) -> str:
    """The command's spelling of a keyword."""
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True)
class Options:
    """Base of a group of options. A job's options inherit from each group that it takes."""

    def __post_init__(self) -> None:
        for each in fields(self):
            if parse := each.metadata.get("parse"):
                value = getattr(self, each.name)
                object.__setattr__(self, each.name, each.default if value is None else parse(value))
        for each in self.given(type(self)):
            if (needed := each.metadata.get("needs")) and getattr(self, needed) is None:
                raise InputError(f"{flag(each.name)} needs {flag(needed)}. Give that too.")

    def given(self, group: type["Options"]) -> Iterator[Field[Any]]:
        """The options of a group that are not at their defaults."""
        for each in fields(group):
            value = getattr(self, each.name, each.default)
            if value is not None and (each.default is None or value != each.default):
                yield each

    @classmethod
    def of(cls, other: "Options") -> Self:
        """This group's share of another job's options."""
        return cls(**{each.name: getattr(other, each.name) for each in other.given(cls)})


def declared(group: type[Options]) -> list[Field[Any]]:
    """The options in the order of the help: positional ones, then a job's own, then its groups'."""
    names = [name for base in group.__mro__ for name in get_annotations(base)]
    return sorted(fields(group), key=lambda each: (each.kw_only, names.index(each.name)))


class takes(Generic[P, Parsed]):
    """Decorator that spells out a function's last parameter, a class of options, as keywords.

    `help()` and type checkers see each keyword, and they replace `{options}` in the docstring.
    """

    def __init__(self, options: Callable[P, Parsed]) -> None:
        self.options: Any = options

    @overload
    def __call__(self, job: Callable[[Parsed], R]) -> Callable[P, R]: ...
    @overload
    def __call__(self, job: Callable[[A, Parsed], R]) -> Callable[Concatenate[A, P], R]: ...
    @overload
    def __call__(self, job: Callable[[A, B, Parsed], R]) -> Callable[Concatenate[A, B, P], R]: ...
    def __call__(self, job: Callable[..., R]) -> Callable[..., R]:
        *leading, _ = signature(job).parameters.values()
        keywords = [signature(self.options).parameters[e.name] for e in declared(self.options)]
        public = signature(job).replace(parameters=[*leading, *keywords])

        @wraps(job)
        def with_keywords(*arguments: Any, **named: Any) -> R:
            try:
                given = public.bind(*arguments, **named).arguments
            except TypeError as error:
                raise TypeError(f"{job.__name__}() {error}") from None
            return job(*[given.pop(each.name) for each in leading], self.options(**given))

        described = "\n".join(map(_described, declared(self.options)))
        with_keywords.__doc__ = cleandoc(job.__doc__ or "").replace("{options}", described)
        with_keywords.__signature__ = public  # type: ignore[attr-defined]
        return with_keywords


def _described(each: Field[Any]) -> str:
    kind = re.sub(r"[\w.]+\.", "", formatannotation(each.type))
    default = f", default {each.default!r}" if isinstance(each.default, str | int | float) else ""
    text = textwrap.indent(textwrap.fill(each.metadata["help"], 90), "    ")
    return f"{each.name} : {kind}{default}\n{text}"
