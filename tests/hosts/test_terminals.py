"""The real terminal interfaces, under tmux: a headless run hides it when a host refuses a command."""

import contextlib
import json
import shlex
import socket
import subprocess
import time

import pytest
from drivers import PROTOCOL, add_example_plugin, all_but, needs
from model import Say, strings

# Enough lines to be worth a notice.
LOGIC = "".join(f"step({step})\n" for step in range(12))
WRITE_LOGIC = f"printf {LOGIC!r} > a.py"
READY = {
    "claude-code": "for shortcuts|manual mode",
    "codex": "Ask Codex",
    "opencode": "Ask anything",
    "hermes": "Welcome to Hermes",
    # It is "idle" while it is still connecting, and refuses a prompt then.
    "openclaw": " connected",
    "gemini": "Type your message",
    "copilot": "commands",
    "pi": "scripted",
    "qwen": "Type your message",
}


def eventually(condition, describe, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, describe()
        time.sleep(0.2)


class Terminal:
    def __init__(self, host, name="tmux"):
        needs("the tests in a terminal", "tmux")
        self.host, self.socket = host, host.home / name

    def tmux(self, *args):
        return self.host.call(["tmux", "-u", "-S", self.socket, *args]).stdout

    def screen(self, *flags):
        lines = self.tmux("capture-pane", "-p", "-J", "-S", "-300", *flags).splitlines()
        return "".join(f"{line.rstrip()}\n" for line in lines)

    def shows(self, text):
        eventually(lambda: any(option in self.screen() for option in text.split("|")), self.screen)

    def settles(self):
        """Gives the hooks of what is on the screen time to run."""
        time.sleep(3)

    def enter(self, line, then):
        # Text and Enter in one burst would be taken for a paste.
        time.sleep(1)
        self.tmux("send-keys", "-l", line)
        self.shows(line)
        time.sleep(1)
        self.tmux("send-keys", "Enter")
        self.shows(then)

    def choose(self, option):
        """Moves down a Codex menu to this option, and takes it. A dialog that has just opened drops keys."""

        def move_to_it():
            self.tmux("send-keys", "Down")
            time.sleep(1)
            return f"\u203a {option}" in self.screen()

        eventually(move_to_it, self.screen)
        self.tmux("send-keys", "Enter")

    def ask(self, prompt, *script):
        """Returns the turn's last request."""
        self.host.model.script = [*script, Say(f"▎InnerOS: A thought.\n\nAnswered {prompt[::-1]}", tokens=30_000)]
        self.enter(prompt, then=f"Answered {prompt[::-1]}")
        return strings(self.host.model.steps[-1])


@contextlib.contextmanager
def gateway(host):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    config = host.home / ".openclaw/openclaw.json"
    settings = {"mode": "local", "port": port, "bind": "loopback", "auth": {"mode": "token", "token": "dummy"}}
    config.write_text(json.dumps(json.loads(config.read_text()) | {"gateway": settings}))
    log = host.home / "gateway.log"
    with log.open("w") as output:
        server = subprocess.Popen([host.program, "gateway", "run"], env=host.env, stdout=output, stderr=output)
    try:
        eventually(lambda: "http server listening" in log.read_text(), log.read_text)
        host.interactive = [host.program, "tui"]
        yield
    finally:
        server.terminate()
        server.wait(60)


@contextlib.contextmanager
def opened(host, ready=None):
    del host.env["INNER_OS_HEADLESS"]
    terminal = Terminal(host)
    with gateway(host) if host.name == "openclaw" else contextlib.nullcontext():
        terminal.tmux("new-session", "-d", "-x", "120", "-y", "70", shlex.join(map(str, host.interactive)))
        try:
            terminal.shows(ready or READY[host.name])
            yield terminal
        finally:
            host.call(["tmux", "-S", terminal.socket, "kill-server"], check=False)


def test_commands_in_the_chat_are_answered_with_no_model_request(host):
    host.install()
    name = "inner-os" if host.name == "codex" else "/inner-os"
    with opened(host) as terminal:
        assert terminal.ask("first question").count(PROTOCOL) == 1
        terminal.enter(f"{name} persona use cold", then="persona is now cold")
        assert len(host.model.steps) == 1
        assert "Clipped and exact" in terminal.ask("inner-os is slow, find out why")
        terminal.enter(f"{name} off", then="off for this session")
        terminal.enter(f"{name} status", then="switched off")
        assert len(host.model.steps) == 2
        assert "The user turned the asides off" in terminal.ask("last question")
    assert json.loads(host.inner_os("status", "--json"))["enabled"]
    assert host.thoughts() == ["A thought."] * 2


COMPACT = {
    "hermes": ("/compress", "ompressed"),
    "gemini": ("/compress", "Chat history compressed"),
    "copilot": ("/compact", "Compaction completed"),
    "openclaw": ("/compact", "ompacted"),
    "pi": ("/compact", "Compacted from"),
    "qwen": ("/compress", "Chat history compressed"),
}


@pytest.mark.on(*all_but("claude-code", "codex", "opencode"))
def test_after_a_compaction_by_hand_the_model_has_the_voice_once(host):
    host.install()
    # Enough to be worth compacting, and on Copilot not so much that it does so by itself.
    length = 400 if host.name == "copilot" else 4000
    with opened(host) as terminal:
        for number in range(2):
            terminal.ask(
                f"question {number}", *(host.runs(f"seq {step} {length}", f"Step {step}.") for step in range(6))
            )
        if host.name == "qwen":
            # Its request for a summary takes a step of the script, and must have cost many tokens.
            host.model.script = [Say("<state_snapshot>A summary.</state_snapshot>", tokens=30_000)]
            host.model.side_reply = host.model.script[0]
        elif host.name == "gemini":
            # It asks for these tags, and saves the summary as a message of the user's.
            host.model.side_reply = Say("<state_snapshot>A summary.</state_snapshot>")
        terminal.enter(*COMPACT[host.name])
        request = terminal.ask("and now")
    assert request.count(PROTOCOL) == request.count("Context was compacted after 12 tool calls") == 1
    [saved] = json.loads(host.inner_os("audit", "--json"))["sessions"]
    assert (saved["steps"], saved["turns"]) == (12, 3)


@pytest.mark.on("claude-code")
def test_claude_code_shows_colour_notices_and_the_status_line_and_is_primed_after_clear(host):
    host.inner_os("persona", "use", "tsundere")
    host.install("--statusline")
    with opened(host) as terminal:
        terminal.ask("edit it", Say(calls=[("Write", {"file_path": str(host.project / "a.py"), "content": LOGIC})]))
        terminal.shows("No test, build or lint has passed")
        terminal.shows("▎unchecked · tsundere · focused · A thought.")
        assert "\x1b[35m▎InnerOS: A thought." in terminal.screen("-e")
        terminal.enter("/inner-os persona list", then="* tsundere     Tsundere")
        terminal.enter("/clear", then="▎tsundere · focused\n")
        request = terminal.ask("afresh")
    assert request.count(PROTOCOL) == 1 and "edit it" not in request


@pytest.mark.on(*all_but("claude-code", "codex", "hermes", "openclaw"))
def test_a_notice_is_shown_to_the_user_and_not_to_the_model(host):
    host.install()
    with opened(host) as terminal:
        terminal.ask("edit it", host.runs(WRITE_LOGIC))
        terminal.shows("inner-os: No test, build")
        assert "No test, build" not in terminal.ask("thank you")


@pytest.mark.on("claude-code", "copilot")
def test_a_plugin_can_ask_the_user(host):
    add_example_plugin(host, "ask-before-destroying")
    host.install()
    doomed = host.write("project/doomed/file", "")
    host.model.script = [host.runs("rm -r doomed"), Say("All gone.")]
    with opened(host) as terminal:
        terminal.enter("clean up", then="deletes a folder")
        time.sleep(1)
        assert doomed.exists()
        terminal.tmux("send-keys", "Enter")
        terminal.shows("All gone.")
    assert not doomed.exists()


@pytest.mark.on("codex")
def test_a_newcomer_to_codex_is_asked_for_trust_once(host):
    assert "Trust all and continue" in " ".join(host.inner_os("install", "--all").split())
    with opened(host, ready="Hooks need review") as terminal:
        terminal.choose("2. Trust all and continue")
        terminal.shows(READY["codex"])
        assert PROTOCOL in terminal.ask("edit it", host.runs(WRITE_LOGIC))
        terminal.shows("No test, build or lint has passed")
    host.inner_os("doctor")


@pytest.mark.on("codex")
def test_a_scripted_thread_speaks_once_a_person_resumes_it(host):
    host.install()
    host.env["INNER_OS_HEADLESS"] = "silent"
    assert PROTOCOL not in host.turn("from a script")[0]
    host.interactive += ["resume", host.journal("session")[0]["session"]]
    with opened(host, ready="from a script") as terminal:
        assert terminal.ask("now by hand").count(PROTOCOL) == 1


@pytest.mark.on("claude-code")
def test_an_interrupt_ends_the_turn(host):
    host.install()
    host.model.script = [host.runs("touch started; tail -f started", "Waiting now.")]
    with opened(host) as terminal:
        terminal.enter("wait for it", then="Waiting now.")
        eventually((host.project / "started").exists, terminal.screen)
        terminal.tmux("send-keys", "Escape")
        eventually(lambda: host.journal("turn"), terminal.screen)


@pytest.mark.on(*all_but("hermes", "openclaw"), "oldest-claude-code")
def test_a_privacy_switch_that_cannot_be_read_is_named_on_the_screen(host):
    host.install()
    host.write(".inner-os/config.toml", "journal = False\n")
    with opened(host) as terminal:
        host.model.script = [Say("▎InnerOS: Private.")]
        # One word of the message, since a toast wraps it.
        terminal.enter("hello there", then="boolean")
        terminal.shows("Private.")
    assert not (host.home / ".inner-os/journal").exists()
    (host.home / ".inner-os/errors.log").unlink()


def test_tmux_draws_an_aside_in_its_status_line_as_it_was_typed(home):
    aside = "A #TODO, #[bold] ##[x] #(id) and #{pane_id} ##."
    home.inner_os("stop", stdin=json.dumps({"session_id": "s", "last_assistant_message": f"▎InnerOS: {aside}"}))
    (home.home / "inner-os").symlink_to(home.binary)
    config = home.write("tmux.conf", "set -g status-interval 1\nset -g status-format[0] '#(~/inner-os statusline)'\n")
    # A status line is on no pane, so this tmux runs inside another, which can be read.
    inner = f"env -u TMUX -u TMUX_PANE tmux -u -S {home.home}/inner -f {config} new-session"
    terminal = Terminal(home)
    terminal.tmux("new-session", "-d", "-x", "100", "-y", "10", inner)
    try:
        terminal.shows(aside)
    finally:
        home.call(["tmux", "-S", home.home / "inner", "kill-server"])
