"""Asking `why` and for fates, and comparing the answers with the model. The package's docstring has the terms."""

from collections import Counter
from itertools import combinations

from rewrites.model import DELETED, DELETED_AND_REVERTED, RESTORED, REVERTED

KEPT, UNDONE, LOST, ELSEWHERE, UNCOMMITTED = "kept", "reverted", "lost", "elsewhere", "uncommitted"

# What each fate needs, given the share of the work that may be in some states. Lines can be counted in more
# than one way, so these bounds are wider than those in docs/history.md.
FATES = {
    "present": lambda share: share(KEPT) >= 2 / 3,
    "partial": lambda share: share(KEPT) > 0 and share(UNDONE, LOST, ELSEWHERE, UNCOMMITTED) > 0,
    "reverted": lambda share: share(UNDONE) >= 1 / 2,
    "rewritten": lambda share: share(LOST) > 0 and share(LOST, UNDONE) >= 1 / 2,
    "other-branch": lambda share: share(ELSEWHERE) >= 2 / 5,
    "no-commit": lambda share: share(UNCOMMITTED) > 2 / 3,
}


def _size(statement, style):
    return sum(any(map(str.isalpha, line)) for line in statement.lines(style))


def _weight(statement, style):
    if statement.touches_up:
        return 1  # however it is wrapped, one line has changed
    return _size(statement, style)


def _weight_of_deleting(turn, statement):
    return (
        1 if any(each.touches_up is statement for each in turn.wrote) else _weight(statement, statement.style)
    )


def _forms(statement, to_the_first=False):
    """Yield the statement, and those from which it can have kept lines."""
    yield statement
    is_unseen = not statement.author or statement in statement.author.by_program
    # A new value in a wrapped statement leaves its other lines as they were.
    if statement.touches_up and (to_the_first or is_unseen or statement.is_wrapped):
        yield from _forms(statement.touches_up, to_the_first)


