"""All that a user's functions can read, followed from name to name, and a digest of it.

Compiled code and checkpoints may be reused only while that digest stays the same. The walk errs on
one side: whatever it cannot look into is a doubt, and with a doubt nothing is reused.
"""

import copyreg
import dis
import hashlib
import random
import re
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

# What these packages have is known by its name. Any other standard module may read the outside
# world, and any other package is followed as a user's own code is.
LIBRARIES = {
    "abc", "bisect", "builtins", "cmath", "collections", "copy", "copyreg", "dataclasses",
    "decimal", "discrim_learn", "enum", "fractions", "functools", "heapq", "itertools", "logging",
    "math", "matplotlib", "numba", "numpy", "operator", "pandas", "scipy", "statistics", "tqdm",
    "types", "typing", "warnings", "xarray",
}  # fmt: skip
# These names in a library read files, or run code that the walk cannot see.
UNSEEN = re.compile(
    r"load(txt|mat|_\w+)?|read_\w+|open(_\w+)?|io|fromfile|fromregex|genfromtxt|memmap|objmode"
    r"|eval|exec|globals|input|__import__"
)
# Code that uses one of these can get at any attribute without naming it.
BY_ANY_NAME = {"getattr", "hasattr", "vars", "dir", "__dict__", "attrgetter", "methodcaller"}
DRAWS = "draws random numbers"

Scalar = None | int | float | complex | str | bytes | np.number | np.bool_
Generator = random.Random | np.random.RandomState | np.random.Generator


class Reach(NamedTuple):
    """What some functions and values lead to."""

    digest: str
    doubt: str  # Why the digest does not settle what they do, such as DRAWS. Empty if it does.
    attributes: frozenset[str]  # The attributes that any of the code names.
    generators: list[Generator]
    # Whether machine code made from it holds in another process too. A helper that the user has
    # compiled keeps what it first read, and an error's class would come back as a mere copy.
    is_portable: bool


def reach(*roots: object) -> Reach:
    """Follow the roots to all the code and data that they can read."""
    attributes: frozenset[str] = frozenset()
    while True:  # A method that one walk finds may name attributes that the next has to follow.
        walk = _Walk(attributes)
        try:
            walk.add(roots)
        except Exception as error:  # A user's objects may raise anything, or be nested too deeply.
            walk.doubts.append(f"reads something that cannot be compared ({type(error).__name__})")
        if walk.attributes == attributes:
            return walk.result()
        attributes = frozenset(walk.attributes)


@contextmanager
def draws_undone(generators: Iterable[Generator]) -> Iterator[None]:
    """Leave these generators, and NumPy's and Python's common ones, as they were found."""
    restorers = [_restorer(each) for each in (np.random, random, *generators)]
    try:
        yield
    finally:
        for restore in restorers:
            restore()


def _restorer(generator: Any) -> Callable[[], None]:
    if isinstance(generator, np.random.Generator):
        state = generator.bit_generator.state
        return lambda: setattr(generator.bit_generator, "state", state)
    if isinstance(generator, random.SystemRandom):  # It has no state.
        return lambda: None
    if hasattr(generator, "getstate"):
        state = generator.getstate()
        return lambda: generator.setstate(state)
    state = generator.get_state(legacy=False)
    return lambda: generator.set_state(state)


class Names(NamedTuple):
    """The names in some code, and in the functions and comprehensions inside it."""

    globals: list[str]
    attributes: set[str]
    dotted: set[str]  # The attributes of anything but an argument, as `random` is in np.random.
    imports: list[str]


@cache
def names_in(code: CodeType, outer_arguments: tuple[str, ...] = ()) -> Names:
    """The names that the code reads, by their kind. Inner code may use its function's arguments."""
    names = Names([], set(), set(), [])
    enclosed = [name for name in outer_arguments if name in code.co_freevars]
    arguments = (*code.co_varnames[: code.co_argcount], *enclosed)
    follows_argument = False
    for instruction in dis.get_instructions(code):
        name = instruction.argval
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            names.globals.append(name)
        elif instruction.opname == "IMPORT_NAME":
            names.imports.append(name)
        elif instruction.opcode in dis.hasname:
            names.attributes.add(name)
            if not follows_argument:
                names.dotted.add(name)
        last_loaded = name[-1] if isinstance(name, tuple) and name else name
        is_variable = "LOAD_FAST" in instruction.opname or instruction.opname == "LOAD_DEREF"
        follows_argument = is_variable and last_loaded in arguments
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner = names_in(constant, arguments)
            names.globals.extend(inner.globals)
            names.attributes.update(inner.attributes)
            names.dotted.update(inner.dotted)
            names.imports.extend(inner.imports)
    return names


