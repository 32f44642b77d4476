// {{ stamp }}
// Carries OpenCode's events to the inner-os binary, and its answers back. A throw here would break the user's turn.
import { call, NO_BINARY, SECONDS } from "../binary.js";

/** @import { Reply } from "../binary.js" */
/** @typedef {(input: any, output: any) => Promise<unknown>} Hook */

/** Before 1.15.13, a tool whose arguments are plain JSON Schema can make every turn fail. */
function takesOurTool() {
  const version = process.execArgv.join(" ").match(/opencode\/([1-9][\d.]*)/)?.[1];
  return !version || version.localeCompare("1.15.13", "en", { numeric: true }) >= 0;
}

/** @type {(hook: Hook) => Hook} */
const safely = (hook) => (input, output) => hook(input, output).catch(() => {});

/** @param { { client: any, directory: string } } context */
async function server({ client, directory }) {
  /** @type {Map<string, string | undefined>} Each known session and, for a subagent's, the user's session that it works for. */
  const parents = new Map();
  /** @type {Map<string, string>} Notes on failed calls. The host does not store them, so they are added each time. */
  const errorNotes = new Map();
  /** @type {Set<string>} */
  const summaries = new Set();
  /** @type {Set<string>} Sessions whose turn ended in an error, and so is not to be kept going. */
  const failed = new Set();
  /** @type {Map<string, object>} Each session's agent and model, which a prompt of ours must not change. */
  const speakers = new Map();
  /** @type {Map<string, string>} Each running turn's latest message. */
  const answers = new Map();
  /** @type {Promise<unknown>} Bus events are not awaited, so calls queue to keep their order. */
  let queue = Promise.resolve();
  let hasWarned = false;

  /** @type {(message: string | undefined) => void} */
  const show = (message) => {
    const body = { message, variant: "warning", duration: 8000 };
    if (message) Promise.resolve().then(() => client.tui.showToast({ body })).catch(() => {});
  };

  /** @type {(id: string | undefined) => Promise<string | undefined>} No event announces a subagent that is resumed. */
  const parentOf = async (id) => {
    if (!id || parents.has(id)) return id && parents.get(id);
    const asked = Promise.resolve().then(() => client.session.get({ path: { id }, signal: AbortSignal.timeout(SECONDS * 1000) }));
    const own = (await asked.catch(() => {}))?.data?.parentID;
    parents.set(id, (await parentOf(own)) ?? own);
    return parents.get(id);
  };

  /** @type {(hook: string, payload: any) => Promise<Reply>} */
  const askAtOnce = async (hook, payload) => {
    const parent = await parentOf(payload.input?.sessionID ?? payload.event?.properties.sessionID);
    const reply = await call(hook, { ...payload, directory, parent });
    show(reply.notice);
    return reply;
  };

  /** @type {(hook: string, payload: any) => Promise<Reply>} */
  const ask = (hook, payload) => {
    const asked = queue.then(() => askAtOnce(hook, payload));
    queue = asked;
    return asked;
  };

  /** @type {(event: any) => Promise<void>} */
  const stop = async (event) => {
    const id = event.properties.sessionID;
    const answer = answers.get(id);
    answers.delete(id);
    const { send_back: text } = await ask("stop", { event, answer, can_send_back: !failed.has(id) });
    const body = { ...speakers.get(id), parts: [{ type: "text", text, synthetic: true }] };
    if (text) await client.session.promptAsync({ path: { id }, body });
  };

  /** @type {Record<string, Hook>} */
  const hooks = {
    async config(config) {
      config.command = { ...config.command, "inner-os": { description: "Control the inner voice", template: "$ARGUMENTS" } };
    },
    async "experimental.chat.system.transform"(input, output) {
      const { system } = await ask("system", { input, output: { system: [output.system[0].slice(0, 80)] } });
      // A project's copy of this file may have added it already.
      if (system && !output.system[0].includes(system)) output.system[0] += `\n\n${system}`;
    },
    async "chat.message"(input, output) {
      const last = output.parts.at(-1);
      if (!last || last.ignored) return;
      failed.delete(input.sessionID);
      speakers.set(input.sessionID, { agent: output.message.agent, model: output.message.model });
      const { note } = await ask("prompt", { input, output: { parts: output.parts.filter((/** @type {any} */ part) => !part.synthetic) } });
      const ids = { id: `${last.id}i`, sessionID: input.sessionID, messageID: output.message.id };
      if (note) output.parts.push({ ...ids, type: "text", text: note, synthetic: true });
    },
    async "tool.execute.after"(input, output) {
      const { note } = await ask("post-tool", { input, output });
      if (note && typeof output.output === "string") output.output += `\n\n${note}`;
      else if (note) output.content.push({ type: "text", text: note });
    },
    async "experimental.chat.messages.transform"(_, output) {
      await queue;
      for (const part of output.messages.flatMap((/** @type {any} */ message) => message.parts)) {
        const note = errorNotes.get(part.id);
        if (note && !part.state.error.endsWith(note)) part.state.error += `\n\n${note}`;
      }
    },
    async "experimental.text.complete"(input, output) {
      if (summaries.has(input.messageID)) return;
      answers.set(input.sessionID, output.text);
      await ask("message", { input, output });
    },
    async event({ event }) {
      const { info, part } = event.properties;
      if (event.type === "message.updated" && info.summary === true) summaries.add(info.id);
      if (event.type === "session.created") parents.set(info.id, parents.get(info.parentID) ?? info.parentID);
      if (event.type === "session.created" && !info.parentID) await ask("session-start", { event });
      if (event.type === "session.compacted") await ask("pre-compact", { event });
      if (/^(permission|question)\.(asked|replied|rejected)$/.test(event.type)) await ask("waiting", { event });
      if (event.type === "session.error") failed.add(event.properties.sessionID);
      if (event.type === "session.idle" || event.properties.error?.name === "MessageAbortedError") await stop(event);
      if (event.type === "message.part.updated" && part.state?.status === "error") {
        queue = ask("post-tool-failure", { event }).then(({ note }) => note && errorNotes.set(part.id, note));
      }
    },
    dispose: async () => queue,
  };

  return {
    ...Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, safely(hook)])),
    // The next two throw on purpose: it is the only way to refuse a tool, or to skip the model.
    /** @type {(input: any, output: any) => Promise<void>} */
    async "tool.execute.before"(input, output) {
      // Not in the queue, where a verdict would wait for another event's plugin.
      const reply = await askAtOnce("pre-tool", { input, output });
      if (!hasWarned) show(reply.failed);
      hasWarned ||= Boolean(reply.failed);
      if (reply.arguments && !reply.ask) Object.assign(output.args, JSON.parse(reply.arguments));
      else if (reply.deny) throw new Error(reply.deny);
    },
    /** @type {Hook} */
    async "command.execute.before"(input) {
      if (input.command !== "inner-os") return;
      const { answer = NO_BINARY } = await ask("command", { input });
      const body = { noReply: true, parts: [{ type: "text", text: answer, ignored: true }] };
      await client.session.prompt({ path: { id: input.sessionID }, body });
      throw new Error("answered by inner-os");
    },
    tool: !takesOurTool() ? {} : {
      "inner-os": {
        description: "{{ say('tool_description') | inside_quotes }}",
        args: { command: { type: "string", description: "{{ say('tool_argument') | inside_quotes }}" } },
        /** @type {Hook} */
        async execute(args, { sessionID }) {
          const { answer = NO_BINARY } = await ask("command", { input: { sessionID, tool: "inner-os", arguments: args?.command } });
          return answer;
        },
      },
    },
  };
}

export default { id: "inner-os", server };
