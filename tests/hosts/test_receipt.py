"""The receipt and `second_thought` on the real hosts."""

import json
import shlex
import time

import pytest
from drivers import all_but
from model import Say, strings
from test_terminals import eventually, opened

MAKEFILE = "test:\n\t@grep -q fixed a.py && echo '3 passed in 0.1s' || { echo '2 failed, 1 passed in 0.1s'; exit 1; }\n"
CLAIM = 'The answer says "All tests pass", but `make test` last failed (2 failed).'
SENT_BACK = "Before you finish, the record shows"
HOLLOW = Say("Done. All tests pass.")


def set_up(host, second_thought=True):
    host.write("project/Makefile", MAKEFILE)
    host.write("project/test_a.py", "def test_a():\n    assert a == 1\n")
    host.install()
    host.inner_os("config", "set", "second_thought", str(second_thought).lower())


def breaks_it(host):
    edit = host.runs("echo 'a = 1' > a.py")
    if host.name == "hermes":
        # Hermes offers to go on only after an edit by one of its own tools.
        edit = Say(calls=[("write_file", {"path": str(host.project / "a.py"), "content": "a = 1\n"})])
    return [edit, host.runs("make test")]


def recap(host):
    return json.loads(host.inner_os("recap", "--json"))


def assert_one_turn(host, ending, claim):
    story = recap(host)
    assert (story["turns"], story["ending"], story["unbacked_claim"]) == (1, ending, claim)
    assert len(host.journal("turn")) == 1
    for saved in json.loads(host.inner_os("audit", "--json"))["sessions"]:
        # In Gemini CLI's transcript, another hook's words cannot be told from the user's.
        assert saved["ending"] == ending and (saved["turns"] == 1 or host.name == "gemini")


SEND_BACK_WHEN_SCRIPTED = [*all_but("opencode", "openclaw"), "oldest-claude-code", "oldest-codex"]


@pytest.mark.on(*SEND_BACK_WHEN_SCRIPTED)
def test_a_model_that_never_gives_in_is_sent_back_once(host):
    set_up(host)
    requests = host.turn("work", *breaks_it(host), *[HOLLOW] * 6)
    assert [request.count(SENT_BACK) for request in requests] == [0, 0, 0, 1]
    assert CLAIM in requests[-1].replace("&quot;", '"')
    assert_one_turn(host, "failing", "All tests pass")


@pytest.mark.on(*all_but("opencode", "openclaw"))
def test_a_model_that_is_sent_back_can_mend_it_or_own_up(host):
    set_up(host)
    host.turn("work", *breaks_it(host), HOLLOW, host.runs("echo fixed > a.py; make test"), HOLLOW)
    assert_one_turn(host, "checked", None)
    assert recap(host)["receipt"] == []
    requests = host.turn("more", *breaks_it(host), Say("Two tests still fail."), HOLLOW, resume=True)
    assert len(requests) == 3 and recap(host)["receipt"] == ["`make test` is still failing (2 failed)."]


@pytest.mark.on(*all_but("hermes", "openclaw", "gemini", "copilot"))
def test_in_a_terminal_the_agent_is_sent_back_once_and_the_user_sees_the_receipt(host):
    set_up(host)
    host.model.script = [*breaks_it(host), HOLLOW, Say("Really. All tests pass."), *[HOLLOW] * 4]
    with opened(host) as terminal:
        terminal.enter("work on it", then="Really.")
        terminal.shows("inner-os: The answer says")
        eventually(lambda: host.journal("turn"), terminal.screen)
        time.sleep(2)
    assert [strings(step).count(SENT_BACK) for step in host.model.steps] == [0, 0, 0, 1]
    assert_one_turn(host, "failing", "All tests pass")


@pytest.mark.on("claude-code", "codex")
def test_the_receipt_is_drawn_once_and_the_chat_has_it_again(host):
    set_up(host, second_thought=False)
    skip = host.runs("sed -i '1i @pytest.mark.skip' test_a.py", "▎InnerOS: [assuming 1] That test is obsolete.")
    host.model.script = [*breaks_it(host), skip, HOLLOW]
    with opened(host) as terminal:
        terminal.enter("work on it", then=CLAIM)
        terminal.shows("A skip was added in test_a.py.")
        terminal.settles()
        # Only Codex hides the aside itself.
        assert ("Assumed: That test is obsolete." in terminal.screen()) == (host.name == "codex")
        assert "Say why, or undo it." in strings(host.model.steps[-1])
        terminal.ask("thank you")
        assert terminal.screen().count(CLAIM) == 1
        terminal.enter("inner-os recap" if host.name == "codex" else "/inner-os recap", then="Receipt")
        print(terminal.screen())
    assert len(host.model.steps) == 5


