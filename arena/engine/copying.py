"""Deep copies of players and matches."""

import contextlib
import io
import pickle
import types
from typing import Any

import attrs
import cloudpickle
import numpy as np

from protocols.numerics.marks import CompiledFunction
from protocols.spec import Protocol

_SHARED = (type, types.FunctionType, types.ModuleType, CompiledFunction, Protocol)


def clone(thing: Any) -> Any:
    """A copy that shares only what cannot change: code, protocols and read-only arrays."""
    if isinstance(thing, _SHARED):
        return thing
    stream = io.BytesIO()
    writer = _Writer(stream, protocol=5)
    writer.shared = []
    writer.dump(thing)
    stream.seek(0)
    reader = _Reader(stream)
    reader.shared = writer.shared
    return reader.load()


class _Writer(pickle.Pickler):
    shared: list[Any]

    def persistent_id(self, value: Any) -> int | None:
        if isinstance(value, _SHARED) or (type(value) is np.ndarray and _is_frozen(value)):
            self.shared.append(value)
            return len(self.shared) - 1
        return None

    def reducer_override(self, value: Any) -> Any:
        return _reduced(value)


class _Reader(pickle.Unpickler):
    shared: list[Any]

    def persistent_load(self, index: Any) -> Any:
        return self.shared[index]


def dumps(thing: Any) -> bytes:
    """A pickle that also holds lambdas, and classes defined in a script or a notebook."""

    class Writer(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            reduced = _reduced(value)
            return super().reducer_override(value) if reduced is NotImplemented else reduced

    stream = io.BytesIO()
    Writer(stream, protocol=5).dump(thing)
    return stream.getvalue()


def _is_frozen(value: Any) -> bool:
    """A read-only view can still change through its base, so the owner must be read-only too."""
    while isinstance(value, np.ndarray) and not value.flags.writeable:
        if value.base is None:
            return True
        value = value.base
    return False


def _reduced(value: Any) -> Any:
    if type(value) is not np.ndarray:
        return _by_field(value)
    # A view stays a view of its base, so that two fields which share memory go on doing so.
    base = value.base
    if (
        type(base) is np.ndarray
        and base.flags.c_contiguous
        and value.flags.writeable
        and value.size
        and not value.dtype.hasobject
    ):
        offset = value.ctypes.data - base.ctypes.data
        return np.ndarray, (value.shape, value.dtype, base, offset, value.strides)
    return value.__reduce__() if value.flags.writeable else NotImplemented  # its copy owns its data


def _by_field(value: Any) -> Any:
    """attrs' own pickling fails on a field that `start` has yet to set, so go field by field."""
    cls = type(value)
    if not attrs.has(cls) or not getattr(cls.__getstate__, "__module__", "").startswith("attr"):
        return NotImplemented
    state = dict(getattr(value, "__dict__", ()))
    for field in attrs.fields(cls):
        with contextlib.suppress(AttributeError):
            state[field.name] = object.__getattribute__(value, field.name)
    return object.__new__, (cls,), state, None, None, _restore


def _restore(value: Any, state: dict[str, Any]) -> None:
    for name, field in state.items():
        object.__setattr__(value, name, field)
