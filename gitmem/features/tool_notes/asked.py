"""What the user asked some lines for. The turn that wrote them may have begun with "go on", or an errand."""

import re
from collections.abc import Sequence
from itertools import islice

from gitmem.base.records import REPLY_BREAK, Part
from gitmem.base.text import one_line
from gitmem.features.tool_notes.lines import READ_CHARS, Lines, telling_terms
from gitmem.stores.index.actions.reasons import leans_back
from gitmem.stores.index.conclusions import ended, shortened
from gitmem.stores.index.prose import sentences
from gitmem.stores.index.requests import asked_in, has_subject, is_plan

REQUEST_CHARS, SENTENCE_CHARS = 200, 300
_MOST_SENTENCES = 3
_LEAST_SCORE, _CLEARLY_CLOSER = 1.5, 1.5
_ENOUGH_TERMS = 3  # with fewer, a request that points at something cannot be understood alone
_MANY_TERMS = 24
FEW_FILES = 2  # if a turn edited no more, then its request is about each of them
# These tell the agent how to work, and not what the code is for.
_ERRAND = (
    r"(?i)\b(?:reviews?|reviewers?|feedback|PR|pull request|rebase|lint\w*|CI|go ahead"
    r"|(?:^|(?<=and )|(?<=then )|(?<=, ))push"
    r"|feature branch|commit (?:this|these|it|all)|(?:execute|implement|follow) (?:the|this) plan"
    r"|continue|carry on|update (?:the )?(?:docs|documentation)|findings)\b"
)
# A question about how things are. "Can we…?" and "should it…?" ask for a change.
_INQUIRY = (
    r"(?i)(?:^|[,:] )(?:(?:and|but|so|ok) )?(?:what(?! if| about)|where|which|who|how(?! about)|why did"
    r"|do|does|did|is|are)\b(?:(?!\. )[^?])*\?[?!]*$|\b(?:yes|right|correct)\?$"
    r"|^(?:what|where|which|how) (?:do|does|is|are)\b[^.]*$"
)
# What a tool put into the message between tags, and a long quotation that the user pasted.
_INSERTED = r"""(?s)<(\w+[-_][\w-]+)>.*?(?:</\1>|$)|^"[^"]{200,}(?:"|$)"""
_POINTER = r"(?i)\b(?:it|this|that|these|those|they|them|both|above|option \w)\b"
_PLAN_LABEL = r"(?i)^(?:implementation )?plan\b[:\s—-]*|[:\s—-]*\b(?:implementation )?plan$"
_PLAN_PURPOSE = r"(?i)context|problem|summary|goal|overview|background|why|motivation|cause"
# A plan may first describe the product. Its purpose starts where something is amiss, or is wanted.
_MOTIVE = (
    r"(?i)\b(?:but|however|wrong|incorrect\w*|fail\w*|bugs?|broken|leaks?|hard|redundant|inconsisten\w+"
    r"|mislead\w*|no way|without|never|not|cannot|stuck|worse|wants?|goal|should|needs?)\b|n't\b"
)
_PURPOSE_WITHIN = 5  # sentences. The steps follow
_WISH = r"(?i)\b(?:I think )?(?:we should|(?:can|could) (?:we|you)|I want|I'd like)\b"


def passage(said: list[str], width: int) -> str:
    """Return the first sentence, and as many of the next as fit. It never ends on a lead-in."""
    kept = said[:1]
    for sentence in said[1:_MOST_SENTENCES]:
        if len(" ".join([*kept, sentence])) >= width:
            break
        kept.append(sentence)
    while len(kept) > 1 and kept[-1].endswith(":"):
        kept.pop()
    return shortened(" ".join(each if each.endswith(":") else ended(each) for each in kept), width)


def tells_a_purpose(sentence: str, lines: Lines) -> bool:
    if re.search(_INQUIRY, sentence) or not has_subject(sentence):
        return False
    if re.search(_POINTER, sentence) and len(telling_terms(sentence)) < _ENOUGH_TERMS:
        return False
    return not re.search(_ERRAND, sentence) or len(lines.shared_with(sentence)) > 1


def _own_sentences(request: str) -> list[str]:
    """Return the sentences up to any pasted log, and then those from the wish that follows the log."""
    said = list(asked_in(request))
    wishes = (found.start() for found in re.finditer(_WISH, request))
    after_log = (list(asked_in(request[start:])) for start in islice(wishes, _MOST_SENTENCES))
    return said + next((more for more in after_log if more and more[0] not in " ".join(said)), [])


