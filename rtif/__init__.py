"""Fast forests for heavily censored data.

The public names are listed in ``__init__.pyi``. Each is loaded when it is first used, so that
``rtif --help`` does not wait for scikit-learn and Numba.
"""

import lazy_loader

__version__ = "0.4.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
