"""Which of a turn's reasons bears on some of the lines that it wrote."""

import re

from gitmem.stores.index.actions.authors import SMALL_EDIT, PastEdit

_SAID_ALREADY = 0.4  # the share of a reason's words that a comment holds if it gives the same reason
_RENAMED_WORDS = 2
_PROSE_WORDS = 8  # a line with as many may hold a sentence, as a prompt or a message does
# These are written as code is, but any sentence about the project may have them.
_PRODUCTS = """GitHub GitLab JavaScript TypeScript PostgreSQL MySQL MongoDB GraphQL macOS iOS iPhone OpenAI
    ChatGPT YouTube LinkedIn PayPal WebSocket PowerShell"""
_COMMENT_MARKS = ("#", "//", "/*", "{/*", "*", "--", "<!--", '"""')


def _words(text: str) -> set[str]:
    return {word[:6] for word in re.findall(r"[a-z]{4,}", text.lower())}


def names_in(sentence: str) -> set[str]:
    """Return the words that are written as code is: retry_delay, parseFlags, MAX_AGE, fetch() or 4096."""
    found = re.findall(r"\w+_\w+|\w*[a-z][A-Z]\w*|\w{3,}(?=\()|\d{2,}|(?<=--)\w[\w-]+", sentence)
    return set(found).difference(_PRODUCTS.split())


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(_COMMENT_MARKS)


def code_words(lines: list[str]) -> set[str]:
    found = set(re.findall(r"[\w-]+", " ".join(lines)))
    return found.union(*(word.split("-") for word in found))


def is_test(path: str) -> bool:
    return bool(re.search(r"(?:^|[/._-])(?:tests?|spec|e2e)[/._]", path.lower()))


def lost_words(lines: list[str], after: str) -> set[str]:
    return code_words(lines) - code_words([after])


def only_reworks(lines: list[str], after: str) -> bool:
    """Tell whether the text that replaced the lines just renames, rewraps or extends them."""
    lost = lost_words(lines, after)
    return len(lost) <= _RENAMED_WORDS and not any(map(str.isdecimal, lost))


def _is_small(edit: PastEdit) -> bool:
    return edit.files == 1 and len(edit.hashes) <= SMALL_EDIT


def may_bear_on(edit: PastEdit, text: str) -> bool:
    """Tell quickly whether `reason_behind` could find a reason for any lines of the text."""
    return _is_small(edit) or any(name in text for name in names_in(edit.reasons))


def reason_behind(edit: PastEdit, lines: list[str]) -> str:
    """Return the reason that names most of what the lines hold, or "" if none is about them."""
    code = code_words([line for line in lines if not _is_comment(line)])
    # In many lines, one name can be chance.
    least = 1 if len(lines) <= 3 * SMALL_EDIT else 2
    scores = {}
    for reason in edit.reasons.splitlines():
        names = names_in(reason)
        if _is_small(edit):
            # It need name nothing if these are most of the edit's lines, or have one of its words.
            is_near = 2 * len(lines) >= len(edit.hashes) or bool(_words(reason) & _words(" ".join(lines)))
            scores[reason] = len(names & code) + bool(names & code or (is_near and not names))
        elif not all(map(str.isdecimal, names & code)):  # among many lines, a number alone is chance
            scores[reason] = len(names & code)
    best = max(scores, key=lambda reason: scores[reason], default="")
    return best if best and scores[best] >= least else ""


def line_meant(reason: str, lines: list[str]) -> str:
    """Return the line that has most of the reason's names, and then of its words."""
    names, words = names_in(reason), _words(reason)
    code = [line for line in lines if not _is_comment(line)] or lines
    return max(code, key=lambda line: (len(names & code_words([line])), len(words & _words(line))))


def unseen_reason(edit: PastEdit, lines: list[str], path: str, text: str) -> str:
    """Return the reason behind lines of a file's text, unless the file is likely to give it too."""
    if is_test(path):
        return ""  # a turn's reasons are about the code that it tests
    if len(lines) * 2 < min(len(edit.hashes), SMALL_EDIT):
        return ""  # too little of the turn's work is left here, or was read
    if len(lines) <= SMALL_EDIT and any(_is_comment(line) and len(line.split()) > 5 for line in lines):
        return ""
    if not (reason := reason_behind(edit, lines)):
        return ""
    comments = " ".join(line if _is_comment(line) else "\0" for line in text.split("\n")).split("\0")
    prose = [*comments, *(line for line in lines if len(_words(line)) >= _PROSE_WORDS)]
    words = _words(reason)
    is_said = any(len(words & _words(each)) >= _SAID_ALREADY * len(words) for each in prose if each.strip())
    return "" if is_said else reason