class Judge:
    def __init__(self, team, random):
        self.team, self.repo, self.random = team, team.repo, random
        self.counts, self.wrong, self.unknown = Counter(), [], []
        self.seen = team.work, team.trees[team.head]

    def ask(self, *command):
        return self.repo.json(*command)

    def check(self):
        """Ask about a line that the last step touched, a random line, every session, and a turn."""
        team, (old_work, old_head) = self.team, self.seen
        self.head = team.trees[team.head]
        self.seen = team.work, self.head
        here, elsewhere = team.log("HEAD"), team.log("--branches", "^HEAD")
        self.here = [team.trees[commit.id] for commit in here]
        self.on_branches = [team.trees[commit.id] for commit in elsewhere]
        self.changes = [(team.trees[each.parents[0]], team.trees[each.id]) for each in here + elsewhere]
        touched = team.work.changed_since(old_work) | self.head.changed_since(old_head)
        lines = [
            (f"{path}:{number}", statement)
            for path, lines in team.work.lines().items()
            for number, (text, statement) in enumerate(lines, 1)
            if any(map(str.isalnum, text))
        ]
        recent = [line for line in lines if line[1] in touched]
        for place, statement in dict.fromkeys(map(self.random.choice, (recent or lines, lines))):
            self._check_line(place, statement)
        if team.turns:
            self._check_sessions()
        # `why` shows no fate for work that is gone.
        gone = {each for each in touched if not team.work.has(each)}
        if concerned := [turn for turn in team.turns if not gone.isdisjoint(turn.wrote + turn.deleted)]:
            self._check_turn(self.random.choice(concerned))

    # Who wrote a line

    def _may_have_written(self, statement):
        """Return the turns that it is right to name as the author."""
        authors, trees = set(), (self.team.work, *self.here)
        for each in _forms(statement, to_the_first=not statement.author):
            authors.add(each.author)
            # A person's copy of work that was dropped before any commit is that work, moved and touched up.
            if each.copies and not each.author and not any(tree.has(each.copies) for tree in trees):
                authors |= self._may_have_written(each.copies)
        return authors

    def _worked_on(self, chat, commit):
        (found,) = self.team.log("-1", commit)
        after, before = self.team.trees[commit], self.team.trees[found.parents[0]]
        changed = after.changed_since(before)
        return any(
            (("committed", turn) in after and ("committed", turn) not in before)
            or not changed.isdisjoint([*turn.wrote, *turn.deleted, *turn.carried])
            or any(turn in self._may_have_written(each) for each in changed)
            for turn in self.team.turns
            if turn.chat == chat
        )

    def _check_line(self, place, statement):
        rows = self.ask("why", place)
        question = f"why {place} (`{statement.head}`, by {statement.author or 'a person'})"
        turns = {(turn.chat, str(turn.number)): turn for turn in self.team.turns}
        for row in rows:
            turn = turns[row["session"], row["id"].rpartition(":")[2]]
            if row["relation"].startswith("wrote"):
                is_right = turn in self._may_have_written(statement)
            elif row["relation"].startswith("brought back"):
                is_right = False  # only people do that here
            elif row["relation"] == "worked on this commit":
                is_right = self._worked_on(turn.chat, row["commit"])
            else:
                is_right = not (turn.carried | turn.passed).isdisjoint(_forms(statement))
            if not is_right:
                self.wrong.append(f"{question}: {turn} {row['relation']}")
            self._check_fate(str(turn), [turn], row["fate"])
        self.counts["chats' lines" if statement.author else "people's lines"] += 1
        if statement.author and not any(row["relation"].startswith("wrote") for row in rows):
            self.counts["unknown lines"] += 1
            self.unknown.append(question)

    # What became of a turn's work

    def _states_of_writing(self, statement):
        """Return the states that a written statement may be said to be in."""
        if self.head.has(statement):
            return {KEPT}
        status, states = self.head.get(("status", statement)), set()
        if any(tree.has(statement) for tree in self.here):
            states |= {REVERTED: {UNDONE}, DELETED: {LOST}, DELETED_AND_REVERTED: {LOST, UNDONE}}[status]
        else:
            states.add(ELSEWHERE if any(tree.has(statement) for tree in self.on_branches) else UNCOMMITTED)
            if any(tree.get(("status", statement)) == REVERTED for tree in self.team.trees.values()):
                states.add(UNDONE)  # on another branch, or in commits that have since been squashed
            if status == DELETED:
                states.add(LOST)  # likewise, or before it was committed
        # With one value changed, it may be called the same line.
        for heir in statement.heirs:
            if heir.touches_up is statement or statement.author in self._may_have_written(heir):
                states |= self._states_of_writing(heir) - {UNCOMMITTED}
        return states

    def _states_of_deleting(self, turn, statement):
        was_here = [tree.has(statement) for tree in self.here]
        if not any(tree.has(statement) for tree in self.team.trees.values()):
            return {KEPT, UNCOMMITTED}  # git never saw the line

        states = {ELSEWHERE} if any(tree.has_lost(statement) for tree in self.on_branches) else set()
        is_only_deletion = statement not in turn.deleted_again
        if not self.head.has(statement):
            return (
                {KEPT} if any(was_here) and is_only_deletion and not states else {KEPT, UNCOMMITTED, *states}
            )
        is_restored = any(tree.get(("status", statement)) == RESTORED for tree in self.team.trees.values())
        if is_restored or any(old.has_lost(statement) and new.has(statement) for old, new in self.changes):
            states.add(UNDONE)
        if was_gone := any(tree.has_lost(statement) for tree in self.here):
            states.add(LOST)
        return states if was_gone and is_only_deletion else states | {UNCOMMITTED}

    def _readings(self, turns):
        """Yield the ways to count the turns' work, each as a list of (weight, states)."""
        chat = [turn for turn in self.team.turns if turn.chat == turns[0].chat]
        replaced = {each for turn in chat for each in turn.deleted}
        # What a program did cannot always be told from what a person did meanwhile, and is then left out.
        by_program = [turn for turn in turns if turn.by_program]
        for size in range(len(by_program), -1, -1):
            for unseen in combinations(by_program, size):
                hidden = {(turn, each) for turn in unseen for each in turn.by_program}
                wrote = [each for turn in turns for each in turn.wrote if (turn, each) not in hidden]
                writing = {
                    each: (_weight(each, each.author.styles[each]), self._states_of_writing(each))
                    for each in wrote
                }
                net = [work for each, work in writing.items() if each not in replaced or UNDONE in work[1]]
                gone = [(turn, each) for turn in turns for each in turn.deleted if (turn, each) not in hidden]
                deleting = {
                    each: (_weight_of_deleting(turn, each), self._states_of_deleting(turn, each))
                    for turn, each in gone
                }
                of_others = [work for each, work in deleting.items() if each.author not in chat]
                # What it deleted and put nothing in place of, in as many lines as a formatter had left it.
                outright = [
                    (_size(each, turn.styles[each]), deleting[each][1])
                    for turn, each in gone
                    if each.author not in chat and all(new.function != each.function for new in turn.wrote)
                ]
                extras = ([], outright, of_others, list(deleting.values()))
                # If its own chat replaced it and a revert took it too, it may be called replaced.
                lean = [work for each, work in writing.items() if each not in replaced or work[1] == {UNDONE}]
                yield from filter(None, (list(writing.values()), lean, *(net + extra for extra in extras)))

    def _check_fate(self, name, turns, fate):
        readings = list(self._readings(turns))
        if not readings:
            if fate in ("reverted", "rewritten") and not any(turn.carried for turn in turns):
                self.wrong.append(f"{name} is {fate}, but changed nothing")
            return
        if fate == "unknown" and all({KEPT, UNCOMMITTED} <= states for _, states in readings[-1]):
            return  # it only deleted what this history never had, which has no fate
        self.counts["fates"] += 1
        states = Counter(" or ".join(sorted(states)) for _, states in readings[-1])
        if fate == "unknown":
            self.counts["unknown fates"] += 1
            self.unknown.append(f"the fate of {name}, whose statements are {dict(states)}")
            return

        def shares(work):
            total = sum(weight for weight, _ in work)
            return lambda *wanted: (
                sum(weight for weight, states in work if states.intersection(wanted)) / total
            )

        if not any(FATES[fate](shares(work)) for work in readings):
            self.wrong.append(f"{name} is {fate}, but its statements are {dict(states)}")

    def _check_sessions(self):
        self.sessions = {row["session"]: row for row in self.ask("log", "-k", "1000")}
        for chat in self.team.chats:
            turns = [turn for turn in self.team.turns if turn.chat == chat]
            self._check_fate(chat[:8], turns, self.sessions[chat]["fate"])

    def _check_turn(self, turn):
        session = self.sessions[turn.chat]["id"].partition(":")[0]
        self._check_fate(str(turn), [turn], self.ask("show", f"{session}:{turn.number}")["fate"])
