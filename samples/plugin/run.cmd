@echo off
rem Is given one JSON object on stdin. Prints nothing, or an object with any of:
rem   "note" for the model, "notice" for the user, before a tool "verdict" ("deny" or "ask") with a "reason",
rem   and at post-response "continue" with why the agent should go on.
rem To read the JSON, name a .ps1, .py or .js file as the command in plugin.toml instead of this one.
echo {"note": "Read the first error before changing anything."}
