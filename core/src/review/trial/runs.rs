//! Runs the project's tests on one tree after another, confined, and remembers what came of that.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::kept::Kept;
use crate::api::ProofEnding;
use crate::base::refusal::Result;
use crate::base::{digest, paths, text};
use crate::review::proofs::bench::Bench;
use crate::review::proofs::tally;
use crate::review::proofs::tree::Tree;

const FILE: &str = "runs";
/// What test runners say when a file of tests does not load or build.
const NOT_LOADED: [&str; 7] = [
    "during collection",
    "could not compile",
    "_FailedTest",
    "ERR_MODULE_NOT_FOUND",
    "MODULE_NOT_FOUND",
    "Test suite failed to run",
    "[build failed]",
];
/// The same from a plain script. A runner that names its failures may only be quoting these.
const NOT_IMPORTED: [&str; 3] = ["ImportError", "ModuleNotFoundError", "No module named"];
/// Stands for the one test of a command that names none.
const WHOLE_COMMAND: &str = "";

/// The names of the tests that failed in a run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Failures(BTreeSet<String>);

impl Failures {
    /// Those of these that `other` does not have. A failure with no name says nothing beside one that has names.
    pub fn mended_in(&self, other: &Self) -> Self {
        if other.0.contains(WHOLE_COMMAND) || (self.0.contains(WHOLE_COMMAND) && !other.is_empty()) {
            return Self::default();
        }
        Self(&self.0 - &other.0)
    }

    pub fn among(&self, wanted: &Self) -> Self {
        Self(&self.0 & &wanted.0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub struct Runner<'a> {
    pub bench: Bench<'a>,
    command: &'a str,
    kept: &'a Kept<'a>,
    timeout_seconds: u64,
    /// By the digest of a tree, a command and its deadline. `None` for a run that met that deadline.
    known: BTreeMap<String, Option<Failures>>,
    /// The end of the last run that said nothing of the code, for a person.
    pub last_trouble: Option<String>,
}

impl<'a> Runner<'a> {
    pub fn new(bench: Bench<'a>, command: &'a str, timeout_seconds: u64, kept: &'a Kept<'a>) -> Self {
        Self { bench, command, timeout_seconds, kept, known: kept.read(FILE).unwrap_or_default(), last_trouble: None }
    }

    /// Runs these files of tests, or all. `None` if they did not load, start or end.
    pub fn failures(&mut self, tree: &Tree, tests: &[String]) -> Result<Option<Failures>> {
        let present = Vec::from_iter(tests.iter().map(String::as_str).filter(|path| tree.0.contains_key(*path)));
        let command = narrowed(self.command, &present);
        let key = digest::sha256(format!("{} {} {command}", tree.sha256(), self.timeout_seconds));
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let ran = self.bench.command(tree, &command)?;
        let mut names = BTreeSet::from_iter(tally::failures(&ran.output).into_iter().map(String::from));
        let says = |signs: &[&str]| signs.iter().any(|sign| ran.output.contains(sign));
        match ran.run.ending {
            ProofEnding::Passed => names.clear(),
            ProofEnding::Failed if !names.is_empty() && !says(&NOT_LOADED) => {}
            ProofEnding::Failed if !says(&NOT_LOADED) && !says(&NOT_IMPORTED) => {
                self.last_trouble = Some(cause(&ran.run.output));
                // It may well have failed for want of something that will be installed, so it is not remembered.
                return Ok(Some(Failures([WHOLE_COMMAND.into()].into())));
            }
            ProofEnding::TimedOut => {
                self.last_trouble = Some("it timed out".into());
                return self.remember(key, None);
            }
            _ => {
                self.last_trouble = Some(cause(&ran.run.output));
                return Ok(None);
            }
        }
        self.remember(key, Some(Failures(names)))
    }

    fn remember(&mut self, key: String, failures: Option<Failures>) -> Result<Option<Failures>> {
        self.known.insert(key, failures.clone());
        self.kept.write(FILE, &self.known)?;
        Ok(failures)
    }
}

/// Cargo puts its error first and advice after it. Most others end with theirs.
fn cause(output: &str) -> String {
    let line = output.lines().find(|line| line.starts_with("error")).or(output.lines().last());
    text::excerpt(line.unwrap_or("it printed nothing"), 200)
}

/// The command for only these files, where its runner is known to take them. Any other runs all the tests.
fn narrowed(command: &str, files: &[&str]) -> String {
    let words = Vec::from_iter(command.split_whitespace().map(paths::name));
    let has = |word: &str| words.contains(&word);
    let mut arguments = Vec::new();
    for &file in files.iter().filter(|_| !command.contains(['|', '&', ';', '>', '\n']) && !has("--")) {
        let name = paths::name(file);
        let is_python_test = name.ends_with(".py") && (name.starts_with("test") || name.ends_with("_test.py"));
        let is_script_test = name.contains(".test.") || name.contains(".spec.");
        let takes_scripts = has("jest") || has("vitest") || has("mocha") || (has("node") && has("--test"));
        let rust_test = file.strip_prefix("tests/").and_then(|name| name.strip_suffix(".rs"));
        match rust_test.filter(|name| !name.contains('/') && words.starts_with(&["cargo", "test"])) {
            Some(name) => arguments.push(format!("--test {}", text::shell_word(name))),
            None if (has("pytest") && is_python_test) || (takes_scripts && is_script_test) => {
                arguments.push(text::shell_word(&format!("./{file}")));
            }
            None => {}
        }
    }
    [vec![command.to_owned()], arguments].concat().join(" ")
}

#[cfg(test)]
mod tests {
    use super::narrowed;

    #[test]
    fn only_a_known_runner_is_given_the_files() {
        let files = ["tests/test_a b.py", "tests/conftest.py", "tests/pay.rs", "tests/util/mod.rs", "x.test.js"];
        assert_eq!(narrowed("python -m pytest -q", &files), "python -m pytest -q './tests/test_a b.py'");
        assert_eq!(narrowed("cargo test", &files), "cargo test --test pay");
        assert_eq!(narrowed("node --test", &files), "node --test ./x.test.js");
        for command in ["make test", "pytest | tail", "cargo test -- --nocapture"] {
            assert_eq!(narrowed(command, &files), command);
        }
    }
}
