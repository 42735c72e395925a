"""Giving turns that the first release recorded the evidence for links which it did not keep.

That is the fingerprints of their edits, the lines in their heredocs, and their quiet commits. Only a
session's ledger changes, and only for tool calls that it had already counted.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from gitmem.adapters.clients.events import ToolResult, private_texts
from gitmem.adapters.clients.table import open_transcript
from gitmem.adapters.git.command import Git
from gitmem.base import files, layout, log
from gitmem.base.errors import GitmemError
from gitmem.base.private import PRIVATE
from gitmem.base.settings import REDACT_SECRETS
from gitmem.base.text import checksum
from gitmem.features.capture.cleaning import Cleaner, RepositoryPaths
from gitmem.features.capture.own_commits import PastCommits
from gitmem.features.capture.shell_runs import Run
from gitmem.features.capture.shown_writes import shown_writes
from gitmem.features.capture.turn_builder import COMMAND_CHARS, FORGOTTEN, MAX_COMMANDS, shown_command
from gitmem.stores.links.fingerprints import Lines
from gitmem.stores.links.work import record_change, record_lines
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.session import Session, TurnEntry, new_entry
from gitmem.stores.sessions.turns import Turn, file_name, number_of

_SECONDS = 5  # of one job, so that a large store keeps no other job waiting
_DONE = "/"  # in place of the last session's key


def _old_turns(session: Session) -> dict[str, tuple[TurnEntry, Turn]]:
    """Return the turns that lack the evidence, except those that are gone or withheld in any part."""
    ledger, as_stored = session.ledger, set(session.text.turns)
    last = ledger.get("old_turns", ledger["last_number"])
    public = (block for block in session.text.public().turns if block in as_stored)
    blocks = {number_of(block): block for block in public if PRIVATE not in block and FORGOTTEN not in block}
    return {
        key: (entry, Turn.parse(blocks[entry["number"]]))
        for key, entry in ledger["turns"].items()
        if 0 < entry["number"] <= last and entry["number"] in blocks
    }


def _still_tells_of(turn: Turn, result: ToolResult, places: RepositoryPaths, clean: Cleaner) -> bool:
    """Return False if the user has taken the call's command or file out of the turn, or changed it."""
    call = result.call
    if call.command:
        ran = turn.texts("ran")
        # The first release cut a commit's command as short as any other.
        shown = (shown_command(call, clean), shown_command(call, clean, commit_chars=COMMAND_CHARS))
        return len(ran) >= MAX_COMMANDS or any(text.startswith(shown) for text in ran)
    return places.name(call.path, call.folder)[0] in map(file_name, turn.edited)


def _results(
    session: Session, transcript: Path, places: RepositoryPaths, clean: Cleaner
) -> Iterator[tuple[str, ToolResult]]:
    """Yield each tool's result with its turn's key, also from the chat's subagents."""
    reader_type = type(open_transcript(transcript))
    for name, owner in {str(transcript): "", **session.ledger["subagents"]}.items():
        for read in reader_type(Path(name), (), session.key).turns() if Path(name).is_file() else ():
            if read.request and not places.start_folder:
                places.start_folder = read.request.folder
            for text in private_texts([read.request, *read.events]):
                clean(text)  # so that it knows the words when a later turn writes them
            yield from ((owner or read.turn, event) for event in read.events if isinstance(event, ToolResult))


def _replayed(results: list[ToolResult], places: RepositoryPaths, git: Git, clean: Cleaner) -> TurnEntry:
    changes = shown_writes([Run(result) for result in results if result.call.command], places)
    for result in results:
        if result.change:
            path, inside = places.name(result.call.path, result.call.folder)
            changes += [(result.change._replace(path=path), result.when or 0)] if inside else []
    entry = new_entry(0)
    trackable = git.not_ignored({change.path for change, _ in changes}) if changes else ()
    for change, when in sorted(changes, key=lambda pair: pair[1]):
        if change.path in trackable and when:
            record_change(entry, clean.public_part(change), when)
    return entry


def _merge(entry: TurnEntry, replayed: TurnEntry) -> None:
    """Keep every line that the entry has: a hook saw some in the worktree, which no transcript shows."""
    for file, new in replayed["files"].items():
        if old := entry["files"].get(file):
            if "prints" in old:
                continue
            sides = (set(old["added"]) - set(new["added"]), set(old["removed"]) - set(new["removed"]))
            added, removed = (Lines.unordered(int(line, 16) for line in sorted(side)) for side in sides)
            record_lines(replayed, file, added.listed(), removed.listed())
            new["first"], new["last"] = min(old["first"], new["first"]), max(old["last"], new["last"])
        entry["files"][file] = new


def backfill(writer: Writer, session: Session, transcripts: list[Path]) -> None:
    """Complete the session's old turns from those of its transcripts that exist. The caller saves it."""
    entries = _old_turns(session) if session.ledger.get("old_turns") != 0 else {}
    if not (entries and (present := list(filter(Path.is_file, transcripts)))):
        return
    places = RepositoryPaths(copies.worktree for copies in writer.copies.values())
    seen = {key: set(entry["seen"].split()) for key, (entry, _) in entries.items()}
    clean = Cleaner(writer.workspace.settings[REDACT_SECRETS])
    results: dict[str, list[ToolResult]] = defaultdict(list)
    for key, result in (
        pair for transcript in present for pair in _results(session, transcript, places, clean)
    ):
        if (mark := checksum(f"{result.call.id}/result")) in seen.get(key, ()):
            seen[key].remove(mark)
            if _still_tells_of(entries[key][1], result, places, clean):
                results[key].append(result._replace(output=result.output[:4000]))
    git = Git(writer.workspace.worktree)
    past_commits = PastCommits(git)
    for key, of_turn in results.items():
        entry, _ = entries[key]
        _merge(entry, _replayed(of_turn, places, git, clean))
        past_commits.note(entry, [Run(result) for result in of_turn if result.call.command])
    session.ledger["old_turns"] = 0


def _backfill_stored(writer: Writer, key: str) -> None:
    with writer.store.lock(key, writer.wait):
        if session := writer.load(key):
            ledger, before = session.ledger, session.encode()
            chats = [Path(name) for name in ledger["cursors"] if name not in ledger["subagents"]]
            backfill(writer, session, chats)
            if session.encode() != before:
                writer.store.save(session)
                writer.update_copy_and_index(session)


def queue_backfill(writer: Writer) -> None:
    if files.read_or_empty(writer.workspace.state / layout.BACKFILLED) != _DONE:
        writer.queue.add(JobKind.EMBED)


def backfill_all(writer: Writer) -> None:
    """Go through the store once, in the order of the sessions' keys."""
    progress, deadline = writer.workspace.state / layout.BACKFILLED, time.monotonic() + _SECONDS
    if (reached := files.read_or_empty(progress)) == _DONE:
        return
    writer.take_hand_edits()
    for key in sorted(key for key in writer.store.all_keys() if key > reached):
        try:
            _backfill_stored(writer, key)
        except (OSError, GitmemError) as error:  # `import` can try this session again
            log.report(writer.workspace, "links", error)
        if time.monotonic() > deadline:
            files.write_atomic(progress, key)
            writer.queue.add(JobKind.EMBED)
            return
    files.write_atomic(progress, _DONE)
    if writer.store.unlinked.all():
        writer.queue.add(JobKind.LINK)
