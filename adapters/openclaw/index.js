// {{ stamp }}
// Carries OpenClaw's events to the inner-os binary, and its answers back. A throw here would spoil a tool's result.
import { call, NO_BINARY } from "../binary.js";

/** @import { Reply } from "../binary.js" */
/** @typedef {(event: any, ctx: any) => unknown} Handler */

/** @type {Map<string, Promise<Reply>>} One hook cannot be awaited, so a session's calls queue to keep their order. */
const queues = new Map();
/** @type {Set<string>} Sessions whose running turn no user began. Only the turn's first hook is told. */
const unattended = new Set();
/** @type {Map<string, string>} For each session whose gate has failed, the warning, or "" once it has gone out. */
const warnings = new Map();

/** @type {(hook: string, event: any, context: any) => Promise<Reply>} */
function ask(hook, event, context) {
  const { sessionKey, workspaceDir, trigger, runId } = context ?? {};
  if (hook === "prompt") unattended[trigger && trigger !== "user" ? "add" : "delete"](sessionKey);
  const inTurn = ["pre-tool", "post-tool", "message"].includes(hook);
  const payload = { event, ctx: { sessionKey, workspaceDir, trigger, runId }, unattended: inTurn && unattended.has(sessionKey) };
  // In the queue, a verdict would wait for another event's plugin.
  if (hook === "pre-tool") return call(hook, payload);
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
  const reply = await ask("pre-tool", event, ctx);
  if (reply.failed && !warnings.has(ctx?.sessionKey)) warnings.set(ctx?.sessionKey, reply.failed);
  const params = reply.arguments ? JSON.parse(reply.arguments) : undefined;
  // With no one to ask, OpenClaw would refuse the call without saying why.
  const hasNoOneToAsk = process.argv.includes("--local") || unattended.has(ctx?.sessionKey);
  if (reply.ask && hasNoOneToAsk) return { block: true, blockReason: reply.deny };
  if (reply.ask) return { params, requireApproval: { title: "inner-os", description: reply.ask.slice(0, 512), allowedDecisions: ["allow-once", "deny"] } };
  if (params) return { params };
  return reply.deny ? { block: true, blockReason: reply.deny } : undefined;
}

/** @type {Handler} */
async function afterTool(event, ctx) {
  const reply = await ask("post-tool", event, ctx);
  const warning = warnings.get(ctx?.sessionKey);
  if (warning) warnings.set(ctx?.sessionKey, "");
  const note = [reply.note, warning].filter(Boolean).join("\n");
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
    // The longest that OpenClaw waits. A gate that runs out of time blocks the call.
    const options = { timeoutMs: 600_000 };
    for (const [name, handler] of Object.entries(handlers)) api.on(name, handler, options);
    api.on("before_tool_call", gate, options);
    api.registerAgentToolResultMiddleware(afterTool, { runtimes: ["openclaw", "codex"] });
    api.registerCommand({ name: "inner-os", description: "Control the inner voice", acceptsArgs: true, handler: command });
  },
};
