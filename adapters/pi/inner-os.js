// {{ stamp }}
// Carries pi's events to the inner-os binary, and its answers back. A throw before a tool would refuse the call.
import { call, NO_BINARY } from "../binary.js";

/** @import { Reply } from "../binary.js" */
/** @typedef {(event: any, ctx: any) => Promise<unknown>} Handler */

const NAME = "inner-os";

/** @type {(hook: string, event: object, ctx: any, more?: object) => Promise<Reply>} */
async function ask(hook, event, ctx, more) {
  const { cwd, hasUI, sessionManager: session } = ctx;
  const reply = await call(hook, { event, ctx: { cwd, hasUI, sessionId: session.getSessionId(), sessionFile: session.getSessionFile() }, ...more });
  if (reply.notice) ctx.ui.notify(reply.notice, "warning");
  if (reply.halt) {
    ctx.ui.notify(reply.halt, "warning");
    void ctx.abort();
  }
  return reply;
}

/** @param {any} pi */
export default function innerOs(pi) {
  /** How often the running turn has come to a stop, and whether we have reported the latest. */
  const turn = { stops: 0, isReported: false };
  /** @type {unknown} The content of its latest message. */
  let answer;
  let hasWarned = false;

  /** @type {Record<string, Handler>} */
  const handlers = {
    session_start: async (event, ctx) => void (await ask("session-start", event, ctx)),
    async before_agent_start(event, ctx) {
      Object.assign(turn, { stops: 0, isReported: false });
      const { system, note } = await ask("prompt", { prompt: event.prompt }, ctx);
      // A section that is not set again is removed.
      if (system) event.systemPromptOptions.sections[NAME] = system;
      return note ? { message: { customType: NAME, content: note, display: false } } : undefined;
    },
    async message_end(event, ctx) {
      if (event.message.role !== "assistant") return;
      turn.isReported = false;
      answer = event.message.content;
      await ask("message", event, ctx);
    },
    async tool_call(event, ctx) {
      const reply = await ask("pre-tool", event, ctx);
      if (reply.failed && !hasWarned) ctx.ui.notify(reply.failed, "warning");
      hasWarned ||= Boolean(reply.failed);
      if (reply.ask && !ctx.hasUI) return { block: true, reason: reply.deny };
      if (reply.ask && !(await ctx.ui.confirm(NAME, reply.ask))) return { block: true, reason: "{{ say('declined') | inside_quotes }}" };
      if (reply.arguments) Object.assign(event.input, JSON.parse(reply.arguments));
      else if (reply.deny && !reply.ask) return { block: true, reason: reply.deny };
      return undefined;
    },
    async tool_result(event, ctx) {
      const { note } = await ask("post-tool", event, ctx);
      return note ? { content: [...event.content, { type: "text", text: note }], structuredContent: event.structuredContent } : undefined;
    },
    async agent_before_settle(event, ctx) {
      const isAgain = turn.stops++ > 0;
      // Another extension keeps the turn going.
      if (event.continue) return undefined;
      const { send_back: content } = await ask("stop", { outcome: event.outcome }, ctx, { is_again: isAgain, answer });
      turn.isReported = !content;
      return content ? { entries: [...event.entries, { type: "custom_message", customType: NAME, content, display: false }], continue: true } : undefined;
    },
    async agent_settled(event, ctx) {
      if (!turn.isReported) await ask("stop", event, ctx);
    },
    session_compact: async (_, ctx) => void (await ask("pre-compact", {}, ctx)),
    ui_prompt_start: async (event, ctx) => void (await ask("waiting", event, ctx)),
    ui_prompt_end: async (event, ctx) => void (await ask("waiting", event, ctx)),
    session_shutdown: async (event, ctx) => void (await ask("session-end", event, ctx)),
  };
  for (const [name, handler] of Object.entries(handlers)) {
    pi.on(name, /** @type {Handler} */ ((event, ctx) => handler(event, ctx).catch(() => {})));
  }

  pi.registerCommand(NAME, {
    description: "Control the inner voice",
    /** @type {(args: string, ctx: any) => Promise<void>} */
    async handler(args, ctx) {
      const reply = await ask("command", { args }, ctx);
      ctx.ui.notify(reply.answer ?? NO_BINARY, "info");
    },
  });
}
