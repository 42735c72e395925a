"""A session as it travels: what is left out before it goes, and what is checked when it comes."""

import hashlib
import os
import re

from gitmem.base.sanitize import sanitize
from gitmem.base.text import clip, one_line
from gitmem.base.workspace import Workspace
from gitmem.stores.links.work import checked_hashes, checked_lines
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.redaction import with_request_redacted
from gitmem.stores.sessions.session import Session, TurnEntry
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


def owner_mark(workspace: Workspace, key: str) -> str:
    """Return what tells this user's session from a namesake's, or "" if git knows no email address."""
    address = workspace.settings.config.get("user.email", "").strip().lower()
    return hashlib.sha256(f"{key} {address}".encode(errors="replace")).hexdigest()[:16] if address else ""


def has_name(workspace: Workspace, session: Session) -> bool:
    """Tell whether a session's author is called as this user is."""
    names = {clip(one_line(name), 80).casefold() for name in (workspace.author, session.ledger["author"])}
    return len(names) == 1 and bool(workspace.author)


def _stripped(session: Session, text: str, home: str) -> Session:
    """Return a session with only the public text and its line hashes. Every value is checked and rebuilt."""
    public = SessionText.parse(text)
    ledger = session.ledger
    agent, author = one_line(str(ledger["agent"]))[:20], clip(one_line(str(ledger["author"])), 80)
    bare = Session.new(session.key, agent, author, home, True)
    public.fields = {name: public.fields[name] for name in _FIELDS if name in public.fields}
    bare.text = public
    if owner := ledger.get("owner"):
        bare.ledger["owner"] = one_line(str(owner))[:16]
    shown = set(map(number_of, public.turns)) - {0}
    for entry in ledger["turns"].values():
        if entry["number"] in shown:
            files = {
                checked_hashes([path])[0]: checked_lines(lines) for path, lines in entry["files"].items()
            }
            commits = [commit for commit in entry["commits"] if re.fullmatch(r"[0-9a-f]{7,64}", commit)]
            turn = TurnEntry(number=int(entry["number"]), seen="", files=files, commits=commits)
            bare.ledger["turns"][str(turn["number"])] = turn
    return bare


def outgoing(workspace: Workspace, session: Session) -> bytes:
    public = session.text.public()
    public.blocks = [with_request_redacted(block) for block in public.blocks]
    text = for_others(workspace, public.render())
    bare = _stripped(session, text, home="")
    if has_name(workspace, session) and (owner := owner_mark(workspace, session.key)):
        bare.ledger["owner"] = owner
    if len(bare.encode().encode()) > FILE_LIMIT:  # the line hashes alone still give most links
        for entry in bare.ledger["turns"].values():
            for lines in entry["files"].values():
                lines.pop("prints", None)
    return bare.encode().encode()


def says_the_same(key: str, one: bytes, other: bytes) -> bool:
    """Tell whether two published versions have the same text, whatever their ledgers."""
    first, second = (incoming(key, content, "") for content in (one, other))
    return bool(first and second and first.text.render() == second.text.render())


def incoming(key: str, content: bytes, clone: str) -> Session | None:
    """Return the checked session, or None if the content is not a whole session."""
    try:
        session = Session.decode(key, content.decode())
        return _stripped(session, sanitize(session.text.public().render()), home=clone)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError):
        return None
