//! Commands as agents write them, and what they amount to.

use super::script::Script;
use super::wrappers::WRAPPERS;
use crate::model::action::{Action, ActionKind, Flow};
use crate::model::check::CheckKind;
use crate::model::runner::{Operands, RUNNERS};
use crate::model::tool::{LeakPlace, ToolKind};
use crate::util::sh::dialect::Dialect;

fn script(command: &str) -> Script {
    Script::of(Dialect::of("Bash", command), command)
}

fn first_check(command: &str) -> Option<Action> {
    script(command).actions.into_iter().find(|action| action.check.is_some())
}

fn check(command: &str) -> Option<String> {
    Some(first_check(command)?.check?.name)
}

fn flow(command: &str) -> Flow {
    first_check(command).unwrap().flow
}

fn changed(script: Script) -> Vec<String> {
    let changes = script.actions.into_iter().flat_map(|action| action.changes);
    changes.map(|change| change.file.into()).collect()
}

#[test]
fn every_wrapper_s_sample_runs_its_check() {
    for wrapper in WRAPPERS {
        assert_eq!(check(wrapper.sample).as_deref(), Some("pytest"), "{}", wrapper.sample);
    }
}

#[test]
fn every_listed_command_is_a_check_of_its_kind() {
    for runner in &RUNNERS {
        for command in runner.commands {
            for spelling in command.words {
                let (task, kind) = match command.operands {
                    _ if !command.runs_tasks => ("", command.kind.unwrap_or(runner.kind)),
                    Operands::None => ("out --target test", CheckKind::Test),
                    _ => ("test", CheckKind::Test),
                };
                let found =
                    first_check(&format!("{spelling} {task}")).and_then(|action| action.check);
                let found = found.map(|check| (check.runner.map(|runner| runner.name), check.kind));
                let is_own = found == Some((Some(runner.name), kind));
                assert!(is_own, "{spelling}: {found:?}");
            }
        }
    }
}

#[test]
fn a_line_is_a_list_of_actions() {
    use ActionKind::{Check, Chore, Commit, Frame, Read, Run, Search, Wait, Write};
    let line = "cd a && cat b.rs | grep c; sed -i s/a/b/ d.rs; make test; \
        sleep 1; ./e; git add .; git commit";
    let kinds: Vec<_> = script(line).actions.iter().map(|action| action.kind).collect();
    assert_eq!(kinds, [Frame, Read, Search, Write, Check, Wait, Run, Chore, Commit]);
}

#[test]
fn a_folder_lasts_until_its_subshell_ends() {
    let actions = script("(cd web && npm test); cd api; make -C lib test; cd -; pytest").actions;
    let checks = actions.iter().filter(|action| action.check.is_some());
    assert_eq!(
        checks.map(|action| action.folder.as_str()).collect::<Vec<_>>(),
        ["web", "api/lib", ""]
    );
}

#[test]
fn powershell_is_read_as_powershell() {
    let read = |command| Script::of(Dialect::PowerShell, command);
    for command in [
        r".\gradlew test",
        "py -m pytest",
        "npm.cmd test",
        r".venv\Scripts\python.exe -m pytest",
        r"& 'C:\Program Files\dotnet\dotnet.exe' test",
        "cmd /c npm test",
        "Invoke-Pester",
        "$env:CI = 'true'; cargo test 2>&1 | Select-Object -Last 20",
        "if (Test-Path a) { npm test }",
    ] {
        assert_eq!(read(command).kind(), ToolKind::Verify, "{command}");
    }
    let look = read("Get-Content a.txt > $null");
    assert_eq!((look.kind(), look.files_read()), (ToolKind::Read, vec!["a.txt".into()]));
    assert_eq!(changed(read(r"Set-Content -Path src\a.py -Value 'x'")), [r"src\a.py"]);
    assert_eq!(changed(read("@'\nit's > b.py\n'@ | Out-File a.py")), ["a.py"]);
    // Codex and Gemini run PowerShell under their usual tool.
    assert_eq!(check(r".\gradlew.bat test").as_deref(), Some("gradle test"));
}

