"""Writing files so that a failure leaves earlier results as they were."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from fewcase.errors import InputError


def check_folder(folder: Path) -> None:
    """Refuse before the work, rather than after it, a place that cannot be written."""
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"{existing} is not a folder that you can write to. Choose another --out.")


def write_files(folder: Path, files: Mapping[str, bytes], inputs: Iterable[Path] = ()) -> None:
    """Write every file beside its place first, then move them all in. `inputs` are protected."""
    try:
        for target in (folder / name for name in files):
            if target.is_dir():
                raise InputError(f"{target} is a folder. Choose another --out.")
            if target.exists() and any(target.samefile(source) for source in inputs):
                raise InputError(f"Writing {target} would replace an input. Choose another --out.")
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".fewcase-") as staging:
            for name, content in files.items():
                Path(staging, name).write_bytes(content)
            for name in files:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another --out."
        ) from error
