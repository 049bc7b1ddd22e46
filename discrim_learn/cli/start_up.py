"""A quick start for a command that has its process to itself.

Both savings last as long as the process does, so a call from Python takes neither.
"""

import gc
import sys

from discrim_learn._support.importing import collector_paused

# The flags that may bring Dask into a command. The weights of --initial may be in a store.
DASK_FLAGS = {"--scheduler", "--store", "--initial"}


def import_libraries(flags: set[str]) -> None:
    """Import the large libraries for a command that has been given these flags."""
    with collector_paused():
        if flags.isdisjoint(DASK_FLAGS) and "dask" not in sys.modules:
            _import_xarray_without_dask()
        import numba  # noqa: F401
        import scipy.sparse  # noqa: F401
        import xarray  # noqa: F401

        gc.freeze()  # None of this is garbage, so no collection need search it, even at the exit.


def _import_xarray_without_dask() -> None:
    """With its first array, xarray imports Dask if that is installed, or else notes its absence."""
    sys.modules["dask"] = None  # type: ignore[assignment]
    try:
        import xarray as xr

        xr.DataArray([0])
    finally:
        del sys.modules["dask"]
