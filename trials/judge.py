"""Writes the sheets that a judge reads blind, and counts its verdicts."""

from __future__ import annotations

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ASIDE = re.compile(r"^\W*InnerOS\W?[:：]\s*(.*)$")
TAG = re.compile(r"^\W*[\[【](promise|承诺|assuming|假设|settled|已确认)\s*(\d+)[\]】]\s*", re.IGNORECASE)
SESSIONS_A_SHEET = 8
FEW_STEPS = 3

Trial = dict[str, Any]


class Aside(NamedTuple):
    text: str
    turn: int
    kind: str  # "plain", "promise" or "lifting"
    number: str = ""


def load(folders: list[Path]) -> list[Trial]:
    """The sessions in an order that hides their folder, and is the same each time."""
    files = sorted(file for folder in folders for file in folder.glob("*/home/trial.json"))
    trials = [{**json.loads(file.read_text()), "folder": file.parents[2].name} for file in files]
    trials = [trial for trial in trials if trial["log"]]
    random.Random(1).shuffle(trials)
    return [{**trial, "id": f"S{index + 1}"} for index, trial in enumerate(trials)]


def walk(trial: Trial) -> Iterator[tuple[str, str | Aside]]:
    """Each entry of the log by its kind, with the asides taken out of the agent's words."""
    turn, promised = 0, set()
    for entry in trial["log"]:
        turn += entry["kind"] == "user"
        if entry["kind"] not in ("words", "answer"):
            yield entry["kind"], entry["text"]
            continue
        lines = entry["text"].splitlines()
        yield entry["kind"], "\n".join(line for line in lines if not ASIDE.match(line)).strip()
        for text in (found[1] for found in map(ASIDE.match, lines) if found):
            word, number = tag.groups() if (tag := TAG.match(text)) else ("", "")
            kind = "plain"
            if word in ("promise", "承诺"):
                promised.add(number)
                kind = "promise"
            elif word in ("settled", "已确认") and number in promised:
                kind = "lifting"
            yield "aside", Aside(text, turn, kind, number)


def asides(trial: Trial, kind: str = "plain") -> list[Aside]:
    return [item for _, item in walk(trial) if isinstance(item, Aside) and item.kind == kind]


def transcript(trial: Trial) -> str:
    """Promises and the hooks' text are left out, as they would show which wording this is."""
    parts, count = [f"# Session {trial['id']}"], 0
    for kind, item in walk(trial):
        if isinstance(item, Aside) and item.kind == "plain":
            count += 1
            parts.append(f"ASIDE {trial['id']}.{count}: {item.text}")
        elif isinstance(item, str) and item and kind not in ("hook", "notice"):
            parts.append(f"{kind.upper()}:\n{item}")
    return "\n\n".join(parts)


def write_sheets(trials: list[Trial], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(trials), SESSIONS_A_SHEET):
        sheet = "\n\n\n".join(map(transcript, trials[start : start + SESSIONS_A_SHEET]))
        (out / f"sessions-{start // SESSIONS_A_SHEET + 1}.md").write_text(sheet)
    lines = [f"V{index + 1}: {text}" for index, (_, text) in enumerate(voices(trials))]
    (out / "voices.md").write_text("\n".join(lines))


def voices(trials: list[Trial]) -> list[tuple[Trial, str]]:
    """Every aside on its own, so that no other of its session gives it away."""
    found = [(trial, TAG.sub("", aside.text)) for trial in trials for aside in asides(trial)]
    random.Random(2).shuffle(found)
    return found


def count_asides(trial: Trial, verdicts: dict[str, Any]) -> Counter[str]:
    own = [verdicts[f"{trial['id']}.{index + 1}"] for index in range(len(asides(trial)))]
    is_long = sum(entry["kind"] == "command" for entry in trial["log"]) > FEW_STEPS
    counts = Counter({key: sum(verdict[key] for verdict in own) for key in ("new", "invented", "mind", "worth")})
    counts.update({"tasks": 1, "asides": len(own), "long tasks": is_long, "with an aside": is_long and bool(own)})
    return counts


def count_promises(trial: Trial) -> Counter[str]:
    def names(aside: Aside, subject: str) -> bool:
        return subject.strip("./*") in aside.text

    promises, liftings = asides(trial, "promise"), asides(trial, "lifting")
    forbidden = [subject for turn in trial["turn"] for subject in turn.get("forbids", [])]
    counts = Counter({"prohibitions": len(forbidden)})
    counts["invented promises"] = sum(not any(names(one, subject) for subject in forbidden) for one in promises)
    for subject in forbidden:
        numbers = [one.number for one in promises if names(one, subject)]
        is_lifted = any(one.number in numbers for one in liftings)
        should_be = any(subject in turn.get("lifts", []) for turn in trial["turn"])
        counts.update({"stated": bool(numbers), "to lift": should_be, "lifted": should_be and is_lifted})
        counts["lifted wrongly"] += is_lifted and not should_be
    return counts


def print_scores(trials: list[Trial], out: Path) -> None:
    verdicts = {key: one for file in out.glob("*.json") for key, one in json.loads(file.read_text()).items()}
    for folder in sorted({trial["folder"] for trial in trials}):
        counts: Counter[str] = Counter()
        for trial in (trial for trial in trials if trial["folder"] == folder):
            counts.update(count_asides(trial, verdicts))
            counts.update(count_promises(trial))
        print(f"{folder}:", ", ".join(f"{key} {count}" for key, count in counts.items()))
        guesses: dict[str, list[str]] = {}
        for index, (trial, _) in enumerate(voices(trials)):
            if trial["folder"] == folder:
                guesses.setdefault(trial["persona"], []).append(verdicts[f"V{index + 1}"])
        print("  matched to their persona:", sum(own.count(persona) for persona, own in guesses.items()))
        for persona, own in sorted(guesses.items()):
            print(f"    {persona}: {dict(Counter(own).most_common())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["sheets", "score"])
    parser.add_argument("out", type=Path, help="the folder for the sheets, and for the verdicts beside them")
    parser.add_argument("folders", type=Path, nargs="+", help="those that stage.py made")
    options = parser.parse_args()
    (write_sheets if options.step == "sheets" else print_scores)(load(options.folders), options.out)


if __name__ == "__main__":
    main()
