"""Baselines: hashes of the lines in a worktree's uncommitted files, taken before and after each turn.

They tell what a turn's commands changed from what was there already. The prompt hook loads this module.
"""

import json
import os
import sys
import time
import zlib
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from gitmem.adapters.git.command import STATUS, Git, files_in_status
from gitmem.adapters.git.process import GitProcess
from gitmem.base import files, layout, log
from gitmem.base.errors import GitError
from gitmem.base.workspace import Workspace, Worktree

MAX_FILES = 200
MAX_BYTES = 1024 * 1024
MAX_TURN_BYTES = 2 * MAX_BYTES
_MOST_LISTED = 1000
_KEPT = 32  # enough for a long turn, while other chats in the worktree come and go
_KEPT_SECONDS = 14 * 24 * 3600  # a turn that had no Stop may be recorded days later
# A prompt does not ask git for the changed files where that would keep it waiting.
_LARGE_INDEX = 512 * 1024
_SLOW_CPU_SECONDS, _SLOW_SECONDS, _RETRY_SECONDS = 0.035, 0.5, 24 * 3600
_BACKGROUND_SECONDS = 120


def hash_each_line(content: bytes) -> list[int]:
    """Return a hash for every line. As in the ledger, it ignores whitespace."""
    lines = content.removesuffix(b"\n").translate(None, b" \t\r\v\f").split(b"\n")
    return list(map(zlib.crc32, lines)) if content else []


def hash_words(content: bytes) -> int:
    """Return a hash of a whole file that a formatter leaves as it is."""
    return zlib.crc32(content.translate(None, b" \t\r\n\v\f'\"`,;()[]{}\\"))


def content_of(worktree: Worktree, path: str) -> bytes:
    """Return a regular file's bytes, and none for anything else."""
    file = worktree.root / path
    with suppress(OSError):
        if file.is_file() and not file.is_symlink():
            return file.read_bytes()
    return b""


def _size(path: os.PathLike[str]) -> int:
    try:
        return os.lstat(path).st_size
    except OSError:
        return 0


class Baseline:
    def __init__(self, worktree: Worktree, name: str = "") -> None:
        state = files.read_state(worktree.state / layout.BASELINES / name) if name else {}
        self.taken = int(name or 0) / 1e6
        self.reflog_size: int = state.get("reflog_size", 0)
        self.stashes: list[str] = state.get("stashes", [])
        # For each path: its stamp, and its lines' hashes unless it was too large.
        self.files: dict[str, tuple[str, str | None]] = state.get("files", {})
        self.words: dict[str, int] = state.get("words", {})
        self.editors: dict[str, list[str]] = state.get("editors", {})  # the sessions that last edited a path
        # The files in which the turn that ended here could not tell its commands' lines from another chat's.
        self.shared: list[str] = state.get("shared", [])

    def lines(self, path: str) -> tuple[int, ...] | None:
        _, packed = self.files[path]
        return None if packed is None else tuple(map(int, packed.split()))


def _names(worktree: Worktree) -> list[str]:
    return [name for name in files.names_in(worktree.state / layout.BASELINES) if name.isdecimal()]


def baselines_from(worktree: Worktree, moment: float) -> list[Baseline]:
    """Return the last baseline before a moment, which is empty if there is none, and all later ones."""
    names = _names(worktree)
    earlier = [name for name in names if int(name) / 1e6 <= moment]
    return [Baseline(worktree, name) for name in ["".join(earlier[-1:]), *names[len(earlier) :]]]


