"""Type into the real interactive clients, which unlike the headless ones hand their chats to background servers.

A `Stage` is a pair of namespaces that outlives single commands. Its network holds only loopback and the mock API.
Its processes see only one another, and all of them, servers too, end when it closes.
"""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import sys
import termios
import threading
import time
from contextlib import suppress

from drive import claude
from drive.mock_api import MockAPI

_PATIENCE = 180
_ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P].*?(?:\x07|\x1b\\)"
# A client asks for the cursor's place and the terminal's kind, and waits for the answers.
_ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}


class Stage:
    """Use it in a `with` block. `url` is the mock's address."""

    def __init__(self, cwd, env, script=()):
        self.cwd, self.env = cwd, env
        inside = [sys.executable, "-B", "-m", "drive.terminal"]
        self._process = subprocess.Popen(
            claude.unshared("--pid", "--kill-child", "--mount-proc", *inside),
            cwd=claude.TESTS,
            env={"PATH": claude.SYSTEM_PATH},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.ask("serve", list(script))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._process.communicate()

    def ask(self, action, *arguments):
        print(json.dumps([action, *arguments], default=os.fspath), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def start(self, *command, **env):
        return Terminal(self, self.ask("start", command, self.cwd, self.env | env))

    def run(self, *command, **env):
        """Run a command to its end, and return its terminal."""
        return self.start(*command, **env).wait_for_exit()

    def sent_to_model(self):
        return self.ask("requests")


class Terminal:
    def __init__(self, stage, number):
        self.stage, self.number = stage, number

    @property
    def output(self):
        return re.sub(_ESCAPES, "", self.stage.ask("output", self.number))

    @property
    def code(self):
        return self.stage.ask("code", self.number)

    def shows(self, text):
        """Blanks don't count, since a client may move the cursor in their place."""
        return "".join(text.split()) in "".join(self.output.split())

    def wait_until(self, condition):
        deadline = time.monotonic() + _PATIENCE
        while True:
            ended = self.code is not None
            if condition():
                return self
            assert not ended and time.monotonic() < deadline, self.output[-3000:]
            time.sleep(0.2)

    def wait_for(self, text):
        return self.wait_until(lambda: self.shows(text))

    def wait_for_exit(self):
        return self.wait_until(lambda: self.code is not None)

    def press(self, keys):
        self.stage.ask("press", self.number, keys)
        return self

    def enter(self, line):
        """Paste a line and send it. An Enter that came with the text would only be a line break."""
        return self.press(f"\x1b[200~{line}\x1b[201~").pause().press("\r")

    def pause(self):
        time.sleep(1.5)
        return self

    def clear(self):
        """Drop the output so far, so that the next wait is for new text."""
        self.stage.ask("clear", self.number)
        return self


class _Inside:
    """The actions of a stage, which run in its namespaces."""

    def __init__(self):
        self.terminals = []

    def serve(self, script):
        claude.raise_loopback()
        self.mock = MockAPI(script).__enter__()
        return self.mock.url

    def requests(self):
        return [request["body"] for request in self.mock.requests]

    def start(self, command, cwd, env):
        ours, theirs = pty.openpty()
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        process = subprocess.Popen(["setsid", "--ctty", *command], cwd=cwd, env=env, **streams)
        os.close(theirs)
        output = bytearray()
        reader = threading.Thread(target=self._read, args=(ours, output), daemon=True)
        reader.start()
        self.terminals.append({"process": process, "pty": ours, "output": output, "reader": reader})
        return len(self.terminals) - 1

    def _read(self, descriptor, output):
        with suppress(OSError):  # the program has closed its terminal
            while chunk := os.read(descriptor, 1 << 16):
                output += chunk
                os.write(descriptor, b"".join(said for asked, said in _ANSWERS.items() if asked in chunk))

    def press(self, number, keys):
        os.write(self.terminals[number]["pty"], keys.encode())

    def clear(self, number):
        self.terminals[number]["output"].clear()

    def output(self, number):
        return self.terminals[number]["output"].decode(errors="replace")

    def code(self, number):
        if (code := self.terminals[number]["process"].poll()) is not None:
            self.terminals[number]["reader"].join(1)  # its last words
        return code


if __name__ == "__main__":
    inside = _Inside()
    for action, *arguments in map(json.loads, sys.stdin):
        print(json.dumps(getattr(inside, action)(*arguments)), flush=True)
