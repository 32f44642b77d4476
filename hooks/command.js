// Written by inner-os, which rewrites it.
// Takes over our skill's command, and answers it with no model request. Where modules do not load, the prompt hook does.
const BINARY = "inner-os";
const IS_FROM_MARKETPLACE = Boolean("yes");

/**
 * @typedef {object} Host
 * @property { { id(): Promise<string> } } session
 * @property { { root: string } } plugin
 * @property { { run(argv: string[], options: object): Promise<{ stdout: string }> } } process
 * @typedef {(host: Host, event: { args?: string }) => unknown} Handler
 * @typedef {(event: string, filter: object, handler: Handler) => void} On
 */

/** @param {On} on */
export function register(on) {
  on("command.run", { command: "inner-os:inner-os" }, async ($, event) => {
    let text;
    try {
      const stdin = JSON.stringify({ session_id: await $.session.id(), args: event.args });
      const program = IS_FROM_MARKETPLACE ? ["sh", `${$.plugin.root}/hooks/launch.sh`] : [BINARY];
      const { stdout } = await $.process.run([...program, "command", "--host", "claude-code"], { stdin, timeoutMs: 5000 });
      text = JSON.parse(stdout).answer;
    } catch {
      // The answer below covers a binary that is missing or broken.
    }
    return { text: text ?? "The inner-os program did not answer. Install it with `cargo install --path .` in a clone of its repository, or check it with `inner-os doctor`.", isTextDisplayOnly: true };
  });
}
