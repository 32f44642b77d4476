//! The lines by which runners, compilers and linters say how a run went.
//! A pattern is compiled only once its needle has been seen.

use Says::{
    Closing, Count, Culprit, Error, Fail, Marker, NeverRan, NothingRan, One, Pass, Success, Tally,
    TaskFailed,
};

use crate::model::check::CheckKind::{self, Build, Lint, Test};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Says {
    /// Counts that decide, on the one line that ends a run.
    Closing,
    /// Counts that decide, and that add to others.
    Tally,
    /// Counts that decide nothing by themselves.
    Count,
    /// The result of one test.
    One,
    /// Only that this runner ran.
    Marker,
    Pass,
    Fail,
    NothingRan,
    /// The groups `file` and `test` name what failed.
    Culprit,
    /// The command could not even start the check.
    NeverRan,
    /// The program that ran a task says that it failed.
    TaskFailed,
    /// An error from any tool. A test that passes may print one too.
    Error,
    /// A homemade script's word that all is well.
    Success,
}

pub struct Sign {
    pub says: Says,
    /// No other program prints it, so it makes a check of any command that runs something.
    pub is_proof: bool,
    /// Texts with `|` between them. The pattern cannot match a line that has none of them.
    pub needle: &'static str,
    /// Matched from the start of a trimmed line, with or without a prefix such as `[lint]`.
    pub pattern: &'static str,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the test reads a sample"))]
    pub sample: &'static str,
}

pub struct Runner {
    /// As in `shell::checks`. It is empty for the signs that any tool may give.
    pub name: &'static str,
    pub kind: CheckKind,
    pub signs: &'static [Sign],
}

const fn proof(
    says: Says,
    needle: &'static str,
    pattern: &'static str,
    sample: &'static str,
) -> Sign {
    Sign { says, is_proof: true, needle, pattern, sample }
}

/// A sign that counts only for a command which is known to be a check, or beside a proof.
const fn hint(
    says: Says,
    needle: &'static str,
    pattern: &'static str,
    sample: &'static str,
) -> Sign {
    Sign { says, is_proof: false, needle, pattern, sample }
}

