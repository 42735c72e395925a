"""The commands `init`, `uninstall` and `demo`."""

import click

from gitmem.adapters.git.discovery import find_workspace
from gitmem.apps.cli.common import require_writing
from gitmem.apps.cli.store import describe, run_import
from gitmem.apps.cli.terminal import confirm, say, say_all, yes_option
from gitmem.base.errors import NotARepositoryError
from gitmem.base.paths import abbreviate_home, data_home
from gitmem.base.text import count
from gitmem.features.capture import backlog
from gitmem.features.capture.chat_search import find_chats
from gitmem.features.demo.scenes import scenes
from gitmem.features.install import bank_choice, clients, lifecycle, requirements
from gitmem.features.server import lifecycle as server
from gitmem.features.team.identity import still_published
from gitmem.features.team.unattended import sessions_at_origin
from gitmem.features.worker import loop
from gitmem.stores.reconcile.writer import Writer


def _import_earlier_chats(writer: Writer) -> bool:
    """Import the newest chats, leave a long history to the worker, and return whether there was any."""
    found, rest = backlog.split(find_chats(writer, ()), writer.store.key_set())
    if (imported := run_import(writer, found)).turns:
        say(describe(imported))
    if rest:
        backlog.hand_over(writer.workspace, rest, total=len(found.chats) + len(rest))
        say(f"The worker goes on with {count(len(rest), 'older chat')}; `git mem status` shows how far it is")
    return bool(imported.turns or rest)


@click.command()
@click.option("--agent", "agents", multiple=True, type=click.Choice(clients.CHOICES),
              help="A client to set up; repeat it for several. Default: those on this machine.")  # fmt: skip
@click.option("--local", is_flag=True, help="Install the hooks in this worktree, not for the user.")
@click.option("--track-sessions", is_flag=True, help="Put finished session files in bank commits.")
@click.option("--no-bank/--bank", "no_bank", default=None,
              help="Put nothing in the work tree, or add a bank later. Default: as before.")  # fmt: skip
@click.option("--no-import", is_flag=True, help="Leave this repository's earlier chats out.")
def init(
    agents: tuple[str, ...], local: bool, track_sessions: bool, no_bank: bool | None, no_import: bool
) -> None:
    """Give this repository a memory.

    It creates the bank, installs the hooks, skills and tools, and imports earlier chats. Run it as often as
    you like: your own settings, hooks and bank files stay as they are.

    Example: git mem init
    """
    requirements.check()
    before = require_writing(find_workspace())
    flags = [flag for flag, given in (("--local", local), ("--track-sessions", track_sessions)) if given]
    workspace = bank_choice.choose(before, no_bank, flags)
    installers = clients.choose(agents, workspace if local else None)
    changed = say_all(bank_choice.apply(before, workspace))
    changed |= say_all(lifecycle.switch_on(workspace, installers, track_sessions))
    has_imported = not no_import and _import_earlier_chats(Writer(workspace))
    if not (changed or has_imported):
        say("gitmem is already set up here; nothing changed")
    say_all(bank_choice.describe(workspace))
    say(lifecycle.describe_model(workspace))
    steps = list(lifecycle.steps_left(workspace))
    if changed:
        steps += clients.steps_left(installers)
        say_all(sessions_at_origin(workspace))
    if steps:
        say("\nLeft for you:", bold=True)
        say_all(f"- {step}" for step in steps)


@click.command()
@click.option(
    "--global", "for_user", is_flag=True, help="Also remove the user-level hooks, which all clones share."
)
@click.option("--purge", is_flag=True, help="Also delete this clone's sessions, curated memory and refs.")
@yes_option
def uninstall(for_user: bool, purge: bool, yes: bool) -> None:
    """Switch gitmem off in this clone, and keep its data.

    Example: git mem uninstall --global
    """
    try:
        workspace = find_workspace()
    except NotARepositoryError:
        if purge or not for_user:
            raise
        workspace = None
    changed = False
    if workspace:
        if purge:
            lifecycle.require_own_git_folder(workspace)
            say_all(still_published(workspace))
            confirm(
                f"Delete every session of {workspace.root}, and any facts that no other clone shares?", yes
            )
        elif workspace.enabled:
            backlog.drop(workspace)  # the next `init` finds those chats again
            loop.flush(workspace)
        changed |= say_all(lifecycle.switch_off(workspace))
        if purge:
            changed |= say_all(lifecycle.purge(workspace))
    if for_user:
        changed |= say_all(clients.disconnect(None))
        server.dismiss()
    if not changed:
        say("gitmem is not on here; nothing changed")
    elif workspace and workspace.set_up and not purge:
        say("The sessions are kept: `git mem init` switches it on again, and --purge deletes them")
    if changed and not for_user:
        say("`git mem uninstall --global` also takes gitmem out of your agents' own settings")
    if for_user and purge and data_home().exists():
        say(f"{abbreviate_home(data_home())} stays, with your global memory and that of other projects")


@click.command()
def demo() -> None:
    """See gitmem at work in a scratch repository.

    It needs no key and no network, and leaves nothing behind.

    Example: git mem demo
    """
    requirements.check()
    for scene in scenes():
        say(scene.title, bold=True)
        say("".join(f"    {line}".rstrip() + "\n" for line in scene.output.splitlines()))
    say("To give your own repository a memory, run `git mem init` in it.")
