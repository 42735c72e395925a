"""The bank's notes and plans, as search sees them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitmem.base import files, frontmatter, layout, skipped
from gitmem.base.private import private_spans
from gitmem.base.records import SUPERSEDED, Document, Entry, Part
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import REDACT_SECRETS
from gitmem.base.text import parse_time, printable, short_code
from gitmem.base.workspace import Workspace, Worktree
from gitmem.stores.bank.textfile import TextFile, bank_file

ARCHIVE = f"{layout.NOTES}/archive/"
_DAY = 86400
_ITEM_START = r"\n(?=[-*+] |\d+\. )|\n\s*\n"
_LONE_MARKER = r"(?m)^\W*?\[SUPERSEDED[^\]\n]*\]\W*?$"
_TWO_WORDS = r"[^\s\d,] [^\W\d]"


class Note(NamedTuple):
    path: str  # within the bank
    header: str
    body: str  # redacted, with no private text
    when: float
    has_private: bool

    @property
    def fields(self) -> dict[str, str]:
        from gitmem.stores.bank.yaml_header import read_fields  # too slow for a hook to load

        return read_fields(self.header)

    @property
    def title(self) -> str:
        heading = re.search(r"(?m)^# +(.+)", self.body)
        return heading[1].strip() if heading else self.path.rpartition("/")[2][:-3]


def note_stamps(worktree: Worktree) -> dict[str, str]:
    folder = worktree.in_bank(layout.NOTES)
    return files.markdown_stamps(folder, f"{layout.NOTES}/") if folder else {}


def read_note(workspace: Workspace, path: str) -> Note:
    file = bank_file(workspace.worktree, path)
    text = printable(files.read_text(file))
    header, body = frontmatter.split_header(sanitize(text, workspace.settings[REDACT_SECRETS]))
    if path.startswith(f"{layout.PLANS}/"):
        body = without_comments(body)
    return Note(path, header, body.strip(), dated(file.name, file.stat().st_mtime), bool(private_spans(text)))


def dated(name: str, written: float) -> float:
    """Return the date in a name, or else the file's time, which a fresh clone sets to today."""
    named = re.search(r"(\d{4}-\d\d-\d\d)(?:_(\d\d)-?(\d\d))?", name)
    when = parse_time("{}T{}:{}".format(*named.groups("00"))) if named else None
    return when if when and when <= written + _DAY else written  # no time zone explains a date further ahead


def without_comments(text: str) -> str:
    """Remove HTML comments, which hold a template's hints and the markers of tools."""
    return re.sub(r"(?s)<!--(?:(?!<!--).)*?-->", "", text)


def id_of(key: str) -> str:
    return f"note.{short_code(key, 7)}"


def read_notes(workspace: Workspace, paths: Iterable[str]) -> Iterator[Note]:
    """Yield the notes at these paths, except any that is not UTF-8."""
    for path in paths:
        with skipped.if_unreadable():
            yield read_note(workspace, path)


def parts_of(note: Note) -> Iterator[Part]:
    """Yield the note's current text as one part, and each superseded section or item as another."""
    top, *sections = re.split(r"(?m)^(?=##+ )", note.body)
    ends_marked = re.match(_LONE_MARKER, note.body.rpartition("\n")[2]) and len(sections) < 2
    fields = note.fields if note.header else {}
    tags = fields.pop("tags", "")
    # A title or a description is the author's text. One word, such as a type or a date, is bookkeeping.
    prose = [value for name, value in fields.items() if name == "title" or re.search(_TWO_WORDS, value)]
    heading = f"{note.title} {tags.strip('[]').replace('session-memory', '')}".strip()
    if ends_marked or SUPERSEDED in note.title or re.search(_LONE_MARKER, top):
        yield Part("", note.when, heading, note.body, superseded=True)
        return
    live: list[str] = []
    old: list[str] = []
    for section in (re.sub(r"(?m)^# .*", "", top, count=1), *sections, *prose):
        whole = re.search(_LONE_MARKER, section) or re.match(rf"#.*{re.escape(SUPERSEDED)}", section)
        for item in [section] if whole else re.split(_ITEM_START, section):
            if SUPERSEDED in item:
                old.append(item.strip())
            else:
                live.append(item.strip())
    if any(item and not item.startswith("#") for item in live) or not old:
        yield Part("", note.when, heading, "\n".join(filter(None, live)))
        for item in dict.fromkeys(old):
            yield Part(short_code(item, 4), note.when, body=item, superseded=True)
    else:
        yield Part("", note.when, heading, note.body, superseded=True)


def document(note: Note, worktree: Worktree, stamp: str) -> Document:
    entry = Entry(
        id_of(note.path), "note", note.path, note.when, note.path,
        title=note.title, worktree=worktree.name,
    )  # fmt: skip
    return Document(entry, tuple(parts_of(note)), stamp)


def slug_of(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:50].strip("-") or "note"


def add_note(worktree: Worktree, stem: str, text: str) -> str:
    """Write a new note and return its path. Writing the same note again gives the first one's path."""
    lines = text.rstrip("\n").split("\n")
    for name in files.numbered_names(f"{layout.NOTES}/{stem}"):
        with skipped.if_unreadable():
            if (file := TextFile(worktree, name)).lines in ([], lines):
                break
    file.replace(0, len(file.lines), lines)
    file.save()
    return file.name
