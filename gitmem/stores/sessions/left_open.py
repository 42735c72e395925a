"""What a session left open: a last turn that broke off, a question, next steps, a summary's open items."""

import re
from collections.abc import Iterator

from gitmem.base.records import SUPERSEDED
from gitmem.base.text import clip, one_line
from gitmem.stores.index.conclusions import ended, shortened
from gitmem.stores.index.prose import Sentence, sentences
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.summary import items_under, needs_summary
from gitmem.stores.sessions.turns import Turn

WIDTH = 280
_LAST_SENTENCES = 4  # a question further from the reply's end is rhetorical, unless only options follow it
_SHORT_QUESTION = 9  # words; such a question needs the sentence before it
_PLEASANTRIES = (
    "anything else",
    "something else",
    "what would you like",
    "can i help",
    "what's next",
    "what next",
)
_CHECKS = ("test", "build", "lint", "check", "mypy", "tsc", "make ", "git push", "git commit", "git rebase")
# A heading or a label that announces work still to do.
_LABEL = (
    r"(?:(?:suggested|recommended) )?next(?: steps?| up)?|(?:still )?to[ -]?do|follow-ups?|not (?:yet )?done"
    r"|(?:what's |still )?(?:left|remaining|outstanding)(?: to do| work| items| tasks| steps| issues)?"
    r"|still open|open (?:questions|items)|what remains"
)
_LABEL_HINTS = ("next", "do", "follow-up", "left", "remain", "outstanding", "open")
_UNFINISHED = (
    " next step is", " still need", " still fail", " still has to", " still have to", " still missing",
    " not yet ", " haven't yet ", " remains to ", " left to do", " blocked on ", " blocked by ",
    " you'll need to ", " next, i", " next i ", " next we ", " next, we", " didn't get to ",
)  # fmt: skip


def _is_label(text: str) -> bool:
    said = text.lower().strip()
    is_likely = len(said) < 30 and any(hint in said for hint in _LABEL_HINTS)  # compiling it is slow
    return is_likely and re.fullmatch(_LABEL, said) is not None


def _is_unfinished(text: str) -> bool:
    said = f" {text.lower()}"
    return " now " not in said and any(mark in said for mark in _UNFINISHED)


def _question(said: list[Sentence]) -> str:
    """Return the question with which a reply ends."""
    while said and said[-1].kind == "item" and not said[-1].text.endswith(("?", "？")):
        said = said[:-1]
    for place in reversed(range(len(said))[-_LAST_SENTENCES:]):
        text, _, kind = said[place]
        if text.endswith(("?", "？")) and kind in ("prose", "item"):
            if any(phrase in text.lower() for phrase in _PLEASANTRIES):
                return ""
            before = said[place - 1].text if place and len(text.split()) < _SHORT_QUESTION else ""
            lead = f"{shortened(ended(before), WIDTH - len(text))} " if before and len(text) < 100 else ""
            return shortened(lead + text, WIDTH)
    return ""


def _next_steps(said: list[Sentence]) -> str:
    steps, in_list = [], False
    for place, (text, heading, kind) in enumerate(said):
        label, colon, rest = text.partition(":")
        in_list &= kind == "item"
        if kind == "heading" or text.endswith(("?", "？")):
            continue
        if colon and _is_label(label):
            in_list = not rest.strip()
            steps.append(rest.strip())
        elif in_list or (_is_label(heading) and (kind == "item" or said[place - 1].kind == "heading")):
            is_step = kind != "prose" or not (text.endswith(":") or " now " in text)
            steps.append(text if is_step else "")
        elif place >= len(said) - _LAST_SENTENCES and _is_unfinished(text):
            steps.append(text)
    steps = [step for step in steps if step and not step.lower().startswith(("none", "nothing"))]
    return _joined(steps)


def _joined(items: list[str]) -> str:
    text = shortened(ended(items[0]), WIDTH) if items else ""
    for item in items[1:]:
        if len(text) + len(item) >= WIDTH:
            return f"{text} …"
        text += f" {ended(item)}"
    return text


def _was_cut_short(turn: Turn) -> bool:
    """Tell whether the client was quit or killed in the turn, which leaves no record of why."""
    if turn.details and turn.details[-1][1].endswith("` → no result"):
        return True
    # Memory Bank kept no replies, and gitmem keeps none to some commands and to a request to forget.
    has_no_reply_anyway = not turn.texts("turn") or turn.request.startswith(("/", "$", "!"))
    return not (turn.texts("reply", "plan") or has_no_reply_anyway or "[FORGOTTEN]" in turn.whole_request)


def _of_turn(turn: Turn) -> Iterator[str]:
    # A turn can go on after an error, so what counts is how it ended.
    label, text = next((each for each in reversed(turn.details) if each[0] in ("reply", "stopped")), ("", ""))
    request = clip(one_line(turn.whole_request), 160)
    if label == "stopped":
        yield f'The last turn broke off ({text}): "{request}"'
    elif _was_cut_short(turn):
        yield f'The last turn did not finish: "{request}"'
    for ran in turn.texts("ran")[-1:]:
        command, _, outcome = ran.partition("` → ")
        if outcome.startswith("exit") and any(word in command for word in _CHECKS):
            yield f"Its last command failed ({outcome.partition(':')[0]}): {clip(command[1:], 120)}"
    if label == "reply":
        said = list(sentences(text))
        if question := _question(said):
            yield f"The agent asked: {question}"
        if steps := _next_steps(said):
            yield f"Still to do: {steps}"


def left_open(text: SessionText) -> str:
    """Return a line for each thing that the session left open. Most sessions have none."""
    last = next((block for block in reversed(text.turns) if SUPERSEDED not in block), None)
    lines = list(_of_turn(Turn.parse(last))) if last else []
    is_current = not needs_summary(text) and SUPERSEDED not in text.summary
    if is_current and (items := items_under(text.summary, "### Open questions")):
        lines.append(f"Open in its summary: {_joined(items)}")
    return "\n".join(lines)
