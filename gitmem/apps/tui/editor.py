"""Starting the user's editor, without a shell."""

import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

from gitmem.base.errors import GitmemError


def command() -> list[str]:
    name = next((name for name in ("VISUAL", "EDITOR") if os.environ.get(name, "").strip()), None)
    if not name:
        raise GitmemError("no editor is set; set VISUAL or EDITOR, as in `export EDITOR=nano`")
    try:
        program, *arguments = shlex.split(os.environ[name])
    except ValueError as error:
        raise GitmemError(f"cannot read ${name} ({error}); check its quotes") from None
    if not (found := shutil.which(os.path.expanduser(program))):
        raise GitmemError(f"cannot find {program!r}, which ${name} names; check its name and PATH")
    return [found, *arguments]


def run(command: list[str], path: Path) -> str:
    """Run the editor, and return what went wrong, or "". Raising would leave the browser suspended."""
    # Ctrl-C belongs to the editor. This is an empty handler because the editor would inherit SIG_IGN.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        code = subprocess.run([*command, path]).returncode
    except OSError as error:
        return f"cannot run {command[0]}: {error.strerror}; check VISUAL and EDITOR"
    finally:
        signal.signal(signal.SIGINT, before)
    name = Path(command[0]).name
    return f"{name} exited with status {code}; check that your edit was saved" if code else ""
