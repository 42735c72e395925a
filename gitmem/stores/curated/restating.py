"""Whether a Markdown text already says a fact.

A wrong yes keeps the fact from a chat, so the test is strict. The text needs each of the fact's sentences
word for word and in order, apart from markup and a few words that carry no meaning. And nothing around the
sentence, be it a heading, a list's lead-in or a neighbour, may deny it or tie it to a condition.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from gitmem.base.markdown import prose_lines
from gitmem.stores.curated.topics import CRAFT

Words = tuple[str, ...]

_MARKUP = "*_`\"'“”‘()[],.;:!"
_FILLER = {"", "-", "—", "–", "a", "an", "the", "please", "always"}
_DENIALS = {"never", "don't", "dont"}  # all are read as "not"
_OPENERS = {"we", "you", "must", "should", "do"}  # as in "You must use" and "We do not use"
# In a heading, a lead-in or a label, these deny what follows or limit it.
_DOUBTING = """not no don'ts donts avoid stop bad wrong incorrect forbidden prohibited banned disallowed
    mistake mistakes anti-pattern anti-patterns antipatterns myths rejected ignore old former formerly
    previous previously legacy obsolete outdated deprecated superseded removed retired archive archived
    example examples proposed proposal ideas if when unless except until only ❌ 🚫 ✗ не никогда"""
_DOUBTS = set(_DOUBTING.split())
_PLACES = {"for", "in", "on", "under", "inside", "during", "before", "after"}  # a lead-in's condition
_WHOLE_PROJECT = {"repo", "repository", "project", "codebase"}
# In the rest of a list item or paragraph, these take the sentence back.
_RETRACTING = """but however except exception unless until only longer anymore obsolete outdated deprecated
    superseded ignore wrong formerly previously old"""
_RETRACTIONS = set(_RETRACTING.split())
_LABELS = {"important", "note", "rule", "critical", "reminder", "remember", "convention", "style", "tooling"}
# What may follow the fact in its sentence: a reason, or the alternative that it rules out.
_SEQUEL = r"(?i),? (?=because |instead of |rather than )|, (?=since |not |never )| [—–-] |; | \("


class _Block(NamedTuple):
    """A heading, a list item or a paragraph."""

    line: int  # counted from 1
    text: str
    above: tuple[str, ...]  # the headings and lead-ins that it stands under


def _words(text: str) -> Words:
    found: list[str] = []
    plain = text.replace("’", "'").replace(" instead of ", " not ").replace(" rather than ", " not ")
    for piece in plain.split():
        word = piece.lstrip(_MARKUP.replace(".", "").replace("!", "")).rstrip(_MARKUP)  # keeps ".env", "!="
        word = word if word.startswith("-") else word.casefold()  # -d is not -D
        if word == "always" and found[-1:] == ["not"]:
            found.append(word)
        elif word not in _FILLER or (word == "a" and piece.strip(_MARKUP) == "A" and found):  # "plan A"
            found.append("not" if word in _DENIALS else word)
    while found[1:] and found[0] in _OPENERS:
        del found[0]
    return tuple(found)


def sentences_of(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)[*_]*\s+", text)


def _may_lead_in(paragraph: str) -> bool:
    last = sentences_of(paragraph)[-1]
    return not last.endswith((".", "!", "?")) or bool({"these", "following", "below"} & set(_words(last)))


def _blocks(text: str) -> Iterator[_Block]:
    # Each outer block has a rank, and holds until one of the same or a lower rank comes.
    outer: list[tuple[int, str]] = []
    start, rank, lines = 0, 0, list[str]()
    for number, line in enumerate([*prose_lines(text), ""], 1):
        bare = line.strip()
        mark = re.match(r"(#{1,6}|[-*+•]|\d{1,9}[.)])\s+(?:\[[ x]\] )?|</?\w+>$", bare)
        if lines and len(bare) > 2 and not bare.strip("=-") and rank == 7:  # it underlines a heading
            rank, bare = 1 if bare[0] == "=" else 2, ""
        if lines and (mark or not bare or rank < 7):
            block = " ".join(lines)
            # A paragraph after a lead-in still belongs to it. After the lead-in's list, it does not.
            led = rank == 7 and outer and outer[-1][0] == 7 and outer[-1][1].endswith(":")
            outer = outer if led else [each for each in outer if each[0] < rank]
            yield _Block(start, block, tuple(title for _, title in outer))
            if rank != 7 or _may_lead_in(block):
                outer.append((rank, block.rstrip("*_")))
            lines = []
        if bare and not lines:
            start, indent = number, len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
            kind = (mark[1] or "") if mark else ""
            rank = len(kind) if kind[:1] == "#" else 8 + indent if kind or indent > 1 else 7
        if bare := bare[mark.end() :] if mark else bare:
            lines.append(bare)


def _casts_doubt(title: str) -> bool:
    words = set(_words(sentences_of(title)[-1].replace("/", " ")))
    is_condition = title.endswith(":") or _words(title)[:1] in [(word,) for word in _PLACES]
    return bool(words & _DOUBTS or (is_condition and words & _PLACES and not words & _WHOLE_PROJECT))


def _readings(sentence: str) -> Iterator[Words]:
    """Yield what a sentence asserts: all of it, and its core without a label before or a reason after."""
    forms = [sentence]
    label, colon, rest = sentence.partition(":")
    named = _words(label)
    is_topic = 0 < len(named) <= 2 and (named[0] in _LABELS or re.match(CRAFT, named[0]))
    if colon and is_topic and not _DOUBTS.intersection(named):
        forms.append(rest)
    if link := re.match(r"\[([^]]*)\]\([^)]*\)(?: [—–-]|:) (.*)", sentence):  # a line of auto memory's index
        for part, rest in ((link[1], link[2]), (link[2], link[1])):
            forms += [] if (_RETRACTIONS | _DOUBTS).intersection(_words(rest)) - set(_words(part)) else [part]
    for form in forms:
        yield _words(form)
        for sequel in re.finditer(_SEQUEL, form):
            after = _words(f" {form[sequel.end() :]}")
            is_reason = after[:1] in (("because",), ("since",), ("it",), ("it's",), ("they",), ("see",))
            is_rival = len(after) <= 4 and after[:1] == ("not",) and after[1:]
            if (is_reason or is_rival) and not (_RETRACTIONS | _PLACES | {"if", "when", "always"}) & set(
                after
            ):
                yield _words(form[: sequel.start()])


def _asserts(block: _Block, wanted: Words) -> bool:
    if "~~" in block.text or block.text.startswith((">", "|")):
        return False
    sentences = sentences_of(block.text)
    for place, sentence in enumerate(sentences):
        if wanted in _readings(sentence):
            others = _words(" ".join(sentences[:place] + sentences[place + 1 :]))
            if not _RETRACTIONS.intersection(others):
                return True
    return False


class Document:
    """A Markdown text. It is parsed only if it has all the words of a fact, which few do."""

    def __init__(self, text: str) -> None:
        self._text, self._folded = text, text.replace("’", "'").casefold()

    @cached_property
    def blocks(self) -> list[_Block]:
        return list(_blocks(self._text))

    def _line_with(self, wanted: Words, whole: Words) -> int:
        needed = [word.casefold() for word in wanted if word != "not"]
        for block in self.blocks if all(word in self._folded for word in needed) else ():
            folded = block.text.replace("’", "'").casefold()
            if all(word in folded for word in needed) and not any(map(_casts_doubt, block.above)):
                is_whole = _words(block.text) == whole and "~~" not in block.text
                if is_whole or _asserts(block, wanted):
                    return block.line
        return 0

    def line_of(self, fact: str) -> int:
        """Return the number of the line where the text says the fact, or 0 if it does not say all of it."""
        whole, first = _words(fact), 0
        for wanted in filter(None, map(_words, sentences_of(fact))):
            if not (line := self._line_with(wanted, whole)):
                return 0
            first = first or line
        return first
