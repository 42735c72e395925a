"""The commit that holds the bank and nothing else: which files go in, and under what subject."""

import os
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from gitmem.adapters.git.commit import guards
from gitmem.adapters.git.commit.by_cli import IN_BANK_COMMIT
from gitmem.adapters.git.commit.folder_status import FolderStatus
from gitmem.adapters.git.engine import EngineChoice
from gitmem.base import files, frontmatter, layout, skipped
from gitmem.base.errors import GitError
from gitmem.base.layout import BANK
from gitmem.base.private import hide_private, private_spans
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import TRACK_SESSIONS
from gitmem.base.text import local_date, one_line
from gitmem.base.workspace import Workspace
from gitmem.stores.sessions.chats import OpenChats
from gitmem.stores.sessions.ids import session_key
from gitmem.stores.sessions.session import ARCHIVED

_SUBJECT_WIDTH = 60
_RECENT = PurePosixPath(layout.RECENT).name
# The name of a file or folder that Memory Bank or gitmem keeps only for a while.
_TRANSIENT = re.compile(r"\.index|index\.json\.bak|\.(.*[.-])?lock|.*\.lock|.*\.tmp.*")


class CommitOutcome(NamedTuple):
    commit: str | None = None
    subject: str = ""
    skipped: str = ""  # the reason and the way out; empty if it committed or the bank was clean
    warnings: tuple[str, ...] = ()
    engine: str = ""  # empty unless it committed


def commit_bank(
    workspace: Workspace, subject: str | None = None, bank: str = BANK, plan: str = ""
) -> CommitOutcome:
    """Commit the bank, or say why not. Raise GitError if a hook rejects it or index.lock stays held.

    `plan` is a file that `work` ticked. Outside the bank it stops nothing, and goes in if HEAD has it.
    """
    if os.environ.get(IN_BANK_COMMIT):
        return CommitOutcome(skipped="this is a hook of a bank commit; run it once that has ended")
    with files.locked(workspace.worktree.state / layout.COMMIT_LOCK):
        engines = EngineChoice(workspace.worktree)
        status = FolderStatus(engines.default, bank)
        if reason := guards.unsettled_head(status):
            return CommitOutcome(skipped=reason)
        chosen = _Selection(workspace, status)
        is_ticked = plan in status.dirty_outside() and status.codes[plan].strip() in ("M", "MM")
        paths = sorted([*chosen.sources, plan] if is_ticked else chosen.sources)
        if reason := guards.outside_sparse_cone(status, paths) or _unusable_bank(status):
            return CommitOutcome(skipped=reason)
        if not paths:
            return CommitOutcome(warnings=tuple(chosen.warnings))
        if reason := guards.dirty_outside(status, ignored=plan):
            return CommitOutcome(skipped=reason)
        subject = one_line(sanitize(subject or "")) or _default_subject(status)
        warnings = (*chosen.warnings, *_added_private_text(status, chosen.sources))
        try:
            commit, engine = engines.commit(status, paths, subject)
        except GitError as error:
            raise GitError(f"the bank was not committed: {error}") from error
        return CommitOutcome(commit, subject, warnings=warnings, engine=engine)


def _unusable_bank(status: FolderStatus) -> str | None:
    folder = status.worktree.root / status.folder
    if folder.is_symlink() or (folder / ".git").exists():
        return f"{status.folder} is a symlink or a repository of its own; commit it where it lives"
    return None if folder.is_dir() else f"there is no {status.folder}; run `git mem init`"


def _text(status: FolderStatus, path: str) -> str:
    file = status.worktree.root / path
    return files.read_lossy(file) if status.exists(path) and not file.is_symlink() else ""


class _Selection:
    """The files to commit. `sources` maps each path to the path that its text had in HEAD."""

    def __init__(self, workspace: Workspace, status: FolderStatus) -> None:
        self.status = status
        self.sessions = f"{status.folder}/{layout.COPIES}/"
        self.warnings: list[str] = []
        self.sources = {path: path for path in status.changes() if self._should_commit(path)}
        found = files.markdown_stamps(status.worktree.root / status.folder / layout.COPIES, self.sessions)
        self.untracked = [path for path in sorted(found, key=len) if not status.is_committed(path)]
        for path in list(self.sources):
            if path.startswith(self.sessions) and not status.exists(path) and (moved := self._archived(path)):
                self.sources[moved] = path
        if workspace.settings[TRACK_SESSIONS] and status.git.not_ignored([status.folder]):
            self._add_finished(OpenChats(workspace).busy())

    def _is_transient(self, path: str) -> bool:
        return any(map(_TRANSIENT.fullmatch, PurePosixPath(path).relative_to(self.status.folder).parts))

    def _should_commit(self, path: str) -> bool:
        if self._is_transient(path):
            return not self.status.exists(path)
        return self.status.is_committed(path) or not path.startswith(self.sessions)

    def _archived(self, gone: str) -> str | None:
        """Return where a tracked session file was archived. A numbered name may be a later part of it."""
        stem = re.escape(PurePosixPath(gone).stem)
        name = re.compile(rf"{re.escape(self.sessions + ARCHIVED)}(.*/)?{stem}(-\d+)?\.md")
        for path in filter(name.fullmatch, self.untracked):
            committed = self.status.committed_text(gone)
            if _part_of_session(_text(self.status, path)) == _part_of_session(committed):
                return path
        return None

    def _add_finished(self, busy: set[str]) -> None:
        for path in self.untracked:
            if path in self.sources or self._is_transient(path) or PurePosixPath(path).name == _RECENT:
                continue
            text = ""
            with skipped.if_unreadable():
                text = files.read_text(self.status.worktree.root / path)
            session, _ = _part_of_session(text)
            if not session or session_key(session) in busy:
                continue
            if private_spans(text):
                self.warnings.append(f"{path} is left out, because it holds <private> text")
            else:
                self.sources[path] = path


def _part_of_session(text: str) -> tuple[str, str]:
    fields, _ = frontmatter.split(text)
    return fields.get("session_id", ""), fields.get("continues_after", "")


def _default_subject(status: FolderStatus) -> str:
    progress = hide_private(_text(status, f"{status.folder}/{layout.PROGRESS}"))
    headings = re.findall(r"(?m)^### +(\S.*)", progress)
    topic = headings[-1] if headings else f"session-end {local_date()}"
    subject = one_line(f"chore(mb): {topic}")
    return subject if len(subject) <= _SUBJECT_WIDTH else subject[: _SUBJECT_WIDTH - 1] + "…"


def _added_private_text(status: FolderStatus, sources: dict[str, str]) -> Iterator[str]:
    for path, source in sorted(sources.items()):
        text = _text(status, path)
        if "\0" in text and path.lower().endswith(".md"):
            yield f"{path} is not UTF-8 text, so it was not checked for <private> text; save it as UTF-8"
        spans = private_spans(text)
        before = status.committed_text(source).replace("\r\n", "\n") if spans else ""
        for start, end in spans:
            if text[start:end] not in before:
                line = text.count("\n", 0, start) + 1
                yield f"{path}:{line}: this commit holds <private> text; take it out before you push"
