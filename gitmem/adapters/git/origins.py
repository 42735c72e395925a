"""Where a clone comes from: its origin's address and its root commits. They tell clones of one project."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gitmem.adapters.git.command import OFFLINE
from gitmem.adapters.git.process import ANY_CODE, GitProcess
from gitmem.base.errors import GitError

_ROOTS_SECONDS = 5
_LOCAL_HOPS = 8


def _lines(git_dir: Path, *arguments: str, seconds: float | None = None) -> list[str]:
    lookup = GitProcess(git_dir, f"--git-dir={git_dir}", *arguments, stdin=b"", **OFFLINE)
    return os.fsdecode(lookup.output(accept=ANY_CODE, seconds=seconds)).splitlines()


def root_commits(git_dir: Path) -> list[str]:
    """Return the first commits of the branches. An empty, shallow or enormous history gives none."""
    if not (git_dir / "shallow").exists():
        with suppress(GitError):
            walk = ("rev-list", "--max-parents=0", "--first-parent", "--branches", "--remotes")
            return sorted(_lines(git_dir, *walk, seconds=_ROOTS_SECONDS))
    return []


def _origin_url(git_dir: Path) -> str:
    """Return the URL of `origin`, or of the only remote. An `upstream` beside it may be a mere template."""
    names = _lines(git_dir, "remote")
    name = "origin" if "origin" in names else names[0] if len(names) == 1 else ""
    return "".join(_lines(git_dir, "remote", "get-url", "--", name)[:1]) if name else ""


def network_address(url: str) -> str:
    """Return `host/path`, which every spelling of a URL shares, or "" for a local path. It has no login."""
    if re.match(r"[A-Za-z][\w+.-]*://", url):
        scheme, _, rest = url.partition("://")
        authority, _, path = rest.partition("/")
        host, path = re.sub(r":\d*$", "", authority.rpartition("@")[2]), unquote(re.split("[?#]", path)[0])
        if scheme == "file":
            return ""
    elif found := re.match(r"(?:[^/]*@)?(\[[^]]*\]|[^/:]+):(.*)", url):
        host, path = found.groups()
    else:
        return ""
    host = re.sub(r"^(?:www|ssh|altssh)\.", "", host.lower())
    # Azure DevOps and Bitbucket Server each have a part in one of their spellings only.
    path = re.sub(r"^(?:v3|scm|~)/|(?<=/)_git/", "", path.strip("/").lower())
    return f"{host}/{path.removesuffix('.git').rstrip('/')}"


def _git_dir_at(path: Path) -> Path:
    for folder in (path, path.with_name(f"{path.name}.git")) if path.name else ():
        if (folder / ".git").exists() or (folder / "HEAD").is_file():
            lookup = GitProcess(folder, "rev-parse", "--path-format=absolute", "--git-common-dir")
            if found := os.fsdecode(lookup.output(accept=ANY_CODE)).rstrip("\n"):
                return Path(found)
    return path


def local_chain(git_dir: Path) -> tuple[list[Path], str]:
    """Follow origins while they are local paths. Return the git folders on the way, and the last address.

    The address of a repository with no origin is its own path.
    """
    chain = [git_dir]
    while len(chain) < _LOCAL_HOPS and (url := _origin_url(chain[-1])):
        if address := network_address(url):
            return chain, address
        path = os.path.expanduser(unquote(urlsplit(url).path) if url.startswith("file://") else url)
        base = chain[-1].parent if chain[-1].name == ".git" else chain[-1]
        if (found := _git_dir_at(Path(os.path.realpath(base / path)))) in chain:
            return chain, _path_address(min(chain))  # two clones may pull from each other
        chain.append(found)
    return chain, _path_address(chain[-1])


def _path_address(git_dir: Path) -> str:
    return str(git_dir).removesuffix(".git").rstrip("/")
