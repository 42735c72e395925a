// `git mem init` joins this file, a client's file beside it, and a `gitmem` object of settings into one plugin.
import { spawn } from "node:child_process"

// Runs a hook, and gives its answer: {context, notice, denial}. Whatever goes wrong, the answer is just empty.
function call(event, payload) {
  return new Promise((resolve) => {
    const matcher = gitmem.matchers[event]
    if (matcher && !new RegExp(matcher).test(payload.tool_name)) return resolve("")
    const input = JSON.stringify(payload)
    const hook = spawn(gitmem.program, ["hook", gitmem.client, event, ...gitmem.flags], {
      cwd: payload.cwd,
      stdio: ["pipe", "pipe", "ignore"],
    })
    const timer = setTimeout(() => (hook.kill(), resolve("")), gitmem.seconds[event] * 1000)
    const finish = (text) => (clearTimeout(timer), resolve(text))
    let output = ""
    hook.on("error", () => finish("")).on("close", () => finish(output))
    hook.stdout.setEncoding("utf8").on("data", (text) => (output += text))
    hook.stdin.on("error", () => {}).end(input)
  })
    .then((text) => JSON.parse(text || "{}") ?? {})
    .catch(() => ({}))
}

// Wraps a handler, so that a change in the client's own objects cannot fail the user's prompt.
const safe =
  (handler) =>
  async (...given) => {
    try {
      return await handler(...given)
    } catch {}
  }
