"""What may go into a model file."""

from collections.abc import Iterator, Mapping
from typing import Any


class Stored:
    """Marks a frozen dataclass of arrays, plain data and other such classes as fit to be saved.

    A file names the class by its module and name, and holds its fields. So moving or renaming one,
    or changing its fields or what they mean, takes a migration in `jobs/load.py`.
    """

    @property
    def holds_cases(self) -> bool:
        """Whether its own arrays would give the features of a training case away."""
        return False


def records_in(value: Any) -> Iterator[Stored]:
    """Every record at any depth."""
    if isinstance(value, Stored):
        yield value
        value = vars(value)
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from records_in(item)
