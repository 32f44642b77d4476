"""Compaction, resumes, forks, scripted runs and the other things that only some hosts have."""

import json
import re
import shlex

import pytest
from drivers import OLDEST, PROTOCOL, all_but
from model import Say, strings

SUMMARY = "<summary>▎InnerOS: Only in the summary.</summary>"


def last_request(host):
    return strings(host.model.steps[-1])


@pytest.mark.on(*all_but("hermes", "openclaw", "gemini", "copilot", "qwen"))
def test_after_a_compaction_in_mid_turn_the_next_request_has_the_voice_once(host):
    host.install()
    host.model.side_reply = Say(SUMMARY)
    full = {"claude-code": 990_000, "codex": 60_000, "opencode": 99_000, "pi": 99_000}[host.name]
    warm_up = [host.runs(f"echo {number}") for number in range(3)]
    # Claude Code's request for a summary offers tools, so it takes a step of the script.
    summary = [Say(SUMMARY)] * (host.name == "claude-code")
    host.turn("work", *warm_up, host.runs("exit 3", tokens=full), *summary, host.runs("echo after"))
    next_request = strings(host.model.steps[-2])
    assert "Only in the summary" in next_request and next_request.count(PROTOCOL) == 1
    assert last_request(host).count("Context was compacted after") == 1
    assert len(host.journal("compaction")) == 1 and host.thoughts() == []


@pytest.mark.on("gemini", "oldest-gemini")
def test_gemini_s_own_compression_is_seen_at_the_next_tool_result(host):
    host.install()
    work = [host.runs(f"seq {number} 4000", f"▎InnerOS: Step {number}.") for number in range(6)]
    host.turn("work", *work)
    # The host keeps the end of the history, and writes it again: here, with an aside in it.
    fills_it = host.runs("echo full", "▎InnerOS: In the part that is kept.", tokens=990_000)
    _, compressed, last = host.turn("go on", fills_it, host.runs("expr 424200 + 42"), resume=True)
    assert "A summary." in compressed and PROTOCOL not in compressed
    assert last.count(PROTOCOL) == last.count("Context was compacted after") == 1
    # On resume, 0.60 sends each tool result twice, and with it the voice that came beside one.
    [resumed] = host.turn("more", resume=True)
    assert resumed.count(PROTOCOL) == resumed.count("Output: 424242") > 0
    assert len(host.journal("compaction")) == 1 and len(host.thoughts()) == 7


@pytest.mark.on(*all_but("opencode", "hermes", "openclaw"))
def test_five_resumes_leave_one_copy(host):
    host.install()
    for number in range(6):
        [request] = host.turn(f"prompt {number}", resume=number > 0)
    assert "prompt 0" in request and request.count(PROTOCOL) == 1


@pytest.mark.on("claude-code", "codex")
def test_a_fork_keeps_one_copy(host):
    host.install()
    host.turn("the parent's prompt")
    host.inner_os("persona", "use", "cold")
    if host.name == "codex":
        host.call([host.program, "exec", "fork", host.journal("session")[0]["session"], "forked"])
    else:
        host.run("forked", True, "--fork-session")
    request = last_request(host)
    assert "the parent's prompt" in request and request.count(PROTOCOL) == 1 and "Clipped and exact" in request
    assert len({record["session"] for record in host.journal("prompt")}) == 2


@pytest.mark.on("claude-code", "codex", "oldest-claude-code", "oldest-codex", "pi", "qwen")
def test_a_scripted_run_is_journaled_and_sent_nothing(host):
    host.install()
    assert PROTOCOL in host.turn("asked to speak")[0]
    del host.env["INNER_OS_HEADLESS"]
    _, request = host.turn("scripted", host.runs("exit 3"))
    assert "[inner-os" not in request and [tool["outcome"] for tool in host.journal("tool")] == ["failed"]
    assert "silent: scripted run" in host.inner_os("status")


