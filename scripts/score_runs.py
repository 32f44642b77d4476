"""Plays a folder of labelled agent runs through the real hooks, and scores the alarms and the score.

Usage: score_runs.py BINARY FOLDER [--alarms].
The folder has an `index.json` (for each run: `file`, `label`, `stuck` ranges, `user_turns`) and a JSON Lines file a run
(for each step: `tool`, `target`, `input_hash`, `ok`, `output`).
Settings in the environment, such as INNER_OS_STUCK_REPEATS, are passed on.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TOOLS = {"read": ("Read", "file_path"), "search": ("Grep", "pattern"), "edit": ("Edit", "file_path")}


@dataclass
class Run:
    labels: dict[str, Any]
    steps: int
    score: float
    alarms: list[tuple[int, str]]


def payload(step: dict[str, Any]) -> dict[str, Any]:
    if step["tool"] == "shell":
        name, arguments = "Bash", {"command": step["target"]}
    else:
        # Only a hash of the other arguments is on record.
        name, key = TOOLS.get(step["tool"], (step["target"], "description"))
        arguments = {key: step["target"], "rest": step["input_hash"]}
    return {"tool_name": name, "tool_input": arguments, "tool_response": step["output"], "error": step["output"]}


def play(binary: str, folder: Path, labels: dict[str, Any]) -> Run:
    with tempfile.TemporaryDirectory() as home:
        settings = {name: value for name, value in os.environ.items() if name.startswith("INNER_OS_STUCK")}

        def inner_os(*args: str, **fields: Any) -> Any:
            stdin, env = json.dumps({"session_id": "run", **fields}), {"HOME": home, **settings}
            done = subprocess.run(
                [binary, *args], input=stdin, env=env, cwd=home, capture_output=True, text=True, check=True
            )
            return json.loads(done.stdout)

        for number, line in enumerate((folder / labels["file"]).read_text().splitlines(), 1):
            if number in labels["user_turns"]:
                inner_os("prompt", prompt=str(number))
            step = json.loads(line)
            inner_os("post-tool-failure" if step["ok"] is False else "post-tool", **payload(step))
        inner_os("stop")
        recap = inner_os("recap", "--json")
        return Run(labels, recap["steps"], recap["score"], [(it["step"], it["rule"]) for it in recap["alarms"]])


def auc(high: list[float], low: list[float]) -> float:
    """The chance that one of `high` is above one of `low`. A tie counts half."""
    return sum((a > b) + (a == b) / 2 for a in high for b in low) / (len(high) * len(low))


def main() -> None:
    binary, folder = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2])
    runs = [play(binary, folder, labels) for labels in json.loads((folder / "index.json").read_text())]
    healthy, stuck = ([run for run in runs if run.labels["label"] == label] for label in ("healthy", "stuck"))
    if "--alarms" in sys.argv:
        for run in runs:
            print(run.labels["label"], run.labels["file"], run.labels["stuck"], run.score, run.alarms)

    caught = [any(a <= step <= b for step, _ in run.alarms) for run in stuck for a, b in run.labels["stuck"]]
    print(f"Stuck ranges caught:  {sum(caught)} of {len(caught)}")
    print(f"Healthy runs with a loop: {sum(bool(run.alarms) for run in healthy)} of {len(healthy)}")
    print(f"Loops per 100 steps: {100 * sum(len(run.alarms) for run in runs) / sum(run.steps for run in runs):.2f}")
    print(f"AUC of the score:     {auc([run.score for run in healthy], [run.score for run in stuck]):.3f}")
    print(f"AUC of length alone:  {auc([run.steps for run in stuck], [run.steps for run in healthy]):.3f}")


if __name__ == "__main__":
    main()
