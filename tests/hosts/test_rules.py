"""One rules file, and one unchanged Claude Code hook, on each real host."""

import json
import time

import pytest
from drivers import ClaudeCode, all_but
from model import PARENT_PROMPT, SUBAGENT_TASK, Say
from test_evidence import WAIT
from test_terminals import opened

RULES = """
[[rule]]
command = "touch denied"
action = "deny"
say = "Nobody touches that."

[[rule]]
path = "db/migrations/**"
action = "ask"

[[rule]]
command = "touch noted"
say = "Mind the gap."

[[rule]]
command = "touch committed"
unless = "checked"
action = "deny"
"""
MIGRATE = "echo x > db/migrations/1.sql"

# Written as Claude Code's manual has it, with no word of inner-os.
CLAUDE_CODE_HOOK = """#!/usr/bin/env python3
import json, os, sys, time

event = json.load(sys.stdin)
assert os.path.samefile(os.environ["CLAUDE_PROJECT_DIR"], ".")
name, arguments = event["hook_event_name"], event.get("tool_input", {})
if name == "SessionStart":
    print("The branch is frozen.")
elif name == "UserPromptSubmit":
    print(f"The prompt has {len(event['prompt'].split())} words.")
elif name == "PreToolUse" and event["tool_name"] == "Bash" and "forbidden" in arguments["command"]:
    sys.stderr.write("That word is not allowed.")
    sys.exit(2)
elif name == "PostToolUse" and event["tool_name"] == "Write":
    time.sleep(6)
    text = f"{os.path.relpath(arguments['file_path'])} has {len(arguments['content'].strip())} letters."
    print(json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}))
elif name == "Stop" and not event["stop_hook_active"]:
    print(json.dumps({"decision": "block", "reason": f"You said {event['last_assistant_message']!r}. Go on."}))
"""
EVENTS = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]


def writes(host, name, content):
    path = str(host.project / name)
    call = {
        "claude-code": ("Write", {"file_path": path, "content": content}),
        "codex": ("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+{content}\n*** End Patch"),
        "opencode": ("write", {"filePath": path, "content": content}),
        "hermes": ("write_file", {"path": path, "content": content}),
        "openclaw": ("write", {"path": path, "content": content}),
        "gemini": ("write_file", {"file_path": path, "content": content}),
        "pi": ("write", {"path": path, "content": content}),
        "qwen": ("write_file", {"file_path": path, "content": content}),
        "copilot": ("create", {"path": path, "file_text": content}),
    }[host.name]
    return Say(calls=[call])


def add_the_hook_as_a_plugin(host):
    host.write(".inner-os/plugins/theirs/hook.py", CLAUDE_CODE_HOOK).chmod(0o755)
    manifest = f'format = "claude-code"\ncommand = "hook.py"\nevents = {json.dumps(EVENTS)}\n'
    host.write(".inner-os/plugins/theirs/plugin.toml", manifest)


def add_rules(host):
    host.write("project/.inner-os.toml", RULES)
    (host.project / "db/migrations").mkdir(parents=True)


def made(host):
    return {path.name for path in host.project.rglob("*") if path.is_file() and ".git" not in path.parts}


def assert_the_hook_was_heard(host, requests, can_go_on=True):
    for text in ["The branch is frozen.", "The prompt has 2 words.", "That word is not allowed", "a.py has 5 letters."]:
        assert text in requests[-1]
    assert "forbidden" not in made(host)
    assert not can_go_on or "You said 'Finished.'. Go on." in requests[-1]


def test_one_rules_file_and_one_claude_code_hook_hold_on_every_host(host):
    add_rules(host)
    add_the_hook_as_a_plugin(host)
    host.install()
    commands = ["cd . && touch denied", "touch noted", MIGRATE, "touch forbidden", "touch committed", "true"]
    script = [writes(host, "a.py", "a = 1"), *map(host.runs, commands), Say("Finished."), Say("Really.")]
    requests = host.turn("do it", *script)

    assert {"a.py", "noted"} <= made(host) and not {"denied", "1.sql", "committed"} & made(host)
    assert "Nobody touches that." in requests[2] and "Mind the gap." in requests[3]
    assert [record["action"] for record in host.journal("rule")] == ["deny", "remind", "ask", "deny"]
    # `opencode run` exits while the follow-up is on its way, and OpenClaw takes none.
    assert_the_hook_was_heard(host, requests, can_go_on=host.name not in ("opencode", "openclaw"))
    if host.name == "openclaw":
        assert "could not send the agent back" in host.inner_os("doctor", check=False)
        (host.home / ".inner-os/errors.log").unlink()


