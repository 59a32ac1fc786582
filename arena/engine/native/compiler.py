"""Compiles each run of steps once, and keeps the built-in ones on disk."""

import contextlib
import functools
import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs
import numba
import platformdirs
from numba.core import errors, event

import players
import protocols
from arena.engine.native.calls import deliver
from arena.engine.native.structs import Struct
from protocols.errors import ArenaError
from protocols.numerics.marks import is_built_in

#: Compiled code calls these by address, so they are never dropped.
_alive: list[Any] = []


@attrs.frozen
class Code:
    address: int
    #: The same step for Python, which passes the frame's address.
    call: Callable[[int], int]


@functools.cache
def compile_run(lines: tuple[str, ...], functions: tuple[Any, ...], frame: Struct) -> Code:
    """The function of `frame` with these lines, which call `functions` as function0 and so on."""
    source = "\n    ".join(["def step(frame):", *lines]) + "\n"
    originals = [function.py_func for function in functions]
    # Numba names machine code after its module, so each run needs a module name of its own.
    identity = repr([source, frame.name, *((f.__module__, f.__qualname__) for f in originals)])
    name = f"step_{hashlib.sha256(identity.encode()).hexdigest()[:24]}"
    ours = frame.built_in and all(map(is_built_in, originals))
    path = _cached_source(name, source) if ours else None
    module = sys.modules[name] = type(sys)(name if path else f"{name}_{len(_alive)}")
    vars(module).update({f"function{k}": f for k, f in enumerate(functions)}, deliver=deliver)
    exec(compile(source, str(path or "<step>"), "exec"), vars(module))
    step = numba.njit(module.step, cache=bool(path), no_cfunc_wrapper=True, error_model="numpy")
    try:
        entry = step.compile((frame,))
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        culprit = min(originals, key=is_built_in)
        raise ArenaError(
            f"{culprit.__qualname__} cannot be compiled: {_cause(str(error))}\n"
            "Change it, or remove @compiled to run it as plain Python."
        ) from None
    _alive.append(step)
    result = step.overloads[(frame,)]
    return Code(result.library.get_pointer_to_function(result.fndesc.llvm_func_name), entry)


def on_compiling(notify: Callable[[], None]) -> contextlib.AbstractContextManager[Any]:
    """Within this context, `notify` is called whenever compilation starts."""

    class Listener(event.Listener):
        def on_start(self, started: Any) -> None:
            notify()

        def on_end(self, ended: Any) -> None:
            pass

    return event.install_listener("numba:compile", Listener())


def _cached_source(name: str, source: str) -> Path | None:
    """A file for Numba to cache this step beside, or None if there is nowhere to write.

    With one step to a file, two processes that compile at once write the same things.
    """
    path = _cache_folder() / f"{name}.py"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:  # also tests the folder
            draft.write(source)
            draft.flush()
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    except OSError:
        return None
    return path


@functools.cache
def _cache_folder() -> Path:
    """Numba overlooks edits to other files, so the folder is named after all the source."""
    digest = hashlib.sha256()
    for package in (protocols.__file__, players.__file__, __file__):
        for file in sorted(Path(package).parent.rglob("*.py")):
            digest.update(file.read_bytes())
    root = os.environ.get("ARENA_CACHE") or platformdirs.user_cache_dir("regret-arena")
    return Path(root).absolute() / digest.hexdigest()[:16]


def _cause(report: str) -> str:
    """The first complaint in Numba's report, and the line of source that it points at."""
    lines = [line.strip() for line in re.sub(r"\x1b\[[0-9;]*m", "", report).splitlines()]
    said = [line for line in lines if line and not line.startswith(("Failed in", "During:"))]
    place = next((line for line in said if line.startswith('File "') and "<step>" not in line), "")
    complaint = said[: 2 if said[0].endswith(":") else 1]
    return " ".join(complaint) + (f" ({place.rstrip(':')})" if place else "")
