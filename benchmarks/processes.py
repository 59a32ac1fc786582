"""What only a whole process shows: start-up, peak memory and the answer to Ctrl-C."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ARENA = Path(sys.executable).with_name("arena")
LONG_MATCH = """
import arena, players, protocols
seats = dict(statistician=players.Hedge(), nature=players.Contrarian())
match = arena.Match(protocols.expert_advice({experts}), {rounds}, keep="curves", **seats).step()
print(flush=True)
match.finish()
"""
SMOOTH_LOGIT = """
import arena, players, protocols
seats = dict(statistician=players.MinimaxSmoothLogit(), nature=players.CoinFlip())
assert arena.play(protocols.smooth_logit(1), 10**6, **seats).verdicts[0].status == "holds"
"""


def start(*command):
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def measure(title, *command):
    began = time.perf_counter()
    process = start(*command)
    process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    print(f"  {title:<40}{time.perf_counter() - began:>7.2f} s {usage.ru_maxrss / 1024:>6.0f} MB")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ARENA_CACHE"] = scratch
        measure("python -c 'import numpy' (baseline)", sys.executable, "-c", "import numpy")
        measure("arena --help", ARENA, "--help")
        for state in "cold", "warm":
            measure(
                f"arena run determinism-loses, {state}",
                ARENA,
                "run",
                "determinism-loses",
                "--out",
                scratch,
            )
        measure(
            "10^8 rounds, 10 experts, cold",
            sys.executable,
            "-c",
            LONG_MATCH.format(experts=10, rounds=10**8),
        )
        for state in "cold", "warm":
            measure(f"smooth logit, 10^6 rounds, {state}", sys.executable, "-c", SMOOTH_LOGIT)
        for experts in 10, 100_000:
            process = start(sys.executable, "-c", LONG_MATCH.format(experts=experts, rounds=10**11))
            process.stdout.readline()
            time.sleep(2)
            began = time.perf_counter()
            process.send_signal(signal.SIGINT)
            process.wait()
            title = f"Ctrl-C to exit, {experts:,} experts"
            print(f"  {title:<40}{time.perf_counter() - began:>7.2f} s")
        del os.environ["ARENA_CACHE"]
