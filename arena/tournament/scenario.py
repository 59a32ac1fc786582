"""Reads a scenario file into the protocols and players that it describes."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

import scenarios
from arena.files.entries import MOST_NESTING, TOP_KEYS, Builder, Slip, at, refuse_unknown
from arena.files.text import existing, read_text
from players.natures.replay import recorded_rounds
from protocols.errors import ArenaError, nearest, suggestion, whole
from protocols.spec import Protocol

MOST_BYTES, MOST_MATCHES = 2**24, 10**6


@attrs.frozen
class Scenario:
    path: Path
    title: str
    rounds: int
    repeats: int
    seed: int
    #: Each learner, with the protocol that it plays.
    learners: Mapping[str, tuple[Protocol, Any]]
    natures: Mapping[str, Any]
    #: The players of any other seats, such as the experts.
    others: Mapping[str, Any]


def locate(name: str) -> Path:
    """A file, or else a shipped scenario."""
    for path in (Path(name), Path(f"{name}.toml"), scenarios.catalogue().get(name)):
        if path and path.is_file():
            return path
    if Path(name).suffix or Path(name).parent != Path():
        return existing(Path(name))
    raise ArenaError(
        f"There is no file or shipped scenario '{name}'. {suggestion(name, scenarios.catalogue())}"
    )


def load(path: Path) -> Scenario:
    try:
        document = tomllib.loads(read_text(path, MOST_BYTES))
    except tomllib.TOMLDecodeError as error:
        raise ArenaError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise ArenaError(f"{path} nests more than {MOST_NESTING} deep. Flatten it.") from None
    try:
        return _Reader(path).scenario(document)
    except Slip as slip:
        raise ArenaError(f"{path}: {slip}") from None


class _Reader(Builder):
    def __init__(self, path: Path) -> None:
        super().__init__(path.parent)
        self._path = path

    def scenario(self, document: dict[str, Any]) -> Scenario:
        for key in ("protocol", "learners", "natures"):
            if key not in document and (close := nearest(key, document.keys() - TOP_KEYS)):
                raise Slip(f"{close}: there is no such key. Did you mean '{key}'?")
            if not document.get(key) or not isinstance(document[key], dict):
                raise Slip(f"{key}: add a [{key}] table with at least one entry.")
        game = self.protocol(document["protocol"], "protocol")
        learners = {
            name: self._learner(entry, f"learners.{name}", game, document["protocol"])
            for name, entry in document["learners"].items()
        }
        games = [game for game, _ in learners.values()]
        seats = [s for g in games for s in g.seats if s not in (g.learner, g.adversary)]
        refuse_unknown(document, [*TOP_KEYS, *dict.fromkeys(seats)], "")
        natures = {
            n: self.player(entry, f"natures.{n}") for n, entry in document["natures"].items()
        }
        others = {seat: self.player(document[seat], seat) for seat in document if seat in seats}

        recorded = [recorded_rounds(player) for player in (*natures.values(), *others.values())]
        rounds = document.get("rounds", game.horizon or max(recorded) or None)
        if rounds is None:
            raise Slip(
                "rounds: add the number of rounds above the first table, as in rounds = 1000."
            )
        counts = {}
        for key, value, least, most in (
            ("rounds", rounds, 1, 10**12),
            (
                "repeats",
                document.get("repeats", 1),
                1,
                MOST_MATCHES // (len(learners) * len(natures)),
            ),
            ("seed", document.get("seed", 0), 0, 2**63),
        ):
            with at(key):
                counts[key] = whole("it", value, least, most)
        title = str(document.get("title", self._path.stem))
        return Scenario(
            self._path, title, **counts, learners=learners, natures=natures, others=others
        )

    def _learner(
        self, entry: Any, key: str, game: Protocol, shared: dict[str, Any]
    ) -> tuple[Protocol, Any]:
        """A learner may change keys of the protocol for itself. A string changes the name."""
        if isinstance(entry, dict) and "protocol" in entry:
            entry = dict(entry)
            changes = entry.pop("protocol")
            changes = changes if isinstance(changes, dict) else {"name": changes}
            game = self.protocol(shared | changes, f"{key}.protocol")
        return game, self.player(entry, key)
