"""Guessing where the lines broke in a reply that the first release stored on one line.

Only spaces become line breaks, and only at markup that leaves little doubt. Code stays on one line.
"""

import re

_LONGEST = 4000  # the first release cut a reply there
_FENCE = r"(?<!\S)```([\w+-]*) (.*?) ```(?!\S)"
_TABLE_RULE = r"(?<=\| )\|(?: ?:?-{3,}:? ?\|)+(?= \|)"
# A code span matches too, so that nothing inside it is taken for a marker.
_MARKER = r"`[^`]*`| (?=(#{2,6}|-|\d\d?\.) \S)"
_TERM_ALONE = r"(?:-|\d+\.) (?:\*\*[^*]*\*\*|`[^`]*`|\S+)(?: \([^()]*\))?"  # a dash after it explains it


def with_line_breaks(text: str) -> str:
    """Return the text with its headings, list items, table rows and code blocks each starting a line."""
    if "\n" in text or len(text) > _LONGEST:
        return text
    pieces = re.split(_FENCE, text)
    lines = _prose(pieces[0])
    for language, code, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        lines += [f"```{language}", code, "```", *_prose(after)]
    return "\n".join(line.strip() for line in lines if line.strip())


def _prose(text: str) -> list[str]:
    lines, position = [], 0
    for rule in re.finditer(_TABLE_RULE, text):
        row = rf"\|(?:[^|]*\|){{{rule[0].count('|') - 1}}}"
        # The header is found by reading backwards from the rule.
        if header := re.match(row, text[position : rule.start() - 1][::-1]):
            start = rule.start() - 1 - header.end()
            lines += [*_items(text[position:start]), header[0][::-1], rule[0]]
            position = rule.end()
            while following := re.compile(f" {row}").match(text, position):
                lines.append(following[0])
                position = following.end()
    return [*lines, *_items(text[position:])]


def _items(text: str) -> list[str]:
    lines, start, number = [], 0, 0
    for found in re.finditer(_MARKER, text):
        if not (marker := found[1]):
            continue
        line, following = text[start : found.start()].strip(), text[found.end() + len(marker) + 1 :][:2]
        is_introduced = line.endswith((":", ":**"))
        if marker == "-":
            goes_on = line.startswith("- ") and not following[0].islower() and " - " not in line
            breaks = is_introduced or ((goes_on or following == "**") and not re.fullmatch(_TERM_ALONE, line))
        elif marker.endswith("."):
            starts_list = marker == "1." and (is_introduced or following == "**")
            breaks = starts_list or (number > 0 and marker == f"{number + 1}.")
            number = int(marker[:-1]) if breaks else number
            breaks = breaks and bool(line.strip("#"))  # a heading may have a number
        else:
            breaks = True
        if breaks:
            lines.append(line)
            start = found.end()
    return [*lines, text[start:]]
