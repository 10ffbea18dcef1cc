"""What a user says about recordings."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class EEGOptions:
    eeg: str | None = None

    def apply_to(self, source: Any) -> bool:
        """Whether the features come from recordings."""
        return self.eeg is not None