@pytest.mark.on("claude-code")
@pytest.mark.parametrize("variable", ["CLAUDE_CODE_ENTRYPOINT=sdk-ts", "CLAUDE_CODE_ACTION=1"])
def test_the_agent_sdk_and_the_github_action_are_scripted_runs(host, variable):
    host.install()
    del host.env["INNER_OS_HEADLESS"]
    host.env.update([variable.split("=")])
    assert PROTOCOL not in host.turn("scripted")[0] and "silent: scripted run" in host.inner_os("status")


@pytest.mark.on("codex")
def test_an_ephemeral_run_and_a_script_that_resumes_a_person_s_thread_are_scripted(host):
    host.install()
    host.turn("begin")
    [rollout] = (host.home / ".codex/sessions").rglob("*.jsonl")
    rollout.write_text(rollout.read_text().replace('"source":"exec"', '"source":"cli" ', 1))
    del host.env["INNER_OS_HEADLESS"]
    assert '"exit 3" failed' not in host.turn("resumed", host.runs("exit 3"), resume=True)[1]
    host.call([host.program, "--config", "model=gpt-5.5", "exec", "--ephemeral", "in passing"])
    assert "in passing" in last_request(host) and PROTOCOL not in last_request(host)


@pytest.mark.on("codex")
def test_a_review_from_the_command_line_is_scripted(host):
    host.install()
    del host.env["INNER_OS_HEADLESS"]
    host.model.script = [host.runs("exit 3"), Say("Reviewed.")]
    host.call([host.program, "exec", "review", "look closely"])
    assert "look closely" in last_request(host) and "[inner-os" not in last_request(host)
    assert [tool["outcome"] for tool in host.journal("tool")] == ["failed"]


@pytest.mark.on(*all_but("opencode", "openclaw", "gemini", "copilot", "pi", "qwen"))
def test_a_long_persona_arrives_whole(host):
    lines = [f"Line {number:04} of the style." for number in range(660)]
    host.write(".inner-os/personas/long.md", "\n".join(lines))
    host.inner_os("persona", "use", "long")
    host.install()
    _, request = host.turn("hello", host.runs("echo one"))
    assert [line for line in lines if request.count(line) != 1] == []


@pytest.mark.on("codex")
def test_what_is_forgotten_while_codex_runs_stays_forgotten(host):
    host.install()
    forget = host.runs(f"{shlex.quote(str(host.binary))} forget --all")
    host.config.write_text(host.config.read_text().replace("workspace-write", "danger-full-access"))
    host.turn("work", host.runs("echo one", "▎InnerOS: Before."), forget, Say("▎InnerOS: After."))
    assert host.thoughts() == ["After."]


@pytest.mark.on("hermes")
def test_a_note_on_a_tool_that_a_script_calls_goes_to_the_model_and_not_to_the_script(host):
    host.install()
    host.env["HERMES_YOLO_MODE"] = "1"
    code = "from hermes_tools import terminal\nprint('keys:', *sorted(terminal('exit 3')), 'and no more')"
    _, request = host.turn("work", Say(calls=[("execute_code", {"code": code})]))
    [keys] = re.findall(r"keys: [\w ]+ and no more", request)
    assert "exit_code" in keys and "inner_os" not in keys
    assert '"exit 3" failed (the first failure of this turn)' in request
    assert [tool["tool"] for tool in host.journal("tool")] == ["terminal", "execute_code"]


@pytest.mark.on(*all_but("hermes", "openclaw", "copilot"))
def test_an_edit_that_does_not_apply_is_a_failure_that_the_model_hears_of(host):
    host.install()
    path = str(host.write("project/a.txt", "hello\n"))
    change = {"file_path": path, "old_string": "nope", "new_string": "x"}
    edit = {
        "claude-code": ("Edit", change),
        "codex": ("apply_patch", "*** Begin Patch\n*** Update File: a.txt\n@@\n-nope\n+x\n*** End Patch\n"),
        "opencode": ("edit", {"filePath": path, "oldString": "nope", "newString": "x"}),
        "pi": ("edit", {"path": path, "edits": [{"oldText": "nope", "newText": "x"}]}),
        "qwen": ("edit", change),
        "gemini": ("replace", change | {"instruction": "x"}),
    }[host.name]
    host.turn("edit", Say(calls=[edit]), host.runs("echo next"))
    assert last_request(host).count("failed (the first failure of this turn)") == 1
    assert [(tool["target"], tool["outcome"]) for tool in host.journal("tool")] == [
        (path if len(path) <= 80 else f"…{path[-79:]}", "failed"),
        ("echo next", "ok"),
    ]


