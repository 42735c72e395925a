"""Choosing what to quote from a chat, so that it explains some code: the request, and the decision.

The turn that edits often says only "go ahead", and its reply covers many changes. So the turns that led up
to it are read too, and the sentences that share words with the code and its commit are preferred.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from gitmem.base.records import Part
from gitmem.base.text import clip, one_line
from gitmem.stores.index.conclusions import WEAK, Statement, ended, quoted, statements
from gitmem.stores.index.prose import readable
from gitmem.stores.index.query import idf
from gitmem.stores.index.requests import APPROVED_PLAN, asked_in, has_subject, is_plan
from gitmem.stores.index.terms import STOP, routine_terms, terms

REQUEST_CHARS, DECISION_CHARS = 240, 320
_LEAD_CHARS = 140  # of an earlier request, before the turn's own
_SHORT_ANSWER = 25  # characters, as in "the second option"
_FRAGMENT = 70  # characters; so short a quote needs the sentences around it
_MOST_LEADING_TURNS = 6
_READ_CHARS = 4000  # of a request, or of the code
_PROPOSAL_SHARE = 0.8  # what was proposed weighs less than what was then reported
# An agent's account of committing, which tells no more than the commit itself.
_COMMIT_REPORT = re.compile(r"(?i)^commit(?:\b.{0,25}:|ted\b| \w+ \()|\b\d+ (?:files? changed|insertion)")


class Topic(NamedTuple):
    """What is to be explained."""

    subject: str  # of the commit
    code: str = ""  # the lines asked about, with their file's name


def _telling_terms(text: str) -> set[str]:
    found = set(terms(text[:_READ_CHARS])) - routine_terms()
    return {term for term in found if not term.startswith(STOP) and not term.isdecimal()}


def _asked(turn: Part) -> str:
    """Return a request as it was typed, or a plan without its markup."""
    request = turn.request[:_READ_CHARS]
    return one_line(" ".join(map(ended, asked_in(request))) if is_plan(request) else "") or one_line(request)


def _names_its_subject(turn: Part) -> bool:
    return any(asked_in(turn.request[:_READ_CHARS]))


def _lead(turn: Part, earlier: Sequence[Part], topic: Topic) -> Part | None:
    """Return the earlier turn whose request `turn` follows up, or None if it stands by itself."""
    recent = [each for each in earlier if each.request and not each.superseded][-_MOST_LEADING_TURNS:]
    wanted = _telling_terms(topic.subject)

    def shared(part: Part) -> int:
        return len(wanted & _telling_terms(part.request))

    # Requests that led to no edit, the latest first. A bare command, such as /commit, opens no discussion.
    unfulfilled = takewhile(lambda each: not each.edited, reversed(recent))
    discussed = [each for each in unfulfilled if _names_its_subject(each) or not each.request.startswith("/")]
    is_bare = not _names_its_subject(turn)
    is_answer = len(turn.request) < _SHORT_ANSWER and not shared(turn)
    # With nothing discussed, a request without a subject, such as "add tests", may be about an earlier one.
    closest = max(discussed or (recent[::-1] if is_bare else []), key=shared, default=None)
    if closest and shared(closest) > (0 if is_bare or is_answer else shared(turn) + 1):
        return closest
    if not is_answer:
        return None
    # A few bare words such as "try again" go on with the last change.
    possible = discussed or (recent[-1:] if is_bare and not has_subject(turn.request) else [])
    return next((each for each in possible if len(each.request) >= _SHORT_ANSWER), None)


def _said_in(turn: Part, share: float) -> list[Statement]:
    plan = turn.request.replace(APPROVED_PLAN, "# ") if is_plan(turn.request) else ""
    found = [*statements(plan), *statements(turn.body)]
    telling = (each for each in found if has_subject(each.text) and not _COMMIT_REPORT.search(each.text))
    return [each._replace(weight=each.weight * share) for each in telling]


def _bearings(texts: list[str], topic: Topic, request: str) -> list[float]:
    """Return how much each text has to do with the topic. A word that few of them have counts most."""
    terms(" ".join(texts))  # one call stems every word
    sources = ((request, 0.5), (topic.subject, 1.0), (topic.code, 2.0))
    weights = {term: weight for text, weight in sources for term in _telling_terms(text)}
    held = [weights.keys() & terms(text) for text in texts]
    holders = Counter(term for each in held for term in each)
    return [sum(weights[term] * idf(holders[term], len(texts)) for term in each) for each in held]


def _decision(found: list[Statement], topic: Topic, request: str) -> str:
    bearings = _bearings([each.text for each in found], topic, request)
    is_central = [bearing >= max(bearings) / 2 for bearing in bearings]
    # The sentence after a central one often gives its reason. Any other is about something else.
    limits = (
        math.inf if central else WEAK if follows else WEAK / 2
        for central, follows in zip(is_central, [False, *is_central], strict=False)
    )
    focused = [
        Statement(text, min(weight, limit)) for (text, weight), limit in zip(found, limits, strict=True)
    ]
    # The root keeps a sentence that gives a reason ahead of a list of names from the code.
    roots = [bearing**0.5 for bearing in bearings]
    decision = quoted(focused, DECISION_CHARS, roots)
    return decision if len(decision) > _FRAGMENT else quoted(found, DECISION_CHARS, roots)


def grounds(parts: Sequence[Part], turn: Part, decisions: list[str], topic: Topic) -> tuple[str, str]:
    """Return the request and the decision behind a turn's code. `decisions` are from its chat's summary."""
    earlier = parts[: parts.index(turn)]
    lead = _lead(turn, earlier, topic)
    opening = f"{clip(_asked(lead), _LEAD_CHARS)} → " if lead else ""
    request = clip(opening + _asked(turn), REQUEST_CHARS)
    if decisions and any(part.edited for part in parts if part != turn):
        # The summary covers other work too. One common word may be chance.
        wanted = _telling_terms(f"{request} {topic.subject} {topic.code}")
        decisions = [each for each in decisions if len(wanted & _telling_terms(each)) > 1]
    if decisions:
        return request, clip(readable("; ".join(decisions)), DECISION_CHARS)
    # The user accepted the last proposal. Those before it may have been turned down.
    is_accepted = lead and not (earlier[-1].edited or earlier[-1].superseded)
    is_accepted = is_accepted and len(turn.request) < _SHORT_ANSWER
    proposal = _said_in(earlier[-1], _PROPOSAL_SHARE) if is_accepted else []
    return request, _decision([*proposal, *_said_in(turn, 1)], topic, request)
