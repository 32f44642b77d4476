"""Hosts as people really run them: older, in a profile, with a config in parts, or with our hooks off."""

import json
import re

import pytest
from drivers import HOSTS, OLDEST, PROTOCOL
from model import Say


@pytest.mark.on(*OLDEST)
def test_the_oldest_version_is_the_one_that_we_state_and_the_doctor_is_content_with_it(host):
    host.put_on_path()
    assert "too old" not in host.install()
    host.turn("hello")
    [report] = [it for it in json.loads(host.inner_os("doctor", "--json"))["hosts"] if it["host"] == host.name]
    assert report["version"] == report["oldest_version"]


@pytest.mark.on("unsupported-claude-code")
def test_a_host_that_is_too_old_is_named_and_its_silence_is_noticed(host):
    host.install()
    assert PROTOCOL not in host.turn("hello")[0]
    assert host.problems() == ["never_fired"]
    host.put_on_path()
    assert "claude update" in " ".join(host.install().split())
    assert host.problems() == ["too_old", "never_fired"]


@pytest.mark.on("unsupported-claude-code", "oldest-claude-code")
def test_a_project_install_leaves_an_older_teammate_s_settings_working(host):
    theirs = {"hooks": [{"type": "command", "command": "echo The team says hello."}]}
    host.write("project/.claude/settings.json", {"hooks": {"UserPromptSubmit": [theirs]}})
    host.install("--project", "--statusline")
    host.env["PATH"] += f":{host.binary.parent}"
    # 2.0.77 sends warm-up requests first.
    request = host.turn("hello")[-1]
    assert "The team says hello." in request and request.count(PROTOCOL) == 1


@pytest.mark.on("claude-code", "oldest-claude-code")
def test_a_project_install_hears_the_newer_events_through_its_plugin(host):
    host.install("--project")
    host.env["PATH"] += f":{host.binary.parent}"
    _, request = host.turn("hello", host.runs("exit 3", "▎InnerOS: Between tools."), Say("Done."))
    assert '"exit 3" failed' in request and host.thoughts() == ["Between tools."]


def test_the_doctor_sees_a_session_in_which_no_hook_of_ours_fired(host):
    host.turn("before the install")
    host.install()
    assert host.problems() == []
    host.env["INNER_OS_HOME"] = str(host.home / "where the doctor does not look")
    host.turn("unseen")
    del host.env["INNER_OS_HOME"]
    assert host.problems() == ["never_fired"]
    host.turn("seen")
    assert host.problems() == []


@pytest.mark.on("hermes")
def test_the_voice_arrives_in_hermes_s_active_profile_whatever_its_yaml_inherits(host):
    host.call([host.program, "profile", "create", "work"])
    host.call([host.program, "profile", "use", "work"])
    their_hook = (
        "def register(ctx):\n    ctx.register_hook('pre_llm_call', lambda **_: {'context': 'Theirs speaks.'})\n"
    )
    host.write(".hermes/profiles/work/plugins/theirs/__init__.py", their_hook)
    host.write(".hermes/profiles/work/plugins/theirs/plugin.yaml", "name: theirs\n")
    inherited = "lsp: {enabled: false}\nbase: &base\n  enabled: [theirs]\nplugins:\n  <<: *base\n"
    host.write(".hermes/profiles/work/config.yaml", (host.home / ".hermes/config.yaml").read_text() + inherited)
    host.install()
    [request] = host.turn("hello")
    assert request.count(PROTOCOL) == 1 and "Theirs speaks." in request


@pytest.mark.on("openclaw")
def test_the_voice_arrives_when_openclaw_s_list_of_allowed_plugins_is_included(host):
    host.write(".openclaw/plugins.json5", "{allow: ['memory-core']}")
    host.write(".openclaw/openclaw.json", host.settings | {"plugins": {"$include": "./plugins.json5"}})
    host.install()
    assert host.turn("hello")[0].count(PROTOCOL) == 1


def test_every_host_that_can_be_run_has_a_driver(home):
    listed = re.search(r"possible values: ([^]]*)]", home.call([home.binary, "install", "--help"]).stdout)
    # Cursor's agent runs on its own servers.
    assert set(re.findall(r"[a-z-]+", listed[1])) == {*HOSTS, "cursor"}
