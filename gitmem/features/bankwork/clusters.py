"""Grouping sessions by the files that they edited and the words that they used."""

import math
from collections import Counter
from collections.abc import Sequence

from gitmem.base.records import Document
from gitmem.stores.index.similarity import neighbours, topic_words

Vector = dict[str, float]

ALIKE = 0.22
FILE_SHARE = 0.35
_TERMS = 40
_PARTNERS = 12
_SMALL_BANK = 5  # added to the number of sessions, so that a word in two of only three still has weight


def dot(one: Vector, other: Vector) -> float:
    return sum(weight * other[term] for term, weight in one.items() if term in other)


def _scaled(counts: Counter[str], holders: Counter[str], total: int, share: float) -> Vector:
    weights = {
        term: (1 + math.log(n)) * math.log((total + _SMALL_BANK) / holders[term])
        for term, n in counts.items()
    }
    kept = sorted(weights, key=lambda term: (-weights[term] * min(holders[term], 2), term))[:_TERMS]
    length = math.hypot(*(weights[term] for term in kept))
    return {term: weights[term] / length * math.sqrt(share) for term in kept}


def vectors_of(documents: Sequence[Document]) -> list[Vector]:
    """Return a unit vector for each session. Words and files that most sessions share weigh little."""
    words = [Counter(topic_words(" ".join(f"{p.request} {p.body}" for p in d.parts))) for d in documents]
    edited = [Counter({f"/{path}" for part in d.parts for path in part.edited}) for d in documents]
    holders = Counter(term for counts in (*words, *edited) for term in counts)
    return [
        _scaled(said, holders, len(documents), 1 - FILE_SHARE if paths else 1)
        | _scaled(paths, holders, len(documents), FILE_SHARE)
        for said, paths in zip(words, edited, strict=True)
    ]


def summed(vectors: Sequence[Vector]) -> Vector:
    total: Vector = {}
    for vector in vectors:
        for term, weight in vector.items():
            total[term] = total.get(term, 0) + weight
    return total


def cluster(vectors: Sequence[Vector]) -> list[list[int]]:
    """Return groups of two or more indexes. Groups merge only if their members are alike on average."""
    largest = max(12, len(vectors) // 10)
    pairs = {(min(pair), max(pair)) for pair in neighbours(vectors, range(len(vectors)), _PARTNERS)}
    links = sorted(((dot(vectors[one], vectors[other]), one, other) for one, other in pairs), reverse=True)
    leader = list(range(len(vectors)))
    members = {index: [index] for index in leader}
    sums = dict(enumerate(vectors))
    for likeness, one, other in links:
        one, other = leader[one], leader[other]
        if likeness < ALIKE:
            break
        sizes = len(members[one]), len(members[other])
        if one != other and sum(sizes) <= largest and dot(sums[one], sums[other]) >= ALIKE * math.prod(sizes):
            sums[one] = summed([sums[one], sums.pop(other)])
            for index in members[other]:
                leader[index] = one
            members[one] += members.pop(other)
    return [sorted(group) for group in members.values() if len(group) > 1]
