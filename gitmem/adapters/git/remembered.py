"""Answers of git that the server keeps for as long as the files behind them stay the same.

A hook may ask git six things, and starting it for each would take all the time that the hook has.
"""

import os
import time

from gitmem.adapters.git.process import ANY_CODE, REPOSITORY_VARIABLES, Folder, GitProcess
from gitmem.base.fast_start import TYPE_CHECKING
from gitmem.base.folders import Folders, guess_folders, start_of_file

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    Sources = Callable[[], Iterable[str]]

_MOST_ANSWERS = 500
# A file may change twice within one tick of its clock. So no answer is kept that rests on a newer one.
_SETTLED_NANOSECONDS = 2_000_000_000
_VARIABLES = ("GIT_", "HOME", "XDG_CONFIG_HOME", "PATH", "SUDO_UID")  # the beginnings of those that git reads
_NAMES_A_FILE = r"^(include.*\.path|core\.excludesfile)$"
_INCLUDES = ("config", "-z", "--show-origin", "--type=path", "--get-regexp", _NAMES_A_FILE)

_Stamps = dict[str, tuple[int, int, int] | None]
_answers: dict[int, tuple[_Stamps, bytes, int]] = {}
_settings_files: dict[int, _Stamps] = {}


def _stamps(paths: "Iterable[str]") -> _Stamps:
    found: _Stamps = {}
    for path in paths:
        try:
            status = os.stat(path)
            found[path] = status.st_ctime_ns, status.st_ino, status.st_size
        except OSError:
            found[path] = None
    return found


def _are_current(stamps: _Stamps) -> bool:
    return bool(stamps) and _stamps(stamps) == stamps


def _were_settled(stamps: _Stamps, moment: int) -> bool:
    return all(stamp[0] < moment - _SETTLED_NANOSECONDS for stamp in stamps.values() if stamp)


class RememberedProcess(GitProcess):
    """Git, unless it has answered the same before.

    The answer may depend on git's settings, on HEAD, and on the files that `sources` names.
    """

    remembers = False  # the server switches this on. A process that serves one call has nothing to gain

    def __init__(
        self, folder: Folder, /, *arguments: str, sources: "Sources" = tuple, **variables: str
    ) -> None:
        self._printed: bytes | None = None
        is_redirected = not folder and any(map(os.environ.get, REPOSITORY_VARIABLES))
        may_remember = self.remembers and not is_redirected
        self._clone = guess_folders(os.path.realpath(folder or ".")) if may_remember else None
        if self._clone:
            own = [(name, os.environ[name]) for name in os.environ if name.startswith(_VARIABLES)]
            # Only hashes are kept, since a variable may hold a secret.
            self._place = hash((self._clone.root, self._clone.git_dir, *sorted(own)))
            self._question = hash((self._place, str(folder or os.getcwd()), arguments, *variables.items()))
            self._sources, self._began = sources, time.time_ns()
            stamps, printed, exit_code = _answers.get(self._question, ({}, b"", 0))
            if _are_current(stamps):
                self._printed, self.exit_code, self.errors, self.name = printed, exit_code, b"", "git"
                return
        super().__init__(folder, *arguments, stdin=b"", **variables)

    def _chunks(self, seconds: float | None) -> "Iterator[bytes]":
        if self._printed is None:
            self._printed = b"".join(super()._chunks(seconds))
            if self._clone and self.exit_code in (0, 1):  # 1 says that there is no such setting or commit
                self._keep(self._clone, self._printed)
        yield self._printed

    def _keep(self, clone: Folders, printed: bytes) -> None:
        if len(_answers) >= _MOST_ANSWERS:
            _answers.clear()
            _settings_files.clear()
        stamps = _stamps([*_head_files(clone), *self._sources()])
        if not _were_settled(stamps, self._began):
            return
        if not _are_current(_settings_files.get(self._place, {})):
            _settings_files[self._place] = _stamps(_files_with_settings(clone))
        if _were_settled(stamps := stamps | _settings_files[self._place], self._began):
            _answers[self._question] = stamps, printed, self.exit_code


def _files_with_settings(clone: Folders) -> set[str]:
    """Return the files from which git reads settings, or would if they existed."""
    listing = GitProcess(clone.root, "config", "-z", "--show-origin", "--list", "--name-only")
    listed, includes = (
        os.fsdecode(process.output(accept=ANY_CODE)).split("\0")
        for process in (listing, GitProcess(clone.root, *_INCLUDES))
    )
    home = os.environ.get("HOME", "")
    found = {
        os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
        os.environ.get("GIT_CONFIG_GLOBAL", f"{home}/.gitconfig"),
        *(
            f"{os.environ.get('XDG_CONFIG_HOME') or home + '/.config'}/git/{name}"
            for name in ("config", "ignore")
        ),
        f"{clone.common_dir}/config",
        f"{clone.git_dir}/config.worktree",
        f"{clone.git_dir}/HEAD",  # an include may depend on the branch
        *(origin.removeprefix("file:") for origin in listed[::2] if origin.startswith("file:")),
    }
    for origin, pair in zip(includes[::2], includes[1::2], strict=False):
        found.add(os.path.join(os.path.dirname(origin.removeprefix("file:")), pair.partition("\n")[2]))
    return {os.path.join(clone.root, path) for path in found}


def _head_files(clone: Folders) -> "Iterator[str]":
    """Yield the files that say which commit HEAD is, and how far back its history goes."""
    for name in ("packed-refs", "reftable/tables.list", "shallow"):
        yield from (f"{clone.common_dir}/{name}", f"{clone.git_dir}/{name}")
    yield (path := f"{clone.git_dir}/HEAD")
    for _ in range(5):  # git follows no longer a chain of symbolic refs
        if not (content := start_of_file(path)).startswith("ref: "):
            return
        yield (path := f"{clone.common_dir}/{content.removeprefix('ref: ').strip()}")
