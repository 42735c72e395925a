"""`update` and `done`: bringing the tracked bank in step with git and the sessions. Neither calls a model."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gitmem.adapters.clients.table import calling_session
from gitmem.adapters.git.command import Git
from gitmem.adapters.git.standing import side_branch
from gitmem.base import layout
from gitmem.base.layout import BANK
from gitmem.base.records import Entry
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import TRACK_SESSIONS
from gitmem.base.text import clip, local_date, parse_time, utc_time
from gitmem.base.workspace import Workspace
from gitmem.features.bankwork.account import Account, as_bullets, safe_line
from gitmem.features.bankwork.deferred import Written, bank_lock, summary_entry, write_deferred
from gitmem.features.capture.recording import record_open_chat
from gitmem.features.provenance.linking import update_if_free
from gitmem.stores.bank import catalog, chain, merging, plans
from gitmem.stores.bank.managed import ACTIVITY, DONE, OPEN, PLANS, Block
from gitmem.stores.bank.progress import Progress, Topic, session_entry
from gitmem.stores.bank.textfile import TextFile
from gitmem.stores.index.index import Filters
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.ids import session_key
from gitmem.stores.sessions.session import WRITTEN, Session
from gitmem.stores.sessions.turns import HEAD_CHARS, Turn

SHOWN = 5
RECENT_DONE = 10
OPEN_ITEMS = 20
_LOOKED_AT, _LOOKED_AT_FOR_NEWS = 200, 20
_BOX_WIDTH = len("- ⬜ ")
_REQUEST = r' Unfinished: ".* \(session (\S+)\)$'
_THROUGH = r"<!-- through (\S+) -->"


class Updated(NamedTuple):
    files: list[str]
    written: Written
    lacks_entry: bool = False  # `done` had no words to write one with
    branch: str = ""  # the side branch on which `done` left the blocks and index.json alone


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


def _session_lines(writer: Writer) -> Iterator[str]:
    for entry, session in _own_sessions(writer, _LOOKED_AT_FOR_NEWS):
        account = Account(writer.workspace, session)
        if account.has_news and account.title:
            yield f"- {local_date(entry.when)} {entry.id}: {account.title}"


def _activity(writer: Writer) -> list[str]:
    git = Git(writer.workspace.worktree)
    commits = [f"- {name} {safe_line(subject)}" for name, subject in git.latest_commits(SHOWN, without=BANK)]
    sessions = list(islice(_session_lines(writer), SHOWN))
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


def _left_open(account: Account) -> list[str]:
    session = account.session
    text, items = session.text.public(), account.open_questions
    if account.may_quote and text.turns and not text.summary:
        last = Turn.parse(text.turns[-1])
        if last.texts("turn") and (last.texts("stopped") or not last.texts("reply")):
            items = [f'Unfinished: "{clip(last.whole_request, HEAD_CHARS)}"']
    return [f"- ⬜ {safe_line(item, 200)} (session {session.key[:8]})" for item in items]


def _without_own_requests(writer: Writer, listed: list[str]) -> list[str]:
    """Drop the requests of this clone's sessions, once it is no longer allowed to quote them."""
    if writer.workspace.settings[TRACK_SESSIONS]:
        return listed
    own = {key[:8] for key in writer.store.all_keys()}
    return [line for line in listed if not ((found := re.search(_REQUEST, line)) and found[1] in own)]


def _open_items(writer: Writer, listed: list[str]) -> list[str]:
    """Return the open items. A session adds its own only once, so a ticked or removed one stays so."""
    through = parse_time(max(re.findall(_THROUGH, "\n".join(listed)), default="")) or 0
    items = [line for line in listed if not re.match(_THROUGH, line)]
    busy = calling_session()
    new = [(entry, s) for entry, s in _own_sessions(writer, _LOOKED_AT, through + 1) if entry.key != busy]
    known = {line[_BOX_WIDTH:] for line in items}
    left = [item for _, session in reversed(new) for item in _left_open(Account(writer.workspace, session))]
    if not (added := [item for item in left if item[_BOX_WIDTH:] not in known]):
        return listed
    newest, _ = new[0]
    return [*items, *added[-OPEN_ITEMS:], f"<!-- through {utc_time(newest.when)} -->"]


def _recently_done(progress: Progress, listed: list[str]) -> list[str]:
    """Return the list with the titles that `done` kept out of it on side branches, each at its date."""
    lines = list(listed)
    for topic in reversed([topic for topic in progress.topics() if topic.is_done_on_a_branch]):
        if (line := f"- {topic.date} — {topic.title}") not in lines:
            dates = ("".join(re.findall(r"^- (\d{4}-\d\d-\d\d)", each)) for each in lines)
            older = (place for place, date in enumerate(dates) if date and date < topic.date)
            lines.insert(next(older, len(lines)), line)
    return lines[: max(RECENT_DONE, len(listed))]


