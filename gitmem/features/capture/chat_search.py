"""Looking for the transcripts of this repository's chats."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.clients.jsonl import first_bytes
from gitmem.adapters.clients.table import CLIENTS, client_of, reader_of
from gitmem.adapters.git.discovery import find_workspace
from gitmem.base.errors import GitmemError, NotARepositoryError
from gitmem.base.records import Chat
from gitmem.features.capture.cleaning import RepositoryPaths
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.ids import session_key


class FoundChat(NamedTuple):
    chat: Chat
    home: str  # the worktree that it began in
    is_fork: bool


class Found(NamedTuple):
    chats: list[FoundChat]
    elsewhere: int  # chats of other repositories
    problems: list[str]
    strangers: dict[Path, bool]  # files in which no reader finds a chat: is each surely this repository's?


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

    chats: list[FoundChat] = []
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
                chat = Chat(client, session_key(origin.session), str(transcript.absolute()))
                chats.append(FoundChat(chat, home, origin.copied))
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
    return Found(chats, elsewhere, problems, strangers)
