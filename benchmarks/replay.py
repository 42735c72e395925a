"""Replay real chats in order, and score what the prompt hook tells each: benchmarks/replay.py FOLDER

FOLDER holds sessions.jsonl and related.jsonl. For each labelled chat, the second lists the earlier chats on
the same subject, as `sure` or `maybe`. Every prompt goes through the real hook, with only the past in memory.
"""

import argparse
import json
import re
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
from data import add_turn, chat_for, read_lines, scratch_repository, session_id
from run import setup

from gitmem.adapters.git.discovery import find_location
from gitmem.adapters.git.startup import RepositoryLookup
from gitmem.base import layout
from gitmem.base.records import Meaning
from gitmem.features.inject.same_subject import BY_KEYWORDS, WITH_MEANING, Signals, closeness_to_chat, signals
from gitmem.features.semantic.embedding import loaded
from gitmem.stores.index.index import Index
from gitmem.stores.index.likeness import most_alike, said_so_far, subject_of
from gitmem.stores.index.matching import Hidden


def candidates(repo, chat, prompt, meaning):
    """The signals that the hook sees, by the first digits of each candidate's id."""
    with Index(repo.state / layout.INDEX, read_only=True) as index:
        subject = subject_of(index, said_so_far(index, chat.id), prompt)
        alike = most_alike(index, subject, ".", Hidden(chat.id))
        seen = signals(index, alike, chat.id)
        blocks = [each.block for each in seen]
        cosines = closeness_to_chat(index, meaning, chat.id, prompt, blocks) if meaning else {}
        return {
            each.entry_id[:8]: row._replace(closeness=cosines.get(each.block, 0))
            for each, row in seen.items()
        }


def meaning_for(repo):
    """Load the repository's model in this process too."""
    model = loaded(find_location(RepositoryLookup(str(repo.root)), repo.env).workspace)
    return Meaning(model.nearest, model.closeness)


def replay(sessions, mode):
    names = {session_id(session["id"])[:8]: session["id"] for session in sessions}
    with scratch_repository() as repo:
        setup(repo, mode)
        meaning = meaning_for(repo) if mode == "hybrid" else None
        for session in sessions:
            chat = chat_for(repo, session)
            repo.git("symbolic-ref", "HEAD", f"refs/heads/{chat.branch}")
            for number, turn in enumerate(session["turns"], 1):
                seen = candidates(repo, chat, turn["prompt"], meaning)
                told = chat.ask(turn["prompt"]).partition("# Relevant Memory")[2]
                cited = re.findall(r"(?m)^> (\w{8})", told)
                yield {
                    "chat": session["id"],
                    "turn": number,
                    "prompt": turn["prompt"],
                    "told": told,
                    "cited": [names[start] for start in cited if start in names],
                    "signals": {names[start]: row for start, row in seen.items() if start in names},
                }
                add_turn(chat, turn).stop()
            chat.end()
            if mode == "hybrid":
                repo.mem("reindex")  # in real use, the time between chats does this


def related_to(labels):
    return {label["chat"]: {*label["sure"], *label["maybe"]} for label in labels}


def figures(log, labels):
    related, needy = related_to(labels), {label["chat"] for label in labels if label["sure"]}
    rows = [(row, other) for row in log if row["chat"] in related for other in row["cited"]]
    right = [row for row, other in rows if other in related[row["chat"]]]
    return {
        "precision": len(right) / max(len(rows), 1),
        "coverage": len(needy & {row["chat"] for row in right}) / len(needy),
        "early": len(needy & {row["chat"] for row in right if row["turn"] <= 2}) / len(needy),
        "rows a chat": len(rows) / len(labels),
    }


def fit(log, labels, mode):
    """Logistic regression, by Newton's method. A pair of chats that recurs counts less at each prompt."""
    related = related_to(labels)
    rows = [(row["chat"], *item) for row in log if row["chat"] in related for item in row["signals"].items()]
    repeats = Counter(row[:2] for row in rows)
    shares = np.array([repeats[row[:2]] ** -0.5 for row in rows])
    used = np.flatnonzero(WITH_MEANING if mode == "hybrid" else BY_KEYWORDS)
    inputs = np.array([values for *_, values in rows])[:, used]
    right = np.array([other in related[chat] for chat, other, _ in rows])
    weights = np.zeros(len(used))
    for _ in range(20):
        chance = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * shares * chance * (1 - chance)) @ inputs
        weights += np.linalg.solve(curvature, inputs.T @ (shares * (right - chance)))
    return dict(zip(np.take(Signals._fields, used), weights, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mode", choices=("keywords", "hybrid"), default="keywords")
    parser.add_argument("--fit", action="store_true", help="fit the signals' weights on the first half")
    parser.add_argument("--log", type=Path, help="write each prompt, and what it was told, to this file")
    options = parser.parse_args()
    log = list(replay(read_lines(options.folder / "sessions.jsonl"), options.mode))
    if options.log:
        options.log.write_text("".join(json.dumps(row) + "\n" for row in log), encoding="utf-8")
    labels = read_lines(options.folder / "related.jsonl")
    second = [label for label in labels if zlib.crc32(label["chat"].encode()) & 8]
    first = [label for label in labels if label not in second]
    results = {"all": figures(log, labels), "second half": figures(log, second)}
    if options.fit:
        results["weights"] = fit(log, first, options.mode)
    for title, values in results.items():
        print(f"{title}: " + ", ".join(f"{name} {value:.2f}" for name, value in values.items()))


if __name__ == "__main__":
    main()
