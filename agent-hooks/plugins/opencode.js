// What OpenCode 1 and 2 share. Neither tells reliably when a chat starts or ends, so its first prompt here
// counts as its start, and the plugin's own end as its end.
function chatsIn(cwd, notify) {
  const open = new Set()
  let stopping // OpenCode does not wait for its event handlers
  async function ask(event, session_id, fields) {
    const answer = await call(event, { session_id, cwd, ...fields })
    if (answer.notice) safe(notify)(answer.notice)
    return answer
  }
  return {
    ask,
    async prompt(chat, prompt_id, prompt) {
      await stopping
      const start = open.has(chat) ? {} : await ask("SessionStart", chat)
      open.add(chat)
      const answer = await ask("UserPromptSubmit", chat, { prompt_id, prompt })
      return [start.context, answer.context].filter(Boolean).join("\n\n")
    },
    async guard(chat, tool_name) {
      const { denial } = await ask("PreToolUse", chat, { tool_name })
      if (denial) throw new Error(denial)
    },
    stop: (chat) => open.has(chat) && (stopping = Promise.all([stopping, ask("Stop", chat)]).then(() => {})),
    async end() {
      await stopping
      await Promise.all([...open].map((chat) => ask("SessionEnd", chat)))
    },
  }
}

// OpenCode 1
async function server({ directory, client }) {
  const chats = chatsIn(directory, (message) => client.tui.showToast({ body: { message, variant: "info" } }))
  return {
    "chat.message": safe(async (_, { message, parts }) => {
      const text = await chats.prompt(message.sessionID, message.id, parts.filter((part) => part.type === "text"))
      const place = { id: `${parts.at(-1).id}m`, messageID: message.id, sessionID: message.sessionID }
      if (text) parts.push({ ...place, type: "text", text, synthetic: true })
    }),
    "tool.execute.before": (input) => chats.guard(input?.sessionID, input?.tool),
    "tool.execute.after": safe(async ({ sessionID, tool, args }, result) => {
      const tool_response = { content: result.output, exit: result.metadata?.exit }
      const { context } = await chats.ask("PostToolUse", sessionID, { tool_name: tool, tool_input: args, tool_response })
      if (context) result.output += `\n\n${context}`
    }),
    "shell.env": safe(({ sessionID }, { env }) => sessionID && (env.OPENCODE_SESSION_ID = sessionID)),
    event: safe(({ event }) => event.type === "session.idle" && chats.stop(event.properties.sessionID)),
    dispose: safe(chats.end),
  }
}

// OpenCode 2
async function setup(ctx) {
  const chats = chatsIn(ctx.location.directory, () => {})
  const prompt = async ({ sessionID, messageID, prompt }) => {
    const text = await chats.prompt(sessionID, messageID, prompt.text)
    if (text) await ctx.session.synthetic({ sessionID, text, resume: false })
  }
  const afterTool = async (event) => {
    const { content, metadata } = event.result
    const fields = { tool_name: event.tool, tool_input: event.input, tool_response: { content, exit: metadata?.exit } }
    const { context: text } = await chats.ask("PostToolUse", event.sessionID, fields)
    const parts = typeof content === "string" ? [{ type: "text", text: content }] : content
    if (text) event.result = { ...event.result, content: [...parts, { type: "text", text }] }
  }
  await ctx.session.hook("prompt", safe(prompt))
  await ctx.tool.hook("execute.before", (event) => chats.guard(event?.sessionID, event?.tool))
  await ctx.tool.hook("execute.after", safe(afterTool))
  const leaving = new AbortController()
  safe(async () => {
    for await (const { type, data } of ctx.event.subscribe({ signal: leaving.signal }))
      if (/^session\.execution\.(succeeded|failed|interrupted)$/.test(type)) chats.stop(data.sessionID)
  })()
  return safe(() => (leaving.abort(), chats.end()))
}

export default { id: "gitmem", server, setup: safe(setup) }
