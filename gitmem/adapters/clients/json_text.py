"""Changing a JSON text in place, so that its layout and comments stay."""

import json
import re
from typing import Any, NamedTuple

_STRING = r'("(?:[^"\\]|\\.)*+")'
_STRING_OR_COMMENT = rf"(?s){_STRING}|//[^\r\n]*|/\*.*?\*/"
_GAP = re.compile(r"[\s,:]*")
_read_value = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: Any  # its place, in a list
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """Return the text with spaces for its comments, so that everything else keeps its place."""
    return re.sub(_STRING_OR_COMMENT, lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def without_last_commas(text: str) -> str:
    """Do the same for each comma before a closing bracket, in a text that has no comments."""
    return re.sub(rf"(?s){_STRING}|,(?=\s*[\]}}])", lambda found: found[1] or " ", text)


def _next(bare: str, place: int) -> int:
    return gap.end() if (gap := _GAP.match(bare, place)) else place


def _members(bare: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    place = opening + 1
    while bare[start := _next(bare, place)] not in "]}":
        key, place = _read_value(bare, start) if bare[opening] == "{" else (len(members), start)
        value_start = _next(bare, place)
        place = _read_value(bare, value_start)[1]
        members.append(_Member(key, start, value_start, place))
    return members


def _margin(text: str, place: int) -> str:
    line = text[text.rfind("\n", 0, place) + 1 : place]
    return line[: len(line) - len(line.lstrip())]


class _Edit:
    """An edit takes the text one step towards the wanted value. `bare` is the text as strict JSON."""

    def __init__(self, text: str) -> None:
        self.text, self.uncommented = text, without_comments(text)
        self.bare = without_last_commas(self.uncommented)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        self.indent = found[1] if (found := re.search(r'\n([ \t]+)"', self.bare)) else "  "

    def _spelled(self, value: Any, margin: str) -> str:
        return json.dumps(value, indent=self.indent, ensure_ascii=False).replace("\n", self.newline + margin)

    def step(self, start: int, wanted: Any) -> str:
        old, end = _read_value(self.bare, start)
        if type(old) is not type(wanted) or not isinstance(old, dict | list):
            return self.text[:start] + self._spelled(wanted, _margin(self.bare, start)) + self.text[end:]
        members, is_object = _members(self.bare, start), isinstance(old, dict)
        new = wanted if is_object else dict(enumerate(wanted))
        for member in {member.key: member for member in members}.values():
            if member.key not in new or [old[member.key]] != [new[member.key]]:
                if is_object and member.key in new:
                    return self.step(member.value_start, new[member.key])
                return self._without(member, members)
        key = next(key for key in new if key not in {member.key for member in members})
        name = f"{json.dumps(key, ensure_ascii=False)}: " if is_object else ""
        return self._with(name, new[key], members, start, end - 1)

    def _has_comma(self, member: _Member) -> bool:
        return self.uncommented[member.end :].lstrip().startswith(",")

    def _without(self, member: _Member, members: list[_Member]) -> str:
        text, start, end = self.text, len(self.text[: member.start].rstrip()), member.end
        if self.bare[start - 1] == " ":  # a comment, which needs its line's end
            start = start if re.match(r",?\r?\n", text[end:]) else member.start
        if self._has_comma(member):
            comma = self.uncommented.index(",", end)
            return text[:start] + text[end:comma] + text[comma + 1 :]
        if len(members) > 1:
            comma = self.bare.rindex(",", 0, member.start)
            return text[:comma] + text[comma + 1 : start] + text[end:]
        return text[:start] + (text[end:].lstrip() if self.bare[start - 1] in "[{" else text[end:])

    def _with(self, name: str, value: Any, members: list[_Member], opening: int, closing: int) -> str:
        text, outer = self.text, _margin(self.bare, opening)
        place, margin = len(text[:closing].rstrip()), outer + self.indent
        added = self.newline + margin + name + self._spelled(value, margin)
        if not members:
            return text[:place] + added + self.newline + outer + text[closing:]
        if self._has_comma(members[-1]):
            return f"{text[:place]}{added},{text[place:]}"
        return f"{text[: members[-1].end]},{text[members[-1].end : place]}{added}{text[place:]}"


def rewritten(text: str, wanted: Any) -> str:
    while json.loads((edit := _Edit(text)).bare) != wanted:
        text = edit.step(_next(edit.bare, 0), wanted)
    return text
