"""The array type of the project's annotations, and who owns an array."""

import copy
import functools
import threading
from collections.abc import Callable
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]


def owned(value: Any) -> Any:
    """Returns an array, or tuples of them, with a copy of each that kernels could not write to.

    Those are the arrays that are read-only, strided, or on a file's or another array's memory.
    """
    if isinstance(value, np.ndarray):
        return np.require(value, requirements=["C", "A", "W", "O", "E"])
    if not isinstance(value, tuple):
        return value
    items = map(owned, value)
    return type(value)(*items) if hasattr(value, "_fields") else tuple(items)


def read_only(array: Array) -> Array:
    """Returns a copy that refuses to be edited, for where an edit would have no effect."""
    array = np.array(array)
    array.flags.writeable = False
    return array


class ArrayOwner:
    """An object whose arrays kernels write to, and so which shares them with nothing.

    joblib, Dask and Ray hand arrays over read-only or memory-mapped, and a shallow copy would grow
    some arrays while sharing others. So every copy gets arrays of its own.
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: owned(value) for name, value in state.items()})

    def __copy__(self) -> Self:
        return copy.deepcopy(self)


def locked[F: Callable[..., Any]](method: F) -> F:
    """Makes a method of a `SharedArrayOwner` wait for other threads' calls."""

    @functools.wraps(method)
    def in_turn(self: SharedArrayOwner, *args: Any, **kwargs: Any) -> Any:
        with self._lock:
            return method(self, *args, **kwargs)

    return cast(F, in_turn)


class SharedArrayOwner(ArrayOwner):
    """An `ArrayOwner` that threads may share. Its public methods take turns, by `_lock`."""

    _BORROWED: ClassVar[tuple[str, ...]] = ()
    """The attributes that others may hold too, whose identity a pickle must therefore keep."""
    _lock: threading.RLock

    def __new__(cls, *_: Any, **__: Any) -> Self:
        """Gives each object its own lock, however it is made."""
        made = super().__new__(cls)
        made._lock = threading.RLock()
        return made

    def __getstate__(self) -> dict[str, Any]:
        # A snapshot, since pickling goes on after this returns, while another thread may learn.
        with self._lock:
            state = {name: value for name, value in vars(self).items() if name != "_lock"}
            borrowed = [self, *(getattr(self, name) for name in self._BORROWED)]
            return copy.deepcopy(state, {id(each): each for each in borrowed})
