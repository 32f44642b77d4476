// Puts the binary in the launcher's place, so that a project's hooks, which run `inner-os` by name, do not start Node.
// Only npm on Unix runs that file directly. Wherever this does not run, or fails, the launcher still works.
const fs = require("node:fs");
const path = require("node:path");
const { findBinary } = require("./find.js");

const binary = findBinary();
if (binary && process.platform !== "win32" && process.env.npm_config_user_agent?.startsWith("npm/")) {
  const launcher = path.join(__dirname, "bin", "inner-os");
  try {
    fs.linkSync(binary, `${launcher}.new`);
    fs.renameSync(`${launcher}.new`, launcher);
  } catch {
    fs.rmSync(`${launcher}.new`, { force: true });
  }
}
