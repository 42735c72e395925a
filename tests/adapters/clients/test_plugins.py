"""The plugins for OpenCode and pi never fail their client, whatever becomes of gitmem."""

import json

import pytest
from conftest import require
from drive import claude

pytestmark = pytest.mark.slow

NODE = claude.TOOLS / "node/bin/node"
# Calls each handler of a plugin, with the arguments of a real chat and with none, and prints how many there were.
CALL_ALL = """
const plugin = (await import(process.argv[1])).default
const handlers = []
const add = (_, handler) => handlers.push(handler)
if (plugin.server) {
  handlers.push(...Object.values(await plugin.server({ directory: "." })))
  const ctx = { location: { directory: "." }, session: { hook: add }, tool: { hook: add }, event: {} }
  handlers.push(await plugin.setup(ctx))
  await plugin.setup({})
} else plugin({ on: add })
const event = { sessionID: "a", tool: "gitmem_memory_add", toolName: "mcp__gitmem__memory_add", prompt: { text: "Hi" } }
const other = { message: {}, parts: [{}], cwd: ".", sessionManager: { getSessionId: () => "a", getSessionFile() {} } }
for (const handler of handlers) for (const given of [[event, other], []]) await handler(...given)
console.log(JSON.stringify([handlers.length, other.parts.length]))
"""
SHIMS = {
    "gone": None,
    "failing": "exit 3",
    "babbling": "echo '{'",
    "null": "echo null",
    "hanging": "exec sleep 600",
}


@pytest.mark.parametrize("fault", SHIMS)
@pytest.mark.parametrize(
    ("client", "path"), [("opencode", ".config/opencode/plugins"), ("pi", ".pi/agent/extensions")]
)
def test_a_fault_in_gitmem_is_no_fault_of_the_client(repo, client, path, fault):
    require(not NODE.exists() and "this needs Node; .ci/run installs it in .tools/node")
    repo.mem("init", "--agent", client)
    shim = repo.home / ".local/share/gitmem/bin/git-mem"
    shim.write_text(f"#!/bin/sh\n{SHIMS[fault]}\n") if SHIMS[fault] else shim.unlink()
    plugin = repo.home / "plugin.mjs"
    plugin.write_text((repo.home / path / "gitmem.js").read_text().replace("[event] * 1000", "[event] * 10"))
    handlers, parts = json.loads(repo.run(NODE, "--input-type=module", "-e", CALL_ALL, plugin).stdout)
    assert handlers >= 8 and parts == 1
