"""This clone's shared ref, and the record of what it has published there.

A clone is meant to be its ref's only writer. But one that was restored from a backup, or copied to the same
path on another machine, has a *twin* with the same id. So the remote's ref is read before it is written.
A clone that has reclaimed sessions from another's ref *inherits* that ref, and is that clone's twin there.
"""

import json

from gitmem.adapters.git.engine import open_engine
from gitmem.adapters.git.remote import commit_time, tree_files
from gitmem.base import files, layout
from gitmem.base.errors import GitmemError
from gitmem.base.workspace import Workspace
from gitmem.features.team.receiving import read_offer

_ABBREVIATED = 16


def session_path(key: str) -> str:
    return f"sessions/{key}.md"


def key_of(path: str) -> str:
    return path.removeprefix("sessions/").removesuffix(".md")


class OwnRef:
    def __init__(self, workspace: Workspace, ref: str, is_inherited: bool = False) -> None:
        self.ref, self.engine = ref, open_engine(workspace.worktree)
        self.git, self.is_inherited = self.engine.git, is_inherited
        name = (
            f"{layout.INHERITED}/{ref.removeprefix(layout.SHARED_REFS)}" if is_inherited else layout.PUBLISHED
        )
        self._path = workspace.state / name
        self.commit = self.engine.resolve(ref)  # what the next publication builds on
        record = files.read_state(self._path)
        self.reclaimed: set[str] = set(record.get("reclaimed", ()))  # all that it may change in such a ref
        self._recorded: str | None = record.get("commit")
        self._stamps: dict[str, str] = record.get("stamps", {})
        # The sessions that a twin has published in another version, or withdrawn.
        self.diverged: set[str] = set(record.get("diverged", ()))
        # The commits that this clone made or took in. Its own commits from before that list are older.
        self._known: list[str] = record.get("known", [])
        self._known_since: int = record.get("known_since", 0)
        if "known" not in record and self.commit:
            self._known_since = commit_time(self.git, self.commit)
        for commit in filter(None, (self.commit, self._recorded)):
            self.note(commit)
        self._at_remote: dict[str, str] = record.get("remotes", {})  # by name, the commit that each was given

    @property
    def stamps(self) -> dict[str, str]:
        """For each published session, the stamp that its file had then."""
        return self._stamps if self._recorded == self.commit else {}

    def blobs_of(self, commit: str | None) -> dict[str, str]:
        return {file.path: file.blob for file in tree_files(self.git, commit)} if commit else {}

    def note(self, commit: str) -> None:
        if commit[:_ABBREVIATED] not in self._known:
            self._known.append(commit[:_ABBREVIATED])

    def save(self) -> None:
        record = {
            "commit": self._recorded, "stamps": self._stamps, "diverged": sorted(self.diverged),
            "known": self._known, "known_since": self._known_since, "remotes": self._at_remote,
        }  # fmt: skip
        reclaimed = {"reclaimed": sorted(self.reclaimed)} if self.is_inherited else {}
        files.write_atomic(self._path, json.dumps(record | reclaimed))

    def inherit(self, keys: set[str], remote: str) -> None:
        """Answer for these sessions of the ref from here on. The store may have other versions of them."""
        assert self.commit
        self.reclaimed |= keys
        self.diverged |= keys
        self.move(self.commit, {key: stamp for key, stamp in self.stamps.items() if key not in keys}, remote)

    def move(self, commit: str, stamps: dict[str, str], at_remote: str | None) -> None:
        """Build on `commit` from here on. `at_remote` names a remote that has it at every URL."""
        self._recorded, self._stamps = commit, stamps
        if at_remote:
            self._at_remote[at_remote] = commit
        self.save()
        if commit != self.commit:
            self.git.replace_ref(self.ref, commit)
        self.commit = commit

    def remotes_with_dropped_history(self) -> list[str]:
        """Return the remotes that were last given a commit from before text was taken back."""
        older = {name: commit for name, commit in self._at_remote.items() if commit != self.commit}
        history = self.git.text("rev-list", self.commit).split() if older and self.commit else []
        known = self.git.text("remote").split() if older else []
        return [name for name, commit in older.items() if name in known and commit not in history]

    def take_in(self, remote: str, commits: list[str]) -> bool:
        """Take in the ref as a remote's URLs have it, and return whether a twin wrote any of them."""
        twins = []
        for commit in dict.fromkeys(commits):
            is_known = commit[:_ABBREVIATED] in self._known
            if not is_known and commit_time(self.git, commit) >= self._known_since:
                twins.append(commit)
            elif not self.commit:  # the local ref is only a cache
                self.move(commit, self._stamps if commit == self._recorded else {}, None)
        for commit in twins:
            was_current = self._at_remote.get(remote) == self.commit or not self._at_remote
            self._take_twins(remote, commit, replaces=was_current and commit == twins[0])
        if not self.commit:
            self.diverged.clear()
        return bool(twins)

    def _take_twins(self, remote: str, commit: str, replaces: bool) -> None:
        """Build on a twin's commit. If it `replaces` ours, the twin has withdrawn what it lacks."""
        problems: list[str] = []
        if not (offer := read_offer(self.git, self.ref.removeprefix(layout.SHARED_REFS), commit, problems)):
            raise GitmemError(
                f"something else has written this clone's ref on {remote} ({problems[0]}), so it is left "
                f"alone; upgrade gitmem, or run `git push {remote} --delete {self.ref}`"
            )
        ours = self.blobs_of(self.commit)
        theirs = {session_path(key): file.blob for key, file in offer.sessions.items()}
        changed = [path for path in theirs if theirs[path] != ours.get(path)]
        self.diverged.update(map(key_of, changed))
        self.note(commit)
        if replaces or not self.commit:
            published = {*self._stamps, *(key_of(path) for path in ours if path.startswith("sessions/"))}
            self.diverged |= published - offer.sessions.keys()
        else:
            changes = dict(zip(changed, self.git.blobs([theirs[path] for path in changed]), strict=True))
            changes |= {f"forgotten/{key}": b"" for key in offer.tombstones}
            commit = self.engine.write_commit(self.commit, changes.items())
            self.note(commit)
        unchanged = {key: stamp for key, stamp in self.stamps.items() if key not in self.diverged}
        self.move(commit, unchanged, remote if replaces else None)
