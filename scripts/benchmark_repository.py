"""Makes up a Git repository for the benchmark."""

from __future__ import annotations

import subprocess
import time
from pathlib import Path

FILES_IN_A_FOLDER = 12
DIRTY_FILES = 10


def write_repository(root: Path, files: int) -> None:
    """On a branch that is one commit ahead of `main`, with a few files changed since."""

    def git(*arguments: str) -> None:
        settings = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "gc.auto=0"]
        env = {"HOME": str(root.parent), "PATH": "/usr/local/bin:/usr/bin:/bin"}
        subprocess.run(["git", *settings, *arguments], cwd=root, env=env, check=True, capture_output=True)

    paths = []
    for number in range(files):
        folder = number // FILES_IN_A_FOLDER
        inner = f"module{folder}/" if folder else ""
        path = root / f"part{folder % 20}/{inner}file{number}.{['py', 'py', 'ts', 'json', 'md'][number % 5]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"value = {number}\n" * 100)
        paths.append(path)
    (root / ".gitignore").write_text("*.pyc\n/build\nnode_modules/\n")
    git("init", "--initial-branch=main")
    git("add", ".")
    git("commit", "-m", "first")
    git("switch", "-c", "work")
    paths[-1].write_text("committed\n")
    git("commit", "-am", "second")
    git("repack", "-ad")
    for path in paths[:DIRTY_FILES]:
        path.write_text("changed\n")
    # Git reads every file that is as young as its index, until it has written that again.
    time.sleep(1.1)
    git("status")
