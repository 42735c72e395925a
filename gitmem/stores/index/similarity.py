"""How alike texts are, found without comparing every pair."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from gitmem.stores.index.terms import STOP, terms

# A term in more texts than this says nothing about which of them belong together.
COMMON = 200


def topic_words(text: str) -> list[str]:
    """Return the text's stems, without stop words, numbers and the shortest words."""
    return [term for term in terms(text) if term[0] != STOP and not term.isdigit() and len(term.encode()) > 2]


def topic_terms(text: str) -> set[str]:
    return set(topic_words(text))


def overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def neighbours(
    texts: Sequence[Collection[str]], asked: Collection[int], each: int
) -> Iterator[tuple[int, int]]:
    """Pair each asked text's index with those of the texts that share most of its less common terms."""
    holders = defaultdict(list)
    for place, text in enumerate(texts):
        for term in text:
            holders[term].append(place)
    for place in asked:
        lists = sorted((holders[term] for term in sorted(texts[place]) if len(holders[term]) > 1), key=len)
        usable = [found for found in lists if len(found) <= COMMON] or [found[:COMMON] for found in lists[:3]]
        shared = Counter(chain.from_iterable(usable))
        del shared[place]
        yield from ((place, other) for other, _ in shared.most_common(each))
