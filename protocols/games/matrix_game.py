from typing import Any

import attrs

from protocols.comparators.best_expert import BestExpert
from protocols.errors import flag, frozen_array, one_of
from protocols.losses import chosen_loss, mixed_loss
from protocols.numerics.marks import compiled
from protocols.numerics.vectors import Array, mix
from protocols.spaces import Choice, Losses, Simplex
from protocols.spec import Derived, Move, Protocol, Score, by_value


def matrix_game(payoffs: Any, *, first: str | None = None, pure: bool = False) -> Protocol:
    """A repeated zero-sum game, in which Column pays Row.

    Both move at once, unless `first` is "row" or "column". Each side calls its move `weights`
    (`choice` if `pure`), and is shown its own `losses`. Row's losses are minus the payoffs.
    """
    payoffs = frozen_array("payoffs", payoffs, ndim=2)
    first = None if first is None else one_of("first", first, "row", "column")
    pure = flag("pure", pure)
    (rows, columns), low, high = payoffs.shape, payoffs.min(), payoffs.max()
    space, word, loss = (
        (Choice, "choice", chosen_loss) if pure else (Simplex, "weights", mixed_loss)
    )
    row_table = frozen_array("payoffs", 0.0 - payoffs.T)
    game = Protocol(
        "matrix-game",
        moves=[
            Move("row", "row", space(rows), sealed_from=() if first else "column"),
            Move("column", "column", space(columns), sealed_from=() if first else "row"),
        ],
        derived=[
            Derived("row_losses", _RowLosses(row_table), Losses(-high, -low, rows)),
            Derived("column_losses", _ColumnLosses(payoffs), Losses(low, high, columns)),
        ],
        scores=[
            Score("row", loss, BestExpert("the best row")),
            Score("column", loss, BestExpert("the best column")),
        ],
        aliases={side: {word: side, "losses": f"{side}_losses"} for side in ("row", "column")},
        parameters={"payoffs": payoffs},
    )
    return game.reorder("column", "row") if first == "column" else game


@compiled
def _against(move: Any, table: Array, out: Array) -> None:
    """The row of `table` that a pure move picks, or the mean of its rows under a mixed one."""
    if isinstance(move, int):
        for i in range(len(out)):
            out[i] = table[move, i]
    else:
        mix(move, table, out)


@compiled
@attrs.frozen
class _RowLosses:
    table: Array = attrs.field(eq=by_value)

    def __call__(self, column: Any, out: Array) -> None:
        _against(column, self.table, out)


@compiled
@attrs.frozen
class _ColumnLosses:
    table: Array = attrs.field(eq=by_value)

    def __call__(self, row: Any, out: Array) -> None:
        _against(row, self.table, out)
