//! Which commands are a test, a build or a lint, by their words. `engine::evidence` also knows a
//! check by its output, and decides whether it passed.

use super::programs::Program;
use super::scope;
use super::wrappers::skip_flags;
use crate::model::action::{Action, Breadth, CheckCommand};
use crate::model::check::CheckKind::{self, Build, Lint, Test};
use crate::util::hash::hash;
use crate::util::sh::syntax::Word;
use crate::util::text::{self, file_name, lists};

/// A kind of check, the tool whose output it gives, and the commands that run it, with commas
/// between. A command's flags may stand anywhere in a call. A row with no tool may run any.
#[rustfmt::skip]
pub const TOOLS: &[(CheckKind, &str, &str)] = &[
    (Test, "pytest", "pytest,py.test"),
    (Test, "unittest", "unittest"),
    (Test, "cargo", "cargo test,cargo t,cargo nextest run,cargo llvm-cov"),
    (Build, "cargo", "cargo build,cargo b,cargo check,cargo c"),
    (Lint, "cargo", "cargo clippy"),
    (Test, "go", "go test,gotestsum"),
    (Build, "go", "go build,go vet"),
    (Test, "jest", "jest"),
    (Test, "vitest", "vitest run,vitest"),
    (Test, "mocha", "mocha"),
    (Test, "node", "node --test,tsx --test"),
    (Test, "bun", "bun test"),
    (Test, "deno", "deno test"),
    (Test, "dotnet", "dotnet test"),
    (Build, "dotnet", "dotnet build,dotnet publish,msbuild"),
    (Test, "rspec", "rspec"),
    (Test, "phpunit", "phpunit"),
    (Test, "ctest", "ctest"),
    (Build, "tsc", "tsc,vue-tsc,tsgo"),
    (Build, "mypy", "mypy"),
    (Build, "pyright", "pyright,basedpyright"),
    (Build, "cc", "gcc,g++,cc,c++,clang,clang++"),
    (Build, "javac", "javac"),
    (Build, "rustc", "rustc"),
    (Build, "syntax", "py_compile,compileall,node --check,bash -n,sh -n,php -l,ruby -c"),
    (Lint, "ruff", "ruff check"),
    (Lint, "biome", "biome check,biome lint,biome ci,ultracite check"),
    (Lint, "eslint", "eslint,next lint"),
    (Lint, "golangci-lint", "golangci-lint run"),
    (Lint, "flake8", "flake8"),
    (Lint, "pylint", "pylint"),
    (Lint, "rubocop", "rubocop"),
    (Lint, "shellcheck", "shellcheck"),
    (Lint, "actionlint", "actionlint,github-actionlint"),
    (Lint, "prettier", "prettier --check,prettier -c"),
    (Lint, "black", "black --check"),
    (Lint, "ruff format", "ruff format --check"),
    (Lint, "rustfmt", "cargo fmt --check,rustfmt --check"),
    (Test, "", "tox,nox,ava,bats,prove,pest,cypress run,playwright test,manage.py test,\
        django-admin test,artisan test,rails test,react-scripts test,ng test,swift test,zig test,\
        dart test,flutter test,mix test,bazel test,cabal test,stack test,lein test,dune test,\
        meson test,hatch test,forge test,Invoke-Pester"),
    (Build, "", "ninja,xcodebuild,cmake --build,vite build,next build,ng build,astro check,\
        svelte-check,bun build,deno check,swift build,zig build,mix compile,bazel build,\
        cabal build,stack build,dune build,meson compile,docker build,sphinx-build,ty check"),
    (Lint, "", "pre-commit run,prek run,oxlint,stylelint,phpstan,psalm,phpcs,staticcheck,\
        swiftlint,ktlint,clang-tidy,hadolint,yamllint,deno lint,dart analyze,flutter analyze,\
        terraform validate,Invoke-ScriptAnalyzer"),
];
/// Programs that run a task of the project's, which is a check if its name says so.
const TASK_RUNNERS: &str = "npm pnpm yarn bun deno make just task mise rake composer turbo nx \
    poe pdm hatch mvn gradle sbt";
/// The task runners that take several tasks. For the others a later word is an argument.
const TAKE_SEVERAL: &str = "make mvn gradle sbt rake turbo";

const TEST_WORDS: &str = "test tests spec specs e2e runtests pytest unittest coverage";
const BUILD_WORDS: &str = "build compile package assemble";
const TYPE_WORDS: &str = "typecheck tsc types mypy";
const LINT_WORDS: &str = "lint check checks clippy vet analyze validate";
const EVERYTHING_WORDS: &str = "verify ci precommit";
/// With one of these in its name, a task prepares a check, or never ends.
const OTHER_WORDS: &str = "watch dev serve server clean install setup seed update gen generate \
    create reset prepare migrate";
/// Words that say how a task runs, not what it runs on.
const MANNER_WORDS: &str = "run fix race verbose quiet cov sh py js mjs ts rb ps1";

