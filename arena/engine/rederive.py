"""Works out a replayed or derived value again, which is cheaper than recording it."""

from collections.abc import Mapping

import numpy as np

from arena.engine.ledger import Tape
from arena.engine.program import Program
from arena.engine.steps import Role, Step, checked
from arena.engine.table import Table
from players.natures.replay import Recorded
from protocols.spec import Derived, Protocol


def rederive(
    game: Protocol,
    name: str,
    sources: Mapping[str, Recorded],
    played: int,
    rounds: int,
    compile: bool,
) -> np.ndarray:
    table, steps = Table(game, {}, rounds, ()), []
    for value in game.values.values():
        slot = table.slots[value.name]
        if value.name in sources:
            steps += checked(
                Step(Role.MOVE, "Replay", sources[value.name], "__call__", {"t": table.clock}, slot)
            )
        elif isinstance(value, Derived):
            steps += table.derive(value, slot, table.slots.__getitem__)
        if value.name == name:
            break
    tape = Tape(slot, played, whole=True)
    Program(steps, table.clock, [slot], 0, compile).run(played, [tape.target(0, 0)])
    return tape.rows(0, played)
