"""A commit by pygit2: HEAD's tree with some files replaced, and the same files replaced in the index."""

import os
import shutil
import stat
from pathlib import Path

import pygit2
from pygit2.enums import FileMode

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.commit.folder_status import FolderStatus
from gitmem.adapters.git.commit.locking import index_lock
from gitmem.adapters.git.operations import unfinished_operation
from gitmem.adapters.git.pygit2_engine import Pygit2Engine, as_git_error
from gitmem.base import files, layout
from gitmem.base.errors import GitError

Entries = dict[str, pygit2.IndexEntry | None]  # None for a deleted file


@as_git_error()
def commit(status: FolderStatus, paths: list[str], subject: str) -> str:
    engine, worktree = status.engine, status.worktree
    assert isinstance(engine, Pygit2Engine)
    repository = engine.repository
    author, committer = (pygit2.Signature(*identity) for identity in status.identities)
    entries = {path: _store(repository, status, path) for path in paths}
    tree, parents = _tree(repository, status.tip, entries), [status.tip] if status.tip else []
    # All that can fail comes before the branch moves; after that, only a rename is left.
    with index_lock(worktree.git_dir), files.scratch_folder(worktree.state / layout.COMMIT_DRAFT) as scratch:
        moved = engine.branch_ref() != status.branch or engine.resolve("HEAD") != status.tip
        if moved or unfinished_operation(status.worktree):
            raise GitError("another git command got in between; run `git mem commit --force`")
        draft = Path(scratch, "index")
        _draft_index(status.git, draft, entries)
        made = repository.create_commit(status.branch, author, committer, f"{subject}\n", tree, parents)
        draft.replace(worktree.git_dir / "index")
    return str(made)


def _store(repository: pygit2.Repository, status: FolderStatus, path: str) -> pygit2.IndexEntry | None:
    if not status.exists(path):
        return None
    file = status.worktree.root / path
    if file.is_symlink():
        content, mode = os.fsencode(os.readlink(file)), FileMode.LINK
    else:
        executable = file.stat().st_mode & stat.S_IXUSR
        content, mode = file.read_bytes(), FileMode.BLOB_EXECUTABLE if executable else FileMode.BLOB
    return pygit2.IndexEntry(path, repository.create_blob(content), mode)


def _apply(index: pygit2.Index, entries: Entries) -> None:
    for path, entry in entries.items():
        if entry:
            index.add(entry)
        elif path in index:
            index.remove(path)


def _tree(repository: pygit2.Repository, tip: str | None, entries: Entries) -> pygit2.Oid:
    index = pygit2.Index()
    if tip:
        index.read_tree(repository[tip].peel(pygit2.Tree))
    _apply(index, entries)
    return index.write_tree(repository)


def _draft_index(git: Git, draft: Path, entries: Entries) -> None:
    """Write the new index to `draft`, because in place libgit2 would want index.lock for itself."""
    current = git.worktree.git_dir / "index"
    if current.exists():
        shutil.copyfile(current, draft)
    index = pygit2.Index(str(draft))
    _apply(index, entries)
    index.write()
    if current.exists():
        # Git distrusts entries as young as the index; a newer time would hide an edit made in that instant.
        shutil.copystat(current, draft)
    # pygit2 cannot record the files' sizes and times, without which git's plumbing calls them modified.
    git.run("update-index", "-q", "--ignore-submodules", "--refresh", GIT_INDEX_FILE=str(draft))
