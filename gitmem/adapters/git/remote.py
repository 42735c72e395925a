"""The only git calls that use the network. They use and edit none of the user's refspecs."""

import os
from typing import NamedTuple

from gitmem.adapters.git.command import Git, split_names
from gitmem.adapters.git.process import DetachedGitProcess
from gitmem.base.errors import GitError
from gitmem.base.workspace import Worktree

_FETCH = ("--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
_TRANSPORT_SETTINGS = ("proxy", "proxyauthmethod", "receivepack", "uploadpack", "vcs")
# Without a terminal, git, ssh and credential managers would ask in a window.
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS": "false", "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}  # fmt: skip
_LONGEST_ROW = 1000
_DOWNLOAD_ATTEMPTS = 8


class TreeFile(NamedTuple):
    mode: str
    blob: str
    size: int
    path: str


def tree_files(git: Git, commit: str) -> list[TreeFile]:
    """Return a fetched commit's files. Paths that are not plain ASCII come quoted.

    Raise GitError if a folder occurs twice or lies very deep: a few such objects can list billions of files.
    """
    listing, folders, found = git.start("ls-tree", "-r", "-t", "-l", commit), set(), []
    for row in listing.lines():
        facts, _, path = row.decode(errors="replace").removesuffix("\n").partition("\t")
        mode, kind, name, size = facts.split()
        if name in folders or len(row) > _LONGEST_ROW:
            raise GitError("its folders repeat or lie too deep")
        if kind == "tree":
            folders.add(name)
        else:
            found.append(TreeFile(mode, name, int(size) if size.isdigit() else 0, path))
    if listing.exit_code:
        raise GitError(f"git cannot list it: {listing.errors.decode(errors='replace').strip()}")
    return found


def _by_name(listing: bytes) -> dict[str, str]:
    rows = (row.split(maxsplit=1) for row in listing.splitlines())
    return {os.fsdecode(name): commit.decode() for commit, name in rows}


def local_refs(git: Git, *prefixes: str) -> dict[str, str]:
    """Return the commit of each ref under the prefixes, oldest first."""
    listing = git.run("for-each-ref", "--sort=committerdate", "--format=%(objectname) %(refname)", *prefixes)
    return _by_name(listing)


def commit_time(git: Git, commit: str) -> int:
    return int(git.text("rev-list", "--timestamp", "-1", commit).partition(" ")[0] or 0)


class Remote:
    """One of the clone's remotes. Git fetches from one URL, and may push to several others.

    With `unattended_seconds`, no call asks for a password, and each is stopped after that time.
    """

    def __init__(self, worktree: Worktree, name: str | None, unattended_seconds: float | None = None) -> None:
        self.git, self.unattended_seconds = Git(worktree), unattended_seconds
        known = self.git.text("remote").split()
        self.name = name or (known[0] if len(known) == 1 else "origin")
        if self.name not in known:
            choices = f"this clone has {', '.join(known)}" if known else "add one with `git remote add`"
            raise GitError(f"there is no remote {name or 'origin'!r}; {choices}")
        self.source = Endpoint(self, self.urls()[0])
        self.destinations = [
            self.source if url == self.source.url else Endpoint(self, url)
            for url in self.urls("--push", "--all")
        ]

    def urls(self, *options: str) -> list[str]:
        """Return the URLs as git will use them, after pushurl, insteadOf and pushInsteadOf."""
        listed = os.fsdecode(self.git.run("remote", "get-url", *options, "--", self.name))
        return list(dict.fromkeys(listed.removesuffix("\n").split("\n")))


class Endpoint:
    """The repository at one URL of a remote. Each call reaches that URL and no other."""

    def __init__(self, remote: Remote, url: str) -> None:
        self.remote, self.git, self.url = remote, remote.git, url

    def _stand_in(self, name: str) -> dict[str, str]:
        """Return the config of a remote that has this URL alone, and the real one's transport settings."""
        # Git rewrites a URL once, by the longest match. So none of the user's rules rewrites this one again.
        alias = f"{name}:{os.urandom(8).hex()}"
        config = {f"remote.{name}.url": alias}
        config |= {f"url.{self.url}.{rule}": alias for rule in ("insteadOf", "pushInsteadOf")}
        for row in split_names(self.git.run("config", "-z", "--get-regexp", r"^remote\.", check=False)):
            key, _, value = row.partition("\n")
            section, _, setting = key.rpartition(".")
            if section == f"remote.{self.remote.name}" and setting in _TRANSPORT_SETTINGS:
                config[f"remote.{name}.{setting}"] = value
        return config

    def _run(self, command: tuple[str, ...], *refs: str, stdin: bytes = b"") -> bytes:
        """Run a command on the remote itself if that means just this URL now, and otherwise on a stand-in."""
        name, config = self.remote.name, {}
        if self.remote.urls(*(("--push", "--all") if command[0] == "push" else ())) != [self.url]:
            name += "@gitmem"
            config = self._stand_in(name)
        config[f"remote.{name}.mirror"] = "false"  # git refuses to push a single ref to a mirror
        if seconds := self.remote.unattended_seconds:
            config["credential.interactive"] = "false"
        # Settings go in variables, since `-c` cannot take a URL that has "=" in it.
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        variables = {"GIT_CONFIG_COUNT": str(first + len(config))}
        for number, (key, value) in enumerate(config.items(), first):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        if seconds:
            worktree = self.git.worktree
            arguments = (
                f"--git-dir={worktree.git_dir}",
                f"--work-tree={worktree.root}",
                *command,
                "--",
                name,
            )
            process = DetachedGitProcess(
                worktree.root, *arguments, *refs, stdin=stdin, **variables | _NO_PROMPTS
            )
            return process.output(seconds=seconds)
        return self.git.run(*command, "--", name, *refs, stdin=stdin, check=True, **variables)

    def refs(self, pattern: str) -> dict[str, str]:
        listed = _by_name(self._run(("ls-remote", "--refs"), pattern))
        # Git also matches the end of a name, as in refs/heads/refs/gitmem/...
        return {ref: commit for ref, commit in listed.items() if ref.startswith(pattern.removesuffix("*"))}

    def fetch(self, refs: dict[str, str]) -> None:
        """Copy each remote ref to the local ref that it maps to. For "", only its objects are copied."""
        if refs:
            refspecs = os.fsencode("".join(f"+{source}:{target}\n" for source, target in refs.items()))
            self._run(("fetch", "-q", *_FETCH, "--refmap=", "--stdin"), stdin=refspecs)

    def download(self, ref: str, held: str | None = None) -> str | None:
        """Return the commit of a remote ref, and fetch its objects unless it is `held`. No ref moves."""
        for _ in range(_DOWNLOAD_ATTEMPTS):
            if (commit := self.refs(ref).get(ref)) in (None, held):
                return commit
            self.fetch({ref: ""})
            if self.git.text("rev-parse", "-q", "--verify", f"{commit}^{{commit}}", check=False):
                return commit
        raise GitError(f"{ref} keeps moving, or names no commit")

    def push(self, commit: str, ref: str, expected: str | None) -> None:
        """Point the remote's ref at the commit, only if it still names `expected`."""
        lease = f"--force-with-lease={ref}:{expected or ''}"
        self._run(("push", "-q", "--no-follow-tags", "--recurse-submodules=no", lease), f"{commit}:{ref}")
