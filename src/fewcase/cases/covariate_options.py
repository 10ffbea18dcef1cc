"""Columns that describe the cases without being features."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class CovariateOptions:
    confounds: str | Sequence[str] = ()
    describe: str | Sequence[str] = ()
