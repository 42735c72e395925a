"""Time the browser on a synthetic bank: scripts/run python benchmarks/browser.py

It runs the real command in an 80x24 pseudo-terminal, and times each key until its result is drawn.
"""

import argparse
import os
import pty
import random
import select
import statistics
import subprocess
from collections import defaultdict
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial

from data import scratch_repository, write_transcripts
from timing import UNIT, seconds

TOPICS = [
    "checkout", "cart", "invoice", "webhook", "login", "search",
    "refund", "coupon", "shipping", "export", "cache", "migration",
]  # fmt: skip
FAULTS = [
    "timeout", "rounding", "retry", "encoding", "deadlock",
    "pagination", "permissions", "locale", "overflow", "caching",
]  # fmt: skip


def sessions(size):
    chance = random.Random(0)
    for number in range(size):
        topic, fault = chance.choice(TOPICS), chance.choice(FAULTS)
        turn = {
            "prompt": f"Fix the {fault} fault in {topic}, ticket {number}",
            "reply": f"The {topic} code now handles {fault}.",
            "files": [f"src/{topic}.py"],
        }
        day = date.today() - timedelta(days=1 + chance.randrange(365))
        yield {"id": str(number), "date": str(day), "turns": [turn]}


@contextmanager
def terminal(repo):
    ours, theirs = pty.openpty()
    env = repo.env | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"}
    process = subprocess.Popen(
        ["git-mem", "browse"], stdin=theirs, stdout=theirs, stderr=theirs, cwd=repo.root, env=env
    )

    def until(keys, wanted):
        os.write(ours, keys.encode())
        output = b""
        while wanted.encode() not in output:
            if not select.select([ours], [], [], 30)[0]:
                raise SystemExit(f"{wanted!r} was never drawn")
            output += os.read(ours, 65536)

    def timed(keys, wanted):
        took = seconds(partial(until, keys, wanted))
        while select.select([ours], [], [], 0.25)[0]:
            os.read(ours, 65536)
        return took

    try:
        yield timed
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def measure(repo, runs):
    times = defaultdict(list)
    for run in range(runs):
        times["unit"].append(seconds(partial(repo.run, *UNIT)))
        topic = TOPICS[run % len(TOPICS)]
        with terminal(repo) as timed:
            times["start"].append(timed("", "newest first"))
            times["move to the next preview"].append(timed("\x1b[B", "Turn 1"))
            timed("/", "Back to the list")
            timed(topic[:3], "best first")
            times["key to its echo"].append(timed(topic[3], topic[:4]))
            timed("\x15", "newest first")
            times["word to its results"].append(timed(topic, "best first"))
    for name, values in times.items():
        print(
            f"{name:28} median {statistics.median(values) * 1000:5.0f} ms, worst {max(values) * 1000:5.0f} ms"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    with scratch_repository() as repo:
        repo.mem("import", write_transcripts(repo, sessions(options.sessions)))
        repo.mem("flush")
        measure(repo, options.runs)


if __name__ == "__main__":
    main()
