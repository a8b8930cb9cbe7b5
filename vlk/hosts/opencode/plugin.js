// Vlk's plugin for OpenCode 1 and 2. It forwards events to Vlk's hook and passes on what the hook has to say.
// An exception here would break the user's tool call, so every handler is guarded.
import { spawn } from "node:child_process"

const COMMAND = ["vlk-core", "hook", "opencode"]

const TIMEOUT_MS = 3000
const OWN_TOOL = /^(vlk|vlk2|vlk-core)_/
const GUARDED_TOOLS = COMMAND.includes("--guard") ? ["bash", "shell", "read"] : []

// Resolves to the text for the model, which is empty on any fault.
function run(payload) {
  return new Promise((resolve) => {
    const input = JSON.stringify(payload)
    const child = spawn(COMMAND[0], COMMAND.slice(1), { stdio: ["pipe", "pipe", "ignore"], windowsHide: true })
    let reply = ""
    const finish = () => {
      clearTimeout(timer)
      resolve(reply)
    }
    const timer = setTimeout(() => {
      child.kill("SIGKILL")
      finish()
    }, TIMEOUT_MS)
    child.on("error", finish).on("close", finish)
    child.stdout.setEncoding("utf8").on("data", (text) => (reply += text))
    child.stdin.on("error", () => {}).end(input)
  })
    .then((reply) => JSON.parse(reply).context)
    .then((context) => (typeof context === "string" ? context : ""))
    .catch(() => "")
}

// The guard's denial is the one exception that is meant for the host.
class Denial extends Error {}

function guarded(handler) {
  return async (...event) => {
    try {
      await handler(...event)
    } catch (error) {
      if (error instanceof Denial) throw error
    }
  }
}

// What both versions need to remember of the sessions in one folder.
class Sessions {
  parents = new Map() // a subagent's session -> the session that started it
  briefings = new Map() // a session -> its briefing, kept so that the provider's prompt cache stays valid
  fresh = new Set() // the sessions that began here, and have had no briefing
  heard = new Set()
  queue = Promise.resolve("")

  constructor(cwd) {
    this.cwd = cwd ?? process.cwd()
  }

  whose(id) {
    let session = id
    for (let depth = 0; this.parents.has(session) && depth < 64; depth++) session = this.parents.get(session)
    return { session, agent: session === id ? "" : id }
  }

  // One hook at a time, so that steps are counted in the order in which they ended.
  ask(event, id, data = {}) {
    const payload = { event, ...this.whose(id), cwd: this.cwd, time: Date.now(), ...data }
    this.heard.add(payload.session)
    return (this.queue = this.queue.then(() => run(payload)))
  }

  briefing(id) {
    if (!this.briefings.has(id)) this.briefings.set(id, this.ask("start", id, { fresh: this.fresh.delete(id) }))
    return this.briefings.get(id)
  }

  // Tell one of Vlk's own tools whose call it is, and put any other call to the guard.
  async before(id, tool, args) {
    if (OWN_TOOL.test(tool)) {
      const { session, agent } = this.whose(id)
      Object.assign(args, { _vlk_session: session, _vlk_folder: this.cwd, _vlk_host: "opencode", _vlk_agent: agent })
    } else if (GUARDED_TOOLS.includes(tool)) {
      const reason = await this.ask("before", id, { input: { tool, args } })
      if (reason) throw new Denial(reason)
    }
  }

  end() {
    return Promise.all([...this.heard].map((session) => this.ask("end", session)))
  }
}

