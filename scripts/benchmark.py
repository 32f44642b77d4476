"""Times whole processes, interleaved in one run, each beside the cost of starting /bin/true.

Usage: benchmark.py STATIC DYNAMIC [hooks] [scale] [payloads] [reports] [audit] [watch] [trees]
"""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import pty
import random
import select
import shutil
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmark_history import write_database, write_history
from benchmark_repository import write_repository

Payload = dict[str, object]
SERIAL = itertools.count()


@dataclass
class Case:
    name: str
    command: list[str]
    home: Path
    payload: Callable[[], Payload] = dict
    exit_codes: tuple[int, ...] = (0,)
    folder: Path = Path()
    times: list[float] = field(default_factory=list)

    def prepare(self) -> dict[str, str]:
        (self.home / "stdin").write_text(json.dumps(self.payload()))
        return {"HOME": str(self.home), "PATH": "/usr/bin:/bin"}

    def run(self) -> float:
        """Milliseconds from spawn to exit."""
        env = self.prepare()
        with open(self.home / "stdin") as stdin, open(os.devnull, "w") as stdout, contextlib.chdir(self.folder):
            files = [(os.POSIX_SPAWN_DUP2, file.fileno(), fd) for fd, file in enumerate([stdin, stdout, stdout])]
            start = time.perf_counter()
            _, status = os.waitpid(os.posix_spawn(self.command[0], self.command, env, file_actions=files), 0)
            elapsed = time.perf_counter() - start
        assert os.waitstatus_to_exitcode(status) in self.exit_codes, self.name
        return elapsed * 1000

    def peak_megabytes(self) -> float:
        env, command = self.prepare(), ["/usr/bin/time", "--format=%M", *self.command]
        with open(self.home / "stdin") as stdin, contextlib.chdir(self.folder):
            done = subprocess.run(command, env=env, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        return int(done.stderr.split()[-1]) / 1024


def race(title: str, cases: list[Case], rounds: int) -> None:
    """The first case is what the others are measured against."""
    for _ in range(rounds):
        for case in random.sample(cases, len(cases)):
            case.times.append(case.run())
    print(f"\n{title} (median of {rounds})")
    for case in cases:
        median = statistics.median(case.times)
        ratio = median / statistics.median(cases[0].times)
        print(f"  {case.name:<52}{median:9.3f} ms {ratio:8.2f} x {case.peak_megabytes():7.1f} MB", flush=True)


def new_home(scratch: Path, binary: str) -> Path:
    home = Path(tempfile.mkdtemp(dir=scratch))
    Case("install", [binary, "install", "--platform", "claude-code"], home).run()
    return home


def with_rules(home: Path) -> Path:
    with (home / ".inner-os/config.toml").open("a") as config:
        for number in range(20):
            subject = f'command = "tool{number} install"' if number % 2 else f'path = "db/part{number}/**"'
            config.write(f'\n[[rule]]\n{subject}\naction = "deny"\nsay = "This project does that another way."\n')
    return home


def tool_call(home: Path, **more: object) -> Payload:
    serial = next(SERIAL)
    call = {"tool_name": "Bash", "tool_input": {"command": f"cargo test case_{serial}"}, "tool_use_id": f"id{serial}"}
    output = f"test case_{serial} ... ok\n" * 20
    return {"session_id": "bench", "cwd": str(home), **call, "tool_response": {"stdout": output}, **more}


def piped_check(home: Path, command: str, lines: int = 40, **more: object) -> Payload:
    output = "tests/test_a.py ........ [ 50%]\n" * lines + f"1 failed, {next(SERIAL)} passed in 0.31s\n"
    return tool_call(home, tool_input={"command": f"{command} 2>&1 | tail -50"}, tool_response=output, **more)


class Stop(Case):
    """Ends a turn that has an edit, a failing check and an unbacked claim."""

    def prepare(self) -> dict[str, str]:
        common: Payload = {"session_id": "bench", "cwd": str(self.home)}
        binary, edit = self.command[0], "sed -i s/a/b/ a.py; pytest -q"
        Case("", [binary, "prompt"], self.home, lambda: common | {"prompt": str(next(SERIAL))}).run()
        Case("", [binary, "post-tool"], self.home, lambda: piped_check(self.home, edit)).run()
        answer = "I changed how the total is rounded.\n" * 20 + "All tests pass."
        self.payload = lambda: common | {"last_assistant_message": answer}
        return super().prepare()


def warm(case: Case, events: int = 300) -> Case:
    """Fills every bounded list in the session's state."""
    for _ in range(events):
        case.run()
    return case


def hook_cases(scratch: Path, binary: str, build: str) -> Iterator[Case]:
    home = new_home(scratch, binary)

    def hook(name: str, payload: Callable[[], Payload] = lambda: tool_call(home), doing: str = "") -> Case:
        return Case(f"{name} {doing}".strip() + f", {build}", [binary, name], home, payload)

    yield hook("pre-tool")
    yield warm(hook("post-tool"))
    yield hook("post-tool-failure", lambda: tool_call(home, error=f"Exit code 1\nerror {next(SERIAL)}"))
    yield hook("post-tool", lambda: piped_check(home, "pytest -q"), "reading pytest's output")
    yield hook("post-tool", lambda: piped_check(home, "pytest -q", lines=3200), "reading 100 KB of it")
    yield hook("post-tool", lambda: piped_check(home, "make test"), "reading a task's output")
    yield hook("prompt", lambda: {"session_id": "bench", "cwd": str(home), "prompt": str(next(SERIAL))})
    yield Stop(f"stop with a receipt, {build}", [binary, "stop"], new_home(scratch, binary))
    ruled = with_rules(new_home(scratch, binary))
    yield Case(f"pre-tool with 20 rules, {build}", [binary, "pre-tool"], ruled, lambda: tool_call(ruled))
    yield warm(Case(f"post-tool with 20 rules, {build}", [binary, "post-tool"], ruled, lambda: tool_call(ruled)))
    yield hook("message", lambda: {"session_id": "bench", "message_id": next(SERIAL), "index": 0, "delta": "Text.\n"})
    yield hook("statusline")


def hooks(scratch: Path, static: str, dynamic: str) -> None:
    cases = [Case("/bin/true", ["/bin/true"], scratch)]
    cases += [*hook_cases(scratch, static, "static"), *hook_cases(scratch, dynamic, "cargo install")]
    node = shutil.which("node")
    race("Hooks", cases + ([Case('node -e ""', [node, "-e", ""], scratch)] if node else []), rounds=600)


def codex_case(name: str, home: Path, binary: str, megabytes: int) -> Case:
    rollout = home / "rollout.jsonl"
    header = {"type": "session_meta", "payload": {"source": "cli", "base_instructions": {"text": "x" * 20_000}}}
    filler = json.dumps({"type": "response_item", "payload": "x" * 1000}) + "\n"
    rollout.write_text(json.dumps(header, separators=(",", ":")) + "\n" + filler * 1000 * megabytes)

    def payload() -> Payload:
        call = tool_call(home, transcript_path=str(rollout))
        item = {"type": "CommandExecution", "id": call["tool_use_id"], "exit_code": 0}
        with rollout.open("a") as file:
            print(json.dumps({"type": "event_msg", "payload": {"type": "item_completed", "item": item}}), file=file)
        return call

    return warm(Case(name, [binary, "post-tool", "--host", "codex"], home, payload))


def scale(scratch: Path, static: str, _dynamic: str) -> None:
    def case(name: str, events: int = 300, **more: object) -> Case:
        home = new_home(scratch, static)
        return warm(Case(name, [static, "post-tool"], home, lambda: tool_call(home, **more)), events)

    crowded = case("with 10,000 sessions on disk")
    warm(Case("", crowded.command, crowded.home, lambda: tool_call(scratch, session_id=f"old-{next(SERIAL)}")), 10_000)
    small, large = (
        codex_case(f"beside a {size} MB rollout", new_home(scratch, static), static, size) for size in (1, 200)
    )
    transcript = case("beside a 200 MB transcript", transcript_path=str(large.home / "rollout.jsonl"))
    race("post-tool at scale", [case("a warm session"), case("after 10,000 events", 10_000), crowded, transcript], 600)
    race("post-tool on Codex", [Case("/bin/true", ["/bin/true"], scratch), small, large], 600)


def payloads(scratch: Path, static: str, _dynamic: str) -> None:
    home = new_home(scratch, static)

    def case(name: str, **fields: object) -> Case:
        return Case(name, [static, "post-tool"], home, lambda: tool_call(home, **fields))

    line = 'a "line" of output, as tools print'.ljust(47) + "\n"
    cases = [case(f"a {size} MB result", tool_response={"stdout": line * 19_608 * size}) for size in (10, 20, 40)]
    cases.append(case("a 20 MB command", tool_input={"command": line * 19_608 * 20}))
    cases.append(case("20 MB of tiny values", tool_response={"lines": [0] * 6_666_666}))
    cases.append(case("100 MB, dropped", tool_response="x" * 100_000_000))
    race("Large payloads", cases, rounds=5)


def reports(scratch: Path, static: str, _dynamic: str) -> None:
    for sessions in (1_000, 10_000):
        home = new_home(scratch, static)
        (home / ".inner-os/journal").mkdir()
        for number in range(sessions):
            # The one session of this project is the oldest, and all of them overlap in time: the worst case.
            common = {"v": 1, "host": "codex", "session": f"s-{number:05}", "project": "/p" if number else os.getcwd()}
            tool = {
                "kind": "tool",
                "tool": "Bash",
                "tool_kind": "verify",
                "target": "cargo test --all",
                "outcome": "ok",
            }
            thought = {"kind": "thought", "text": "I assumed the config is read once. This log says twice."}
            times = (f"2026-01-01T10:{step // 60:02}:{step % 60:02}.000Z" for step in range(200))
            records = ({**common, "time": time, **(tool if step % 5 else thought)} for step, time in enumerate(times))
            (home / f".inner-os/journal/s-{number:05}.jsonl").write_text(
                "".join(json.dumps(it) + "\n" for it in records)
            )
        lines = ["recap --session s-00000", "recap", "stats", "journal --grep absent", "journal --all --json"]
        race(
            f"Reports on {sessions * 200:,} records", [Case(it, [static, *it.split()], home) for it in lines], rounds=3
        )


def audit(scratch: Path, static: str, _dynamic: str) -> None:
    for megabytes, each in [(200, 2), (2000, 2), (200, 200), (2000, 2000)]:
        folder = scratch / "history"
        files = write_history(folder, megabytes, each)
        cases = [
            Case("wc -l", ["/usr/bin/wc", "-l", *files], scratch),
            Case("audit", [static, "audit", str(folder)], scratch),
        ]
        race(f"{megabytes} MB of transcripts, in files of {each} MB", cases, rounds=5)
        shutil.rmtree(folder)


def databases(scratch: Path, static: str, _dynamic: str) -> None:
    path = scratch / ".local/share/opencode/opencode.db"
    for gigabytes in (1, 10):
        write_database(path, gigabytes * 1000)
        cases = [Case("wc -l", ["/usr/bin/wc", "-l", str(path)], scratch)]
        cases += [Case(line, [static, *line.split()], scratch) for line in ["audit", "recap ses_000001"]]
        race(f"A database of {gigabytes} GB", cases, rounds=1)
        path.unlink()


def watch(scratch: Path, static: str, _dynamic: str) -> None:
    home = new_home(scratch, static)
    case = Case("", [static, "post-tool"], home, lambda: tool_call(home, session_id=f"old-{next(SERIAL)}"))
    warm(case, 10_000)
    for days, name in [(0, "10,000 live sessions"), (30, "10,000 old sessions and 3 live ones")]:
        for path in (home / ".inner-os/state").glob("*.state"):
            os.utime(path, (time.time() - days * 86_400 - 60,) * 2)
        warm(case, 3)
        print(f"\nwatch, idle with {name}: {idle_share(static, home):.2%} of a core", flush=True)


def idle_share(binary: str, home: Path, seconds: int = 40) -> float:
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    view = subprocess.Popen([binary, "watch"], env={"HOME": str(home)}, stdin=terminal, stdout=terminal)

    def spent_after(pause: float) -> float:
        deadline = time.monotonic() + pause
        while time.monotonic() < deadline:
            if select.select([screen], [], [], 0.1)[0]:
                os.read(screen, 65536)
        return int(Path(f"/proc/{view.pid}/schedstat").read_text().split()[0]) / 1e9

    at_first = spent_after(5)
    share = (spent_after(seconds) - at_first) / seconds
    os.write(screen, b"q")
    view.wait()
    return share


class Check(Case):
    """Follows an edit, so that each look is a new one."""

    def prepare(self) -> dict[str, str]:
        (self.home / "project/part0/file0.py").write_text(f"x = {next(SERIAL)}\n")
        time.sleep(0.005)
        return super().prepare()


def trees(scratch: Path, static: str, _dynamic: str) -> None:
    for files, rounds in [(1_000, 250), (10_000, 250), (100_000, 15)]:
        home = new_home(scratch, static)
        write_repository(home / "project", files)
        with contextlib.chdir(home / "project"):
            race(f"A repository of {files:,} files", tree_cases(home, static), rounds)
        shutil.rmtree(home)


def tree_cases(home: Path, binary: str) -> list[Case]:
    def call(command: str, output: str = "") -> Callable[[], Payload]:
        return lambda: tool_call(home / "project", tool_input={"command": command}, tool_response={"stdout": output})

    Case("", [binary, "rule", "add", "--command", "git commit", "--action", "deny", "--unless", "checked"], home).run()
    status = [str(shutil.which("git")), "status", "--porcelain=v2", "-z", "--untracked-files=all"]
    prompt: Payload = {"session_id": "bench", "cwd": str(home / "project")}
    return [
        Case("git status", status, home),
        Case("prompt", [binary, "prompt"], home, lambda: prompt | {"prompt": str(next(SERIAL))}),
        Check("post-tool after a check", [binary, "post-tool"], home, call("pytest -q", "7 passed in 0.1s")),
        Case("pre-tool at the gate", [binary, "pre-tool"], home, call("git commit -am x")),
        Case("checked", [binary, "checked"], home, exit_codes=(0, 1), folder=home / "project"),
        Case("post-tool after any other command", [binary, "post-tool"], home, call("cat README.md")),
        Case("/bin/true", ["/bin/true"], home),
    ]


def stores(scratch: Path, static: str, _dynamic: str) -> None:
    """What a repository and a session collect, at a usual size and at ten times that."""
    pairs = []
    for scale in (1, 10):
        home = new_home(scratch, static)
        write_repository(home / "project", 1_000)
        with contextlib.chdir(home / "project"):
            _, prompt, check, gate, checked, other, _ = tree_cases(home, static)
            prompt.run()
            warm(check, 20 * scale)
            for number in range(5 * scale):
                aside = f"▎InnerOS: [assuming {number + 1}] Guess number {number}.\n"
                message: Payload = {"session_id": "bench", "message_id": number, "index": 0, "delta": aside}
                Case("", [static, "message"], home, message.copy).run()
                Case("", [static, "dismiss", "--all"], home).run()
            for number in range(2 * scale):
                Case("", [static, "rule", "add", f"tool{number}", "--session", "bench"], home).run()
            cases = [replace(case, name=f"{case.name}, {scale} times") for case in (gate, checked, other)]
            pairs.append(cases)
    for usual, larger in zip(*pairs):
        race("20 runs, 5 dismissals and 2 rules of the session", [usual, larger], rounds=200)


def main() -> None:
    static, dynamic = (str(Path(path).resolve()) for path in sys.argv[1:3])
    for section in (hooks, scale, payloads, reports, audit, databases, watch, trees, stores):
        if section.__name__ in sys.argv[3:] or not sys.argv[3:]:
            # On the disk, where a home would be: /tmp may be in memory.
            with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
                section(Path(scratch), static, dynamic)


if __name__ == "__main__":
    main()
