//! Plays every file in `tests/cases/`.

use std::path::Path;

use serde_json::json;

use crate::app::report::story::Story;
use crate::config::machine::Machine;
use crate::config::voice::wording::Wording;
use crate::engine::scene::Scene;
use crate::engine::sentences;
use crate::model::action::{How, Rewrite};
use crate::model::event::Event;
use crate::model::fact::{Fact, FactKind};
use crate::model::tool::{JobNews, Outcome, Tool, ToolKind};
use crate::shell;
use crate::util::files::list_with_extension;
use crate::util::hash::hash;

/// A line of a case, with the lines that belong to it.
#[derive(Clone, Default)]
struct Step {
    number: usize,
    verb: String,
    text: String,
    output: Vec<String>,
    old: Vec<String>,
    new: Vec<String>,
    /// How a command ended, such as `exit 1`.
    end: String,
}

#[test]
fn every_case_holds() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let (mut faults, mut played) = (Vec::new(), 0);
    for path in list_with_extension(&folder, "txt") {
        for branch in branches(&steps(&std::fs::read_to_string(&path).unwrap())) {
            played += 1;
            faults.extend(play(&branch).iter().map(|fault| format!("{}:{fault}", path.display())));
        }
    }
    faults.dedup();
    assert!(played > 200, "{played}");
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn a_wrong_or_missing_expectation_is_a_fault() {
    let faults = |text| play(&branches(&steps(text))[0]);
    assert_eq!(
        faults("## A\nedit a.py\n= ending checked"),
        ["3: ending is \"unchecked\", not \"checked\""]
    );
    assert_eq!(faults("## A\nedit a.py"), ["2: the case ends with no expectation"]);
}

#[test]
fn a_case_that_is_written_from_a_transcript_shows_the_same_fact() {
    let folder = tempfile::tempdir().unwrap();
    let machine = Machine::new(folder.path().into(), folder.path().into(), Vec::new());
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let row = |kind, block| {
        let message = json!({"content": [block]});
        json!({"type": kind, "sessionId": "s", "cwd": "/work", "message": message})
    };
    let calls = [
        (
            "Edit",
            json!({"file_path": "/work/a.py", "old_string": "OWN", "new_string": "CODE"}),
            "ok",
        ),
        ("Bash", json!({"command": format!("TOKEN={secret} pytest | tail")}), "1 failed in 0.1s"),
    ];
    let mut rows = String::new();
    for (name, input, output) in calls {
        let call = json!({"type": "tool_use", "id": name, "name": name, "input": input});
        let result = json!({"tool_use_id": name, "content": output});
        rows += &format!("{}\n{}\n", row("assistant", call), row("user", result));
    }
    let transcript = folder.path().join("session.jsonl");
    std::fs::write(&transcript, rows).unwrap();

    let case = super::write(&machine, &transcript, &[Fact::new(FactKind::Failing, 0, 1)]).unwrap();
    assert!(
        case.contains("edit a.py\n") && !case.contains(&secret) && !case.contains("CODE"),
        "{case}"
    );
    let faults = play(&branches(&steps(&case))[0]);
    assert!(matches!(&faults[..], [fault] if fault.ends_with("kind failing stands")), "{faults:?}");
}

fn steps(text: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let (verb, text) = line.split_once(' ').unwrap_or((line, ""));
        match (verb, steps.last_mut()) {
            ("" | "#", _) => {}
            (">", Some(last)) => last.text += &format!("\n{text}"),
            ("|", Some(last)) => last.output.push(text.into()),
            ("-", Some(last)) => last.old.push(text.into()),
            ("+", Some(last)) => last.new.push(text.into()),
            ("lines", Some(last)) => {
                let lines = 0..text.parse().unwrap_or(0);
                last.new.extend(lines.map(|line| format!("step({index}, {line})")));
            }
            ("exit" | "running" | "timeout" | "refused", Some(last)) => last.end = line.into(),
            _ => steps.push(Step {
                number: index + 1,
                verb: verb.into(),
                text: text.into(),
                ..Step::default()
            }),
        }
    }
    steps
}

/// Each way through each case: the steps before its first `--`, and then those after one `--`.
fn branches(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut branches = Vec::new();
    for case in steps.split(|step| step.verb == "##").filter(|case| !case.is_empty()) {
        let mut parts = case.split(|step| step.verb == "--");
        let shared = parts.next().unwrap_or_default();
        if shared.len() == case.len() {
            branches.push(case.to_vec());
        }
        branches.extend(parts.map(|own| [shared, own].concat()));
    }
    branches
}

/// Returns what does not hold.
fn play(steps: &[Step]) -> Vec<String> {
    let mut scene = Scene::new().prompted();
    let mut faults = Vec::new();
    for step in steps {
        if step.verb == "=" {
            faults.extend(fault_in(&scene, step).map(|fault| format!("{}: {fault}", step.number)));
        } else {
            scene = take(scene, step);
            faults.extend(disagreement(&scene).map(|fault| format!("{}: {fault}", step.number)));
        }
    }
    if let Some(last) = steps.last().filter(|last| last.verb != "=") {
        faults.push(format!("{}: the case ends with no expectation", last.number));
    }
    faults
}

