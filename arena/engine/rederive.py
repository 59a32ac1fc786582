"""Works out a derived value again from the recorded moves, which is cheaper than recording it."""

from collections.abc import Mapping

import numpy as np

from arena.engine.program import Program
from arena.engine.steps import Role, Step
from arena.engine.table import Table
from players.natures.replay import Recorded
from protocols.spec import Derived, Protocol


def rederive(
    game: Protocol, name: str, recorded: Mapping[str, np.ndarray], rounds: int, compile: bool
) -> np.ndarray:
    played = len(next(iter(recorded.values())))
    if not played:
        return np.empty((0, *game.space(name).shape))
    table, steps = Table(game, {}, rounds, ()), []
    for value in game.values.values():
        slot = table.slots[value.name]
        if value.name in recorded:
            replay = Recorded(recorded[value.name])
            steps.append(Step(Role.MOVE, "Replay", replay, "__call__", {"t": table.clock}, slot))
        elif isinstance(value, Derived):
            steps += table.derive(value, slot, table.slots.__getitem__)
        if value.name == name:
            break
    rows = np.empty((played, *slot.space.shape))
    Program(steps, table.clock, [slot], 0, compile).run(len(rows), [rows.ctypes.data])
    rows.flags.writeable = False
    return rows