def take_baseline(
    worktree: Worktree,
    changed: Iterable[str] | None,
    edited: Collection[str] = (),
    session: str = "",
    shared: Iterable[str] = (),
) -> None:
    """Hash the `changed` files, or if they are not known the last baseline's, and those a session edited."""
    folder, names = worktree.state / layout.BASELINES, _names(worktree)
    last = Baseline(worktree, "".join(names[-1:]))
    editors = dict(last.editors)
    for path in edited:
        editors[path] = [*[key for key in editors.get(path, []) if key != session][-3:], session]
    paths = dict.fromkeys([*edited, *(last.files if changed is None else changed)])
    listed = [path for path in paths if not path.startswith(f"{layout.BANK}/")][:_MOST_LISTED]
    stamps = {path: files.stamp(f"{worktree.root}/{path}") for path in listed}
    sizes = {path: files.size_at(stamp) for path, stamp in stamps.items()}
    found: dict[str, tuple[str, str | None]] = {}
    words = {path: value for path, value in last.words.items() if path in stamps}
    room = MAX_TURN_BYTES
    for path in sorted(listed, key=sizes.__getitem__):
        room -= sizes[path]
        stamp, packed = last.files.get(path, (None, None))
        if room < 0 or sizes[path] > MAX_BYTES:
            packed = None
        elif stamp != stamps[path] or packed is None:
            content = content_of(worktree, path)
            packed, words[path] = " ".join(map(str, hash_each_line(content))), hash_words(content)
        found[path] = stamps[path], packed
    common_dir = worktree.git_dir if worktree.name == "." else worktree.git_dir.parent.parent
    stashes = files.read_or_empty(common_dir / "logs/refs/stash").split("\n")[-6:]
    state = {
        "reflog_size": _size(worktree.git_dir / "logs/HEAD"),
        "stashes": [word for entry in stashes for word in entry.split()[1:2]],
        "files": found,
        "words": words,
        "editors": {path: keys for path, keys in editors.items() if path in found},
        "shared": sorted(shared),
    }
    files.write_atomic(folder / str(time.time_ns() // 1000), json.dumps(state))
    for name in names[:-_KEPT]:
        (folder / name).unlink(missing_ok=True)


def drop_old(worktree: Worktree) -> None:
    for name in _names(worktree):
        if int(name) / 1e6 < time.time() - _KEPT_SECONDS:
            (worktree.state / layout.BASELINES / name).unlink(missing_ok=True)


def drop_what_is_gone(worktree: Worktree, sessions: Collection[str]) -> None:
    """Leave in the baselines only what the worktree's files hold anyway, and only these sessions' keys.

    A file that has changed stays listed, so that a turn which goes on is credited with none of its lines.
    """
    for name in _names(worktree):
        state = files.read_state(file := worktree.state / layout.BASELINES / name)
        old = Baseline(worktree, name)
        stamps = {path: stamp for path in old.files if (stamp := files.stamp(worktree.root / path))}
        same = {path for path in stamps if stamps[path] == old.files[path][0]}
        kept = {
            "files": {
                path: old.files[path] if path in same else [old.files[path][0], None] for path in stamps
            },
            "words": {path: value for path, value in old.words.items() if path in same},
            "editors": {path: [key for key in old.editors.get(path, ()) if key in sessions] for path in same},
            "shared": [path for path in old.shared if path in stamps],
        }
        if state and state | kept != state:
            files.write_atomic(file, json.dumps(state | kept))


def take_whole_baseline(workspace: Workspace) -> None:
    """Take a baseline however slow `git status` is. It runs in a process of its own."""
    try:
        status = Git(workspace.worktree).look_up(*STATUS).output(seconds=_BACKGROUND_SECONDS)
        if workspace.worktree.state.is_dir():  # `uninstall --purge` may have run meanwhile
            take_baseline(workspace.worktree, files_in_status(status))
    except (OSError, GitError) as error:
        log.report(workspace, "capture", error)


def _start_in_background(worktree: Worktree) -> None:
    """A model takes seconds to give its first command. The shell ends at once, so nothing waits for git."""
    command = [sys.executable, "-P", "-m", "gitmem", "--baseline", str(worktree.root)]
    detached = ["sh", "-c", '"$@" </dev/null >/dev/null 2>&1 &', "sh", *command]
    os.waitpid(os.posix_spawn("/bin/sh", detached, os.environ, setpgroup=0), 0)


def _start_status(worktree: Worktree) -> GitProcess | None:
    slow = files.stamp(worktree.state / layout.SLOW_STATUS)
    was_slow = slow and time.time() - files.modified_at(slow) < _RETRY_SECONDS
    if was_slow or _size(worktree.git_dir / "index") > _LARGE_INDEX:
        return None
    return Git(worktree).look_up(*STATUS)


def _changed(worktree: Worktree, status: GitProcess) -> list[str] | None:
    cpu_before, changed = sum(os.times()[2:4]), None  # of this process's children
    with suppress(GitError):
        changed = files_in_status(status.output(seconds=_SLOW_SECONDS))
    if changed is None or sum(os.times()[2:4]) - cpu_before > _SLOW_CPU_SECONDS:
        files.append(worktree.state / layout.SLOW_STATUS, ".")
    return changed


def begin_baseline(workspace: Workspace) -> Callable[[], None]:
    """Have git list the changed files before a turn. The function that is returned completes the baseline."""
    worktree = workspace.worktree
    status = _start_status(worktree)

    def complete() -> None:
        take_baseline(worktree, changed := _changed(worktree, status) if status else None)
        if changed is None:
            _start_in_background(worktree)

    return complete
