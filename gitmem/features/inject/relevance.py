"""Where injection is decided: which of the past, if any, is put before the model with a prompt."""

import math
from functools import cache
from itertools import islice
from typing import NamedTuple

from gitmem.base.records import Hit, Nearest, Neighbour
from gitmem.stores.index.excerpts import answer
from gitmem.stores.index.index import NO_FILTERS, Index
from gitmem.stores.index.matching import Hidden, Match, load, matches, passage_count, passage_terms, snapshot
from gitmem.stores.index.query import Query, parse
from gitmem.stores.index.terms import EDITED, READ, plain_stems
from gitmem.stores.index.vocabulary import ROUTINE_WORDS, STOP_WORDS

CANDIDATES = 10
RARE = 100  # a term in at most one of this many blocks weighs 1, whatever the size of the bank
IMAGINED_BLOCKS = 20  # a small bank is read as if it had these too, on other subjects
LEAST_WEIGHT = 0.25  # a fact is still a fact when every session repeats it
PAIR_WEIGHT = 0.25
NEARBY_SHARE = 0.5
LONG = 100  # passages
ENOUGH = 0.5
FAINT = 0.25  # enough only with nearness in meaning
USUAL_COSINE, SURE_COSINE = 0.5, 0.7
LEAST_FACTOR = 0.7  # an exact name or path may mean nothing to the model
NEARLY_AS_GOOD = 0.8
FEWEST_FACTS = 3
NAME_LETTERS = 8


class Topic(NamedTuple):
    """What a prompt is about. Terms are padded with spaces, as they are in a passage."""

    weights: dict[str, float]
    pairs: list[str]

    def strength(self, held: float, pairs: int) -> float:
        """Return the evidence for a passage, discounted by how much of the topic it leaves out."""
        return (held + PAIR_WEIGHT * pairs) * (held / sum(self.weights.values())) ** 2


def relevant(
    index: Index,
    prompt: str,
    worktree: str,
    hidden: Hidden,
    limit: int,
    width: int = 240,
    nearest: Nearest | None = None,
) -> list[Hit]:
    """Return the parts that are about what the prompt is about, best first. For most prompts, none."""
    if _is_small_talk(prompt):
        return []
    with snapshot(index):
        query = parse(index, prompt, ignore=_routine())
        topic = _topic(query)
        known = sum(weight for term, weight in topic.weights.items() if query.terms[term.strip()].uses)
        least = FAINT if nearest else ENOUGH
        if not known or topic.strength(known, len(topic.pairs)) < least:
            return []
        found = matches(index, query, worktree, max(CANDIDATES, limit), NO_FILTERS, hidden, copies=limit)
        judged = [(s / _luck(index, match), match) for match in found if (s := _judge(match, topic, least))]
        if nearest and (neighbours := nearest(prompt)):
            judged = _with_meaning(index, topic, judged, neighbours, worktree, hidden)
        judged.sort(reverse=True)
        hits: dict[int, Hit] = {}
        for strength, match in judged:
            if len(hits) >= limit or strength < max(ENOUGH, NEARLY_AS_GOOD * judged[0][0]):
                break
            if match.document not in hits:
                entry, part = load(index, match)
                text = answer(part, match.passage, query.weights(), width)
                if all(text != hit.summary for hit in hits.values()):
                    hits[match.document] = Hit(entry, part.anchor, part.when, text, False, match.score)
    return list(hits.values())


def _with_meaning(
    index: Index,
    topic: Topic,
    judged: list[tuple[float, Match]],
    neighbours: list[Neighbour],
    worktree: str,
    hidden: Hidden,
) -> list[tuple[float, Match]]:
    """Nearness in meaning scales the evidence of the words. A very near passage needs only two of them."""
    from gitmem.stores.index.meaning import nearest_parts

    near = nearest_parts(index, neighbours, worktree, NO_FILTERS, hidden)
    weighed = []
    for strength, match in judged:
        cosine = near[match.document][1] if match.document in near else neighbours[-1].cosine
        weighed.append((strength * max(cosine / USUAL_COSINE, LEAST_FACTOR) ** 2, match))
    for match, cosine in list(near.values())[:CANDIDATES]:
        if cosine >= SURE_COSINE and not match.superseded:
            line = passage_terms(index, match)
            if sum(term in line for term in topic.weights) >= 2 and _has_facts(line):
                weighed.append((ENOUGH * (cosine / USUAL_COSINE) ** 2, match))
    return weighed


def _is_small_talk(prompt: str) -> bool:
    """Recognise the commonest prompts before any word is stemmed or looked up."""
    said = (word.strip(",.!?") for word in prompt.lower().split())
    return all(word in ROUTINE_WORDS or word in STOP_WORDS for word in said)


@cache
def _routine() -> frozenset[str]:
    return frozenset(plain_stems(ROUTINE_WORDS))


def _topic(query: Query) -> Topic:
    """Weigh the prompt's words, and the edited files that it names. An unknown word weighs most."""
    weights = {}
    for name, term in query.terms.items():
        if name[0].isalnum() or (name[0] == EDITED and term.blocks):
            rarity = math.log((query.blocks + IMAGINED_BLOCKS) / term.blocks, RARE) if term.blocks else 1
            weights[f" {name} "] = min(max(rarity, LEAST_WEIGHT), 1)
    return Topic(weights, [f" {first} {second} " for first, second in query.pairs])


def _judge(match: Match, topic: Topic, least: float) -> float:
    """Return how strongly a part's best passage is about the topic."""
    if match.superseded:
        return 0
    lines, at = match.lines, match.passage
    # The request, the neighbours and the files; not the whole part, since a long one holds every word.
    nearby = "".join([lines[0], *lines[max(at - 1, 0) : at + 2], lines[-1]])
    held = {
        term: weight * (1 if term in lines[at] else NEARBY_SHARE)
        for term, weight in topic.weights.items()
        if term in nearby
    }
    if len(held) < 2 and not any(_stands_alone(term, weight, nearby) for term, weight in held.items()):
        return 0
    strength = topic.strength(sum(held.values()), sum(pair in nearby for pair in topic.pairs))
    return strength if strength >= least and _has_facts(nearby) else 0


def _luck(index: Index, match: Match) -> float:
    """The longer a session, the likelier that some passage of it matches by chance."""
    session = math.log(max(passage_count(index, match.document), LONG), LONG)
    # One vast part is a single block, so the words that fill it look rarer than they are.
    return session * math.sqrt(max(len(match.lines) / LONG, 1))


def _stands_alone(term: str, weight: float, nearby: str) -> bool:
    """One shared word is chance, unless it looks like a name, or is rare and the passage dwells on it."""
    word = term.strip()
    if word.isdecimal():
        return False
    is_code = not word[0].isalpha() or any(map(str.isdigit, word))  # `isalpha` is false of a vowel sign too
    return is_code or len(word) >= NAME_LETTERS or (weight == 1 and nearby.count(term) > 2)


def _has_facts(nearby: str) -> bool:
    """A turn that says only that the tests pass is not worth recalling, however well it matches."""
    unusual = set(nearby.split()) - _routine()
    facts = (term for term in unusual if term[0].isalpha() or term[0] in (EDITED, READ))
    return len(list(islice(facts, FEWEST_FACTS))) == FEWEST_FACTS
