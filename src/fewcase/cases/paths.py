"""Finding the files that a table or an option names."""

from os import PathLike
from pathlib import Path
from typing import Any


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
