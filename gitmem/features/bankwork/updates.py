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
from gitmem.features.worker import chat_end
from gitmem.stores.bank import catalog, plans
from gitmem.stores.bank.managed import ACTIVITY, DONE, OPEN, PLANS, Block
from gitmem.stores.bank.progress import Progress, session_entry
from gitmem.stores.bank.textfile import TextFile
from gitmem.stores.index.index import Filters
from gitmem.stores.reconcile.writer import Upkeep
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


def _own_sessions(upkeep: Upkeep, limit: int, since: float | None = None) -> list[tuple[Entry, Session]]:
    """Those of this worktree, or of one that is gone; newest first."""
    here = upkeep.workspace.worktree.name
    entries = upkeep.with_index(lambda index: index.latest(here, _LOOKED_AT, Filters(since=since), "session"))
    found: list[tuple[Entry, Session]] = []
    for entry in entries:
        if len(found) < limit and (session := upkeep.load(entry.key)):
            home = session.ledger["home"]
            found += [(entry, session)] if home == here or home not in upkeep.copies else []
    return found


def _activity(upkeep: Upkeep) -> list[str]:
    git = Git(upkeep.workspace.worktree)
    commits = [f"- {name} {_inert(subject)}" for name, subject in git.latest_commits(SHOWN, without=BANK)]
    sessions = [
        f"- {local_time(entry.when, '%Y-%m-%d')} {entry.id}: {_inert(entry.title)}"
        for entry, _ in _own_sessions(upkeep, SHOWN)
    ]
    lists = (("Commits", commits), ("Sessions", sessions))
    return [
        f"Branch: {git.branch()}",
        *(line for name, items in lists if items for line in ("", f"{name}:", *items)),
    ]


def _plan_lines(upkeep: Upkeep, listed: list[str]) -> list[str]:
    """The listed lines, less those of plans that are over, plus the plans that they lack."""
    active = plans.unfinished_paths(upkeep.workspace.worktree)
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


def _open_items(upkeep: Upkeep, listed: list[str]) -> list[str]:
    """Each session adds its items once, so one that the user ticked or removed stays so."""
    through = parse_time(max(re.findall(_THROUGH, "\n".join(listed)), default="")) or 0
    items = [line for line in listed if not re.match(_THROUGH, line)]
    busy = calling_session()
    new = [pair for pair in _own_sessions(upkeep, _LOOKED_AT, through + 1) if pair[0].key != busy]
    known = {line[4:] for line in items}
    added = [item for pair in reversed(new) for item in _left_open(*pair) if item[4:] not in known][
        -OPEN_ITEMS:
    ]
    return [*items, *added, f"<!-- through {utc_time(new[0][0].when)} -->"] if added else listed


def _refresh_core_files(upkeep: Upkeep, done: str) -> list[str]:
    """Everything is worked out before anything is saved, so a malformed block stops it all."""
    status, checklist, roadmap = (
        TextFile(upkeep.workspace.worktree, name)
        for name in (layout.STATUS, layout.CHECKLIST, layout.ROADMAP)
    )
    Block(status, ACTIVITY).set(_activity(upkeep))
    for block in (Block(status, PLANS), Block(roadmap, PLANS)):
        if block.exists:
            block.set(_plan_lines(upkeep, block.lines))
    finished = Block(status, DONE)
    if done and (line := f"- {local_time(time.time(), '%Y-%m-%d')} — {done}") not in finished.lines:
        finished.set([line, *finished.lines][:RECENT_DONE])
    items = Block(checklist, OPEN)
    items.set(_open_items(upkeep, items.lines))
    return [file.name for file in (status, checklist, roadmap) if file.save()]


def _update(upkeep: Upkeep, done: str = "") -> Updated:
    changed = _refresh_core_files(upkeep, done)
    written = write_deferred(upkeep)
    return Updated(changed + [layout.CATALOG] * catalog.rebuild(upkeep.workspace), written)


def update(upkeep: Upkeep) -> Updated:
    with bank_lock(upkeep.workspace):
        Progress(upkeep.workspace.worktree).require()
        return _update(upkeep)


def _record(upkeep: Upkeep, key: str, title: str, bullets: list[str]) -> Updated:
    worktree = upkeep.workspace.worktree
    with bank_lock(upkeep.workspace):
        Progress(worktree).require()
        updated = _update(upkeep, title)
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
        with upkeep.editing(key) as session:
            if session:
                session.ledger["progress"] = "written"
    return updated._replace(files=[*updated.files, progress.file.name])


def _asking_chat(upkeep: Upkeep) -> str:
    """The chat whose agent runs this command, with its turn so far recorded."""
    if named := calling_session():
        chat_end.capture(upkeep, session_key(named))
    return session_key(named) if named else ""


def _bullets(text: str) -> list[str]:
    return as_bullets(sanitize(text).replace("<!--", "<! --"))


def record_done(upkeep: Upkeep, title: str, bullets: list[str]) -> None:
    """A finished piece of work, in the caller's words. Recording it again adds nothing."""
    _record(upkeep, _asking_chat(upkeep), _inert(title), _bullets("\n".join(bullets)))


def done(upkeep: Upkeep, message: str, key: str | None) -> Updated:
    """For that session, else the asking chat, else this worktree's newest if it has no real entry yet."""
    key = key or _asking_chat(upkeep)
    progress = Progress(upkeep.workspace.worktree)
    for entry, _ in [] if key else _own_sessions(upkeep, 1):
        key = entry.key if all(topic.is_stub for topic in progress.about(entry.key)) else ""
    session = upkeep.load(key) if key else None
    account = plain_account(session) if session and session.has_content else []
    headline, _, details = sanitize(message).strip().partition("\n")
    title = headline or (upkeep.document(session).entry.title if session else "")
    if not title:
        return update(upkeep)
    bullets = _bullets(details) or _bullets("\n".join(account))
    whole = [] if len(headline) <= 80 and bullets else _bullets(headline)
    return _record(upkeep, key, _inert(title, 80), [*whole, *bullets])