fn take(scene: Scene, step: &Step) -> Scene {
    let text = step.text.as_str();
    match (step.verb.as_str(), text.split_once(' ')) {
        ("$", _) => scene.sees(Event::ToolFinished(command(step))),
        ("edit" | "write" | "create", _) => scene.sees(Event::ToolFinished(edit(step))),
        ("read", _) => {
            let tool = Tool::new("Read", ToolKind::Read, text, hash(step.number as u64));
            scene.sees(Event::ToolFinished(tool.ended(Outcome::Ok, &step.output.join("\n"))))
        }
        ("job", _) => {
            let news = JobNews::new(text, exit_code(step), &step.output.join("\n"));
            scene.sees(Event::Job(news))
        }
        ("prompt", None) => scene.prompted(),
        ("stop", None) => scene.ends_turn(),
        ("answer", _) => scene.says(text).answers(text),
        ("say", _) => scene.says(text),
        ("in", _) => scene.in_folder(text),
        ("as", None) => scene.by_subagent(text == "subagent"),
        ("set", Some((key, value))) => scene.with(key, value),
        ("project", Some(("check", pattern))) => scene.with_project_check(pattern),
        (verb, _) => panic!("line {}: `{verb} {text}` is no step", step.number),
    }
}

fn command(step: &Step) -> Tool {
    let (tool, output) = (shell::tool("Bash", &step.text), step.output.join("\n"));
    match (step.end.split_once(' ').unwrap_or((&step.end, "")), exit_code(step)) {
        (("running", id), _) => tool.left_running(id, &output),
        (("timeout", _), _) => tool.timed_out(&output),
        (("refused", _), _) => tool.refused(),
        (_, Some(code)) => tool.exited(code, &output),
        (_, None) => tool.ended(Outcome::Unknown, &output),
    }
}

fn exit_code(step: &Step) -> Option<i64> {
    match step.end.strip_prefix("exit ") {
        Some("unknown") => None,
        Some(code) => Some(code.parse().unwrap()),
        None => Some(0),
    }
}

fn edit(step: &Step) -> Tool {
    let (old, new) = (step.old.join("\n"), step.new.join("\n"));
    let mut tool = Tool::new("Edit", ToolKind::Edit, &step.text, hash(step.number as u64));
    let change = &mut tool.actions[0].changes[0];
    if step.verb != "edit" {
        change.is_new = step.verb == "create";
        change.how = How::of_writing(&new);
        change.rewrite = Some(Rewrite::new(None, &new).into());
    } else if !old.is_empty() || !new.is_empty() {
        change.rewrite = Some(Rewrite::new(Some(&old), &new).into());
    }
    tool.ended(Outcome::Ok, "")
}

fn fault_in(scene: &Scene, step: &Step) -> Option<String> {
    let (what, expected) = step.text.split_once(' ').unwrap_or_default();
    let facts = scene.facts();
    let seen = match what {
        "ending" => scene.ending().into(),
        "verdicts" => scene.checks().join(" "),
        "unchecked" => scene.unchecked().join(" "),
        "grounds" => {
            let checks = scene.records().flat_map(|record| &record.checks);
            spaced(checks.filter_map(|check| check.ground))
        }
        "checked_by" => scene.checked_by().join(" "),
        "facts" => spaced(facts.iter().map(|fact| fact.kind)),
        "recap" => sentences::lines(&Wording::built_in(), &facts).join("\n"),
        "weakened" => {
            facts.into_iter().filter_map(|fact| fact.weakening).collect::<Vec<_>>().join(" ")
        }
        "expectations" => spaced(facts.iter().filter_map(|fact| fact.expected)),
        "no" => {
            let stands = facts.iter().any(|fact| <&str>::from(fact.kind) == expected);
            return stands.then(|| format!("a fact of the kind {expected} stands"));
        }
        "refused" | "allowed" => {
            let is_right = scene.refuses(expected) == (what == "refused");
            return (!is_right).then(|| format!("`{expected}` is not {what}"));
        }
        "sent_back" => scene.sendings_back().len().to_string(),
        "alarms" => scene.alarms().join(" "),
        "moods" => scene.moods().join(" "),
        "notice" => scene.last_notice(),
        "note" if scene.notes().last().is_some_and(|note| note.contains(expected)) => return None,
        "note" => scene.notes().last().copied().unwrap_or_default().into(),
        "secret" if scene.stored().contains(expected) => {
            return Some(format!("{expected} is stored"));
        }
        "secret" => return None,
        _ => return Some(format!("`{what}` is nothing that a case can expect")),
    };
    let seen = if seen.is_empty() { "none" } else { &seen };
    (seen != expected).then(|| format!("{what} is {seen:?}, not {expected:?}"))
}

/// After every step, the journal must tell what the state does, and the ending must fit the facts.
fn disagreement(scene: &Scene) -> Option<String> {
    let facts = scene.facts();
    let has = |kind| facts.iter().any(|fact| fact.kind == kind);
    let by_facts = if has(FactKind::Failing) {
        "failing"
    } else if has(FactKind::Unchecked) || has(FactKind::Running) {
        "unchecked"
    } else {
        "fine"
    };
    if by_facts != scene.ending()
        && (by_facts != "fine" || ["failing", "unchecked"].contains(&scene.ending()))
    {
        return Some(format!("the ending is {}, and the facts say {by_facts}", scene.ending()));
    }
    let story = Story::of(scene.records().cloned());
    let told = (<&str>::from(story.ending), story.concerns.receipt);
    let known = (scene.ending(), sentences::lines(&Wording::built_in(), &facts));
    (scene.is_journaled() && told != known)
        .then(|| format!("the journal has {told:?}, and the state {known:?}"))
}

fn spaced(items: impl Iterator<Item = impl Into<&'static str>>) -> String {
    items.map(Into::into).collect::<Vec<_>>().join(" ")
}
