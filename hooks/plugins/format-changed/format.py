"""Formats the project's files that a call has changed, with whichever formatters are on the PATH."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from pathlib import Path

# For each ending, the first that is installed is used. Prettier runs a project's own JavaScript settings.
FORMATTERS = [
    (".py .pyi", ["ruff", "format", "--quiet"]),
    (".py .pyi", ["black", "--quiet"]),
    (".go", ["gofmt", "-w"]),
    (".rs", ["rustfmt", "--edition", "2024"]),
    (".js .jsx .mjs .ts .tsx .css .json", ["prettier", "--write", "--log-level", "error"]),
]


def formatter_for(file: Path) -> list[str] | None:
    for endings, (program, *args) in FORMATTERS:
        if file.suffix in endings.split() and (found := shutil.which(program)):
            return [found, *args]
    return None


def was_reformatted(file: Path, project: Path) -> bool:
    formatter = formatter_for(file)
    if not formatter or not file.is_file() or not file.resolve().is_relative_to(project):
        return False
    before = file.read_bytes()
    # A file that does not parse yet is left for the tests to report.
    subprocess.run([*formatter, str(file)], cwd=project, capture_output=True, check=False)
    return file.read_bytes() != before


def main() -> None:
    event = json.load(sys.stdin.buffer)
    project = Path(event["project"]).resolve()
    names = [Path(path).name for path in event["tool"]["changed"] if was_reformatted(Path(path), project)]
    if names:
        print(json.dumps({"note": f"formatted {', '.join(names)}. Read a file again before you edit it."}))


if __name__ == "__main__":
    main()