#[test]
fn checks_are_seen_through_chains_pipes_and_wrappers() {
    for (command, name) in [
        ("cargo +nightly test --all", "cargo test"),
        ("cd api && RUST_LOG=debug cargo clippy 2>&1 | tail -20", "cargo clippy"),
        ("timeout 60 python3 -m pytest -x", "pytest"),
        ("uv run --with foo pytest", "pytest"),
        ("poetry run python -m mypy .", "mypy"),
        ("npx tsc --noEmit", "tsc"),
        ("npm run test:unit", "npm test:unit"),
        ("npm --prefix web test", "npm test"),
        ("pnpm exec vitest run", "vitest run"),
        ("yarn jest", "jest"),
        ("go test ./...", "go test"),
        ("./gradlew clean :app:test", "gradle :app:test"),
        ("mvn -q clean install", "mvn install"),
        ("bundle exec rspec", "rspec"),
        ("make -j4", "make"),
        ("make -C lib check", "make check"),
        ("dotnet build", "dotnet build"),
        ("bash -lc 'cd x && ruff check .'", "ruff check"),
        ("(cd web; sudo -u ci env A=1 npm test)", "npm test"),
        ("python manage.py test", "manage.py test"),
        ("./scripts/test.sh", "test.sh"),
        ("vendor/bin/phpunit", "phpunit"),
        ("cmake --build out", "cmake"),
        ("mise run test", "mise test"),
        ("npm t", "npm t"),
        ("make -s test", "make test"),
        ("make -j test", "make test"),
        ("./scripts/test", "test"),
        ("bun --filter @org/web build", "bun build"),
        ("pnpm biome check .", "biome check"),
    ] {
        assert_eq!(check(command).as_deref(), Some(name), "{command}");
    }
}

#[test]
fn naming_a_check_is_not_running_it() {
    for command in [
        "echo cargo test",
        "git commit -m 'cargo test; pytest'",
        "grep -r pytest .",
        "npm install jest",
        "npm ci",
        "cargo run test",
        "make clean",
        "pytest --version",
        "command -v pytest",
        "test -f x",
        "cat test.py",
        "cat > run.sh <<EOF\npytest\nEOF",
        "ls # && pytest",
        "pre-commit install",
        "npm run test:watch",
        "npx tsc --watch",
        "docker run -it img",
    ] {
        assert_eq!(check(command), None, "{command}");
    }
}

#[test]
fn an_exit_code_is_a_check_s_own_only_if_nothing_hides_it() {
    for command in [
        "pytest | tail",
        "pytest || true",
        "pytest; echo $?",
        "(pytest) | tail",
        "{ pytest && echo ok; } | tail",
        "pytest &",
        "! pytest",
        "true || pytest",
        "if pytest; then echo ok; fi",
        "for n in 1 2; do pytest; done",
        "echo $(pytest)",
        "bash -c 'pytest' | tail",
        "bash -c 'pytest | tail'",
        "set -e; pytest | tail",
        "set -e; pytest && echo ok; ls",
    ] {
        assert!(!flow(command).decides, "{command}");
    }
    for command in [
        "cd x && pytest && echo ok",
        "pytest 2>&1\n",
        "pytest &&\n  git push",
        "ls; pytest",
        "pytest && git log | head",
        "(cd x; pytest) && echo ok",
        "set -o pipefail; pytest | tail",
        "set -euo pipefail\npytest | tail\necho done",
        "pytest || exit 1; echo done",
        "pytest > log; code=$?; tail log; exit $code",
        "bash -lc 'cd x && pytest'",
    ] {
        assert!(flow(command).decides, "{command}");
    }
    assert!(flow("nohup cargo test > log &").background && !flow("cargo test & wait").background);
}

#[test]
fn edits_through_the_shell_are_seen() {
    for (command, files) in [
        ("sed -i.bak 's/a/b/' src/a.rs", vec!["src/a.rs"]),
        ("perl -pi -e 's/a/b/' a.pl", vec!["a.pl"]),
        ("cat <<'EOF' > a.py\nif a > b: pass\nEOF", vec!["a.py"]),
        ("echo x | tee -a b.go >/dev/null", vec!["b.go"]),
        ("python - <<E\nopen('a','w').write('')\nE", vec![""]),
        ("python - <<E\np='a.py'\nopen(p,'w').write('')\nE", vec!["a.py"]),
        ("sed -i -e s/a/b/ app.py README.md", vec!["app.py", "README.md"]),
        ("sed -i '' s/a/b/ app.py", vec!["app.py"]),
        ("for f in *.py; do sed -i s/a/b/ \"$f\"; done", vec![""]),
        ("f=a.py; echo x > $f", vec!["a.py"]),
        ("rm src/lib.rs", vec!["src/lib.rs"]),
        ("git cherry-pick 1a2b3c4", vec![""]),
        ("if (( n > 3 )); then echo $(( n > 4 )); fi; [[ a > b ]]", vec![]),
        ("git apply fix.patch", vec![""]),
        ("git checkout release-1.2", vec![]),
        ("sed -n 1,5p a.rs 2>&1 2>/dev/null", vec![]),
        ("echo 'a > b'", vec![]),
    ] {
        assert_eq!(changed(script(command)), files, "{command}");
    }
}

