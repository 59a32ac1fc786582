"""Plays a scenario's matches, in this process or in several."""

import functools
import multiprocessing
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from arena.engine.match import Match
from arena.tournament.results import Curve, Failure, Fixture, Played, summarise
from arena.tournament.scenario import Scenario, load
from protocols.errors import ArenaError

Outcome = tuple[Played, Curve] | Failure
#: Told how many more rounds have been played.
Progress = Callable[[int], None]


def fixtures(scenario: Scenario) -> list[Fixture]:
    return [
        Fixture(learner, nature, repeat)
        for learner in scenario.learners
        for nature in scenario.natures
        for repeat in range(scenario.repeats)
    ]


def set_up(scenario: Scenario, fixture: Fixture) -> Match:
    """The seed depends on the repeat alone, so an oblivious Nature deals each learner the same."""
    game, learner = scenario.learners[fixture.learner]
    seats = {seat: player for seat, player in scenario.others.items() if seat in game.seats}
    seats |= {game.learner: learner, str(game.adversary): scenario.natures[fixture.nature]}
    return Match(
        game, scenario.rounds, seed=(scenario.seed, fixture.repeat), keep="curves", **seats
    )


def play_all(scenario: Scenario, jobs: int, progress: Progress) -> Iterator[Outcome]:
    """Every match's outcome, in the order of `fixtures`. A failure ends only its own match."""
    if jobs == 1:
        yield from (_play(scenario, fixture, progress) for fixture in fixtures(scenario))
        return
    waiting, done, careful = fixtures(scenario), 0, False
    while done < len(waiting):
        try:
            for outcome in _in_workers(
                scenario.path, waiting[done:], 1 if careful else jobs, careful
            ):
                done += 1
                progress(scenario.rounds)
                yield outcome
        except BrokenProcessPool:
            # With one match in flight at a time, the next death shows whose fault it is.
            if careful:
                fixture, done = waiting[done], done + 1
                yield Failure(fixture.learner, fixture.nature, fixture.repeat, "The process died.")
            careful = True


def _in_workers(path: Path, waiting: list[Fixture], jobs: int, singly: bool) -> Iterator[Outcome]:
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
    batch = 1 if singly else max(1, min(50, len(waiting) // (20 * jobs)))
    try:
        yield from pool.map(functools.partial(_play_from_file, path), waiting, chunksize=batch)
    except (KeyboardInterrupt, GeneratorExit):
        for worker in multiprocessing.active_children():
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    sys.stdout = sys.stderr  # what a player prints must not mix with the results


_load_once = functools.cache(load)


def _play_from_file(path: Path, fixture: Fixture) -> Outcome:
    return _play(_load_once(path), fixture, lambda rounds: None)


def _play(scenario: Scenario, fixture: Fixture, progress: Progress) -> Outcome:
    reported = 0
    try:
        match = set_up(scenario, fixture)
        while match.t < match.rounds:
            match.step(min(max(10_000, match.rounds // 1000), match.rounds - match.t))
            progress(match.t - reported)
            reported = match.t
        return summarise(fixture, match)
    except ArenaError as error:
        message = str(error)
    except (Exception, SystemExit):
        message = traceback.format_exc().rstrip()
    progress(scenario.rounds - reported)
    return Failure(fixture.learner, fixture.nature, fixture.repeat, message)
