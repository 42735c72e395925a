"""The user's own sentences in a prompt, and the cheap test of which may be worth keeping."""

import re
from collections.abc import Collection, Iterator

from gitmem.text import checksum

LONGEST = 400
_TYPED_CHARS, _TYPED_LINES = 1500, 15  # nobody types more than this without pasting
_NOT_OWN = r'(?s)```.*?(?:```|$)|<([A-Za-z][\w-]*)[^<>]{0,200}>.*?(?:</\1>|$)|["“][^"“”]{30,}["”]'
_QUOTED_LINE = r"[>|+$❯⏺⎿]|//|\t|    |\d+[→|\t]"
_ANNOUNCES_PASTE = (
    r"(?i)\b(?:this|these|following|here|below|says?|said|reads|wrote|pasted?|file|contents?|output|error"
    r"|logs?|review|comments?|feedback|readme|docs?|\w+\.\w{1,4})\b[^:.!?]{0,60}:(?:\s|$)"
)
_ANNOUNCES_OWN = (
    r"(?i)\b(?:remember|from now on|in this (?:repo|project)|(?:my|our) (?:rule|pref|convention))"
)
_LASTING = (
    r"(?i)\b(?:always|never(?! ?mind)|don'?t ever|do not ever|from now on|going forward|in (?:the )?future"
    r"|next time|every time|whenever|wherever|everywhere|prefer|remember|in mind|convention|policy|rule is"
    r"|we(?:'ve| have)? (?:use|don'?t use|do not use|decided|agreed|switched|moved)|stop \w+ing|no longer"
    r"|in this (?:repo|repository|project|codebase)|i (?:hate|dislike|don'?t like)"
    r"|^(?:no\W+)?(?:use|don'?t use)|всегда|никогда|впредь|запомни|предпочитаю)\b"
)


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text)


def own_sentences(prompt: str) -> Iterator[str]:
    """Without code, quotations, and all that follows the first sign of a paste."""
    text = prompt.strip()
    if len(text) > _TYPED_CHARS or text.count("\n") > _TYPED_LINES:
        text = text[:_TYPED_CHARS].partition("\n")[0]
    for line in re.sub(_NOT_OWN, "\n>", text).splitlines():
        if re.match(r"#+ |---", line):
            return
        paste = None if re.search(_ANNOUNCES_OWN, line) else re.search(_ANNOUNCES_PASTE, line)
        if line.strip() and not re.match(_QUOTED_LINE, line):
            yield from sentences(re.sub(r"^(?:[-*]|\d+[.)]) ", "", line[: paste and paste.end()].strip()))
        if paste:
            return


def lasting_sentences(prompt: str) -> list[str]:
    """The gate: those that may state a preference, a correction, a convention or a decision."""
    if prompt.lstrip().startswith(("/", "!")):
        return []
    return [
        sentence
        for sentence in own_sentences(prompt.replace("’", "'"))
        if len(sentence) <= LONGEST and not sentence.endswith("?") and re.search(_LASTING, sentence)
    ]


def _as_stored(text: str) -> str:
    return text.replace("’", "'").replace("•", "·")


def mark_of(sentence: str) -> str:
    """Finds a sentence again in a stored turn, and holds none of its text."""
    return f"{len(sentence)}-{checksum(_as_stored(sentence))}"


def marked_sentences(text: str, marks: Collection[str]) -> dict[str, str]:
    """By mark, those that the text still holds."""
    starts = [word.start() for word in re.finditer(r"\S+", text)]
    lengths = {int(mark.partition("-")[0]) for mark in marks}
    pieces = (text[start : start + length] for start in starts for length in lengths)
    return {mark: piece for piece in pieces if (mark := mark_of(piece)) in marks}