def asked_by(turn: Part, lines: Lines) -> str:
    """Return a plan's title, a short request as it was typed, or the part of a long one about the lines."""
    request = one_line(re.sub(_INSERTED, " ", turn.request[:READ_CHARS]))
    if is_plan(request):
        return shortened(re.sub(_PLAN_LABEL, "", next(asked_in(request), "")), REQUEST_CHARS)
    if request.startswith("!"):
        return ""  # a shell command
    is_command = request.startswith("/")
    if len(request) <= REQUEST_CHARS and not is_command and tells_a_purpose(request, lines):
        return request
    said = [each for each in _own_sentences(request) if tells_a_purpose(each, lines)]
    shared = [len(lines.shared_with(each)) for each in said]
    if not said or (is_command and (max(shared) < 2 or request.count(" ") < _ENOUGH_TERMS)):
        return ""
    best = max(range(len(said)), key=lambda at: shared[at] + (at == 0))
    has_room = best and len(said[best - 1] + said[best]) < REQUEST_CHARS - 2
    asked = passage(said[best - 1 if has_room else best :], REQUEST_CHARS)
    return re.sub(r" \d\.$", "", asked) if " 1. " in f" {request}" else asked  # the next item's number


def plan_purpose(turn: Part) -> str:
    """Return a plan's account of why it is needed."""
    plan = turn.body.partition(REPLY_BREAK)[0][:READ_CHARS] if is_plan(turn.request) else ""
    unwrapped = re.sub(r"(?<=[\w,`])\n *(?=[a-z(])", " ", plan)
    prose = (each for each in sentences(unwrapped) if each.kind != "heading")
    said = [each.text for each in prose if re.search(_PLAN_PURPOSE, each.heading)]
    start = next((at for at, text in enumerate(said[:_PURPOSE_WITHIN]) if re.search(_MOTIVE, text)), 0)
    if start and len(said[start - 1] + said[start]) < SENTENCE_CHARS - 2:
        start -= 1  # it says what the motive is about
    elif start and leans_back(said[start]):
        return f"{shortened(said[start - 1], SENTENCE_CHARS // 2)} {shortened(said[start], REQUEST_CHARS)}"
    return passage(said[start:], SENTENCE_CHARS)


def request_behind(turn: Part, earlier: Sequence[Part], lines: Lines, said: str) -> tuple[str, Part]:
    """Return the request that the lines answer, or "", and its turn. `said` is what `turn` said of them."""
    own = asked_by(turn, lines)
    is_focused = len(turn.edited) <= FEW_FILES and not (said and earlier)
    is_from_start = own[:20] in turn.request[:40]  # a later piece that shares no word is an afterthought
    is_borne_out = len(telling_terms(own) & telling_terms(said)) > 1 or (is_focused and is_from_start)
    if is_plan(turn.request) or lines.shared_with(own) or (own and is_borne_out):
        return own, turn
    found = _earlier_request(earlier, lines, said, is_discussion=not own)
    return found or _request_taken_up(earlier, lines) or ("", turn)


def _request_taken_up(earlier: Sequence[Part], lines: Lines) -> tuple[str, Part] | None:
    """Return the last request before the turn, if the replies to it were about the lines.

    So "add tests for this" finds what "this" is, though the user never used the code's words.
    """
    for before in reversed(earlier[-_MOST_SENTENCES:]):
        shared = len(lines.shared_with(before.body[-READ_CHARS:]))
        if shared < max(_ENOUGH_TERMS, min(len(lines.terms), _MANY_TERMS) / 3):
            return None
        if asked := asked_by(before, lines):
            return asked, before
        if len(before.request) > REQUEST_CHARS:
            return None  # it began a new subject, if only with a pasted log
    return None


def _earlier_request(
    earlier: Sequence[Part], lines: Lines, said: str, is_discussion: bool
) -> tuple[str, Part] | None:
    """Return the one that is closest to the lines. A *discussion* goes back as far as the last edit."""
    closest, most = None, _LEAST_SCORE
    for before in reversed(earlier):
        is_discussion = is_discussion and not before.edited
        asked = asked_by(before, lines)
        wanted = telling_terms(f"{asked} {plan_purpose(before)}")
        if said and not is_discussion and len(wanted & telling_terms(said)) < 2:
            continue  # the turn's own account is of other work
        shared = len(wanted & lines.terms)
        sets_the_task = before is earlier[0] or is_plan(before.request)
        # It must share one word with the lines if it was being discussed, two if it set the task, else three.
        score = shared * (2 if is_discussion else 1 if sets_the_task else 0.6)
        if asked and score > most:  # the nearer request wins, unless a farther one is clearly closer
            closest, most = (asked, before), _CLEARLY_CLOSER * score
    return closest
