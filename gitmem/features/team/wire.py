"""A session as it travels: what is left out before it goes, and what is checked when it comes."""

import os
import re
from typing import Any

from gitmem.base.sanitize import sanitize
from gitmem.base.text import clip, one_line
from gitmem.base.workspace import Workspace
from gitmem.stores.links.work import as_prints, ordered_lines
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.redaction import with_request_redacted
from gitmem.stores.sessions.session import FileLines, Session, TurnEntry
from gitmem.stores.sessions.turns import number_of

FORMAT = "1"
FILE_LIMIT = 8 * 1024 * 1024
_FIELDS = ("session_id", "started", "branch", "turns", "summarized", "summary_schema", "title")
_AFTER_OPTION = r"(?<=(?<![\w-])-[A-Za-z])"  # as in -I/home/...
_ANY_HOME = rf"(?:(?<![\w.-])|{_AFTER_OPTION})(?:/home|/Users|/mnt/[a-z]/Users)/[^/\s\"'`]+"


def for_others(workspace: Workspace, text: str) -> str:
    """Return the text with no path that names a person's home, and redacted whatever the settings say."""
    for folder, short in ((str(workspace.root), "."), (os.path.expanduser("~"), "~")):
        if len(folder) > 1:
            # Claude Code also spells folders with dashes.
            spellings = f"{re.escape(folder)}|{re.sub(r'[^A-Za-z0-9]', '-', folder)}"
            text = re.sub(rf"(?:(?<![\w.])|{_AFTER_OPTION}(?=/))(?:{spellings})(?![\w.])", short, text)
    return sanitize(re.sub(_ANY_HOME, "~", text))


def _hashes(listed: Any) -> list[str]:
    return [f"{int(item, 16) & 0xFFFFFFFF:08x}" for item in listed]


def _time(when: Any) -> float:
    return float(when) if 0 < float(when) < 2**33 else 1.0


def _file_lines(lines: FileLines) -> FileLines:
    added, removed = _hashes(lines["added"]), _hashes(lines["removed"])
    checked = FileLines(first=_time(lines["first"]), last=_time(lines["last"]), added=added, removed=removed)
    if ordered := ordered_lines(lines):
        checked["prints"] = as_prints(*ordered)
    return checked


def _stripped(session: Session, text: str, home: str) -> Session:
    """Return a session with only the public text and its line hashes. Every value is checked and rebuilt."""
    public = SessionText.parse(text)
    ledger = session.ledger
    agent, author = one_line(str(ledger["agent"]))[:20], clip(one_line(str(ledger["author"])), 80)
    bare = Session.new(session.key, agent, author, home, True)
    public.fields = {name: public.fields[name] for name in _FIELDS if name in public.fields}
    bare.text = public
    shown = set(map(number_of, public.turns)) - {0}
    for entry in ledger["turns"].values():
        if entry["number"] in shown:
            files = {_hashes([path])[0]: _file_lines(lines) for path, lines in entry["files"].items()}
            commits = [commit for commit in entry["commits"] if re.fullmatch(r"[0-9a-f]{7,64}", commit)]
            turn = TurnEntry(number=int(entry["number"]), seen="", files=files, commits=commits)
            bare.ledger["turns"][str(turn["number"])] = turn
    return bare


def outgoing(workspace: Workspace, session: Session) -> bytes:
    public = session.text.public()
    public.blocks = [with_request_redacted(block) for block in public.blocks]
    text = for_others(workspace, public.render())
    bare = _stripped(session, text, home="")
    if len(bare.encode().encode()) > FILE_LIMIT:  # the line hashes alone still give most links
        for entry in bare.ledger["turns"].values():
            for lines in entry["files"].values():
                lines.pop("prints", None)
    return bare.encode().encode()


def incoming(key: str, content: bytes, clone: str) -> Session | None:
    """Return the checked session, or None if the content is not a whole session."""
    try:
        session = Session.decode(key, content.decode())
        return _stripped(session, sanitize(session.text.public().render()), home=clone)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError):
        return None
