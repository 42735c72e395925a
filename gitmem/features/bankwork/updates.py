"""`update` and `done`: bringing the tracked bank in step with git and the sessions. Neither calls a model."""

import re
import time
from typing import NamedTuple

from gitmem.adapters.clients.table import calling_session
from gitmem.adapters.git.command import Git
from gitmem.base import layout
from gitmem.base.layout import BANK
from gitmem.base.records import Entry
from gitmem.base.sanitize import sanitize
from gitmem.base.text import clip, local_time, one_line, parse_time, utc_time
from gitmem.features.bankwork.deferred import Written, bank_lock, write_deferred
from gitmem.features.bankwork.recap import as_bullets, plain_account
from gitmem.features.capture.recording import record_open_chat
from gitmem.stores.bank import catalog, plans
from gitmem.stores.bank.managed import ACTIVITY, DONE, OPEN, PLANS, Block
from gitmem.stores.bank.progress import Progress, session_entry
from gitmem.stores.bank.textfile import TextFile
from gitmem.stores.index.index import Filters
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.ids import session_key
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.summary import HEADINGS, items_under
from gitmem.stores.sessions.turns import Turn

SHOWN = 5
RECENT_DONE = 10
OPEN_ITEMS = 20
_LOOKED_AT = 200
_THROUGH = r"<!-- through (\S+) -->"


class Updated(NamedTuple):
    files: list[str]
    written: Written


def _inert(text: str, width: int = 120) -> str:
    """Text for a tracked file: one line that opens no comment, link or code span."""
    return (
        clip(one_line(sanitize(text)), width).replace("<!--", "<! --").replace("`", "").replace("](", "] (")
    )


def _own_sessions(writer: Writer, limit: int, since: float | None = None) -> list[tuple[Entry, Session]]:
    """Those of this worktree, or of one that is gone; newest first."""
    here = writer.workspace.worktree.name
    entries = writer.with_index(lambda index: index.latest(here, _LOOKED_AT, Filters(since=since), "session"))
    found: list[tuple[Entry, Session]] = []
    for entry in entries:
        if len(found) < limit and (session := writer.load(entry.key)):
            home = session.ledger["home"]
            found += [(entry, session)] if home == here or home not in writer.copies else []
    return found


def _activity(writer: Writer) -> list[str]:
    git = Git(writer.workspace.worktree)
    commits = [f"- {name} {_inert(subject)}" for name, subject in git.latest_commits(SHOWN, without=BANK)]
    sessions = [
        f"- {local_time(entry.when, '%Y-%m-%d')} {entry.id}: {_inert(entry.title)}"
        for entry, _ in _own_sessions(writer, SHOWN)
    ]
    lists = (("Commits", commits), ("Sessions", sessions))
    return [
        f"Branch: {git.branch()}",
        *(line for name, items in lists if items for line in ("", f"{name}:", *items)),
    ]


def _plan_lines(writer: Writer, listed: list[str]) -> list[str]:
    """The listed lines, less those of plans that are over, plus the plans that they lack."""
    active = plans.unfinished_paths(writer.workspace.worktree)
    kept = [line for line in listed if "plans/" not in line or any(path in line for path in active)]
    return kept + [f"- [{path}]({path})" for path in active if not any(path in line for line in kept)]


def _left_open(entry: Entry, session: Session) -> list[str]:
    text = session.text.public()
    items = items_under(text.summary, HEADINGS[2])
    last = Turn.parse(text.turns[-1]) if text.turns else None
    if (
        last
        and not text.summary
        and last.texts("turn")
        and (last.texts("stopped") or not last.texts("reply"))
    ):
        items = [f'Unfinished: "{last.request}"']
    return [f"- ⬜ {_inert(item, 200)} (session {entry.key[:8]})" for item in items]


