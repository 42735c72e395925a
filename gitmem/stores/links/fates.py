"""What became of each turn's work, as seen from one worktree's HEAD."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache, cached_property, lru_cache

from gitmem.adapters.git.history import History
from gitmem.base.errors import GitError
from gitmem.stores.links.alignment import FEW_LINES, align
from gitmem.stores.links.contest import LATE, REPLACES
from gitmem.stores.links.database import WHOLE_SESSION, Links, Role, is_traceable, unpack
from gitmem.stores.links.edits import Edit, Event, events_of, load_edit
from gitmem.stores.links.fingerprints import Lines
from gitmem.stores.links.line_hashes import hash_content
from gitmem.stores.links.relinking import sessions_of

_BATCH = 200
_WRITING = (Role.WROTE, Role.WROTE_EARLIER, Role.REVERTS_WRITING)
_LIFE = (Role.WROTE, Role.WROTE_EARLIER, Role.OVERWRITES, Role.ADAPTS, Role.MAY_MOVE)
_DELETING = (Role.DELETED, Role.DELETED_EARLIER, Role.REVERTS_DELETING)

# How many changed lines are in each state: "kept" at HEAD, "reverted", "lost" from HEAD in another way,
# committed only "elsewhere", "uncommitted" as far as is known, "absent": surely in no commit that counts,
# or "doubtful": something much like them may stand.
Tally = Counter[str]


def judge(lines: Tally) -> str:
    """Return the fate of a turn or a session."""
    total = lines.total()
    if not total:
        return "unknown"
    kept, reverted, elsewhere = (lines[state] / total for state in ("kept", "reverted", "elsewhere"))
    if kept >= 0.8:
        return "present"
    if reverted >= 0.6:
        return "reverted"
    if (elsewhere >= 0.5 and kept < 0.5) or (elsewhere >= 0.4 and not kept):
        return "other-branch"
    # One line may be anyone's, and a line or two may be in a commit that was not recognised.
    is_some_kept = kept >= 0.5 or (kept >= 0.2 and lines["kept"] > 1)
    is_some_missing = lines["lost"] or lines["absent"] or lines["uncommitted"] >= FEW_LINES
    if is_some_kept and (is_some_missing or reverted or elsewhere):
        return "partial"
    if kept + lines["doubtful"] / total >= 0.2:
        return "unknown"
    if lines["lost"] >= min(FEW_LINES, total) and (lines["lost"] + lines["reverted"]) / total > 0.5:
        return "rewritten"
    return "no-commit" if (lines["uncommitted"] + lines["absent"]) / total > 0.8 else "unknown"


def _is_reverted(events: list[Event], roles: tuple[Role, Role, Role]) -> bool:
    """Tell whether a line's history ends in a revert of its writing, not of its mere return."""
    _, again, revert = roles
    count = Counter(event.role for event in events)
    return bool(events) and events[-1].role == revert and count[revert] > count[again]


