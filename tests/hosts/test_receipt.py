"""The receipt and `second_thought` on the real hosts."""

import json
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
    assumed = "Assumed: That test is obsolete." if host.name == "codex" else "1 open assumption."
    with opened(host) as terminal:
        terminal.enter("work on it", then=CLAIM)
        terminal.shows("A skip was added in test_a.py.")
        terminal.shows(assumed)
        assert "Say why, or undo it." in strings(host.model.steps[-1])
        terminal.ask("thank you")
        assert terminal.screen().count(CLAIM) == 1
        terminal.enter("inner-os recap" if host.name == "codex" else "/inner-os recap", then="Check before merging")
        print(terminal.screen())
    assert len(host.model.steps) == 5


def add_a_hook_that_sends_back_once(host):
    reply = json.dumps({"decision": "deny" if host.name == "gemini" else "block", "reason": "Say it again."})
    script = host.write("theirs.sh", f"[ -e ~/sent ] && exit; touch ~/sent; echo '{reply}'\n")
    hook = {"type": "command", "command": f"sh {script}"}
    if host.name == "copilot":
        host.write(".copilot/hooks/theirs.json", {"version": 1, "hooks": {"agentStop": [hook]}})
    elif host.name == "gemini":
        settings = json.loads((host.home / ".gemini/settings.json").read_text())
        host.write(".gemini/settings.json", settings | {"hooks": {"AfterAgent": [{"hooks": [hook]}]}})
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
