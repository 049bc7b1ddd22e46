"""Compiling with numba. Every trick that this takes is here, or in vectors.py.

Code compiles on first use, and is cached on disk where that works. The tricks are these:

- The disk cache is replaced, through numba's private `_cache`, by one that never raises.
- That cache loads code without first setting up numba's compiler.
- Two options that numba does not promise to keep let a helper be called at no cost.
- A function is compiled as a copy with a longer name. numba's cache watches only the function's
  own file, so the name has a digest of all that the function takes from elsewhere.
- A copy may see other globals. That is how one loop is bound to each rule's step, and how a kernel
  is given vector instructions.
- `record_builder` generates code.
- numba's private registries say whether a user has taught it anything new.

Copies and generated code are plain Python. If a version of numba lacks what another trick needs,
the code is compiled in the ordinary way, which costs speed and nothing else.
"""

import hashlib
import inspect
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, wraps
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np
import scipy
from numba import njit, typeof

if TYPE_CHECKING:
    from numba.core.base import BaseContext
    from numba.core.compiler import CompileResult
    from numba.core.dispatcher import Dispatcher
    from numba.core.types import Type

Options = Mapping[str, Any]  # These are keyword arguments of njit.
Types = tuple["Type", ...]

# Without reference counting, handing an array to a function costs nothing.
_UNCOUNTED: Options = {"_nrt": False}
_INLINED: Options = {"_nrt": False, "forceinline": True}
_ALLOCATING: Options = {"_nrt": True, "forceinline": True}  # It counts only the arrays it makes.


def compiled(function: Callable) -> Callable:
    """The function in machine code, cached on disk. Its helpers must be defined before it."""
    return _cached(function, "", {})


def inlined(function: Callable) -> Callable:
    """A helper that compiled code calls at no cost. It must not allocate an array."""
    return _jit(function, _if_known(_INLINED))


def kernel(function: Callable) -> Callable:
    """As `compiled`, for a function that is called with several combinations of types."""
    return _by_types(function, lambda types: _cached(function, _described(types), {}))


def lane_kernel(function: Callable) -> Callable:
    """As `kernel`, for a function that works on lanes; see incremental/delta/lanes.py.

    The plain functions that it calls are compiled with it. Those with a namesake in vectors.py are
    replaced by that, if this numba can compile it.
    """

    def variant(types: Types) -> Callable:
        tag = _described(types)
        try:
            from discrim_learn._support import vectors

            fast = _with_helpers(function, vectors.VERSION, _if_known(_INLINED), vectors.BY_NAME)
            dispatcher = _cached(fast, tag + vectors.VERSION, {})
            dispatcher.compile(types)
        except Exception as error:  # A change inside numba may show as any kind of error.
            warnings.warn(
                "The delta rule runs far more slowly than it could, because this version of numba "
                f"cannot compile its vector instructions: {error!r:.200}",
                RuntimeWarning,
                stacklevel=1,
            )
            return _cached(_with_helpers(function, "", {}, {}), tag, {})
        return dispatcher

    return _by_types(function, variant)


def bound(function: Callable, parts: Mapping[str, object]) -> Callable:
    """A copy of the function, in plain Python, that finds `parts` among its globals."""
    return _copy(function, "", parts)


@cache
def cached_helpers(module: ModuleType) -> dict[str, Callable]:
    """By name, the module's `inlined` helpers as plain Python had best call them: from disk."""
    return {
        name: _cached(helper.py_func, "", _if_known(_UNCOUNTED))
        for name, helper in vars(module).items()
        if hasattr(helper, "py_func")
    }


def compiled_with(
    function: Callable, parts: Mapping[str, Callable], *, trusted: bool, identity: str = ""
) -> Callable:
    """`bound` in machine code, with the parts and the plain functions that they call.

    Trusted parts are the package's own. They allocate nothing and stay within their arrays, so they
    are not checked, and the result is cached on disk. Other parts have their indices checked, and
    are cached only under an `identity`, which must change with anything that they can read.
    """
    tag = digest(bound(function, parts), for_cache=True) + identity
    options = _if_known(_INLINED) if trusted else {"boundscheck": True, **_if_known(_ALLOCATING)}
    compiled_parts = {
        name: _jit(_with_helpers(part, tag, options, {}), options) for name, part in parts.items()
    }
    whole = _copy(function, tag, compiled_parts)
    uncounted = _if_known(_UNCOUNTED)
    if trusted:
        return _cached(whole, tag, uncounted)
    if not identity:
        return _jit(whole, uncounted)
    surroundings = np.__version__, scipy.__version__, os.environ.get("NUMBA_BOUNDSCHECK")
    return _cached(whole, repr((tag, surroundings)), uncounted, trusted=False)