const INTERPRETERS: &str = "python node ruby perl php sh bash zsh dash pwsh bun tsx";
/// With one of these, a checker checks nothing, or never ends.
const NO_CHECK_FLAGS: &str = "--version --help -h -V --collect-only --co --list --listTests \
    --dry-run --watch --watchAll --init --showConfig --print-config --fixtures -version -list \
    --list-tests --markers --clearCache --show-config";
/// Like `NO_CHECK_FLAGS`, for words that mean so only to some programs.
const NO_CHECK_WORDS: [(&str, &str); 6] = [
    ("tsc", "-v --clean"),
    ("ctest", "-N"),
    ("tox nox", "-l"),
    ("make just ninja", "-n"),
    ("vitest", "list"),
    ("gradle", "help tasks -m"),
];
/// A formatter's row in `TOOLS`, and the commands that mend what its check finds.
const FORMATTERS: [(&str, &str); 4] = [
    ("prettier", "prettier --write,prettier -w"),
    ("black", "black"),
    ("ruff format", "ruff format"),
    ("rustfmt", "cargo fmt,rustfmt"),
];

pub fn of(program: &Program) -> Option<CheckCommand> {
    let check = of_tool(program).or_else(|| of_task_runner(program)).or_else(|| of_script(program));
    if check.is_none() || only_informs(program) { None } else { check }
}

fn only_informs(program: &Program) -> bool {
    let own = NO_CHECK_WORDS.iter().find(|(programs, _)| lists(programs, program.name));
    let own_words = own.map_or("", |(_, words)| words);
    let asks_version =
        matches!(program.args, [flag] if flag == "-v") && lists("gcc g++ cc clang", program.name);
    asks_version
        || program.args.iter().any(|arg| lists(NO_CHECK_FLAGS, arg) || lists(own_words, arg))
}

/// The formatters that this action may have run, as their checks name them.
pub fn formatters_in(action: &Action) -> Vec<&'static str> {
    let words = action.program_words();
    let is_task = words.first().is_some_and(|program| lists(TASK_RUNNERS, program))
        && words.last().is_some_and(|task| lists("fmt format format:fix format:write", task));
    let runs = FORMATTERS.iter().filter(|(_, commands)| {
        is_task
            || commands
                .split(',')
                .any(|command| command.split(' ').all(|word| action.has_word(word)))
    });
    runs.map(|(runner, _)| *runner).collect()
}

/// Whether this is a checker that a package manager may run by its name.
pub fn is_tool(name: &str) -> bool {
    is_known(name) && !lists("node bash sh bun", name)
}

pub fn is_known(name: &str) -> bool {
    commands_of(name).next().is_some()
}

/// The rows' commands that begin with this program.
fn commands_of(name: &str) -> impl Iterator<Item = (CheckKind, &'static str, &'static str)> {
    let rows = TOOLS.iter().filter(move |(_, _, commands)| commands.contains(name));
    let commands = rows.flat_map(|(kind, runner, commands)| {
        commands.split(',').map(move |command| (*kind, *runner, command))
    });
    commands.filter(move |(_, _, command)| command.split(' ').next() == Some(name))
}

fn of_tool(program: &Program) -> Option<CheckCommand> {
    for (kind, runner, command) in commands_of(program.name) {
        let Some(args) = args_after(command, program) else { continue };
        // These only compile the tests.
        let compiles =
            program.has_any(&["--no-run"]) || (runner == "go" && program.has_any(&["-c"]));
        let mut check = CheckCommand {
            name: if compiles { format!("{command} --no-run") } else { command.into() },
            kind: if compiles { Build } else { kind },
            runner: if runner.is_empty() { None } else { Some(runner) },
            ..CheckCommand::default()
        };
        scope::narrow(&mut check, args);
        return Some(check);
    }
    None
}

/// The arguments that follow the verbs of `command`, if the program is called that way.
fn args_after<'a>(command: &str, program: &Program<'a>) -> Option<&'a [Word]> {
    let mut args = program.args;
    for word in command.split(' ').skip(1) {
        if word.starts_with('-') {
            if !program.has_any(&[word]) {
                return None;
            }
        } else {
            let (verb, rest) = skip_flags(program.name, args).split_first()?;
            if verb != word {
                return None;
            }
            args = rest;
        }
    }
    Some(args)
}

fn of_task_runner(program: &Program) -> Option<CheckCommand> {
    let name = program.name;
    if !lists(TASK_RUNNERS, name) {
        return None;
    }
    let mut args = skip_flags(name, program.args);
    match program.verb() {
        "run" | "run-script" | "task" => args = skip_flags(name, &args[1..]),
        "workspace" => args = args.get(2..)?,
        "ci" | "install" if name != "mvn" && name != "make" => return None,
        "" if name == "make" => return Some(task("make".into(), Build, Breadth::Task)),
        _ => {}
    }
    let mut found: Option<CheckCommand> = None;
    while let [goal, rest @ ..] = args {
        // Of several goals, a test stands for the line.
        if let Some(check) = of_goal(name, goal)
            && found.as_ref().is_none_or(|found| found.kind != Test)
        {
            found = Some(check);
        }
        if !lists(TAKE_SEVERAL, name) {
            scope::narrow(found.as_mut()?, rest);
            break;
        }
        args = skip_flags(name, rest);
    }
    let mut check = found?;
    if name == "nx" {
        check.packages = std::mem::take(&mut check.targets);
    }
    scope::narrow_by_flags(&mut check, program);
    if check.kind == Test && skips_tests(program) {
        check = task(check.name + " -DskipTests", Build, Breadth::Task);
    }
    check.runner = ["mvn", "gradle"].into_iter().find(|runner| *runner == name);
    Some(check)
}

