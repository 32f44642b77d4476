"""One script, run natively by Claude Code and as our plugin, must lead to the same things."""

import json

from drivers import ClaudeCode
from model import Say
from test_rules import made

SCRIPT = """#!/usr/bin/env python3
import json, os, sys

event = json.load(sys.stdin)
name, command = event["hook_event_name"], event.get("tool_input", {}).get("command", "")
with open(os.path.expanduser("~/heard"), "a") as heard:
    folder = os.path.relpath(os.getcwd(), os.environ["CLAUDE_PROJECT_DIR"])
    print(name, event.get("tool_name"), command, folder, file=heard)

def answer(code=0, **fields):
    print(json.dumps({"hookSpecificOutput": {"hookEventName": name, **fields}}))
    sys.exit(code)

if name == "PreToolUse" and command in ("touch 1", "touch 2"):
    answer(int(command[-1]), permissionDecision="deny", permissionDecisionReason=f"No number {command[-1]}.")
if name == "PreToolUse" and command == "touch original":
    answer(updatedInput={"command": "touch rewritten"})
if name == "PreToolUse" and command == "echo last":
    print(json.dumps({"continue": False, "stopReason": "That will do."}))
"""
EVENTS = ["PreToolUse", "PostToolUseFailure"]
MATCHER = "^(?!Read$).*"


def outcomes(root, register):
    host = ClaudeCode(root)
    register(host)
    notes = host.write("project/web/notes", "a\n")
    no_match = Say(calls=[("Edit", {"file_path": str(notes), "old_string": "b", "new_string": "c"})])
    lines = ["touch 1", "touch 2", "touch original", "cd web", "cmp notes /dev/null", "echo last", "touch after"]
    requests = host.turn("go", Say(calls=[("Read", {"file_path": str(notes)})]), no_match, *map(host.runs, lines))
    host.model.shutdown()
    return {
        "files": made(host),
        "heard": (host.home / "heard").read_text().splitlines(),
        "requests": len(requests),
        "reasons": [f"No number {number}." in requests[-1] for number in (1, 2)],
    }


def natively(host):
    script = host.write("hook.py", SCRIPT)
    entry = [{"matcher": MATCHER, "hooks": [{"type": "command", "command": f"python3 {script}"}]}]
    host.write(".claude/settings.json", {"hooks": dict.fromkeys(EVENTS, entry)})


def as_our_plugin(host):
    host.install()
    host.write(".inner-os/plugins/theirs/hook.py", SCRIPT).chmod(0o755)
    manifest = f"format = 'claude-code'\ncommand = 'hook.py'\nevents = {json.dumps(EVENTS)}\nmatcher = '{MATCHER}'"
    host.write(".inner-os/plugins/theirs/plugin.toml", manifest)


def test_one_script_leads_to_the_same_natively_and_as_our_plugin(tmp_path):
    native = outcomes(tmp_path / "native", natively)
    assert native["files"] == {"notes", "rewritten"} and native["reasons"] == [True, True]
    assert "PostToolUseFailure Bash cmp notes /dev/null web" in native["heard"]
    assert outcomes(tmp_path / "ours", as_our_plugin) == native
