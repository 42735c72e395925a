export default function (pi) {
  async function ask(event, ctx, fields = {}) {
    const chat = { session_id: ctx.sessionManager.getSessionId(), transcript_path: ctx.sessionManager.getSessionFile() }
    const answer = await call(event, { ...chat, cwd: ctx.cwd, ...fields })
    if (answer.notice && ctx.hasUI) ctx.ui.notify(answer.notice, "info")
    return answer
  }
  const message = (content) => ({ customType: "gitmem", content, display: false })
  const tool = (event) => ({ tool_name: event.toolName, tool_input: event.input })
  const on = (name, handler) => pi.on(name, safe(handler))
  async function start(ctx, source) {
    const { context } = await ask("SessionStart", ctx, { source })
    if (context) pi.sendMessage(message(context))
  }

  let source // who sent the latest prompt
  on("session_start", (event, ctx) => event.reason !== "reload" && start(ctx, event.reason))
  on("session_compact", (_, ctx) => start(ctx, "compact"))
  on("input", async (event, ctx) => {
    source = event.source
    if (!event.streamingBehavior) return
    // A prompt in mid-turn has no `before_agent_start`.
    const { context } = await ask("UserPromptSubmit", ctx, { prompt: event.text, source })
    if (context) pi.sendMessage(message(context), { deliverAs: event.streamingBehavior })
  })
  on("before_agent_start", async (event, ctx) => {
    const { context } = await ask("UserPromptSubmit", ctx, { prompt: event.prompt, source })
    if (context) return { message: message(context) }
  })
  on("tool_call", async (event, ctx) => {
    const { denial } = await ask("PreToolUse", ctx, tool(event))
    if (denial) return { block: true, reason: denial }
  })
  on("tool_result", async (event, ctx) => {
    const tool_response = { content: event.content.filter((part) => part.type === "text"), isError: event.isError }
    const { context } = await ask("PostToolUse", ctx, { ...tool(event), tool_response })
    if (context) return { content: [...event.content, { type: "text", text: context }] }
  })
  on("agent_end", async (_, ctx) => void (await ask("Stop", ctx)))
  on("session_shutdown", async (event, ctx) => event.reason !== "reload" && ask("SessionEnd", ctx))
}
