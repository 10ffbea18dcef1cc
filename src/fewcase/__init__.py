"""Classification when labelled cases are few and costly."""

import lazy_loader as _lazy_loader

from fewcase import report as _report
from fewcase.core import rendering as _rendering

# The public names are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
_rendering.install(_report.render)
