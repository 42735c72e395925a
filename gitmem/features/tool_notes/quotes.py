"""Choosing what a note quotes from the chat that wrote some lines: what was asked, and what was said of them.

A turn may edit many files, after a request such as "go on". So a text is quoted only if it shares words with
the lines. `why` quotes more freely, because its reader has asked.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from gitmem.base.records import Part
from gitmem.features.tool_notes.asked import (
    FEW_FILES,
    SENTENCE_CHARS,
    asked_by,
    plan_purpose,
    request_behind,
)
from gitmem.features.tool_notes.bearing import names_in
from gitmem.features.tool_notes.commit_messages import Message, closest_message
from gitmem.features.tool_notes.lines import Lines, telling_terms
from gitmem.stores.index.actions.reasons import is_aside, leans_back, without_label
from gitmem.stores.index.conclusions import WEAK, ended, is_code, shortened, statements
from gitmem.stores.index.prose import sentences
from gitmem.stores.index.query import idf
from gitmem.stores.index.requests import is_plan
from gitmem.stores.index.terms import terms

_EARLIER_TURNS = 8
_FEWEST_TERMS = 3
_SHORT_REQUEST = 60  # such as "go ahead", or "add tests for this"
_OPTIONS = r"(?i)\boptions\b|\boption \w\b|\balternative"
# A sentence with one of these tells more than the lines themselves do.
_EXPLAINS = (
    r"(?i)\b(?:because|since|so|instead of|rather than|no longer|previously|otherwise|must|prevent(?:s|ing)?"
    r"|avoid(?:s|ing)?|ensur(?:e|es|ing)|was|were|wasn't|weren't|caus(?:ed|es|ing))\b"
)
_GIVES_CAUSE = r"(?i)\b(?:because|root cause|the (?:issue|problem|bug) (?:is|was)|to (?:avoid|prevent))\b"


class Quotes(NamedTuple):
    request: str
    subject: str  # of the commit, which stands in for a missing request
    said: str
    tell_why: bool = True  # false if they only describe the lines, or the wide change that held them


def _explains_the_turn(turn: Part, sentence: str) -> bool:
    """Tell whether a sentence gives a cause in a turn that edited so few files that it is about them all."""
    return 0 < len(turn.edited) <= FEW_FILES and bool(re.search(_GIVES_CAUSE, sentence))


def _whole_sentences(turn: Part, lines: Lines) -> Iterator[tuple[str, bool]]:
    """Yield what a turn states that can be understood alone, and whether it names the lines' file."""
    said = statements(turn.body)
    for (whole, weight), following in zip(said, [*(each.text for each in said[1:]), ""], strict=False):
        text, names_file = without_label(whole), lines.file in whole
        if text.count(" ") < 6 or text[-1] in ":…" or leans_back(text) or is_aside(text):
            continue
        if text.count(",") > 2 and len(text.split()) < 4 * text.count(",") + 4:
            continue  # a list of parts
        is_elsewhere = lines.are_passed_over_by(whole) and not _explains_the_turn(turn, text)
        if not names_file and (weight < WEAK / 2 or is_elsewhere):
            continue
        gives_reason = leans_back(following) and re.search(_EXPLAINS, following) and following[-1] != ":"
        if gives_reason and len(text + following) < SENTENCE_CHARS and not is_aside(following):
            text = f"{ended(text)} {following}"
        yield shortened(text, SENTENCE_CHARS), names_file


def _sentences_about(turn: Part, lines: Lines) -> list[str]:
    """Return the sentences that are about the lines, the closest first."""
    found = dict(_whole_sentences(turn, lines))
    terms(" ".join(found))  # one call stems every word
    shared = {text: lines.shared_with(text) for text in found}
    holders = Counter(term for each in shared.values() for term in each)
    scores = {}
    for text, held in shared.items():
        points = found[text] or bool(names_in(text) & lines.words)
        is_close = len(held) + points >= 3 and (points or 4 * len(held) >= len(telling_terms(text)))
        if is_close or (len(held) > 1 and _explains_the_turn(turn, text)):
            scores[text] = sum(idf(holders[term], len(shared)) for term in held) * (1 + points / 2)
    best = max(scores.values(), default=0)
    kept = (text for text in scores if 2 * scores[text] >= best or re.search(_GIVES_CAUSE, text))
    return sorted(kept, key=lambda text: -scores[text])


