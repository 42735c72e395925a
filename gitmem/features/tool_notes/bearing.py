"""Which of a turn's reasons bears on some of the lines that it wrote."""

import re

from gitmem.stores.index.actions.authors import SMALL_EDIT, PastEdit

_SAID_ALREADY = 0.4  # the share of a reason's words that a comment holds if it gives the same reason
_COMMENT_MARKS = ("#", "//", "/*", "{/*", "*", "--", "<!--", '"""')


def _words(text: str) -> set[str]:
    return {word[:6] for word in re.findall(r"[a-z]{4,}", text.lower())}


def _names(sentence: str) -> set[str]:
    """Return the words that are written as code is: retry_delay, parseFlags, MAX_AGE, fetch() or 4096."""
    return set(re.findall(r"\w+_\w+|\w*[a-z][A-Z]\w*|\w{3,}(?=\()|\d{2,}|(?<=--)\w[\w-]+", sentence))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(_COMMENT_MARKS)


def _is_small(edit: PastEdit) -> bool:
    return edit.files == 1 and len(edit.hashes) <= SMALL_EDIT


def may_bear_on(edit: PastEdit, text: str) -> bool:
    """Tell quickly whether `reason_behind` could find a reason for any lines of the text."""
    return _is_small(edit) or any(name in text for name in _names(edit.reasons))


def reason_behind(edit: PastEdit, lines: list[str]) -> str:
    """Return the reason that names most of what the lines hold, or "" if none is about them."""
    code = set(re.findall(r"[\w-]+|\w+", " ".join(line for line in lines if not _is_comment(line))))
    code.update(*(word.split("-") for word in list(code)))
    # In many lines, one name can be chance.
    least = 1 if len(lines) <= 3 * SMALL_EDIT else 2
    scores = {reason: len(_names(reason) & code) + _is_small(edit) for reason in edit.reasons.splitlines()}
    best = max(scores, key=lambda reason: scores[reason], default="")
    return best if best and scores[best] >= least else ""


def unseen_reason(edit: PastEdit, lines: list[str], path: str, text: str) -> str:
    """Return the reason behind lines of a file's text, unless the file is likely to give it too."""
    if re.search(r"(?:^|[/._-])(?:tests?|spec|e2e)[/._]", path.lower()):
        return ""  # a turn's reasons are about the code that it tests
    if len(lines) * 2 < min(len(edit.hashes), SMALL_EDIT):
        return ""  # too little of the turn's work is left here, or was read
    if len(lines) <= SMALL_EDIT and any(_is_comment(line) and len(line.split()) > 5 for line in lines):
        return ""
    if not (reason := reason_behind(edit, lines)):
        return ""
    comments = " ".join(line if _is_comment(line) else "\0" for line in text.split("\n")).split("\0")
    words = _words(reason)
    is_said = any(
        len(words & _words(each)) >= _SAID_ALREADY * len(words) for each in comments if each.strip()
    )
    return "" if is_said else reason
