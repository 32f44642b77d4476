#!/bin/sh
# Reads one JSON object. Prints nothing, or an object with any of:
#   "note" for the model, "notice" for the user, before a tool "verdict" ("deny" or "ask") with a "reason",
#   and at post-response "continue" with why the agent should go on.
event=$(cat)

case $event in
*'"event":"post-tool-failure"'*) echo '{"note": "Read the first error before changing anything."}' ;;
esac
