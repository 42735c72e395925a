"""The note for a cluster of sessions: what was decided and done, in the sessions' own sentences."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.base.records import Document, Part
from gitmem.base.text import clip, count, local_date, one_line
from gitmem.features.bankwork.clusters import Vector
from gitmem.stores.index.similarity import overlap, topic_terms
from gitmem.stores.sessions.summary import HEADINGS, conforming, items_under

MAX_SENTENCES = 8
COMMIT = "commit"  # the anchor of a part that holds the subject of a commit
_NOTHING_TO_TELL = "- They have no summaries or commits to tell of."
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


class Sentence(NamedTuple):
    score: float
    when: float
    text: str
    terms: set[str]
    session: str


def _sentences(part: Part) -> Iterator[tuple[str, float]]:
    """Yield each sentence, with a weight for how much it sounds like a decision."""
    if part.anchor == "summary" and conforming(part.body):
        yield from ((item, 8.0) for item in items_under(part.body, HEADINGS[1]))
        yield from ((item, 4.0) for item in items_under(part.body, HEADINGS[0]))
        return
    if part.anchor == COMMIT:
        yield f"Committed: {part.body}", 3.0
        return
    for raw in re.split(_BREAK, re.sub(r"(?s)```.*?(```|$)", "\n", part.body)):
        sentence = re.sub(r" \((?:[\w./]+:|lines? )[\d-]+\)", "", one_line(raw.replace("**", "")))
        if len(sentence.split()) < 3:
            continue
        whole = 40 <= len(sentence) <= 260 and sentence[0].isupper() and not sentence.endswith("…")
        cues = min(len(re.findall(_DECIDES, sentence)), 2) + bool(re.match(_REPORTS, sentence))
        weight = (0.4 + cues) * (1.5 if part.edited else 1) * (1 if whole else 0.3)
        yield sentence, weight * (0.05 if re.search(_CHATTER, sentence) else 1)
    if part.anchor != "summary":
        yield f"Asked: {one_line(part.request)}", 0.02


def _on_topic(terms: set[str], centre: Vector) -> float:
    return (sum(centre.get(term, 0) for term in terms) + 0.01) / math.sqrt(len(terms) + 4)


def _best_sentences(documents: Sequence[Document], centre: Vector) -> list[Sentence]:
    """Return the best sentences, spread over the sessions, with none that repeats another."""
    candidates = []
    for document in documents:
        for part in (part for part in document.parts if not part.superseded):
            for text, weight in _sentences(part):
                terms = topic_terms(text)
                score = weight * _on_topic(terms, centre)
                candidates.append(Sentence(score, part.when, text, terms, document.entry.key))
    candidates = sorted(candidates, key=lambda fact: -fact.score)[:500]
    floor = candidates[0].score / 4 if candidates else 0
    chosen: list[Sentence] = []
    while candidates and len(chosen) < MAX_SENTENCES:
        used = Counter(fact.session for fact in chosen)
        best = max(candidates, key=lambda fact: fact.score / (1 + used[fact.session]))
        if best.score >= floor or (not used[best.session] and len(chosen) < 3):
            chosen.append(best)
        candidates.remove(best)
        candidates = [fact for fact in candidates if overlap(fact.terms, best.terms) < 0.4]
    return sorted(chosen, key=lambda fact: fact.when)


def _title(documents: Sequence[Document], centre: Vector) -> str:
    """Return the opening of the request that is closest to what the sessions share."""
    requests = (part.request for document in documents for part in document.parts)
    texts = (re.sub(r"^.{0,40}?# (?:Plan: )?", "", request) for request in requests)
    sentences = (re.split(r"(?<=[.!?])\s| #+ ", text)[0] for text in texts if text)
    openings = [clip(one_line(sentence), 70).rstrip(".:") for sentence in sentences]
    return max(openings, key=lambda text: _on_topic(topic_terms(text), centre), default="earlier sessions")


def compose(documents: Sequence[Document], centre: Vector) -> tuple[str, str]:
    """Return a title, and a note of 5 to 15 lines."""
    title = _title(documents, centre)
    first, *_, last = sorted(local_date(document.entry.when) for document in documents)
    edited = Counter(path for d in documents for path in sorted({p for part in d.parts for p in part.edited}))
    about = f"Extracts from {count(len(documents), 'session')}, {first} to {last}, oldest first."
    best = _best_sentences(documents, centre)
    facts = [f"- {local_date(fact.when)}: {clip(fact.text, 260)}" for fact in best]
    lines = [f"# Consolidated: {title}", "", about, "", *(facts or [_NOTHING_TO_TELL]), ""]
    if edited:
        lines.append(f"Files: {', '.join(path for path, _ in edited.most_common(4))}")
    lines.append(SESSIONS_LINE + ", ".join(document.entry.id for document in documents))
    return title, "\n".join(lines) + "\n"
