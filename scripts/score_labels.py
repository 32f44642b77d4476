"""Passes the commands of real sessions through the hooks, and counts the words that their labels lose.

Usage: score_labels.py BINARY FILE... Each file is gzip-compressed, with a JSON object a line, of which those
of the form {"type": "tool", "tool": "shell", "target": ...} are read. Each changed label is printed.
Only the words within a label's length count, as the rest of a command was never stored.
"""

from __future__ import annotations

import gzip
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

LABEL_CHARS = 80


def commands(path: Path) -> Iterator[str]:
    for line in filter(None, gzip.decompress(path.read_bytes()).decode().split("\n")):
        step = json.loads(line)
        if step["type"] == "tool" and step["tool"] == "shell":
            yield step["target"]


def label(binary: str, command: str) -> str:
    """As the journal holds it."""
    call = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": ""}}
    with tempfile.TemporaryDirectory() as home:
        payload = json.dumps(call).encode()
        subprocess.run([binary, "post-tool"], input=payload, env={"HOME": home}, capture_output=True, check=True)
        journal = next(Path(home).glob(".inner-os/journal/**/*.jsonl")).read_text()
    records = map(json.loads, filter(None, journal.split("\n")))
    return str(next(record.get("target", "") for record in records if record["kind"] == "tool"))


def words_that_fit(command: str) -> list[str]:
    line = " ".join(command.split())
    return line.split() if len(line) <= LABEL_CHARS else line[: LABEL_CHARS - 1].split()[:-1]


def main() -> None:
    binary = str(Path(sys.argv[1]).resolve())
    labels = changed = words = cut = 0
    for path in sys.argv[2:]:
        for command in commands(Path(path)):
            stored, fitting = label(binary, command), words_that_fit(command)
            lost = sum(word not in stored for word in fitting)
            labels, changed, words, cut = labels + 1, changed + (lost > 0), words + len(fitting), cut + lost
            if lost:
                print(f"{' '.join(command.split())[:120]}\n{stored}\n")
    print(f"labels changed: {changed} of {labels}; words cut: {cut} of {words} ({cut / words:.1%})")


if __name__ == "__main__":
    main()
