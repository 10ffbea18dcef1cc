"""NIfTI and Analyze images: opening them, where their voxels lie, and streaming their volumes."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewcase.core.arrays import Floats, Ints
from fewcase.core.errors import InputError, require
from fewcase.core.stored import Stored

# Corners this close are in the same place, and differ only by how the header was rounded.
_ROUNDING_VOXELS = 0.1
_ROUNDING_MM = 0.25
_MOST_EXPANSION = 1100  # deflate cannot shrink anything by more


@dataclass(frozen=True)
class Reorientation:
    """How to put a volume's axes in another grid's order and direction."""

    axes: tuple[int, ...]
    flipped: tuple[int, ...]

    def __call__(self, volume: NDArray[Any]) -> NDArray[Any]:
        return np.flip(volume.transpose(self.axes), self.flipped)


@dataclass(frozen=True)
class Grid(Stored):
    """Voxels are numbered as files store them, with the first axis fastest."""

    shape: tuple[int, ...]
    affine: Floats

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def spacing(self) -> Floats:
        return np.asarray(np.linalg.norm(self.affine[:3, :3], axis=0))

    def reorientation_from(self, other: "Grid") -> Reorientation | None:
        """None unless the other grid has the same voxels, up to rounding and axis order."""
        to_other = np.linalg.solve(other.affine, self.affine)[:3]
        axes = np.abs(to_other[:, :3]).argmax(axis=0)
        if len(set(axes)) < 3 or tuple(other.shape[axis] for axis in axes) != tuple(self.shape):
            return None
        flipped = to_other[axes, range(3)] < 0
        last = np.array(self.shape) - 1
        corners = np.array(list(product((0, 1), repeat=3))) * last
        found = (corners @ to_other[:, :3].T + to_other[:, 3])[:, axes]
        apart = np.abs(found - np.where(flipped, last - corners, corners))
        if (apart > np.minimum(_ROUNDING_VOXELS, _ROUNDING_MM / self.spacing)).any():
            return None
        return Reorientation(tuple(axes.tolist()), tuple(np.flatnonzero(flipped).tolist()))

    def volume(self, voxels: Ints, values: Any, outside: float = 0) -> NDArray[np.float32]:
        """A 3-D array with these values at these voxels."""
        flat = np.full(self.size, outside, dtype=np.float32)
        flat[voxels] = values
        return flat.reshape(self.shape, order="F")

    def __str__(self) -> str:
        origin = ", ".join(f"{mm + 0:.6g}" for mm in self.affine[:3, 3])
        return f"{self.extent} from ({origin})"

    @property
    def extent(self) -> str:
        spacing = "×".join(f"{mm:.4g}" for mm in self.spacing)
        return f"{'×'.join(map(str, self.shape))} voxels of {spacing} mm"


@dataclass(frozen=True)
class Image:
    """A file whose header has been read, or an image in memory."""

    name: str
    grid: Grid
    n_volumes: int
    data: Any
    paths: tuple[Path, ...]

    @classmethod
    def open(cls, source: Any, role: str = "scan") -> Self:
        require("brain")
        import nibabel

        if hasattr(source, "dataobj"):
            name, image = source.get_filename() or f"The {role}", source
        else:
            name = str(source)
            if not Path(name).is_file():
                where = " Paths in a table are relative to the table." if role == "scan" else ""
                raise InputError(f"There is no {role} file {name}. Check its name.{where}")
            with _naming(name):
                image = nibabel.load(name)
        if getattr(image, "affine", None) is None or image.get_data_dtype().kind not in "fiub":
            raise InputError(f"{name} is not a volume of numbers. Give a NIfTI or Analyze image.")
        affine = np.array(image.affine, dtype=np.float64)
        if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine) < 4:
            raise InputError(f"{name} does not say where its voxels lie. Repair its header.")
        shape = (*map(int, image.shape), 1, 1)
        if min(shape) < 1:
            raise InputError(f"{name} holds no voxels. Export it again.")
        names = [holder.filename for holder in image.file_map.values() if holder.filename]
        paths = tuple(path for path in map(Path, names) if path.exists())
        return cls(name, Grid(shape[:3], affine), prod(shape[3:]), image.dataobj, paths)

    def reorientation_to(self, grid: Grid, whose: str) -> Reorientation:
        reorient = grid.reorientation_from(self.grid)
        if reorient is None:
            turned = ", with its axes turned or flipped" if str(grid) == str(self.grid) else ""
            raise InputError(
                f"{self.name} is on another grid: it has {self.grid}{turned}, and {whose} have "
                f"{grid}. Bring it into their space, and resample it to their grid."
            )
        return reorient

    def volumes(self) -> Iterator[NDArray[Any]]:
        """Each volume as it is stored, to be passed through `scaled`. One is held at a time."""
        with _naming(self.name):
            if self._streams:
                yield from self._stream()
            else:
                stack = np.asarray(self.data).reshape((*self.grid.shape, -1), order="F")
                yield from np.moveaxis(stack, -1, 0)

    def scaled(self, stored: NDArray[Any]) -> NDArray[np.float32]:
        """Stored numbers in the image's own units."""
        with np.errstate(over="ignore", invalid="ignore"):
            if self._streams and (self.data.slope, self.data.inter) != (1, 0):
                stored = stored * np.float64(self.data.slope) + self.data.inter
            return stored.astype(np.float32, copy=False)

    def only_volume(self, remedy: str) -> NDArray[np.float32]:
        if self.n_volumes != 1:
            raise InputError(f"{self.name} holds {self.n_volumes} volumes, not one. {remedy}")
        (stored,) = self.volumes()
        return np.nan_to_num(self.scaled(stored), posinf=0, neginf=0)

    @property
    def _streams(self) -> bool:
        return type(self.data).__name__ == "ArrayProxy" and isinstance(self.data.file_like, str)

    def _stream(self) -> Iterator[NDArray[Any]]:
        from isal import igzip
        from nibabel.openers import ImageOpener

        path, length = Path(self.data.file_like), self.grid.size * self.data.dtype.itemsize
        zipped = path.suffix.lower() == ".gz"
        if zipped and length > _MOST_EXPANSION * path.stat().st_size:
            raise EOFError
        opener: Any = igzip.IGzipFile if zipped else ImageOpener
        with opener(str(path)) as file:
            file.read(self.data.offset)
            for _ in range(self.n_volumes):
                content = file.read(length)
                if len(content) < length:
                    raise EOFError
                yield np.frombuffer(content, self.data.dtype).reshape(self.grid.shape, order="F")
            file.read(1)  # reaching the end makes gzip compare its checksum


def nifti_bytes(volume: NDArray[Any], grid: Grid) -> bytes:
    """The content of a .nii.gz file; the same volume gives the same bytes."""
    import nibabel
    from isal import igzip

    image = nibabel.Nifti1Image(volume, grid.affine)
    image.header.set_xyzt_units("mm")
    return bytes(igzip.compress(image.to_bytes(), mtime=0))


@contextmanager
def _naming(name: str) -> Iterator[None]:
    from isal import isal_zlib
    from nibabel.filebasedimages import ImageFileError
    from nibabel.spatialimages import HeaderDataError
    from nibabel.wrapstruct import WrapStructError

    unreadable: Any = (ImageFileError, HeaderDataError, WrapStructError, isal_zlib.error)
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(
            f"{name} lacks the other file of its pair. Keep the .hdr and the .img together."
        ) from error
    except EOFError as error:
        raise InputError(f"{name} is truncated. Copy or export it again.") from error
    except (OSError, ValueError, MemoryError, zlib.error, *unreadable) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, truncated or of another format"
        raise InputError(
            f"Cannot read {name}: {reason}. Give a whole NIfTI file or Analyze pair."
        ) from error