def record_builder(record: type, items: Sequence[str]) -> Callable:
    """The function `lambda arrays, member: record(*items)`, where each item is source code.

    numba cannot build a tuple in a loop if the items differ in type, so they are spelled out.
    """
    source = f"lambda arrays, member: record({', '.join(items)})"
    return eval(source, {"__name__": __name__, "record": record})


def digest(function: Callable, *, for_cache: bool = False) -> str:
    """A hash of the function's code, and of the constants and helpers that it reads.

    It misses other kinds of value, which reach.py follows for a user's code. Older checkpoints
    store this digest of a user's step, so what goes into it must never change.
    `for_cache` adds what else shapes machine code: helpers' options, and named tuples' fields.
    """
    contents = list(_contents(function, set(), for_cache))
    return hashlib.sha256(repr(contents).encode()).hexdigest()


def _jit(function: Callable, options: Options) -> "Dispatcher":
    """Machine code that releases the GIL, and divides by 0 as NumPy does."""
    return njit(nogil=True, error_model="numpy", **options)(function)


def _if_known(options: Options) -> Options:
    """Those of the options that this version of numba has."""
    try:
        from numba.core.cpu import CPUTargetOptions
    except ImportError:
        return {}
    return {name: value for name, value in options.items() if hasattr(CPUTargetOptions, name)}


def _cached(
    function: Callable, tag: str, options: Options, *, trusted: bool = True
) -> "Dispatcher":
    """The function compiled under a name that changes whenever its machine code should."""
    copy = _copy(function, repr((tag, options, digest(function, for_cache=True))), {})
    dispatcher = _jit(copy, options)
    # Either the hook is gone, or no folder can be written to. numba's ordinary cache is no way
    # out, because it raises on a damaged file or a full disk.
    with suppress(Exception):
        if hasattr(dispatcher, "_cache"):
            dispatcher._cache = _forgiving_cache(copy, trusted)
    return dispatcher


def _forgiving_cache(function: Callable, trusted: bool) -> object:
    """A disk cache for which a damaged file or a full disk costs a compilation, and no more."""
    from numba.core.caching import FunctionCache

    class ForgivingCache(FunctionCache):
        def load_overload(self, signature: Types, context: "BaseContext") -> object:
            try:
                if not trusted and _is_extended():
                    return None
                if hasattr(self, "_load_overload") and _set_up_runtime(context):
                    result = self._load_overload(signature, context)
                else:
                    result = super().load_overload(signature, context)
                # Processes that compile for different types at once may swap their files.
                return result if result and result.signature.args == signature else None
            except Exception:
                with suppress(Exception):
                    self.flush()  # This leaves an empty index, which the new code can be added to.
                return None

        def save_overload(self, signature: Types, result: "CompileResult") -> None:
            with suppress(Exception):
                if result.library.has_dynamic_globals:  # type: ignore[attr-defined]
                    return  # It points to a large array, and numba would warn of that.
                if trusted or not _is_extended():
                    super().save_overload(signature, result)

    return ForgivingCache(function)


def _set_up_runtime(context: "BaseContext") -> bool:
    """Define the symbols that machine code links to, and say whether that worked.

    numba would also import all that it can compile, which takes far longer than the loading.
    """
    try:
        from numba.core.runtime import rtsys
        from numba.cpython import hashing  # noqa: F401 (it defines some as it is imported)

        rtsys.initialize(context)
    except Exception:  # A change inside numba may show as any kind of error.
        return False
    return True


