"""The model file: a zip of one JSON manifest and NumPy arrays. Opening it runs no code."""

import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from hashlib import sha1
from importlib import import_module
from io import BytesIO
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewcase.core.errors import InputError
from fewcase.core.stored import Stored

FORMAT = 3
_MANIFEST = "model.json"
_MOST_BYTES = 16 * 2**30


def packed(record: object) -> bytes:
    """The content of a model file."""
    arrays: dict[Any, tuple[int, NDArray[Any]]] = {}
    manifest = {"format": FORMAT, "model": _to_plain(record, arrays)}
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, json.dumps(manifest))
        for number, array in arrays.values():
            # Measurements shrink by half at best, and that takes as long as fitting the model.
            dense = np.count_nonzero(array) > array.size / 2
            archive.compression = zipfile.ZIP_STORED if dense else zipfile.ZIP_DEFLATED
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return buffer.getvalue()


def unpacked(path: Path, migrated: Callable[[int, Any], Any], moved: Mapping[str, str]) -> Any:
    """The record in a file. `migrated` and `moved` bring an earlier format up to date."""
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
            return _Reader(archive, moved).value(migrated(manifest["format"], manifest["model"]))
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
    ImportError,
    LookupError,
    MemoryError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def _to_plain(value: Any, arrays: dict[Any, tuple[int, NDArray[Any]]]) -> Any:
    if isinstance(value, Stored) and is_dataclass(value):
        tag = f"{type(value).__module__.removeprefix('fewcase.')}:{type(value).__name__}"
        content = {f.name: _to_plain(getattr(value, f.name), arrays) for f in fields(value)}
        return {"record": tag, "fields": content}
    if isinstance(value, np.ndarray) and value.dtype.kind == "O":
        return {"words": value.tolist()}
    if isinstance(value, np.ndarray):
        # The voters of one model often hold the same cases, which are saved once.
        key = value.dtype, value.shape, sha1(value.tobytes(), usedforsecurity=False).digest()
        return {"array": arrays.setdefault(key, (len(arrays), value))[0]}
    if isinstance(value, Mapping):
        return {"items": [_to_plain(list(item), arrays) for item in value.items()]}
    if isinstance(value, list | tuple):
        items = [_to_plain(item, arrays) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    if isinstance(value, PurePath):
        return value.name
    return value.item() if isinstance(value, np.generic) else value


@dataclass
class _Reader:
    archive: zipfile.ZipFile
    moved: Mapping[str, str]
    arrays: dict[int, Any] = field(default_factory=dict)

    def value(self, plain: Any) -> Any:
        match plain:
            case {"record": tag, "fields": content}:
                module, name = self.moved.get(tag, tag).split(":")
                record = getattr(import_module(f"fewcase.{module}"), name)
                if not issubclass(record, Stored):
                    raise TypeError(tag)
                return record(**{key: self.value(item) for key, item in content.items()})
            case {"words": words}:
                return np.array(words, dtype=object)
            case {"array": number}:
                if number not in self.arrays:  # reading the whole member checks its CRC
                    content = BytesIO(self.archive.read(f"{number}.npy"))
                    self.arrays[number] = np.load(content, allow_pickle=False)
                return self.arrays[number]
            case {"items": items}:
                return dict(map(self.value, items))
            case {"tuple": items}:
                return tuple(map(self.value, items))
            case list():
                return list(map(self.value, plain))
        return plain
