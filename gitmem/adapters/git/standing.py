"""Where a worktree stands: its newest commits, and how it differs from a branch or from its upstream."""

from typing import NamedTuple

from gitmem.adapters.git.command import PLAIN_LOG, Git
from gitmem.adapters.git.process import ANY_CODE

_USUAL_MAINS = ("refs/heads/main", "refs/heads/master")


class Distance(NamedTuple):
    ahead: int  # the commits that only HEAD has
    behind: int  # those that only the other has


def _text(git: Git, *arguments: str) -> str:
    return git.look_up(*arguments).output(accept=ANY_CODE).decode(errors="replace").strip()


def distance(git: Git, ref: str) -> Distance | None:
    """Return how far HEAD is from a ref, or None if either does not exist."""
    counts = _text(git, "rev-list", "--left-right", "--count", f"HEAD...{ref}", "--").split()
    return Distance(*map(int, counts)) if len(counts) == 2 else None


def refs_of_branch(git: Git, branch: str) -> list[str]:
    """Return the refs of the local branch of this name and of the remotes'. The name may be any text."""
    refs = _text(git, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes").split("\n")
    parts = {ref: ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1] for ref in refs if ref}
    return [ref for ref, name in parts.items() if name == branch]


def side_branch(git: Git) -> str:
    """Return the checked-out branch, or "" if it is the main one or the repository has none that is known."""
    listed = _text(git, "for-each-ref", "--format=%(refname) %(symref)", "refs/remotes/*/HEAD", *_USUAL_MAINS)
    targets = (line.split()[-1] for line in listed.splitlines())
    mains = {ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1] for ref in targets}
    branch = git.branch()
    return branch if mains and branch not in mains else ""


def upstream(git: Git) -> str:
    return _text(git, "rev-parse", "-q", "--verify", "--abbrev-ref", "@{upstream}")


def newest_commit(git: Git) -> str:
    """Return HEAD's short id and subject, or "" on an unborn branch."""
    return _text(git, *PLAIN_LOG, "-1", "--format=%h %s", "HEAD", "--")


def commits_since(git: Git, when: float) -> int:
    return int(_text(git, "rev-list", "--count", f"--max-age={int(when) + 1}", "HEAD", "--") or 0)
