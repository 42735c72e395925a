"""`update` and `done`: bringing the tracked bank in step with git and the sessions. Neither calls a model."""

import re
from typing import NamedTuple

from gitmem.adapters.clients.table import calling_session
from gitmem.adapters.git.command import Git
from gitmem.base import layout
from gitmem.base.layout import BANK
from gitmem.base.records import Entry
from gitmem.base.sanitize import sanitize
from gitmem.base.text import clip, local_date, one_line, parse_time, utc_time
from gitmem.base.workspace import Workspace
from gitmem.features.bankwork.deferred import Written, bank_lock, write_deferred
from gitmem.features.bankwork.recap import as_bullets, plain_account
from gitmem.features.capture.recording import record_open_chat
from gitmem.stores.bank import catalog, chain, plans
from gitmem.stores.bank.managed import ACTIVITY, DONE, OPEN, PLANS, Block
from gitmem.stores.bank.progress import Progress, session_entry
from gitmem.stores.bank.textfile import TextFile
from gitmem.stores.index.index import Filters
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.ids import session_key
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.summary import HEADINGS, items_under
from gitmem.stores.sessions.turns import HEAD_CHARS, Turn

SHOWN = 5
RECENT_DONE = 10
OPEN_ITEMS = 20
_LOOKED_AT = 200
_BOX_WIDTH = len("- ⬜ ")
_THROUGH = r"<!-- through (\S+) -->"


class Updated(NamedTuple):
    files: list[str]
    written: Written


def _safe_line(text: str, width: int = 120) -> str:
    """Return the text as one line that opens no comment, link or code span in a tracked file."""
    line = clip(one_line(sanitize(text)), width)
    return line.replace("<!--", "<! --").replace("`", "").replace("](", "] (")


def _own_sessions(writer: Writer, limit: int, since: float | None = None) -> list[tuple[Entry, Session]]:
    """Return the sessions of this worktree and of removed worktrees, newest first."""
    here = writer.workspace.worktree.name
    entries = writer.with_index(lambda index: index.latest(here, _LOOKED_AT, Filters(since=since), "session"))
    found: list[tuple[Entry, Session]] = []
    for entry in entries:
        if len(found) < limit and (session := writer.load(entry.key)):
            home = session.ledger["home"]
            if home == here or home not in writer.copies:
                found.append((entry, session))
    return found


def _activity(writer: Writer) -> list[str]:
    git = Git(writer.workspace.worktree)
    commits = [f"- {name} {_safe_line(subject)}" for name, subject in git.latest_commits(SHOWN, without=BANK)]
    newest = [entry for entry, _ in _own_sessions(writer, SHOWN)]
    sessions = [f"- {local_date(entry.when)} {entry.id}: {_safe_line(entry.title)}" for entry in newest]
    lines = [f"Branch: {git.branch()}"]
    for name, items in (("Commits", commits), ("Sessions", sessions)):
        if items:
            lines += ["", f"{name}:", *items]
    return lines


def _plan_lines(writer: Writer, listed: list[str]) -> list[str]:
    """Return the listed lines without the finished plans, and with the unfinished ones that they lack."""
    active = plans.unfinished_paths(writer.workspace.worktree)
    kept = [line for line in listed if f"{layout.PLANS}/" not in line or any(path in line for path in active)]
    return kept + [f"- [{path}]({path})" for path in active if not any(path in line for line in kept)]


def _left_open(entry: Entry, session: Session) -> list[str]:
    text = session.text.public()
    items = items_under(text.summary, HEADINGS[2])
    if text.turns and not text.summary:
        last = Turn.parse(text.turns[-1])
        if last.texts("turn") and (last.texts("stopped") or not last.texts("reply")):
            items = [f'Unfinished: "{clip(last.whole_request, HEAD_CHARS)}"']
    return [f"- ⬜ {_safe_line(item, 200)} (session {entry.key[:8]})" for item in items]


