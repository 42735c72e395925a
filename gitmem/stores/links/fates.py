"""What became of a session's work, as seen from one worktree's HEAD."""

import json
from collections.abc import Iterator

from gitmem.adapters.git.history import History
from gitmem.base.errors import GitError
from gitmem.base.text import checksum
from gitmem.stores.links.database import Links
from gitmem.stores.links.intake import is_traceable, unpack
from gitmem.stores.links.line_hashes import hash_content, line_keys

_BATCH = 500


def judge(kept: float | None, here: float, elsewhere: float, reverted: bool) -> str:
    """Return a session's fate from three shares of its lines.

    `kept` is the share that HEAD has, or None for a session with commits but no lines to go by. `here` is
    the share in HEAD's history, and `elsewhere` the share in other commits.
    """
    if reverted and (kept or 0) < 0.5:
        return "reverted"
    if kept is None:
        if here:
            return "present"
        return "other-branch" if elsewhere else "unknown"
    if kept >= 0.8:
        return "present"
    if here < 0.5 and elsewhere >= 0.5:
        return "other-branch"
    if kept >= 0.2:
        return "partial"
    if here >= 0.5:
        return "rewritten"
    return "no-commit" if max(here, elsewhere) < 0.2 else "unknown"


class Fates:
    def __init__(self, links: Links, history: History, worktree: str, head: str) -> None:
        self.links, self.db, self.history, self.worktree, self.head = links, links.db, history, worktree, head

    def update(self) -> None:
        """Compute the fates that are missing, or whose files or commits HEAD's last move touched."""
        self._drop_outdated()
        lacking = (
            "SELECT number FROM sessions WHERE number NOT IN (SELECT session FROM fates WHERE worktree = ?)"
        )
        sessions = [row[0] for row in self.db.execute(lacking, (self.worktree,))] if self.head else []
        for start in range(0, len(sessions), _BATCH):
            rows = list(self._fate_rows(sessions[start : start + _BATCH]))
            self.db.executemany("INSERT INTO fates VALUES (?, ?, ?, ?, ?)", rows)
        self.links.set(f"head of {self.worktree}", self.head)

    def _drop_outdated(self) -> None:
        old, history = self.links.head_of_fates(self.worktree), self.history
        if old == self.head:
            return
        try:
            if not (old and self.head):
                raise GitError("there is nothing to compare")
            changed = history.changed_between(old, self.head)
            paths = {name for path in changed for name in self._names(path, "new", "old")}
            commits = history.commits([old], [self.head]) + history.commits([self.head], [old])
        except GitError:
            self.db.execute("DELETE FROM fates WHERE worktree = ?", (self.worktree,))
            return
        self.db.execute(
            """WITH RECURSIVE moved (id) AS (
                SELECT value FROM json_each(?3) UNION SELECT target FROM reverts JOIN moved USING (id))
            DELETE FROM fates WHERE worktree = ?1 AND session IN (
                SELECT session FROM net WHERE path IN (SELECT value FROM json_each(?2))
                UNION SELECT session FROM links JOIN commits ON number = commit_ WHERE id IN moved)""",
            (self.worktree, json.dumps(sorted(paths)), json.dumps(commits)),
        )

    def _names(self, path: str, known: str = "old", wanted: str = "new") -> list[str]:
        """Return the path and its later names, or its earlier ones if the two columns are swapped."""
        select = f"""WITH RECURSIVE names (name) AS (
                     VALUES (?) UNION SELECT {wanted} FROM renames JOIN names ON {known} = name)
                     SELECT name FROM names"""
        return [row[0] for row in self.db.execute(select, (path,))] if is_traceable(path) else []

    def _reverts_of(self, commits: set[str]) -> dict[str, list[str]]:
        """Return the commits that revert each of these, and those that revert the reverts."""
        select = "SELECT id FROM reverts JOIN commits USING (id) WHERE live AND target = ?"
        reverts: dict[str, list[str]] = {}
        while commits:
            reverts |= {commit: [row[0] for row in self.db.execute(select, (commit,))] for commit in commits}
            commits = {revert for commit in commits for revert in reverts[commit]} - reverts.keys()
        return reverts

    def _commits_of(self, session: int) -> dict[str, set[int]]:
        """Return each commit that is linked to a session, with the session's lines that it holds."""
        select = """SELECT id, key FROM links JOIN commits ON number = links.commit_
                    LEFT JOIN matches USING (session, commit_) WHERE session = ? AND live"""
        found: dict[str, set[int]] = {}
        for commit, key in self.db.execute(select, (session,)):
            found.setdefault(commit, set()).add(key)
        return found

    def _fate_rows(self, sessions: list[int]) -> Iterator[tuple[int, str, str, int, int]]:
        select = "SELECT path, hashes FROM net WHERE session = ?"
        net = {session: self.db.execute(select, (session,)).fetchall() for session in sessions}
        commits = {session: self._commits_of(session) for session in sessions}
        names = {path: self._names(path) for files in net.values() for path, _ in files}
        contents = self.history.files_at(self.head, sorted(set().union(*names.values())))
        at_head = {path: hash_content(content) for path, content in contents}
        reverts = self._reverts_of({commit for found in commits.values() for commit in found})
        under_head = reverts.keys() - set(self.history.commits(reverts, [self.head]))

        def is_undone(commit: str, *chain: str) -> bool:
            standing = under_head.intersection(reverts[commit]).difference(chain)
            return any(not is_undone(revert, commit, *chain) for revert in standing)

        for session in sessions:
            lines = {path: set(unpack(blob)) for path, blob in net[session]}
            keys = {key for path, hashes in lines.items() for key in line_keys(checksum(path), hashes)}
            kept = 0
            for path, hashes in lines.items():
                kept += sum(any(line in at_head.get(name, ()) for name in names[path]) for line in hashes)
            here = [held for commit, held in commits[session].items() if commit in under_head]
            away = [held for commit, held in commits[session].items() if commit not in under_head]
            shares = [
                len(keys & set().union(*side)) / len(keys) if keys else bool(side) for side in (here, away)
            ]
            reverted = any(map(is_undone, commits[session]))
            fate = judge(kept / len(keys) if keys else None, shares[0], shares[1], reverted)
            yield session, self.worktree, fate, kept, len(keys)
