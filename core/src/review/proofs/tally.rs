//! What a test runner's output says that it ran. Words can take a pass away, and never give one.

use std::collections::BTreeSet;

use regex_lite::Regex;

/// As pytest, Cargo, Jest, Vitest, Mocha, unittest and Node's own runner count them.
const PASSED: &str = r"(?m)\b(\d+) (?:passed|passing)\b|^\S+ pass (\d+)$";
const SKIPPED: &str = r"(?m)\b(\d+) (?:skipped|ignored|pending|xfailed|todo)\b|(?:skipped|expected failures)=(\d+)|^\S+ (?:skipped|todo) (\d+)$";
const RAN: &str = r"(?m)^Ran (\d+) tests? in";
/// The line that names a test which failed, with the name in its first group that matches.
const FAILURE: &str = r"(?m)^(?:FAILED|ERROR) ([^\s(]\S*)|^(?:FAIL|ERROR): (.+)$|^test (\S+) \.\.\. FAILED|^(\S+) --- FAILED|^\s*not ok \d+ - (.+)$|^\s*--- FAIL: (\S+)|^\s*(?:●|✖|×) (.+?)(?: \([\d.]+ ?ms\))?$";
/// As pytest and TAP runners say that they gave up.
const GAVE_UP: &str = r"(?m)(stopping after \d+ failures?|errors? during collection|^Bail out!)";
/// The options by which a runner stops at its first failure without saying so.
const FAIL_FAST: &str = r"(-fail-?fast\b|--bail\b|\bunittest\b.* -f\b|\bmocha\b.* -b\b)";

fn found<'o>(pattern: &str, output: &'o str) -> Vec<&'o str> {
    let Ok(pattern) = Regex::new(pattern) else { return Vec::new() };
    let groups = pattern.captures_iter(output).filter_map(|groups| groups.iter().skip(1).flatten().next());
    groups.map(|group| group.as_str()).collect()
}

/// `None` if the output has no such count.
fn sum(pattern: &str, output: &str) -> Option<u64> {
    found(pattern, output).iter().filter_map(|number| number.parse().ok()).reduce(u64::saturating_add)
}

fn skipped(output: &str) -> u64 {
    sum(SKIPPED, output).unwrap_or_default().saturating_add(output.matches("--- SKIP: ").count() as u64)
}

/// Whether a run that exited 0 ran no test, or skipped more than the run that `failed` did.
pub fn was_skipped(output: &str, failed: Option<&str>) -> bool {
    let skipped_now = skipped(output);
    let passed = sum(PASSED, output).or(sum(RAN, output).map(|ran| ran.saturating_sub(skipped_now)));
    let ran_nothing = passed.map_or(skipped_now > 0 || output.contains("[no tests to run]"), |passed| passed == 0);
    // Cargo stops at the first program that fails, so a pass may also count the ignored tests of later ones.
    let is_comparable = |failed: &&str| found(PASSED, failed).len() + 1 >= found(PASSED, output).len();
    ran_nothing || failed.filter(is_comparable).is_some_and(|failed| skipped_now > skipped(failed))
}

/// Whether a run that failed left tests out because of that.
pub fn stopped_early(command: &str, output: &str) -> bool {
    // Cargo runs no further program after one has failed, unless it is told to.
    if output.contains("error: test failed, to rerun pass") {
        return !command.contains("--no-fail-fast");
    }
    !found(GAVE_UP, output).is_empty() || !found(FAIL_FAST, &command.replace("--no-fail-fast", "")).is_empty()
}

/// The names of the tests that an output says have failed.
pub fn failures(output: &str) -> BTreeSet<&str> {
    found(FAILURE, output).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skip_is_told_from_a_pass() {
        for output in [
            "Ran 1 test in 0.000s\n\nOK (skipped=1)",
            "Ran 0 tests in 0.000s\n\nOK",
            "== 1 skipped in 0.01s ==",
            "test result: ok. 0 passed; 0 failed; 1 ignored",
            "# pass 0\n# skipped 1",
        ] {
            assert!(was_skipped(output, None), "{output}");
        }
        for output in
            ["", "Ran 2 tests in 0s\nOK", "3 passed, 1 skipped", "ok. 1 passed; 0 ignored\nok. 0 passed; 0 ignored"]
        {
            assert!(!was_skipped(output, None), "{output}");
        }
        assert!(was_skipped("3 passed, 1 skipped", Some("1 failed, 3 passed")));
        assert!(!was_skipped("4 passed, 1 skipped", Some("1 failed, 3 passed, 1 skipped")));
    }

    #[test]
    fn a_run_that_gave_up_is_told_from_a_whole_one() {
        let cargo = "error: test failed, to rerun pass `--lib`";
        for (command, output, stopped) in [
            ("cargo test", cargo, true),
            ("cargo test --no-fail-fast", cargo, false),
            ("pytest", "!!! stopping after 1 failures !!!", true),
            ("pytest", "!!! Interrupted: 2 errors during collection !!!", true),
            ("pytest", "1 failed, 3 passed", false),
            ("python -m unittest -f", "FAILED (failures=1)", true),
            ("go test -failfast ./...", "--- FAIL: TestA", true),
        ] {
            assert_eq!(stopped_early(command, output), stopped, "{command}: {output}");
        }
    }

    #[test]
    fn failures_are_named() {
        let output = "FAILED a.py::b - x\nFAIL: test_c (m.T)\ntest d::e ... FAILED\nnot ok 3 - f\ntest g ... ok\nFAILED (failures=1)";
        assert_eq!(Vec::from_iter(failures(output)), ["a.py::b", "d::e", "f", "test_c (m.T)"]);
    }
}
