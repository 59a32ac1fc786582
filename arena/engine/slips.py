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

#: What other libraries call each hook.
_SYNONYMS = {
    "update": ("observe", "learn", "learn_one", "feedback", "receive", "partial_fit", "tell"),
    "start": (),
}
_OUTCOMES = {"losses", "outcome", "returns", "hypothesis"}


def check_slips(player: Any, label: str, used: Iterable[str]) -> None:
    cls: type = type(player)
    if slip := _slip(cls, tuple(used)):
        raise ArenaError(
            f"{label}.{slip[0]}() would never be called, and there is no {slip[1]}(). Rename it "
            f"'{slip[1]}', or '_{slip[0]}' if it is a helper."
        )


@functools.lru_cache(maxsize=1024)
def _slip(cls: type, used: tuple[str, ...]) -> tuple[str, str] | None:
    if is_built_in(cls):
        return None
    methods = {n: f.__code__ for n, f in inspect.getmembers_static(cls, inspect.isfunction)}
    called = {name for code in methods.values() for name in _names(code)}.union(used, _SYNONYMS)
    for name, code in methods.items():
        if name.startswith("_") or name in called:
            continue
        for hook, synonyms in _SYNONYMS.items():
            misspelt = (
                difflib.get_close_matches(name.lower(), [hook], cutoff=0.8) and name != "state"
            )
            meant = misspelt or name in synonyms or (hook == "update" and _learns(code))
            if meant and not hasattr(cls, hook):
                return name, hook
    return None


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _learns(code: CodeType) -> bool:
    """Whether the method takes the round's result and stores something."""
    stores = any(i.opname in ("STORE_ATTR", "STORE_SUBSCR") for i in dis.get_instructions(code))
    return stores and bool(_OUTCOMES.intersection(code.co_varnames[: code.co_argcount]))
