"""A live session and the transcript that its host saved must tell the same story."""

import json

import pytest
from drivers import OLDEST, all_but
from model import PARENT_PROMPT, SUBAGENT_TASK, Say
from test_receipt import MAKEFILE

COMPARED = ["session", "host", "ending", "alarms", "steps", "subagent_steps", "failures", "turns", "weakened", "asides"]


def another_tool(host):
    """A call that is no command, since a transcript keeps those in other ways."""
    path = str(host.project / "Makefile")
    call = {
        "claude-code": ("Read", {"file_path": path}),
        "codex": ("apply_patch", "*** Begin Patch\n*** Add File: notes.md\n+A note.\n*** End Patch\n"),
        "gemini": ("read_file", {"file_path": path}),
        "copilot": ("view", {"path": path}),
        "opencode": ("read", {"filePath": path}),
    }[host.name]
    return Say(calls=[call])


def assert_same_story(host):
    """Returns that story. The audit runs with a folder of its own, so it knows nothing of the live session."""
    live = json.loads(host.inner_os("recap", "--json"))
    paths = []
    if host.name == "opencode":
        paths = [host.write("export.json", host.call([host.program, "export", live["session"]]).stdout)]
    host.env["INNER_OS_HOME"] = str(host.home / "elsewhere")
    audit = json.loads(host.inner_os("audit", "--json", *paths))
    assert audit["unread"] == []
    [session] = audit["sessions"]
    saved = json.loads(host.inner_os("recap", "--json", session["path"]))
    assert {key: saved[key] for key in COMPARED} == {key: live[key] for key in COMPARED}
    counted = ["session", "host", "ending", "steps", "subagent_steps", "failures", "turns"]
    assert {key: session[key] for key in counted} == {key: live[key] for key in counted}
    found = [finding["text"] for finding in session["evidence"]]
    assert all(trouble["text"] in found for trouble in [*live["alarms"], *live["weakened"]]), found
    assert (audit["loops"]["count"], audit["weakened"]["count"]) == (len(live["alarms"]), len(live["weakened"]))
    assert not (host.home / "elsewhere").exists()
    return saved


@pytest.mark.on(*all_but("hermes", "openclaw"), *OLDEST)
def test_a_live_session_and_its_transcript_agree(host):
    host.write("project/Makefile", MAKEFILE)
    host.write("project/test_a.py", "def test_a():\n    assert a == 1\n")
    host.install()
    edit = host.runs("echo 'a = 1' > a.py", "▎InnerOS: A first try.")
    host.turn("work", edit, another_tool(host), *[host.runs("make test")] * 3, Say("It still fails."))
    skip = host.runs("sed -i '1i @pytest.mark.skip' test_a.py")
    host.turn("go on", host.runs("echo fixed > a.py; make test"), skip, Say("All tests pass."), resume=True)
    story = assert_same_story(host)
    assert (story["ending"], story["steps"], story["failures"], story["turns"]) == ("unchecked", 7, 3, 2)
    assert (len(story["alarms"]), len(story["weakened"]), story["asides"]) == (1, 1, 1)


@pytest.mark.on(*all_but("opencode", "hermes", "openclaw", "gemini"))
def test_a_subagent_s_own_transcript_counts_for_its_parent(host):
    if host.name == "codex":
        host.use_code_mode()
    host.write("project/Makefile", MAKEFILE)
    host.install()
    host.model.subagent_script = [host.runs("make test"), host.runs("touch ended")]
    wait = host.runs("until [ -e ended ]; do sleep 0.2; done; sleep 1")
    host.turn(PARENT_PROMPT, host.runs("echo fixed > a.py"), Say(calls=[host.delegate(SUBAGENT_TASK)]), wait)
    story = assert_same_story(host)
    assert (story["ending"], story["subagent_steps"]) == ("checked", 2)


@pytest.mark.on("gemini")
def test_gemini_s_subagent_is_told_apart_only_in_its_transcript(host):
    host.write("project/Makefile", MAKEFILE)
    host.install()
    host.model.subagent_script = [host.runs("make test")]
    host.turn(PARENT_PROMPT, host.runs("echo fixed > a.py"), Say(calls=[host.delegate(SUBAGENT_TASK)]))
    live = json.loads(host.inner_os("recap", "--json"))
    [saved] = json.loads(host.inner_os("audit", "--json"))["sessions"]
    assert saved["ending"] == live["ending"] == "checked"
    assert (saved["steps"], saved["subagent_steps"], live["steps"]) == (2, 1, 3)