#[test]
fn exit_one_is_an_answer_only_from_the_last_program() {
    let answers = |command| script(command).facts.exit_1_is_ok;
    assert!(
        answers("grep x a")
            && answers("cd a && diff b c")
            && answers("make | grep warn")
            && answers("git diff --quiet")
    );
    assert!(!answers("make && grep x log") && !answers("grep x a; false"));
    assert!(!answers("bin/test a.py"));
}

#[test]
fn the_label_leaves_out_file_contents() {
    for (command, label) in [
        (
            "cat > a <<A && cat > b <<'B'\none\nA\ntwo\nB\nmake",
            "cat > a <<A && cat > b <<'B' … make",
        ),
        ("cd x && echo 'mine' >> .env; echo hi >&2", "cd x && echo … >> .env; echo hi >&2"),
        ("bash -lc 'cat > a <<E\nmine\nE'", "bash -lc 'cat > a <<E …'"),
        ("cat > a <<< 'mine'", "cat > a <<< …"),
        ("{ echo mine; printf too; } > a", "{ echo …; printf …; } > a"),
        ("(echo mine; echo too) | sudo tee a", "(echo …; echo …) | sudo tee a"),
        ("for n in 1 2; do echo mine; done > a", "for n in 1 2; do echo …; done > a"),
        ("exec > a; echo mine", "exec > a; echo …"),
        ("echo bWluZQ== | base64 -d > a", "echo … | base64 -d > a"),
        ("T='mine'; echo \"$T\" > a", "T='…'; echo … > a"),
        ("sed -i 's/old/mine/' a.py", "sed -i … a.py"),
        ("perl -pi -e 's/old/mine/' a.pl", "perl -pi -e … a.pl"),
        ("python3 -c \"open('a', 'w').write('mine')\"", "python3 -c …"),
        ("ssh box 'echo mine > a'", "ssh box 'echo … > a'"),
        ("docker exec web sh -c \"echo mine > a\"", "docker exec web sh -c \"echo … > a\""),
        ("gsed -i 's/old/mine/' a.py", "gsed -i … a.py"),
        ("find . -exec sed -i 's/old/mine/' {} +", "find . -exec sed -i … {} +"),
        ("sd old mine a.py", "sd … a.py"),
        ("php -r \"file_put_contents('a', 'mine');\"", "php -r …"),
        ("awk 'BEGIN { print \"mine\" > \"a\" }'", "awk …"),
        ("Set-Content a.txt -Value 'mine'", "Set-Content a.txt -Value …"),
        ("$c = @'\nit's mine\n'@; Set-Content a.py $c", "$c = … '@; Set-Content a.py $c"),
        (
            "(Get-Content 'a.py') -replace 'old','mine.x' | Set-Content a.py",
            "(Get-Content 'a.py') -replace '…','…' | Set-Content a.py",
        ),
        ("[IO.File]::WriteAllText('a.py', \"a`\"mine\")", "[IO.File]::WriteAllText('a.py', \"…\""),
        ("'mine' | Out-File a.txt", "… | Out-File a.txt"),
    ] {
        assert_eq!(script(command).label.as_str(), label);
    }
}

#[test]
fn the_label_keeps_what_goes_into_no_file() {
    for command in [
        "pytest > log; echo \"exit=$?\"",
        "echo hi; make | tee log",
        "sed -n 1,5p a > b",
        "python a.py > out",
    ] {
        assert_eq!(script(command).label.as_str(), command);
    }
}

#[test]
fn a_commit_message_may_come_from_a_nested_document() {
    let script = script(
        "git add . && \
         git commit -m \"$(cat <<'EOF'\nIt's \"done\" :)\n\n▎InnerOS: ha\nEOF\n)\" && ls",
    );
    assert!(script.facts.commits);
    assert_eq!(script.leak, Some(LeakPlace::Commit));
}
