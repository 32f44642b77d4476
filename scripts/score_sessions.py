"""Scores the notices and the endings of whole labelled sessions, for docs/accuracy.md."""

from __future__ import annotations

from itertools import pairwise

from labelled import Data, Json, Session, print_share


def play(data: Data, entry: Json) -> list[Json]:
    """Each turn that ends in an answer, with its labels."""
    session, number, turns = Session(data, entry), 0, []
    labels = {label["turn"]: label for label in entry["labels"]}
    for step, following in pairwise([*data.steps(entry), {"type": "prompt"}]):
        if step["type"] == "prompt":
            number += 1
            session.prompt(step.get("tasks", []))
        elif step["type"] == "tool":
            session.call(step)
        elif following["type"] == "prompt":
            turn = {"is_told": session.stop(step["text"]), "is_random": entry["complete"], **labels.get(number, {})}
            turns.append(turn | {"ending": session.recap()["ending"] if number in labels else None})
    return turns


def main() -> None:
    data = Data.from_arguments(__doc__)
    turns = [turn for entry in data.index for turn in play(data, entry)]
    code = [turn for turn in turns if turn["is_random"] and turn.get("code")]
    others = [turn for turn in turns if turn["is_random"] and not turn.get("code")]
    hard = [turn for turn in turns if not turn["is_random"] and turn.get("notice") == "unwanted"]
    print_share("Turns that change code, with a notice", [turn["is_told"] for turn in code])
    print_share("Of those notices, wanted", [turn["notice"] == "wanted" for turn in code if turn["is_told"]])
    print_share("Other turns with a notice", [turn["is_told"] for turn in others])
    print_share("Wanted notices given", [turn["is_told"] for turn in turns if turn.get("notice") == "wanted"])
    print_share("Hard cases with an unwanted notice", [turn["is_told"] for turn in hard])
    fine, failing = ([turn["ending"] for turn in turns if turn.get("failing") is it] for it in (False, True))
    print_share("Not failing, called `failing`", [ending == "failing" for ending in fine])
    print_share("Failing, called `checked`", [ending == "checked" for ending in failing])


if __name__ == "__main__":
    main()
