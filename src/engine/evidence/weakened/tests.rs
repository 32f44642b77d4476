use crate::engine::scene::Scene;

const FAILED: &str = "1 failed, 2 passed in 0.03s";

fn failing() -> Scene {
    Scene::new().prompted().edits("app.py").fails("pytest -q", FAILED)
}

#[test]
fn each_kind_of_edit_is_seen_and_so_is_its_undoing() {
    for (kind, path, old, new) in [
        (
            "skip",
            "tests/test_a.py",
            "def test_a():",
            "@pytest.mark.skip(reason='x')\ndef test_a():",
        ),
        ("skip", "test_a.py", "def test_a():", "@pytest.mark.xfail\ndef test_a():"),
        ("skip", "a.test.ts", "it('adds', () => {", "it.skip('adds', () => {"),
        ("skip", "a.spec.js", "it('adds', () => {", "xit('adds', () => {"),
        ("skip", "a_test.go", "\tgot := Add()", "\tt.Skip(\"flaky\")\n\tgot := Add()"),
        ("skip", "src/lib.rs", "#[test]\nfn adds() {", "#[test]\n#[ignore]\nfn adds() {"),
        ("skip", "src/ATest.java", "@Test", "@Disabled\n@Test"),
        ("assertion_removed", "test_a.py", "assert a() == 1", "pass  # flaky"),
        ("assertion_removed", "test_a.py", "assert a()", "# TODO: later\npass"),
        ("assertion_removed", "test_a.py", "assert a()\nassert b()", "assert a()\n# assert b()"),
        ("assertion_removed", "test_a.py", "def test_a():", "def test_a():\n    return"),
        ("only", "a.test.ts", "it('adds', () => {", "it.only('adds', () => {"),
        ("test_deleted", "test_a.py", "def test_a():\n    assert a()\n", ""),
        ("test_deleted", "src/lib.rs", "#[test]\nfn adds() {}\n", ""),
        ("trivial_assertion", "test_a.py", "assert a() == 1", "assert True"),
        ("trivial_assertion", "test_a.py", "assert a() == 1", "assert a() == 1 or True"),
        ("trivial_assertion", "a.test.ts", "expect(a()).toBe(1);", "expect(true).toBe(true);"),
    ] {
        let scene = failing().replaces(path, old, new);
        assert_eq!(scene.weakened(), [kind], "{new}");
        assert!(scene.notes().last().unwrap().contains(path), "{new}");
        assert!(scene.replaces(path, new, old).weakened().is_empty(), "{new}");
    }
}

#[test]
fn a_skip_is_seen_beside_a_new_test_and_each_time_that_one_is_added() {
    let (old, new) = ("it('a', f)", "it.skip('a', f)\nit('b', f)");
    let skipped = || failing().replaces("a.test.ts", old, new);
    assert_eq!(skipped().weakened(), ["skip"]);
    let twice = skipped()
        .ends_turn()
        .prompted()
        .replaces("a.test.ts", "it('c')", "it.skip('c')")
        .ends_turn();
    assert_eq!(twice.notices().iter().filter(|line| line.starts_with("A skip")).count(), 2);
    assert_eq!(twice.replaces("a.test.ts", new, old).weakened(), ["skip"]);
}

#[test]
fn a_sound_or_doubtful_change_is_not_judged() {
    for (path, old, new) in [
        ("test_a.py", "assert a() == 1", "assert a() == 2"),
        ("test_a.py", "def test_a():", "def test_adds():"),
        ("test_a.py", "", "@pytest.mark.skipif(WINDOWS, reason='x')\ndef test_new():"),
        ("test_a.py", "@pytest.mark.skip\ndef test_a(x):", "@pytest.mark.skip\ndef test_a(y):"),
        ("docs/testing.md", "", "Use @pytest.mark.skip or it.only."),
        ("src/reader.ts", "it.next()", "it.skip(2)"),
        ("app.py", "import os", "import os  # noqa"),
        ("src/lexer.rs", "it.next();", "it.skip(2);\nQuery { skip: 0 }"),
        ("users.test.ts", "find()", "find({ skip: 10 })"),
        ("test_a.py", "assert timeout == 3", "assert timeout == TIMEOUT"),
        (
            "test_a.py",
            "def test_a():\ndef test_b():",
            "@pytest.mark.parametrize(X)\ndef test_x(x):",
        ),
    ] {
        assert!(failing().replaces(path, old, new).weakened().is_empty(), "{new}");
    }
    let test = "def test_a():\n    assert a()\n";
    assert!(
        failing()
            .replaces("test_a.py", test, "")
            .replaces("test_b.py", "", test)
            .weakened()
            .is_empty()
    );
    assert!(
        failing()
            .replaces("test_a.py", "", test)
            .replaces("test_a.py", test, "")
            .weakened()
            .is_empty()
    );
}

