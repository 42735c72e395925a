"""Importing transcripts that no hook saw."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.clients.jsonl import first_bytes
from gitmem.adapters.clients.table import CLIENTS, client_of, open_transcript, reader_of
from gitmem.adapters.git.discovery import find_workspace
from gitmem.base.errors import GitmemError, NotARepositoryError
from gitmem.base.records import Chat
from gitmem.base.text import count
from gitmem.features.capture.cleaning import RepositoryPaths
from gitmem.features.capture.recording import read_transcript
from gitmem.features.capture.unread import UnreadTranscripts, describe_unread
from gitmem.features.provenance.linking import update_links
from gitmem.features.semantic import model_choice
from gitmem.stores.index.index import Index
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import snapshot
from gitmem.stores.sessions.ids import session_key


class Found(NamedTuple):
    chats: list[tuple[Chat, str]]  # each with the worktree that it began in
    elsewhere: int  # chats of other repositories
    problems: list[str]
    strangers: dict[Path, bool]  # files in which no reader finds a chat: is each surely this repository's?


class Imported(NamedTuple):
    sessions: int
    turns: int
    warnings: list[str]
    problems: list[str]


def _transcripts(paths: Iterable[Path], suffixes: tuple[str, ...]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            kinds = ", ".join(suffixes)
            raise GitmemError(f"{path} does not exist; name a transcript ({kinds}) or a folder of them")
        below = (file for file in path.rglob("*") if file.name.lower().endswith(suffixes) and file.is_file())
        yield from sorted(below) if path.is_dir() else [path]


def _names_a_root(transcript: Path, roots: list[Path]) -> bool:
    start = first_bytes(transcript)
    return any(re.search(re.escape(bytes(root)) + rb"(?![\w.-])", start) for root in roots)


def _has_content(transcript: Path) -> bool:
    reader = open_transcript(transcript)
    return any(reader.has_content for _ in reader.turns())


def find_chats(
    writer: Writer, paths: Sequence[Path], clients: Iterable[str] = CLIENTS, changed_since: float = 0
) -> Found:
    """Return the chats under `paths`, or else this repository's own. A file that is named is always taken."""
    workspace = writer.workspace
    worktrees = [copies.worktree for copies in writer.copies.values()]
    places, roots = RepositoryPaths(worktrees), [worktree.root for worktree in worktrees]
    suffixes = tuple(sorted({suffix for client in CLIENTS for suffix in reader_of(client).SUFFIXES}))
    # Each file, and whether it lies among the chats of all projects.
    searched = dict.fromkeys(_transcripts(paths, suffixes), False)
    for reader in () if paths else map(reader_of, clients):
        searched |= dict.fromkeys(_transcripts(reader.folders(roots), reader.SUFFIXES), reader.SHARED_FOLDERS)

    @cache
    def home_of(folder: str) -> str | None:
        if folder and Path(folder).is_dir():
            try:
                there = find_workspace(Path(folder))
                return there.worktree.name if there.common_dir == workspace.common_dir else None
            except NotARepositoryError:
                pass
        if worktree := places.worktree_of(folder or "/"):
            return worktree.name
        return workspace.worktree.name if paths else None

    chats: list[tuple[Chat, str]] = []
    forks: list[tuple[Chat, str]] = []
    elsewhere, problems, strangers = 0, [], {}
    for transcript, is_shared in searched.items():
        try:
            if changed_since and transcript.stat().st_mtime < changed_since:
                continue
            client = client_of(transcript)
            opened = reader_of(client)(transcript)
            origins = opened.chats(roots)
        except OSError as error:
            problems.append(f"{transcript}: {error.strerror or error}")
            continue
        for origin in origins:
            home = home_of(origin.folder) or (transcript in paths and workspace.worktree.name)
            if home:
                group = forks if origin.copied else chats
                group.append((Chat(client, session_key(origin.session), str(transcript.absolute())), home))
            else:
                elsewhere += 1
        if origins or (opened.is_subagent() and transcript not in paths):
            continue
        if opened.is_subagent():
            problems.append(f"{transcript} holds no chat, but a subagent's work; import its parent chat")
        elif transcript in paths:
            kinds, titles = ", ".join(suffixes), ", ".join(CLIENTS.values())
            problems.append(f"{transcript} holds no chat; gitmem reads the {kinds} transcripts of {titles}")
        elif not (paths or is_shared) or _names_a_root(transcript, roots):
            strangers[transcript.absolute()] = True
        elif paths and transcript.suffix.lower() != ".json":
            strangers[transcript.absolute()] = False
    # A fork comes after the chat that it copied, which thereby keeps its own turns.
    return Found(chats + forks, elsewhere, problems, strangers)


def import_chats(writer: Writer, found: Found, advance: Callable[[], None] = lambda: None) -> Imported:
    added: dict[str, int] = {}
    problems: dict[str, str] = {}
    warnings: list[str] = []
    unread = UnreadTranscripts(writer.workspace)

    def read_all(index: Index) -> None:
        for chat, home in found.chats:
            try:
                if chat.id in existing:
                    writer.take_hand_edits(chat.id)
                captured = read_transcript(writer, chat, home, live=False, index=index)
                added[chat.id] = added.get(chat.id, 0) + captured.turns
                if Path(chat.transcript) in unread:
                    warnings.append(describe_unread(Path(chat.transcript)))
                elif captured.broken_lines:
                    skipped = count(captured.broken_lines, "unreadable line")
                    warnings.append(f"{chat.transcript}: skipped {skipped}")
            except OSError as error:
                problems[chat.id] = f"{chat.transcript}: {error}"
            advance()

    reconcile(writer)
    existing = set(writer.store.all_keys())
    writer.with_index(read_all)
    for transcript, is_ours in found.strangers.items():
        try:
            if _has_content(transcript) and not unread.is_off_record(transcript):
                warnings.append(describe_unread(transcript))
                if is_ours:
                    unread.add(transcript)
        except OSError as error:
            problems[str(transcript)] = f"{transcript}: {error}"
    snapshot.save(writer.workspace)
    update_links(writer)
    if added and not model_choice.why_off(writer.workspace):
        writer.queue.hand_over(JobKind.EMBED)
    sessions = sum(turns > 0 for turns in added.values())
    return Imported(sessions, sum(added.values()), warnings, [*found.problems, *problems.values()])
