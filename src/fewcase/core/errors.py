"""The one error that users are meant to see."""

from importlib.util import find_spec


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy.

    Parameters
    ----------
    message : str
        What the command prints before it exits with status 2.

    Examples
    --------
    >>> import fewcase
    >>> try:
    ...     fewcase.evaluate([[1], [2]], ["a", "a"])
    ... except fewcase.InputError as error:
    ...     print(error)
    The labels hold only one class ('a'); a study needs two or more.
    """


_MODULES = {"brain": ("isal", "nibabel"), "eeg": ("edfio", "mne"), "dask": ("distributed",)}


def require(extra: str) -> None:
    """Stop with the install command unless the extra is there. Call it before importing."""
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise InputError(
            f"This needs {' and '.join(missing)}. In the fewcase folder, run: "
            f'pip install ".[{extra}]"'
        )
