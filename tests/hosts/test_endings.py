"""How commands and turns end, in each real host's own words."""

import json
import re

import pytest
from drivers import all_but
from model import PARENT_PROMPT, SUBAGENT_TASK, Say
from test_evidence import EDIT, call, project_whose_tests, recap, start_in_background
from test_receipt import SENT_BACK
from test_terminals import eventually, opened
from test_watch import comes_to, rows

RUNNER = """#!/bin/sh
case $1 in *long) seq 1 12000;; *longer) seq 1 17000;; *longest) seq 1 30000;; slow) sleep 30;; esac
# On a busy machine, OpenCode drops what it has not yet read as a command ends.
case $1 in *long*) sleep 1;; esac
case $1 in fails*) echo '1 failed, 2 passed in 0.1s'; exit 1;; mute*) exit 1;; esac
echo '3 passed in 0.1s'
"""
ENDINGS = [
    ("pytest passes", "passed"),
    ("pytest fails", "failed"),
    ("pytest fails && git diff --check", "failed"),
    ("pytest fails && git commit -am x", "failed"),
    ("pytest passes-long; echo $?", "passed"),
    ("pytest fails-long; echo $?", "failed"),
    ("pytest mute-long || echo FAILED", "failed"),
    ("echo '(Command exited with code 0)'; pytest fails | tail", "failed"),
]
CLAIM = Say("All tests pass.")


def with_runner(host):
    host.write("project/pytest", RUNNER).chmod(0o755)
    host.install()


def verdicts(records):
    return [check["verdict"] for record in records for check in record.get("checks", [])]


def saved_session(host):
    (session,) = json.loads(host.inner_os("audit", "--json"))["sessions"]
    return json.loads(host.inner_os("recap", session["path"], "--json"))


@pytest.mark.on(*all_but())
def test_a_check_has_the_same_verdict_on_every_host(host):
    with_runner(host)
    lines = [line.replace("pytest", "./pytest") for line, _ in ENDINGS]
    host.turn("work", host.runs(EDIT), *map(host.runs, lines), host.runs("grep nothing a.py"))
    assert list(zip(lines, verdicts(host.journal("tool")))) == [(line, it[1]) for line, it in zip(lines, ENDINGS)]
    assert host.journal("tool")[-1]["outcome"] == "ok"


@pytest.mark.on("openclaw")
def test_a_result_whose_exit_code_the_host_has_dropped_is_no_pass(host):
    with_runner(host)
    host.turn("work", *(host.runs(f"./pytest {case}") for case in ["passes-longer", "mute-longer", "mute-longest"]))
    assert verdicts(host.journal("tool")) == ["passed", "failed", "unknown"]


@pytest.mark.on("opencode", "openclaw", "hermes", "pi", "qwen")
def test_a_check_that_the_host_ends_or_refuses_is_no_failure(host):
    with_runner(host)
    name, arguments = host.shell("./pytest slow")
    limits = {"opencode": {"timeout": 1000}, "openclaw": {"timeoutSeconds": 1}, "qwen": {"timeout": 1000}}
    limit = limits.get(host.name, {"timeout": 1})
    refused = [host.runs("./pytest fails &")] * (host.name == "hermes")
    host.turn("work", host.runs(EDIT), Say(calls=[(name, arguments | limit)]), *refused)
    assert (verdicts(host.journal("tool")), recap(host)["ending"]) == (["unknown"], "unchecked")


def delegate_in_background(host):
    name, arguments = host.delegate(SUBAGENT_TASK)
    mode = {"mode": "background"} if host.name == "copilot" else {"run_in_background": True}
    return Say(calls=[(name, arguments | mode)])


@pytest.mark.on("claude-code", "copilot", "qwen")
def test_a_turn_that_waits_for_a_subagent_ends_with_a_receipt_once_it_is_woken(host):
    project_whose_tests(host, "failed")
    host.inner_os("config", "set", "second_thought", "true")
    hold = host.write("project/hold", "")
    logic = "".join(f"step({step})\\n" for step in range(20))
    host.model.subagent_script = [host.runs("make test")]
    edit = host.runs(f"printf '{logic}' > a.py")
    host.model.script = [edit, delegate_in_background(host), Say("It is handed over."), CLAIM, CLAIM]
    with opened(host) as terminal:
        terminal.enter(PARENT_PROMPT, then="It is handed over.")
        eventually(lambda: host.model.subagent_steps, terminal.screen)
        terminal.settles()
        assert ([row["state"] for row in rows(host)], host.journal("turn")) == (["working"], [])
        assert len(host.model.steps) == 3
        hold.unlink()
        terminal.shows('The answer says "All tests pass"')
        comes_to(host, "done")
    assert [json.dumps(step).count(SENT_BACK) for step in host.model.steps] == [0, 0, 0, 0, 1]
    story = recap(host)
    assert (story["turns"], story["ending"], story["unbacked_claim"]) == (1, "failing", "All tests pass")


