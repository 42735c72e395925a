"""The checks of `doctor`."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.git import broken_refs
from gitmem.adapters.git.engine import open_engine
from gitmem.adapters.models import backends
from gitmem.base import faults, files, layout, log, skipped
from gitmem.base.errors import EncodingError, GitmemError
from gitmem.base.paths import abbreviate_home
from gitmem.base.settings import MEMORY_GENERATE, MEMORY_USE, SEMANTIC, SESSION_CAPTURE, Settings, spell
from gitmem.base.text import age, count
from gitmem.base.workspace import Location, Workspace
from gitmem.features.doctor import client_checks, repair
from gitmem.features.doctor.levels import FAIL, OK, WARN
from gitmem.features.doctor.reports import describe_scope
from gitmem.features.forget.pending import reconcile_and_erase
from gitmem.features.install import git_hooks, other_tools, requirements
from gitmem.features.remember import curation
from gitmem.features.semantic import model_calls, model_choice
from gitmem.features.semantic.vector_cache import lacking_vectors
from gitmem.features.server import lifecycle
from gitmem.stores.bank.textfile import TextFile
from gitmem.stores.queue.jobs import Queue
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.manifest import STASHED
from gitmem.stores.sessions.store import Store

SHOWN_FAILURES = 10


class Check(NamedTuple):
    name: str
    level: str
    message: str


def summary(location: Location) -> Iterator[Check]:
    """Yield the checks that are safe to share: they hold no memory text, query or logged message."""
    saved = Settings({}, location.settings.config)
    switches = (f"{s.name} {spell(saved[s])}" for s in (MEMORY_USE, MEMORY_GENERATE, SESSION_CAPTURE))
    yield Check("controls", OK, ", ".join(switches))
    for name, scope in curation.status(location).items():
        yield Check(f"{name} memory", OK, f"{describe_scope(scope)}, in {abbreviate_home(scope['path'])}")
        for problem in scope["problems"]:
            yield Check(f"{name} memory", FAIL, f"{problem}. Until then, nothing is added to it")
        for path in (Path(scope["path"]), Path(scope["path"]).parent):
            if path.exists() and path.stat().st_mode & 0o077:
                yield Check(f"{name} memory", WARN, f"others can read it: chmod go= {shlex.quote(str(path))}")
    if workspace := location.clone:
        sessions = count(len(Store(workspace).all_keys()), "session")
        jobs = count(len(Queue(workspace).jobs()), "queued job")
        failures = count(len(log.failures(workspace)), "failure")
        yield Check("work", OK, f"{sessions}, {jobs}, {failures} this week")


def doctor(location: Location) -> Iterator[Check]:
    try:
        requirements.check()
    except GitmemError as error:
        yield Check("machine", FAIL, str(error))
        return
    yield from summary(location)
    try:
        workspace = location.require_clone()
    except GitmemError as error:
        yield Check("clone", FAIL, str(error))
        return
    if workspace.enabled:
        without = ", without a bank" if workspace.worktree.bankless else ""
        yield Check("clone", OK, f"gitmem is on{without}")
    else:
        yield Check("clone", WARN, "gitmem is off in this clone; `git mem init` switches it on")
    parts: dict[str, Callable[[Workspace], Iterator[tuple[str, str]]]]
    parts = {"git": _git, "store": _store, "files": _unreadable_files, "search": _search}
    if workspace.enabled:
        parts |= {
            "hooks": client_checks.check,
            "transcripts": client_checks.check_transcripts,
            "git hooks": _git_hooks,
            "server": _server,
        }
    parts |= {"install": _install, "upkeep": _repairable}
    for name, checks in parts.items():
        try:
            for level, message in checks(workspace):
                yield Check(name, level, message)
        except Exception as error:
            if not (fault := faults.explain(error)):
                raise
            yield Check(name, FAIL, str(fault))
    yield Check("model", OK, f"back end: {backends.describe(workspace.settings)}")
    if problem := backends.setup_problem(workspace):
        yield Check("model", FAIL, problem)
    for message in (*other_tools.memory_bank_hooks(workspace), *other_tools.memsearch_summariser(workspace)):
        yield Check("other tools", WARN, message)
    for problem in workspace.settings.problems:
        yield Check("settings", FAIL, problem)
    for job in Queue(workspace).jobs():
        if job.error:
            message = f"{job.kind} {job.session} waits for a retry (`git mem flush`): {job.error}"
            yield Check("worker", WARN, message)
    for failure in log.failures(workspace)[-SHOWN_FAILURES:]:
        yield Check("log", WARN, f"{failure.where} failed {age(failure.when)} ago: {failure.message}")


def _git(workspace: Workspace) -> Iterator[tuple[str, str]]:
    engine = open_engine(workspace.worktree)
    saved = engine.resolve(layout.LOCAL_REF)
    backup = f"{layout.LOCAL_REF} holds the last save" if saved else "nothing is saved yet"
    yield OK, f"engine: {engine.name}; {backup}"
    for ref in broken_refs.broken_under(workspace, layout.REFS):
        yield (
            FAIL,
            f"{ref} has lost objects, so `git gc` and `git fetch` fail; run `git mem doctor --fix`",
        )


def _store(workspace: Workspace) -> Iterator[tuple[str, str]]:
    files.write_atomic(workspace.state / layout.WRITE_PROBE, "Can gitmem write here?")
    (workspace.state / layout.WRITE_PROBE).unlink()
    writer = Writer(workspace)
    sessions = [session for key in writer.store.all_keys() if (session := writer.load(key))]
    reconcile_and_erase(writer)
    writer.with_index(writer.fill_index)
    yield OK, f"{count(len(writer.store.all_keys()), 'session')} in {abbreviate_home(workspace.state)}"
    listed: set[str] = set()
    for copies in writer.copies.values():
        if not copies.worktree.in_bank(layout.COPIES):
            yield FAIL, f"{copies.folder} is behind a symlink and gets no copies; make it a plain folder"
        entries = copies.manifest.entries().values()
        if stashed := [entry for entry in entries if copies.is_stashed(entry.name)]:
            listed.update(entry.key for entry in stashed)
            held = count(len(stashed), "session file")
            yield WARN, f"a stash holds {held}, which cannot be edited until you pop or drop it"
        for entry in (entry for entry in entries if entry.stamp != STASHED):
            listed.add(entry.key)
            if not entry.key:
                yield WARN, f"{copies.folder / entry.name} is not a readable session, or is a spare copy"
    missing = sum(session.key not in listed for session in sessions)
    if missing and not workspace.worktree.bankless:
        yield WARN, f"{count(missing, 'session')} without a file in session/; `git mem restore` writes them"


def _unreadable_files(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Name the bank's files that cannot be read. The check of the store has already tried the sessions."""
    bank = workspace.worktree.bank
    for name in (*files.markdown_stamps(bank), layout.CATALOG, layout.WORKFLOWS):
        if not name.startswith(f"{layout.COPIES}/") and (bank / name).is_file():
            try:
                TextFile(workspace.worktree, name)
            except EncodingError as error:
                skipped.add(error)
            except GitmemError as error:
                yield WARN, str(error)
    for message in skipped.take():
        yield WARN, message


