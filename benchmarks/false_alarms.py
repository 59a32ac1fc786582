"""Checks every built-in theorem over 20 seeds. Any failure is a false alarm, or a fault."""

import arena
from tests.samples import theorem_cases

ROUNDS, PLAYS = 20, 1000


def main():
    claims = alarms = 0
    for game, learner in theorem_cases():
        print(f"  {type(learner).__name__} in {game.name}", flush=True)
        for seed in range(20):
            try:
                claims += sum(
                    bool(o.plays)
                    for o in arena.check(game, learner, ROUNDS, seed=seed, plays=PLAYS).outcomes
                )
            except arena.Refuted as failure:
                alarms += 1
                print(f"seed {seed}: {failure}", flush=True)
    print(f"{alarms} alarms; {claims:,} claims passed.")