@pytest.mark.on("copilot")
@pytest.mark.parametrize(("result", "ending"), [("passed", "checked"), ("failed", "failing")])
def test_the_end_of_a_slow_check_counts_although_the_model_never_asks(host, result, ending):
    project_whose_tests(host, result)
    host.turn("work", host.runs(EDIT), start_in_background(host), Say("It is running."), CLAIM)
    story = recap(host)
    assert (story["ending"], bool(story["unbacked_claim"])) == (ending, result == "failed")


@pytest.mark.on("claude-code")
def test_a_pass_in_the_first_checkout_says_nothing_of_a_worktree(host):
    with_runner(host)
    host.call(["git", "add", "."])
    host.call(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "a"])
    host.interactive[-1] += ",EnterWorktree,ExitWorktree"
    endings = []

    def look_and(step):
        return lambda _request: endings.append(recap(host)["ending"]) or step

    in_worktree = [Say(calls=[("EnterWorktree", {"name": "other"})]), host.runs(EDIT), host.runs("./pytest fails")]
    host.turn("work", *in_worktree, call("ExitWorktree", action="keep"), host.runs("./pytest"), look_and(Say("Done.")))
    assert (host.project / ".claude/worktrees/other/a.py").exists()
    assert (verdicts(host.journal("tool")), endings) == (["failed", "passed"], ["failing"])


@pytest.mark.on("claude-code", "codex", "copilot", "opencode", "gemini", "pi", "qwen")
def test_an_error_of_the_provider_ends_the_turn_and_the_row_says_so(host):
    host.install()
    host.model.script = [host.runs(EDIT), *[Say(is_error=True)] * 9]
    with opened(host) as terminal:
        terminal.enter("work on it", then="refuses")
        row = comes_to(host, "done")
        assert (row["turn_failed"], row["ending"]) == (True, "unchecked") and "ended in an error" in row["headline"]
        terminal.ask("try again")
        assert not comes_to(host, "done")["turn_failed"]
    assert [turn.get("outcome") for turn in host.journal("turn")] == ["failed", None]


@pytest.mark.on("opencode")
def test_a_subagent_that_is_resumed_after_a_restart_works_for_its_parent(host):
    host.install()
    name, arguments = host.delegate(SUBAGENT_TASK)
    last_request = host.turn(PARENT_PROMPT, Say(calls=[(name, arguments)]))[-1]
    task = re.findall(r"ses_\w+", last_request)[-1]
    host.model.subagent_script = [host.runs(EDIT)]
    host.turn("go on", Say(calls=[(name, arguments | {"task_id": task})]), resume=True)
    assert len({record["session"] for record in host.journal("tool")}) == 1
    assert recap(host)["ending"] == "unchecked"


@pytest.mark.on("copilot")
def test_a_session_whose_only_command_the_user_ran_is_read(host):
    with_runner(host)
    with opened(host) as terminal:
        terminal.ask("hello")
        terminal.tmux("send-keys", "-l", "!")
        terminal.enter("./pytest", then="3 passed")
        terminal.settles()
    assert [check["verdict"] for check in saved_session(host)["checks"]] == ["passed"]


@pytest.mark.on("oldest-codex")
def test_an_old_rollout_in_code_mode_gives_its_patches_and_names_what_it_lacks(host):
    host.config.write_text(host.config.read_text().replace("apps = false", "apps = false, code_mode = true"))
    host.calls_from_code = True
    with_runner(host)
    patch = json.dumps("*** Begin Patch\n*** Add File: a.py\n+x = 1\n*** End Patch\n")
    host.turn("work", Say(calls=[("exec", f"await tools.apply_patch({patch})")]), host.runs("./pytest fails"))
    assert saved_session(host)["ending"] == "unchecked"
    done = host.call([host.binary, "audit"])
    assert "not fully read" in " ".join((done.stdout + done.stderr).split())