def _server(workspace: Workspace) -> Iterator[tuple[str, str]]:
    is_well, state = lifecycle.describe(workspace)
    yield OK if is_well else WARN, state


def _search(workspace: Workspace) -> Iterator[tuple[str, str]]:
    chosen, reason = model_choice.choice(workspace), model_choice.why_off(workspace)
    if workspace.settings[SEMANTIC] and not (find_spec("fastembed") and find_spec("onnxruntime")):
        reason = "search by meaning needs fastembed and ONNX Runtime; `git mem reindex` says how to get them"
    if reason or not chosen:
        yield WARN if chosen and workspace.settings[SEMANTIC] else OK, f"keywords only: {reason}"
        return
    loaded = ", which the server has loaded" if model_calls.is_loaded(workspace) else ""
    yield OK, f"keywords and meaning, with {abbreviate_home(chosen.model)}{loaded}"
    if lacking := lacking_vectors(Writer(workspace)):
        blocks = count(lacking, "block")
        yield WARN, f"{blocks} of text without vectors; the worker or `git mem reindex` adds them"


def _git_hooks(workspace: Workspace) -> Iterator[tuple[str, str]]:
    for works, message in git_hooks.check(workspace):
        yield OK if works else WARN, message


def _repairable(workspace: Workspace) -> Iterator[tuple[str, str]]:
    for finding in repair.findings(workspace):
        yield WARN, f"{finding}; run `git mem doctor --fix`"


def _install(_: Workspace) -> Iterator[tuple[str, str]]:
    if not shutil.which("git-mem"):
        yield WARN, "git-mem is not on PATH, so the agent cannot run `git mem`"
    page = Path(sys.prefix, "share/man/man1/git-mem.1")
    can_look_up = page.exists() and shutil.which("man")
    if can_look_up and subprocess.run(["man", "-w", "git-mem"], capture_output=True).returncode:
        target = "~/.local/share/man/man1"
        command = f"mkdir -p {target} && cp {shlex.quote(str(page))} {target}"
        yield WARN, f"`git mem --help` needs the man page: {command}"