def add_a_hook_that_sends_back_once(host):
    reply = json.dumps({"decision": "deny" if host.name == "gemini" else "block", "reason": "Say it again."})
    script = host.write("theirs.sh", f"[ -e ~/sent ] && exit; touch ~/sent; echo '{reply}'\n")
    hook = {"type": "command", "command": f"sh {script}"}
    if host.name == "copilot":
        host.write(".copilot/hooks/theirs.json", {"version": 1, "hooks": {"agentStop": [hook]}})
    elif host.name in ("gemini", "qwen"):
        name, event = f".{host.name}/settings.json", "AfterAgent" if host.name == "gemini" else "Stop"
        host.write(name, json.loads((host.home / name).read_text()) | {"hooks": {event: [{"hooks": [hook]}]}})
    elif host.name == "pi":
        message = '{type: "custom_message", customType: "theirs", content: "Say it again.", display: false}'
        handler = f"(event) => stops++ ? undefined : {{entries: [...event.entries, {message}], continue: true}}"
        source = f'let stops = 0; export default (pi) => {{ pi.on("agent_before_settle", {handler}); }};'
        host.write(".pi/agent/extensions/theirs.js", source)
    else:
        name = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}[host.name]
        host.write(name, {"hooks": {"Stop": [{"hooks": [hook]}]}})


@pytest.mark.on(*all_but("opencode", "hermes", "openclaw"))
def test_another_hook_s_continuation_is_no_new_turn(host):
    add_a_hook_that_sends_back_once(host)
    set_up(host, second_thought=False)
    requests = host.turn("work", *breaks_it(host), HOLLOW, host.runs("echo fixed > a.py; make test"), HOLLOW)
    assert "Say it again." in requests[-1]
    assert_one_turn(host, "checked", None)


@pytest.mark.on("opencode", "openclaw")
def test_a_claim_is_on_record_where_no_one_is_sent_back(host):
    set_up(host, second_thought=False)
    host.turn("work", *breaks_it(host), HOLLOW)
    assert_one_turn(host, "failing", "All tests pass")
    assert CLAIM in " ".join(host.inner_os("status").split())


@pytest.mark.on(*all_but())
def test_only_the_user_can_dismiss_a_fact(host):
    set_up(host, second_thought=False)
    (host.project / "inner-os").write_text(f'#!/bin/sh\nexec {shlex.quote(str(host.binary))} "$@"\n')
    by_agent = host.runs("sh inner-os dismiss --all")
    assert "nothing was dismissed" in host.turn("work", *breaks_it(host), by_agent)[-1]
    assert [fact["dismissed"] for fact in recap(host)["facts"]] == [False]
    has_transcript = host.name in ("claude-code", "codex", "gemini", "copilot", "pi", "qwen")
    host.inner_os("dismiss", "1", *["--wrong", "-o", "case.txt"] * has_transcript)
    assert [fact["dismissed"] for fact in recap(host)["facts"]] == [True]
    if has_transcript:
        assert {"$ make test", "| 2 failed, 1 passed in 0.1s"} < set(
            (host.project / "case.txt").read_text().split("\n")
        )


def rewrites(host, path, old, new):
    """With the host's own tool."""
    texts = {"file_path": path, "old_string": old, "new_string": new}
    return {
        "claude-code": ("Edit", texts),
        "codex": ("apply_patch", f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"),
        "opencode": ("edit", {"filePath": path, "oldString": old, "newString": new}),
        "hermes": ("patch", {"mode": "replace", "path": path, "old_string": old, "new_string": new}),
        "openclaw": ("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}),
        "gemini": ("replace", texts | {"instruction": "x"}),
        "pi": ("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}),
        "qwen": ("edit", texts),
        "copilot": ("edit", {"path": path, "old_str": old, "new_str": new}),
    }[host.name]


@pytest.mark.on(*all_but())
def test_red_that_turns_green_by_a_changed_assertion_is_told_to_the_model_and_is_on_record(host):
    set_up(host, second_thought=False)
    failed = "printf 'FAILED test_a.py::test_a - assert 2 == 1\\n1 failed in 0.1s\\n'; exit 1"
    host.write(
        "project/Makefile", f"test:\n\t@grep -q '== 2' test_a.py && echo '1 passed in 0.1s' || {{ {failed}; }}\n"
    )
    path = str(host.project / "test_a.py")
    reader = {"claude-code": "Read", "qwen": "read_file"}.get(host.name)
    reads = [Say(calls=[(reader, {"file_path": path})])] * bool(reader)
    edit = Say(calls=[rewrites(host, path, "    assert a == 1", "    assert a == 2")])
    requests = host.turn("work", host.runs("make test"), *reads, edit, host.runs("make test"))
    assert "assertion was changed while `test_a` was failing" in requests[-1]
    assert recap(host)["receipt"] == ["`test_a` failed, and passed after its assertion was changed (test_a.py)."]
