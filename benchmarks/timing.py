"""Times as ratios to a baseline that is measured between the same runs."""

import statistics
import sys
import time

UNIT = (sys.executable, "-I", "-c", "import json, sqlite3")


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ratio(repo, prepare, runs):
    """`prepare(number)` sets one run up, untimed, and returns the work to time."""
    pairs = []
    for number in range(runs + 1):
        work = prepare(number)
        pairs.append((seconds(work), seconds(lambda: repo.run(*UNIT))))
    own, unit = (statistics.median(times) for times in zip(*pairs[1:], strict=True))
    return own / unit, unit