/// Of each runner's signs, a line gives only the first that it matches. The signs that any tool may
/// give come last.
#[rustfmt::skip]
pub const RUNNERS: &[Runner] = &[
    Runner { name: "pytest", kind: Test, signs: &[
        proof(Closing, " passed| failed| skipped| deselected| error",
            r"=* ?\d+ (passed|failed|skipped|deselected|warning|error)s?(, \d+ [a-z ]+)* in \d+\.",
            "========================= 1 failed, 2 passed in 0.03s =========================="),
        proof(NothingRan, "no tests ran in", r"=* ?no tests ran", "no tests ran in 0.01s"),
        hint(Fail, "Required test coverage", r"FAIL Required test coverage",
            "FAIL Required test coverage of 90% not reached. Total coverage: 75.00%"),
        hint(Fail, "loading conftest", r"ImportError while loading conftest",
            "ImportError while loading conftest '/project/conftest.py'."),
        hint(Culprit, ".py", r"(FAILED|ERROR) (?<file>\S+\.py)(\S*::(?<test>\w+))?",
            "FAILED test_calc.py::test_multiplies - assert (2 * 2) == 5"),
    ] },
    Runner { name: "unittest", kind: Test, signs: &[
        proof(Count, "Ran ", r"Ran \d+ tests? in \d", "Ran 3 tests in 0.001s"),
        hint(Tally, "OK", r"OK( \((skipped|expected failures)=.*)?$", "OK (skipped=1)"),
        proof(Tally, "FAILED (", r"FAILED \((failures|errors|unexpected)", "FAILED (failures=1)"),
        hint(Culprit, ": test", r"(FAIL|ERROR): (?<test>test\w*) \((?<file>[\w.]+)\)",
            "FAIL: test_multiplies (test_calc.CalcTest.test_multiplies)"),
    ] },
    // Playwright and many homemade scripts print counts and nothing else.
    Runner { name: "counts", kind: Test, signs: &[
        proof(Tally, " passed| failed| skipped",
            r"\d+ (passed|failed|skipped)(, \d+ [a-z]+)*( \([\d.]+m?[smh]\))?$",
            "2 passed (974ms)"),
        hint(Culprit, " ──", r"(\[\S+\] › )?(?<file>[^\s:]+):\d+:\d+ › .* ──",
            "calc.spec.js:4:1 › multiplies ───"),
    ] },
    Runner { name: "sympy", kind: Test, signs: &[
        proof(Closing, "tests finished: ", r"=* ?tests finished: \d",
            "== tests finished: 40 passed, 2 exceptions, in 0.18 seconds =="),
    ] },
    Runner { name: "cargo", kind: Test, signs: &[
        proof(Closing, " run: ", r"Summary \[.*\] \d\S* tests? run:",
            "Summary [   0.018s] 3 tests run: 2 passed, 1 failed, 0 skipped"),
        proof(Tally, "test result: ", r"test result: (ok|FAILED)\. \d",
            "test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out"),
        hint(Fail, "error: test ", r"error: test (run )?failed", "error: test run failed"),
        hint(Culprit, "... FAILED", r"test (\S+::)?(?<test>\w+) ... FAILED",
            "test multiplies ... FAILED"),
    ] },
    Runner { name: "cargo", kind: Build, signs: &[
        proof(Marker, "Compiling |Checking ", r"(Compiling|Checking) \S+ v\S+ \((/|\w:)",
            "Compiling calc v0.1.0 (/project)"),
        hint(Pass, "Finished ", r"Finished .* target\(s\) in ",
            "Finished `dev` profile [unoptimized + debuginfo] target(s) in 0.11s"),
        hint(Fail, "could not compile", r"error: could not compile",
            "error: could not compile `calc` (lib) due to 1 previous error"),
    ] },
    Runner { name: "go", kind: Test, signs: &[
        proof(NothingRan, "[no test", r"(ok|\?)\s+\S+\s.*\[no test",
            "ok  \texample.com/calc/add\t0.004s [no tests to run]"),
        proof(Pass, "ok  ", r"ok\s+\S+\s+(\(cached\)|\d+\.\d+s)(\s+coverage.*)?$",
            "ok  \texample.com/calc/add\t0.003s"),
        proof(Fail, "FAIL", r"FAIL\s+(?<file>\S+)\s+(\d+\.\d+s$|\[(build|setup) failed)",
            "FAIL\texample.com/calc/mul\t0.002s"),
        proof(One, "--- PASS|--- SKIP|--- FAIL", r"--- (PASS|SKIP|FAIL): (?<test>[^\s/]+) \(",
            "--- FAIL: TestMultiplies (0.00s)"),
        proof(Closing, "DONE ", r"DONE \d+ tests?\b.* in \d", "DONE 3 tests, 1 failure in 0.333s"),
        hint(Pass, "PASS", r"PASS$", "PASS"),
        hint(Fail, "FAIL", r"FAIL$", "FAIL"),
    ] },
    Runner { name: "jest", kind: Test, signs: &[
        proof(Closing, "Tests: ", r"Tests: +\d+ (passed|failed|skipped|todo|total)",
            "Tests:       1 failed, 2 passed, 3 total"),
        proof(Fail, "Test Suites: ", r"Test Suites: \d+ failed", "Test Suites: 1 failed, 1 total"),
        hint(Culprit, "FAIL ", r"FAIL (?<file>\S+\.[cm]?[jt]sx?)( \(.*)?$", "FAIL ./calc.test.js"),
    ] },
    Runner { name: "vitest", kind: Test, signs: &[
        proof(Closing, "Tests ", r"Tests +\d+ (passed|failed|skipped|todo).*\(\d+\)",
            "Tests  1 failed | 2 passed (3)"),
        proof(Fail, "Test Files ", r"Test Files +\d+ failed", "Test Files  1 failed (1)"),
        hint(Fail, "Errors  ", r"Errors  \d+ error", "Errors  1 error"),
        hint(Culprit, "FAIL ", r"FAIL +(\|\S+\| )?(?<file>\S+\.[cm]?[jt]sx?) [>\[]",
            "FAIL  calc.test.js > multiplies"),
    ] },
    Runner { name: "mocha", kind: Test, signs: &[
        proof(Tally, " passing", r"\d+ passing( \(\d+\w+\))?$", "3 passing (2ms)"),
        proof(Tally, " failing", r"\d+ failing$", "1 failing"),
        hint(Count, " pending", r"\d+ pending$", "1 pending"),
    ] },
    Runner { name: "node", kind: Test, signs: &[
        proof(Tally, " fail ", r"(#|ℹ) fail +\d+$", "# fail 1"),
        proof(Count, " pass ", r"(#|ℹ) pass +\d+$", "ℹ pass 3"),
        hint(Count, " skipped ", r"(#|ℹ) skipped \d+$", "# skipped 1"),
        hint(Fail, " cancelled ", r"(#|ℹ) cancelled [1-9]", "# cancelled 1"),
        hint(Fail, "not ok ", r"not ok \d+ [^#]*$", "not ok 3 - multiplies"),
        hint(Fail, "failing tests:", r"✖ failing tests:", "✖ failing tests:"),
    ] },
    Runner { name: "bun", kind: Test, signs: &[
        proof(Tally, " fail", r"\d+ fail$", "1 fail"),
        proof(Count, " pass", r"\d+ pass$", "2 pass"),
        hint(Count, " skip", r"\d+ skip$", "1 skip"),
        hint(Fail, " error", r"[1-9]\d* errors?$", "1 error"),
        hint(Fail, "(fail) ", r"\(fail\) ", "(fail) multiplies [3.24ms]"),
    ] },
    Runner { name: "deno", kind: Test, signs: &[
        proof(Closing, " passed ", r"(ok|FAILED) \| \d+ passed",
            "FAILED | 2 passed | 1 failed (19ms)"),
    ] },
    Runner { name: "mvn", kind: Test, signs: &[
        proof(Tally, "Tests run: ", r"Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$",
            "Tests run: 3, Failures: 1, Errors: 0, Skipped: 0"),
        hint(NothingRan, "No tests to run", r"No tests to run", "No tests to run."),
        hint(Pass, "BUILD SUCCESS", r"BUILD SUCCESS$", "BUILD SUCCESS"),
        hint(Fail, "BUILD FAILURE", r"BUILD FAILURE$", "BUILD FAILURE"),
        hint(Fail, "to execute goal", r"Failed to execute goal",
            "Failed to execute goal org.apache"),
        hint(Fail, "[Help 1]", r"(-> )?\[Help 1\]", "-> [Help 1]"),
    ] },
    Runner { name: "gradle", kind: Test, signs: &[
        proof(Marker, "> Task :", r"> Task \S*:test( FAILED)?$", "> Task :test"),
        proof(Tally, " completed, ", r"\d+ tests? completed, \d", "3 tests completed, 1 failed"),
        hint(Pass, "BUILD SUCCESSFUL", r"BUILD SUCCESSFUL in ", "BUILD SUCCESSFUL in 3s"),
        hint(Fail, "BUILD FAILED", r"BUILD FAILED in ", "BUILD FAILED in 2s"),
    ] },
    Runner { name: "dotnet", kind: Test, signs: &[
        proof(Tally, "- Failed:", r"(Passed|Failed|Skipped)! +- Failed:",
            "Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3"),
        proof(Closing, "Test summary: ", r"Test summary: total: ",
            "Test summary: total: 3, failed: 1, succeeded: 2, skipped: 0"),
        hint(NothingRan, "No test ", r"No test (is available|matches)",
            "No test is available in a.dll"),
    ] },
    Runner { name: "dotnet", kind: Build, signs: &[
        proof(Tally, " Error(s)", r"\d+ Error\(s\)$", "1 Error(s)"),
        hint(Pass, "Build succeeded", r"Build succeeded", "Build succeeded."),
        hint(Fail, "Build FAILED", r"Build FAILED", "Build FAILED."),
    ] },
    Runner { name: "rspec", kind: Test, signs: &[
        proof(Closing, " example", r"\d+ examples?, \d+ failure", "3 examples, 1 failure"),
        hint(Culprit, "rspec ./", r"rspec (?<file>[^\s:]+):\d+ #",
            "rspec ./spec/calc_spec.rb:4 # Calc"),
    ] },
    Runner { name: "minitest", kind: Test, signs: &[
        proof(Closing, " assertions, ", r"\d+ (runs|tests), \d+ assertions, \d+ failures",
            "3 runs, 3 assertions, 1 failures, 0 errors, 0 skips"),
    ] },
    Runner { name: "phpunit", kind: Test, signs: &[
        proof(Closing, "OK (", r"OK \(\d+ tests?, \d+ assertion", "OK (3 tests, 3 assertions)"),
        proof(Closing, "Assertions: ", r"Tests: \d+, Assertions: ",
            "Tests: 3, Assertions: 3, Failures: 1."),
        hint(NothingRan, "No tests executed", r"No tests executed", "No tests executed!"),
    ] },
    Runner { name: "ctest", kind: Test, signs: &[
        proof(Tally, "% tests passed", r"\d+% tests passed.* out of \d",
            "67% tests passed, 1 tests failed out of 3"),
        hint(One, "(Skipped)", r"\d+ - .* \(Skipped\)$", "3 - multiplies (Skipped)"),
        hint(Fail, "running CTest", r"Errors while running CTest", "Errors while running CTest"),
        hint(NothingRan, "were found", r"No tests were found", "No tests were found!!!"),
    ] },
    Runner { name: "tsc", kind: Build, signs: &[
        proof(Fail, "error TS", r"(?<file>[^\s(:]+)[(:].* error TS\d+:",
            "calc.ts(2,14): error TS2322: Type 'number' is not assignable to type 'string'."),
        proof(Marker, "> tsc|$ tsc", r"[>$] tsc( -\S+)* &&", "> tsc -b && vite build"),
    ] },
    Runner { name: "mypy", kind: Build, signs: &[
        proof(Pass, "no issues found", r"Success: no issues found",
            "Success: no issues found in 1 source file"),
        proof(Closing, " source file", r"Found \d+ errors? in \d+ files? \(",
            "Found 2 errors in 1 file (checked 1 source file)"),
    ] },
    Runner { name: "pyright", kind: Build, signs: &[
        proof(Closing, " information", r"\d+ errors?, \d+ warnings?, \d+ information",
            "2 errors, 0 warnings, 0 informations"),
    ] },
    Runner { name: "ruff", kind: Lint, signs: &[
        proof(Pass, "All checks passed!", r"All checks passed!", "All checks passed!"),
        proof(Fail, "fixable with", r"\d+ fixable with (the )?`--fix`",
            "[*] 1 fixable with `--fix`"),
        hint(Pass, "0 remaining", r"Found .* fixed, 0 remaining",
            "Found 1 error (1 fixed, 0 remaining)."),
        hint(Tally, "Found ", r"Found \d+ errors?\.$", "Found 3 errors."),
    ] },
    Runner { name: "biome", kind: Lint, signs: &[
        proof(Pass, "Checked ", r"Checked [1-9]\d* files? in \S+\. (No fixes|Fixed)",
            "Checked 1 file in 13ms. No fixes applied."),
        proof(Fail, " were emitted", r"× Some \w+ were emitted",
            "× Some errors were emitted while running checks."),
        hint(Tally, "Found ", r"Found \d+ errors?\.$", "Found 2 errors."),
    ] },
    Runner { name: "eslint", kind: Lint, signs: &[
        proof(Closing, " problem", r"✖ \d+ problems? \(", "✖ 1 problem (1 error, 0 warnings)"),
        hint(Fail, "too many warnings", r"ESLint found too many", "ESLint found too many warnings"),
        hint(Fail, "potentially fixable", r"[1-9]\d* errors? and .* potentially fixable",
            "1 error and 0 warnings potentially fixable with the `--fix` option."),
    ] },
    Runner { name: "golangci-lint", kind: Lint, signs: &[
        proof(Closing, " issues", r"(0 issues\.|\d+ issues:)$", "1 issues:"),
        hint(Fail, "* ", r"\* [a-z_0-9]+: [1-9]\d*$", "* govet: 1"),
    ] },
    Runner { name: "pylint", kind: Lint, signs: &[
        proof(Pass, "rated at 10", r"Your code has been rated at 10\.00",
            "Your code has been rated at 10.00/10"),
    ] },
    Runner { name: "rubocop", kind: Lint, signs: &[
        proof(Pass, "no offenses", r"\d+ files? inspected, no offenses",
            "1 file inspected, no offenses detected"),
        hint(Fail, " inspected, ", r"\d+ files? inspected, \d+ offenses? detected($|.*able$)",
            "1 file inspected, 2 offenses detected, 1 offense autocorrectable"),
    ] },
    Runner { name: "shellcheck", kind: Lint, signs: &[
        hint(Fail, "SC", r"(\^-*\^? |https://www.shellcheck.net/wiki/)SC\d+",
            "^-- SC2086 (info): Double quote to prevent globbing and word splitting."),
    ] },
    Runner { name: "prettier", kind: Lint, signs: &[
        proof(Pass, "use Prettier", r"All matched files use",
            "All matched files use Prettier code style!"),
        proof(Fail, "Code style issues", r"Code style issues",
            "[warn] Code style issues found in a.js"),
    ] },
    Runner { name: "black", kind: Lint, signs: &[
        hint(Fail, "would be reformatted", r"\d+ files? would be ref",
            "1 file would be reformatted."),
        hint(Pass, "would be left", r"\d+ files? would be left", "1 file would be left unchanged."),
    ] },
    Runner { name: "vite", kind: Build, signs: &[
        proof(Pass, "built in ", r"✓ built in \d", "✓ built in 1.2s"),
    ] },
    Runner { name: "hooks", kind: Lint, signs: &[
        proof(Pass, "..Passed", r".*\.\.\.Passed$", "syntax.........Passed"),
        proof(Fail, "..Failed", r".*\.\.\.Failed$", "no-todo........Failed"),
        proof(Fail, "husky - ", r"husky - .*(failed|exited)",
            "husky - pre-commit script failed (code 1)"),
    ] },
    Runner { name: "", kind: Lint, signs: &[
        hint(NeverRan, "not found", r".*(: command not found|: \d+: \S+: not found$)",
            "bash: line 1: pytest: command not found"),
        hint(NeverRan, "is not recognized", r".* is not recognized as (an? |the )",
            "'pytest' is not recognized as an internal or external command,"),
        hint(NeverRan, "No module named ", r"\S*python\S*: No module named ",
            "/usr/bin/python3: No module named pytest"),
        hint(NeverRan, "such file or directory",
            r"(\S*(sh|cd|eval\)|python\S*|timeout|env)):.*[Nn]o such file or directory",
            "bash: line 1: cd: api: No such file or directory"),
        hint(NeverRan, "not found", r"(ERROR: (file or directory )?not found|stat .* not found)",
            "ERROR: file or directory not found: test_a.py"),
        hint(NeverRan, "cript", r".*(Missing script:|Script not found)",
            "npm error Missing script: \"check\""),
        hint(NeverRan, "could not ", r".*could not (determine executable|find `Cargo.toml`)",
            "npm error could not determine executable to run"),
        hint(NeverRan, "o rule to make", r".*No rule to make target [^,]*$",
            "make: *** No rule to make target 'test'.  Stop."),
        hint(NeverRan, "no task ", r"mise ERROR no task ", "mise ERROR no task lint found"),
        hint(NeverRan, "unrecognized arg", r"\S+: error: unrecognized arguments",
            "pytest: error: unrecognized arguments: --nope"),
        hint(NeverRan, "enoent", r"npm (error|ERR!) enoent .*package\.json",
            "npm error enoent Could not read package.json: Error: ENOENT"),
        hint(NeverRan, "main module", r"(go: |pattern ).*(find|contain) main module",
            "go: cannot find main module, but found .git/config in /project"),
        hint(NeverRan, "no POM", r".*there is no POM in this directory",
            "[ERROR] The goal requires a project to execute but there is no POM in this directory"),
        hint(NeverRan, "MSB10", r"MSBUILD : error MSB10(03|09|11)",
            "MSBUILD : error MSB1003: Specify a project or solution file."),
        hint(NeverRan, "unexpected argument|package ID|no test target",
            r"error: (unexpected argument|package ID specification|no test target named)",
            "error: package ID specification `nope` did not match any packages"),
        hint(NothingRan, "No test", r"(Error: |> )?No test(s| files) found",
            "No tests found, exiting with code 1"),
        hint(NothingRan, "0 tests|no tests", r"error: (regex .* matched 0 tests|no tests to run)",
            "error: regex \"nothing\" matched 0 tests."),
        hint(TaskFailed, ": *** ", r"g?make\S*: \*\*\* ", "make: *** [Makefile:2: calc] Error 1"),
        hint(TaskFailed, "npm ", r"npm (ERR!|error) ", "npm error Lifecycle script `test` failed"),
        hint(TaskFailed, "ailed",
            r"ELIFECYCLE|ERROR +(task|run) failed|error Command failed|Failed: +\S+#",
            "ERROR  run failed: command  exited (1)"),
        hint(TaskFailed, "ailed",
            r"(error: Recipe .* failed|task: Failed to run|ninja: build stopped)",
            "error: Recipe `test` failed on line 2 with exit code 1"),
        hint(TaskFailed, "xited with code", r"(error: .* exited|Exited) with code [1-9]",
            "error: script \"test\" exited with code 1"),
        hint(Success, " successful, ", r"Tasks: +\d+ successful",
            "Tasks:    1 successful, 1 total"),
        hint(Success, "passed", r"\W*(All|all) (\d+ )?(tests|checks) passed", "All tests passed"),
        hint(Success, "uccess", r"\W*(Compiled successfully|Build success)",
            "✓ Compiled successfully"),
        hint(Error, " error", r"(?<file>[^\s:(]+)[:(][\d,:)]+ (- )?(fatal )?error\b",
            "calc.c:2:5: error: ‘missing’ undeclared (first use in this function)"),
        hint(Error, "rror", r"(\S+ )?(\w*Error|[Ff]atal (Python )?error|error(\[\w+\])?)(: | \[)",
            "SyntaxError: Unexpected token '='"),
        hint(Error, ".go:", r"(vet: )?(?<file>\S+\.go):\d+:\d+: ",
            "./main.go:6:2: undefined: missing"),
        hint(Error, ".py:", r"(?<file>\S+\.py):\d+:\d+: [A-Z]+\d+",
            "./calc.py:3:1: F401 'os' imported but unused"),
        hint(Error, "Error)", r".* \(\w+Error\)$", "a.rb:2: cannot load such file (LoadError)"),
        hint(Error, "Traceback (", r"Traceback \(most", "Traceback (most recent call last):"),
        hint(Error, "FAIL", r"FAIL(ED)?\b", "FAIL: the total is wrong"),
        hint(Error, " failed", r"[^.]*\b[1-9]\d* (tests? )?failed", "Results: 14 passed, 1 failed"),
    ] },
];
