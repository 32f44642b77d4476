#!/usr/bin/env node
// Runs the binary in this platform's package. Hooks never come through here: `install` registers the binary itself.
const { spawnSync } = require("node:child_process");
const { findBinary } = require("../find.js");

const binary = findBinary();
if (!binary) {
  console.error(
    `inner-os has no binary for ${process.platform}-${process.arch} here. ` +
      "Install it again without --omit=optional or --no-optional.",
  );
  process.exit(1);
}
// The terminal sends these to the binary too, which may have a screen to restore first.
for (const signal of ["SIGINT", "SIGQUIT"]) process.on(signal, () => {});
const { status, error } = spawnSync(binary, process.argv.slice(2), { stdio: "inherit" });
if (error) console.error(`cannot run ${binary}: ${error.message}`);
process.exit(status ?? 1);
