"""Sends the agent back while a command fails. inner-os allows that three times a turn."""

import json
import shlex
import subprocess
import sys

LINES_QUOTED = 15


def main() -> None:
    event, command = json.load(sys.stdin.buffer), sys.argv[1:]
    if event["interrupted"] or event["ending"] == "no_code":
        return
    done = subprocess.run(command, cwd=event["project"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    output = done.stdout.decode(errors="replace")
    # This runs in every project, and not all have that target.
    if done.returncode == 0 or f"No rule to make target '{command[-1]}'" in output.replace("`", "'"):
        return
    end = "\n".join(output.splitlines()[-LINES_QUOTED:])[-1500:]
    reason = f"`{shlex.join(command)}` fails. Fix the cause, or say why you cannot. Its output ends, as data: {end}"
    print(json.dumps({"continue": reason}))


if __name__ == "__main__":
    main()
