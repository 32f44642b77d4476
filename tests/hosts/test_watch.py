"""The live view, beside real hosts that work, wait and die."""

import json
import os
import re
import shlex
import signal
import time

import pytest
from drivers import ClaudeCode, Codex, all_but
from model import Say
from test_terminals import READY, Terminal, eventually, opened

# It asks for permission on every host, and runs until the test lets it end.
HELD = "rm -rf doomed; sh ./until-released"
AT_PROMPT = {
    "claude-code": "Do you want to proceed",
    "codex": "Would you like to run",
    "gemini": "Allow once",
    "copilot": "Do you want to",
    "opencode": "Permission required",
    "hermes": "Allow once",
    "qwen": "Yes, allow once",
}


def rows(home):
    return json.loads(home.inner_os("watch", "--once", "--json"))


def comes_to(home, state):
    eventually(lambda: [row["state"] for row in rows(home)] == [state], lambda: rows(home), seconds=30)
    return rows(home)[0]


def make_it_ask(host):
    """Returns a step that needs the user's permission."""
    step = host.runs(HELD)
    if host.name == "claude-code":
        host.interactive = host.interactive[:3]
    elif host.name == "codex":
        host.config.write_text(host.config.read_text().replace('"never"', '"on-request"'))
        step.calls[0][1].update(sandbox_permissions="require_escalated", justification="x", yield_time_ms=30_000)
    elif host.name == "opencode":
        host.env["OPENCODE_PERMISSION"] = '{"bash": "ask"}'
    elif host.name == "qwen":
        host.interactive = [host.program, "--approval-mode", "default"]
    elif host.name != "hermes":
        host.interactive = host.interactive[:1]
    if host.name == "copilot":
        del host.env["COPILOT_ALLOW_ALL"]
        host.write(".copilot/config.json", {"trusted_folders": [str(host.project)]})
    return step


@pytest.mark.on(*all_but("openclaw", "pi"), "oldest-claude-code", "oldest-codex", "oldest-gemini")
def test_a_permission_prompt_is_waiting_until_the_user_answers(host):
    doomed = host.write("project/doomed/file", "")
    host.write("project/until-released", "for _ in $(seq 300); do [ -e released ] || sleep 0.2; done")
    host.model.script = [make_it_ask(host), Say("All over.")]
    host.install()
    with opened(host, ready=f"{READY[host.name]}|gpt-5.5 default") as terminal:
        terminal.enter("a private prompt", then=AT_PROMPT[host.name])
        row = comes_to(host, "waiting")
        assert row["waiting_for"] == "permission" and "rm -rf doomed" in row["headline"]
        time.sleep(1)
        assert doomed.exists(), "our hook has answered the prompt"
        terminal.tmux("send-keys", "Enter")
        eventually(lambda: not doomed.exists(), terminal.screen)
        comes_to(host, "working")
        host.write("project/released", "")
        terminal.shows("All over.")
        comes_to(host, "done")
    comes_to(host, "closed")
    stored = b"".join(path.read_bytes() for path in (host.home / ".inner-os").rglob("*") if path.is_file())
    assert b"private prompt" not in stored


@pytest.mark.on("pi")
def test_pi_waits_while_a_dialog_is_open(host):
    host.install()
    host.inner_os("rule", "add", "sh", "--action", "ask")
    host.write("project/until-released", "until [ -e released ]; do sleep 0.2; done")
    host.model.script = [host.runs(HELD), Say("All over.")]
    with opened(host) as terminal:
        terminal.enter("work", then="→ Yes")
        assert comes_to(host, "waiting")["waiting_for"] == "permission"
        terminal.tmux("send-keys", "Enter")
        comes_to(host, "working")
        host.write("project/released", "")
        comes_to(host, "done")
    comes_to(host, "closed")


def question(host):
    text, options = "Which secret colour?", [{"label": name, "description": name} for name in ("Red", "Blue")]
    questions = {"questions": [{"question": text, "header": "Colour", "options": options}]}
    if host.name == "codex":
        features = "features = { default_mode_request_user_input = true,"
        host.config.write_text(host.config.read_text().replace("features = {", features))
    choice = {"type": "string", "enum": ["Red", "Blue"]}
    more = {"claude-code": {"multiSelect": False}, "codex": {"id": "colour"}, "gemini": {"type": "choice"}}
    questions["questions"][0] |= more.get(host.name, {})
    return {
        "claude-code": ("AskUserQuestion", questions),
        "codex": ("request_user_input", questions),
        "gemini": ("ask_user", questions),
        "qwen": ("ask_user_question", questions),
        "opencode": ("question", questions),
        "copilot": ("ask_user", {"message": text, "requestedSchema": {"properties": {"colour": choice}}}),
        "hermes": ("clarify", {"question": text, "choices": ["Red", "Blue"]}),
    }[host.name]


