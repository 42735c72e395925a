"""The two git commands that tell a process where it is. A hook starts them before it imports the rest."""

import os

from gitmem.base.errors import GitError

# Git sets these for its own hooks; they would point a look-up elsewhere at the hook's repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# Editors set these, and they would change what gitmem's own pathspecs mean.
_PATHSPEC_VARIABLES = tuple(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE"))
_FOLDERS = ("--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
_PLACES = ("rev-parse", *_FOLDERS, "-q", "--verify", "HEAD")
CONFIG = ("config", "-z", "--show-scope", "--get-regexp", r"^(gitmem\..*|user\.name)$")


def neutral_environment() -> dict[str, str]:
    dropped = _REPOSITORY_VARIABLES + _PATHSPEC_VARIABLES
    return {name: value for name, value in os.environ.items() if name not in dropped}


class Running:
    """A git command that runs while its caller goes on. Without a folder, git's own variables count."""

    def __init__(self, folder: str | None, arguments: tuple[str, ...]) -> None:
        self.output, sink = os.pipe()
        try:
            self.process = os.posix_spawnp(
                "git",
                ["git", "-C", folder or ".", *arguments],
                neutral_environment() if folder else os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, sink, 1), (os.POSIX_SPAWN_DUP2, sink, 2)],
            )
        except FileNotFoundError:
            raise GitError("git is not on PATH; install git 2.39 or newer") from None
        finally:
            os.close(sink)

    def result(self) -> tuple[int, str]:
        with open(self.output, "rb") as stream:
            text = os.fsdecode(stream.read())
        return os.waitstatus_to_exitcode(os.waitpid(self.process, 0)[1]), text


class RepositoryLookup:
    def __init__(self, folder: str | None) -> None:
        self.folder, self.places, self.config = folder, Running(folder, _PLACES), Running(folder, CONFIG)
