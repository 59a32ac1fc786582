"""Makes steps of the methods of players and protocols, checking who may see what."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from arena.engine.copying import clone
from arena.engine.native.memory import held_code
from arena.engine.seating import Part, Usher
from arena.engine.steps import Role, Slot, Step, checked
from protocols.asking import asks, call_by_name
from protocols.errors import ArenaError
from protocols.information import why_unseen
from protocols.numerics.marks import CompiledFunction, is_built_in
from protocols.spaces import Choice
from protocols.spec import Derived, Protocol

#: Finds the slot that holds a value of the protocol.
Lookup = Callable[[str], Slot]
#: Supplies `guess`, `what_if` and `regret_if`.
Foresee = Callable[[str], Any]


class Table:
    """What the steps of one match are planned from."""

    def __init__(
        self, game: Protocol, players: Mapping[str, Any], rounds: int, seed: Sequence[int]
    ) -> None:
        self.game, self.players, self.rounds, self.seed = game, players, rounds, seed
        self.clock = Slot("t", Choice(rounds + 1))
        self.slots = {name: Slot(name, value.space) for name, value in game.values.items()}

    def rule(
        self,
        function: Any,
        output: Slot,
        lookup: Lookup,
        seat: str | None = None,
        method: str = "__call__",
    ) -> Step:
        """The step for a function of the protocol's own, which may see everything."""
        step = Step(Role.RULE, f"The protocol '{self.game.name}'", function, method, {}, output)
        step.inputs = {w: lookup(name) for w, name in self.game.inputs(step.function, seat).items()}
        extras = {"t": self.clock, "out": output}
        step.inputs |= {word: extras[word] for word in asks(step.function) if word in extras}
        return step

    def started(self, function: Any, seat: str | None = None) -> Any:
        """This match's own copy of a function of the protocol's, which may have state."""
        copy = clone(function)
        if start := getattr(copy, "start", None):
            offers = {"game": self.game.seen_by(seat) if seat else self.game, "rounds": self.rounds}
            call_by_name(start, offers, f"{type(copy).__name__}.start")
        return copy

    def derive(self, value: Derived, output: Slot, lookup: Lookup) -> list[Step]:
        step = self.rule(self.started(value.function), output, lookup)
        # Theorems rely on the declared space, so a user's function is held to it.
        return [step] if is_ours(value.function) else checked(step)


def is_ours(function: Any) -> bool:
    """Whether it is built in, along with every function that it holds."""
    if isinstance(function, CompiledFunction):
        return is_built_in(function)
    return is_built_in(type(function)) and all(map(is_ours, held_code(function)))


def _is_near(word: str, game: Protocol) -> bool:
    """Whether a parameter with a default was meant to name a value of the protocol."""
    return any(
        word in (name, name.removesuffix("s"), name.removesuffix("es")) for name in game.values
    )


@attrs.define
class Seated:
    """A started player, and the steps for its moves and its updates."""

    table: Table
    usher: Usher
    parts: dict[str, Part]
    #: The moves of rules inside wrappers, which only this seat sees.
    private: dict[Part, Slot] = attrs.Factory(dict)

    @property
    def player(self) -> Any:
        """The object in the seat, or one for each move."""
        members = {name: part.player for name, part in self.parts.items()}
        return members if len(set(self.parts.values())) > 1 else next(iter(members.values()))

    def every_part(self) -> Iterator[Part]:
        for outer in dict.fromkeys(self.parts.values()):
            part: Part | None = outer
            while part:
                yield part
                part = part.rule

    def move(self, name: str, output: Slot, lookup: Lookup, foresee: Foresee) -> list[Step]:
        def steps_of(part: Part, move: str, output: Slot) -> list[Step]:
            before = []
            if part.rule:
                inner = part.rule.game.moves[0]
                slot = self.private.setdefault(part.rule, Slot(inner.name, inner.space))
                before = steps_of(part.rule, inner.name, slot)
            step = self.step(Role.MOVE, part, part.methods[move], lookup, name, foresee)
            step.output = output
            # Every move of the protocol is checked. A wrapped built-in rule's is not one.
            trusted = part is not self.parts[name] and is_ours(part.player)
            return [*before, step] if trusted else [*before, *checked(step)]

        return steps_of(self.parts[name], name, output)

    def updates(self, lookup: Lookup) -> list[Step]:
        learning = [part for part in self.every_part() if part.hook("update")]
        return [self.step(Role.UPDATE, part, "update", lookup) for part in learning]

    def statistics(self, lookup: Lookup) -> list[Step]:
        """Calls of the methods that a player lists in `statistics`, for its theorems to read."""
        listed = [(p, name) for p in self.every_part() for name in p.statistics]
        return [self.step(Role.RULE, part, name, lookup) for part, name in listed]

    def knower_of_mean_loss(self) -> Part | None:
        """The part that draws its own choice, and can say what that loses on average."""
        for part in self.every_part():
            if part.hook("mean_loss") and getattr(part.player, "knows_mean_loss", True):
                return part
        return None

    def step(
        self,
        role: Role,
        part: Part,
        method: str,
        lookup: Lookup,
        before: str | None = None,
        foresee: Foresee | None = None,
    ) -> Step:
        """A call of one method, with each thing that it asks for, if the seat may see it."""
        game, seat = self.table.game, self.usher.seat
        step = Step(role, part.label, part.player, method, {}, seat=seat)
        known = {**self.usher.offers(part, step.function), "t": self.table.clock}
        if before and (law := getattr(game.values[before], "drawn_from", None)):
            known["law"] = lookup(law)
        # A wrapper sees its rule's move. Once the round is over, a rule sees its own.
        for owner in (None if before else part, part.rule):
            if owner in self.private:
                known[self.private[owner].name] = self.private[owner]
        for word, optional in asks(step.function).items():
            if word in known:
                step.inputs[word] = known[word]
            elif game.meaning(seat, word) in game.visible(seat, before):
                step.inputs[word] = lookup(game.meaning(seat, word))
            elif foresee and word in ("guess", "what_if", "regret_if"):
                step.inputs[word] = foresee(word)
            elif not optional or _is_near(game.meaning(seat, word), game):
                reason = why_unseen(game, seat, word, before)
                raise ArenaError(f"{part.label} asks for '{word}', but {reason}")
        step.random = part.random
        return step