def values_read(function: FunctionType) -> dict[str, object]:
    """The function's globals, defaults and enclosed variables. No default's key is a name."""
    code = function.__code__
    scope = function.__globals__
    values = {name: scope[name] for name in names_in(code).globals if name in scope}
    for place, default in enumerate(function.__defaults__ or ()):
        values[f"default {place}"] = default
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            values[f"enclosed {name}"] = cell.cell_contents
    return values


def is_library(module: str) -> bool:
    """Whether the module with this name is part of one of `LIBRARIES`."""
    return module in sys.modules and _is_listed(module)


def library_name(value: object) -> str | None:
    """The full name of a library's own function, class or object. None for any other value."""
    if isinstance(value, np.ufunc):  # One that wraps a user's function has a space in its name.
        return f"ufunc.{value.__name__}" if value.__name__.isidentifier() else None
    home = getattr(value, "__module__", None)
    if not (isinstance(home, str) and is_library(home)):
        return None
    module = sys.modules[home]
    name = getattr(value, "__qualname__", None)
    with suppress(AttributeError):
        if isinstance(name, str) and attrgetter(name)(module) is value:
            return f"{home}.{name}"
    return next((f"{home}.{key}" for key, each in vars(module).items() if each is value), None)


def _package(module: str) -> str:
    return module.partition(".")[0].lstrip("_")


