"""Writing files so that a failure leaves earlier results as they were."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from fewcase.core.errors import InputError

_NOT_CSV = (".xlsx", ".xls", ".xlsm", ".ods", ".parquet", ".pq", ".sav", ".dta", ".gz", ".zip")


def check_folder(folder: Path) -> None:
    """Refuse before the work, rather than after it, a place that cannot be written."""
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"{existing} is not a folder that you can write to. Choose another --out.")


def check_csv_name(path: Path) -> None:
    """Other programs would refuse CSV text under such a name."""
    if path.suffix.lower() in _NOT_CSV:
        raise InputError(f"--out writes CSV, not {path.suffix}. Name the file {path.stem}.csv.")
    check_folder(path.parent)


def write_files(
    folder: Path, files: Mapping[str, bytes], inputs: Iterable[Path] = (), *, private: bool = False
) -> None:
    """Write all of the files or none. `inputs` are never replaced.

    A `private` file can be read by its owner alone, from its first byte on.
    """
    try:
        sources = [source for source in inputs if source.exists()]
        for target in (folder / name for name in files):
            if target.exists() and not target.is_file():
                kind = "a folder" if target.is_dir() else "not a plain file"
                raise InputError(f"{target} is {kind}. Choose another --out.")
            if target.exists() and any(map(target.samefile, sources)):
                raise InputError(f"Writing {target} would replace an input. Choose another --out.")
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".fewcase-") as staging:
            moves = [(Path(staging, str(i)), folder / name) for i, name in enumerate(files)]
            for (staged, _), content in zip(moves, files.values(), strict=True):
                _write(staged, content, 0o600 if private else 0o666)
            _move_in(moves)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another --out."
        ) from error


def _write(path: Path, content: bytes, mode: int) -> None:
    path.touch(mode)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # some file systems report a full disk only now


def _move_in(moves: list[tuple[Path, Path]]) -> None:
    """Whatever interrupts this, old and new files are not left mixed."""
    try:
        for staged, target in moves:
            if len(moves) > 1 and target.exists():
                target.replace(staged.with_suffix(".old"))
            staged.replace(target)
    except BaseException:
        for staged, target in moves if len(moves) > 1 else ():
            if staged.with_suffix(".old").exists():
                staged.with_suffix(".old").replace(target)
            elif not staged.exists():
                target.unlink()
        raise
