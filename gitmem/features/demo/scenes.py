"""`git mem demo`: the real hooks, store and recall, on a scratch repository with a scripted history."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem.base.errors import GitmemError
from gitmem.features.demo.scripted_chats import CHATS, ScriptedChat, transcript_lines


class Scene(NamedTuple):
    title: str
    output: str


class _Demo:
    """A scratch repository with a home folder of its own. Nothing of the user's is read or written."""

    def __init__(self, folder: Path) -> None:
        self.home, self.repository = folder / "home", folder / "shop"
        self.repository.mkdir()
        self.home.mkdir()
        self.environment = {
            "PATH": os.environ.get("PATH", ""),
            "HOME": str(self.home),
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHONUSERBASE": os.environ.get("PYTHONUSERBASE") or os.path.expanduser("~/.local"),
        }
        self.run("git", "init", "-q", "-b", "main")
        self.run("git", "config", "user.name", "Demo")
        self.run("git", "config", "user.email", "demo@example.invalid")

    def run(self, *command: str, stdin: str = "") -> str:
        done = subprocess.run(
            command,
            input=stdin,
            cwd=self.repository,
            env=self.environment,
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode:
            raise GitmemError(f"the demo's `{shlex.join(command)}` failed: {done.stderr.strip()}")
        return done.stdout.rstrip()

    def mem(self, *arguments: str, stdin: str = "") -> str:
        return self.run(sys.executable, "-P", "-m", "gitmem", *arguments, stdin=stdin)

    def command(self, *arguments: str) -> Scene:
        return Scene(f"$ git mem {shlex.join(arguments)}", self.mem(*arguments))

    def hook(self, event: str, session: str, **fields: object) -> str:
        paths = {"cwd": str(self.repository), "transcript_path": str(self.home / f"{session}.jsonl")}
        answer = self.mem("hook", "claude", event, stdin=json.dumps({"session_id": session} | paths | fields))
        return str(json.loads(answer)["hookSpecificOutput"]["additionalContext"]) if answer else ""

    def edit(self, session: str, name: str, old: str, new: str) -> str:
        path = self.repository / name
        path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
        arguments = {"file_path": str(path), "old_string": old, "new_string": new}
        return self.hook("PostToolUse", session, tool_name="Edit", tool_input=arguments)

    def commit(self, message: str, days_ago: int) -> None:
        self.run("git", "add", "--all")
        self.run("git", "commit", "-q", "-m", message, f"--date=@{time.time() - days_ago * 86400 + 900:.0f}")

    def play(self, chat: ScriptedChat) -> None:
        for number, turn in enumerate(chat.turns):
            when = time.time() - chat.days_ago * 86400 + number * 300
            with (self.home / f"{chat.id}.jsonl").open("a", encoding="utf-8") as transcript:
                transcript.writelines(transcript_lines(chat, turn, self.repository, when))
            for name, text in turn.files.items():
                (self.repository / name).write_text(text, encoding="utf-8")
            self.hook("Stop", chat.id)
        self.commit(chat.commit, chat.days_ago)
        self.hook("SessionEnd", chat.id)


def scenes() -> Iterator[Scene]:
    with tempfile.TemporaryDirectory(prefix="gitmem-demo-") as folder:
        demo = _Demo(Path(folder).resolve())
        demo.mem("init", "--agent", "none", "--no-import")
        demo.commit("Add the memory bank", days_ago=10)
        try:
            for chat in CHATS:
                demo.play(chat)
            demo.run("git", "revert", "--no-edit", "HEAD")
            demo.mem("flush")
            yield Scene(f"{len(CHATS)} chats, recorded by the hooks; the last was reverted", demo.mem("log"))
            opening = demo.hook("SessionStart", "new-chat", source="startup")
            yield Scene("A new chat opens with this", opening)
            for prompt in ("Why does the payment webhook skip duplicate events?", "ok, run the tests"):
                context = demo.hook("UserPromptSubmit", "new-chat", prompt=prompt)
                yield Scene(f'The prompt "{prompt}" brings', context or "(nothing: no memory is relevant)")
            yield Scene(
                "Its edit of MAX_ATTEMPTS brings",
                demo.edit("new-chat", "webhooks.py", "MAX_ATTEMPTS = 5", "MAX_ATTEMPTS = 10"),
            )
            yield demo.command("pitfalls")
            yield demo.command("recall", "how do we round tax?")
            yield demo.command("why", "events.py:5")
            yield demo.command("recall", "do we use Redis?")
            yield demo.command("show", json.loads(demo.mem("recall", "--json", "sandbox key"))[0]["id"])
        finally:
            demo.mem("flush")