def _is_extended() -> bool:
    """Whether anything but numba or this package has told numba how to compile something.

    A step can run such code, as from `numba.extending.overload`, without naming it.
    """
    from numba.core import entrypoints, imputils
    from numba.core.typing import templates

    entrypoints.init_all()  # This loads the extensions that other packages offer.
    sources = [lowering for lowering, *_ in imputils.builtin_registry.functions]
    for template in templates.builtin_registry.functions + templates.builtin_registry.attributes:
        overload = getattr(template, "_overload_func", None)
        if overload is not None:
            is_jitable = overload.__module__ == "numba.core.extending"  # It wraps the key.
            sources.append(template.key if is_jitable else overload)
    # The functions that numba generates for itself have no module.
    packages = {(source.__module__ or "numba").partition(".")[0] for source in sources}
    return not packages <= {"numba", "numpy", "discrim_learn"}


def _by_types(function: Callable, make: Callable[[Types], Callable]) -> Callable:
    """The function as a separate variant, from `make`, for each combination of argument types.

    numba numbers the variants of one name without a lock, so processes that compile at the same
    moment, as workers do, could spoil each other's.
    """
    variant = cache(make)

    @wraps(function)
    def call(*args: object) -> object:
        return variant(tuple(map(typeof, args)))(*args)

    return call


def _described(types: Types) -> str:
    """Argument types as text. numba's name for a named tuple leaves out its fields."""
    return repr([(each, getattr(each, "fields", None)) for each in types])


def _copy(function: Callable, tag: str, names: Mapping[str, object]) -> FunctionType:
    """A copy of the function that has the tag in its name, and `names` among its globals."""
    scope = {**function.__globals__, **names} if names else function.__globals__
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    copy.__qualname__ += "_" + hashlib.sha256(tag.encode()).hexdigest()[:12]
    return copy


def _with_helpers(
    function: Callable,
    tag: str,
    options: Options,
    replacements: Mapping[str, object],
    callers: tuple[Callable, ...] = (),
) -> FunctionType:
    """A copy of the function whose plain helpers are compiled, or else replaced by name."""
    callers = (*callers, function)
    helpers = {}
    for name, value in _globals_read(function).items():
        if name in replacements:
            helpers[name] = replacements[name]
        elif _is_helper(value) and value not in callers:
            helper = _with_helpers(value, tag, options, replacements, callers)
            helpers[name] = _jit(helper, options)
    copy = _copy(function, tag, helpers)
    copy.__module__ = __name__  # Loading imports this module, and a user's may have no such name.
    return copy


def _is_helper(value: object) -> TypeGuard[FunctionType]:
    """Whether it is a plain function to compile. numba has its own versions of NumPy's."""
    if not isinstance(value, FunctionType):
        return False
    return not (value.__module__ or "").startswith(("numpy", "scipy"))


def _codes(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from _codes(constant)


def _names(function: Callable) -> list[str]:
    """The names of the globals and the attributes that the function uses."""
    return [name for code in _codes(function.__code__) for name in code.co_names]


def _globals_read(function: Callable) -> dict[str, object]:
    scope = function.__globals__
    return {name: scope[name] for name in _names(function) if name in scope}


def _values_read(function: Callable) -> list[object]:
    """The function's globals, defaults and enclosed variables, and what it reads of modules."""
    values = [*_globals_read(function).values(), *(function.__defaults__ or ())]
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    modules = [value for value in values if isinstance(value, ModuleType)]
    for module in modules:
        values += [vars(module).get(name) for name in _names(function)]
    return values


def _contents(function: Callable, seen: set[Callable], for_cache: bool) -> Iterator[object]:
    """The function's code and the values that it reads, in a form whose repr is stable."""
    seen.add(function)
    for code in _codes(function.__code__):
        constants = [constant for constant in code.co_consts if not inspect.iscode(constant)]
        yield code.co_code, code.co_names, constants
    for value in _values_read(function):
        if for_cache:
            yield getattr(value, "targetoptions", None), getattr(value, "_fields", None)
        value = getattr(value, "py_func", value)  # The source of a helper that is compiled already.
        if _is_helper(value) and value not in seen:
            yield from _contents(value, seen, for_cache)
        elif isinstance(value, np.ndarray):
            yield value.shape, value.tobytes()
        elif isinstance(value, int | float | str | tuple | np.number):
            yield value
