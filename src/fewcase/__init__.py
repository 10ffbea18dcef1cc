"""Classification when labelled cases are few and costly."""

import gc as _gc

import lazy_loader as _lazy_loader

# The public names are listed in __init__.pyi, and each is imported on first use.
_imported, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    # The scientific libraries make a million lasting objects, in which there is no garbage to find.
    collecting = _gc.isenabled()
    _gc.disable()
    try:
        return _imported(name)
    finally:
        if collecting:
            _gc.enable()
