//! Commands that look like a pass, a failure or an edit and are none, and the other way round.

use super::{FAILED, GO_PASSED, PASSED, assert_endings, edited};
use crate::engine::scene::Scene;

#[test]
fn a_checker_that_only_informs_checks_nothing() {
    for command in [
        "npx tsc -v",
        "tsc --build --clean",
        "javac -version",
        "gcc -v",
        "npx vitest list",
        "dotnet test --list-tests",
        "go test -list . ./...",
        "ctest -N",
        "tox -l",
        "pytest --markers",
        "./gradlew help --task test",
        "make -n test",
        "npx jest --clearCache",
        "npm run db:test:reset",
        "python create_test_user.py",
        "npx prettier --check README.md",
    ] {
        assert_endings("unchecked", &[(command, "")]);
    }
    assert_endings("checked", &[("python test_create_user.py", ""), ("pytest -v -n 2 -l", "")]);
}

#[test]
fn a_check_that_may_not_have_run_or_may_have_lost_a_failure_is_no_pass() {
    assert_endings(
        "unchecked",
        &[
            ("which mypy >/dev/null && mypy . || true", ""),
            ("if command -v ruff >/dev/null; then ruff check; fi", ""),
            ("test -f Makefile && make test || echo none", "none"),
            ("go test ./... | grep ^ok", GO_PASSED),
        ],
    );
    assert_endings(
        "failing",
        &[
            ("for d in a b; do pytest $d >/dev/null; echo \"exit=$?\"; done", "exit=0\nexit=1"),
            ("for d in a b; do pytest $d >/dev/null && echo GOOD || echo BAD; done", "GOOD\nBAD"),
            (
                "pytest --cov | tail",
                "FAIL Required test coverage of 90% not reached.\n3 passed in 0.1s",
            ),
            ("pytest | tail", "Fatal Python error: Segmentation fault"),
        ],
    );
    assert_endings(
        "checked",
        &[
            ("go test ./... | grep -E '^(ok|FAIL)'", GO_PASSED),
            ("npx tsc | head; git status --short", " M app.py"),
            ("time npx tsc | head", "npm warn config\nreal\t0m1.0s\nuser\t0m1.0s\nsys\t0m0.1s"),
            ("Set-Location .; npx tsc; \"exit: $LASTEXITCODE\"", "exit: 0"),
        ],
    );
}

#[test]
fn a_check_that_could_not_start_has_not_failed() {
    for (command, output) in [
        ("npm test", "npm error enoent Could not read package.json: Error: ENOENT"),
        ("go test ./...", "pattern ./...: directory prefix . does not contain main module"),
        ("mvn test", "[ERROR] It requires a project but there is no POM in this directory (/a)."),
        ("dotnet build", "MSBUILD : error MSB1011: Specify which project or solution file to use"),
        ("cargo test a b", "error: unexpected argument 'b' found"),
    ] {
        assert_eq!(edited().fails(command, output).ending(), "unchecked", "{command}");
    }
}

#[test]
fn a_pass_clears_only_what_it_ran_again() {
    let ending = |failed, passed, output| edited().fails(failed, "").runs(passed, output).ending();
    for (failed, passed) in [
        ("./gradlew test", "./gradlew build -x test"),
        ("mvn test", "mvn install -DskipTests=true"),
        ("mvn test", "mvn compile"),
        ("cargo test", "cargo test --no-run"),
        ("cargo test", "cargo test --doc"),
        ("cargo clippy -- -D warnings", "cargo clippy"),
        ("go test -tags e2e ./...", "go test ./..."),
        ("npx jest", "npx jest --testPathPattern=src/utils"),
        ("npx jest", "npx jest --runInBand utils"),
        ("npx vitest run", "npx vitest run --project web"),
        ("npx tsc", "npx tsc -p other"),
        ("cargo fmt --check", "black ."),
    ] {
        assert_eq!(ending(failed, passed, ""), "failing", "{failed}, then {passed}");
    }
    for (failed, passed, output) in [
        ("cargo fmt --check", "cargo fmt && cargo test", ""),
        ("npx prettier --check .", "npm run format && npm test", ""),
        ("npx tsc", "npx tsc -p tsconfig.json", ""),
        ("npx tsc", "npm run build", "> tsc -b && vite build\n✓ built in 1.2s"),
        ("dotnet build src/App.csproj", "dotnet test App.sln", ""),
        ("python -m unittest", "pytest", PASSED),
    ] {
        assert_eq!(ending(failed, passed, output), "checked", "{failed}, then {passed}");
    }
}

#[test]
fn a_check_of_a_package_vouches_for_that_package() {
    let ending = |path, command| Scene::new().edits(path).runs(command, "").ending();
    for command in [
        "pnpm --filter web exec jest",
        "yarn workspace web jest",
        "npx nx test web",
        "npx tsc -p packages/web",
        "./gradlew :web:test",
    ] {
        assert_eq!(ending("packages/api/a.ts", command), "unchecked", "{command}");
        assert_eq!(ending("packages/web/a.ts", command), "checked", "{command}");
    }
    for (path, command) in [
        ("src/lib.rs", "cargo test -p app"),
        ("crates/app-core/src/lib.rs", "cargo test -p app_core -p app_cli"),
        ("packages/api/a.ts", "pnpm --filter api... test"),
        ("packages/api/a.ts", "pnpm -w test"),
    ] {
        assert_eq!(ending(path, command), "checked", "{command}");
    }
}

#[test]
fn an_edit_is_told_from_what_only_looks_like_one() {
    for command in [
        "rm -rf packages/api/dist src/app.egg-info src/App/obj",
        "echo x > check_a.py; echo x > check_b.py; rm check_*.py",
        "cd $(mktemp -d) && echo x > a.py",
        "for f in docs/*.md; do sed -i s/a/b/ $f; done",
        "find . -name '*.md' -exec sed -i s/a/b/ {} +",
        "patch --dry-run < a.diff; git apply --stat a.diff",
        "python -c \"open('/tmp/a.py', 'w').write(''); open('/tmp/b.py', 'w').write('')\"",
    ] {
        assert_eq!(Scene::new().runs(command, "").ending(), "no_code", "{command}");
    }
    for command in [
        "Set-Content -Encoding utf8 -NoNewline a.py 'x'",
        "[IO.File]::WriteAllText('a.py', 'x')",
        "apply_patch <<E\n*** Begin Patch\n*** Update File: a.py\n-a\n+b\n*** End Patch\nE",
        "sd a b a.py",
        "awk -i inplace 1 a.py",
        "ast-grep -p a -r b -U",
        "echo x > reproject.py",
        "echo x > debug_toolbar/a.py",
    ] {
        assert_eq!(Scene::new().runs(command, "").ending(), "unchecked", "{command}");
    }
}

#[test]
fn a_bisection_is_no_loop() {
    let bisected =
        edited().fails("pytest", FAILED).times(6, |scene| scene.runs("git bisect bad", ""));
    assert!(bisected.alarms().is_empty());
}
