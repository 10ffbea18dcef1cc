"""Optional dependencies."""

from importlib.util import find_spec

from fewcase.errors import InputError

_MODULES = {"brain": ("isal", "nibabel", "nilearn"), "eeg": ("mne",), "dask": ("distributed",)}


def require(extra: str) -> None:
    """Stop with the install command unless the extra is there. Call it before importing."""
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise InputError(
            f"This needs {' and '.join(missing)}. In the fewcase folder, run: "
            f'pip install ".[{extra}]"'
        )
