"""Giving a hook or a tool the switches of its chat, in place of those of the client's background server.

`stores/sessions/launches.py` says what a switch is. In doubt, a chat is off the record, and the user is told.
"""

import os
from collections.abc import Iterable, Mapping, MutableMapping
from contextlib import suppress

from gitmem.adapters.clients.interface import HookCall, Hosting, Moment
from gitmem.base.settings import Settings
from gitmem.stores.sessions import launches
from gitmem.stores.sessions.launches import SWITCHES, Launch, switches_in


def _launch(hosting: Hosting, variables: Mapping[str, str], known: Launch | None) -> Launch:
    if known and known.outlives_its_terminal:
        return known._replace(switches=switches_in(known.switches, *hosting.terminals.values()))
    if hosting.needs_terminal and hosting.terminals:
        return Launch(switches_in(*hosting.terminals.values()), sorted(hosting.terminals))
    if hosting.needs_terminal:
        return Launch(known.switches if known else switches_in(variables), [])
    return Launch(switches_in(variables, *hosting.terminals.values(), known.switches if known else {}), [])


def _switches_before_the_move(call: HookCall, session: str) -> list[dict[str, str]]:
    from gitmem.stores.sessions.claims import switches_of_turn

    launch = launches.load(session)
    return [launch.switches if launch else {}, *map(switches_of_turn, call.last_prompt_ids(session))]


def _apply(hosting: Hosting, launch: Launch, variables: MutableMapping[str, str]) -> None:
    for inherited in switches_in(hosting.server_variables):
        variables.pop(inherited, None)
    variables.update(launch.switches)


def _records(variables: Mapping[str, str]) -> bool:
    return Settings(variables, {}).captures


def _notice(hosting: Hosting, launch: Launch) -> str:
    """Return a warning if the user may not have meant this chat to be off the record."""
    terminals = hosting.terminals.values()
    if _records(launch.switches) or (
        hosting.needs_terminal and terminals and not any(map(_records, terminals))
    ):
        return ""
    name = next(each.variable for each in SWITCHES if each.variable in launch.switches)
    return (
        f"gitmem: this chat is off the record, because {name} is set in the client's background server "
        "or in a terminal that shares it"
    )


def adopt_for_hook(call: HookCall, process: int, variables: MutableMapping[str, str]) -> str:
    """Change the variables of the hook `process` into its chat's. Return a notice for the user, or ""."""
    if not call.session:
        return ""
    known, starting = launches.load(call.session), call.moment == Moment.START and not call.compacted
    user_is_there = call.moment in (Moment.START, Moment.PROMPT)
    hosting = call.hosting(process, variables, call.folder, starting)
    launch, notice = None, ""
    if hosting:
        if hosting.moved_from and not known:
            variables.update(switches_in(variables, *_switches_before_the_move(call, hosting.moved_from)))
        if starting and known and known.outlives_its_terminal:
            known = known._replace(terminals=[])  # it is being resumed, from one of the open terminals
        # By a later hook, the chat's terminal may have closed, and those that are open are other chats'.
        launch = known if known and not user_is_there else _launch(hosting, variables, known)
        _apply(hosting, launch, variables)
        if user_is_there and (not known or known.switches != launch.switches or known.outlives_its_terminal):
            notice = _notice(hosting, launch)
    elif call.SERVER_BYPASS and not call.SERVER_BYPASS.keys() & variables.keys() and switches_in(variables):
        # The chat may yet be moved to the server. Off the record, only its tombstones may tell of it.
        if _records(variables):
            launch = Launch(switches_in(variables), [])
        elif call.moment == Moment.PROMPT and call.prompt_id:
            from gitmem.stores.sessions.claims import add_switched_off_turn

            with suppress(OSError):
                add_switched_off_turn(call.prompt_id, switches_in(variables))
    if launch != known and (call.moment == Moment.PROMPT or (hosting and starting)):
        with suppress(OSError):  # the switches hold for this call all the same
            launches.save(call.session, launch)
    return notice


def variables_for_tool(clients: Iterable[type[HookCall]], session: str) -> dict[str, str]:
    """Return the variables for one call of a memory tool. Chats may share the tools' process."""
    variables = dict(os.environ)
    for client in clients:
        if hosting := client.hosting(os.getpid(), variables, os.getcwd(), starting=False):
            _apply(hosting, _launch(hosting, variables, launches.load(session)), variables)
    return variables


def adopt_for_command(session: str) -> None:
    """Add the switches of the chat whose agent ran this command. The command's own stay in force."""
    if launch := launches.load(session):
        os.environ.update(launch.switches)
