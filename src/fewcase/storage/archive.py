"""The model file: a zip of one JSON manifest and NumPy arrays. Opening it runs no code."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from io import BytesIO
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewcase.errors import InputError
from fewcase.storage.records import FORMAT, RECORDS, migrated

_MANIFEST = "model.json"
_MOST_BYTES = 16 * 2**30
_TAGS = {location: tag for tag, location in RECORDS.items()}


def packed(record: object) -> bytes:
    """The content of a model file."""
    arrays: list[NDArray[Any]] = []
    manifest = {"format": FORMAT, "model": _to_plain(record, arrays)}
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, json.dumps(manifest))
        for number, array in enumerate(arrays):
            # Measurements shrink by half at best, and that takes as long as fitting the model.
            dense = array.dtype.kind == "f" and np.count_nonzero(array) > array.size / 2
            archive.compression = zipfile.ZIP_STORED if dense else zipfile.ZIP_DEFLATED
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return buffer.getvalue()


def unpacked(path: Path) -> Any:
    """The record in a model file."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of 16 GB.")
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"{path} has format {manifest['format']}, which is newer than this fewcase "
                    f"reads ({FORMAT}). Upgrade fewcase."
                )
            return _from_plain(migrated(manifest), archive)
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or is not a fewcase model. The model comes before the cases; if "
            "this is it, copy it again or rerun `fewcase fit`."
        ) from error


_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def _to_plain(value: Any, arrays: list[NDArray[Any]]) -> Any:
    if is_dataclass(value):
        tag = _TAGS[f"{type(value).__module__}:{type(value).__name__}"]
        content = {f.name: _to_plain(getattr(value, f.name), arrays) for f in fields(value)}
        return {"record": tag, "fields": content}
    if isinstance(value, np.ndarray) and value.dtype.kind == "O":
        return {"words": value.tolist()}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, Mapping):
        return {"items": [_to_plain(list(item), arrays) for item in value.items()]}
    if isinstance(value, list | tuple):
        items = [_to_plain(item, arrays) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    if isinstance(value, PurePath):
        return value.name
    return value.item() if isinstance(value, np.generic) else value


def _from_plain(value: Any, archive: zipfile.ZipFile) -> Any:
    match value:
        case {"record": tag, "fields": content}:
            module, name = RECORDS[tag].split(":")
            arguments = {key: _from_plain(item, archive) for key, item in content.items()}
            return getattr(import_module(module), name)(**arguments)
        case {"words": words}:
            return np.array(words, dtype=object)
        case {"array": number}:
            # Reading the whole member checks its CRC.
            return np.load(BytesIO(archive.read(f"{number}.npy")), allow_pickle=False)
        case {"items": items}:
            return dict(_from_plain(item, archive) for item in items)
        case {"tuple": items}:
            return tuple(_from_plain(item, archive) for item in items)
        case list():
            return [_from_plain(item, archive) for item in value]
    return value
