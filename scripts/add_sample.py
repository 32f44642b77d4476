"""Puts a recording into a runner's file, in place of any sample of that name.

Usage: add_sample.py FILE NAME COMMAND EXIT_CODE <OUTPUT. scripts/record-runners calls it.
"""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path

HEADING = "\n[[sample]]\n"
NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]|'''")


def as_toml(output: str) -> str:
    if not NEEDS_ESCAPE.search(output):
        return f"'''\n{output}'''"
    lines = [json.dumps(line, ensure_ascii=False)[1:-1] for line in output.split("\n")]
    return '"""\n' + "\n".join(lines) + '"""'


def main() -> None:
    path, (name, command, code) = Path(sys.argv[1]), sys.argv[2:]
    top, *samples = path.read_text().split(HEADING)
    first_line = f'name = "{name}"\n'
    at = next((index for index, sample in enumerate(samples) if sample.startswith(first_line)), len(samples))
    # What a sample says between its name and its command was written by hand.
    start = samples[at].partition("command = ")[0] if at < len(samples) else first_line
    output = as_toml(sys.stdin.buffer.read().decode())
    samples[at : at + 1] = [f"{start}command = {json.dumps(command)}\nexit = {code}\noutput = {output}\n"]
    path.write_text(HEADING.join([top, *samples]))


if __name__ == "__main__":
    main()
