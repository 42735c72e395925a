"""Finding the passages that answer a prompt which stands on its own: a chat's first, or a direct question."""

import math
from itertools import islice
from typing import NamedTuple

from gitmem.base.records import Meaning, Neighbour
from gitmem.stores.index.database import BLOCK_BITS
from gitmem.stores.index.index import NO_FILTERS, Index
from gitmem.stores.index.likeness import Likeness
from gitmem.stores.index.matching import Hidden, Match, load, matches, passage_count
from gitmem.stores.index.query import Query, parse
from gitmem.stores.index.subjects import is_short_follow_up
from gitmem.stores.index.terms import EDITED, READ, routine_terms, terms

CANDIDATES = 10
RARE = 100  # a term in at most one of this many blocks weighs 1, whatever the size of the bank
IMAGINED_BLOCKS = 20  # a small bank is read as if it had these too, on other subjects
LEAST_WEIGHT = 0.25  # a fact is still a fact when every session repeats it
PAIR_WEIGHT = 0.25
NEARBY_SHARE = 0.5
LONG = 100  # passages
WIDEST_TOPIC = 15  # no one passage answers a prompt that weighs more, such as a plan
ENOUGH = 0.4
FAINT = 0.1  # enough only with nearness in meaning
PASSAGE_ALONE = 0.1  # added to the likeness, since a passing remark can be the answer
NEUTRAL_COSINE = 0.4  # between a prompt and a passage; a higher one adds to the evidence
BEHIND_PENALTY = 10  # a document whose score is 0.07 behind the nearest one's has half of the evidence
LEAST_FACTOR = 0.25  # an exact name or path may mean nothing to the model
NEARLY_AS_GOOD = 0.9
FEWEST_FACTS = 3
NAME_LETTERS = 8


class Topic(NamedTuple):
    """What a prompt is about. Terms are padded with spaces, as they are in a passage."""

    weights: dict[str, float]
    pairs: list[str]

    def strength(self, held: float, pairs: int) -> float:
        """Return the evidence for a passage, discounted by how much of the topic it leaves out."""
        return (held + PAIR_WEIGHT * pairs) * (held / sum(self.weights.values())) ** 2


def answers(
    index: Index,
    prompt: str,
    alike: list[Likeness],
    worktree: str,
    hidden: Hidden,
    limit: int,
    meaning: Meaning | None,
) -> tuple[list[Match], dict[str, float]]:
    """Return the answering parts, best first, and the weights of the prompt's terms.

    A part's evidence is the strength of its passage times how `alike` its whole document is to the prompt.
    """
    query = parse(index, prompt, ignore=routine_terms())
    topic = _topic(query)
    known = sum(weight for term, weight in topic.weights.items() if query.terms[term.strip()].uses)
    least = FAINT if meaning else ENOUGH
    if not known or known > WIDEST_TOPIC or topic.strength(known, len(topic.pairs)) < least:
        return [], {}
    cosines = {likeness.block >> BLOCK_BITS: likeness.cosine for likeness in alike}
    judged = []
    for match in matches(index, query, worktree, max(CANDIDATES, limit), NO_FILTERS, hidden, copies=limit):
        if (strength := _judge(match, topic, least) / _luck(index, match)) >= least:
            judged.append(match._replace(score=strength * (cosines.get(match.document, 0) + PASSAGE_ALONE)))
    if judged and meaning and (neighbours := meaning.nearest(prompt)):
        judged = _with_meaning(index, judged, neighbours, worktree, hidden)
    judged.sort(reverse=True)
    best = next((match for match in judged if _is_echoed(index, match, topic)), None)
    close = [match for match in judged if best and NEARLY_AS_GOOD * best.score <= match.score <= best.score]
    return close, query.weights()


def _with_meaning(
    index: Index, judged: list[Match], neighbours: list[Neighbour], worktree: str, hidden: Hidden
) -> list[Match]:
    """Scale each part's evidence by how near its document is to the prompt, beside the nearest one."""
    from gitmem.stores.index.meaning import nearest_parts

    near = nearest_parts(index, neighbours, worktree, NO_FILTERS, hidden)
    best = max((match.score for match, _ in near.values()), default=0)
    factors = {
        document: (max(cosine, 0) / NEUTRAL_COSINE) ** 2 * math.exp(BEHIND_PENALTY * (match.score - best))
        for document, (match, cosine) in near.items()
    }
    return [
        match._replace(score=match.score * max(factors.get(match.document, 0), LEAST_FACTOR))
        for match in judged
    ]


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


def _is_echoed(index: Index, match: Match, topic: Topic) -> bool:
    """Words that only a short follow-up holds are small talk, which the user may well type again."""
    part = load(index, match)[1]
    if not is_short_follow_up(match.block, match.place, part.request):
        return True
    done = f" {' '.join(terms(' '.join([part.body, *part.commands])))} {match.lines[-1]}"
    return any(term in done for term in topic.weights)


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
    unusual = set(nearby.split()) - routine_terms()
    facts = (term for term in unusual if term[0].isalpha() or term[0] in (EDITED, READ))
    return len(list(islice(facts, FEWEST_FACTS))) == FEWEST_FACTS
