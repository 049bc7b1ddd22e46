"""The operations of incremental/delta/lanes.py as LLVM's vector instructions.

Left to itself, the compiler keeps a row of a panel in memory. Here a row is one value, with an LLVM
vector for each 64-byte cache line, and LLVM splits those into whatever registers the CPU has.

This reaches deep into numba, so only `compiling.lane_kernel` imports it, and does without it if
anything here fails. Each intrinsic takes its arguments' types, and returns its signature and a
function that generates its instructions.
"""

from __future__ import annotations

import hashlib
import operator
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

if TYPE_CHECKING:
    from numba.core.base import BaseContext as Context
    from numba.core.datamodel import DataModelManager
    from numba.core.typing import Signature

    Arguments = Sequence[ir.Value]
    Definition = tuple[Signature, Callable[[Context, ir.IRBuilder, Signature, Arguments], object]]

# A cached kernel has this in its name, so that a change to this file compiles it anew.
VERSION = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
LINE_BITS = 512
FUSED = ["contract"]  # This flag allows a·b + c in one instruction.


class Lanes(types.Type):
    """numba's type for a row that is so many cache lines long."""

    def __init__(self, dtype: types.Float, lines: int) -> None:
        self.dtype = dtype
        self.lines = lines
        self.per_line = LINE_BITS // dtype.bitwidth
        super().__init__(f"Lanes({dtype}, {lines} lines)")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    """LLVM's type for such a row: an array of vectors."""

    def __init__(self, manager: DataModelManager, lanes: Lanes) -> None:
        line = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.per_line)
        super().__init__(manager, lanes, ir.ArrayType(line, lanes.lines))


@intrinsic
def load(_: object, panel: types.Array, row: types.Integer, lines: types.UniTuple) -> Definition:
    assert isinstance(panel.dtype, types.Float)
    lanes = Lanes(panel.dtype, len(lines))

    def generate(context: Context, builder: ir.IRBuilder, _: Signature, args: Arguments) -> object:
        addresses = _addresses(context, builder, panel, lanes, args)
        vectors = [builder.load(address, align=4) for address in addresses]
        return cgutils.pack_array(builder, vectors)

    return lanes(panel, types.uintp, lines), generate


@intrinsic
def store(_: object, panel: types.Array, row: types.Integer, lanes: Lanes) -> Definition:
    def generate(context: Context, builder: ir.IRBuilder, _: Signature, args: Arguments) -> None:
        for line, address in enumerate(_addresses(context, builder, panel, lanes, args)):
            builder.store(builder.extract_value(args[2], line), address, align=4)

    return types.none(panel, types.uintp, lanes), generate


@intrinsic
def add(_: object, panel: types.Array, row: types.Integer, lanes: Lanes) -> Definition:
    """This goes a line at a time, because loading the whole row would use up the registers."""

    def generate(context: Context, builder: ir.IRBuilder, _: Signature, args: Arguments) -> object:
        sums = []
        for line, address in enumerate(_addresses(context, builder, panel, lanes, args)):
            stored = builder.load(address, align=4)
            sums.append(builder.fadd(stored, builder.extract_value(args[2], line), flags=FUSED))
            builder.store(sums[-1], address, align=4)
        return cgutils.pack_array(builder, sums)

    return lanes(panel, types.uintp, lanes), generate


@intrinsic
def broadcast(_: object, number: types.Number, like: Lanes) -> Definition:
    def generate(context: Context, builder: ir.IRBuilder, _: Signature, args: Arguments) -> object:
        value, row = args
        blank = ir.Constant(row.type.element, ir.Undefined)
        in_first_lane = builder.insert_element(blank, value, ir.IntType(32)(0))
        all_from_first = ir.VectorType(ir.IntType(32), like.per_line)(None)
        line = builder.shuffle_vector(in_first_lane, blank, all_from_first)
        return cgutils.pack_array(builder, [line] * like.lines)

    return like(like.dtype, like), generate


@intrinsic
def prefetch(_: object, array: types.Array, index: types.Integer) -> Definition:
    def generate(context: Context, builder: ir.IRBuilder, _: Signature, args: Arguments) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # They mean: to read, soon, as data.
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *flags])

    return types.none(array, types.uintp), generate


@intrinsic
def keep_rolled(_: object) -> Definition:
    """LLVM does not unroll a loop with a convergent call. The call makes no machine code."""

    def generate(context: Context, builder: ir.IRBuilder, _: Signature, args: Arguments) -> None:
        kind = ir.FunctionType(ir.VoidType(), [])
        marker = cgutils.get_or_insert_function(builder.module, kind, "llvm.sideeffect")
        builder.call(marker, []).attributes.add("convergent")

    return types.none(), generate


def _addresses(
    context: Context, builder: ir.IRBuilder, panel: types.Array, lanes: Lanes, args: Arguments
) -> list[ir.Value]:
    """Where each line of a row is. `args` begins with the panel and the row's number."""
    data = context.make_array(panel)(context, builder, args[0]).data
    lines = builder.bitcast(data, context.get_value_type(lanes).element.as_pointer())
    first = builder.gep(lines, [builder.mul(args[1], cgutils.intp_t(lanes.lines))])
    return [builder.gep(first, [cgutils.intp_t(line)]) for line in range(lanes.lines)]


def _define(operation: Callable, instruction: str) -> None:
    """Make an operator work lane by lane, with this instruction of LLVM's."""

    @intrinsic
    def lanewise(_: object, left: Lanes, right: Lanes) -> Definition:
        def generate(_: Context, builder: ir.IRBuilder, __: Signature, args: Arguments) -> object:
            emit = getattr(builder, instruction)
            left_lines = cgutils.unpack_tuple(builder, args[0])
            right_lines = cgutils.unpack_tuple(builder, args[1])
            pairs = zip(left_lines, right_lines, strict=True)
            return cgutils.pack_array(builder, [emit(*pair, flags=FUSED) for pair in pairs])

        return left(left, right), generate

    # numba wants the two functions' parameters to be alike, down to their annotations.
    @overload(operation)
    def for_lanes(left: object, right: object) -> Callable | None:
        def apply(left: object, right: object) -> object:
            return lanewise(left, right)  # type: ignore  # numba supplies the first argument.

        return apply if isinstance(left, Lanes) and left == right else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")

BY_NAME = {
    "load": load,
    "store": store,
    "add": add,
    "broadcast": broadcast,
    "prefetch": prefetch,
    "keep_rolled": keep_rolled,
}
