"""Fuzz one parser: pip install atheris, then scripts/run python scripts/fuzz.py TARGET [libFuzzer's flags]

An input that breaks it is saved in the current folder. Add it to tests/product/test_fuzzed.py.
"""

import re
import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

with atheris.instrument_imports(include=["gitmem"]):
    from fuzz_targets import SEEDS, TARGETS


def main():
    name, *flags = sys.argv[1:] or [""]
    if name not in TARGETS:
        raise SystemExit(f"name one of: {', '.join(TARGETS)}")
    with tempfile.TemporaryDirectory() as folder:
        corpus, words = Path(folder, "corpus"), Path(folder, "words")
        corpus.mkdir()
        for number, seed in enumerate(SEEDS[name]):
            (corpus / str(number)).write_text(seed)
        # Coverage does not reach into regular expressions, so the fuzzer is told their words.
        found = {word for seed in SEEDS[name] for word in re.findall(r"\S{1,30}\s?|\w{1,30}", seed)}
        found |= {"9" * 20, "²", "٣", "\ufeff", "\u2028", "\r", "0001-01-01", "9999-12-31"}
        escaped = ("\\x" + word.encode().hex(" ").replace(" ", "\\x") for word in found)
        words.write_text("".join(f'"{word}"\n' for word in escaped))
        atheris.Setup([sys.argv[0], str(corpus), f"-dict={words}", "-timeout=10", *flags], TARGETS[name])
        atheris.Fuzz()


if __name__ == "__main__":
    main()
