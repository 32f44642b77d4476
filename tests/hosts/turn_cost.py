"""Part of scripts/benchmark: a turn of 50 calls, 5 of them failing, on the real Claude Code, with and without us."""

import json
import statistics
import tempfile
import time
from pathlib import Path

from drivers import ClaudeCode

ROUNDS = 7


def one_turn(frequency):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        host = ClaudeCode(Path(scratch))
        if frequency:
            host.install("--frequency", frequency)
        script = [host.runs(f"echo step {number}; exit {3 * (number % 10 == 9)}") for number in range(50)]
        start = time.perf_counter()
        assert len(host.turn("work", *script)) == 51
        seconds = time.perf_counter() - start
        host.model.shutdown()
        return seconds, json.loads(host.inner_os("recap", "--json"))["injected_bytes"] if frequency else 0


if __name__ == "__main__":
    frequencies = [None, "low", "normal", "high"]
    rounds = [[one_turn(frequency) for frequency in frequencies] for _ in range(ROUNDS)]
    print(f"\nA turn of 50 calls on Claude Code (median of {ROUNDS})")
    for index, frequency in enumerate(frequencies):
        seconds, added = (statistics.median(runs[index][figure] for runs in rounds) for figure in (0, 1))
        print(f"  {frequency or 'without inner-os':<20}{seconds:6.2f} s {added:7} bytes added")
