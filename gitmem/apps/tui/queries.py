"""The reads and writes that only the browser needs. Text comes back without secrets or private blocks."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.git.config import set_config
from gitmem.base import files
from gitmem.base.errors import GitmemError
from gitmem.base.private import hide_private_lines
from gitmem.base.records import Entry, Hit
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import REDACT_SECRETS, Setting, Settings
from gitmem.base.workspace import Location
from gitmem.features.recall import past, reading
from gitmem.features.remember import curation
from gitmem.stores.curated.memory_file import NAME, TEMPLATE, MemoryFile
from gitmem.stores.curated.scopes import PROJECT, scopes_of
from gitmem.stores.index.completion import completed
from gitmem.stores.index.index import NO_FILTERS, Index
from gitmem.stores.reconcile.opening import editable_copy
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.redaction import with_request_redacted
from gitmem.stores.sessions.turns import is_turn


class Preview(NamedTuple):
    work: list[str]  # the fate and the commits
    match: list[reading.Line]  # the part that a search found, if the session has others
    log: Iterator[reading.Line]  # made as it is read, since redacting a long chat takes a while


class Activity(NamedTuple):
    total: int
    days: list[int]  # sessions last active on each day, ending today


def public_lines(file: MemoryFile) -> list[str]:
    text = files.read_or_empty(file.path) if file.readable else ""
    shown = text or (TEMPLATE if file.readable and file.name == NAME else "")
    return sanitize(shown, private=hide_private_lines).rstrip().split("\n")


def prepare_editing(location: Location, scope: str) -> None:
    """Create the scope's file. An editor would make it without headings, and readable by others."""
    if scope == PROJECT:
        curation.keep_project_key(location)
    scopes_of(location)[scope].create()


def saved_value(location: Location, setting: Setting[bool]) -> bool:
    """Return the value in git config, ignoring the environment."""
    return Settings({}, location.settings.config)[setting]


def toggle(location: Location, setting: Setting[bool]) -> None:
    location.settings.require_writing()
    worktree = location.workspace.worktree if location.workspace else None
    set_config(worktree, setting.key, "false" if saved_value(location, setting) else "true")


def find_sessions(writer: Writer, query: str, limit: int) -> list[Hit]:
    """Return the sessions that match the words or the start of an id; with no query, the newest."""
    past.check_length(query)
    return [_without_secrets(writer, hit) for hit in _sessions(writer, query, limit)]


def _without_secrets(writer: Writer, hit: Hit) -> Hit:
    """Redact a hit. If secrets are stored, the title replaces the excerpt, which may start inside one."""
    title = sanitize(hit.entry.title)
    summary = sanitize(hit.summary) if writer.workspace.settings[REDACT_SECRETS] else title
    return hit._replace(entry=hit.entry._replace(title=title), summary=summary)


def _sessions(writer: Writer, query: str, limit: int) -> list[Hit]:
    here = writer.workspace.worktree.name
    if not query.strip():
        hits = [hit for kind in ("session", "team") for hit in past.newest(writer, limit, NO_FILTERS, kind)]
        return sorted(hits, key=lambda hit: -hit.when)[:limit]
    wanted = query.strip().partition(":")[0]
    named = writer.with_index(lambda index: index.resolve(wanted, here))[:limit] if len(wanted) >= 4 else []
    words, notes = writer.with_index(lambda index: (completed(index, query), index.count("note")))
    found = past.find(writer, words, limit + min(notes, limit), NO_FILTERS)
    hits = past.with_current_fates(writer, [past.as_hit(entry) for entry in named])
    hits += [hit for hit in found if hit.entry not in named]
    return [hit for hit in hits if hit.entry.is_session][:limit]


def _redacted(block: str) -> str:
    return sanitize(with_request_redacted(block))


def preview(writer: Writer, hit: Hit) -> Preview:
    whole = hit._replace(anchor="")
    blocks = reading.blocks_of(whole, past.text_of(writer, whole))
    match = past.text_of(writer, hit).strip() if hit.anchor else ""
    is_first = next(filter(is_turn, blocks), match).strip() == match
    work = [sanitize(line) for line in past.commit_lines(writer, hit)]
    found = [] if is_first else list(reading.lines_of(hit, _redacted(match)))
    return Preview(work, found, reading.session_lines(map(_redacted, blocks)))


def activity(writer: Writer, days: int) -> Activity:
    times, today = writer.with_index(Index.session_times), date.today()
    ago = Counter((today - date.fromtimestamp(when)).days for when in times)
    return Activity(len(times), [ago[day] for day in reversed(range(days))])


def session_file(writer: Writer, entry: Entry) -> Path:
    if entry.kind == "team":
        reason = f"{entry.id} is a teammate's session and has no file here"
        raise GitmemError(f"{reason}; `git mem show` prints it")
    if path := editable_copy(writer, entry.key):
        return path
    if writer.workspace.worktree.bankless:
        writer.workspace.settings.require_writing()
        raise GitmemError(f"{entry.id} was deleted or forgotten meanwhile")
    raise GitmemError(f"{entry.id} has no file in any worktree; `git mem restore` writes it")
