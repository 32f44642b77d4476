#!/bin/sh
# Reads one JSON object. Prints nothing, or an object with any of:
#   "note" for the model, "notice" for the user, and before a tool "verdict" ("deny" or "ask") with a "reason".
event=$(cat)

case $event in
*'"event":"post-tool-failure"'*) echo '{"note": "Read the first error before changing anything."}' ;;
esac
