"""The sentences of a chat that belong in its recap, recognised by their English wording."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from gitmem.base.text import clip
from gitmem.stores.curated.statements import own_sentences, unquoted
from gitmem.stores.index.conclusions import conclusion, ended, is_code, statements
from gitmem.stores.index.prose import readable, sentences
from gitmem.stores.index.terms import terms
from gitmem.stores.sessions.turns import Turn

LONGEST = 400  # characters. A longer sentence is left out rather than cut
FEWEST_WORDS = 4
MOST_LINES = 20  # of each kind
SHORT_MESSAGE = 400
OUTCOME_CHARS = 220
SAME_SHARE = 0.7  # of a sentence's words, for it to repeat another
FIRST_TURN_LINES, FIRST_TURN_BONUS = 3, 5  # this many of each kind outweigh all others


class Kind(Enum):
    ASKED = auto()
    DECIDED = auto()
    DROPPED = auto()
    RAN = auto()
    EDITED = auto()


class Line(NamedTuple):
    kind: Kind
    turn: int
    text: str
    weight: float
    place: int = 0  # among the lines of its turn


_BINDS = (
    r"\b(?:must|never(?! ?mind)|always|(?:should|shall|may) not|shouldn't|mustn't|at (?:most|least)|no new"
    r"|(?:has|have|needs?) to (?:stay|be|work)|not allowed|we (?:can't|cannot|don't|do not)|prefer)\b"
    r"|(?:^|[,;:-] |\b(?:please|but|and|so|let's) )(?:don't|do not|avoid|only|keep|leave|stick|no more)\b"
)
_STEERS = (
    r"\b(?:instead|rather than|should|let's (?:use|keep|store|stay)|we(?:'ll| will)? use|make sure"
    r"|(?<!\.)go with|we (?:decided|agreed|chose)|on purpose|without (?:\w+ing) (?:the|any))\b"
    r"|^no\b,? (?:\S+ ){4}|(?:^|[,;:-] |please )use "
)
# These use the words of a constraint for something else, for one step only, or for a thing they don't name.
_NO_CONSTRAINT = (
    r"\bi (?:don't|do not|can't|never) (?:know|see|think|understand|get)|don't worry|keep going|^consider\b"
    r"|(?:don't|do not) \w+ (?:anything|this|that|(?:\w+ )?yet)\b|\bgo with (?:option )?\w\W*$"
    r"|should (?:\w+ ){0,2}(?:commit|push)\b"
)
_FIRM_CHOICE = (
    r"\b(?:(?<!you )cho+se|decided|went with|(?<!\.)go(?:ing)? with|opted|settled on|on purpose"
    r"|(?<!-)(?<!you )picked(?! (?:\w+ ){0,2}up\b)"
    r"|(?:we|i)(?:'ll| will) use)\b|^decision\b|\b(?:the|our) decision (?:is|was)"
)
_CHOICE = (
    r"\b(?:chosen|switched|instead|rather than|intentional\w*|deliberate\w*|by design"
    r"|(?:we|i)(?:'ll| will|'m| am|'re| are)? (?:us|keep|kept|stor|put|left)\w*)\b"
)
_CHANGE = (
    r"\b(?:us(?:e|es|ed|ing)|ke(?:ep|eps|pt)|stays?|left|skip\w*|add(?:ed)?|moved?|removed?|changed?|renamed"
    r"|replaced?|stores?|stored|made|now|the fix)\b"
)
_REASON = (
    r"\bsince (?:(?:it|they|we|there|that)|(?:\S+ ){1,4}(?:is|are|has|have|does|do|can|\w+n't|already))\b"
    r"|\b(?:because|so that|to (?:avoid|prevent)|otherwise|due to|the reason|root cause"
    r"|(?:which|this|that) (?:avoids|prevents))\b|[,—] (?:so|as) (?:\w+ ){2}| so (?:it|they|we|the \w+) "
)
_CAUSE = r"\broot cause\b|^(?:the )?(?:problem|issue|bug|cause)\b.*\bbecause\b"
_EXPLAINS = r"(?:this|that|it) (?:avoids|prevents|keeps|way|means|lets)|the reason|reason:|because|otherwise"
_DEAD_END = (
    r"(?:^|\b(?:i|we|i've|we've|so|and|was|were|been) (?:first |also |had |have )?)"
    r"(?:tried|reverted|rolled back|backed out|abandoned|gave up|ruled out)\b"
    r"|\b(?:(?:did not|didn't) (?:work|help|fix)|(?:won't|will not) work|dead end|made no difference"
    r"|had no effect|(?:approach|attempt) (?:failed|was wrong|doesn't work))\b"
)
_UNSETTLED = (
    r"^(?:if|when|option|or)\b|\b(?:could|might|may need|maybe|perhaps|i'd|we'd|you can|you may"
    r"|would be|want me|let me|i need to|i should|leaning|alternatively|recommend\w*|suggest\w*)\b"
)
_NEW_VALUE = r"(?i)\b(?:changed|switched|moved) (?:the )?(?P<thing>\w\S*(?: \S+)??) from (?P<old>\w\S*) to "
_LEANS_BACK = r"(?:it|this|that|they|these|those|so|but|both)\b"


def stated(turns: list[tuple[int, Turn]]) -> list[Line]:
    """Return the user's constraints and the agent's decisions and dead ends. A repeated one comes once."""
    found = []
    for place, (number, turn) in enumerate(turns):
        said = [*_of_the_user(turn, is_first=not place), *_of_the_agent(turn, is_first=not place)]
        for order, (kind, text, weight) in enumerate(said):
            if len(text) <= LONGEST and not is_code(text):
                found.append(Line(kind, number, text, weight + place / len(turns) / 2, order))
    found = sorted(_without_old_values(found), key=lambda line: -line.weight)
    kept = []
    for kind in Kind:
        own = [line for line in found if line.kind == kind]
        # The first turn sets the terms of the work, and a summary is furthest from it.
        first = [
            line._replace(weight=line.weight + FIRST_TURN_BONUS) for line in own if line.turn == turns[0][0]
        ]
        kept += _distinct([*first[:FIRST_TURN_LINES], *own[:MOST_LINES]])
    return kept


def _without_old_values(lines: list[Line]) -> Iterator[Line]:
    """Leave out each line that gives a thing the value from which a later line changes it."""
    changes: list[set[str]] = []
    for line in reversed(lines):
        held = set(terms(line.text)) if changes else set()
        if not any(change <= held for change in changes):
            yield line
        if found := re.search(_NEW_VALUE, line.text):
            changes.append(set(terms(f"{found['thing']} {found['old']}")))


def _distinct(lines: list[Line]) -> list[Line]:
    kept: dict[Line, set[str]] = {}
    for line in lines:
        words = set(re.findall(r"\w+", line.text.lower()))
        # Another turn may say the opposite in nearly the same words.
        rivals = (held for other, held in kept.items() if other.turn == line.turn or held == words)
        if not any(len(words & held) >= SAME_SHARE * len(words) for held in rivals):
            kept[line] = words
    return list(kept)


def rewound(number: int, turn: Turn) -> list[Line]:
    outcome = conclusion(turn.closing_reply, 160)
    text = f'The user rewound "{clip(readable(turn.whole_request), 160)}"'
    return [Line(Kind.DROPPED, number, f"{text} → {outcome}" if outcome else text, 2)]


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, unquoted(text.replace("’", "'")).lower()))


def _of_the_user(turn: Turn, is_first: bool) -> Iterator[tuple[Kind, str, float]]:
    for answer in turn.texts("answer"):
        if " → " in answer:  # a choice that the agent asked for
            yield Kind.ASKED, readable(answer), 2
    for message in (turn.typed_request, *turn.texts("also", "answer")):
        if message.startswith(("/", "!", "{")) or " → " in message:
            continue
        # A long message is mostly pasted, unless it is the first, which spells out the task.
        said = (
            [each.text for each in sentences(message)]
            if is_first
            else [*map(readable, own_sentences(message))]
        )
        for place, text in enumerate(said):
            if text.endswith(("?", ":", "…")) or len(text.split()) < 3 or _has(_NO_CONSTRAINT, text):
                continue
            weight = 2 * _has(_BINDS, text) + _has(_STEERS, text) + _has(r"\bbecause\b", text)
            if _has(_DEAD_END, text):
                yield Kind.DROPPED, _in_context(said, place), 1.5
            elif weight >= (1 if is_first or len(message) <= SHORT_MESSAGE else 2):
                yield Kind.ASKED, _in_context(said, place), weight


def _of_the_agent(turn: Turn, is_first: bool) -> Iterator[tuple[Kind, str, float]]:
    for plan in turn.texts("plan")[-1:]:
        if gist := conclusion(plan, OUTCOME_CHARS):
            title = readable(plan.partition("\n")[0].lstrip("# ")) if plan.startswith("# ") else ""
            title = ended(title.removeprefix("Plan: ")) + " " if 0 < len(title) < OUTCOME_CHARS / 2 else ""
            yield Kind.DECIDED, f"Plan: {title}{gist}", 1
    for message in turn.texts("plan", "narration", "reply"):
        if not re.search(f"(?m){_REASON}|{_FIRM_CHOICE}|{_DEAD_END}|tried|revert|decision", message.lower()):
            continue  # which saves splitting it
        said = [each.text for each in statements(message)]
        for place, text in enumerate(said):
            if len(text.split()) < FEWEST_WORDS or text.endswith((":", "…")) or _has(_UNSETTLED, text):
                continue
            whole = _in_context(said, place)
            if _has(_DEAD_END, text):
                yield Kind.DROPPED, whole, 2 + _has(_REASON, whole)
            elif _has(_FIRM_CHOICE, text):
                yield Kind.DECIDED, whole, 3 + _has(_REASON, whole)
            elif _has(_REASON, whole) and (_has(_CHOICE, text) or _has(_CHANGE, text)):
                yield Kind.DECIDED, whole, 1 + _has(_CHOICE, text) + _has(r"\bbecause\b", whole) / 2
            elif _has(_CAUSE, text) or (is_first and _has(r"\bbecause\b", text)):
                yield Kind.DECIDED, whole, 0.5


def _in_context(said: list[str], place: int) -> str:
    """Return a sentence with the one before it if it leans on that, and the one after if that explains it."""
    text = ended(said[place])
    before, after = said[place - 1] if place else "", "".join(said[place + 1 : place + 2])
    if before and re.match(_LEANS_BACK, text.lower()) and len(before + text) < LONGEST - 2:
        text = f"{ended(before)} {text}"
    goes_on = _has(f"{_FIRM_CHOICE}|{_DEAD_END}", text) and not _has(_REASON, text) and after[-1:] not in ":?"
    if (goes_on or re.match(_EXPLAINS, after.lower())) and len(text + after) < LONGEST - 2:
        text = f"{text} {ended(after)}"
    return text
