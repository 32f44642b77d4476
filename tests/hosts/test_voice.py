"""Promises, assumptions, rules on new text and `frequency off`, on each real host."""

import json

from drivers import PROTOCOL
from model import Say
from test_rules import writes

PROMISE = "I won't change `migrations/`."


def test_a_promise_and_an_assumption_go_back_to_the_model(host):
    host.install()
    host.write("project/migrations/0.sql", "")
    asides = f"▎InnerOS: [promise 1] {PROMISE}\n▎InnerOS: [assuming 2] Prices are in cents.\n"
    # Copilot's transcript, which has the asides, lags by a tenth of a second.
    script = [host.runs("sleep 1", asides), host.runs("echo x > migrations/1.sql"), Say("Finished.")]
    assert "runs into what you promised" in host.turn("Leave migrations alone.", *script)[-1]
    [broken, _] = facts(host)
    assert (broken["files"], broken["told"]) == (["migrations/1.sql"], True)

    assert '2 "Prices are in cents."' in host.turn("They are.", Say("▎InnerOS: [settled 1] Lifted."), resume=True)[0]
    assert [fact["kind"] for fact in facts(host)] == ["assumption"]


def facts(host):
    return [fact for fact in json.loads(host.inner_os("recap", "--json"))["facts"] if fact["kind"] != "unchecked"]


def test_with_the_frequency_off_only_a_rule_on_new_text_is_heard(host):
    host.install("--frequency", "off")
    host.inner_os("rule", "add", "--text", r"console\.log", "--path", "*.js", "--say", "Use the logger.")
    script = [writes(host, "a.md", "console.log(1)"), host.runs("false"), writes(host, "a.js", "console.log(1)")]
    requests = host.turn("Go on.", *script, Say("Finished."))
    assert "[inner-os" not in requests[-2] and PROTOCOL not in requests[-1]
    assert "Use the logger." in requests[-1]
