"""Times as ratios to a baseline that is measured between the same runs."""

import statistics
import sys
import time

UNIT = (sys.executable, "-I", "-c", "import json, sqlite3")


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ratio(repo, prepare, runs, settle=lambda: None):
    """`prepare(number)` sets one run up, untimed, and returns the work to time. `settle` follows each run."""
    pairs = []
    for number in range(runs + 1):
        work = prepare(number)
        own = seconds(work)
        settle()
        pairs.append((own, seconds(lambda: repo.run(*UNIT))))
    own, unit = (statistics.median(times) for times in zip(*pairs[1:], strict=True))
    return own / unit, unit


def long_run(repo, work):
    """The result, the seconds and the unit. That is taken before and after, as the work uses every core."""

    def units():
        return [seconds(lambda: repo.run(*UNIT)) for _ in range(15)]

    before, start, result = units(), time.perf_counter(), work()
    took = time.perf_counter() - start
    return result, took, statistics.median(before + units())
