"""What a tournament keeps of its matches."""

import collections
from typing import Any

import attrs
import numpy as np

from arena.engine.match import Match
from arena.engine.verdicts import Status
from players.theorems import Kind

#: Points on a plotted curve. Fewer where each needs a comparator to be solved in hindsight.
_POINTS, _HINDSIGHT_POINTS = 200, 20


@attrs.frozen
class Fixture:
    learner: str
    nature: str
    repeat: int


@attrs.frozen
class Played:
    """One match, as a row of results."""

    learner: str
    nature: str
    repeat: int
    protocol: str
    loss: float
    regret: float
    mean_regret_under_weights: float | None
    largest_regret: float | None
    comparator: str
    #: The greatest share of a bound that the final regret used, among the theorems that apply.
    bound_used: float | None
    verdicts: list[dict[str, Any]]


@attrs.frozen
class Failure:
    learner: str
    nature: str
    repeat: int
    message: str


@attrs.frozen
class Curve:
    rounds: np.ndarray
    regret: np.ndarray
    #: For each kind of theorem, the lowest upper bound that applies.
    bounds: dict[Kind, np.ndarray]
    #: The lowest of those, in words.
    theorem: str | None


def summarise(fixture: Fixture, match: Match) -> tuple[Played, Curve]:
    verdicts, kept = match.verdicts, match.curve_rounds
    rows = [
        {
            "theorem": str(v.theorem),
            "status": str(v.status),
            "round": v.round,
            "reason": v.reason,
            "bound": v.bound,
            "in_part": v.in_part,
        }
        for v in verdicts
    ]
    played = Played(
        fixture.learner,
        fixture.nature,
        fixture.repeat,
        match.game.name,
        match.loss,
        match.regret,
        match.mean_regret,
        match.largest_regret,
        match.comparator,
        max((v.share for v in verdicts if v.share is not None), default=None),
        rows,
    )
    points = _POINTS if match.largest_regret is not None else _HINDSIGHT_POINTS
    picked = np.unique(np.linspace(0, len(kept) - 1, points).round().astype(int))
    bounds, theorem = {}, None
    for verdict in sorted(verdicts, key=lambda verdict: -(verdict.bound or 0.0)):
        if verdict.bound_curve is not None and not (
            verdict.theorem.lower or verdict.theorem.quantity
        ):
            bounds[verdict.theorem.kind], theorem = (
                verdict.bound_curve[picked],
                str(verdict.theorem),
            )
    return played, Curve(kept[picked], match.regret_at(kept[picked]), bounds, theorem)


class Band:
    """One pairing's curves over its repeats, in memory that does not grow with them."""

    def __init__(self, first: Curve) -> None:
        self.rounds, self.theorem = first.rounds, first.theorem
        self.low = self.high = self._sum = first.regret
        self._bound_sums, self._count = first.bounds, 1

    def add(self, curve: Curve) -> None:
        self.low, self.high = (
            np.minimum(self.low, curve.regret),
            np.maximum(self.high, curve.regret),
        )
        with np.errstate(invalid="ignore"):
            self._sum, self._count = self._sum + curve.regret, self._count + 1
        common = self._bound_sums.keys() & curve.bounds.keys()
        self._bound_sums = {kind: self._bound_sums[kind] + curve.bounds[kind] for kind in common}

    @property
    def mean(self) -> np.ndarray:
        return self._sum / self._count

    @property
    def bounds(self) -> dict[Kind, np.ndarray]:
        return {kind: total / self._count for kind, total in self._bound_sums.items()}


@attrs.frozen
class Standing:
    """The figures of a group of matches: a learner's, or a pairing's."""

    matches: int
    worst_regret: float
    worst_nature: str
    mean_regret: float
    mean_loss: float
    largest_regret: float | None
    bound_used: float | None
    #: Matches in which a theorem was violated; else held; else none applied.
    verdicts: dict[str, int]

    @classmethod
    def of(cls, group: list[Played]) -> "Standing":
        regrets = np.array([played.regret for played in group])
        worst = group[regrets.argmax()]  # an undefined regret counts as the worst
        largest = [p.largest_regret for p in group if p.largest_regret is not None]
        used = [p.bound_used for p in group if p.bound_used is not None]
        statuses = [{verdict["status"] for verdict in played.verdicts} for played in group]
        order = (Status.VIOLATED, Status.HOLDS, Status.DOES_NOT_APPLY)
        counts = collections.Counter(
            next(str(s) for s in order if s in had) for had in statuses if had
        )
        return cls(
            len(group),
            worst.regret,
            worst.nature,
            sum(played.regret for played in group) / len(group),
            sum(played.loss for played in group) / len(group),
            max(largest, default=None),
            max(used, default=None),
            dict(counts),
        )


@attrs.define
class Results:
    title: str
    rounds: int
    repeats: int
    seed: int
    learners: list[str]
    natures: list[str]
    played: list[Played] = attrs.Factory(list)
    failures: list[Failure] = attrs.Factory(list)
    bands: dict[tuple[str, str], Band] = attrs.Factory(dict)

    def add(self, result: tuple[Played, Curve] | Failure) -> None:
        if isinstance(result, Failure):
            self.failures.append(result)
            return
        played, curve = result
        if (pairing := (played.learner, played.nature)) in self.bands:
            self.bands[pairing].add(curve)
        else:
            self.bands[pairing] = Band(curve)
        self.played.append(played)

    def is_complete(self, standing: Standing) -> bool:
        return standing.matches == len(self.natures) * self.repeats

    def pairings(self) -> dict[tuple[str, str], list[Played]]:
        groups = collections.defaultdict(list)
        for played in self.played:
            groups[played.learner, played.nature].append(played)
        return groups

    def leaderboard(self) -> dict[str, Standing]:
        """By worst regret. A learner with matches missing comes last."""
        groups = collections.defaultdict(list)
        for played in self.played:
            groups[played.learner].append(played)

        def rank(entry: tuple[str, Standing]) -> tuple[bool, float, float]:
            worst, mean = np.nan_to_num([entry[1].worst_regret, entry[1].mean_regret], nan=np.inf)
            return not self.is_complete(entry[1]), worst, mean

        return dict(
            sorted(((name, Standing.of(group)) for name, group in groups.items()), key=rank)
        )
