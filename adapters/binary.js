// Calls the inner-os binary. Each JavaScript shim gets this in the place of its import, as a host loads one file.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const BINARY = "{{ binary | inside_quotes }}";
const NO_BINARY = "{{ say('no_binary') | inside_quotes }}";
const NO_ANSWER = "{{ say('no_answer') | inside_quotes }}";
const SECONDS = 4;
/** A plugin of the user's may take this long. */
const SECONDS_WITH_PLUGINS = Number("{{ longest_seconds }}");
/** Without its answer a call runs unchecked, so the gate is given longer, and is never rested. */
const SECONDS_AT_GATE = 30;
const REST_AFTER_HANG_MS = 60_000;

/** @typedef {Partial<Record<"system" | "note" | "notice" | "answer" | "deny" | "ask" | "arguments" | "failed" | "halt" | "send_back", string>>} Reply */

let restUntil = 0;

/** @type {(hook: string) => number} */
function secondsFor(hook) {
  const mayHavePlugins = process.env.INNER_OS_HOME || existsSync(join(homedir(), ".inner-os", "plugins"));
  if (mayHavePlugins && hook !== "session-end") return SECONDS_WITH_PLUGINS;
  return hook === "pre-tool" ? SECONDS_AT_GATE : SECONDS;
}

/** @type {(hook: string, payload: object) => Promise<Reply>} A binary that is there and gives no answer sets `failed`. */
const call = (hook, payload) =>
  new Promise((resolve, reject) => {
    if (Date.now() < restUntil && hook !== "pre-tool") return resolve("{}");
    const options = { timeout: secondsFor(hook) * 1000, killSignal: /** @type {const} */ ("SIGKILL"), maxBuffer: 1 << 26, windowsHide: true };
    const child = execFile(BINARY, [hook, "--host", "{{ host }}"], options, (error, stdout) => {
      if (error?.killed) restUntil = Date.now() + REST_AFTER_HANG_MS;
      return error ? reject(error) : resolve(stdout);
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  })
    .then((stdout) => Object.fromEntries(Object.entries(JSON.parse(stdout)).filter(([, value]) => typeof value === "string")))
    .catch((error) => (error?.code === "ENOENT" ? {} : { failed: NO_ANSWER }));

export { call, NO_BINARY, SECONDS };