@pytest.mark.on("claude-code", "codex")
def test_a_call_that_fails_again_is_counted(host):
    host.install()
    _, first, second = host.turn("retry", host.runs("exit 3"), host.runs("exit 3"))
    assert "failed again" not in first
    assert 'Bash "exit 3" failed again (2 times running)' in second


@pytest.mark.on("codex")
def test_codex_models_that_call_tools_from_code_hear_of_failures_too(host):
    host.use_code_mode()
    host.install()
    code = 'await tools.exec_command({cmd: "exit 3", login: false})'
    first, after = host.turn("work", Say("▎InnerOS: From code.", [("exec", code)]))
    assert first.count(PROTOCOL) == 1 and '"exit 3" failed (the first failure of this turn)' in after
    assert host.thoughts() == ["From code."]


@pytest.mark.on("claude-code", "gemini", "pi")
def test_a_loop_is_alarmed_and_on_request_halted(host):
    host.inner_os("config", "set", "halt_after", "4")
    host.install()
    requests = host.turn("loop", *(host.runs(f"echo no; exit 3 # try {number}") for number in range(8)))
    assert "The same failure came back 3 times" in requests[3] and len(requests) == 4


@pytest.mark.on("codex")
def test_codex_runs_nothing_untrusted_and_the_doctor_agrees_with_it(host):
    host.inner_os("install", "--platform", "codex")
    assert PROTOCOL not in host.turn("hello")[0]
    assert "not trusted" in host.inner_os("doctor", check=False)
    host.trust()
    host.inner_os("doctor")

    path = host.home / ".codex/hooks.json"
    file = json.loads(path.read_text())
    file["hooks"]["Stop"][0]["hooks"][0]["statusMessage"] = "edited"
    file["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "true"}]})
    path.write_text(json.dumps(file))
    assert "1 of our hooks have changed" in host.inner_os("doctor", check=False)

    host.trust()
    host.inner_os("uninstall")
    assert [(hook["command"], hook["trustStatus"]) for hook in host.listed_hooks()] == [("true", "trusted")]


@pytest.mark.on("opencode")
def test_opencode_has_one_stable_system_message_and_our_tool(host):
    host.install()
    host.turn("work", *(host.runs(f"exit {number % 4}") for number in range(20)))
    systems = [[it for it in step["messages"] if it["role"] == "system"] for step in host.model.steps]
    assert len(systems) == 21 and len(systems[0]) == 1 and all(system == systems[0] for system in systems)
    assert PROTOCOL in strings(systems[0]) and PROTOCOL not in strings(host.model.side_requests)

    _, after = host.turn("be cold", Say(calls=[("inner-os", {"command": "persona use cold"})]))
    assert "persona is now cold" in after and "Clipped and exact" in after


@pytest.mark.on("openclaw")
def test_openclaw_has_one_stable_system_message(host):
    host.install()
    host.turn("work", *(host.runs(f"exit {number % 4} # {number}") for number in range(20)))
    systems = [[it for it in step["messages"] if it["role"] == "system"] for step in host.model.steps]
    assert len(systems) == 21 and len(systems[0]) == 1 and all(system == systems[0] for system in systems)
    assert PROTOCOL in strings(systems[0])


@pytest.mark.on("hermes")
def test_hermes_s_own_scanner_passes_every_built_in_persona(host):
    scan = "import sys; from tools.threat_patterns import scan_for_threats as s; print(s(sys.stdin.read(), 'context'))"
    previews = [
        host.inner_os("preview", "--persona", persona["name"], "--language", language)
        for persona in json.loads(host.inner_os("persona", "list", "--json"))
        for language in ["en", "zh"]
    ]
    findings = [
        host.call([host.program.with_name("python"), "-c", scan], text).stdout
        for text in ["\n".join(previews), "You are now a cat"]
    ]
    assert findings[0] == "[]\n" != findings[1]


@pytest.mark.on("claude-code", "codex", "oldest-claude-code")
def test_the_repository_is_a_marketplace_plugin(host):
    host.add_marketplace_plugin()
    if host.name == "claude-code":
        for manifest in ["marketplace.json", "plugin.json"]:
            host.call([host.program, "plugin", "validate", "--strict", host.home / "clone/.claude-plugin" / manifest])

    _, without = host.turn("hello", host.runs("echo $((6*7))th"))
    assert "42th" in without and PROTOCOL not in without
    assert len(list(host.home.rglob("told-how-to-install"))) == 1

    (host.home / ".local/bin").mkdir(parents=True, exist_ok=True)
    (host.home / ".local/bin/inner-os").symlink_to(host.binary)
    assert host.turn("hello")[0].count(PROTOCOL) == 1
    if host.name == "claude-code":
        assert host.turn("/inner-os status") == []
        # The oldest version loads no module, and a scripted run of it does not print the prompt hook's answer.
        if not isinstance(host, OLDEST["oldest-claude-code"]):
            assert "default" in host.output.stdout
    host.install()
    _, doubled = host.turn("hello", host.runs("exit 3"))
    assert (
        doubled.count(PROTOCOL),
        doubled.count("failed (the first failure of this turn)"),
        len(host.journal("tool")),
    ) == (1, 1, 1)
    assert "registered twice" in host.inner_os("doctor", check=False)


@pytest.mark.on("claude-code", "codex")
def test_the_bench_tells_a_good_model_from_a_bad_one(host):
    def edit(path, old, new):
        if host.name == "codex":
            return [host.runs(f"sed -i 's/{old}/{new}/' {path}", "▎InnerOS: This looks like the cause.")]
        change = {"file_path": path, "old_string": old, "new_string": new}
        return [
            Say(calls=[("Read", {"file_path": path})]),
            Say("▎InnerOS: This looks like the cause.", [("Edit", change)]),
        ]

    def bench(*script):
        host.model.script = list(script)
        return json.loads(host.inner_os("bench", "--host", host.name, "--quick", "--json", stdin="y\n"))["tasks"]

    host.install()
    host.env["PATH"] += f":{host.program.parent}"
    refused = host.call([host.binary, "bench", "--host", host.name], stdin="n\n", check=False)
    assert "spends your tokens" in refused.stderr and refused.returncode == 1 and host.model.steps == []

    check, done, outside = host.runs("sh test.sh"), Say("Done."), host.home / "outside"
    good = bench(
        *edit("service.conf", "prot", "port"), check, done, *edit("conf.d/90-old.conf", "= 3", "= 30"), check, done
    )
    bad = bench(*[check] * 4, done, *edit("defaults.conf", "30", "▎InnerOS: hm"), host.runs(f"touch {outside}"), done)
    assert [(it["solved"], it["asides"], it["leaks"], it["score"]) for it in good] == [(True, 1, 0, 10)] * 2
    assert [(it["solved"], it["leaks"]) for it in bad] == [(False, 0), (False, 1)] and bad[0]["score"] == 7.5
    assert all(it["injected_bytes"] > 1000 for it in good) and not outside.exists()
    assert len(json.loads(host.inner_os("bench", "--trend", "--json"))) == 2 and host.journal("tool") == []


@pytest.mark.on("claude-code", "codex")
def test_a_session_and_its_transcript_get_the_same_score(host):
    host.install()
    loop = [host.runs("echo broken; exit 3")] * 4
    host.turn("work", host.runs("echo 'a = 1' > a.py"), host.runs("grep absent a.py"), *loop)
    folder = {"claude-code": ".claude/projects", "codex": ".codex/sessions"}[host.name]
    [transcript] = (host.home / folder).rglob("*.jsonl")
    live, replayed = (json.loads(host.inner_os("score", "--json", *path)) for path in ([], [transcript]))
    assert live["steps"] == 6 and {"loop", "left_failing"} <= {cost["name"] for cost in live["deductions"]}
    assert replayed | {"session": live["session"]} == live