class Fates:
    def __init__(self, links: Links, history: History, worktree: str, head: str) -> None:
        self.links, self.db, self.history, self.worktree, self.head = links, links.db, history, worktree, head
        self._under_head: set[str] = set()
        self._is_undone = cache(self._find_undone)
        self._contents: dict[str, bytes] = {}
        self._lines_at_head = lru_cache(300)(lambda path: Lines.of(self._contents[path].split(b"\n")))

    def update(self) -> None:
        """Compute the fates that are missing, or whose files or commits HEAD's last move touched."""
        self._drop_outdated()
        lacking = (
            "SELECT number FROM sessions WHERE number NOT IN (SELECT session FROM fates WHERE worktree = ?)"
        )
        sessions = [row[0] for row in self.db.execute(lacking, (self.worktree,))] if self.head else []
        matched = """SELECT DISTINCT id FROM edits JOIN matches ON edit = edits.number
                     JOIN commits ON commits.number = commit_
                     WHERE live AND session IN (SELECT value FROM json_each(?))"""
        commits = [row[0] for row in self.db.execute(matched, (json.dumps(sessions),))]
        self._under_head = self.history.ancestors_among(commits, self.head)
        for start in range(0, len(sessions), _BATCH):
            rows = list(self._fate_rows(sessions[start : start + _BATCH]))
            self.db.executemany("INSERT INTO fates VALUES (?, ?, ?, ?, ?, ?)", rows)
        self.links.set(f"head of {self.worktree}", self.head)

    def _drop_outdated(self) -> None:
        old, history = self.links.head_of_fates(self.worktree), self.history
        if old == self.head:
            return
        try:
            if not (old and self.head):
                raise GitError("there is nothing to compare")
            changed = history.changed_between(old, self.head)
            paths = {name for path in changed for name in self.links.names(path, later=False)}
            commits = history.commits([old], [self.head]) + history.commits([self.head], [old])
        except GitError:
            self.db.execute("DELETE FROM fates WHERE worktree = ?", (self.worktree,))
            return
        select = "SELECT session FROM fate_files WHERE path IN (SELECT value FROM json_each(?))"
        sessions = {row[0] for row in self.db.execute(select, (json.dumps(sorted(paths)),))}
        sessions |= sessions_of(self.links, set(commits))
        delete = "DELETE FROM fates WHERE worktree = ? AND session = ?"
        self.db.executemany(delete, ((self.worktree, session) for session in sessions))

    def _files(self, session: int, paths: set[str]) -> list[str]:
        """Return these files under all their later names, and note that the session's fate rests on them."""
        names = sorted({name for path in paths if path for name in self.links.names(path, later=True)})
        self.db.executemany(
            "INSERT OR IGNORE INTO fate_files VALUES (?, ?)", ((name, session) for name in names)
        )
        return names

    def _fate_rows(self, sessions: list[int]) -> Iterator[tuple[int, str, int, str, int, int]]:
        select = "SELECT number FROM edits WHERE session = ? ORDER BY turn"
        edits = {
            each: [load_edit(self.links, row[0]) for row in self.db.execute(select, (each,))]
            for each in sessions
        }
        events = {
            edit.number: events_of(self.links, edit.number) for each in sessions for edit in edits[each]
        }
        files = {
            edit.number: self._files(each, {edit.path, *(event.path for event in events[edit.number])})
            for each in sessions
            for edit in edits[each]
        }
        self._contents = dict(self.history.files_at(self.head, sorted(set[str]().union(*files.values()))))
        committed = self._of_bare_commits(sessions)
        for session in sessions:
            turns, undone = dict[int, Tally](), dict[int, Tally]()
            for edit, added, removed in _net_lines(edits[session]):
                if not events[edit.number]:
                    # A command of its turn may have moved them to the file in which they were committed.
                    twins = [it for it in edits[session] if it.turn == edit.turn and events[it.number]]
                    moved = set[int]().union(*(it.added.own_hashes for it in twins))
                    if len(moved & edit.added.own_hashes) * 2 > len(edit.added.own_hashes):
                        added = {
                            at: it for at, it in added.items() if edit.added.lines.hashes[at] not in moved
                        }
                net, rest = self._tallies(edit, added, removed, events[edit.number], files[edit.number])
                turns.setdefault(edit.turn, Tally()).update(net)
                undone.setdefault(edit.turn, Tally()).update(rest)
            # What the session itself undid counts only where there is nothing else.
            whole = sum(turns.values(), Tally()) or next(filter(None, undone.values()), Tally()).copy()
            turns = {turn: tally or undone[turn] for turn, tally in turns.items()}
            if not edits[session]:
                whole = sum(committed[session].values(), Tally())
            for turn, tally in (committed[session] | turns | {WHOLE_SESSION: whole}).items():
                yield session, self.worktree, turn, judge(tally), tally["kept"], tally.total()

    def _state(self, line: int, events: list[Event], roles: tuple[Role, Role, Role]) -> str:
        """Return what the commits say of a line. "Lost" holds only if the line is not found at HEAD."""
        of_line = [event for event in events if line in event.lines]
        events = [event for event in of_line if event.role in roles]
        if here := [event for event in events if event.commit in self._under_head]:
            if not (_is_reverted(here, roles) or self._names_first(here, roles)):
                return "lost"
            return "doubtful" if self._has_come_back(here[-1], of_line) else "reverted"
        if live := [event for event in events if event.live]:
            reverts = sum(event.role == roles[2] for event in live)
            return "reverted" if reverts * 2 >= len(live) else "elsewhere"
        # A squash leaves nothing of a commit and its revert.
        return "reverted" if _is_reverted(events, roles) else "uncommitted"

    def _has_come_back(self, revert: Event, events: list[Event]) -> bool:
        """Tell whether a line may have returned unnoticed: its revert was reverted, or it went once more."""
        here = [event for event in events if event.commit in self._under_head]
        later = [event for event in here[here.index(revert) :] if event.commit != revert.commit]
        if revert.role == Role.REVERTS_WRITING and any(event.role in REPLACES for event in later):
            return True
        return self._is_undone(revert.commit)

    def _names_first(self, events: list[Event], roles: tuple[Role, Role, Role]) -> bool:
        """Tell whether a line's history ends in a revert that names the commit which began it."""
        select = "SELECT 1 FROM reverts WHERE target = ? AND id = ?"
        first, last = events[0], events[-1]
        return last.role == roles[2] and bool(self.db.execute(select, (first.commit, last.commit)).fetchone())

    def _last_events(self, events: list[Event]) -> dict[int, Role]:
        """Return the last thing that HEAD's history did to each written line."""
        here = [event for event in events if event.commit in self._under_head and event.role in _LIFE]
        return {line: event.role for event in here for line in event.lines}

    def _written(
        self, edit: Edit, own: Collection[int], events: list[Event], texts: list[Lines]
    ) -> dict[int, str]:
        """Return the state of each line that an edit wrote."""
        last = self._last_events(events)
        gone = {line for line, role in last.items() if role == Role.OVERWRITES}
        found, exact = set[int](), set[int]()
        for text in texts if own else ():
            matches = align(text, edit.added.lines, edit.removed.lines).values()
            # What is found of lines that a commit removed is a look-alike, unless it is amid others.
            amid = {it.block for it in matches if it.same and gone.isdisjoint(it.sources)}
            for match in matches:
                is_own = match.same and match.block in amid
                found.update(line for line in match.sources if is_own or line not in gone)
                exact.update(match.sources if match.same else ())
        is_mostly_there = len(exact.intersection(own)) * 2 > len(own)
        may_stand = bool(texts) or len(own) < FEW_LINES  # in a form that a commit gave it
        # Without a commit that speaks for it, a part of the edit at HEAD may be someone else's.
        is_in_history = any(event.commit in self._under_head for event in events)
        is_faint = (
            0 < len(own) < FEW_LINES
            and not is_in_history
            and (bool(events) or self._was_added_since(edit, own))
        )
        # A squash leaves nothing of lines that its branch wrote and then removed.
        dropped = {line for event in events if event.role == Role.OVERWRITES for line in event.lines} - found
        is_whole, states = exact.issuperset(own), {}
        for line in own:
            state = self._state(line, events, _WRITING)
            if is_whole and state == "uncommitted" and edit.added.carried:
                state = "doubtful"  # no commit calls it new, so it may have moved along with the others
            elif last.get(line) == Role.MAY_MOVE:
                state = "doubtful"  # what stands may be a copy of it
            elif is_whole or (line in found and state == "lost"):
                state = "kept"
            elif state == "lost" and line not in gone and (may_stand or last.get(line) != Role.ADAPTS):
                state = "doubtful"  # it was adapted, or changed where no commit shows how, as in a merge
            elif state in ("lost", "reverted") and line in exact and is_mostly_there:
                state = "doubtful"  # it may have come back with changes
            elif state == "uncommitted" and ((line in exact and is_in_history) or is_faint):
                state = "doubtful"  # there is too little of it to recognise in a commit
            elif state == "uncommitted" and (edit.first > self._last_commit or line in dropped):
                state = "absent"
            states[line] = state
        if not is_in_history and "uncommitted" in states.values():
            # A part of an edit is too little to link it to an amended commit, but may be there all the same.
            amended = self._added_by_amends(edit)
            unsure = (line for line in own if edit.added.lines.hashes[line] in amended)
            states |= {line: "doubtful" for line in unsure if states[line] == "uncommitted"}
        # A commit that holds the rest of the edit has left these out, unless one has them in another file.
        left_out = {line for line, state in states.items() if state == "uncommitted" and line not in found}
        if is_in_history and 0 < len(left_out) < FEW_LINES and not self._was_added_since(edit, left_out):
            states |= dict.fromkeys(left_out, "absent")
        return states

    @cached_property
    def _last_commit(self) -> float:
        """When the latest commit was made. Git drops the fraction of a second."""
        return float(self.db.execute("SELECT max(committed) + 1 FROM commits WHERE live").fetchone()[0] or 0)

    def _was_added_since(self, edit: Edit, lines: Collection[int]) -> bool:
        """Tell whether a commit of the days after an edit adds one of these lines, to any file."""
        select = "SELECT keys FROM commits WHERE live AND time BETWEEN ? AND ?"
        rows = self.db.execute(select, (int(edit.first), edit.last + LATE))
        hashes = {edit.added.lines.hashes[line] for line in lines}
        return any(not hashes.isdisjoint(unpack(keys)) for (keys,) in rows)

    def _added_by_amends(self, edit: Edit) -> set[int]:
        """Return the lines of commits that were begun before an edit, and made anew in the days after it."""
        select = "SELECT keys FROM commits WHERE live AND time <= ?1 AND committed BETWEEN ?1 AND ?2"
        rows = self.db.execute(select, (int(edit.first), edit.last + LATE))
        return edit.added.own_hashes.intersection(key for (keys,) in rows for key in unpack(keys))

    def _was_restored(self, edit: Edit) -> bool:
        """Tell whether a commit that was made after an edit adds most of the lines that it deleted."""
        select = "SELECT keys FROM commits WHERE live AND committed >= ?"
        rows, gone = self.db.execute(select, (edit.first,)), edit.removed.own_hashes
        return any(len(gone.intersection(unpack(keys))) * 2 > len(gone) for (keys,) in rows)

    def _deleted(
        self, edit: Edit, own: Collection[int], events: list[Event], texts: list[Lines]
    ) -> Iterator[str]:
        """Yield the state of each deletion. One of a line that neither HEAD nor a commit shows has none."""
        matches = (match for text in texts for match in align(text, edit.removed.lines).values())
        back = {line for match in matches if match.same for line in match.sources}
        # A rebase or a squash drops a deletion along with the lines, or if they are gone already.
        committed = {line for event in events if event.role in _DELETING for line in event.lines}
        is_mostly_back = len(back.intersection(own)) >= 0.8 * len(own)  # some may be common lines
        was_restored = cache(lambda: self._was_restored(edit))
        for line in own:
            state = self._state(line, events, _DELETING)
            if state == "lost" or (state == "uncommitted" and line in committed and line not in back):
                state = "doubtful" if line in back and is_mostly_back else "kept"
            elif state == "reverted" and line not in back:
                state = "doubtful"  # it has moved since, or been deleted again
            elif state == "uncommitted" and is_mostly_back and line in back and was_restored():
                state = "doubtful"  # an amend may have taken the deletion in, and left no trace of it
            if state != "uncommitted" or (line in back and is_mostly_back):
                yield state

    def _of_short_lines(self, edit: Edit, own: set[int], events: list[Event], texts: list[Lines]) -> Tally:
        """Count an edit's short lines. At HEAD they are no sign of it, unless a commit speaks for them."""
        tally, replaced = Tally(), edit.removed.lines.hashes
        is_as_before = not texts or any(line in text.where_hash for line in replaced for text in texts)
        for line in own:
            state = self._state(line, events, _WRITING)
            is_there = any(edit.added.lines.hashes[line] in text.where_hash for text in texts)
            if state == "lost":
                tally["kept" if is_there else "doubtful"] += 1
            elif state == "uncommitted" and events:
                tally["doubtful"] += 1  # a rebase may have taken it to where it is not recognised
            else:
                tally[state if is_as_before and not is_there else "doubtful"] += 1
        return tally

    def _tallies(
        self, edit: Edit, added: dict[int, bool], removed: set[int], events: list[Event], files: list[str]
    ) -> tuple[Tally, Tally]:
        """Count an edit's lines, and apart from them those that only its own session wrote and removed."""
        texts = [self._lines_at_head(path) for path in files if path in self._contents]
        if short := edit.short_lines():
            return self._of_short_lines(edit, short, events, texts), Tally()
        net, undone = Tally(), Tally()
        for line, state in self._written(edit, added, events, texts).items():
            (undone if added[line] and state not in ("reverted", "kept") else net)[state] += 1
        # An edit that replaces lines is judged by what it put in their place.
        if len(added) < FEW_LINES and len(removed) > 2 * len(added):
            net.update(self._deleted(edit, removed, events, texts))
        elif not added:
            undone.update(self._deleted(edit, edit.removed.own(), events, texts))
        return net, undone

    def _of_bare_commits(self, sessions: list[int]) -> dict[int, dict[int, Tally]]:
        """Judge the turns that edited nothing, but ran `git commit`, by the lines of their commits."""
        select = """SELECT session, turn, twin.id FROM printed
                    JOIN commits AS this ON this.id BETWEEN prefix AND prefix || 'g'
                    JOIN commits AS twin ON twin.time = this.time AND twin.digest = this.digest
                    WHERE twin.live AND session IN (SELECT value FROM json_each(?))
                    AND NOT EXISTS (SELECT 1 FROM edits WHERE session = printed.session)"""
        rows = self.db.execute(select, (json.dumps(sessions),)).fetchall()
        names = sorted({name for _, _, name in rows})
        commits = {commit.id: commit for commit in self.history.read(names, self.links.unread())}
        here = self.history.ancestors_among(names, self.head)
        has_one_here = {(session, turn) for session, turn, name in rows if name in here}
        found: dict[int, dict[int, Tally]] = {session: {} for session in sessions}
        for session, turn, name in rows:
            if name not in here and (session, turn) in has_one_here:
                continue
            diffs = {path: diff for path, diff in commits[name].files.items() if is_traceable(path)}
            at_head = self.history.files_at(self.head, self._files(session, set(diffs)))
            lines = hash_content(b"".join(line for diff in diffs.values() for line in diff.added))
            missing = lines.difference(*(hash_content(content) for _, content in at_head))
            state = "elsewhere" if name not in here else "reverted" if self._is_undone(name) else "untraced"
            tally = found[session].setdefault(turn, Tally())
            tally += {"kept": len(lines) - len(missing), state: len(missing)}
        return found

    def _find_undone(self, commit: str, *chain: str) -> bool:
        """Tell whether a commit under HEAD says that it reverts this one, and was not itself reverted."""
        select = "SELECT id FROM reverts JOIN commits USING (id) WHERE live AND target = ?"
        reverts = {row[0] for row in self.db.execute(select, (commit,))}.difference(chain)
        return any(
            not self._find_undone(each, commit, *chain)
            for each in self.history.ancestors_among(reverts, self.head)
        )


