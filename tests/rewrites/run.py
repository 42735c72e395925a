"""One seed's run. The same seed takes the same steps, so a failure can be replayed."""

import fcntl
from collections import Counter
from random import Random
from typing import NamedTuple

from rewrites.judge import Judge
from rewrites.team import Team


class Report(NamedTuple):
    counts: Counter
    failure: str  # the seed, its steps and the wrong statements; empty if there was none


def unknown_share(counts):
    return (counts["unknown lines"] + counts["unknown fates"]) / (counts["chats' lines"] + counts["fates"])


def run(repo, seed, steps, tell=lambda line: None):
    """Take steps in a repository where `init` has run, and stop at the first with a wrong statement."""
    (repo.state / "locks").mkdir(exist_ok=True)
    with (repo.state / "locks/worker").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # no worker starts, so each command does its own linking
        team = Team(repo, Random(seed))
        judge, story = Judge(team, Random(f"questions {seed}")), []
        while len(story) < steps and not judge.wrong:
            story.append(f"{len(story) + 1:4}. {team.step()}")
            tell(story[-1])
            judge.check()
            while judge.unknown:
                tell(f"      unknown: {judge.unknown.pop(0)}")
    counts = judge.counts + Counter(steps=len(story), wrong=len(judge.wrong))
    replay = f"Replay it with: scripts/run python benchmarks/rewrite_fuzzer.py --seed {seed} --seeds 1 --steps {len(story)}"
    failure = [f"Seed {seed}:", *story, *(f"WRONG: {each}" for each in judge.wrong), replay]
    return Report(counts, "\n".join(failure) if judge.wrong else "")