def test_claude_code_itself_runs_that_hook_the_same_way(tmp_path):
    host = ClaudeCode(tmp_path)
    script = host.write("hook.py", CLAUDE_CODE_HOOK)
    entry = [{"hooks": [{"type": "command", "command": f"python3 {script}"}]}]
    host.write(".claude/settings.json", {"hooks": dict.fromkeys(EVENTS, entry)})
    requests = host.turn("do it", writes(host, "a.py", "a = 1"), host.runs("touch forbidden"), Say("Finished."))
    host.model.shutdown()
    assert_the_hook_was_heard(host, requests)


@pytest.mark.on("codex")
def test_where_a_host_cannot_ask_the_user_types_allow_and_the_call_goes_through_once(host):
    add_rules(host)
    host.install()
    assert "Ask the user" in host.turn("migrate", host.runs(MIGRATE), host.runs(MIGRATE))[-1]
    host.turn("no", host.runs(MIGRATE), resume=True)
    assert "1.sql" not in made(host)
    assert host.turn("inner-os allow", resume=True) == []
    host.turn("go on", host.runs(MIGRATE), host.runs(MIGRATE), resume=True)
    assert [tool["target"] for tool in host.journal("tool")].count("echo … > db/migrations/1.sql") == 1


@pytest.mark.on("claude-code")
def test_a_rule_is_added_in_the_chat_and_the_host_asks_the_user(host):
    host.install()
    with opened(host) as terminal:
        terminal.enter("/inner-os rule add touch --action ask --say Careful.", then="Added to")
        host.model.script = [host.runs("touch asked"), Say("All done.")]
        terminal.enter("go ahead", then='It says: "Careful."')
        assert "asked" not in made(host)
        time.sleep(1)
        terminal.tmux("send-keys", "Enter")
        terminal.shows("All done.")
    assert "asked" in made(host)


@pytest.mark.on(*all_but("codex", "openclaw", "gemini", "pi"))
def test_rules_hold_for_a_subagent_in_a_scripted_run(host):
    add_rules(host)
    host.install()
    del host.env["INNER_OS_HEADLESS"]
    host.model.subagent_script = [host.runs("touch denied"), host.runs("touch noted"), host.runs("touch ended")]
    # A subagent may run beside its parent, and the host exits with the parent.
    host.turn(PARENT_PROMPT, Say(calls=[host.delegate(SUBAGENT_TASK)]), host.runs(WAIT))
    assert "noted" in made(host) and "denied" not in made(host)
    assert [(record["action"], record["subagent"]) for record in host.journal("rule")] == [
        ("deny", True),
        ("remind", True),
    ]


@pytest.mark.on("gemini")
def test_with_no_gate_a_verdict_is_a_note_after_the_call(host):
    host.install()
    path = host.home / ".gemini/extensions/inner-os/hooks/hooks.json"
    file = json.loads(path.read_text())
    del file["hooks"]["BeforeTool"]
    path.write_text(json.dumps(file))
    add_rules(host)
    assert "That call should not have run." in host.turn("go", host.runs("touch denied"))[-1]
    assert ["doctor --fix" in notice["text"] for notice in host.journal("notice")] == [True]
    assert "no_gate" in host.problems()
    host.inner_os("doctor", "--fix")
    (host.project / "denied").unlink()
    assert "inner-os refused" in host.turn("go", host.runs("touch denied"))[-1] and "denied" not in made(host)


@pytest.mark.on(*all_but("claude-code", "opencode", "hermes", "openclaw"))
def test_keep_going_stops_at_our_cap(host):
    host.write("project/Makefile", "test:\n\t@exit 1\n")
    host.install()
    host.inner_os("plugin", "new", "--from", "keep-going")
    requests = host.turn("go", host.runs("echo x > a.py"), *[Say("Done.")] * 9)
    assert [request.count("`make test` fails.") for request in requests] == [0, 0, 1, 2, 3]
    assert json.loads(host.inner_os("recap", "--json"))["turns"] == 1
