"""Is `recall --all-repos` as good and as quick as one bank? scripts/run python benchmarks/all_repos.py FOLDER

FOLDER holds one data set. Its sessions go once into one repository, and once into several clones.
"""

import argparse
import resource
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from time import perf_counter

from data import bank_of, read_lines, write_transcripts
from quality import reciprocal_rank, with_interval


def split(sessions, clones):
    """By date and in growing shares, so that the clones differ in size and in their everyday words."""
    ordered = sorted(sessions, key=lambda session: session["date"])
    ends = [round((len(ordered) - clones) * (place / clones) ** 2) + place for place in range(clones + 1)]
    return [ordered[ends[place] : ends[place + 1]] for place in range(clones)]


def add_clone(first, name, sessions):
    """Another repository of the same user."""
    clone = type(first).create(first.root.parent, name=name).init()
    folder = write_transcripts(clone, sessions)
    clone.mem("import", folder)
    clone.mem("flush")
    clone.run("rm", "-r", folder)
    return clone


def processor_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clones", type=int, default=20)
    options = parser.parse_args()
    sessions = read_lines(options.folder / "sessions.jsonl")
    questions = [each for each in read_lines(options.folder / "questions.jsonl") if each["gold"]]
    first, *shares = split(sessions, options.clones)
    print(f"sessions in each clone: {[len(share) for share in (first, *shares)]}", flush=True)
    scores, elapsed, processor = defaultdict(list), defaultdict(list), defaultdict(list)
    with ExitStack() as stack:
        joint, here = stack.enter_context(bank_of(sessions)), stack.enter_context(bank_of(first))
        joint.mem("flush")
        here.mem("flush")
        here.run("rm", "-r", here.home / "transcripts")
        for number, share in enumerate(shares):
            add_clone(here, f"clone-{number}", share)
        for question in questions:
            for name, repo, flags in (("one bank", joint, ()), ("clones", here, ("--all-repos",))):
                began, used = perf_counter(), processor_seconds()
                ranked = repo.found(question["question"], "-k", "10", *flags)
                elapsed[name].append(perf_counter() - began)
                processor[name].append(processor_seconds() - used)
                scores[name].append(reciprocal_rank(question, ranked))
    scores["difference"] = [
        split - one for one, split in zip(scores["one bank"], scores["clones"], strict=True)
    ]
    for name, values in scores.items():
        print(f"MRR, {name}: {with_interval(values)}")
    for kind, times in (("elapsed", elapsed), ("processor", processor)):
        one, several = median(times["one bank"]), median(times["clones"])
        print(f"{kind} time: {several / one:.2f} times that of one bank, which takes {one * 1000:.0f} ms")


if __name__ == "__main__":
    main()
