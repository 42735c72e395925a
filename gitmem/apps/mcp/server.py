"""The SDK's server, made to accept a client that changes its mind about the protocol.

A client may ask `server/discover`, give up waiting while gitmem starts, and then send the older protocol's
`initialize`. The SDK holds a connection to the protocol of its first request, and would refuse the second.
"""

from contextlib import ExitStack

import anyio
from anyio.streams.memory import MemoryObjectSendStream
from mcp.server import MCPServer
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

Received = SessionMessage | Exception


def _is_initialize(received: Received) -> bool:
    return isinstance(received, SessionMessage) and getattr(received.message, "method", "") == "initialize"


class Server(MCPServer):
    async def run_stdio_async(self) -> None:
        """Serve stdio, and give all that follows an `initialize` to a connection of its own."""
        sdk = self._lowlevel_server
        async with (
            stdio_server() as (incoming, outgoing),
            incoming,
            outgoing,
            anyio.create_task_group() as tasks,
        ):
            with ExitStack() as connections:

                def connect() -> MemoryObjectSendStream[Received]:
                    inlet, outlet = anyio.create_memory_object_stream[Received]()
                    tasks.start_soon(sdk.run, outlet, outgoing.clone(), sdk.create_initialization_options())
                    return connections.enter_context(inlet)

                connection = None
                async for received in incoming:
                    if connection is None or _is_initialize(received):
                        connection = connect()
                    await connection.send(received)