def _net_lines(edits: list[Edit]) -> list[tuple[Edit, dict[int, bool], set[int]]]:
    """Return each edit with its added lines, and whether the session replaced each, and its removed lines.

    Removing what the session itself had written is no work of its own.
    """
    result: list[tuple[Edit, dict[int, bool], set[int]]] = []
    written: dict[tuple[str, int], list[tuple[dict[int, bool], int]]] = {}
    for edit in edits:
        added, removed = dict.fromkeys(edit.added.own(), False), set[int]()
        replaced = list[tuple[dict[int, bool], int]]()
        for line in edit.removed.own():
            if writers := written.get((edit.file, edit.removed.lines.hashes[line])):
                earlier, its_line = writers.pop()
                earlier[its_line] = True
            else:
                removed.add(line)
        for before, earlier, _ in reversed(result):
            # Others may have formatted or moved the lines in between.
            if removed and edit.removed.lines.resembles(before.added.lines):
                for line, match in align(edit.removed.lines, before.added.lines).items():
                    own = [each for each in match.sources if earlier.get(each) is False]
                    if line in removed and match.same and match.stretch > 1 and own:
                        removed.remove(line)
                        replaced += [(earlier, each) for each in own]
        for earlier, line in replaced:
            earlier[line] = True
        for line in added:
            written.setdefault((edit.file, edit.added.lines.hashes[line]), []).append((added, line))
        result.append((edit, added, removed))
    return result
