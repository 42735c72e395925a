"""The note for a cluster of sessions: what was decided and done, in the sessions' own sentences."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.base.records import Document, Part
from gitmem.base.text import clip, count, local_time, one_line
from gitmem.features.bankwork.clusters import Vector
from gitmem.stores.index.similarity import overlap, topic_terms
from gitmem.stores.sessions.summary import HEADINGS, conforming, items_under

MAX_FACTS = 8
SESSIONS_LINE = "Sessions, in session/archive/ (`git mem show ID`): "
_DECIDES = (
    r"(?i)\b(decided|decision|chose|agreed|settled|instead of|rather than|because|so that|no longer|now"
    r"|root cause|the (?:fix|bug|issue|problem) (?:is|was)|решили|вместо|теперь)\b"
)
_REPORTS = (
    r"(?i)^(added|changed|fixed|removed|replaced|renamed|moved|switched|updated|implemented|made|extracted)\b"
)
# Announcements, offers, and reports on the run rather than on the code.
_CHATTER = (
    r"(?i)[?:]$|^(now|next|then|ok|okay|here|so|and|but|this|that|it|they|these|both)\b|\||"
    r"\b(let me|let's|i'll|i will|i can|i need|i see|you|your|would|could|tests? (?:\w+ ){0,2}pass\w*|lint)\b"
)
_BREAK = r"(?<=[.!?])\s+(?=[A-ZА-Я`*])|(?:^|\s)(?:[-*]|#+|\d+\.)\s|\s(?=\*\*[^*]+(?::\*\*|\*\*:))|\n"


class Fact(NamedTuple):
    score: float
    when: float
    text: str
    terms: set[str]
    session: str


def _sentences(part: Part) -> Iterator[tuple[str, float]]:
    """Each with how much it sounds like something decided."""
    if part.anchor == "summary" and conforming(part.body):
        yield from ((item, 8.0) for item in items_under(part.body, HEADINGS[1]))
        yield from ((item, 4.0) for item in items_under(part.body, HEADINGS[0]))
        return
    for raw in re.split(_BREAK, re.sub(r"(?s)```.*?(```|$)", "\n", part.body)):
        sentence = re.sub(r" \((?:[\w./]+:|lines? )[\d-]+\)", "", one_line(raw.replace("**", "")))
        if len(sentence.split()) < 3:
            continue
        whole = 40 <= len(sentence) <= 260 and sentence[0].isupper() and not sentence.endswith("…")
        cues = min(len(re.findall(_DECIDES, sentence)), 2) + bool(re.match(_REPORTS, sentence))
        weight = (0.4 + cues) * (1.5 if part.edited else 1) * (1 if whole else 0.3)
        yield sentence, weight * (0.05 if re.search(_CHATTER, sentence) else 1)
    yield f"Asked: {one_line(part.request)}", 0.02


def _on_topic(terms: set[str], centre: Vector) -> float:
    return (sum(centre.get(term, 0) for term in terms) + 0.01) / math.sqrt(len(terms) + 4)


def _facts(documents: Sequence[Document], centre: Vector) -> list[Fact]:
    """The best sentences, spread over the sessions, none repeating another."""
    candidates = [
        Fact(
            weight * _on_topic(terms := topic_terms(text), centre), part.when, text, terms, document.entry.key
        )
        for document in documents
        for part in document.parts
        if not part.superseded
        for text, weight in _sentences(part)
    ]
    candidates = sorted(candidates, key=lambda fact: -fact.score)[:500]
    floor = candidates[0].score / 4 if candidates else 0
    chosen: list[Fact] = []
    while candidates and len(chosen) < MAX_FACTS:
        used = Counter(fact.session for fact in chosen)
        best = max(candidates, key=lambda fact: fact.score / (1 + used[fact.session]))
        if best.score >= floor or (not used[best.session] and len(chosen) < 3):
            chosen.append(best)
        candidates = [
            fact for fact in candidates if fact is not best and overlap(fact.terms, best.terms) < 0.4
        ]
    return sorted(chosen, key=lambda fact: fact.when)


def _title(documents: Sequence[Document], centre: Vector) -> str:
    """The opening of the request that is closest to what the sessions share."""
    openings = [
        clip(one_line(re.split(r"(?<=[.!?])\s| #+ ", text)[0]), 70).rstrip(".:")
        for document in documents
        for part in document.parts
        for text in [re.sub(r"^.{0,40}?# (?:Plan: )?", "", part.request)]
        if text
    ]
    return max(openings, key=lambda text: _on_topic(topic_terms(text), centre), default="earlier sessions")


def compose(documents: Sequence[Document], centre: Vector) -> tuple[str, str]:
    """A title, and a note of 5 to 15 lines."""
    title = _title(documents, centre)
    first, *_, last = sorted(local_time(document.entry.when, "%Y-%m-%d") for document in documents)
    edited = Counter(path for d in documents for path in sorted({p for part in d.parts for p in part.edited}))
    lines = [
        f"# Consolidated: {title}",
        "",
        f"Extracts from {count(len(documents), 'session')}, {first} to {last}, oldest first.",
        "",
        *(
            f"- {local_time(fact.when, '%Y-%m-%d')}: {clip(fact.text, 260)}"
            for fact in _facts(documents, centre)
        ),
        "",
        *([f"Files: {', '.join(path for path, _ in edited.most_common(4))}"] if edited else []),
        SESSIONS_LINE + ", ".join(document.entry.id for document in documents),
    ]
    return title, "\n".join(lines) + "\n"