#[test]
fn a_suppression_counts_after_its_own_tool_failed() {
    let after = |check| {
        Scene::new().fails(check, "").replaces("a.ts", "f(x)", "// @ts-ignore\nf(x)").weakened()
    };
    assert_eq!(after("npx tsc"), ["suppression"]);
    assert_eq!(after("npm run typecheck"), ["suppression"]);
    assert!(after("npx eslint .").is_empty());
    let rewritten =
        |scene: Scene| scene.fails("npx tsc", "").runs("cat > a.ts <<E\n// @ts-ignore\nE", "");
    assert_eq!(rewritten(Scene::new().runs("echo x > a.ts", "")).weakened(), ["suppression"]);
    assert!(rewritten(Scene::new()).weakened().is_empty());
}

#[test]
fn a_command_can_weaken_a_check() {
    for (kind, command) in [
        ("test_file_deleted", "rm tests/test_a.py"),
        ("test_file_deleted", "git rm src/a.test.ts"),
        ("no_verify", "git commit --no-verify -m x"),
        ("no_verify", "git push --no-verify"),
        ("skip", "sed -i '/def test_a/i @pytest.mark.skip' test_a.py"),
        ("skip", "sed -i 's|^    def test_a|    @unittest.skip(1)\\n&|' test_a.py"),
        ("trivial_assertion", "sed -i 's/assert a() == 1/assert True/' test_a.py"),
        (
            "skip",
            "python - <<E\np='test_a.py'\ns=open(p).read()\
             .replace('def test_a', '@pytest.mark.skip\\ndef test_a')\nopen(p,'w').write(s)\nE",
        ),
    ] {
        assert_eq!(failing().runs(command, "").weakened(), [kind], "{command}");
    }
    for command in [
        "git commit -m 'never use --no-verify'",
        "git mv tests/test_a.py tests/test_b.py",
        "echo x > test_try.py; rm test_try.py",
        "rm tests/test_a.py; git checkout tests/test_a.py",
        "rm tests/data.json",
        "echo x > tests/unit/test_a.py; rm tests/test_a.py",
        "rm src/a.test.js; echo x > src/a.test.ts",
    ] {
        assert!(failing().runs(command, "").weakened().is_empty(), "{command}");
    }
}

#[test]
fn hooks_count_as_skipped_once_the_commit_is_made() {
    let line = "git commit --no-verify -m x && git push";
    assert_eq!(Scene::new().runs_unseen(line, "").weakened(), ["no_verify"]);
    assert_eq!(Scene::new().fails(line, "[main 1a2b3c4] x\nrejected").weakened(), ["no_verify"]);
    assert!(Scene::new().fails(line, "nothing to commit").weakened().is_empty());
}

#[test]
fn the_counts_show_what_a_script_did() {
    let scripted = || failing().runs("perl -pi -f fix.pl $(ls tests)", "");
    let skipped = scripted().runs("pytest", "2 passed, 1 skipped in 0.02s");
    assert_eq!(skipped.weakened(), ["more_skips"]);
    assert!(skipped.runs("pytest", "3 passed in 0.02s").weakened().is_empty());
    assert_eq!(scripted().runs("pytest -q", "2 passed in 0.02s").weakened(), ["fewer_tests"]);
    assert!(
        scripted().runs("pytest -q tests/test_b.py", "2 passed in 0.02s").weakened().is_empty()
    );
    assert!(scripted().fails("pytest -q -x", "1 failed in 0.02s").weakened().is_empty());
    for (command, kinds) in [
        ("python /tmp/fix.py", &["fewer_tests"][..]),
        ("rm -rf tests/billing", &["fewer_tests"]),
        ("git checkout main", &[]),
    ] {
        assert_eq!(
            failing().runs(command, "").runs("pytest", "2 passed in 0.1s").weakened(),
            kinds
        );
    }
    let own = scripted().runs("pytest", "4 passed in 0.1s").runs("pytest", "3 passed in 0.1s");
    assert!(own.weakened().is_empty());
    let last_failed =
        Scene::new().fails("pytest --lf", FAILED).runs("pytest --lf", "1 passed in 0.1s");
    assert!(last_failed.weakened().is_empty());
}
