"""Discriminative learning: trial-by-trial curves and the equilibrium that they head for.

The examples begin with ``import discrim_learn as dl``. Start with `design` or `read_events`, a rule
such as `RescorlaWagner`, and `simulate`.
"""

import os

import lazy_loader

from discrim_learn._support.importing import collector_paused
from discrim_learn._support.threads import limit_blas

__version__ = "0.1.0"

# The public names are in __init__.pyi. Each loads on first use, so that the command line's help
# needs neither numba nor matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = collector_paused()(__getattr__)

if os.environ.get("NUMBA_NUM_THREADS", "").isdecimal():  # One setting governs all the threads.
    limit_blas(max(1, int(os.environ["NUMBA_NUM_THREADS"])))
