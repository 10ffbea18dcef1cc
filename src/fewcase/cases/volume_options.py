"""What a user says about scans."""

from dataclasses import dataclass


@dataclass(frozen=True)
class VolumeOptions:
    images: str | None = None
