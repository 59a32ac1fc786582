"""Reads a scenario file into the protocols and players that it describes."""

import contextlib
import functools
import inspect
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

import players
import protocols
import scenarios
from arena.files.definitions import find
from arena.files.tables import read_columns
from arena.files.text import existing, read_text
from players.natures.replay import recorded_rounds
from protocols.errors import ArenaError, nearest, shown, suggestion, whole
from protocols.spec import Protocol

MOST_BYTES, MOST_NESTING, MOST_MATCHES = 2**24, 16, 10**6
_KEYS = ("title", "rounds", "repeats", "seed", "protocol", "learners", "natures")
_PLAYERS = players.catalogue() | {
    wrapper.__name__: wrapper
    for wrapper in (players.Averaging, players.Sampling, players.PointMass)
}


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
    except _Slip as slip:
        raise ArenaError(f"{path}: {slip}") from None


class _Slip(ArenaError):
    """An error that already names its key."""


@contextlib.contextmanager
def _at(key: str) -> Iterator[None]:
    try:
        yield
    except _Slip:
        raise
    except ArenaError as error:
        raise _Slip(f"{key}: {error}") from None


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path, self._folder = path, path.parent

    def scenario(self, document: dict[str, Any]) -> Scenario:
        for key in ("protocol", "learners", "natures"):
            if key not in document and (close := nearest(key, document.keys() - _KEYS)):
                raise _Slip(f"{close}: there is no such key. Did you mean '{key}'?")
            if not document.get(key) or not isinstance(document[key], dict):
                raise _Slip(f"{key}: add a [{key}] table with at least one entry.")
        game = self._protocol(document["protocol"], "protocol")
        learners = {
            name: self._learner(entry, f"learners.{name}", game, document["protocol"])
            for name, entry in document["learners"].items()
        }
        games = [game for game, _ in learners.values()]
        seats = [s for g in games for s in g.seats if s not in (g.learner, g.adversary)]
        _refuse_unknown(document, [*_KEYS, *dict.fromkeys(seats)], "")
        natures = {
            n: self._player(entry, f"natures.{n}") for n, entry in document["natures"].items()
        }
        others = {seat: self._player(document[seat], seat) for seat in document if seat in seats}

        recorded = [recorded_rounds(player) for player in (*natures.values(), *others.values())]
        rounds = document.get("rounds", game.horizon or max(recorded) or None)
        if rounds is None:
            raise _Slip(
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
            with _at(key):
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
            game = self._protocol(shared | changes, f"{key}.protocol")
        return game, self._player(entry, key)

    def _protocol(self, table: dict[str, Any], key: str) -> Protocol:
        game = self._build(table, key, "name", protocols.catalogue(), "protocol", callable)
        if not isinstance(game, Protocol):
            raise _Slip(
                f"{key}.name: it gives {shown(game)}. Name a function that returns a Protocol."
            )
        if game.adversary is None:
            raise _Slip(f"{key}.name: '{game.name}' has no seat for a Nature. Choose another.")
        return game

    def _player(self, entry: Any, key: str) -> Any:
        table = entry if isinstance(entry, dict) else {"player": entry}
        return self._build(table, key, "player", _PLAYERS, "player", inspect.isclass)

    def _build(
        self,
        table: dict[str, Any],
        key: str,
        naming: str,
        built_in: Mapping[str, Any],
        kind: str,
        is_factory: Callable[[Any], bool],
    ) -> Any:
        """What `table[naming]` names, called with the table's other keys."""
        if key.count(".") > MOST_NESTING:
            raise _Slip(f"{key}: it nests more than {MOST_NESTING} deep. Flatten it.")
        if naming not in table:
            if close := nearest(naming, table):
                raise _Slip(f"{key}.{close}: there is no such key. Did you mean '{naming}'?")
            raise _Slip(f'{key}: add {naming} = "...". `arena list` shows the built-in {kind}s.')
        with _at(f"{key}.{naming}"):
            found = find(table[naming], self._folder, built_in, kind)
        given = {word: value for word, value in table.items() if word != naming}
        parameters = list(inspect.signature(found).parameters.values()) if callable(found) else []
        named = [p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        if not is_factory(found) and not inspect.isfunction(found):
            parameters = named = []
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            _refuse_unknown(given, [parameter.name for parameter in named], f"{key}.")
        values = {word: self._value(value, f"{key}.{word}") for word, value in given.items()}
        if not is_factory(found):
            return functools.partial(found, **values) if values else found
        for parameter in named:
            if parameter.default is parameter.empty and parameter.name not in given:
                raise _Slip(f"{key}: {table[naming]} needs '{parameter.name}'. Add that key.")
        with _at(key):
            return found(**values)

    def _value(self, value: Any, key: str) -> Any:
        """A parameter: as written, or data from a file, another player, or a Python definition."""
        if isinstance(value, str) and re.fullmatch(r".+\.py:\w+", value):
            with _at(key):
                return find(value, self._folder, {}, "definition")
        if not isinstance(value, dict):
            return value
        if "player" in value:
            return self._player(value, key)
        if not any(nearest(word, ["file", "columns"]) for word in value):
            return value
        _refuse_unknown(value, ["file", "columns"], f"{key}.")
        if not isinstance(value.get("file"), str):
            raise _Slip(f'{key}: add file = "...", with a path from the scenario\'s folder.')
        with _at(key):
            return read_columns(
                self._folder / Path(value["file"]).expanduser(), value.get("columns")
            )


def _refuse_unknown(given: Iterable[str], known: list[str], prefix: str) -> None:
    for word in given:
        if word not in known:
            hint = suggestion(word, known) if known else "It takes none."
            if prefix and word in _KEYS and not nearest(word, known):
                hint = "Move it above the first table."
            raise _Slip(f"{prefix}{word}: there is no such key. {hint}")
