"""Run a back end's program so that nothing it starts outlives the call."""

import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from gitmem.adapters.models.answer import timed_out
from gitmem.base.errors import ModelError

MAX_OUTPUT_BYTES = 1_000_000
_POLL_SECONDS = 0.05
# Leads the process group, and kills it when its stdin closes: that is, however gitmem itself dies.
_GUARD = ("/bin/sh", "-c", "read _; kill -s KILL 0")


class Finished(NamedTuple):
    status: int
    output: str


def run(
    who: str,
    argv: Sequence[str],
    text: str,
    env: Mapping[str, str],
    seconds: int,
    cwd: str | None = None,
    with_stderr: bool = False,
) -> Finished:
    """Give the text to the program on stdin. `who` names it in errors, as arguments may hold a key."""
    # A file, unlike a pipe, never blocks on a program that does not read it.
    with tempfile.TemporaryFile() as stdin, _process_group() as group:
        stdin.write(text.encode())
        stdin.seek(0)
        with subprocess.Popen(
            argv,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if with_stderr else subprocess.DEVNULL,
            env=env,
            cwd=cwd,
            process_group=group,
        ) as child:
            try:
                output = _read_until_exit(who, child, seconds)
            finally:
                child.kill()
    return Finished(child.returncode, output.decode(errors="replace"))


@contextmanager
def _process_group() -> Iterator[int]:
    with subprocess.Popen(_GUARD, stdin=subprocess.PIPE, env={}, process_group=0) as guard:
        try:
            yield guard.pid
        finally:
            # macOS refuses to signal a group whose members have all exited.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(guard.pid, signal.SIGKILL)


def _read_until_exit(who: str, child: subprocess.Popen[bytes], seconds: int) -> bytes:
    """Return the output at the exit, not at the pipe's end: a forked process may keep the pipe open."""
    assert child.stdout
    output = b""
    deadline = time.monotonic() + seconds
    with selectors.DefaultSelector() as selector:
        selector.register(child.stdout, selectors.EVENT_READ)
        while time.monotonic() < deadline:
            exited = child.poll() is not None
            if selector.select(0 if exited else _POLL_SECONDS):
                chunk = os.read(child.stdout.fileno(), MAX_OUTPUT_BYTES)
                output += chunk
                if not chunk:
                    selector.unregister(child.stdout)
            elif exited:
                return output
            if len(output) > MAX_OUTPUT_BYTES:
                raise ModelError(
                    f"{who} printed more than {MAX_OUTPUT_BYTES:,} bytes; it must print only the answer"
                )
    raise timed_out(who, seconds)
