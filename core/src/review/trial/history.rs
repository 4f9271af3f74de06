//! The commits of a repository that could be a fix with its test, or a quiet change.

use crate::api::FileRole;
use crate::base::commit::Commit;
use crate::base::refusal::{Code, Doing, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{paths, text};
use crate::review::coverage::packing;
use crate::review::subject::change::roles;
use crate::world::{Revision, SUBMODULE_MODE, World};

/// How many of the latest commits are searched for cases.
pub const SEARCHED: usize = 600;
/// How far back the faulty lines are followed.
const FOLLOWED: u32 = 3000;
/// A commit that edits more files of code than this is more than one fix.
const MOST_SOURCE_FILES: usize = 6;
/// A commit of more files than this costs more to review than one case is worth.
pub const MOST_FILES: usize = 40;

const PROSE_ENDINGS: [&str; 5] = [".adoc", ".md", ".mdx", ".rst", ".txt"];
const PROSE_FOLDERS: [&str; 4] = ["doc", "docs", "example", "examples"];
/// How the words start by which a message says that it mends something.
const FIXING_WORDS: [&str; 13] = [
    "broke",
    "bug",
    "correct",
    "crash",
    "fix",
    "hotfix",
    "incorrect",
    "panic",
    "regress",
    "repair",
    "restore",
    "revert",
    "wrong",
];

pub struct History {
    /// Newest first, and no merge among them.
    pub revisions: Vec<Revision>,
    /// Those of the latest that edit a few files of code.
    pub candidates: Vec<Candidate>,
    /// The fixes that edit more. None is a case, but what they mend was no quiet change.
    pub wide_fixes: Vec<Candidate>,
}

#[derive(Clone)]
pub struct Candidate {
    pub id: String,
    pub parent: String,
    /// Its place among the revisions.
    pub index: usize,
    pub subject: String,
    pub day: String,
    pub calls_itself_a_fix: bool,
    pub source: Vec<String>,
    pub tests: Vec<String>,
    /// Such as a changelog.
    pub others: Vec<String>,
}

impl History {
    pub fn read(world: &dyn World, git: &str, head: &str) -> Result<Self> {
        let revisions = world.log(git, head, FOLLOWED).doing("read the history")?;
        check_whole(world, git, &revisions)?;
        let latest = Vec::from_iter(revisions.iter().take(SEARCHED).map(|revision| revision.id.clone()));
        let commits = Commit::read_all(world, git, &latest)?;
        let scanner = Scanner::new(world, []);
        let mut history = Self { revisions: Vec::new(), candidates: Vec::new(), wide_fixes: Vec::new() };
        for (index, (revision, commit)) in revisions.iter().zip(&commits).enumerate() {
            let Some(candidate) = Candidate::of(index, revision, commit, &scanner) else { continue };
            if candidate.source.len() <= MOST_SOURCE_FILES {
                history.candidates.push(candidate);
            } else if candidate.calls_itself_a_fix {
                history.wide_fixes.push(candidate);
            }
        }
        Ok(Self { revisions, ..history })
    }
}

/// In a shallow clone every old line seems to come from the oldest commit.
fn check_whole(world: &dyn World, git: &str, revisions: &[Revision]) -> Result<()> {
    let roots = revisions.iter().filter(|revision| revision.parents.is_empty());
    let roots = Commit::read_all(world, git, &Vec::from_iter(roots.map(|revision| revision.id.clone())))?;
    if roots.iter().all(|commit| commit.parents.is_empty()) {
        return Ok(());
    }
    let refusal = Code::ShallowHistory.refuse("this clone is shallow, and a trial needs the history of its bugs");
    Err(refusal.hint("Fetch the history with: git fetch --unshallow"))
}

impl Candidate {
    fn of(index: usize, revision: &Revision, commit: &Commit, scanner: &Scanner) -> Option<Self> {
        let subject = commit.message.lines().next().unwrap_or_default();
        let written = text::timestamp(commit.authored_at.unwrap_or_default().saturating_mul(1000));
        let mut candidate = Self {
            id: revision.id.clone(),
            parent: revision.parents.first()?.clone(),
            index,
            subject: text::excerpt(&scanner.redact(subject), 100),
            day: written.get(..10).unwrap_or_default().into(),
            calls_itself_a_fix: calls_itself_a_fix(&commit.message),
            source: Vec::new(),
            tests: Vec::new(),
            others: Vec::new(),
        };
        for change in revision.changes.iter().filter(|change| change.mode != SUBMODULE_MODE) {
            let list = match &change.path {
                path if is_test(path) => &mut candidate.tests,
                path if is_code(path) => &mut candidate.source,
                _ => &mut candidate.others,
            };
            list.push(change.path.clone());
        }
        (1..=MOST_FILES).contains(&candidate.source.len()).then_some(candidate)
    }

    /// Rust keeps most tests in the file that they test.
    pub fn may_have_a_test(&self) -> bool {
        !self.tests.is_empty() || self.source.iter().any(|path| path.ends_with(".rs"))
    }
}

/// A squash lists its commits with a star each, and a feature's own "Fix a typo" mends nothing that was shipped.
fn calls_itself_a_fix(message: &str) -> bool {
    let own = message.split("\n* ").next().unwrap_or_default();
    let lower = own.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphabetic()).filter(|word| !word.starts_with("fixture"));
    words.any(|word| FIXING_WORDS.iter().any(|start| word.starts_with(start)))
}

/// A library's own `testing.py` is code like any other.
pub fn is_test(path: &str) -> bool {
    match paths::name(path).strip_prefix("testing.") {
        Some(_) => paths::folders(path).any(packing::is_test),
        None => packing::is_test(path),
    }
}

pub fn is_prose(path: &str) -> bool {
    let lower = path.to_lowercase();
    let top = lower.split('/').next().unwrap_or_default();
    let has_ending =
        PROSE_ENDINGS.iter().any(|ending| lower.ends_with(ending)) && paths::name(&lower) != "cmakelists.txt";
    has_ending || PROSE_FOLDERS.contains(&top) || ["changelog", "changes", "news"].contains(&paths::name(&lower))
}

fn is_code(path: &str) -> bool {
    !is_prose(path) && !path.starts_with('.') && roles::of_path(path) == FileRole::Source
}
