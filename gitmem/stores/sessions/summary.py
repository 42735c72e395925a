"""What a model adds to a session: its one summary, and the notes that wait to go into the bank."""

import re
from typing import NamedTuple

from gitmem.base.records import BULLET
from gitmem.stores.sessions.markdown import NOTE, SUMMARY, SessionText, heading_of

HEADINGS = ("### What changed", "### Decisions", "### Open questions", "### Files")
EMITTED = "## Auto-notes emitted"


class DraftNote(NamedTuple):
    title: str
    body: str


def conforming(summary: str) -> str | None:
    """Return the summary from its first heading on, or None unless its headings are exactly HEADINGS."""
    lines = [line.rstrip() for line in summary.strip().split("\n")]
    if HEADINGS[0] not in lines:
        return None
    start = lines.index(HEADINGS[0])
    headings = [line for line in lines[:start] if line.startswith("### ")]
    headings += [line for line in lines[start:] if re.match("#{1,3} ", line)]
    return "\n".join(lines[start:]) if tuple(headings) == HEADINGS else None


def items_under(summary: str, heading: str) -> list[str]:
    section = summary.partition(f"{heading}\n")[2].partition("\n### ")[0]
    items = (line.strip().lstrip("-* ") for line in section.split("\n"))
    return [item for item in items if item and item.lower().strip("().") != "none"]


def _inert(text: str) -> str:
    """Escape a model's text so that none of its lines can start a section or a turn."""
    return re.sub(rf"(?m)^(?=## |{BULLET})", "\\\\", text.strip())


def _add_section(text: SessionText, section: str) -> None:
    text.blocks[-1] = text.blocks[-1].rstrip("\n") + "\n\n"
    text.blocks.append(section.rstrip("\n") + "\n")


def set_summary(text: SessionText, summary: str) -> None:
    valid = conforming(summary)
    text.blocks = [block for block in text.blocks if heading_of(block) != SUMMARY.lower()] or ["\n"]
    _add_section(text, f"{SUMMARY}\n{_inert(valid or summary)}")
    text.fields["summarized"] = "true"
    text.fields.pop("summary_schema", None)
    if valid:
        text.fields["summary_schema"] = "v2"


def needs_summary(text: SessionText) -> bool:
    return not text.summary or text.fields.get("summarized", "").lower() == "false"


def add_drafts(text: SessionText, drafts: list[DraftNote]) -> None:
    for draft in drafts:
        _add_section(text, f"{NOTE}{draft.title}\n{_inert(draft.body)}")
    text.fields["judged"] = "true"


def drafts_in(text: SessionText) -> list[DraftNote]:
    sections = (block[len(NOTE) :].partition("\n") for block in text.blocks if block.startswith(NOTE))
    return [DraftNote(title.strip(), body.strip()) for title, _, body in sections]


def mark_emitted(text: SessionText, paths: list[str]) -> None:
    """Replace the session's draft notes by the paths of the bank notes that were made from them."""
    text.blocks = [block for block in text.blocks if not heading_of(block).startswith(NOTE.lower())] or ["\n"]
    _add_section(text, "\n".join([EMITTED, *(f"- {path}" for path in paths)]))