def _open_items(writer: Writer, listed: list[str]) -> list[str]:
    """Return the open items. A session adds its own only once, so a ticked or removed one stays so."""
    through = parse_time(max(re.findall(_THROUGH, "\n".join(listed)), default="")) or 0
    items = [line for line in listed if not re.match(_THROUGH, line)]
    busy = calling_session()
    new = [(entry, s) for entry, s in _own_sessions(writer, _LOOKED_AT, through + 1) if entry.key != busy]
    known = {line[_BOX_WIDTH:] for line in items}
    left = [item for entry, session in reversed(new) for item in _left_open(entry, session)]
    if not (added := [item for item in left if item[_BOX_WIDTH:] not in known]):
        return listed
    newest, _ = new[0]
    return [*items, *added[-OPEN_ITEMS:], f"<!-- through {utc_time(newest.when)} -->"]


def _rewrite_blocks(writer: Writer, done: str) -> list[str]:
    """Rewrite gitmem's blocks, and return the changed files. A malformed block stops all the saving."""
    names = (layout.STATUS, layout.CHECKLIST, layout.ROADMAP)
    status, checklist, roadmap = (TextFile(writer.workspace.worktree, name) for name in names)
    Block(status, ACTIVITY).set(_activity(writer))
    for block in (Block(status, PLANS), Block(roadmap, PLANS)):
        if block.exists:
            block.set(_plan_lines(writer, block.lines))
    finished = Block(status, DONE)
    if done and (line := f"- {local_date()} — {done}") not in finished.lines:
        finished.set([line, *finished.lines][:RECENT_DONE])
    items = Block(checklist, OPEN)
    items.set(_open_items(writer, items.lines))
    return [file.name for file in (status, checklist, roadmap) if file.save()]


def _update(writer: Writer, done: str = "") -> Updated:
    changed = _rewrite_blocks(writer, done)
    written = write_deferred(writer)
    if catalog.rebuild(writer.workspace):
        changed.append(layout.CATALOG)
    return Updated(changed, written)


def update(writer: Writer) -> Updated:
    with bank_lock(writer.workspace):
        Progress(writer.workspace.worktree).require()
        return _update(writer)


def rebuild_catalog(workspace: Workspace, rechain: bool) -> bool:
    """Rebuild index.json, and return whether it changed. `rechain` accepts progress.md as it is now."""
    with bank_lock(workspace, even_mid_merge=True):  # this is how a conflict in index.json is resolved
        changed = catalog.rebuild(workspace)
        if rechain or chain.recorded_tail(workspace.worktree) is None:
            chain.record(workspace.worktree, TextFile(workspace.worktree, layout.PROGRESS).lines)
            return True
        return changed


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
            progress.add(local_date(), lines)
        else:
            return updated
        progress.save()
    if key:
        with writer.editing(key) as session:
            if session:
                session.ledger["progress"] = "written"
    return updated._replace(files=[*updated.files, progress.file.name])


def _asking_chat(writer: Writer) -> str:
    """Return the key of the chat that runs this command, or "". Its turn so far is recorded first."""
    if named := calling_session():
        record_open_chat(writer, session_key(named))
    return session_key(named) if named else ""


def _bullets(text: str) -> list[str]:
    return as_bullets(sanitize(text).replace("<!--", "<! --"))


def record_done(writer: Writer, title: str, bullets: list[str]) -> None:
    """Write a progress entry in the caller's words. Writing the same entry again adds nothing."""
    _record(writer, _asking_chat(writer), _safe_line(title), _bullets("\n".join(bullets)))


def done(writer: Writer, message: str, key: str | None) -> Updated:
    """Write the entry of session `key`, else of the asking chat, else of the newest one if it has none."""
    key = key or _asking_chat(writer)
    progress = Progress(writer.workspace.worktree)
    if not key and (newest := _own_sessions(writer, 1)):
        entry, _ = newest[0]
        key = entry.key if all(topic.is_stub for topic in progress.about(entry.key)) else ""
    session = writer.load(key) if key else None
    account = plain_account(session) if session and session.has_content else []
    headline, _, details = sanitize(message).strip().partition("\n")
    title = headline or (writer.document(session).entry.title if session else "")
    if not title:
        return update(writer)
    bullets = _bullets(details) or _bullets("\n".join(account))
    whole = [] if len(headline) <= 80 and bullets else _bullets(headline)
    return _record(writer, key, _safe_line(title, 80), [*whole, *bullets])
