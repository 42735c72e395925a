"""Secrets caught, text damaged, and growth of time: scripts/run python benchmarks/redaction.py FOLDER

FOLDER holds a sessions.jsonl with no secrets in it.
"""

import argparse
import base64
import hashlib
import random
import re
import string
import uuid
from functools import partial
from pathlib import Path

from data import read_lines
from fuzz_targets import SEEDS, TARGETS
from timing import seconds

from gitmem.base.redact import redact

ALPHANUMERIC = string.ascii_letters + string.digits
WORDS = """amber falcon winter harbor maple tiger copper violet rocket garden monkey summer pepper
castle""".split()  # noqa: SIM905
HALVES = ("tuning", "held-out")
DRAWS = 10


def noise(chance, alphabet, *lengths):
    return "".join(chance.choices(alphabet, k=chance.choice(lengths)))


def chosen_password(chance):
    """Return a password of the kind that a person makes up."""
    first, second = chance.sample(WORDS, 2)
    number, sign = chance.randrange(10, 2030), chance.choice("!@#$*")
    return chance.choice([
        f"{first}{number}", f"{first.title()}{number}{sign}", f"{first.title()}{sign}{second}{number}",
        f"{first.title()}{second.title()}{number}", f"{first}-{second.title()}-{number}",
        (first.title() + second).translate(str.maketrans("aeio", "4310")),
        noise(chance, ALPHANUMERIC, 10, 12, 16),
    ])  # fmt: skip


# In the two lists, ⏎ is a line break, and § with one of these letters is a value made up from a seed.
VALUES = {
    "p": chosen_password,
    "r": lambda chance: "q" + noise(chance, ALPHANUMERIC + "!#%*+-_^~", 12, 16, 24) + "7",
    "w": lambda chance: chance.choice(" -").join(chance.sample(WORDS, 4)),
    "n": lambda chance: noise(chance, string.digits, 6),
    "k": lambda chance: noise(chance, ALPHANUMERIC, 24, 32, 40),
    "a": lambda chance: noise(chance, string.ascii_uppercase + "234567", 16, 32),
    "h": lambda chance: chance.randbytes(chance.choice([16, 20, 32])).hex(),
    "b": lambda chance: base64.b64encode(chance.randbytes(chance.choice([30, 32, 48]))).decode(),
    "u": lambda chance: str(uuid.UUID(bytes=chance.randbytes(16), version=4)),
    "s": lambda chance: chance.randbytes(4).hex(),
    "c": lambda chance: chance.randbytes(20).hex(),
    "d": lambda chance: chance.randbytes(32).hex(),
}


def forms(name, half):
    """Return one half of a list. A line's hash decides which half it is in."""
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if HALVES[hashlib.sha256(line.encode()).digest()[0] % 2] == half]


def drawn(form):
    """Yield texts of this form, each with the values that it holds."""
    chance = random.Random(form)
    pieces = re.split("§(.)", form.replace("⏎", "\n").replace("§K", "PRIVATE KEY"))
    for _ in range(DRAWS):
        text = [VALUES[piece](chance) if place % 2 else piece for place, piece in enumerate(pieces)]
        yield "".join(text), text[1::2]


def leaks(text, secrets):
    """Return whether any six characters in a row of a secret are left."""
    left = redact(text)
    return any(secret[at : at + 6] in left for secret in secrets for at in range(len(secret) - 5))


def judged(half):
    """Print the share of texts judged right. Only the tuning half's mistakes are listed."""
    for name, verdict, is_wrong in (
        ("pasted_secrets.txt", "leak", leaks),
        ("look_alikes.txt", "are changed", lambda text, _: redact(text) != text),
    ):
        wrong = {form: sum(is_wrong(*draw) for draw in drawn(form)) for form in forms(name, half)}
        share = sum(wrong.values()) / DRAWS / len(wrong)
        print(f"{half} half of {name}: {share:.1%} of the texts of {len(wrong)} forms {verdict}")
        for form, times in wrong.items():
            if times and half == "tuning":
                print(f"  {times:2} {form}")


def damaged(folder):
    turns = [turn for session in read_lines(folder / "sessions.jsonl") for turn in session["turns"]]
    texts = [text for turn in turns for text in (turn["prompt"], turn["reply"], *turn["files"]) if text]
    print(f"changed {sum(redact(text) != text for text in texts)} of {len(texts)} ordinary texts")


def growth(name, size):
    """Each piece of a sample is repeated in its place. Linear time grows 8-fold with 8 times the input."""
    rows = []
    for seed in SEEDS[name]:
        for piece in {*re.findall(r"\S+\s?|\w+|\W", seed)}:
            pumped = (seed.replace(piece, piece * (n // len(piece)), 1).encode() for n in (size // 8, size))
            small, large = (seconds(partial(TARGETS[name], text)) for text in pumped)
            rows.append((large, large / small, piece))
    large, factor, piece = max(rows)
    print(f"{name}: slowest of {len(rows)} is {piece!r}: {large:.2f} s, {factor:.0f}-fold")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=80_000)
    options = parser.parse_args()
    for half in HALVES:
        judged(half)
    damaged(options.folder)
    for name in SEEDS:
        growth(name, options.size)


if __name__ == "__main__":
    main()
