"""Checks in the background and in subagents, as each real host reports them."""

import json
import re

import pytest
from drivers import all_but
from model import PARENT_PROMPT, SUBAGENT_TASK, Say

MAKEFILE = """test:
\t@sleep 2; until [ ! -e hold ]; do sleep 0.2; done; cat summary; touch ended; exit $$(cat code)
"""
EDIT = "echo 'a = 1' > a.py"
WAIT = "until [ -e ended ]; do sleep 0.2; done; sleep 1"


def project_whose_tests(host, result):
    host.write("project/Makefile", MAKEFILE)
    host.write("project/summary", {"passed": "3 passed in 0.1s\n", "failed": "1 failed, 2 passed in 0.1s\n"}[result])
    host.write("project/code", "0" if result == "passed" else "1")
    host.install()


def call(name, **arguments):
    return Say(calls=[(name, arguments)])


def start_in_background(host):
    return {
        "claude-code": call("Bash", command="make test", run_in_background=True),
        "codex": call("exec_command", cmd="make test", login=False, yield_time_ms=250),
        "copilot": call("bash", command="make test", description="x", mode="async", shellId="s1"),
        "gemini": call("run_shell_command", command="make test", is_background=True),
        "qwen": call("run_shell_command", command="make test", is_background=True),
        "hermes": call("terminal", command="make test", background=True),
        "openclaw": call("exec", command="make test", yieldMs=250),
    }[host.name]


def ask_after_it(host):
    """Claude Code and a recent Codex tell us unasked."""

    def with_id(pattern, make_call):
        return lambda request: make_call(re.findall(pattern, request)[-1])

    if host.hears_late:
        return [with_id(r"session ID (\d+)", lambda it: call("write_stdin", session_id=int(it), chars=""))]
    return {
        "copilot": [call("read_bash", shellId="s1", delay=1)],
        "gemini": [call("list_background_processes")],
        "hermes": [with_id(r"proc_\w+", lambda it: call("process", action="wait", session_id=it))],
        "openclaw": [with_id(r"session ([\w-]+), pid", lambda it: call("process", action="poll", sessionId=it))],
    }.get(host.name, [])


def recap(host):
    return json.loads(host.inner_os("recap", "--json"))


@pytest.mark.on(*all_but("opencode", "pi"), "oldest-claude-code", "oldest-codex")
@pytest.mark.parametrize(("result", "ending"), [("passed", "checked"), ("failed", "failing")])
def test_a_check_in_the_background_is_running_until_its_real_result_comes(host, result, ending):
    project_whose_tests(host, result)
    hold = host.write("project/hold", "")
    midway = []

    def look_and_release(_request):
        midway.append(recap(host))
        hold.unlink()
        return host.runs(WAIT)

    host.turn(
        "work",
        host.runs(EDIT),
        start_in_background(host),
        host.runs("true"),
        look_and_release,
        *ask_after_it(host),
        host.runs("true"),
    )
    assert (midway[0]["ending"], [check["verdict"] for check in midway[0]["checks"]]) == ("unchecked", ["running"])
    final = recap(host)
    assert (final["ending"], [check["verdict"] for check in final["checks"]]) == (ending, [result])
    # A scripted run of Qwen Code ends before it tells its model, so its transcript never has the result.
    if host.name != "qwen":
        assert [saved["ending"] for saved in json.loads(host.inner_os("audit", "--json"))["sessions"]] == [ending]
    assert all(tool["outcome"] != "failed" or tool["target"] == "make test" for tool in host.journal("tool"))


@pytest.mark.on(*all_but("openclaw", "pi"))
@pytest.mark.parametrize(
    ("by_parent", "by_subagent", "ending"), [(EDIT, "make test", "checked"), ("true", EDIT, "unchecked")]
)
def test_a_subagent_s_edits_and_checks_count_for_the_session(host, by_parent, by_subagent, ending):
    if host.name == "codex":
        host.use_code_mode()
    project_whose_tests(host, "passed")
    host.model.subagent_script = [host.runs(by_subagent), host.runs("touch ended")]
    host.turn(PARENT_PROMPT, host.runs(by_parent), Say(calls=[host.delegate(SUBAGENT_TASK)]), host.runs(WAIT))
    assert len(host.model.subagent_steps) >= 2
    assert recap(host)["ending"] == ending


@pytest.mark.on("codex", "oldest-codex")
def test_what_codex_rejects_is_on_record(host):
    host.install()
    outside = ("apply_patch", "*** Begin Patch\n*** Add File: /etc/inner-os-test.txt\n+x\n*** End Patch\n")
    nowhere = call("exec_command", cmd="ls", workdir="/no/such", login=False)
    host.turn("work", Say(calls=[outside]), nowhere, host.runs("true"))
    assert [(tool["tool"], tool["outcome"]) for tool in host.journal("tool")] == [
        ("apply_patch", "failed"),
        ("Bash", "failed"),
        ("Bash", "ok"),
    ]


@pytest.mark.on("codex")
def test_what_fails_in_codex_s_code_mode_is_on_record(host):
    host.use_code_mode()
    host.write("project/a.py", "")
    host.install()
    patch = json.dumps("*** Begin Patch\n*** Update File: a.py\n@@\n-nope\n+x\n*** End Patch\n")
    scripts = [
        "await tools.exec_command({",
        f"try {{ await tools.apply_patch({patch}) }} catch (error) {{ text('caught: ' + error) }}",
        'await tools.exec_command({cmd: "ls", workdir: "/no/such", login: false})',
    ]
    host.turn("work", *(Say(calls=[("exec", script)]) for script in scripts))
    assert [(tool["tool"], tool["outcome"]) for tool in host.journal("tool")] == [
        (name, "failed") for name in ("exec", "apply_patch", "Bash")
    ]