fn skips_tests(program: &Program) -> bool {
    let excludes = program
        .args
        .windows(2)
        .any(|pair| lists("-x --exclude-task", &pair[0]) && pair[1] == *"test");
    excludes
        || program.has_any(&[
            "-DskipTests",
            "-DskipTests=true",
            "-Dmaven.test.skip",
            "-Dmaven.test.skip=true",
        ])
}

fn of_goal(runner: &str, goal: &str) -> Option<CheckCommand> {
    let name = format!("{runner} {goal}");
    let (kind, breadth) = match (runner, goal) {
        ("npm" | "pnpm", "t" | "tst") => return of_goal(runner, "test"),
        ("mvn", "install" | "package") | ("gradle", "build" | "check") => (Test, Breadth::AllParts),
        ("make", "check") => (Test, Breadth::Task),
        ("make", "all") => (Build, Breadth::Task),
        // `bun run test.ts` runs a file, and `make test.o` makes one.
        _ if goal.contains(['.', '/', '=']) => return None,
        ("gradle", _) if let Some((project, goal)) = goal.rsplit_once(':') => {
            let mut check = CheckCommand { name, ..of_goal(runner, goal)? };
            check.packages.extend(text::non_empty(project.into()));
            return Some(check);
        }
        _ => return of_task(name, goal),
    };
    Some(task(name, kind, breadth))
}

/// The check that a task or a script of this title is, if any.
pub fn of_task(name: String, title: &str) -> Option<CheckCommand> {
    let words = words_of(title);
    let kind = if any_in(&words, OTHER_WORDS) && !title.starts_with("test_") {
        return None;
    } else if any_in(&words, TEST_WORDS) {
        Test
    } else if any_in(&words, TYPE_WORDS) || words == ["type", "check"] {
        return Some(task(name, Build, Breadth::Part(hash("types"))));
    } else if any_in(&words, BUILD_WORDS) {
        Build
    } else if any_in(&words, LINT_WORDS) {
        Lint
    } else if any_in(&words, EVERYTHING_WORDS) {
        Test
    } else {
        return None;
    };
    let common = [TEST_WORDS, BUILD_WORDS, LINT_WORDS, EVERYTHING_WORDS, MANNER_WORDS, "all full"];
    let mut own_words = String::new();
    for word in &words {
        if word == "e2e" || !common.iter().any(|table| lists(table, word)) {
            own_words += word;
        }
    }
    let breadth = if !own_words.is_empty() {
        Breadth::Part(hash(own_words))
    } else if kind == Test && !any_in(&words, TEST_WORDS) {
        Breadth::Everything
    } else if any_in(&words, "all full ci") {
        Breadth::AllParts
    } else {
        Breadth::Task
    };
    Some(task(name, kind, breadth))
}

fn any_in(words: &[String], table: &str) -> bool {
    words.iter().any(|word| lists(table, word))
}

fn task(name: String, kind: CheckKind, breadth: Breadth) -> CheckCommand {
    CheckCommand { name, kind, breadth, ..CheckCommand::default() }
}

/// The words of `test:unit`, `run_tests.sh` or `integrationTest`, in small letters.
fn words_of(title: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_small_letter = false;
    for letter in title.chars().take(100) {
        if letter.is_ascii_uppercase() && follows_small_letter {
            spaced.push(' ');
        }
        follows_small_letter = letter.is_ascii_lowercase();
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// A script counts by its file's name, such as `./scripts/test` or `python test_fix.py`.
fn of_script(program: &Program) -> Option<CheckCommand> {
    let (path, args) = if lists(INTERPRETERS, program.name) {
        let mut args = skip_flags(program.name, program.args);
        if program.verb() == "run" {
            args = &args[1..];
        }
        let (script, args) = args.split_first()?;
        (script.as_str(), args)
    } else {
        (program.path, program.args)
    };
    let is_file = path.contains(['.', '/', '\\']) && !path.contains(char::is_whitespace);
    if !is_file || path.starts_with("/usr/bin/") || path.starts_with("/bin/") {
        return None;
    }
    let mut check = of_task(file_name(path).into(), file_name(path))?;
    if matches!(check.breadth, Breadth::Part(_)) {
        // It tests one thing, as a test file does.
        check.targets.push(path.into());
    } else {
        scope::narrow(&mut check, args);
    }
    Some(check)
}
