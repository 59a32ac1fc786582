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
    shared: list[Any] = []

    class Writer(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if isinstance(value, _SHARED) or _is_frozen_array(value):
                shared.append(value)
                return len(shared) - 1
            return None

        def reducer_override(self, value: Any) -> Any:
            return _by_field(value)

    stream = io.BytesIO()
    Writer(stream).dump(thing)
    stream.seek(0)

    class Reader(pickle.Unpickler):
        persistent_load = staticmethod(shared.__getitem__)

    return Reader(stream).load()


def dumps(thing: Any) -> bytes:
    """A pickle that also holds lambdas, and classes defined in a script or a notebook."""

    class Writer(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            reduced = _by_field(value)
            return super().reducer_override(value) if reduced is NotImplemented else reduced

    stream = io.BytesIO()
    Writer(stream, protocol=5).dump(thing)
    return stream.getvalue()


def _is_frozen_array(value: Any) -> bool:
    """A read-only view can still change through its base, so the owner must be read-only too."""
    while isinstance(value, np.ndarray) and not value.flags.writeable:
        if value.base is None:
            return True
        value = value.base
    return False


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
