"""Collects a seated player's theorems, and works out which apply against this opposition."""

from collections.abc import Iterator

from arena.engine.seating import Part, label_of
from arena.engine.steps import NUMBER, Role, Slot, Step, Trial
from arena.engine.table import Seated
from players.theorems import Kind, Opposition, Theorem, through_a_draw
from players.wrappers import Draw, PointMass, Wrapper
from protocols.asking import call_by_name
from protocols.errors import ArenaError, shown
from protocols.information import title


def stated_theorems(seated: Seated, steps: list[Step]) -> list[Theorem]:
    game, seat, rounds = seated.table.game, seated.usher.seat, seated.table.rounds
    theorems = [t for part in dict.fromkeys(seated.parts.values()) for t in _of(part, rounds)]
    own = [move.name for move in game.moves_of(seat)]
    chance = [move.seat for move in game.moves if move.drawn_from in own]
    has_mean_loss = seated.knower_of_mean_loss() is not None
    if chance and not isinstance(seated.player, PointMass):  # a point mass leaves nothing to draw
        losses = (
            game.space("losses", seat) if game.meaning(seat, "losses") in game.values else NUMBER
        )
        theorems = through_a_draw(theorems, losses, rounds)
        has_mean_loss = getattr(game.score_of(seat), "mean_loss", None) is not None

    unmet: dict[Opposition, list[str]] = {opposition: [] for opposition in Opposition}
    if any(theorem.opposition is not Opposition.ANY for theorem in theorems):
        for other in chance:
            if not isinstance(player := seated.table.players[other], Draw):
                unmet[Opposition.BLIND].append(f"{label_of(player)} stands in for the random draw")
        if seen := _first_look(steps, {seat, *chance}, later_rounds=False):
            unmet[Opposition.BLIND].append(f"{seen} before it moves, and so knows the draw")
        elif seen := _first_look(steps, {seat, *chance}, later_rounds=True):
            unmet[Opposition.OBLIVIOUS].append(f"{seen}, and so is not oblivious")
        unmet[Opposition.OBLIVIOUS] += unmet[Opposition.BLIND]
    for index, theorem in enumerate(theorems):
        for reason in unmet[theorem.opposition]:
            theorem = theorem.unless(True, reason)
        unknown = theorem.kind is Kind.MEAN and not has_mean_loss
        theorems[index] = theorem.unless(unknown, "one path cannot refute an expectation")
    return theorems


def _of(part: Part, rounds: int) -> list[Theorem]:
    stated = part.hook("theorems")
    if stated:
        inherited = _of(part.rule, rounds) if part.rule else []
        offers = {"game": part.game, "seat": part.seat, "rounds": rounds, "inherited": inherited}
        found = call_by_name(stated, offers, f"{part.label}.theorems")
    else:
        found = () if isinstance(part.player, Wrapper) else getattr(part.player, "theorems", ())
    theorems = list(found) if isinstance(found, list | tuple | Iterator) else [found]
    for theorem in theorems:
        if not isinstance(theorem, Theorem):
            raise ArenaError(f"{part.label}.theorems has {shown(theorem)}. Give players.Theorem.")
    return theorems


def _first_look(steps: list[Step], side: set[str], later_rounds: bool) -> str | None:
    """Where another seat first asks for something that depends on this side's random numbers."""
    steps = list(_flattened(steps))
    tainted: set[int] = set()  # of slots, and of actors that remember
    while True:
        count = len(tainted)
        for step in steps:
            if step.role is Role.UPDATE and not later_rounds:
                continue
            sources = [v.loss if isinstance(v, Trial) else v for v in step.inputs.values()]
            seen = [v.name for v in sources if isinstance(v, Slot) and id(v) in tainted]
            if seen and step.seat not in (None, *side):
                return f"{title(str(step.seat))} looks at '{_origin(step, seen[0], tainted)}'"
            if seen or id(step.actor) in tainted or (step.random and step.seat in side):
                tainted.add(id(step.output or step.actor))
        if len(tainted) == count or not later_rounds:
            return None


def _origin(step: Step, name: str, tainted: set[int]) -> str:
    """What a look really reads: for `what_if`, the value that went into the trial."""
    for trial in step.inputs.values():
        for inner in trial.steps if isinstance(trial, Trial) else ():
            for source in inner.inputs.values():
                if isinstance(source, Slot) and id(source) in tainted:
                    return source.name
    return name


def _flattened(steps: list[Step]) -> Iterator[Step]:
    for step in steps:
        for source in step.inputs.values():
            if isinstance(source, Trial):
                yield from source.steps
        yield step
