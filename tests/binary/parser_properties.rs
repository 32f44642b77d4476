//! Seeded trials of the parsers: runners' output, PowerShell, rules and transcripts.

use fastrand::Rng;
use inner_os::internals::{
    Family, Hook, Machine, NOWHERE, Story, host_named, replay_journal, run_hook, shell_tool,
};

use crate::home::*;

/// Cuts, doubles or overwrites a few stretches.
fn mangled(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.usize(..40));
        let with = match random.u8(..3) {
            0 => Vec::new(),
            1 => bytes[start..end].repeat(2),
            _ => vec![random.u8(..)],
        };
        bytes.splice(start..end, with);
    }
    bytes
}

fn files_in(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    let walk = walkdir::WalkDir::new(repository().join(folder)).sort_by_file_name();
    let paths = walk.into_iter().flatten().map(walkdir::DirEntry::into_path);
    let wanted = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    let files: Vec<_> = wanted.map(|path| std::fs::read(path).unwrap()).collect();
    assert!(!files.is_empty());
    files
}

fn reply(machine: &Machine, hook: Hook, payload: &Value) -> Value {
    run_hook(machine, host_named("claude-code").unwrap(), hook, payload).parse().unwrap()
}

#[test]
fn whatever_a_check_prints_a_visible_exit_code_of_1_is_never_a_pass() {
    let mut random = Rng::with_seed(1);
    let home = Home::new();
    let machine = Machine::new(home.root.clone(), home.path("project"), vec![]);
    let samples = crate::runners::recordings();
    let outputs: Vec<_> = samples.iter().map(|sample| sample.output.as_bytes()).collect();
    for output in &outputs {
        let error = format!("Exit code 1\n{}", text(&mangled(output, &mut random)));
        let payload = home.session("s").payload(with(bash("make test"), json!({"error": error})));
        reply(&machine, Hook::PostToolFailure, &payload);
    }
    let verdicts = home.column("tool", "verdict");
    assert!(verdicts.len() == outputs.len() && !verdicts.contains(&"passed".into()));
}

#[test]
fn any_powershell_line_gives_a_short_printable_label() {
    let mut random = Rng::with_seed(2);
    let pieces = [
        "Get-Content",
        "Set-Content",
        " ",
        "& ",
        ".\\gradlew test",
        "$null",
        "@'\n",
        "\n'@",
        "`",
        "\"",
        "'",
        "{",
        "}",
        "(",
        ")",
        ";",
        "|",
        ">",
        "2>&1",
        "$env:A=",
        "测",
        "\n",
        "cmd /c ",
    ];
    for _ in 0..5000 {
        let count = random.usize(..20);
        let line: String = (0..count).map(|_| random.choice(pieces).unwrap()).collect();
        let label = shell_tool("PowerShell", &line).label;
        assert!(label.chars().count() <= 80 && !label.contains(char::is_control), "{line:?}");
    }
}

#[test]
fn a_damaged_rule_costs_none_of_the_rules_before_it() {
    let mut random = Rng::with_seed(3);
    let home = Home::new();
    let machine = Machine::new(NOWHERE.into(), home.path("project"), vec![]);
    let sound = "[[rule]]\ncommand = \"npm install\"\naction = \"deny\"\n\n[[rule]]\n";
    let other = b"path = \"db/**\"\naction = \"ask\"\nsay = \"Ask me.\"\n";
    for _ in 0..300 {
        let damaged = text(&mangled(other, &mut random)).replace('\0', "");
        home.write("project/.inner-os.toml", format!("{sound}{damaged}"));
        let reply = reply(&machine, Hook::PreTool, &bash("npm install"));
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny", "{damaged:?}");
    }
}

#[test]
fn a_doubled_transcript_has_the_same_steps_and_a_cut_or_a_damaged_row_adds_at_most_one() {
    let mut random = Rng::with_seed(4);
    let home = Home::new();
    let machine = Machine::new(NOWHERE.into(), NOWHERE.into(), vec![]);
    let steps = |bytes: &[u8]| {
        let family = Family::of(&home.write("t.jsonl", bytes)).ok()?;
        let (journal, _) = replay_journal(&machine, &family).ok()?;
        Some(Story::of(journal.records()).steps)
    };
    let mut read = 0;
    for whole in files_in("tests/fixtures/payloads", "jsonl") {
        let Some(expected) = steps(&whole) else { continue };
        read += 1;
        assert_eq!(steps(&whole.repeat(2)), Some(expected));
        let rows: Vec<_> = whole.split_inclusive(|byte| *byte == b'\n').collect();
        // Up to its first step, a file may be refused as having no session in it.
        let has_step =
            |count: &usize| steps(&rows[..*count].concat()).is_some_and(|steps| steps > 0);
        let Some(first_step) = (1..=rows.len()).find(has_step) else { continue };
        let start = rows[..first_step].concat().len();
        for _ in 0..100 / FEWER_ROUNDS {
            let cut = &whole[..random.usize(start..=whole.len())];
            // The call that is open at the cut counts, though its answer may have made it no step.
            assert!((1..=expected + 1).contains(&steps(cut).unwrap()));

            let at = random.usize(first_step.min(rows.len() - 1)..rows.len());
            let damaged = mangled(rows[at].trim_ascii_end(), &mut random);
            let text = [&rows[..at], &[&damaged[..], b"\n"], &rows[at + 1..]].concat().concat();
            // A call whose id is damaged no longer pairs with its result, and may count beside it.
            assert!(steps(&text).unwrap().abs_diff(expected) <= 1, "row {at}");
        }
    }
    assert!(read >= 4);
}
