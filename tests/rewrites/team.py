"""The steps: what chats and people do to a real repository, and to the model of it.

Git keeps the graph of commits, and the model a tree for each. If git stops at a conflict, a person resolves it to
what the model has. A step returns its description, or raises Impossible before it has changed anything.
"""

import time
import uuid
from collections import Counter
from typing import NamedTuple

from rewrites import agent
from rewrites.editing import EDITS, Editor, Impossible, pick
from rewrites.model import Tree, Turn, Typist


class Commit(NamedTuple):
    id: str
    parents: list
    subject: str


class Team:
    def __init__(self, repo, random, copies):
        self.repo, self.random, self.typist = repo, random, Typist(random, copies)
        repo.env["GIT_EDITOR"] = repo.env["GIT_SEQUENCE_EDITOR"] = "true"
        self.branch, self.branches = "main", ["main"]
        self.counts = Counter()  # of each kind of step and edit
        self.chats, self.turns, self.stashes = {}, [], []
        self.before_first = repo.commit({"src/__init__.py": ""})
        self.trees = {self.before_first: Tree()}  # of every commit that was ever made
        self.head, self.work = self.before_first, Tree()
        for _ in range(3):
            self._show(self._edited(None, Editor.add_function)[0])
        self.commit_all()

    # Keeping the repository and the model in step

    def log(self, *revisions):
        """Return the commits, parents first."""
        rows = self.repo.git(
            "log", "--topo-order", "--reverse", "--format=%H,%P,%s", *revisions, f"^{self.before_first}"
        )
        fields = (row.split(",", 2) for row in rows.splitlines())
        return [Commit(name, parents.split(), subject) for name, parents, subject in fields]

    def _on_disk(self):
        files = (path for path in (self.repo.root / "src").iterdir() if path.name != "__init__.py")
        return {f"src/{path.name}": path.read_text() for path in files}

    def _show(self, tree):
        """Make the worktree hold this tree, as a person's editor would."""
        old, new = self._on_disk(), tree.texts()
        for path in old.keys() - new.keys():
            (self.repo.root / path).unlink()
        self.repo.write({path: text for path, text in new.items() if text != old.get(path)})
        self.work = tree

    def _id(self, revision):
        return self.repo.git("rev-parse", revision).strip()

    def _note_commit(self):
        self.head = self._id("HEAD")
        self.trees[self.head] = self.work

    def _commit(self, *flags):
        self.repo.git("add", "-A", "src")
        self.repo.git("commit", "-q", "--allow-empty", *flags)
        self._note_commit()

    def _subject(self):
        return f"Change {self.typist.number()}"

    def _is_dirty(self):
        return self.work.texts() != self.trees[self.head].texts()

    def _bring_in(self, tree, *command, message=None):
        """Run a git command that should leave `tree` staged, and commit that."""
        if tree.texts() == self.work.texts() or not tree.statements():
            raise Impossible
        conflict = self.repo.run("git", *command, code=None).returncode
        self._show(tree)
        self._commit(*(message or ["--no-edit"]))
        return " ".join(command) + (", with a conflict" if conflict else "")

    def _switch(self, branch):
        self.repo.git("switch", "-q", branch)
        self.branch, self.head = branch, self._id("HEAD")
        self.work = self.trees[self.head]

    def _edited(self, author, edit=None, *arguments):
        """Return the worktree's tree after one edit, and that edit's name."""
        while True:
            tree, chosen = Tree(self.work), edit or self.random.choices(list(EDITS), list(EDITS.values()))[0]
            try:
                chosen(Editor(self.typist, tree, author), *arguments)
            except Impossible:
                continue
            if tree.texts() != self.work.texts():
                self.counts[f"edit: {chosen.__name__}"] += 1
                return tree, chosen.__name__

    # Steps that edit

    def _start_turn(self, is_new):
        if is_new or not self.chats:
            chat = self.repo.chat(str(uuid.UUID(int=self.random.getrandbits(128), version=4)))
            self.chats[chat.id] = chat
        chat = self.random.choice(list(self.chats.values())[-1 if is_new else -3 :])
        chat.branch = self.branch
        self.turns.append(turn := Turn(chat.id, 1 + sum(each.chat == chat.id for each in self.turns)))
        prompt = f"Please take care of request {len(self.turns)}"
        agent.fire(chat, "UserPromptSubmit", prompt=prompt)
        return chat.user(prompt), turn

    def _agent_edits(self, chat, turn, *edit):
        tree, name = self._edited(turn, *edit)
        if name == "add_look_alike":
            # Git's times are whole seconds, and no agent copies code within the second of its commit.
            committed = int(self.repo.git("log", "-1", "--branches", "--format=%ct"))
            time.sleep(max(committed + 1.01 - time.time(), 0))
        ways = (agent.by_tools, agent.by_tools, agent.by_heredoc, agent.by_program)
        way = agent.by_program if name == "format" else self.random.choice(ways)
        if name == "rename_file":
            old, new = self.work.texts().keys(), tree.texts().keys()
            chat.shell(f"mv {min(old - new)} {min(new - old)}")
        else:
            way(chat, self.work.texts(), tree.texts())
        for each in tree.changed_since(self.work):
            if tree.has(each) and self.work.has(each):
                turn.carried.add(each)
            elif tree.has(each):
                turn.wrote.append(each)
            elif each.author is turn:
                turn.wrote.remove(each)
            else:
                turn.deleted.append(each)
                turn.styles[each] = self.work["style", each]
                if any(old.has_lost(each) for old in self.trees.values()):
                    turn.deleted_again.add(each)
        turn.styles |= {each: tree["style", each] for each in turn.wrote}
        turn.passed |= tree.passed_since(self.work)
        if way is agent.by_program:
            turn.by_program |= tree.changed_since(self.work) - turn.carried
        self.work = tree
        return name if name == "rename_file" else f"{name} {way.__name__}"

    def _end_turn(self, chat):
        agent.fire(chat.reply("That is done."), "Stop", prompt_id=chat.prompt_id)

    def chat_turn(self):
        chat, turn = self._start_turn(is_new=self.random.random() < 0.6)
        done = [self._agent_edits(chat, turn) for _ in range(self.random.choice((1, 1, 2)))]
        if self.random.random() < 0.2:
            command = f"git add -A src && git commit {self.random.choice(('-m', '-qm'))} '{self._subject()}'"
            if self._is_dirty():
                chat.shell(command)
                self.work = Tree(self.work | {("committed", turn): True})
                self._note_commit()
                done.append(command)
        self._end_turn(chat)
        return f"chat {turn}: {', '.join(done)}"

    def chat_stashes_and_pops(self):
        if not self._is_dirty():
            raise Impossible
        chat, turn = self._start_turn(is_new=True)
        self._end_turn(chat.shell("git stash -qu -- src && sh -c true && git stash pop -q"))
        return f"chat {turn}: git stash, git stash pop"

    def rival_attempt(self):
        """Put uncommitted work aside while another chat writes nearly the same, and then prefer the first."""
        if not self.typist.copies:
            raise Impossible
        new = [each for each in self.work.statements() if each.author and not self.trees[self.head].has(each)]
        function = pick(
            self.random,
            (each.function for each in new if each.order == 0 and each not in each.author.by_program),
        )
        original = [each for each in self.work.statements() if each.function == function]
        self.stash()
        chat, turn = self._start_turn(is_new=True)
        self._agent_edits(chat, turn, Editor.add_look_alike, original)
        self._end_turn(chat)
        self.discard()
        self.pop_stash()
        return f"stash, chat {turn} writes a look-alike of the stashed work, discard, pop"

    def person_edits(self):
        tree, name = self._edited(None)
        self._show(tree)
        return f"person: {name}"

    # Steps that deal with uncommitted work

    def commit_all(self):
        if not self._is_dirty():
            raise Impossible
        self._commit("-m", self._subject())
        return f"commit {self.head[:7]}"

    def _own_commits(self):
        """Return the last few commits, back to a merge or a revert: nobody amends those with other work."""
        commits = self.log("-4", "HEAD")
        while any(len(each.parents) > 1 or each.subject.startswith(("Revert", "fixup!")) for each in commits):
            del commits[0]
        return commits

    def amend(self):
        if not (self._is_dirty() and self._own_commits()):
            raise Impossible
        self._commit("--amend", "--no-edit")
        return f"amend, as {self.head[:7]}"

    def fixup(self):
        commits = self._own_commits() if self._is_dirty() else []
        target = pick(
            self.random, (each for each in commits if [c.subject for c in commits].count(each.subject) == 1)
        )
        parent, later = self.head, commits[commits.index(target) + 1 :]
        self._commit(f"--fixup={target.id}")
        trees = [self.trees[target.id].patched(self.trees[parent], self.work)]
        for each in later:
            trees.append(trees[-1].patched(self.trees[each.parents[0]], self.trees[each.id]))
        if self.repo.run(
            "git", "rebase", "-qi", "--autosquash", "--empty=keep", target.parents[0], code=None
        ).returncode:
            self.repo.git("rebase", "--abort")
            return f"fixup of {target.id[:7]}, left as it is after a conflict"
        trees[-1] = self.work
        return f"fixup of {target.id[:7]}" + self._note_rebase(target.parents[0], trees)

    def discard(self):
        if not self._is_dirty():
            raise Impossible
        self.repo.git("reset", "-q", "--hard")
        self._show(self.trees[self.head])
        return "discard the uncommitted work"

    def stash(self):
        if not self._is_dirty():
            raise Impossible
        self.repo.git("reset", "-q")
        self.repo.git("stash", "-qu", "--", "src")
        self.stashes.append((self.trees[self.head], self.work))
        self.work = self.trees[self.head]
        return "stash"

    # Steps that need a clean worktree

    def pop_stash(self):
        if not self.stashes:
            raise Impossible
        tree = self.work.patched(*self.stashes[-1])
        if not tree.statements():
            raise Impossible
        self.stashes.pop()
        if self.repo.run("git", "stash", "pop", "-q", code=None).returncode:
            self.repo.git("stash", "drop", "-q")
        self.repo.git("reset", "-q")
        self._show(tree)
        return "stash pop"

    def start_branch(self):
        if len(self.branches) > 3:
            raise Impossible
        self.branches.append(name := f"topic{self.typist.number()}")
        self.repo.git("branch", name, "main")
        self._switch(name)
        return f"start {name}"

    def _other_branch(self):
        return pick(self.random, (name for name in self.branches if name != self.branch))

    def switch(self):
        self._switch(self._other_branch())
        return f"switch to {self.branch}"

    def _note_rebase(self, base, trees):
        """Take the rewritten commits for these trees, or go back if git has made something else of them."""
        commits = self.log(f"{base}..HEAD")
        if len(commits) != len(trees) or self._on_disk() != trees[-1].texts():
            self.repo.git("reset", "-q", "--hard", self.head)
            return ", undone"
        self.trees.update(zip((each.id for each in commits), trees, strict=True))
        self.head, self.work = commits[-1].id, trees[-1]
        return f", as {' '.join(each.id[:7] for each in commits)}"

    def rebase(self):
        commits, old_work = self.log("main..HEAD"), self.work
        if not commits or any(len(each.parents) > 1 for each in commits):
            raise Impossible
        if not self.log("HEAD..main"):
            topic = self.branch
            self._switch("main")
            said = f"on main, {self.person_edits()}, {self.commit_all()}"
            self._switch(topic)
            return f"{said}; {self.rebase()}"
        tree, trees = self.trees[self._id("main")], {}
        for each in commits:
            trees[each.id] = tree = tree.patched(self.trees[each.parents[0]], self.trees[each.id])
        command = ("rebase", "--empty=keep", "--reapply-cherry-picks", "main")
        while self.repo.run("git", *command, code=None).returncode:
            self._show(trees[self._id("REBASE_HEAD")])
            self.repo.git("add", "-A", "src")
            self.repo.git("commit", "-q", "--allow-empty", "-C", "REBASE_HEAD")
            command = ("rebase", "--continue")
        self.work = old_work
        return "rebase on main" + self._note_rebase("main", list(trees.values()))

    def _land(self, *flags, message=None):
        """Bring this branch into main, and mostly delete it."""
        if self.branch == "main":
            raise Impossible
        topic, base = self.branch, self.repo.git("merge-base", "main", "HEAD").strip()
        main = self.trees[self._id("main")]
        tree = main.patched(self.trees[base], self.work)
        if tree.texts() == main.texts() or not tree.statements():
            raise Impossible
        self._switch("main")
        said = self._bring_in(tree, "merge", *flags, topic, message=message)
        if self.random.random() < 0.25:
            return said
        self.repo.git("branch", "-qD", topic)
        self.branches.remove(topic)
        return f"{said}, and delete it"

    def squash(self):
        return self._land("--squash", message=["-m", f"{self._subject()} (#1)"])

    def merge(self):
        return self._land("--no-ff", "--no-commit")

    def _plain_commits(self, *revisions):
        return [each for each in self.log(*revisions) if len(each.parents) == 1]

    def _cherry_pick(self, commit):
        tree = self.work.patched(self.trees[commit.parents[0]], self.trees[commit.id])
        return self._bring_in(tree, "cherry-pick", "-n", commit.id[:10], message=["-C", commit.id])

    def cherry_pick(self):
        return self._cherry_pick(pick(self.random, self._plain_commits(f"HEAD..{self._other_branch()}")))

    def _revert(self, commit):
        tree = self.work.reverted(self.trees[commit.parents[0]], self.trees[commit.id])
        mainline = ("-m", "1") if len(commit.parents) > 1 else ()
        return self._bring_in(tree, "revert", "-n", *mainline, commit.id[:10])

    def revert(self):
        return self._revert(
            pick(self.random, self.log("--first-parent", f"-{self.random.choice((1, 4))}", "HEAD"))
        )

    def reland(self):
        """Bring reverted work back, by reverting the revert or by picking the commit again."""
        commits = self._plain_commits("-12", "HEAD")
        revert = pick(self.random, (each for each in commits if each.subject.startswith("Revert")))
        if self.random.random() < 0.5:
            return f"reland: {self._revert(revert)}"
        original = pick(
            self.random, (each for each in commits if revert.subject == f'Revert "{each.subject}"')
        )
        return f"reland: {self._cherry_pick(original)}"

    def step(self):
        """Take a random step, and return its description."""
        while True:
            steps = ANY_TIME | (WHEN_DIRTY if self._is_dirty() else WHEN_CLEAN)
            try:
                step = self.random.choices(list(steps), list(steps.values()))[0]
                said = step(self)
            except Impossible:
                continue
            assert self._on_disk() == self.work.texts(), (
                f"the model has lost track of the files after: {said}"
            )
            self.counts[f"step: {step.__name__}"] += 1
            return said


# How often each step is drawn.
ANY_TIME = {Team.chat_turn: 11, Team.person_edits: 4}
WHEN_DIRTY = {
    Team.commit_all: 16,
    Team.amend: 3,
    Team.fixup: 3,
    Team.stash: 1.5,
    Team.discard: 1,
    Team.chat_stashes_and_pops: 1,
    Team.rival_attempt: 2,
}
WHEN_CLEAN = {
    Team.pop_stash: 4,
    Team.start_branch: 3,
    Team.switch: 2,
    Team.rebase: 5,
    Team.squash: 4,
    Team.merge: 2,
    Team.cherry_pick: 3,
    Team.revert: 3,
    Team.reland: 2,
}