@pytest.mark.on(*all_but("openclaw", "pi"))
def test_a_question_is_waiting_and_is_not_stored(host):
    midway = []

    def look(_request):
        midway.extend(rows(host))
        return Say("All over.")

    host.model.script = [Say(calls=[question(host)]), look]
    host.install()
    with opened(host) as terminal:
        terminal.enter("ask me", then="Blue")
        assert comes_to(host, "waiting")["waiting_for"] == "question"
        time.sleep(1)
        terminal.tmux("send-keys", "Enter")
        terminal.shows("All over.")
        comes_to(host, "done")
    assert [row["state"] for row in midway] == ["working"]
    assert "secret colour" not in host.inner_os("journal", "--all", "--json") + json.dumps(rows(host))


@pytest.mark.on(ClaudeCode.name)
def test_two_hosts_side_by_side_and_one_that_dies(host, tmp_path):
    codex = Codex(tmp_path / "other")
    codex.env["INNER_OS_HOME"] = str(host.home / ".inner-os")
    host.model.script = [make_it_ask(host)]
    codex.model.script = [codex.runs("echo x > a.py", "▎InnerOS: [assuming 1] Prices are in cents."), Say("Edited.")]
    host.install()
    codex.install()
    with opened(host) as claude, opened(codex) as other:
        view = Terminal(host, "watch")
        view.tmux("new-session", "-d", "-x", "80", "-y", "24", f"{shlex.quote(str(host.binary))} watch --bell")
        try:
            view.shows("q quit")
            other.enter("edit it", then="Edited.")
            claude.enter("clean up", then=AT_PROMPT[host.name])
            view.shows("1 waiting, 1 done")
            lines = view.screen().splitlines()
            assert lines[1].split()[1::2] == ["waiting", "project", "claude-code"], lines
            assert "It needs your permission: rm -rf doomed" in lines[2]
            assert "done · unchecked" in lines[3] and "codex" in lines[3] and "No test, build or lint" in lines[4]
            assert view.tmux("display", "-p", "#{window_bell_flag}").strip() == "1"

            view.tmux("send-keys", "Down")
            view.shows("Assumed: Prices are in cents.")
            view.shows("Bash echo … > a.py")

            os.kill(int(claude.tmux("display", "-p", "#{pane_pid}")), signal.SIGKILL)
            view.shows("1 done, 1 closed")
            view.shows("Its host ended in the middle of a turn.")
        finally:
            view.tmux("kill-server")
    codex.model.shutdown()


def add_sessions(home):
    for session, aside in [("english", "Prices are in cents."), ("chinese", "价格以分为单位，" * 12)]:
        payload = {"session_id": session, "cwd": str(home.project), "prompt": "x", "last_assistant_message": aside}
        home.inner_os("prompt", stdin=json.dumps(payload))
        home.inner_os("stop", stdin=json.dumps(payload | {"last_assistant_message": f"▎InnerOS: {aside} \x1b[2J"}))


def test_the_view_fits_any_size_in_chinese_and_without_colour(home):
    add_sessions(home)
    home.env |= {"INNER_OS_LANGUAGE": "zh", "NO_COLOR": "1"}
    view = Terminal(home)
    view.tmux("new-session", "-d", "-x", "80", "-y", "24", f"{shlex.quote(str(home.binary))} watch")
    try:
        for columns, lines in [(80, 24), (1, 1), (30, 6), (12, 40), (160, 50), (80, 24)]:
            view.tmux("resize-window", "-x", str(columns), "-y", str(lines))
            time.sleep(1)
        shown = view.screen().splitlines()
        assert shown[0].endswith("2 完成") and shown[-1].endswith("q 退出") and len(shown) == 24
        assert shown[2].startswith("     ▎价格以分为单位") and shown[2].endswith("…")
        assert "Prices are in cents. \ufffd[2J" in shown[4]
        assert not re.search(r"\x1b\[(\d+;)*[34][0-8][;m]", view.screen("-e"))
    finally:
        view.tmux("kill-server")


@pytest.mark.parametrize("ending", ["q", "C-c", signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP])
def test_the_view_restores_the_terminal_however_it_ends(home, ending):
    add_sessions(home)
    watch = f"sh -c 'echo $$ > pid; exec \"$0\" watch' {shlex.quote(str(home.binary))}"
    script = home.write("run.sh", f"stty -g > before; {watch}; stty -g > after; echo ended; sleep 60")
    view = Terminal(home)
    view.tmux("new-session", "-d", "-x", "80", "-y", "24", f"sh {script}")
    try:
        view.shows("2 done")
        if isinstance(ending, str):
            view.tmux("send-keys", ending)
        else:
            os.kill(int((home.project / "pid").read_text()), ending)
        view.shows("ended")
        assert view.tmux("display", "-p", "#{alternate_on} #{cursor_flag}").split() == ["0", "1"]
        assert (home.project / "before").read_text() == (home.project / "after").read_text()
    finally:
        view.tmux("kill-server")


def test_the_view_ends_with_its_terminal_even_if_no_signal_says_so(home):
    view = Terminal(home)
    view.tmux("new-session", "-d", f"trap '' HUP; {shlex.quote(str(home.binary))} watch; touch ended")
    view.shows("No agent is running")
    view.tmux("kill-server")
    eventually((home.project / "ended").exists, lambda: "it is still running", seconds=10)
