"""Strategies and their theorems: learners, experts and Natures."""

from players.learners.aar import AAR
from players.learners.aggregating_algorithm import AggregatingAlgorithm
from players.learners.follow_the_leader import FollowTheLeader
from players.learners.follow_the_perturbed_leader import FollowThePerturbedLeader
from players.learners.hedge import Hedge
from players.learners.minimax_smooth_logit import MinimaxSmoothLogit
from players.learners.universal_portfolio import UniversalPortfolio
from players.learners.weighted_majority import WeightedMajority
from players.natures.contrarian import Contrarian
from players.natures.oblivious import Alternating, CoinFlip, Constant
from players.natures.replay import Replay
from players.theorems import Kind, Opposition, Theorem
from players.wrappers import Averaging, Draw, PointMass, Sampling, Wrapper

__all__ = [
    "AAR",
    "AggregatingAlgorithm",
    "Alternating",
    "Averaging",
    "CoinFlip",
    "Constant",
    "Contrarian",
    "Draw",
    "FollowTheLeader",
    "FollowThePerturbedLeader",
    "Hedge",
    "Kind",
    "MinimaxSmoothLogit",
    "Opposition",
    "PointMass",
    "Replay",
    "Sampling",
    "Theorem",
    "UniversalPortfolio",
    "WeightedMajority",
    "Wrapper",
]


def catalogue(family: str = "") -> dict[str, type]:
    """The exported players: those of one family, "learners" or "natures", or else of both."""
    homes = tuple(f"players.{name}." for name in ([family] if family else ["learners", "natures"]))
    exported = {name: globals()[name] for name in __all__}
    return {name: cls for name, cls in exported.items() if cls.__module__.startswith(homes)}
