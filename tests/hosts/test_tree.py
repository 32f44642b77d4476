"""Checks are bound to content, across real hosts and the person's own shell."""

import re

import pytest
from drivers import ClaudeCode, Codex
from model import Say
from test_terminals import eventually, opened

PYTEST = """#!/bin/sh
if grep -q 2 a.py; then echo "7 passed in 0.10s"; else echo "1 failed, 6 passed in 0.10s"; exit 1; fi
"""
COMMIT = "git commit -qam x"


def set_up(host):
    host.write(".gitconfig", "[user]\nname = a\nemail = a@example.com\n")
    host.write("project/pytest", PYTEST).chmod(0o755)
    host.write("project/a.py", "x = 0\n")
    host.call(["sh", "-c", "git add . && git commit -qm first && git switch -qc fix"])
    host.inner_os("rule", "add", "--command", "git commit", "--action", "deny", "--unless", "checked")
    host.install()


def checked(host, *arguments):
    done = host.call([host.binary, "checked", *arguments], check=False)
    return done.returncode, " ".join(done.stdout.split())


@pytest.mark.on("claude-code")
def test_one_host_edits_the_other_tests_and_the_user_commits(host: ClaudeCode, tmp_path):
    tester = Codex(tmp_path / "other", "codex")
    tester.home, tester.project, tester.env = host.home, host.project, host.env
    tester.configure()
    tester.install()
    set_up(host)
    hook = host.write("project/.git/hooks/pre-commit", '#!/bin/sh\nexec "$INNER_OS" checked --staged\n')
    hook.chmod(0o755)
    host.env["INNER_OS"] = str(host.binary)

    def refusal_on(agent, *script):
        request = agent.turn("work", *script, agent.runs("git commit --dry-run -a"), Say("Done."))[-1]
        found = re.search(r"It holds because (.*?) Do not work around", request)
        return found and found[1]

    def user_commits():
        return host.call(["sh", "-c", COMMIT], check=False).returncode == 0

    assert refusal_on(host, host.runs("echo 'x = 1' > a.py")) == 'no check has passed on the present "a.py".'
    assert not user_commits()
    assert refusal_on(tester, tester.runs("./pytest -q")) == "`./pytest -q` last failed (1 failed)."
    assert refusal_on(host, host.runs("echo 'x = 2' > a.py")) == "`./pytest -q` last failed (1 failed)."
    assert not user_commits()
    assert refusal_on(tester, tester.runs("./pytest -q")) is None
    assert refusal_on(host) is None
    assert user_commits()
    code, text = checked(host, "HEAD")
    assert (code, "4 sessions (claude-code, codex) ✓ ./pytest -q 7 passed on this tree (codex)" in text) == (0, True)
    tester.model.shutdown()


@pytest.mark.on("claude-code", "codex", "gemini", "copilot", "pi")
def test_a_check_that_the_user_types_in_the_chat_counts(host):
    set_up(host)
    with opened(host) as terminal:
        terminal.ask("edit it", host.runs("echo 'x = 2' > a.py"))
        terminal.settles()
        assert checked(host)[0] == 1
        terminal.tmux("send-keys", "-l", "!")
        terminal.enter("./pytest -q", then="7 passed")
        eventually(lambda: checked(host)[0] == 0, lambda: checked(host))
        assert "on this tree (run by hand)" in checked(host)[1]
        assert "Ending      checked" in host.inner_os("recap")


SHOWS_ITS_TERMINAL = """#!/bin/sh
[ -t 1 ] && [ -t 2 ] && printf 'Name: ' && read -r name
trap 'echo "now $(stty size <&2)"' WINCH
trap 'printf "\\033[32m7 passed\\033[0m in 0.10s\\n"; exit 0' INT
echo "$name has $(stty size <&2)"
while :; do sleep 0.1; done
"""


@pytest.mark.on("claude-code")
def test_run_passes_the_terminal_through(host):
    set_up(host)
    host.write("project/pytest", SHOWS_ITS_TERMINAL)
    host.interactive = ["sh", "-c", 'trap : INT; "$0" run -- ./pytest; echo "exit $?"; sleep 99', host.binary]
    with opened(host, ready="Name:") as terminal:
        terminal.enter("Jo", then="Jo has 70 120")
        terminal.tmux("resize-window", "-x", "90", "-y", "40")
        terminal.shows("now 40 90")
        terminal.tmux("send-keys", "C-c")
        terminal.shows("exit 0")
        assert "\x1b[32m7 passed" in terminal.screen("-e")
    assert "7 passed on this tree" in checked(host)[1]