def _account_of_file(turn: Part, lines: Lines) -> str:
    """Return what the turn's report says of the file as a whole: a row of a table, or the start of a list."""
    said = [each.text for each in sentences(turn.body)]
    for text, following in reversed(list(pairwise([*said, ""]))):
        if re.search(rf"(?<![\w.-]){re.escape(lines.file)}", text) and not is_aside(text):
            account = without_label(f"{text} {following}" if text.endswith(":") else text)
            if account.count(" ") >= 5 and not account.endswith(":") and not is_code(account):
                return shortened(account, SENTENCE_CHARS)
    return ""


def _explanation(about: list[str]) -> str:
    return next((text for cue in (_GIVES_CAUSE, _EXPLAINS) for text in about if re.search(cue, text)), "")


def _told_by(message: Message, turn: Part, lines: Lines) -> tuple[str, bool]:
    """Return what a commit's body says of the lines, and whether that explains them."""
    opening, about = message.opening(), _sentences_about(turn._replace(body=message.body), lines)
    if len(lines.shared_with(opening)) < max(2, len(telling_terms(opening)) / 5):
        opening = ""  # it is about a wide change as a whole
    if explaining := _explanation([opening, *about]):
        return explaining, True
    return opening or "".join(about[:1]), False


def quotes(turns: Sequence[Part], turn: Part, lines: Lines, reason: str, messages: list[str]) -> Quotes:
    """Return what to quote for lines that `turn` wrote. `messages` are of the commits that may hold them."""
    earlier = [each for each in turns[: turns.index(turn)] if not each.superseded]
    del earlier[1:-_EARLIER_TURNS]  # the first request often sets the task of the whole chat
    about = [reason] if reason else _sentences_about(turn, lines)
    explaining = reason or _explanation(about)
    # A short request follows up on the reply before it. Of several options there, the one that is closest
    # to the lines may have been turned down.
    follows_up = earlier and len(turn.request) < _SHORT_REQUEST and not is_plan(turn.request)
    if follows_up and not explaining and not re.search(_OPTIONS, earlier[-1].body):
        before = _sentences_about(earlier[-1], lines)
        explaining = _explanation(before)
        about = about or ([] if earlier[-1].edited else before)
    said = explaining or "".join(about[:1])
    request, asking = request_behind(turn, earlier, lines, said)
    # A plan's purpose tells most, unless the lines have an explanation that is closer to them.
    purpose = plan_purpose(asking)
    is_closer = len(lines.shared_with(purpose)) > max(1, len(lines.shared_with(explaining)) - 1)
    if purpose and not reason and (not explaining or is_closer):
        said = purpose
    message = closest_message(messages, lines)
    subject = message.subject
    if not (reason or purpose):
        told, is_why = _told_by(message, turn, lines)
        # An explanation beats a description. Of two alike, the commit's was written for a later reader.
        is_as_close = len(lines.shared_with(told)) >= len(lines.shared_with(said))
        is_better = is_as_close if is_why == bool(explaining) else is_why
        if told and is_better:
            said, explaining = told, told if is_why else ""
    # The user's own words come first, if they are plainly about the lines.
    is_plain = is_plan(asking.request) or len(lines.shared_with(request)) > (asking is not turn)
    if subject and not is_plain and (asking is not turn or not request or lines.shared_with(subject)):
        request = ""
    aim = request or subject
    said = said or ("" if aim else _account_of_file(turn, lines))
    # The aim of a wide change says little of any few lines in it. A plan's has some word of them all.
    is_telling = len(turn.edited) <= FEW_FILES or (not purpose and len(lines.shared_with(aim)) > 1)
    if request and request.rstrip(".") in said:
        request = subject = ""  # the reason is the user's, and holds the request
    if not (aim or said) and len(telling_terms(own := asked_by(turn, lines))) >= _FEWEST_TERMS:
        request = own  # it has no word of the lines, but is all that there is
    return Quotes(request, subject, ended(said) if said else "", bool(explaining or (aim and is_telling)))
