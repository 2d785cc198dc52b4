"""States claims: their hypotheses, bounds, proof steps and verdicts."""

import lazy_loader

# The names are in __init__.pyi. Each is imported on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
# `import *` leaves out the modules, which would hide SymPy's `symbols` and `functions`.
__all__ = sorted(set(__all__) - {"enclosures", "errors", "functions", "symbols"})
