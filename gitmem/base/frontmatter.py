"""The header between `---` lines at the top of a Markdown file, and a quick reader for its fields."""

import re

_FIELD = r"""\s*(?:\{|["']?\w[\w ./-]{0,40}["']? *:(?!//))"""


def header_end(lines: list[str]) -> int:
    """Return the number of lines that the header of a note or plan takes, or 0 if it has none.

    A `---` is also Markdown's rule, so the lines between two of them are a header only if they are fields.
    """
    start = next((row for row, line in enumerate(lines) if line.strip()), None)
    if start is None or lines[start].strip() != "---":
        return 0
    nested = " " * (lines[start].index("-") + 2)  # a rule that is indented this far is inside a field
    for row, line in enumerate(lines[start + 1 :], start + 1):
        if line.strip() in ("---", "...") and not line.startswith(nested):
            return row + 1 if _are_fields(lines[start + 1 : row]) else 0
    return 0


def _are_fields(lines: list[str]) -> bool:
    """Tell whether each paragraph starts a field or goes on with one. The YAML need not be valid."""
    previous, starts_paragraph = "", True
    for line in lines:
        if not line.strip():
            starts_paragraph = True
        elif not line.lstrip().startswith("#"):
            is_item = line.startswith("- ") and (previous.endswith(":") or previous.startswith("- "))
            goes_on = is_item or (previous and line[0].isspace())
            if starts_paragraph and not (goes_on or re.match(_FIELD, line)):
                return False
            previous, starts_paragraph = line.strip(), False
    return bool(previous) or not "".join(lines).strip()  # `#` lines alone are headings, not comments


def split_header(text: str) -> tuple[str, str]:
    """Return the header and the body of a note or plan. With no header, all of it is body."""
    lines = text.split("\n")
    end = header_end(lines)
    return "\n".join(lines[:end]).strip().partition("\n")[2].rpartition("\n")[0], "\n".join(lines[end:])


def simple_fields(header: str) -> dict[str, str]:
    """Return each `key: value` line, split at its first colon. Session headers have this form, not YAML."""
    items: dict[str, list[str]] = {}
    key = ""
    for line in header.split("\n"):
        if line.lstrip().startswith("- ") and key:
            items[key].append(line.strip()[2:])
        elif ":" in line:
            name, _, value = line.partition(":")
            key = name.strip().lower()
            items[key] = [value.strip()]
    return {key: ", ".join(filter(None, values)) for key, values in items.items()}


def split(text: str) -> tuple[dict[str, str], str]:
    """Return a session file's fields and its body. Its header is whatever stands between the two rules."""
    lines = text.lstrip().split("\n")
    end = next((place for place, line in enumerate(lines) if place and line.strip() == "---"), None)
    if lines[0].strip() != "---" or end is None:
        return {}, text
    return simple_fields("\n".join(lines[1:end])), "\n".join(lines[end + 1 :])


def join(fields: dict[str, str], body: str) -> str:
    header = "".join(f"{key}: {value}".rstrip() + "\n" for key, value in fields.items())
    return f"---\n{header}---\n{body}"
