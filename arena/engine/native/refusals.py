"""Refuses code that Numba would compile to something other than what Python does."""

import operator
import random
from typing import Any, NoReturn

import numpy as np
from numba.core import errors, ir, rewrites, types

from arena.engine.native.structs import Struct
from protocols.numerics.marks import USERS_FUNCTIONS, is_built_in

_NUMBERS = (types.Boolean, types.Integer, types.Float)


@rewrites.register_rewrite("after-inference")
class _Refusals(rewrites.Rewrite):
    def match(self, func_ir: Any, block: Any, typemap: Any, calltypes: Any) -> bool:
        for assignment in block.find_insts(ir.SetAttr):
            if isinstance(struct := typemap[assignment.target.name], Struct):
                _check_assignment(struct, assignment, typemap[assignment.value.name])
        if func_ir.func_id.func in USERS_FUNCTIONS:
            for expression in block.find_exprs():
                _check_expression(expression, typemap)
        return False


def _check_assignment(struct: Struct, assignment: Any, given: Any) -> None:
    """Left alone, Numba would round 0.4 to 0 to fit a field that began as an integer."""
    field, held = f"{struct.cls.__name__}.{assignment.attr}", struct.fields[assignment.attr]
    if isinstance(held, _NUMBERS):
        rank = next(i for i, kind in enumerate(_NUMBERS) if isinstance(held, kind))
        fits = isinstance(given, _NUMBERS[: rank + 1])
    elif isinstance(held, types.Array) and not is_built_in(struct.cls):
        fits = isinstance(given, types.Array) and given.dtype == held.dtype
        fits = fits and given.ndim == held.ndim and held.layout in ("A", given.layout)
    else:
        _refuse(f"Compiled code cannot replace {field}.", assignment)
    if not fits:
        way_out = "Start it with the type that it will hold, such as 0.0 for a float."
        _refuse(f"{field} starts as {held}, but is given {given}. {way_out}", assignment)


def _check_expression(expression: Any, typemap: Any) -> None:
    if expression.op in ("binop", "inplace_binop"):
        left, right = typemap[expression.lhs.name], typemap[expression.rhs.name]
        whole = [isinstance(getattr(side, "dtype", side), _NUMBERS[:2]) for side in (left, right)]
        power = expression.fn in (operator.pow, operator.ipow) and all(whole)
        if power and not (isinstance(expression.static_rhs, int) and expression.static_rhs >= 0):
            _refuse("A power of integers would be cut to an integer. Write 2.0 for 2.", expression)
    elif expression.op == "getattr":
        owner = typemap[expression.value.name]
        if isinstance(owner, types.Module) and owner.pymod in (np.random, random):
            _refuse("Global random numbers would follow no seed. Ask for rng.", expression)
        if isinstance(owner, types.Array) and expression.attr == "flat":
            _refuse("Indexing .flat has no bounds check. Use .ravel().", expression)


def _refuse(message: str, node: Any) -> NoReturn:
    raise errors.TypingError(message, loc=node.loc)
