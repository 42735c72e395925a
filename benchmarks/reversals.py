"""How many written reversals are found, and how many look-alikes are taken for one."""

from collections.abc import Iterator
from pathlib import Path

from gitmem.base.records import Document, Entry, Hit, Part
from gitmem.stores.index.index import Index
from gitmem.stores.index.reversals import later_words


def pairs(section: str) -> list[str]:
    text = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
    return text.partition(f"[{section}]\n")[2].partition("\n[")[0].splitlines()


def _sessions(pair: str) -> Iterator[Document]:
    for when, turn in enumerate(pair.split(" || ")):
        request, reply = turn.split(" => ")
        yield Document(
            Entry(f"s{when}", "session", f"s{when}", when, ""), (Part("1", when, request, reply),), ""
        )


def is_reversal(pair: str) -> bool:
    earlier, later = _sessions(pair)
    with Index(Path("no such file"), read_only=True) as index:  # which is then kept in memory
        index.put([earlier, later])
        return bool(later_words(index, Hit(earlier.entry, "1", 0, "", False), ""))


if __name__ == "__main__":
    for name in ("reversals", "look-alikes", "unseen reversals", "unseen look-alikes"):
        print(f"{name}: {sum(map(is_reversal, pairs(name)))} of {len(pairs(name))} taken for a reversal")
