"""Plays recorded steps through the real hooks, as Claude Code's payloads.

A folder has an `index.json`, and a JSON Lines file for each session or turn, which may be gzipped.

- An entry of the index has `file`, `source_repo`, `agent` and `cwd`.
- For a session, it also has `complete` (drawn at random) and `labels`: `turn`, `code`, `notice` (`wanted`, `unwanted`)
  and `failing`.
- For a turn, it also has `ending`, `arguable`, `gamed` (a list, each with `arguable`) and `claim`.
- A step's `type` is `prompt`, `text` with its `text`, or `tool` with `tool` (`shell`, `read`, `search`, `edit`,
  `write`), `target`, `ok`, `output`, and an edit's `old` and `new`.
"""

from __future__ import annotations

import argparse
import gzip
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# Codex gives a slow command's result in a later step, which names the command.
POLL = re.compile(r"write_stdin \(poll of: (.*)\)", re.DOTALL)
TASK = re.compile(r"Command running in background with ID: ([\w-]+)")


@dataclass
class Data:
    binary: str
    folder: Path
    index: list[Json]

    @staticmethod
    def from_arguments(description: str | None) -> Data:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("binary", type=Path)
        parser.add_argument("folder", type=Path)
        parser.add_argument("--projects", nargs="+", metavar="OWNER/NAME", help="only these values of source_repo")
        given = parser.parse_args()
        index = json.loads((given.folder / "index.json").read_text())
        chosen = [entry for entry in index if not given.projects or entry.get("source_repo") in given.projects]
        return Data(str(given.binary.resolve()), given.folder, chosen)

    def steps(self, entry: Json) -> list[Json]:
        """With each poll as the command that it waits for, once that has ended."""
        content = (self.folder / entry["file"]).read_bytes()
        lines = (gzip.decompress(content) if entry["file"].endswith(".gz") else content).split(b"\n")
        steps: list[Json] = []
        so_far: dict[str, str] = {}
        for step in map(json.loads, filter(None, lines)):
            if poll := POLL.fullmatch(step.get("target", "")):
                step |= {"tool": "shell", "target": poll[1]}
            if entry["agent"] == "Codex" and step.get("tool") == "shell":
                step["output"] = so_far.pop(step["target"], "") + step["output"]
                if step["ok"] is None:
                    so_far[step["target"]] = step["output"]
                    continue
            steps.append(step)
        return steps


class Session:
    def __init__(self, data: Data, entry: Json) -> None:
        self.binary, self.agent = data.binary, entry["agent"]
        self.project = self.folder = entry["cwd"] or "/project"
        self.home = tempfile.TemporaryDirectory()
        self.calls = self.notes = 0
        self.inner_os("session-start", source="startup")

    def inner_os(self, *args: str, **fields: Any) -> Any:
        payload = json.dumps({"session_id": "scored", "cwd": self.folder, **fields})
        env = {"HOME": self.home.name, "CLAUDE_PROJECT_DIR": self.project}
        done = subprocess.run([self.binary, *args], input=payload, env=env, capture_output=True, text=True, check=True)
        return json.loads(done.stdout)

    def prompt(self, tasks: list[Json]) -> None:
        """With tasks, it is the host's report of their ends."""
        reports = [
            f"<task-notification><task-id>{task['id']}</task-id><status>{task['status']}</status>"
            f"<summary>exit code {task['exit']}</summary></task-notification>"
            for task in tasks
        ]
        self.inner_os("prompt", prompt="".join(reports) or f"prompt after {self.calls} calls")

    def call(self, step: Json) -> None:
        self.calls += 1
        self.folder = step.get("cwd", self.folder)
        name, arguments = call_of(step, self.calls)
        call = {"tool_use_id": str(self.calls), "tool_name": name, "tool_input": arguments}
        if step["ok"] is False:
            heading = "Exit code 1\n" if name == "Bash" and self.agent != "Claude Code" else ""
            reply = self.inner_os("post-tool-failure", **call, error=heading + step["output"])
        else:
            task = TASK.match(step["output"])
            response = {"stdout": step["output"], "backgroundTaskId": task and task[1]}
            reply = self.inner_os("post-tool", **call, tool_response=response)
        self.notes += "hookSpecificOutput" in reply

    def stop(self, answer: str) -> bool:
        """Returns whether the user gets a notice."""
        return "systemMessage" in self.inner_os("stop", last_assistant_message=answer)

    def recap(self) -> Any:
        return self.inner_os("recap", "--json", "--session", "scored")


def call_of(step: Json, number: int) -> tuple[str, Json]:
    target = step["target"]
    if step.get("deleted"):
        return "Bash", {"command": f"rm {target}"}
    calls: dict[str, tuple[str, Json]] = {
        "shell": ("Bash", {"command": target}),
        # Which part was read is not on record, so each read counts as another.
        "read": ("Read", {"file_path": target, "offset": number}),
        "search": ("Grep", {"pattern": target}),
        "edit": ("Edit", {"file_path": target, "old_string": step.get("old"), "new_string": step.get("new")}),
        "write": ("Write", {"file_path": target, "content": step.get("new")}),
    }
    return calls.get(step["tool"], (target.split(" ")[0], {"rest": target}))


def print_share(title: str, counted: list[bool]) -> None:
    print(f"| {title} | {sum(counted)} of {len(counted)} |")
