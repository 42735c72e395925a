"""A commit by pygit2: HEAD's tree with some files replaced, and the same files replaced in the index."""

import os
import re
import shutil
import stat
from pathlib import Path

import pygit2
from pygit2.enums import FileMode

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.commit.guards import unfinished_operation
from gitmem.adapters.git.commit.locking import index_lock
from gitmem.adapters.git.commit.survey import FolderStatus, branch_and_tip
from gitmem.adapters.git.pygit2_engine import open_pygit2
from gitmem.base import files, layout
from gitmem.base.errors import GitError

Entries = dict[str, pygit2.IndexEntry | None]  # None for a deleted file


def open_repository(survey: FolderStatus) -> pygit2.Repository | None:
    engine = open_pygit2(survey.worktree)
    return engine.repository if engine else None


def commit(repository: pygit2.Repository, survey: FolderStatus, paths: list[str], subject: str) -> str:
    git, git_dir = survey.git, survey.worktree.git_dir
    try:
        author, committer = _identity(git, "AUTHOR"), _identity(git, "COMMITTER")
        entries = {path: _store(repository, survey, path) for path in paths}
        tree = _tree(repository, survey.tip, entries)
        # All that can fail comes before the branch moves; after that, only a rename is left.
        with (
            index_lock(git_dir),
            files.scratch_folder(survey.worktree.state / layout.COMMIT_DRAFT) as scratch,
        ):
            if branch_and_tip(git) != (survey.branch, survey.tip) or unfinished_operation(git):
                raise GitError("another git command got in between; run `git mem commit --force`")
            draft = Path(scratch, "index")
            _draft_index(git, draft, entries)
            parents = [survey.tip] if survey.tip else []
            made = repository.create_commit(survey.branch, author, committer, f"{subject}\n", tree, parents)
            draft.replace(git_dir / "index")
    except (pygit2.GitError, KeyError, ValueError, OSError) as error:
        raise GitError(str(error)) from error
    return str(made)


def _identity(git: Git, role: str) -> pygit2.Signature:
    """libgit2's own choice misses variables, `author.*` and some conditional includes."""
    name, email, rest = re.split(r" <|> ", git.text("var", f"GIT_{role}_IDENT"))
    when, zone = rest.split()
    minutes = int(zone[1:-2]) * 60 + int(zone[-2:])
    return pygit2.Signature(name, email, int(when), -minutes if zone[0] == "-" else minutes)


def _store(repository: pygit2.Repository, survey: FolderStatus, path: str) -> pygit2.IndexEntry | None:
    if not survey.exists(path):
        return None
    file = survey.worktree.root / path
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


def _tree(repository: pygit2.Repository, tip: str, entries: Entries) -> pygit2.Oid:
    index = pygit2.Index()
    if tip:
        index.read_tree(repository[tip].peel(pygit2.Tree))
    _apply(index, entries)
    return index.write_tree(repository)


def _draft_index(git: Git, draft: Path, entries: Entries) -> None:
    """A copy, because libgit2 would want index.lock for itself."""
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
