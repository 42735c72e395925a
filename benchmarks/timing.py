"""Times as ratios to a baseline that is measured between the same runs."""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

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


def long_run(repo, work):
    """The result, the seconds and the unit, which is sampled meanwhile: a shared machine's speed drifts."""
    with ThreadPoolExecutor() as pool:
        start, running, units = time.perf_counter(), pool.submit(work), []
        while not units or wait([running], timeout=1).not_done:
            units.append(seconds(lambda: repo.run(*UNIT)))
    return running.result(), time.perf_counter() - start, statistics.median(units)
