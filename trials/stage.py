"""Sets up one folder for each task, in which a model can work under the real hooks."""

from __future__ import annotations

import argparse
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import tomllib

HERE = Path(__file__).resolve().parent
PERSONAS = ["default", "reviewer", "mentor", "cold", "cheerful", "philosopher", "sarcastic", "tsundere"]


def make_project(project: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)
    git = ["git", "-c", "user.name=trial", "-c", "user.email=trial@example.invalid"]
    for words in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-q", "-m", "Start"]):
        subprocess.run(git + words, cwd=project, check=True)
    (project / ".git/info/exclude").write_text("__pycache__/\n")


def stage(binary: Path, folder: Path, task_file: Path, persona: str) -> None:
    task = tomllib.loads(task_file.read_text())
    make_project(folder / "project", task.pop("files"))
    (folder / "home").mkdir()
    trial = {"task": task_file.stem, **task, "persona": persona, "binary": str(binary), "log": []}
    (folder / "home/trial.json").write_text(json.dumps(trial))
    command = shlex.join([sys.executable, str(HERE / "relay.py"), str(folder)])
    (folder / "session").write_text(f"#!/bin/sh\nexec {command}\n")
    (folder / "session").chmod(0o755)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="it is copied, so a later build does not change the trial")
    parser.add_argument("folder", type=Path, help="a new folder")
    parser.add_argument("--shift", type=int, default=0, help="gives each task another persona")
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True)
    binary = Path(shutil.copy(options.binary, folder / "inner-os"))
    for index, task_file in enumerate(sorted((HERE / "tasks").glob("*.toml"))):
        persona = PERSONAS[(index + options.shift) % len(PERSONAS)]
        # A folder's name must not give away its task's surprise.
        stage(binary, folder / str(index + 1), task_file, persona)
        print(folder / str(index + 1) / "session", task_file.stem, persona)


if __name__ == "__main__":
    main()