def _rewrite_blocks(writer: Writer, done: str) -> list[str]:
    """Rewrite gitmem's blocks, and return the changed files. A malformed block stops all the saving."""
    names = (layout.STATUS, layout.CHECKLIST, layout.ROADMAP)
    status, checklist, roadmap = (TextFile(writer.workspace.worktree, name) for name in names)
    Block(status, ACTIVITY).set(_activity(writer))
    for block in (Block(status, PLANS), Block(roadmap, PLANS)):
        if block.exists:
            block.set(_plan_lines(writer, block.lines))
    finished = Block(status, DONE)
    finished.set(_recently_done(Progress(writer.workspace.worktree), finished.lines))
    if done and (line := f"- {local_date()} — {done}") not in finished.lines:
        finished.set([line, *finished.lines][:RECENT_DONE])
    items = Block(checklist, OPEN)
    items.set(_open_items(writer, _without_own_requests(writer, items.lines)))
    return [file.name for file in (status, checklist, roadmap) if file.save()]


def _update(writer: Writer, done: str = "", branch: str = "") -> Updated:
    """Write the blocks, what was waiting, and index.json. On a side `branch`, only what was waiting.

    Every branch would change the same lines of the others, and a forge cannot merge those.
    """
    worktree = writer.workspace.worktree
    if branch:
        merging.add_tracked_attributes(worktree)
        return Updated([], write_deferred(writer, branch=branch), branch=branch)
    changed = _rewrite_blocks(writer, done)
    written = write_deferred(writer)
    if any([catalog.rebuild(writer.workspace), chain.take_in_branches(worktree)]):
        changed.append(layout.CATALOG)
    return Updated(changed, written)


def update(writer: Writer, branch: str = "") -> Updated:
    update_if_free(writer)
    with bank_lock(writer.workspace):
        Progress(writer.workspace.worktree).require()
        return _update(writer, branch=branch)


def rebuild_catalog(workspace: Workspace, rechain: bool) -> bool:
    """Rebuild index.json, and return whether it changed. `rechain` accepts progress.md as it is now."""
    with bank_lock(workspace, even_mid_merge=True):  # this is how a conflict in index.json is resolved
        changed = catalog.rebuild(workspace)
        if rechain or chain.recorded_tail(workspace.worktree) is None:
            chain.record(workspace.worktree, TextFile(workspace.worktree, layout.PROGRESS).lines)
            return True
        return changed


def _placeholder(writer: Writer, progress: Progress, key: str) -> Topic | None:
    """Return the session's stub, or the entry that its summary gave if nobody has edited that."""
    session = writer.load(key)
    automatic = summary_entry(Account(writer.workspace, session)) if session else []
    return next((topic for topic in progress.about(key) if topic.is_stub or topic.lines == automatic), None)


def _record(writer: Writer, key: str, title: str, bullets: list[str]) -> Updated:
    worktree = writer.workspace.worktree
    with bank_lock(writer.workspace):
        had_entry = bool(Progress(worktree).require().about(key))
        updated = _update(writer, title, branch := side_branch(Git(worktree)))
        progress = Progress(worktree, branch)
        lines = progress.as_done(session_entry(title, key, bullets) if key else [f"### {title}", *bullets])
        if key and (placeholder := _placeholder(writer, progress, key)):
            progress.replace(placeholder, lines)
            if not had_entry:  # it was written a moment ago, so it is not worth reporting
                updated = updated._replace(written=updated.written.without(placeholder))
        elif not any(topic.lines == lines for topic in progress.topics()):
            progress.add(local_date(), lines)
        else:
            return updated
        progress.save()
    if key:
        with writer.editing(key) as session:
            if session:
                session.ledger["progress"] = WRITTEN
    return updated._replace(files=[*updated.files, progress.file.name])


def _asking_chat(writer: Writer) -> str:
    """Return the key of the chat that runs this command, or "". Its turn so far is recorded first."""
    if named := calling_session():
        record_open_chat(writer, session_key(named))
    return session_key(named) if named else ""


def record_done(writer: Writer, title: str, bullets: list[str]) -> None:
    """Write a progress entry in the caller's words. Writing the same entry again adds nothing."""
    key = _asking_chat(writer)
    update_if_free(writer)
    _record(writer, key, safe_line(title), as_bullets("\n".join(bullets)))


def done(writer: Writer, message: str, key: str | None) -> Updated:
    """Write the entry of session `key`, else of the asking chat, else of the newest one if it has none."""
    key = key or _asking_chat(writer)
    progress = Progress(writer.workspace.worktree)
    if not key and (newest := _own_sessions(writer, 1)):
        entry, _ = newest[0]
        is_unwritten = progress.about(entry.key) in ([], [_placeholder(writer, progress, entry.key)])
        key = entry.key if is_unwritten else ""
    update_if_free(writer)
    session = writer.load(key) if key else None
    account = Account(writer.workspace, session) if session and session.has_content else None
    headline, _, details = sanitize(message).strip().partition("\n")
    title = headline or (account.title if account else "")
    if not title:
        return update(writer, side_branch(Git(writer.workspace.worktree)))._replace(lacks_entry=True)
    bullets = as_bullets(details) or (account.bullets if account else [])
    whole = [] if len(headline) <= 80 and bullets else as_bullets(headline)
    return _record(writer, key, safe_line(title, 80), [*whole, *bullets])
