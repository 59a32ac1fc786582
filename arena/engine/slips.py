"""Catches a method that was meant to be `update` or `start`, and would never be called."""

import difflib
import dis
import functools
import inspect
from collections.abc import Iterable
from types import CodeType
from typing import Any

from protocols.errors import ArenaError
from protocols.numerics.marks import is_built_in

_HOOKS = ("start", "update", "theorems")
#: What other libraries call `update`.
_SYNONYMS = ("observe", "learn", "learn_one", "feedback", "receive", "partial_fit", "tell")
_OUTCOMES = {"loss", "losses", "outcome", "returns", "hypothesis"}


def check_slips(player: Any, label: str, used: Iterable[str]) -> None:
    cls: type = type(player)
    if slip := _slip(cls, tuple(used)):
        raise ArenaError(
            f"{label}.{slip[0]}() would never be called. Rename it "
            f"'{slip[1]}', or '_{slip[0]}' if it is a helper."
        )


@functools.lru_cache(maxsize=1024)
def _slip(cls: type, used: tuple[str, ...]) -> tuple[str, str] | None:
    if is_built_in(cls):
        return None
    methods = {n: f.__code__ for n, f in inspect.getmembers_static(cls, inspect.isfunction)}
    called = {name for code in methods.values() for name in _names(code)}.union(used, _HOOKS)
    for name, code in methods.items():
        if name.startswith("_") or name in called:
            continue
        owner = next(base for base in cls.__mro__ if name in vars(base))
        for hook in difflib.get_close_matches(name.lower(), _HOOKS, cutoff=0.8):
            if hook not in vars(owner) and name != "state":
                return name, hook
        if (name in _SYNONYMS or _learns(code)) and not hasattr(cls, "update"):
            return name, "update"
    return None


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _learns(code: CodeType) -> bool:
    """Whether the method takes the round's result and stores something."""
    stores = any(i.opname in ("STORE_ATTR", "STORE_SUBSCR") for i in dis.get_instructions(code))
    stores = stores or bool({"append", "extend"}.intersection(code.co_names))
    return stores and bool(_OUTCOMES.intersection(code.co_varnames[: code.co_argcount]))
