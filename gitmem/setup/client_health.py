"""What `doctor` says of each client's hooks."""

import shlex
import shutil
import subprocess
from collections.abc import Iterator

from gitmem import journal
from gitmem.agents.claude import install as claude
from gitmem.setup import clients
from gitmem.text import age
from gitmem.workspace import Workspace

OK, WARN, FAIL = "ok", "warn", "fail"


def check(workspace: Workspace) -> Iterator[tuple[str, str]]:
    places = [clients.settings_file(None), clients.settings_file(workspace)]
    settings = [claude.read_settings(path) for path in places]
    ours = {
        event: command
        for s in settings
        for event, command in claude.commands_in(s)
        if claude.is_ours(command)
    }
    if not ours:
        yield WARN, "Claude Code has no gitmem hooks; `git mem init` adds them"
    elif missing := claude.wanted_hooks(clients.shim_path()).keys() - ours.keys():
        yield FAIL, f"Claude Code lacks gitmem's {', '.join(sorted(missing))} hook; run `git mem init`"
    elif any(each.get("disableAllHooks") for each in settings):
        yield FAIL, "Claude Code's settings have disableAllHooks; remove it"
    elif not _shim_works(shlex.split(ours["Stop"])[0]):
        yield FAIL, "the hook shim, or the Python that it names, is gone; run `git mem init`"
    else:
        yield OK, "Claude Code's hooks are installed"
    hooks = journal.last_hooks(workspace)
    for hook in hooks:
        yield OK, f"{hook.where} last called {hook.message}, {age(hook.when)} ago"
    if ours and not hooks:
        yield WARN, "no hook has run here yet; start a new chat"


def _shim_works(shim: str) -> bool:
    return (
        bool(shutil.which(shim))
        and b"git-mem" in subprocess.run([shim, "--version"], capture_output=True).stdout
    )
