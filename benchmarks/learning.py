"""How well the rules and the gate of learning find standing rules: benchmarks/learning.py [LABELS]

LABELS has a line of JSON for each prompt: {"chat": an id, "prompt": its text, "rule": true or false}.
Without it, the prompts of learning_prompts.txt are used, each as a chat of its own.
A hash of the chat decides its half.
"""

import argparse
import hashlib
from pathlib import Path

from data import read_lines

from gitmem.stores.curated.rules import standing_rules
from gitmem.stores.curated.statements import lasting_sentences

HALVES = ("tuning", "held out")


def written_prompts():
    lines = Path(__file__).with_name("learning_prompts.txt").read_text().splitlines()[1:]
    return [
        {"chat": line[2:], "prompt": line[2:].replace("\\n", "\n"), "rule": line[0] == "+"} for line in lines
    ]


def half_of(row):
    return HALVES[int(hashlib.sha256(row["chat"].encode()).hexdigest(), 16) % 2]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, nargs="?")
    parser.add_argument("--mistakes", action="store_true", help="list those of the tuning half")
    arguments = parser.parse_args()
    labelled = read_lines(arguments.labels) if arguments.labels else written_prompts()
    for half in HALVES:
        rows = [row for row in labelled if half_of(row) == half]
        rules = [row for row in rows if row["rule"]]
        print(f"{half}: {len(rows)} prompts, {len(rules)} with a rule")
        for name, find in (("rules", standing_rules), ("gate", lasting_sentences)):
            taken = [row for row in rows if find(row["prompt"])]
            right = sum(row["rule"] for row in taken)
            print(f"  {name}: precision {right} of {len(taken)}, recall {right} of {len(rules)}")
        for row in rows if arguments.mistakes and half == HALVES[0] else ():
            if bool(found := standing_rules(row["prompt"])) != row["rule"]:
                print(f"  wrongly kept: {found}" if found else f"  missed: {row['prompt'][:200]!r}")


if __name__ == "__main__":
    main()
