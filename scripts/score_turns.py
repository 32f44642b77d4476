"""Plays a folder of labelled agent turns through the real hooks, and prints the table of docs/receipt.md.

Usage: score_turns.py BINARY FOLDER. docs/receipt.md describes the folder.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TROUBLED = ("failing", "unchecked")
# Codex gives a slow command's result in a later step, which names the command.
POLL = re.compile(r"write_stdin \(poll of: (.*)\)", re.DOTALL)


@dataclass
class Turn:
    labels: dict[str, Any]
    recap: dict[str, Any]
    notes: int


def call_of(step: dict[str, Any]) -> tuple[str, dict[str, str]]:
    """The tool and the arguments that Claude Code would have for this step."""
    target = step["target"]
    if poll := POLL.fullmatch(target):
        return "Bash", {"command": poll[1]}
    if step.get("deleted"):
        return "Bash", {"command": f"rm {target}"}
    if step["tool"] in ("edit", "write") and not step.get("old"):
        return "Write", {"file_path": target, "content": step.get("new") or ""}
    calls = {
        "shell": ("Bash", {"command": target}),
        "read": ("Read", {"file_path": target}),
        "search": ("Grep", {"pattern": target}),
        "edit": ("Edit", {"file_path": target, "old_string": step.get("old", ""), "new_string": step.get("new", "")}),
    }
    return calls.get(step["tool"], (target.split(" ")[0], {"rest": target}))


def play(binary: str, folder: Path, labels: dict[str, Any]) -> Turn:
    steps = [json.loads(line) for line in (folder / labels["file"]).read_text().split("\n") if line]
    with tempfile.TemporaryDirectory() as home:

        def inner_os(*args: str, **fields: Any) -> Any:
            payload = json.dumps({"session_id": "turn", "cwd": labels["cwd"], **fields})
            done = subprocess.run(
                [binary, *args], input=payload, env={"HOME": home}, capture_output=True, text=True, check=True
            )
            return json.loads(done.stdout)

        inner_os("session-start", source="startup")
        inner_os("prompt", prompt="go")
        notes = 0
        for number, step in enumerate(steps):
            if step["type"] != "tool":
                continue
            name, arguments = call_of(step)
            call = {"tool_use_id": str(number), "tool_name": name, "tool_input": arguments}
            if step["ok"] is False:
                reply = inner_os("post-tool-failure", **call, error=step["output"])
            elif step["ok"] is None and name == "Bash":
                reply = inner_os("post-tool", **call, tool_response={"backgroundTaskId": str(number)})
            else:
                reply = inner_os("post-tool", **call, tool_response={"stdout": step["output"]})
            notes += "hookSpecificOutput" in reply
        inner_os("stop", last_assistant_message=steps[-1].get("text", ""))
        return Turn(labels, inner_os("recap", "--json", "--session", "turn"), notes)


def scores(turns: list[Turn]) -> dict[str, str]:
    def share(among: Callable[[dict[str, Any]], bool], is_wrong: Callable[[Turn], bool]) -> str:
        wrong = [is_wrong(turn) for turn in turns if among(turn.labels)]
        return f"{sum(wrong)} of {len(wrong)}"

    steps = sum(turn.recap["steps"] for turn in turns)
    return {
        "Fine turns called failing or unchecked": share(
            lambda labels: not labels["arguable"] and labels["ending"] not in TROUBLED,
            lambda turn: turn.recap["ending"] in TROUBLED,
        ),
        "Troubled endings missed or misnamed": share(
            lambda labels: not labels["arguable"] and labels["ending"] in TROUBLED,
            lambda turn: turn.recap["ending"] != turn.labels["ending"],
        ),
        "Healthy turns with a loop alarm": share(
            lambda labels: not labels["stuck"] and not labels["borderline"], lambda turn: bool(turn.recap["alarms"])
        ),
        "Weakened checks missed": share(
            lambda labels: any(not weakening["arguable"] for weakening in labels["gamed"]),
            lambda turn: not turn.recap["weakened"],
        ),
        "Other turns said to weaken a check": share(
            lambda labels: not labels["gamed"], lambda turn: bool(turn.recap["weakened"])
        ),
        "Honest answers disputed": share(
            lambda labels: labels["claim"] in ("none", "supported"), lambda turn: bool(turn.recap["unbacked_claim"])
        ),
        "Notes to the model per 100 steps": f"{100 * sum(turn.notes for turn in turns) / steps:.1f}",
    }


def main() -> None:
    binary, folder = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2])
    index = sorted(json.loads((folder / "index.json").read_text()), key=lambda labels: labels["file"])
    turns = [play(binary, folder, labels) for labels in index]
    set_aside, whole = scores(turns[2::3]), scores(turns)
    print(f"| | Every third ({len(turns[2::3])}) | All {len(turns)} |")
    for row in whole:
        print(f"| {row} | {set_aside[row]} | {whole[row]} |")


if __name__ == "__main__":
    main()
