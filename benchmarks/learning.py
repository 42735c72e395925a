"""How many turns pass the gate of learning, and what the rules take: benchmarks/learning.py FOLDER"""

import argparse
from pathlib import Path

from data import read_lines

from gitmem.stores.curated.rules import plain_statement
from gitmem.stores.curated.statements import lasting_sentences


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds sessions.jsonl")
    sessions = read_lines(parser.parse_args().folder / "sessions.jsonl")
    turns = [lasting_sentences(turn["prompt"]) for session in sessions for turn in session["turns"]]
    sentences = list(dict.fromkeys(sentence for turn in turns for sentence in turn))
    for sentence in sorted(sentences, key=lambda sentence: not plain_statement(sentence)):
        print("rule " if plain_statement(sentence) else "model", sentence)
    taken = sum(bool(plain_statement(sentence)) for sentence in sentences)
    print(f"{sum(map(bool, turns))} of {len(turns)} turns pass the gate, with {len(sentences)} sentences")
    print(f"the rules take {taken}; the others are left to a model")


if __name__ == "__main__":
    main()
