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
        "hermes": ("read_file", {"path": path}),
        "openclaw": ("read", {"path": path}),
        "pi": ("read", {"path": path}),
        "qwen": ("read_file", {"file_path": path}),
    }[host.name]
    return Say(calls=[call])


def assert_same_story(host):
    """Returns that story. The audit runs with a folder of its own, so it knows nothing of the live session."""
    live = json.loads(host.inner_os("recap", "--json"))
    host.env["INNER_OS_HOME"] = str(host.home / "elsewhere")
    audit = json.loads(host.inner_os("audit", "--json"))
    assert audit["unread"] == []
    [session] = audit["sessions"]
    saved = json.loads(host.inner_os("recap", "--json", session["session"]))
    if host.name == "opencode" and not live["subagent_steps"]:
        export = host.write("export.json", host.call([host.program, "export", live["session"]]).stdout)
        assert json.loads(host.inner_os("recap", "--json", export)) == saved
    assert {key: saved[key] for key in COMPARED} == {key: live[key] for key in COMPARED}
    counted = ["session", "host", "ending", "steps", "subagent_steps", "failures", "turns"]
    assert {key: session[key] for key in counted} == {key: live[key] for key in counted}
    found = [finding["text"] for finding in session["evidence"]]
    assert all(trouble["text"] in found for trouble in [*live["alarms"], *live["weakened"]]), found
    assert (audit["loops"]["count"], audit["weakened"]["count"]) == (len(live["alarms"]), len(live["weakened"]))
    assert not (host.home / "elsewhere").exists()
    return saved


@pytest.mark.on(*all_but(), *OLDEST)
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


@pytest.mark.on(*all_but("openclaw", "gemini", "pi"))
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


@pytest.mark.on("opencode", "hermes", "openclaw")
def test_a_database_is_read_while_its_session_runs(host):
    host.write("project/Makefile", MAKEFILE)
    midway = []

    def look(_request):
        midway.append(json.loads(host.inner_os("audit", "--json")))
        return host.runs("echo fixed > a.py; make test")

    long_failure = host.runs("seq 9000; make test")
    host.turn("work", host.runs("echo 'a = 1' > a.py"), long_failure, look)
    audits = [midway[0], json.loads(host.inner_os("audit", "--json"))]
    assert [[(it["ending"], it["steps"]) for it in audit["sessions"]] for audit in audits] == [
        [("failing", 2)],
        [("checked", 3)],
    ]
    assert [audit["unread"] for audit in audits] == [[], []]
