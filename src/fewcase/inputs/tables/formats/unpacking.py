"""A file's bytes, unpacked if need be, and never more of them than the limit."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from fewcase.core.errors import InputError
from fewcase.core.wording import listed
from fewcase.inputs.tables.limits import MOST_BYTES, check_bytes

_PACKED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def unpacked(path: Path) -> tuple[bytes, str]:
    """The content, and the suffix that tells its form."""
    check_bytes(path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix in _PACKED:
        with _PACKED[suffix](path) as file:
            check_bytes(file.seek(MOST_BYTES + 1))  # seeking unpacks without keeping anything
            file.seek(0)
            return file.read(), Path(path.stem).suffix.lower()
    content = path.read_bytes()
    if suffix != ".zip":
        return content, suffix
    archive = open_archive(content)
    names = [
        name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name
    ]
    if len(names) != 1:
        raise InputError(
            f"{path} holds {listed(names) or 'nothing'}. Unpack it and give one table."
        )
    return archive.read(names[0]), Path(names[0]).suffix.lower()


def open_archive(content: bytes) -> ZipFile:
    """A zip archive, such as a workbook, whose members together are within the limit."""
    archive = ZipFile(BytesIO(content))
    check_bytes(sum(member.file_size for member in archive.infolist()))
    return archive
