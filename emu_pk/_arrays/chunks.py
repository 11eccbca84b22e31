"""Working through a large grid in pieces, so that memory follows the size of the result."""

from collections.abc import Callable

from emu_pk._arrays import Array
from emu_pk._arrays.namespace import Namespace


def _in_pieces(
    function: Callable[..., Array], arrays: list[Array], most: int, axis: int, xp: Namespace
) -> Array:
    """Splits `arrays` along their first axis, which is `axis` of the result."""
    if (length := len(arrays[0])) <= most:
        return function(*arrays)
    count = -(-length // most)
    size = -(-length // count)

    def split(array: Array) -> Array:
        filler = xp.repeat(array[-1:], count * size - length, axis=0)
        return xp.concatenate([array, filler]).reshape(count, size, *array.shape[1:])

    pieces = xp.in_turn(lambda *parts: xp.moveaxis(function(*parts), axis, 0), *map(split, arrays))
    return xp.moveaxis(pieces.reshape(-1, *pieces.shape[2:])[:length], 0, axis)


def in_chunks(
    function: Callable[[Array, Array], Array],
    x: Array,
    z: Array,
    costs: tuple[int, int],
    xp: Namespace,
) -> Array:
    """`function(x, z)`, by `z` and `x`. If `x` has two axes, each `z` has its own row of it.

    `costs` are the intermediate values that it needs for each `x`, and for each `z`.
    """
    most_x, most_z = (max(xp.chunk_values // cost, 1) for cost in costs)
    if x.shape[-1] <= most_x and len(z) <= most_z and x.size <= most_x:
        return function(x, z)

    def along_x(x: Array, z: Array) -> Array:
        return _in_pieces(lambda part: function(part.T, z), [x.T], most_x, -1, xp)

    if x.ndim == 1:
        return _in_pieces(lambda z: along_x(x, z), [z], most_z, -2, xp)
    return _in_pieces(along_x, [x, z], max(min(most_z, most_x // max(x.shape[1], 1)), 1), -2, xp)
