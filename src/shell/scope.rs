//! What a check's arguments limit it to: files, a package, or tests of some name.

use super::programs::Program;
use crate::model::action::CheckCommand;
use crate::model::check::CheckKind;
use crate::model::filename;
use crate::util::sh::syntax::Word;
use crate::util::text::{lists, non_empty};

const MAX_TARGETS: usize = 12;
/// Flags whose value picks tests by name.
const PICKING_FLAGS: &str = "-k -m -run -t -g -R -E -e --grep --filter --tests --example \
    --testNamePattern --test-name-pattern -Dtest";
/// Flags whose value leaves tests out.
const DROPPING_FLAGS: &str = "--deselect --ignore --skip -skip --exclude --grep-invert \
    --testPathIgnorePatterns --exclude-tag";
/// Flags whose value is a path, but not of something to check.
const PATH_FLAGS: &str = "-c -o -I -L -r --config --rcfile --rootdir --outdir --outDir --project \
    --require --import --manifest-path --test-dir --cov --junitxml --basetemp --settings -cp -d \
    --config-file --reporter --tsconfig --build";
/// Common flags that take no value. After any other, only a path is taken for a target.
const PLAIN_FLAGS: &str = "-- -q -v -vv -x -s --quiet --verbose --release --lib --workspace \
    --all-features --nocapture --exact --locked --offline --noEmit --run --fix --write -race \
    --check --runInBand --silent --coverage --ci --no-coverage --passWithNoTests";
/// Flags whose value is what to check, even after `=`.
const TARGET_FLAGS: &str = "--testPathPattern --testPathPatterns";
/// With one of these, a tool runs or forbids more than it does by itself.
const WIDENING_FLAGS: &str = "-tags --tags -D -Dwarnings --deny";
/// Flags whose value is the folder that the program runs in.
const FOLDER_FLAGS: &str = "-C --prefix --cwd --dir --directory --project-dir --manifest-path";

/// Reads the arguments that follow a check's name.
pub fn narrow(check: &mut CheckCommand, args: &[Word]) {
    let is_cargo = check.runner == Some("cargo");
    if is_cargo && args.iter().any(|arg| arg == "--doc") {
        add_filter(check, "doc tests");
    }
    check.is_widened = (is_cargo || check.runner == Some("go"))
        && args.iter().any(|arg| lists(WIDENING_FLAGS, arg.split('=').next().unwrap_or(arg)));
    for (flag, value) in flags_and_values(args) {
        if is_cargo && lists("-p --package", flag) {
            check.packages.push(value.into());
        } else if check.runner == Some("tsc") && lists("-p --project -b --build", flag) {
            let folder = if filename::has_extension(value) {
                filename::join(value, "..")
            } else {
                filename::join("", value)
            };
            check.targets.extend(non_empty(folder));
        } else if check.runner == Some("vitest") && flag == "--project" {
            add_filter(check, value);
        } else if value.ends_with(".sln") || value.ends_with(".slnx") {
            // A solution is the whole project.
        } else if take_filter(check, flag, value) || lists(PATH_FLAGS, flag) {
            // It names nothing to check.
        } else if is_cargo && flag.is_empty() && check.kind == CheckKind::Test {
            add_filter(check, value);
        } else if (flag.is_empty()
            || is_path(value)
            || lists(TARGET_FLAGS, flag)
            || (is_cargo && flag == "--test"))
            && !lists("-p", flag)
            && check.targets.len() < MAX_TARGETS
        {
            check.targets.push(value.into());
        }
    }
}

/// Reads the flags of a program that runs tasks, wherever they stand.
pub fn narrow_by_flags(check: &mut CheckCommand, program: &Program) {
    let own_args = program.args.split(|arg| arg == "--").next().unwrap_or_default();
    for (flag, value) in flags_and_values(own_args) {
        // To pnpm, `-w` is the workspace's root.
        let names_package =
            lists("--filter -F --workspace -pl", flag) || (flag == "-w" && program.name == "npm");
        if names_package && !value.contains('*') {
            check
                .packages
                .extend(value.split(',').map(|name| name.trim_matches(['.', '^']).into()));
            check.filter.take_if(|filter| filter == value);
        } else if lists("-Dtest --tests", flag) {
            take_filter(check, flag, value);
        }
    }
    if program.verb() == "workspace" {
        check.packages.extend(program.operands().nth(1).map(String::from));
    }
}

/// As in `pnpm --filter web exec jest`. `program` is what the `words` come down to.
pub fn narrow_by_wrapper(check: &mut CheckCommand, words: &[Word], program: &Program) {
    let wrapper = &words[..words.len().saturating_sub(program.args.len() + 1)];
    if let [name, args @ ..] = wrapper
        && lists("npm pnpm yarn bun", name)
    {
        narrow_by_flags(check, &Program { name, path: name, args });
    }
}

/// The folder that a flag of the command, or of one of its wrappers, has it run in.
pub fn folder(words: &[Word]) -> Option<&str> {
    let mut named = flags_and_values(words).into_iter();
    let (_, path) = named.find(|(flag, _)| lists(FOLDER_FLAGS, flag))?;
    Some(path.trim_end_matches("Cargo.toml"))
}

fn take_filter(check: &mut CheckCommand, flag: &str, value: &str) -> bool {
    if lists(DROPPING_FLAGS, flag) {
        add_filter(check, &format!("not {value}"));
    } else if lists(PICKING_FLAGS, flag) && check.kind == CheckKind::Test {
        add_filter(check, value);
    } else {
        return false;
    }
    true
}

fn add_filter(check: &mut CheckCommand, value: &str) {
    match &mut check.filter {
        Some(filter) if filter.len() < 1000 => *filter += &format!(" and {value}"),
        Some(_) => {}
        None => check.filter = Some(value.into()),
    }
}

/// Each word that is no flag, with the flag that it may be the value of, or else `""`.
fn flags_and_values(args: &[Word]) -> Vec<(&str, &str)> {
    let mut pairs = Vec::new();
    let mut flag = "";
    for arg in args {
        if !arg.starts_with('-') {
            pairs.push((std::mem::take(&mut flag), arg.as_str()));
        } else if let Some((name, value)) = arg.split_once('=') {
            flag = "";
            // A path after `=` is a setting, as in `--cov=src/app`.
            if !is_path(value)
                || lists(FOLDER_FLAGS, name)
                || lists(DROPPING_FLAGS, name)
                || lists(TARGET_FLAGS, name)
            {
                pairs.push((name, value));
            }
        } else {
            flag = if lists(PLAIN_FLAGS, arg) { "" } else { arg };
        }
    }
    pairs
}

fn is_path(word: &str) -> bool {
    let is_like_one =
        word.contains(['/', '\\']) || word.contains("::") || filename::is_source(word);
    is_like_one && !word.starts_with('@') && !word.contains(' ')
}
