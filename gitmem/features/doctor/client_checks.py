"""What `doctor` says of each client's hooks and transcripts."""

import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from gitmem.adapters.clients.installing import Installer, installer_of
from gitmem.adapters.clients.interface import Moment, hook_call_of
from gitmem.adapters.clients.table import CLIENTS, reader_for
from gitmem.base import log
from gitmem.base.errors import GitmemError
from gitmem.base.text import age
from gitmem.base.workspace import Workspace
from gitmem.features.capture.chat_search import find_chats
from gitmem.features.capture.unread import UnreadTranscripts, describe_unread
from gitmem.features.doctor.levels import FAIL, OK, WARN
from gitmem.features.install import clients
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.claims import Claims

_RECORDING_SECONDS = 60  # a client may write a prompt down this long after its hook
_EXTRAS = (Moment.AFTER_TOOL, Moment.SUBAGENT)  # the first release had no such hooks, and all else works


def check(workspace: Workspace) -> Iterator[tuple[str, str]]:
    calls = {hook.where: hook for hook in log.last_hooks(workspace)}
    detected = clients.detected()
    for client, title in CLIENTS.items():
        installers, call = [installer_of(client), installer_of(client, workspace.root)], calls.get(client)
        if installed := [installer for installer in installers if installer.has_hooks()]:
            try:
                if all(installer.lacks_tools() for installer in installed):
                    yield WARN, f"{title} lacks gitmem's memory tools; `git mem doctor --fix` adds them"
                if extras := _missing_hooks(installers, extras=True):
                    yield (
                        WARN,
                        f"{title} lacks gitmem's {extras}, for tool notes and subagents; run `git mem init`",
                    )
                fault = _setup_fault(installers) or _missed_prompt(workspace, installed, call)
            except GitmemError as error:
                fault = str(error)
            yield (FAIL, fault) if fault else (OK, f"{title}'s hooks are installed")
            if not (fault or call):
                advice = installed[0].trust_step() or "Start a new chat"
                yield WARN, f"no hook has run here yet for {title}. {advice}"
        elif client in detected and not call:  # the plugin's hooks are in no settings file
            yield WARN, f"{title} has no gitmem hooks; `git mem init --agent {client}` adds them"
        if call:
            yield OK, f"{client} last called {call.message}, {age(call.when)} ago"


def check_transcripts(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Name the unread transcripts. A recent one is a failure, because new chats are being lost too."""
    for transcript in UnreadTranscripts(workspace).all():
        is_recent = transcript.stat().st_mtime > time.time() - log.SHOWN_FOR
        yield FAIL if is_recent else WARN, describe_unread(transcript)


def _installed_hooks(installers: list[Installer]) -> dict[str, str]:
    return dict(hook for installer in installers for hook in installer.installed_hooks().items())


def _missing_hooks(installers: list[Installer], extras: bool) -> str:
    """Name the hooks that are not installed: the extra ones, or else the others."""
    moments = hook_call_of(installers[0].client).MOMENTS
    lacking = installers[0].time_limits().keys() - _installed_hooks(installers).keys()
    missing = sorted(event for event in lacking if (moments[event] in _EXTRAS) == extras)
    return f"{', '.join(missing)} hook{'s' * (len(missing) > 1)}" if missing else ""


def _setup_fault(installers: list[Installer]) -> str:
    title, ours = installers[0].title, _installed_hooks(installers)
    if hooks := _missing_hooks(installers, extras=False):
        return f"{title} lacks gitmem's {hooks}; run `git mem init`"
    if setting := next(filter(None, (installer.hooks_switched_off() for installer in installers)), ""):
        return f"{title}'s settings have {setting}; remove it"
    if not all(map(_shim_works, {shlex.split(command)[0] for command in ours.values()})):
        return f"{title}'s hook shim, or the Python that it names, is gone; run `git mem init`"
    return ""


def _shim_works(shim: str) -> bool:
    """Return whether the shim runs. Only gitmem's own is tried: a cloned project may name any program."""
    if not shutil.which(shim):
        return False
    if Path(shim) != clients.shim_path():
        return True
    return b"git-mem" in subprocess.run([shim, "--version"], capture_output=True).stdout


def _missed_prompt(workspace: Workspace, installed: list[Installer], last_call: log.Event | None) -> str:
    """Describe a prompt that no hook heard: one newer than both the set-up and the last hook call."""
    if not (workspace.enabled and workspace.settings.captures):
        return ""
    set_up = [workspace.common_dir / "config", *(installer.hooks_path for installer in installed)]
    heard_until = last_call.when + _RECORDING_SECONDS if last_call else 0
    since = max(heard_until, *(path.stat().st_mtime for path in set_up))
    installer, claims = installed[0], Claims(workspace)
    for chat, _, _ in find_chats(Writer(workspace), (), [installer.client], since).chats:
        for stretch in reader_for(chat).turns():
            request = stretch.request
            if not request or request.needs_answer or claims.has_tombstone(request.prompt_id, request.key):
                continue
            if request.when and request.when > since:
                advice = installer.trust_step() or "Start a new chat, and see whether /hooks lists them"
                return (
                    f"{installer.title}'s hooks are installed, but did not fire for a prompt "
                    f"{age(request.when)} ago. {advice}. `git mem import` takes up what was missed"
                )
    return ""
