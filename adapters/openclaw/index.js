// {{ stamp }}
// Carries OpenClaw's events to the inner-os binary, and its answers back. A throw here would spoil a tool's result.
import { execFile } from "node:child_process";

const BINARY = "{{ binary | inside_quotes }}";
const GATE = Boolean("{{ 'on' if gate else '' }}");
const NO_BINARY = "{{ say('no_binary') | inside_quotes }}";
const USUAL_SECONDS = 5;
/** @type {Record<string, number>} The hooks at which a plugin of ours takes longer. */
const SECONDS = JSON.parse("{{ raised_seconds | inside_quotes }}");
const REST_AFTER_HANG_MS = 60_000;

/** @typedef {Partial<Record<"system" | "note" | "notice" | "answer" | "deny", string>>} Reply */
/** @typedef {(event: any, ctx: any) => unknown} Handler */

let restUntil = 0;
/** @type {Map<string, Promise<Reply>>} One hook cannot be awaited, so a session's calls queue to keep their order. */
const queues = new Map();
/** @type {Set<string>} Sessions whose running turn no user began. Only the turn's first hook is told. */
const unattended = new Set();

/** @type {(hook: string, payload: object) => Promise<Reply>} */
const call = (hook, payload) =>
  new Promise((resolve, reject) => {
    if (Date.now() < restUntil) return resolve("{}");
    const timeout = ((SECONDS[hook] ?? USUAL_SECONDS) - 1) * 1000;
    const options = { timeout, killSignal: /** @type {const} */ ("SIGKILL"), windowsHide: true };
    const child = execFile(BINARY, [hook, "--host", "openclaw"], options, (error, stdout) => {
      if (error?.killed) restUntil = Date.now() + REST_AFTER_HANG_MS;
      return error ? reject(error) : resolve(stdout);
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  })
    .then((stdout) => Object.fromEntries(Object.entries(JSON.parse(stdout)).filter(([, value]) => typeof value === "string")))
    .catch(() => ({}));

/** @type {(hook: string, event: any, context: any) => Promise<Reply>} */
function ask(hook, event, context) {
  const { sessionKey, workspaceDir, trigger, runId } = context ?? {};
  if (hook === "prompt") unattended[trigger && trigger !== "user" ? "add" : "delete"](sessionKey);
  const inTurn = ["pre-tool", "post-tool", "message"].includes(hook);
  const payload = { event, ctx: { sessionKey, workspaceDir, trigger, runId }, unattended: inTurn && unattended.has(sessionKey) };
  const asked = Promise.resolve(queues.get(sessionKey)).then(() => call(hook, payload));
  queues.set(sessionKey, asked);
  return asked.finally(() => queues.get(sessionKey) === asked && queues.delete(sessionKey));
}

/** @type {Record<string, Handler>} */
const handlers = {
  async before_prompt_build(event, ctx) {
    const { system, note } = await ask("prompt", { prompt: event?.prompt }, ctx);
    return { appendSystemContext: system, appendContext: note };
  },
  before_message_write(event, ctx) {
    if (event?.message?.role === "assistant") void ask("message", event, ctx);
  },
  session_start: async (event, ctx) => void (await ask("session-start", event, ctx)),
  after_compaction: async (event, ctx) => void (await ask("pre-compact", event, ctx)),
  agent_end: async (event, ctx) => void (await ask("stop", { success: event?.success, message: event?.messages?.at?.(-1) }, ctx)),
  session_end: async (event, ctx) => void (await ask("session-end", event, ctx)),
};

/** @type {Handler} */
async function gate(event, ctx) {
  const { deny } = await ask("pre-tool", event, ctx);
  return deny ? { block: true, blockReason: deny } : undefined;
}

/** @type {Handler} */
async function afterTool(event, ctx) {
  const { note } = await ask("post-tool", event, ctx);
  if (!note || !Array.isArray(event?.result?.content)) return undefined;
  return { result: { ...event.result, content: [...event.result.content, { type: "text", text: note }] } };
}

/** @type {Handler} */
async function command(event) {
  const { answer = NO_BINARY } = await ask("command", { args: event?.args }, event);
  return { text: answer };
}

export default {
  id: "inner-os",
  name: "inner-os",
  /** @param {any} api */
  register(api) {
    // OpenClaw has limits of its own, and a gate that runs out of time blocks the call.
    const longest = Math.max(0, ...Object.values(SECONDS));
    const options = longest ? { timeoutMs: Math.min(longest + 30, 600) * 1000 } : undefined;
    for (const [name, handler] of Object.entries(handlers)) api.on(name, handler, options);
    if (GATE) api.on("before_tool_call", gate, options);
    api.registerAgentToolResultMiddleware(afterTool, { runtimes: ["openclaw", "codex"] });
    api.registerCommand({ name: "inner-os", description: "Control the inner voice", acceptsArgs: true, handler: command });
  },
};
