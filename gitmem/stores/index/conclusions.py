"""What a reply concludes: the few whole sentences that are worth quoting from it.

Each sentence gets a weight. Narration, filler, offers and code weigh nothing, and are never quoted.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from gitmem.base.records import REPLY_BREAK
from gitmem.base.text import clip
from gitmem.stores.index.prose import STOPS, Sentence, sentences


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def _phrases(listed: str) -> tuple[str, ...]:
    return tuple(f" {phrase.strip()} " for phrase in listed.split(","))


_NARRATION = _phrases(
    "let me, let's, i'll, i will, i'm going to, now i, i need to, want me to, would you like, if you'd like,"
    "if you want, should i, shall i, feel free, i now have, i have enough, i have everything,"
    "understanding now, the user wants, the user is asking"
)
_ANNOUNCEMENTS = _phrases("here's, here is, here are, looking at, checking, summary of, to summarize, will")
_FILLER = _words("""
    a absolutely agreed all and are both call catch changes clean clear complete completed correct done
    everything excellent fair finished from good got great i idea implementation is issue it it's looks made
    makes now ok okay perfect plan point question ready right see sense set sorry summary sure thanks that
    that's the this understood work you you're
""")
_POINTERS = ("it", "it's", "that", "that's", "they", "these", "those", "both", "but", "also", "since")
_UNFINISHED = ("like", "this", "as", "following", "follows", "with", "to", "is", "be", "are", "see", "run")
_CHORES = _words("""
    pass passes passed passing lint linting linter pushed committed green compiles typecheck formatted
    succeeds succeeded
