"""Runs `git mem` commands in forks of a process that has already imported gitmem.

Most of a short command's time goes into starting Python and importing. A fork skips that, and still runs the
real `main` in a process of its own, with its own folder, environment, streams and exit code.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

TIMEOUT = 1800
# Python and libgit2 read these once, when they start, so a command that changes one needs a new process.
_FIXED_AT_START = {"LANG": "C.UTF-8"}
_READ_AT_START = ("LANG", "LC_", "PYTHON", "LD_")
# These would make every fork slower. The few commands that need one import it themselves.
_NOT_PRELOADED = ("anthropic", "fastembed", "huggingface_hub", "mcp", "numpy", "textual")


class ForkServer:
    def __init__(self, folder):
        self.folder, self.busy = folder, threading.Lock()
        self.process = subprocess.Popen(
            [sys.executable, "-P", __file__, folder],
            cwd=folder,
            env=_FIXED_AT_START | {"HOME": str(folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def close(self):
        self.process.communicate()

    def run(self, argv, stdin, cwd, env):
        """Return the finished command, or None if it needs a new process."""
        if {name: env[name] for name in env if name.startswith(_READ_AT_START)} != _FIXED_AT_START:
            return None
        if not self.busy.acquire(blocking=False):
            return None
        try:
            for name, text in (("stdin", stdin or ""), ("stdout", ""), ("stderr", "")):
                (self.folder / name).unlink(missing_ok=True)  # an earlier command's child may hold it open
                (self.folder / name).write_text(text, "utf-8", "replace")
            request = {"argv": argv, "cwd": cwd, "env": env}
            print(json.dumps(request, default=os.fspath), file=self.process.stdin, flush=True)
            code = int(self.process.stdout.readline())
            output = [(self.folder / name).read_text("utf-8", "replace") for name in ("stdout", "stderr")]
            return subprocess.CompletedProcess(argv, code, *output)
        finally:
            self.busy.release()


def _preload():
    import gitmem

    sys.modules.update(dict.fromkeys(_NOT_PRELOADED))  # None makes an import fail
    for module in pkgutil.walk_packages(gitmem.__path__, "gitmem."):
        with suppress(ImportError):
            importlib.import_module(module.name)
    for name in _NOT_PRELOADED:
        del sys.modules[name]
    gc.freeze()


def _take_on(request, folder):
    """Give this fork the command's folder, environment and streams."""
    import pygit2

    signal.alarm(TIMEOUT)
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        opened = os.open(folder / name, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY)
        os.dup2(opened, number)
        os.close(opened)
    sys.argv = request["argv"]
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    time.tzset()
    # libgit2 looked these up when it was loaded.
    home, levels = os.path.expanduser("~"), pygit2.enums.ConfigLevel
    pygit2.settings.homedir = home
    pygit2.settings.search_path[levels.GLOBAL] = home
    pygit2.settings.search_path[levels.XDG] = os.environ.get("XDG_CONFIG_HOME", f"{home}/.config") + "/git"


def _exit_code_of(request, folder):
    try:
        _take_on(request, folder)
        importlib.import_module("gitmem.__main__").main()
    except SystemExit as leaving:
        if not isinstance(leaving.code, str):
            return leaving.code or 0
        print(leaving.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def _serve(folder):
    _preload()
    # The forks inherit sys.stdin and sys.stdout, which must stay unused so that their buffers are empty.
    with open(os.dup(0)) as requests:
        for line in requests:
            if (fork := os.fork()) == 0:
                code = _exit_code_of(json.loads(line), folder)
                atexit._run_exitfuncs()
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(code)
            os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