def _open_items(writer: Writer, listed: list[str]) -> list[str]:
    """Each session adds its items once, so one that the user ticked or removed stays so."""
    through = parse_time(max(re.findall(_THROUGH, "\n".join(listed)), default="")) or 0
    items = [line for line in listed if not re.match(_THROUGH, line)]
    busy = calling_session()
    new = [pair for pair in _own_sessions(writer, _LOOKED_AT, through + 1) if pair[0].key != busy]
    known = {line[4:] for line in items}
    added = [item for pair in reversed(new) for item in _left_open(*pair) if item[4:] not in known][
        -OPEN_ITEMS:
    ]
    return [*items, *added, f"<!-- through {utc_time(new[0][0].when)} -->"] if added else listed


def _refresh_core_files(writer: Writer, done: str) -> list[str]:
    """Everything is worked out before anything is saved, so a malformed block stops it all."""
    status, checklist, roadmap = (
        TextFile(writer.workspace.worktree, name)
        for name in (layout.STATUS, layout.CHECKLIST, layout.ROADMAP)
    )
    Block(status, ACTIVITY).set(_activity(writer))
    for block in (Block(status, PLANS), Block(roadmap, PLANS)):
        if block.exists:
            block.set(_plan_lines(writer, block.lines))
    finished = Block(status, DONE)
    if done and (line := f"- {local_time(time.time(), '%Y-%m-%d')} — {done}") not in finished.lines:
        finished.set([line, *finished.lines][:RECENT_DONE])
    items = Block(checklist, OPEN)
    items.set(_open_items(writer, items.lines))
    return [file.name for file in (status, checklist, roadmap) if file.save()]


def _update(writer: Writer, done: str = "") -> Updated:
    changed = _refresh_core_files(writer, done)
    written = write_deferred(writer)
    return Updated(changed + [layout.CATALOG] * catalog.rebuild(writer.workspace), written)


def update(writer: Writer) -> Updated:
    with bank_lock(writer.workspace):
        Progress(writer.workspace.worktree).require()
        return _update(writer)


def _record(writer: Writer, key: str, title: str, bullets: list[str]) -> Updated:
    worktree = writer.workspace.worktree
    with bank_lock(writer.workspace):
        Progress(worktree).require()
        updated = _update(writer, title)
        lines = session_entry(title, key, bullets) if key else [f"### {title}", *bullets]
        progress = Progress(worktree)
        if key and (stub := progress.stub_of(key)):
            progress.replace(stub, lines)
        elif not any(topic.lines == lines for topic in progress.topics()):
            progress.add(local_time(time.time(), "%Y-%m-%d"), lines)
        else:
            return updated
        progress.save()
    if key:
        with writer.editing(key) as session:
            if session:
                session.ledger["progress"] = "written"
    return updated._replace(files=[*updated.files, progress.file.name])


def _asking_chat(writer: Writer) -> str:
    """The chat whose agent runs this command, with its turn so far recorded."""
    if named := calling_session():
        record_open_chat(writer, session_key(named))
    return session_key(named) if named else ""


def _bullets(text: str) -> list[str]:
    return as_bullets(sanitize(text).replace("<!--", "<! --"))


def record_done(writer: Writer, title: str, bullets: list[str]) -> None:
    """A finished piece of work, in the caller's words. Recording it again adds nothing."""
    _record(writer, _asking_chat(writer), _inert(title), _bullets("\n".join(bullets)))


def done(writer: Writer, message: str, key: str | None) -> Updated:
    """For that session, else the asking chat, else this worktree's newest if it has no real entry yet."""
    key = key or _asking_chat(writer)
    progress = Progress(writer.workspace.worktree)
    for entry, _ in [] if key else _own_sessions(writer, 1):
        key = entry.key if all(topic.is_stub for topic in progress.about(entry.key)) else ""
    session = writer.load(key) if key else None
    account = plain_account(session) if session and session.has_content else []
    headline, _, details = sanitize(message).strip().partition("\n")
    title = headline or (writer.document(session).entry.title if session else "")
    if not title:
        return update(writer)
    bullets = _bullets(details) or _bullets("\n".join(account))
    whole = [] if len(headline) <= 80 and bullets else _bullets(headline)
    return _record(writer, key, _inert(title, 80), [*whole, *bullets])