""")
_REASONS = _phrases(
    "because, cause, caused, reason, since, so, instead, rather than, decided, chose, the fix, the bug,"
    "the problem, the issue, recommend, turns out, which means, otherwise, to avoid, to prevent"
)
_OUTCOMES = _phrases("now, no longer, fixed, added, removed, replaced, renamed, moved, switched, changed")
_MAIN_HEADINGS = ("summary", "cause", "decision", "conclusion", "fix", "recommend", "problem", "verdict")
_SIDE_HEADINGS = ("test", "verif", "files", "next", "usage", "example")
_KIND_WEIGHTS = {"prose": 1.0, "item": 0.85, "row": 0.4, "heading": 0.0}
_CODE_SIGNS = ("{", "}", ":=", "=>", "==", "&&", "||", ");", "\\n", "</", "=", "[]", '":')
_CLAUSE_ENDS = (" — ", "; ", " - ", ", ", ": ", " (")
WEAK = 0.4  # a sentence that weighs less is quoted only for want of a better one
_STRONG = 0.9  # one that weighs this much is understood without its neighbours


class Statement(NamedTuple):
    text: str
    weight: float


def is_code(text: str) -> bool:
    signs = sum(map(text.count, _CODE_SIGNS))
    return signs > 1 and signs * 3 > text.count(" ")


def _weight(sentence: Sentence) -> float:
    text, heading = sentence.text, sentence.heading.lower()
    words = [word for each in text.lower().replace("’", "'").split() if (word := each.strip(".,:;!()—–-"))]
    said = f" {' '.join(words)} "
    holds = said.__contains__
    has_reason = len(words) > 6 and any(map(holds, _REASONS))
    is_narration = any(map(holds, _NARRATION)) or said.startswith(_ANNOUNCEMENTS)
    if _FILLER.issuperset(words) or text.endswith(("?", "？")) or is_code(text):
        return 0
    if is_narration and not (" because " in said or " instead " in said):
        return 0
    if text.endswith(":") and (len(words) < 5 or words[-1] in _UNFINISHED):
        return 0
    weight = _KIND_WEIGHTS[sentence.kind] * min(max(len(words), len(text.encode()) / 9), 9) / 9
    weight *= 1.5 if has_reason else 1.2 if any(map(holds, _OUTCOMES)) else 1
    if not has_reason and len(words) < 16 and not _CHORES.isdisjoint(words):
        weight *= 0.3
    # A lead-in, a sentence that points back and a list of files all need what stands around them.
    if text.endswith((":", "…")) or words[0] in _POINTERS or "/" in words[0] or "." in words[0]:
        weight *= 0.7
    if not heading:
        return weight
    if any(word in heading for word in _MAIN_HEADINGS):
        return weight * 1.2
    return weight * 0.6 if any(word in heading for word in _SIDE_HEADINGS) else weight


def _without_filler(text: str) -> str:
    """Drop an opening such as "Good catch —", and an ending such as "— let me fix it"."""
    for mark in (" — ", " - ", ", "):
        head, found, rest = text.partition(mark)
        if found and _FILLER.issuperset(head.lower().split()):
            text = rest
        elif found and len(head) > 30 and f" {rest.lower()}".startswith(_NARRATION):
            text = head + "."
    return text


def _is_label(text: str) -> bool:
    if not text.endswith(":") or len(words := text.lower().rstrip(":").split()) >= 5:
        return False
    return not (_FILLER.issuperset(words) or f" {text.lower()}".startswith(_ANNOUNCEMENTS + _NARRATION))


def statements(body: str) -> list[Statement]:
    """Return what a turn's replies state, in order. The last reply weighs most, and each one's start."""
    found: list[Statement] = []
    replies = body.split(REPLY_BREAK)
    for number, reply in enumerate(replies, 1):
        share = 1.0 if number == len(replies) else 0.6
        label = ""
        for sentence in sentences(reply):
            text = _without_filler(sentence.text)
            weight = _weight(sentence._replace(text=text))
            # A short lead-in, such as "The test:", says what the list under it is about.
            text = label + text if sentence.kind == "item" else text
            label = f"{text} " if not weight and _is_label(text) else ""
            if weight:
                found.append(Statement(text, weight * share))
                share *= 0.93 if share > 0.5 and weight >= WEAK else 1
    return found


def ended(text: str) -> str:
    return text if text.rstrip("\"')”").endswith((*STOPS, "…")) else text.rstrip(":;,") + "."


def shortened(text: str, width: int) -> str:
    """Return a sentence that fits the width, cut where a clause ends if one does. "…" marks the cut."""
    if len(text) <= width:
        return text
    for mark in _CLAUSE_ENDS:
        head = text[: max(text.rfind(mark, width // 2, width), 0)]
        if head and head.count("(") == head.count(")"):
            return head + "…"
    head = text[:width].rpartition(" ")[0].rstrip(",:;—- ")
    return head + "…" if len(head) > width // 2 else clip(text, width)


def endings(text: str) -> list[str]:
    """Return a sentence, and what is left of it from each later clause on."""
    places = ((find(mark), mark) for mark in _CLAUSE_ENDS[:-1] for find in (text.find, text.rfind))
    starts = {at + len(mark) for at, mark in places if at > 0}
    return [text, *("…" + text[start:] for start in sorted(starts))]


def quoted(
    found: list[Statement], width: int, bearing: list[float] | None = None,
    shorten: Callable[[str, int], str] = shortened, extras_within: float = math.inf,
) -> str:  # fmt: skip
    """Return the best statements that fit the width, in their own order.

    `bearing` says how much of a query each one holds. Only the best statement is ever cut, and the others
    are added only while the whole stays within `extras_within`.
    """
    texts = [ended(each.text) for each in found]
    scores = [each.weight for each in found]
    if bearing and (most := max(bearing)):
        scores = [(0.15 + held / most) ** 2 * score**0.5 for score, held in zip(scores, bearing, strict=True)]
    if not scores:
        return ""
    best = max(range(len(texts)), key=lambda at: scores[at] * (1 if len(texts[at]) <= width else 0.6))
    if len(texts[best]) > width:
        return shorten(texts[best], width)
    chosen, room = {best}, min(width, extras_within) - len(texts[best])
    # The sentence after the best one often gives its reason, and the one before it its subject.
    near = {best + 1: scores[best] * 0.6, best - 1: scores[best] * 0.3}
    for at in sorted(range(len(texts)), key=lambda at: -scores[at] - near.get(at, 0)):
        is_beside = at - 1 in chosen or at + 1 in chosen
        is_wanted = found[at].weight >= (WEAK if is_beside else _STRONG) or len(found) <= 3
        is_lead_in = found[at].text.endswith(":") and at + 1 not in chosen
        is_new = all(texts[at] != texts[other] for other in chosen)
        if is_wanted and is_new and not is_lead_in and len(texts[at]) < room:
            chosen.add(at)
            room -= len(texts[at]) + 1
    leads_on = {at for at in chosen if found[at].text.endswith(":") and at + 1 in chosen}
    return " ".join(found[at].text if at in leads_on else texts[at] for at in sorted(chosen))


def conclusion(body: str, width: int) -> str:
    """Return what a turn's replies conclude, within `width` characters. Narration alone gives ""."""
    return quoted(statements(body), width)
