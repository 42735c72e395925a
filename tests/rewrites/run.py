"""One seed's run. The same seed takes the same steps, so a failure can be replayed."""

import fcntl
import os
from collections import Counter
from random import Random
from typing import NamedTuple

from rewrites.judge import Judge
from rewrites.team import Team


class Report(NamedTuple):
    counts: Counter
    story: str  # the seed and its steps, with the wrong statements after each


def unknown_share(counts):
    return (counts["unknown lines"] + counts["unknown fates"]) / (counts["chats' lines"] + counts["fates"])


def run(repo, seed, steps, copies, verbose=False):
    """Take steps in a repository where `init` has run, and check the answers after each."""
    repo.git("config", "core.hooksPath", os.devnull)  # they would only ask for a worker, at some cost
    (repo.state / "locks").mkdir(exist_ok=True)
    with (repo.state / "locks/worker").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # no worker starts, so each command does its own linking
        team = Team(repo, Random(seed), copies)
        judge, story = Judge(team, Random(f"questions {seed}")), []
        for number in range(1, steps + 1):
            story.append(f"{number:4}. {team.step()}")
            judge.check()
            # A fate is asked for again after each step, so only its first mention is news.
            news = [f"      WRONG: {each}" for each in judge.wrong]
            news += [f"      unknown: {each}" for each in judge.unknown if verbose]
            story += [line for line in dict.fromkeys(news) if line not in story]
    assert repo.json("status")["failures"] == []
    counts = judge.counts + team.counts + Counter(steps=steps, wrong=len(judge.wrong))
    replay = f"scripts/run python benchmarks/rewrite_fuzzer.py --seed {seed} --seeds 1 --steps {steps}"
    replay += " --copies" * copies
    return Report(counts, "\n".join([f"Seed {seed}:", *story, f"Replay it with: {replay}"]))
