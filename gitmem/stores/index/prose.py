"""Markdown as plain sentences. A text that was stored on one line has its lines found again."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.base.text import one_line
from gitmem.stores.index.spelling import NON_JOINER

STOPS = ".!?。！？"
_STOPS = tuple(STOPS)
_MARKUP = "#>|-*:=`_─"
_ABBREVIATIONS = ("e.g.", "i.e.", "vs.", "etc.", "cf.", "approx.")
_SHELLS = ("bash", "sh", "shell", "zsh", "console")
_LONGEST_COMMAND = 80
_LONGEST_HEADING, _LONGEST_CELL = 12, 30  # words
_OPENERS = ("The", "This", "These", "Now", "All", "If", "Want", "Would", "Let", "Also", "So")
_CLOSERS = "*`\"')”"


class Sentence(NamedTuple):
    text: str
    heading: str  # the heading or label that it stands under
    kind: str  # "prose", "item" of a list, "row" of a table, or "heading"


def readable(text: str) -> str:
    """Return one line without markup, emphasis, the addresses of links, or pictures such as a tick."""
    words = text.split()
    if not text.isascii():
        words = [word for word in words if len(word) > 2 or not "\u2500" <= word[0] <= "\u2bff"]
    text = " ".join(words)
    if "](" in text:
        text = re.sub(r"!?\[([^\[\]]{0,200})\]\([^()\s]{0,500}\)", r"\1", text)
    if "*" in text.replace("**", ""):
        text = re.sub(r"(?<![^\s(])\*(\w[^*]{0,200})\*(?![\w*])", r"\1", text)
    text = text.removeprefix("> ").removeprefix("[x] ").removeprefix("[ ] ")
    return one_line(text.replace("**", "").replace("`", "").replace(NON_JOINER, " "))


def _without_code(text: str) -> str:
    """Drop the fenced blocks. One short shell command stays, as the end of the sentence that leads to it."""
    pieces = text.split("```")
    kept = pieces[:1]
    for code, after in zip(pieces[1::2], [*pieces[2::2], ""], strict=False):
        language, command = [*code.split(None, 1), "", ""][:2]
        command = command.strip()
        is_short = 0 < len(command) <= _LONGEST_COMMAND and "\n" not in command and "#" not in command
        if language in _SHELLS and is_short:
            kept[-1] = f"{kept[-1].rstrip()} {command}"
        kept.append(after)
    return "\n".join(kept)


def _is_marker(word: str) -> bool:
    return word in ("-", "*", "•") or (word[:-1].isdecimal() and word[-1] in ".)" and len(word) <= 3)


def _is_hashes(word: str) -> bool:
    return not word.strip("#")


def _starts_line(line: list[str], word: str, ahead: list[str]) -> bool:
    """Tell whether a word began a line before its text was put on one."""
    previous, following = line[-1], "".join(ahead[:1])
    has_ended = previous.rstrip(_CLOSERS).endswith((*STOPS, ":"))
    if _is_hashes(word) or word == "---" or previous == "---":
        return len(word) > 1 or has_ended
    if line[0].startswith("|"):
        return previous.endswith("|") and (word[0] == "|" or not any("|" in each for each in ahead))
    if len(line) == 1 and (_is_marker(previous) or _is_hashes(previous)):
        return False
    in_heading = _is_hashes(line[0])
    if word == "|":
        return has_ended or in_heading
    if _is_marker(word):
        is_label = len(line) > 1 and line[1][0] in "*`" and previous[-1] in "*`" and len(line) < 8
        in_list = _is_marker(line[0]) and not following[:1].islower()
        is_dash = word == "-" and (is_label or line[0] != "-")
        return has_ended or in_heading or (in_list and not is_dash)
    if in_heading and not _is_marker(previous):
        opens_sentence = word[0].isupper() and (following[:1].islower() or following[:1] == "`")
        return word.startswith("**") or opens_sentence or len(line) > _LONGEST_HEADING
    opens_paragraph = word in _OPENERS or (word.startswith("**") and word[2:3].isupper())
    return opens_paragraph and len(line) > 3 and _is_marker(line[0]) and previous[-1] not in "-—:*→,"


def _lines(text: str) -> Iterator[list[str]]:
    """Yield the words of each line."""
    is_flat = "\n" not in text.strip()
    for stored in (_without_code(text) if "```" in text else text).split("\n"):
        words, line = stored.split(), list[str]()
        if words and not is_flat:
            yield words
            continue
        for place, word in enumerate(words, 1):
            # Most words are ruled out at a glance.
            may_start = line and (not word[0].islower() or line[0][0] in "#|" or line[-1] == "---")
            if may_start and _starts_line(line, word, words[place : place + _LONGEST_CELL]):
                yield line
                line = []
            line.append(word)
        if line:
            yield line


def _split(words: list[str]) -> Iterator[list[str]]:
    """Yield the words of each sentence in a line. None ends inside brackets or a span of code."""
    start, in_code, depth = 0, False, 0
    for place, word in enumerate(words, 1):
        if word.isalnum():
            continue
        in_code ^= word.count("`") % 2 == 1
        depth = max(depth + word.count("(") - word.count(")"), 0)
        end = word.rstrip("*\"')”")
        goes_on = (end != word or end.endswith("..")) and "".join(words[place : place + 1])[:1].islower()
        is_open = (in_code or depth or goes_on) and place - start < 60
        if end.endswith(_STOPS) and not (is_open or end.lstrip("(").lower() in _ABBREVIATIONS):
            yield words[start:place]
            start, in_code, depth = place, False, 0
    if start < len(words):
        yield words[start:]


def sentences(markdown: str) -> Iterator[Sentence]:
    heading, in_table = "", False
    for stop in "" if markdown.isascii() else "。！？":
        markdown = markdown.replace(stop, stop + " ")
    for words in _lines(markdown):
        is_header, in_table = not in_table, words[0].startswith("|")
        is_bold = words[0].startswith("**") and words[-1].rstrip(":").endswith("**")
        if in_table:
            cells = filter(None, map(readable, " ".join(words).split("|")))
            if (row := ": ".join(cells)).strip(_MARKUP + " ") and not is_header:
                yield Sentence(row, heading, "row")
        elif _is_hashes(words[0]) or (is_bold and len(words) < 6 and not words[-1].endswith(".**")):
            heading = readable(" ".join(words).lstrip("#")).rstrip(":")
            yield Sentence(heading, heading, "heading")
        else:
            is_item = _is_marker(words[0])
            for sentence in _split(words[is_item:]):
                if (text := readable(" ".join(sentence))).strip(_MARKUP):
                    yield Sentence(text, heading, "item" if is_item else "prose")
