"""A full disk and a read-only store, for real: run this in a mount namespace of its own."""

import errno
import itertools
import random
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from harness import Repo, code

from storm.audit import Turns, audit
from storm.user import work_in

PAGE = 4096


def mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)


@contextmanager
def all_but(pages, disk):
    with (disk / "ballast").open("wb", buffering=0) as ballast:
        try:
            while True:
                ballast.write(bytes(256 * PAGE))
        except OSError as error:
            assert error.errno == errno.ENOSPC
        ballast.truncate(ballast.tell() - pages * PAGE)
    yield
    (disk / "ballast").unlink()


@contextmanager
def read_only(folder):
    """Modes would not stop root."""
    mount("--bind", folder, folder)
    mount("-o", "remount,bind,ro", folder)
    yield
    subprocess.run(["umount", "--lazy", folder], check=True)


class Scene:
    """The repository is on a small disk; the transcripts are not."""

    def __init__(self, folder):
        self.disk, self.transcripts = folder / "disk", folder / "transcripts"
        self.disk.mkdir()
        mount("-t", "tmpfs", "-o", "size=16m", "tmpfs", self.disk)
        self.repo, self.turns, self.chance = Repo.create(self.disk).init(), Turns(), random.Random(1)
        self.repo.write({"README.md": "Unfinished\n"})
        self.work, self.chat = work_in(self.repo), self.repo.chat(folder=self.transcripts)
        self.turn(self.chat)
        self.repo.mem("flush")

    def turn(self, chat):
        self.turns.add(chat, self.chance).stop()

    def try_to(self, *command):
        """What it said, if it failed."""
        return self.repo.refusal(*command, code=None)

    def recover(self):
        self.repo.mem("flush")
        assert (problems := audit([self.repo], self.turns)) == [], problems
        assert work_in(self.repo) == self.work


def full_disk(scene):
    """With more room each time, so that the space ends at a different write."""
    refusals = []
    for pages in itertools.chain(range(7), (9, 12, 16, 24, 40)):
        with all_but(pages, scene.disk):
            scene.turn(scene.chat)
            refusals.append(scene.try_to("flush"))
        scene.recover()
    assert all("space" in said.lower() for said in refusals[:7]), refusals


def read_only_store(scene):
    repo, unseen = scene.repo, scene.repo.chat(folder=scene.transcripts)
    (word,) = scene.turns.owners
    with read_only(repo.state):
        scene.turn(scene.chat)
        scene.turn(unseen)
        assert repo.found(word) == [scene.chat.id]
        assert "Read-only" in scene.try_to("flush") and "fail store" in repo.mem("doctor", "--fix", code=1)
        repo.git("commit", "--allow-empty", "-m", "Go on")
        scene.work = work_in(repo)
    repo.mem("import", unseen.transcript)  # none of its hooks could leave a trace
    scene.recover()


def read_only_git_folder(scene):
    """As in a client's sandbox. Reading needs no write, and never shows text that an edit took back."""
    repo = scene.repo
    chat = repo.build("Round the tax", "tax.py", code("tax"), folder=scene.transcripts)
    edited = repo.remember("Rename the wombat", folder=scene.transcripts)
    repo.commit({"tax.py": code("tax")})
    repo.mem("flush")
    repo.commit({"other.py": code("other")})
    repo.mem("flush")
    edited.hand_edit("wombat", "<private>wombat</private>")
    for index_is_there in (True, False):
        if not index_is_there:
            (repo.state / "index.sqlite").unlink()
        with read_only(repo.root):
            assert repo.found("round tax") == [chat.id]
            assert [row["session"] for row in repo.json("why", "tax.py:1")] == [chat.id]
            assert "fate: present" in repo.mem("show", chat.id)
            assert "wombat" not in repo.mem("log") + repo.mem("recall", "rename") + repo.mem("recent")
            assert "read-only here" in repo.refusal("show", edited.id)


def read_only_copies(scene):
    with read_only(scene.repo.sessions):
        scene.turn(scene.chat)
    scene.recover()


if __name__ == "__main__":
    globals()[sys.argv[1]](Scene(Path(sys.argv[2])))
