"""What must hold on every host, judged by the requests that the real host sends to the model."""

import json
import re

import pytest
from drivers import HOSTS, OLDEST, PROTOCOL, add_example_plugin, all_but
from model import PARENT_PROMPT, SUBAGENT_TASK, Say, strings

COLD = "Clipped and exact"
OFF = "The user turned the asides off"


def notes(request):
    return re.findall(r"\[inner-os\] (?!report what).*", request)


@pytest.mark.on(*HOSTS, *OLDEST)
def test_prime_succeed_fail_speak_switch_resume_off_uninstall(host):
    host.install()
    one_more = [host.runs("true")] * host.hears_late
    first, after_success, *_, after_failure = host.turn(
        "first prompt",
        host.runs("echo fine", "▎InnerOS: Before any tool."),
        host.runs("echo broken; exit 3", "`▎InnerOS：Between tools.`\n```\n▎InnerOS: Quoted.\n```"),
        *one_more,
        Say("▎InnerOS: At the end.\nDone."),
    )
    assert first.count(PROTOCOL) == 1 and "Persona: Free voice" in first
    assert notes(after_success) == []
    [note] = notes(after_failure)
    assert '"echo broken; exit 3" failed (the first failure of this turn)' in note
    assert after_failure.count(PROTOCOL) == 1
    assert host.thoughts() == ["Before any tool.", "Between tools.", "At the end."]
    assert [tool["outcome"] for tool in host.journal("tool")] == ["ok", "failed"] + ["ok"] * len(one_more)
    assert len(host.journal("turn")) == 1

    host.inner_os("persona", "use", "cold")
    [resumed] = host.turn("second prompt", resume=True)
    assert "first prompt" in resumed and "second prompt" in resumed
    assert (resumed.count(PROTOCOL), resumed.count(COLD)) == (1, 1)

    host.inner_os("off")
    _, off = host.turn("third prompt", host.runs("exit 4"), Say("▎InnerOS: Unheard."), resume=True)
    assert off.count(OFF) == 1 and '"exit 4" failed' not in off
    assert not (host.rebuilds_voice and PROTOCOL in off)
    assert len(host.thoughts()) == 3 and len(host.journal("tool")) == 2 + len(one_more)

    host.inner_os("on")
    [report] = [it for it in json.loads(host.inner_os("doctor", "--json"))["hosts"] if it["host"] == host.name]
    assert report["registered"] and report["answers"] and report["last_fired"]

    host.inner_os("uninstall")
    _, gone = host.turn("fourth prompt", host.runs("exit 5"))
    assert "InnerOS" not in gone and "[inner-os" not in gone


def test_a_static_copy_arrives_follows_the_persona_and_is_not_doubled_by_hooks(host):
    if host.name == "hermes":
        host.write(".hermes/SOUL.md", "The user's own soul.\n")
    host.install("--static")
    host.inner_os("persona", "use", "cold")
    [alone] = host.turn("hello")
    assert (alone.count(PROTOCOL), alone.count(COLD)) == (1, 1)

    host.install()
    _, both = host.turn("hello", host.runs("exit 3"))
    assert (both.count(PROTOCOL), both.count(COLD), len(notes(both))) == (1, 1, 1)


@pytest.mark.on(*HOSTS, *OLDEST)
def test_one_plugin_unchanged_guards_a_command_and_a_leak_is_refused(host):
    add_example_plugin(host, "ask-before-destroying")
    host.inner_os("config", "set", "leak_guard", "block")
    host.install()
    precious = host.write("project/precious/file", "")
    _, guarded, blocked, _ = host.turn(
        "clean up",
        host.runs("rm -r precious"),
        host.runs("echo '▎InnerOS: oops' > leaked.py"),
        host.runs("touch allowed"),
    )
    assert precious.exists() and not (host.project / "leaked.py").exists() and (host.project / "allowed").exists()
    assert "deletes a folder and all in it" in guarded
    assert "inner-os refused this call" in blocked


@pytest.mark.on(*all_but("openclaw"))
def test_a_project_install_works_and_blocks_nothing_for_a_teammate_without_the_binary(host):
    host.env["HERMES_ENABLE_PROJECT_PLUGINS"] = "1"
    host.inner_os("config", "set", "leak_guard", "block")
    host.install("--project")
    _, without = host.turn("hello", host.runs("echo $((6*7))th"))
    assert "42th" in without and PROTOCOL not in without

    host.env["PATH"] += f":{host.binary.parent}"
    [found] = host.turn("hello")
    assert found.count(PROTOCOL) == 1

    host.install()
    _, doubled = host.turn("hello", host.runs("exit 3"))
    assert (doubled.count(PROTOCOL), len(notes(doubled)), len(host.journal("tool"))) == (1, 1, 1)


BROKEN = {"missing": None, "hanging": "exec sleep 60", "garbage": "echo '{\"note\": 1, <garbage'"}


def break_binary(host, how):
    host.binary.unlink()
    if BROKEN[how]:
        host.binary.write_text(f"#!/bin/sh\n{BROKEN[how]}\n")
        host.binary.chmod(0o700)


def works_without_us(host, how):
    host.inner_os("config", "set", "leak_guard", "block")
    host.install()
    break_binary(host, how)
    _, after = host.turn("hello", host.runs("echo $((6*7))th"))
    return "42th" in after and "InnerOS" not in after and "<garbage" not in after


def test_a_deleted_binary_blocks_nothing(host):
    assert works_without_us(host, "missing")


@pytest.mark.on(*all_but("claude-code", "codex", "gemini", "copilot", "qwen"))
@pytest.mark.parametrize("how", ["hanging", "garbage"])
def test_a_shim_outlives_a_broken_binary(host, how):
    assert works_without_us(host, how)


@pytest.mark.on(*all_but("codex", "openclaw", "gemini", "pi"))
def test_a_subagent_is_kept_apart(host):
    host.install()
    host.model.subagent_script = [host.runs(f"exit {code}") for code in (3, 4, 5)] + [host.runs("touch finished")]
    wait_and_fail = host.runs("until [ -e finished ]; do sleep 1; done; exit 6")
    requests = host.turn(PARENT_PROMPT, Say(calls=[host.delegate(SUBAGENT_TASK)]), wait_and_fail)
    assert "[inner-os" not in strings(host.model.subagent_steps)
    assert '"exit 6" failed (the first failure of this turn)' in requests[2]
    assert [tool["target"] for tool in host.journal("tool") if tool.get("subagent")][:3] == [
        "exit 3",
        "exit 4",
        "exit 5",
    ]
    assert len({record["session"] for record in host.journal("tool")}) == 1


@pytest.mark.on(*all_but("openclaw"))
@pytest.mark.parametrize("own_rules", ["AGENTS.md", "CLAUDE.md"])
def test_static_copies_for_every_host_in_one_project_give_the_protocol_once(host, own_rules):
    host.write(f"project/{own_rules}", "The team's own rules.\n")
    host.inner_os("install", "--static", "--project", "--platform", "cursor", *HOSTS)
    [request] = host.turn("hello")
    assert request.count(PROTOCOL) == 1
