"""A user who does everything twice: in the clone, and in a twin that has no gitmem. They must end alike."""

import shutil
import time

WORKTREES = 4


def _worktrees(repo):
    repo.git("config", "gc.auto", "0")
    return [repo, *(repo.worktree(f"tree{number}") for number in range(1, WORKTREES))]


def work_in(repo):
    """All that is the user's in one worktree."""
    paths = (path for path in repo.root.rglob("*") if path.is_file())
    names = (str(path.relative_to(repo.root)) for path in paths)
    own = (name for name in names if name.split("/")[0] != ".git" and ".memory-bank/session/" not in name)
    return {
        "files": {name: repo.read(name) for name in own},
        "index": repo.git("ls-files", "--stage"),
        "status": repo.git("status", "--porcelain", "--branch", "-uall"),
        "branches": repo.git("for-each-ref", "refs/heads", "refs/tags"),
        "stash": repo.git("stash", "list", "--format=%H"),
    }


class User:
    def __init__(self, repo, chance):
        twin = repo.at(repo.root.parent / "twin" / repo.root.name)
        shutil.copytree(repo.root, twin.root, ignore=shutil.ignore_patterns("gitmem", "hooks"))
        twin.git("config", "gitmem.enabled", "false")
        self.trees, self.twins = _worktrees(repo), _worktrees(twin)
        self.chance, self.commands, self.problems = chance, 0, []
        self.written = [[] for _ in self.trees]  # the agents' files, yet to be committed
        for place in range(WORKTREES):
            self._write(place, {f"draft{place}.txt": "First\n"})
            self._git(place, "add", ".")
            self._git(place, "commit", "-m", "Begin a draft")
            self._write(place, {f"draft{place}.txt": "Set aside\n"})
            self._git(place, "stash")
            self._write(place, {f"draft{place}.txt": "Unfinished\n", "untracked.txt": "Mine\n"})

    def _write(self, place, files):
        self.trees[place].write(files)
        self.twins[place].write(files)

    def _git(self, place, *arguments):
        now = f"{int(time.time())} +0000"
        dates = {"GIT_AUTHOR_DATE": now, "GIT_COMMITTER_DATE": now}
        self.twins[place].git(*arguments, **dates)
        done = self.trees[place].run("git", *arguments, code=None, **dates)
        self.commands += 1
        if done.returncode or "error:" in done.stderr:
            self.problems.append(f"the user's git {' '.join(arguments)} failed: {done.stderr}")

    def step(self):
        place = self.chance.randrange(WORKTREES)
        files = {f"mine{place}.txt": f"{self.commands}\n"}
        while self.written[place]:
            files |= self.written[place].pop()
        self._write(place, files)
        self._git(place, "add", *files)
        self._git(place, "commit", "-m", "Go on")
        if place and self.chance.random() < 0.5:
            self._git(place, "rebase", "--autostash", "main")
        if self.chance.random() < 0.1:
            self._git(place, "gc", "-q")
        self._write(place, {f"staged{place}.txt": f"{self.commands}\n"})
        self._git(place, "add", f"staged{place}.txt")

    def differences(self):
        for tree, twin in zip(self.trees, self.twins, strict=True):
            found, wanted = work_in(tree), work_in(twin)
            yield from (f"the user's {part} in {tree.root.name} changed" for part in wanted if found[part] != wanted[part])  # fmt: skip
