// Vlk's plugin for OpenCode. It forwards events to Vlk's hook and passes on what the hook has to say.
// An exception here would break the user's tool call, so every handler is guarded.
import { spawn } from "node:child_process"

const COMMAND = ["vlk-core", "hook", "opencode"]

const TIMEOUT_MS = 3000
const OWN_TOOL = /^(vlk|vlk2|vlk-core)_/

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

function guarded(handlers) {
  const guard = (handler) => async (input, output) => {
    try {
      await handler(input, output)
    } catch {}
  }
  return Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, guard(handler)]))
}

export const Vlk = async (host) => {
  const cwd = host?.directory ?? process.cwd()
  const loadedAt = Date.now()
  const parents = new Map() // a subagent's session -> the session that started it
  const openings = new Map() // a session -> its opening context
  const notices = new Map() // a failed call's part -> the notice that it raised
  const sessions = new Set()
  let queue = Promise.resolve("")

  function whose(id) {
    let session = id
    for (let depth = 0; parents.has(session) && depth < 64; depth++) session = parents.get(session)
    return { session, agent: session === id ? "" : id }
  }

  // One hook at a time, so that steps are counted in the order in which they ended.
  function ask(event, id, data = {}) {
    const payload = { event, ...whose(id), cwd, time: Date.now(), ...data }
    sessions.add(payload.session)
    return (queue = queue.then(() => run(payload)))
  }

  function noticeFor(part) {
    if (!notices.has(part.id)) notices.set(part.id, ask("failed", part.sessionID, { part }))
    return notices.get(part.id)
  }

  const hasFailed = (part) => part?.type === "tool" && part.state?.status === "error"

  return guarded({
    event({ event: { type, properties } }) {
      const { info, part, sessionID } = properties
      if (type === "session.created" || type === "session.updated") {
        if (info.parentID) parents.set(info.id, info.parentID)
      } else if (type === "session.compacted") {
        openings.delete(sessionID)
      } else if (type === "message.part.updated") {
        if (hasFailed(part)) return noticeFor(part)
        if (part.type === "text" && part.time?.end) return ask("said", part.sessionID, { part })
      }
    },

    "chat.message": (input, output) => ask("prompt", input.sessionID, { parts: output.parts }),

    "tool.execute.before"(input, output) {
      if (!OWN_TOOL.test(input.tool)) return
      const { session, agent } = whose(input.sessionID)
      Object.assign(output.args, { _vlk_session: session, _vlk_folder: cwd, _vlk_host: "opencode", _vlk_agent: agent })
    },

    async "tool.execute.after"(input, output) {
      if (OWN_TOOL.test(input.tool)) return
      const context = await ask("after", input.sessionID, { input, output })
      if (!context) return
      if (Array.isArray(output.content)) output.content.push({ type: "text", text: context })
      else output.output = `${output.output ?? ""}\n\n${context}`
    },

    // A failed call has no `after`, and what is added here is not stored, so it is added to each request.
    async "experimental.chat.messages.transform"(_, output) {
      for (const part of output.messages.flatMap((message) => message.parts).filter(hasFailed)) {
        if (!notices.has(part.id) && !(part.state.time?.end >= loadedAt)) continue
        const notice = await noticeFor(part)
        if (notice && !part.state.error.endsWith(notice)) part.state.error += `\n\n${notice}`
      }
    },

    // This runs before every request. The text is kept, so that the provider's prompt cache stays valid.
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (!sessionID) return
      if (!openings.has(sessionID)) openings.set(sessionID, ask("start", sessionID))
      const context = await openings.get(sessionID)
      // Joined to the last block, because some models refuse a second system message.
      if (context) system.push([...system.splice(-1), context].join("\n\n"))
    },

    dispose: () => Promise.all([...sessions].map((session) => ask("end", session))),
  })
}
