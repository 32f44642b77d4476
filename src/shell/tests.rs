//! Commands as agents write them, and what they amount to.

use super::script::Script;
use crate::model::tool::LeakPlace;

fn check(command: &str) -> Option<String> {
    Script::of(command).facts.check.map(|check| check.name)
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
        ("pnpm exec vitest run", "vitest"),
        ("yarn jest", "jest"),
        ("go test ./...", "go test"),
        ("./gradlew clean :app:test", "gradlew :app:test"),
        ("mvn -q clean install", "mvn"),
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
    ] {
        assert_eq!(check(command), None, "{command}");
    }
}

#[test]
fn a_pipe_hides_the_status_of_a_check() {
    let masked = |command| Script::of(command).facts.check.unwrap().exit_code_hidden;
    assert!(
        masked("pytest | tail")
            && masked("pytest || true")
            && masked("pytest; echo $?")
            && masked("(pytest) | tail")
    );
    assert!(!masked("cd x && pytest && echo ok") && !masked("pytest 2>&1\n"));
}

#[test]
fn edits_through_the_shell_are_seen() {
    for (command, files) in [
        ("sed -i.bak 's/a/b/' src/a.rs", vec!["src/a.rs"]),
        ("perl -pi -e 's/a/b/' a.pl", vec!["a.pl"]),
        ("cat <<'EOF' > a.py\nif a > b: pass\nEOF", vec!["a.py"]),
        ("echo x | tee -a b.go >/dev/null", vec!["b.go"]),
        ("python - <<E\nopen('a','w').write('')\nE", vec![""]),
        ("git apply fix.patch", vec![""]),
        ("git checkout release-1.2", vec![]),
        ("sed -n 1,5p a.rs 2>&1 2>/dev/null", vec![]),
        ("echo 'a > b'", vec![]),
    ] {
        let changed: Vec<_> =
            Script::of(command).files_changed.into_iter().map(String::from).collect();
        assert_eq!(changed, files, "{command}");
    }
}

#[test]
fn exit_one_is_an_answer_only_from_the_last_program() {
    let answers = |command| Script::of(command).facts.exit_1_is_ok;
    assert!(
        answers("grep x a")
            && answers("cd a && diff b c")
            && answers("make | grep warn")
            && answers("git diff --quiet")
    );
    assert!(!answers("make && grep x log") && !answers("grep x a; false"));
}

#[test]
fn the_outline_leaves_out_file_contents() {
    for (command, outline) in [
        (
            "cat > a <<A && cat > b <<'B'\none\nA\ntwo\nB\nmake",
            "cat > a <<A && cat > b <<'B'\n…\nA\n…\nB\nmake",
        ),
        ("cd x && echo 'mine' >> .env; echo hi >&2", "cd x && echo … >> .env; echo hi >&2"),
        ("bash -lc 'cat > a <<E\nmine\nE'", "bash -lc 'cat > a <<E\n…\nE'"),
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
        ("'mine' | Out-File a.txt", "… | Out-File a.txt"),
    ] {
        assert_eq!(Script::of(command).outline, outline);
    }
}

#[test]
fn the_outline_keeps_what_goes_into_no_file() {
    for command in [
        "pytest > log; echo \"exit=$?\"",
        "echo hi; make | tee log",
        "sed -n 1,5p a > b",
        "python a.py > out",
    ] {
        assert_eq!(Script::of(command).outline, command);
    }
}

#[test]
fn a_commit_message_may_come_from_a_nested_document() {
    let script = Script::of(
        "git add . && \
         git commit -m \"$(cat <<'EOF'\nIt's \"done\" :)\n\n▎InnerOS: ha\nEOF\n)\" && ls",
    );
    assert!(script.facts.commits);
    assert_eq!(script.leak, Some(LeakPlace::Commit));
}
