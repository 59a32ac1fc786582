"""`arena attack` and `arena check`."""

import ast
import contextlib
import json
import math
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import protocols
from arena.cli.run import saying_if_compiling
from arena.files.entries import Builder, Slip
from arena.files.tables import read_columns
from arena.reports.leaderboard import finite_json
from arena.search.attack import attack
from arena.search.target import Target
from arena.testing.check import check
from arena.testing.failures import Refuted, replay_code, table
from protocols.asking import asks
from protocols.errors import ArenaError, shown
from protocols.spec import Protocol

#: Where a player is tried if no protocol is named.
_USUAL: list[dict[str, Any]] = [
    {"name": "allocation", "experts": 2},
    {"name": "follow-expert", "experts": 2},
    {"name": "expert-advice", "experts": 2},
    {"name": "expert-advice", "experts": 2, "loss": "zero-one"},
    {"name": "sequence-prediction"},
    {"name": "regression", "features": 2},
    {"name": "portfolio", "assets": 2},
    {"name": "smooth-logit", "smoothness": 1},
]
_SIZES = {"experts": 2, "features": 2, "assets": 2, "smoothness": 1}


@attrs.frozen
class Request:
    player: str
    settings: list[str] | None
    protocol: str | None
    game_settings: list[str] | None
    rounds: int | None
    seed: int
    plays: int | None
    moves: str | None
    start: Path | None
    bound: str | None
    horizon_only: bool
    json: bool
    no_worse_than: str | None = None
    one_expert: bool = True


def run_attack(request: Request) -> int:
    with _quietly(request):
        game, learner, options = _prepared(request)
        found = attack(game, learner, **options)
    match, code = found.match, replay_code(found.match, found.opponents, found.match.t)
    if request.json:
        figures = attrs.asdict(
            found, recurse=False, filter=attrs.filters.exclude("match", "opponents")
        )
        moves = {move.name: match[move.name].tolist() for move in game.moves}
        print(
            finite_json(
                {"protocol": game.name, "rounds": match.t, **figures, "moves": moves, "code": code}
            )
        )
    else:
        print(
            f"{request.player} in {_described(game)}:\n{table(match)}\n{found}\nTo replay it:\n  "
            f"  {code}"
        )
    return 0


def run_check(request: Request) -> int:
    baseline = request.no_worse_than
    try:
        with _quietly(request):
            game, learner, options = _prepared(request)
            rival = Builder(Path()).player(baseline, "--no-worse-than") if baseline else None
            report = check(
                game, learner, no_worse_than=rival, one_expert=request.one_expert, **options
            )
    except Refuted as failure:
        if failure.__cause__:
            sys.excepthook(
                type(failure.__cause__), failure.__cause__, failure.__cause__.__traceback__
            )
        print(
            json.dumps({"passed": False, "message": str(failure), "code": failure.code}, indent=1)
            if request.json
            else failure
        )
        return 1
    print(finite_json({"passed": True, **attrs.asdict(report)}) if request.json else report)
    return 0


@contextlib.contextmanager
def _quietly(request: Request) -> Iterator[None]:
    with (
        saying_if_compiling(),
        contextlib.redirect_stdout(sys.stderr if request.json else sys.stdout),
    ):
        yield


def _prepared(request: Request) -> tuple[Protocol, Any, dict[str, Any]]:
    builder, changes = Builder(Path()), _keys(request.game_settings or [], "--game")
    settings = _keys(request.settings or [], "--set")
    try:
        learner = builder.player({"player": request.player, **settings}, "player")
    except Slip as slip:
        raise ArenaError(
            str(slip)
            .replace("player.player: ", "")
            .replace("Add that key.", "Give it with --set NAME=VALUE.")
        ) from None
    if request.protocol:
        factory = protocols.catalogue().get(request.protocol)
        sizes = {key: size for key, size in _SIZES.items() if factory and key in asks(factory)}
        game = builder.protocol({"name": request.protocol, **sizes, **changes}, "protocol")
    else:
        game = _first_seat(builder, learner, changes)
    options = {
        "rounds": request.rounds,
        "seed": request.seed,
        "plays": request.plays,
        "moves": None if request.moves is None else _value(f"[{request.moves}]"),
        "bound": None if request.bound is None else _bound(request.bound, builder, game, settings),
        "horizon_only": request.horizon_only,
        "start": _data(request.start, game, learner) if request.start else None,
    }
    return game, learner, options


def _first_seat(builder: Builder, learner: Any, changes: dict[str, Any]) -> Protocol:
    refusals = []
    for usual in _USUAL:
        try:
            game = builder.protocol(usual | changes, "protocol")
            Target.of(game, learner, 10, 0, None, {}).schedule()
            return game
        except ArenaError as refusal:
            refusals.append(refusal)
    raise ArenaError(
        f"{refusals[0]} No other usual protocol seats it either: name one with --protocol."
    )


def _keys(settings: list[str], option: str) -> dict[str, Any]:
    for setting in settings:
        if "=" not in setting:
            raise ArenaError(
                f"{option} takes NAME=VALUE, as in {option} eta=0.1, not {shown(setting)}."
            )
    return {
        name.strip(): _value(text)
        for name, _, text in (setting.partition("=") for setting in settings)
    }


def _value(text: str) -> Any:
    """As Python or TOML would read it, or else the text itself."""
    with contextlib.suppress(ValueError, SyntaxError):
        return ast.literal_eval(text.strip())
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    return text


def _bound(text: str, builder: Builder, game: Protocol, settings: dict[str, Any]) -> Any:
    """A function in a file, or an expression that the user has typed."""
    if callable(named := builder.value(text, "--bound")):
        return named
    known = {
        name: getattr(np, name)
        for name in ("sqrt", "log", "log2", "exp", "floor", "ceil", "sum", "pi", "inf")
    }
    known |= {"np": np, "math": math, "ln": np.log, "min": min, "max": max, "abs": abs, **settings}
    if experts := game.seen_by(game.learner).parameters.get("experts"):
        known["N"] = experts
    source = re.sub(r"\bT\b", "rounds", text.strip().replace("^", "**"))
    try:
        tree = ast.parse(source, mode="eval")
    except SyntaxError:
        raise ArenaError(
            f'--bound is {shown(text)}. Give an expression such as "2 * sqrt(t)", or file.py:name.'
        ) from None
    names = sorted(
        {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - known.keys()
    )
    function = eval(f"lambda {', '.join(names)}: ({source})", known)
    function.__name__ = text
    return function


def _data(path: Path, game: Protocol, learner: Any) -> dict[str, np.ndarray]:
    rows, columns = Target.of(game, learner, 1, 0, None, {}).rows, read_columns(path)
    columns = columns.reshape(len(columns), -1)
    if columns.shape[1] != rows.width:
        raise ArenaError(
            f"{path} has {columns.shape[1]} columns. Give {rows.width}, for "
            f"{' and then '.join(rows.places)}."
        )
    return rows.split(columns)


def _described(game: Protocol) -> str:
    sizes = [
        f"{key}={getattr(value, 'name', value)}"
        for key, value in game.parameters.items()
        if key in (*_SIZES, "loss")
    ]
    return f"{game.name}({', '.join(sizes)})"