def _is_listed(module: str) -> bool:
    """Whether the name leads to one of `LIBRARIES`, and not to a user's module of that name."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names:
        return _package(module) in LIBRARIES and _is_standard(module)
    return top in LIBRARIES and _source_of(top).name != f"{top}.py"  # The others are all folders.


def _is_standard(module: str) -> bool:
    """Whether the name leads to Python's own module, which a user's file can hide."""
    top = module.partition(".")[0]
    return top in sys.stdlib_module_names and _comes_with_python(_source_of(top))


@cache
def _comes_with_python(source: Path) -> bool:
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    return source.suffix != ".py" or source.resolve().is_relative_to(standard)


def _source_of(top: str) -> Path:
    """The file that `import top` runs. If there is none, the path has no suffix."""
    spec = sys.modules[top].__spec__ if sys.modules.get(top) else find_spec(top)
    return Path(spec.origin if spec and spec.origin else "")


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


class _Walk:
    """One pass. Of a module or a class, it follows the attributes that some code names."""

    def __init__(self, followed: frozenset[str]) -> None:
        self.attributes = set(followed)
        self.doubts: list[str] = []
        self._followed = followed
        self._hash = hashlib.sha256()
        self._dotted: set[str] = set()
        self._has_library = False
        self._is_portable = True
        self._generators: list[Generator] = []
        # By id, the place of each value met so far. Holding the value keeps its id from reuse.
        self._met: dict[int, tuple[int, object]] = {}

    def result(self) -> Reach:
        if self._has_library:
            for name in sorted(self._dotted):
                self._judge_name(name)
        if "rvs" in self.attributes:  # This is how SciPy's distributions draw.
            self.doubts.append(DRAWS)
        doubt = DRAWS if DRAWS in self.doubts else next(iter(self.doubts), "")
        digest = self._hash.hexdigest()
        return Reach(digest, doubt, frozenset(self.attributes), self._generators, self._is_portable)

    def add(self, value: Any) -> None:
        """Take in a value, and all that it leads to."""
        kind = type(value)
        if value is ... or (isinstance(value, Scalar) and is_library(kind.__module__)):
            self._write(value)
        elif kind is tuple:
            self._add_all("tuple", value)
        elif kind in (set, frozenset):  # Their order differs from one process to the next.
            self._add_all("set", sorted(value, key=repr))
        elif kind is CodeType:
            self._add_code(value)
        elif id(value) in self._met:
            self._write("as before", self._met[id(value)][0])
        else:
            self._met[id(value)] = len(self._met), value
            self._add_new(value)

    def _write(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())

    def _add_all(self, what: str, values: Iterable[object]) -> None:
        self._write(what)
        for value in values:
            self.add(value)
        self._write("end", what)

    def _add_new(self, value: Any) -> None:
        kind = type(value)
        if kind is list:
            self._add_all("list", value)
        elif kind in (dict, MappingProxyType):
            self._add_all("dict", value.items())
        elif kind is np.ndarray:
            self._write(value.dtype, value.shape)
            if value.dtype.hasobject:
                self.add(value.tolist())
            else:
                self._hash.update(value.tobytes())
        elif isinstance(value, ModuleType):
            self._add_module(value)
        elif isinstance(value, Generator):
            self._generators.append(value)
            self.doubts.append(DRAWS)
        else:
            self._add_object(value)

    def _add_object(self, value: Any) -> None:
        name = library_name(value)
        is_error = isinstance(value, type) and issubclass(value, BaseException)
        if name is None and (is_error or _package(type(value).__module__) == "numba"):
            self._is_portable = False
        if name is not None:
            self._write(name)
            for part in name.split("."):
                self._judge_name(part)
        elif isinstance(value, FunctionType):
            self._add_function(value)
        elif isinstance(value, type):
            self._add_class(value)
        elif isinstance(value, MethodType):
            self._add_all("method", [value.__func__, value.__self__])
        elif isinstance(value, property):
            self._add_all("property", [value.fget, value.fset])
        elif is_library(type(value).__module__) and hasattr(value, "__wrapped__"):
            # Such are a static method, a cached function, and one that numba has compiled.
            options = getattr(value, "targetoptions", None)
            self._add_all(type(value).__name__, [value.__wrapped__, options])
        else:
            self._add_as_pickled(value)

    def _add_code(self, code: CodeType) -> None:
        arguments = code.co_argcount, code.co_kwonlyargcount, code.co_varnames
        self._write(code.co_code, code.co_exceptiontable, code.co_names, arguments)
        self.add(code.co_consts)

    def _add_function(self, function: FunctionType) -> None:
        names = names_in(function.__code__)
        self.attributes |= names.attributes | BY_ANY_NAME.intersection(names.globals)
        self._dotted |= names.dotted
        for name in names.globals:
            if name not in function.__globals__:  # It is built in.
                self._judge_name(name)
        for module in names.imports:
            self._judge_module(module)
            if not _is_listed(module):
                self.doubts.append(f"imports {module} as it runs")
        self._add_all("function", [function.__code__, function.__kwdefaults__])
        self._add_all("reads", values_read(function).items())
        self._add_attributes(vars(function))

    def _add_module(self, module: ModuleType) -> None:
        if self._judge_module(module.__name__):
            self._write(module.__name__)
        else:
            self._add_attributes(vars(module))

    def _add_class(self, cls: type) -> None:
        self._write("class", cls.__qualname__)
        if not self._judge_module(cls.__module__):
            self._add_attributes(vars(cls))
            self.add(cls.__bases__)

    def _add_attributes(self, namespace: Mapping[str, object]) -> None:
        """The attributes that code names, and the special methods, which it calls unnamed."""
        takes_any = not BY_ANY_NAME.isdisjoint(self._followed)
        wanted = []
        for name, value in sorted(namespace.items()):
            if _is_special(name):
                is_wanted = isinstance(value, FunctionType | staticmethod) and name != "__repr__"
            else:
                is_wanted = takes_any or name in self._followed
            if is_wanted:
                wanted.append((name, value))
        self._add_all("attributes", wanted)

    def _add_as_pickled(self, value: object) -> None:
        """Any other object is the parts from which pickle would rebuild it."""
        reducer = copyreg.dispatch_table.get(type(value))
        try:
            parts = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:  # Pickle refuses it, with an error of any kind.
            parts = f"an object of the type {type(value).__name__}"
        if isinstance(parts, str):  # Pickle knows it by a name alone.
            self.doubts.append(f"uses {parts}")
            return
        contents = [list(part) if isinstance(part, Iterator) else part for part in parts]
        self._add_all("object", [type(value), *contents])

    def _judge_module(self, module: str) -> bool:
        """Whether the module is known by its name alone. Any doubt about it is noted."""
        if _is_listed(module):
            self._has_library = True
            for part in module.split("."):
                self._judge_name(part)
            return module in sys.modules
        if module in sys.modules and _is_standard(module):
            self.doubts.append(DRAWS if _package(module) == "random" else f"uses {module}")
            return True
        return False

    def _judge_name(self, name: str) -> None:
        if name == "random":
            self.doubts.append(DRAWS)
        elif UNSEEN.fullmatch(name):
            self.doubts.append(f"uses {name}")