// OpenCode 1.
export const Vlk = async (host) => {
  const sessions = new Sessions(host?.directory)
  const loadedAt = Date.now()
  const starts = new Map() // a session -> when it began
  const notices = new Map() // a failed call's part -> the notice that it raised
  const responses = new Map() // a session -> the message that made its latest call

  function noticeFor(part) {
    if (!notices.has(part.id)) notices.set(part.id, sessions.ask("failed", part.sessionID, { part }))
    return notices.get(part.id)
  }

  const hasFailed = (part) => part?.type === "tool" && part.state?.status === "error"
  // A resumed session holds old parts, and a fork holds copies under new ids.
  const isNew = (part) => part.state.time?.end >= (starts.get(part.sessionID) ?? loadedAt)

  const handlers = {
    event({ event: { type, properties } }) {
      const { info, part, sessionID } = properties
      if (type === "session.created") {
        sessions.fresh.add(info.id)
        starts.set(info.id, info.time?.created)
      }
      if (type === "session.created" || type === "session.updated") {
        if (info.parentID) sessions.parents.set(info.id, info.parentID)
      } else if (type === "session.compacted") {
        sessions.briefings.delete(sessionID)
      } else if (type === "message.part.updated") {
        if (part.state?.status === "pending") responses.set(part.sessionID, part.messageID)
        if (hasFailed(part) && isNew(part)) noticeFor(part)
        if (part.type === "text" && part.time?.end) return sessions.ask("said", part.sessionID, { part })
      }
    },

    "chat.message": (input, output) => sessions.ask("prompt", input.sessionID, { parts: output.parts }),

    "tool.execute.before": (input, output) => sessions.before(input.sessionID, input.tool, output.args),

    async "tool.execute.after"(input, output) {
      if (OWN_TOOL.test(input.tool)) return
      const message = responses.get(input.sessionID)
      const context = await sessions.ask("after", input.sessionID, { input, output, message })
      if (!context) return
      if (Array.isArray(output.content)) output.content.push({ type: "text", text: context })
      else output.output = `${output.output ?? ""}\n\n${context}`
    },

    // A failed call has no `after`, and what is added here is not stored, so it is added to each request.
    async "experimental.chat.messages.transform"(_, output) {
      for (const part of output.messages.flatMap((message) => message.parts).filter(hasFailed)) {
        if (!isNew(part)) continue
        const notice = await noticeFor(part)
        if (notice && !part.state.error.endsWith(notice)) part.state.error += `\n\n${notice}`
      }
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const context = sessionID && (await sessions.briefing(sessionID))
      // Joined to the last block, because some models refuse a second system message.
      if (context) system.push([...system.splice(-1), context].join("\n\n"))
    },

    dispose: () => sessions.end(),
  }
  return Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, guarded(handler)]))
}

// OpenCode 2. Version 1 calls this too, and offers it no tools.
async function setup(host) {
  if (!host.tool?.hook) return
  const sessions = new Sessions(host.location.directory)
  const known = new Set() // the host announces the events of other folders too
  const scripts = new Set() // the running calls of `execute`, which need not show the model what they are told

  async function meet(sessionID) {
    if (known.has(sessionID)) return
    known.add(sessionID)
    const { parentID, tokens } = await host.session.get({ sessionID })
    if (!tokens?.input && !tokens?.cache?.read) sessions.fresh.add(sessionID)
    if (!parentID) return
    sessions.parents.set(sessionID, parentID)
    await meet(parentID)
  }

  async function prompt({ sessionID, messageID, prompt }) {
    await meet(sessionID)
    sessions.ask("prompt", sessionID, { parts: [{ type: "text", id: messageID, text: prompt.text }] })
  }

  async function context({ sessionID, system }) {
    await meet(sessionID)
    const text = await sessions.briefing(sessionID)
    if (text) system.push({ type: "text", text })
  }

  function before({ sessionID, id, tool, input }) {
    if (tool === "execute") scripts.add(id)
    return sessions.before(sessionID, tool, input)
  }

  async function after(call) {
    const { sessionID, messageID, id, tool, input, status, result, error } = call
    if (tool === "execute") return scripts.delete(id)
    if (OWN_TOOL.test(tool)) return
    const isRefusal = String(error?.error?._tag).startsWith("Permission.")
    const failure = error && { type: isRefusal ? "permission.rejected" : "tool.execution", message: error.message }
    const state = { status, input, content: result?.content, metadata: result?.metadata, error: failure }
    const unheard = isRefusal || scripts.has(id)
    const part = { id, name: tool, state }
    const text = await sessions.ask("executed", sessionID, { part, message: messageID, unheard })
    if (!text) return
    if (error) error.message += `\n\n${text}`
    else call.result = { ...result, content: [...asParts(result.content), { type: "text", text }] }
  }

  const asParts = (content = []) => (typeof content === "string" ? [{ type: "text", text: content }] : content)

  function announced({ type, data }) {
    if (!known.has(data.sessionID)) return
    const metadata = data.item?.payload?.metadata
    if (type === "session.compaction.ended") {
      sessions.briefings.delete(data.sessionID)
    } else if (type === "session.text.ended") {
      const part = { type: "text", id: `${data.assistantMessageID}:${data.ordinal}`, text: data.text }
      sessions.ask("said", data.sessionID, { part })
    } else if (type === "session.inbox.enqueued" && data.item.type === "synthetic" && metadata?.source === "shell") {
      sessions.ask("ended", data.sessionID, { metadata })
    }
  }

  await host.session.hook("prompt", guarded(prompt))
  await host.session.hook("context", guarded(context))
  await host.tool.hook("execute.before", guarded(before))
  await host.tool.hook("execute.after", guarded(after))
  const stop = new AbortController()
  guarded(async () => {
    for await (const event of host.event.subscribe({ signal: stop.signal })) guarded(announced)(event)
  })()
  return async () => {
    stop.abort()
    await sessions.end()
  }
}

export default { id: "vlk", server: Vlk, setup }
