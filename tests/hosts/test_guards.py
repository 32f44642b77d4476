"""No guard lapses on a real host: not for a reused id, a slow plugin, a pulled rule or a `cd`."""

import json
import time

import pytest
from drivers import HOSTS, OLDEST, all_but
from model import Say
from test_rules import MIGRATE, add_rules, made, writes
from test_terminals import eventually, opened

# It takes longer than the limits of 0.2 allowed, and rewrites one command.
SLOW_HOOK = """#!/usr/bin/env python3
import json, sys, time

command = json.load(sys.stdin)["tool_input"].get("command", "")
output = {"hookEventName": "PreToolUse"}
if "slowly" in command or "denied" in command:
    time.sleep(7)
if "slowly" in command or "quickly" in command:
    output |= {"permissionDecision": "deny", "permissionDecisionReason": "Refused at leisure."}
if command == "touch original":
    output |= {"updatedInput": {"command": "touch rewritten"}}
print(json.dumps({"hookSpecificOutput": output}))
"""


def add_slow_hook(host):
    host.write(".inner-os/plugins/slow/hook.py", SLOW_HOOK).chmod(0o755)
    manifest = 'format = "claude-code"\ncommand = "hook.py"\nevents = "PreToolUse"\nmatcher = "Bash"\n'
    host.write(".inner-os/plugins/slow/plugin.toml", manifest)


@pytest.mark.on(*HOSTS, *OLDEST)
def test_guards_that_come_after_the_install_hold_also_for_calls_that_share_an_id(host):
    host.install()
    add_rules(host)
    add_slow_hook(host)
    under_one_id = ["touch denied", "touch denied", "touch quickly", "touch quickly", "true", "exit 3", "exit 3"]
    script = [host.runs(command) for command in ["touch slowly", "touch denied", "touch original"]]
    requests = host.turn("go", *script, *(Say(calls=[host.shell(it)], call_id="call_0") for it in under_one_id))

    # Qwen Code cannot run a call with other arguments, so there it is refused.
    assert made(host) == {".inner-os.toml", "rewritten"} - ({"rewritten"} if host.name == "qwen" else set())
    assert "Refused at leisure" in requests[1] and "Nobody touches that." in requests[2]
    assert [tool["outcome"] for tool in host.journal("tool") if tool["target"] == "exit 3"] == ["failed"] * 2


@pytest.mark.on("claude-code", "codex")
def test_the_marketplace_plugin_waits_for_a_slow_plugin_and_counts_as_an_install(host):
    host.write(".inner-os/bin/.keep", "").with_name("inner-os").symlink_to(host.binary)
    host.add_marketplace_plugin()
    add_rules(host)
    add_slow_hook(host)
    requests = host.turn("go", host.runs("touch denied"), host.runs("touch slowly"))
    assert made(host) == {".inner-os.toml"} and "Refused at leisure" in requests[-1]
    assert host.problems() == []


@pytest.mark.on("hermes", "codex", "oldest-codex")
def test_a_rule_holds_in_the_folder_that_the_agent_has_moved_to(host):
    host.install()
    host.write("project/.inner-os.toml", '[[rule]]\npath = "db/migrations/**"\naction = "deny"\n')
    (host.project / "db/migrations").mkdir(parents=True)
    if host.name == "hermes":
        write = Say(calls=[("write_file", {"path": "migrations/2.sql", "content": "x"})])
        script = [host.runs("cd db"), host.runs("echo x > migrations/1.sql"), write, host.runs("touch here")]
    else:
        lines = ["echo x > migrations/1.sql", "touch here"]
        script = [Say(calls=[("exec_command", {"cmd": line, "workdir": "db", "login": False})]) for line in lines]
    host.turn("go", *script)
    assert made(host) == {".inner-os.toml", "here"} and (host.project / "db/here").exists()


@pytest.mark.on("hermes")
def test_on_hermes_a_pass_in_one_folder_does_not_clear_a_failure_in_another(host):
    host.install()
    host.write("project/api/Makefile", "test:\n\t@exit 1\n")
    host.write("project/web/Makefile", "test:\n\t@echo 1 passed\n")
    lines = ["cd api", "make test", "cd ../web", "make test"]
    host.turn("go", writes(host, "api/a.py", "a = 1"), *map(host.runs, lines))
    assert json.loads(host.inner_os("recap", "--json"))["ending"] == "failing"


# What each host's dialog shows, and the keys for no and for yes.
DIALOGS = {
    "gemini": ("Allow once", ["Escape"], ["Enter"]),
    "pi": ("→ Yes", ["Escape"], ["Enter"]),
    "qwen": ("Yes, allow once", ["Escape"], ["Enter"]),
    "hermes": ("Allow once", ["Down", "Down", "Down", "Enter"], ["Enter"]),
    "openclaw": ("Allow once", ["Enter"], ["Up", "Enter"]),
}


@pytest.mark.on(*all_but("claude-code", "codex", "opencode", "copilot"), "oldest-gemini")
def test_the_host_asks_the_user_and_only_a_yes_runs_the_call(host):
    host.install()
    add_rules(host)
    sign, no, yes = DIALOGS[host.name]
    with opened(host) as terminal:
        for prompt, keys in [("first try", no), ("second try", yes)]:
            host.model.script = [host.runs(MIGRATE), Say(f"Ended the {prompt[::-1]}")]
            terminal.enter(prompt, then=sign)
            terminal.shows("inner-os asks before")
            assert "1.sql" not in made(host)
            for key in keys:
                time.sleep(1)
                terminal.tmux("send-keys", key)
            eventually(lambda: sign not in terminal.screen(), terminal.screen, seconds=20)
            # These two end the turn at a no.
            if host.name not in ("gemini", "qwen"):
                terminal.shows(f"Ended the {prompt[::-1]}")
        eventually(lambda: "1.sql" in made(host), terminal.screen, seconds=20)


@pytest.mark.on("hermes")
def test_hermes_with_approvals_off_holds_the_call_back(host):
    host.install()
    add_rules(host)
    host.env["HERMES_YOLO_MODE"] = "1"
    assert "/inner-os allow" in host.turn("go", host.runs(MIGRATE))[-1] and "1.sql" not in made(host)


@pytest.mark.on(*all_but("claude-code", "codex", "gemini", "copilot", "qwen"))
def test_a_shim_does_not_rest_the_gate_after_a_hang(host):
    host.install()
    add_rules(host)
    real = host.binary.resolve()
    host.binary.unlink()
    host.binary.write_text(f'#!/bin/sh\n[ "$1" = post-tool ] && exec sleep 100\nexec "{real}" "$@"\n')
    host.binary.chmod(0o755)
    host.turn("go", host.runs("touch first"), host.runs("touch denied"))
    assert made(host) == {".inner-os.toml", "first"}
