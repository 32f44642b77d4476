"""Hides the exit code of real checks behind a pipe, and scores how they are read, for docs/accuracy.md."""

from __future__ import annotations

import re
from collections import Counter

from labelled import Data, Json, Session, print_share

# Each check of a project counts this often as it passes, and as it fails.
MAX_RUNS = 3


def verdict(data: Data, entry: Json, step: Json) -> str | None:
    session = Session(data, entry)
    session.call(step)
    return next((str(check["verdict"]) for check in reversed(session.recap()["checks"])), None)


def main() -> None:
    data = Data.from_arguments(__doc__)
    runs: Counter[object] = Counter()
    pairs = []
    for entry in data.index:
        for step in data.steps(entry):
            line = step.get("target", "").removesuffix(" 2>&1")
            command = re.sub(r"^cd \S+ && ", "", line)
            if step.get("tool") != "shell" or step["ok"] is None or re.search(r"[|;&<>\n]", command):
                continue
            check = (entry["source_repo"], *command.split()[:3], step["ok"])
            runs[check] += 1
            if runs[check] <= MAX_RUNS and (true := verdict(data, entry, step)) in ("passed", "failed"):
                output = re.sub(r"^(Error: )?Exit code \d+\n", "", step["output"])
                piped = step | {"target": f"{line} 2>&1 | tail -100", "ok": True, "output": output}
                pairs.append((true, verdict(data, entry, piped)))
    print_share("Checks behind a pipe, read rightly", [got == true for true, got in pairs])
    print_share("Checks behind a pipe, read wrongly", [{true, got} == {"passed", "failed"} for true, got in pairs])


if __name__ == "__main__":
    main()
