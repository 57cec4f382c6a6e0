"""The product of two float32 matrices, for kernels.

Numba will not keep a block of sums in vector registers, which makes this three times as fast. BLAS
would, but its threads and its results depend on the machine.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling.decorators import subroutine

LANES, _ROWS = 16, 4
"""The size of a block. A product is quickest if its number of columns is a multiple of LANES."""


@subroutine
def multiply(out: Array, left: Array, right: Array) -> None:
    """Sets `out` to `left @ right`. The rows of `out` and of `right` must be contiguous."""
    rows, columns = out.shape
    if columns >= LANES:
        for row in range(0, rows, _ROWS):
            for column in range(0, columns, LANES):
                _multiply_block(out, left, right, row, min(column, columns - LANES))
        return
    for row in range(rows):
        for column in range(columns):
            total = np.float32(0)
            for term in range(len(right)):
                total += left[row, term] * right[term, column]
            out[row, column] = total


def _multiply_block(out: Array, left: Array, right: Array, row: int, column: int) -> None:
    rows, columns = slice(row, row + _ROWS), slice(column, column + LANES)
    out[rows, columns] = left[rows] @ right[:, columns]


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Writes the instructions of `_multiply_block`. Rows past the last stand for the last."""
    kinds, (row, column) = signature.args, arguments[3:]
    arrays = [context.make_array(kinds[n])(context, builder, arguments[n]) for n in range(3)]
    vector, lane = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)

    def place(matrix: int, *index: Any) -> Any:
        return cgutils.get_item_pointer(context, builder, kinds[matrix], arrays[matrix], index)

    last = builder.sub(builder.extract_value(arrays[0].shape, 0), row.type(1))
    rows = [builder.add(row, row.type(offset)) for offset in range(_ROWS)]
    rows = [builder.select(builder.icmp_signed("<", each, last), each, last) for each in rows]
    sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
    with cgutils.for_range(builder, builder.extract_value(arrays[2].shape, 0)) as loop:
        pointer = builder.bitcast(place(2, loop.index, column), vector.as_pointer())
        terms = builder.load(pointer, align=4)
        for each, total in zip(rows, sums, strict=True):
            factor = builder.load(place(1, each, loop.index))
            first = builder.insert_element(vector(None), factor, lane(0))
            factors = builder.shuffle_vector(first, first, ir.VectorType(lane, LANES)(None))
            product = builder.fmul(factors, terms, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
    for each, total in zip(rows, sums, strict=True):
        pointer = builder.bitcast(place(0, each, column), vector.as_pointer())
        builder.store(builder.load(total), pointer, align=4)
    return context.get_dummy_value()


def _typed(context: Any, out: Any, left: Any, right: Any, row: Any, column: Any) -> Any:
    return types.none(out, left, right, types.intp, types.intp), _generate


_block = intrinsic(_typed)
overload(_multiply_block, strict=False)(lambda *_: lambda *arguments: _block(*arguments))
