"""Chats capture, readers search and a user works, while gitmem's processes are killed and the index is cut.

The seed fixes each actor's choices, but not how the system interleaves them. It adopts orphans, so it
must have a process of its own.
"""

import json
import os
import random
import signal
import subprocess
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from harness import Repo, code

from gitmem.base.files import stamp
from storm import processes
from storm.audit import Turns, audit
from storm.user import WORKTREES, User

CHATS, READERS = 16, 2
_LONGEST_WATCH = 3.0  # of a worker, which need never end while chats go on
_HUNG = 300.0
_THINKING = 5  # times a hook's own time, at most
_SERVED_STOPS = 8  # a server's life, in times a Stop hook's time, at most


def _touched(mark):
    """A test of whether gitmem has set a mark from now on."""
    before = stamp(mark)
    return lambda: stamp(mark) not in ("", before)


class Storm:
    def __init__(self, repo, kills, seed):
        self.repo, self.state, self.wanted, self.seed = repo, repo.state, kills, seed
        self.user, self.turns = User(repo, self._chance("user")), Turns()
        self.kills, self.finished, self.problems = [], [], []
        self.times = defaultdict(list)  # of the runs that were left alone
        self.broke = False

    def _chance(self, actor):
        return random.Random(f"{self.seed} {actor}")

    @property
    def raging(self):
        return len(self.kills) < self.wanted and not self.broke

    def _moment(self, span, chance):
        """Within the time that one of the last whole runs took."""
        return chance.random() * chance.choice(self.times[span][-8:])

    def _fire(self, chat, event, chance, odds, **fields):
        """Tells whether the hook lived. Much of its time is imports, so some kills wait for its first save."""
        doomed, late, with_children = (chance.random() < share for share in (odds, 0.5, 0.5))
        late = late and event == "Stop"
        span = f"{event}, while saving" if late else event
        saves = _touched(self.state / "stale" / chat.id)
        hook = subprocess.Popen(
            ["git-mem", "hook", "claude", event], cwd=chat.repo.root, env=chat.repo.env, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True,
        )  # fmt: skip
        with hook.stdin:
            hook.stdin.write(json.dumps(chat.payload(event, **fields)))
        if late:
            processes.wait_until(lambda: saves() or processes.has_exited(hook.pid), _HUNG)
        began = time.monotonic()
        if doomed := doomed and self.times[span]:
            time.sleep(self._moment(span, chance))
            processes.kill(hook.pid, with_children)
        if hook.wait(_HUNG) == -signal.SIGKILL:
            self.kills.append(span)
            return False
        if hook.returncode:
            self.problems.append(f"{event} exited with {hook.returncode}")
        if not doomed:
            self.times[span].append(time.monotonic() - began)
        self.finished.append("hooks")
        return True

    def _turn(self, chat, place, chance):
        if chance.random() < 0.15:
            self._fire(chat, "UserPromptSubmit", chance, 0.5, prompt="What did we look into?")
        word = self.turns.begin(chat, chance)
        if chance.random() < 0.4:
            chat.call("Write", file_path=str(chat.repo.root / f"{word}.py"), content=code(word)).result()
            self.user.written[place].append({f"{word}.py": code(word)})
            edit = {
                "file_path": str(chat.repo.root / f"{word}.py"),
                "old_string": code(word),
                "new_string": "",
            }
            self._fire(chat, "PostToolUse", chance, 0.5, tool_name="Edit", tool_input=edit)
        # The transcript gets the last reply before the hook runs, or after it.
        reply, early = f"Dealt with {word}", chance.random() < 0.5
        if early:
            chat.reply(reply)
        self._fire(chat, "Stop", chance, 0.8, prompt_id=chat.prompt_id, last_assistant_message=reply)
        if not early:
            chat.reply(reply)
        # The agent thinks, for longer on a slower machine. Else the hooks leave no time to the other actors.
        time.sleep(_THINKING * self._moment("Stop", chance) if self.times["Stop"] and self.raging else 0)

    def chat(self, number):
        chance, place, chat = self._chance(f"chat {number}"), number % WORKTREES, None
        while self.raging:
            if not chat or chance.random() < 0.5:  # else it is resumed
                chat = self.user.trees[place].chat()
            # Of a chat none of whose hooks ever ran, only `import` can know.
            while not self._fire(chat, "SessionStart", chance, 0.3, source="startup"):
                pass
            for _ in range(chance.randint(1, 10)):
                self._turn(chat, place, chance)
                if not self.raging:
                    return
            if chance.random() < 0.8:
                self._fire(chat, "SessionEnd", chance, 0.5)

    def read(self, number):
        chance = self._chance(f"reader {number}")
        while self.raging:
            word = chance.choice([*self.turns.owners, "look"])
            command = chance.choice([("recall", word), ("recall", word), ("log",), ("status",)])
            done = chance.choice(self.user.trees).run("git-mem", *command, code=None)
            self.finished.append("reads")
            if done.returncode:
                self.problems.append(f"{command[0]} failed: {done.stderr}")

    def work(self, _):
        while self.raging:
            self.user.step()

    def _hunt(self, worker, chance):
        """Saving the ref is a small part of a worker's life, so some kills wait for that."""
        late, spared, with_children = (chance.random() < share for share in (0.4, 0.15, 0.5))
        saves = _touched(mark := self.state / "saving")
        if late:
            processes.wait_until(lambda: saves() or processes.has_exited(worker), _LONGEST_WATCH)
        late = late and mark.exists()
        span, began = "worker, while saving" if late else "worker", time.monotonic()
        if spared or not self.times[span]:
            processes.wait_until(
                lambda: processes.has_exited(worker) or (late and not mark.exists()), _LONGEST_WATCH
            )
            self.times[span].append(time.monotonic() - began)
            return
        time.sleep(self._moment(span, chance))
        processes.kill(worker, with_children)
        if os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]) == -signal.SIGKILL:
            self.kills.append(span)

    def kill_workers(self, _):
        chance = self._chance("worker")
        while self.raging:
            self._hunt(worker, chance) if (worker := processes.find_worker()) else time.sleep(0.03)

    def kill_servers(self, _):
        """Each gets the time to serve some hooks. Until the next is up, hooks do their own work."""
        chance = self._chance("server")
        while self.raging:
            if not ((server := processes.find_server()) and self.times["Stop"]):
                time.sleep(0.03)
                continue
            processes.wait_until(lambda: not self.raging, _SERVED_STOPS * self._moment("Stop", chance))
            processes.kill(server, with_children=chance.random() < 0.7)
            if os.waitstatus_to_exitcode(os.waitpid(server, 0)[1]) == -signal.SIGKILL:
                self.kills.append("server")

    def truncate_index(self, _):
        chance, index = self._chance("index"), self.state / "index.sqlite"
        while self.raging:
            due = len(self.kills) + chance.randint(10, 100)
            while self.raging and len(self.kills) < due:
                time.sleep(0.1)
            with suppress(FileNotFoundError):
                os.truncate(index, int(index.stat().st_size * chance.random()))
                self.finished.append("truncations")

    def _act(self, actor, number):
        try:
            actor(number)
        except BaseException:
            self.broke = True
            raise

    def rage(self):
        roles = {
            self.chat: CHATS,
            self.read: READERS,
            self.work: 1,
            self.kill_workers: 1,
            self.kill_servers: 1,
            self.truncate_index: 1,
        }
        actors = [(actor, number) for actor, many in roles.items() for number in range(many)]
        with ThreadPoolExecutor(len(actors)) as pool:
            list(pool.map(self._act, *zip(*actors, strict=True)))


def run(folder, kills, seed, *init_flags):
    """The figures, with every fault under `problems`."""
    processes.adopt_orphans()
    Repo.server = "on"
    began, storm = time.monotonic(), Storm(Repo.create(folder, *init_flags).init(), kills, seed)
    try:
        storm.rage()
    finally:
        flushed = storm.repo.run("git", "mem", "flush", code=None)
    problems = [*storm.problems, *storm.user.problems]
    problems += [f"flush failed: {flushed.stderr}"] if flushed.returncode else []
    problems += [f"still running: {child.command}" for child in processes.left_running()]
    problems += [*audit(storm.user.trees, storm.turns), *storm.user.differences()]
    logged = storm.repo.json("status")["failures"]
    return {
        "seed": seed,
        "kills": len(storm.kills),
        "killed": dict(Counter(storm.kills).most_common()),
        "turns": len(storm.turns.owners),
        "sessions": len(set(storm.turns.owners.values())),
        "finished": dict(Counter(storm.finished), git_commands=storm.user.commands),
        "seconds": round(time.monotonic() - began),
        "logged": dict(Counter(f"{failure['where']}: {failure['message']}" for failure in logged)),
        "problems": problems,
    }
