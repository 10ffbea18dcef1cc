"""Finding the files that a table or an option names, and telling their kinds apart."""

from os import PathLike
from pathlib import Path
from typing import Any

SCAN_ENDINGS = (".nii", ".nii.gz", ".hdr", ".hdr.gz", ".img", ".img.gz")
RECORDING_ENDINGS = (".edf", ".bdf", ".vhdr", ".fif", ".fif.gz", ".set")


def paths_among(*sources: Any) -> list[Path]:
    return [Path(source) for source in sources if isinstance(source, str | PathLike)]


def located(source: Any, folder: Path) -> Any:
    """An option's file: as given, or else beside the table."""
    if hasattr(source, "dataobj"):
        return source
    path = Path(str(source)).expanduser()
    return folder / path if not path.exists() and (folder / path).exists() else path


def path_in_cell(cell: Any, folder: Path) -> Path:
    """Relative to the table's `folder`, even if the table was written on Windows."""
    name = str(cell).strip()
    path = folder / (Path(name).expanduser() if name.startswith("~/") else name)
    return path if path.exists() else folder / name.replace("\\", "/")


def is_scan(name: Any) -> bool:
    return isinstance(name, str | PathLike) and str(name).strip().lower().endswith(SCAN_ENDINGS)


def are_recordings(source: Any) -> bool:
    """Whether `source` is one or more recordings, and not a table."""
    if isinstance(source, list | tuple):
        return any(map(_is_recording, source))
    return _is_recording(source) or getattr(source, "ndim", 0) == 3


def _is_recording(item: Any) -> bool:
    if isinstance(item, str | PathLike):
        return Path(item).name.lower().endswith((*RECORDING_ENDINGS, ".eeg", ".vmrk", ".fdt"))
    return any(base.__name__ in ("BaseRaw", "BaseEpochs") for base in type(item).__mro__)
