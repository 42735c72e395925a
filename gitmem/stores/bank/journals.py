"""The entries of lessons.md and progress.md, as search sees them: each is like a small note."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.base import files, layout
from gitmem.base.private import PRIVATE, hide_private
from gitmem.base.records import Document
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import REDACT_SECRETS
from gitmem.base.text import checksum, clip, printable
from gitmem.base.workspace import Workspace
from gitmem.stores.bank import notes
from gitmem.stores.bank.textfile import bank_file, with_fences

# Memory Bank's consolidate knows a stub by these exact words.
STUB_BULLETS = (
    "- Session ended without an explicit /mb done",
    "- Summary auto-captured to session/ (searchable via /mb recall); core files were not actualized",
)
_DATE = r"\d{4}-\d\d-\d\d"
_SESSION = r" *\(session ([\w.-]{1,8})\)"
_BOILERPLATE = ("---", PRIVATE, *STUB_BULLETS)
_RECAP_MARK = "*Recap of the auto-captured session "
_TITLE_CHARS = 80


class JournalEntry(NamedTuple):
    """An entry without its private text. It is not yet redacted, which is the slow part."""

    file: str
    heading: str  # empty for an item or paragraph that stands under the file's title alone
    text: str
    date: str

    @property
    def stamp(self) -> str:
        return checksum(f"{self.date}\n{self.heading}\n{self.text}")


def _sections(text: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each heading line of the first three levels, with the lines up to the next."""
    heading, lines = "# ", list[str]()
    for line, is_code in with_fences(text.split("\n")):
        if not is_code and line.startswith(("# ", "## ", "### ")):
            yield heading, lines
            heading, lines = line, []
        elif line.strip() not in _BOILERPLATE and not line.startswith(_RECAP_MARK):
            lines.append(line)
    yield heading, lines


def _entries(file: str, text: str) -> Iterator[JournalEntry]:
    section_date = ""
    for line, lines in _sections(text):
        marks, _, heading = line.partition(" ")
        date = found[0] if (found := re.search(_DATE, heading)) else ""
        if marks != "###":
            section_date = date
        body = "\n".join(lines).strip()
        if marks == "#":
            items = re.split(r"\n(?=[-*+] |\d+\. )", body) if body else []
            yield from (JournalEntry(file, "", item.strip(), date) for item in items)
        elif body or (file == layout.LESSONS and (marks == "###" or heading.startswith("L-"))):
            yield JournalEntry(file, heading.strip(), body, date or section_date)  # a lesson may be one line


def read_journal(workspace: Workspace, file: str) -> dict[str, JournalEntry]:
    """Return the entries by key, in the file's order. A key stays for as long as the heading does."""
    text = hide_private(printable(files.read_text(bank_file(workspace.worktree, file))))
    found: dict[str, JournalEntry] = {}
    ids: set[str] = set()
    repeats: dict[str, int] = {}
    for entry in _entries(file, notes.without_comments(text)):
        name = checksum(f"{entry.date}{entry.heading or entry.text}")
        while True:  # until no other entry has the id
            repeats[name] = repeats.get(name, 0) + 1
            key = f"{file}#{name}.{repeats[name]}"
            if (entry_id := notes.id_of(key)) not in ids:
                break
        ids.add(entry_id)
        found[key] = entry
    return found


def as_note(workspace: Workspace, key: str, entry: JournalEntry) -> notes.Note:
    redacts = workspace.settings[REDACT_SECRETS]
    text, heading = sanitize(entry.text, redacts), re.sub(_SESSION, "", sanitize(entry.heading, redacts))
    title = heading or clip(text.lstrip("-*+ ").partition("\n")[0], _TITLE_CHARS)
    when = notes.dated(entry.date, (workspace.worktree.bank / entry.file).stat().st_mtime)
    return notes.Note(key, "", f"# {title}\n{text}".strip(), when, has_private=False)


def document(workspace: Workspace, key: str, entry: JournalEntry) -> Document:
    made = notes.document(as_note(workspace, key, entry), workspace.worktree, entry.stamp)
    session = re.search(_SESSION, entry.heading)
    listed = made.entry._replace(source=entry.file, retells=session[1] if session else "")
    return made._replace(entry=listed)
