//! The dismissals that a project keeps in `REVIEW.md`: reading them, adding one, and noticing that one is due.

use crate::api::{Finding, FindingStatus, StandingRuling};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::text::readable;
use crate::base::text::secrets::Scanner;
use crate::base::{limits, paths, text};
use crate::dialogue::history::catalog::{self, Card};
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::Subject;
use crate::findings::standing;
use crate::world::{Repository, World, WriteMode};

pub const FILE: &str = "REVIEW.md";
const HEADING: &str = "## Dismissed findings\n\nEach was ruled no fault. Raise one again only if its reason does not hold for the change.\n";
/// Each is weighed against every finding, whenever the record is read.
const MOST_RULINGS: usize = 100;
/// How many earlier reviews are read to see whether a dismissal is a repeat.
const MOST_SEARCHED: usize = 30;

/// Those of the base that are about the subject's files.
pub fn for_subject(world: &dyn World, git: &str, subject: &Subject, scanner: &Scanner) -> Result<Vec<StandingRuling>> {
    let files: Vec<&str> = match &subject.change {
        Some(change) => change.files.iter().map(|file| file.path.as_str()).collect(),
        None => subject.files.iter().map(|file| file.path.as_str()).collect(),
    };
    let mut rulings = Vec::new();
    for (path, id) in subject.rules.iter().filter(|(path, _)| paths::name(path) == FILE) {
        let Some(file) = world.object(git, id, limits::MIB)?.and_then(|blob| readable::of(&blob.bytes)) else {
            continue;
        };
        rulings.extend(parse(&scanner.redact(&file.text), paths::folders(path).last().unwrap_or_default()));
    }
    rulings.retain(|ruling| files.iter().any(|file| standing::covers(ruling, file)));
    Ok(rulings.split_off(rulings.len().saturating_sub(MOST_RULINGS)))
}

/// Takes any bullet, emphasis and letter case. A line with no label goes on with the reason. Paths start at `folder`.
fn parse(text: &str, folder: &str) -> Vec<StandingRuling> {
    let mut rulings = Vec::<StandingRuling>::new();
    let mut is_in_reason = false;
    for line in text.lines() {
        let bare = line.trim_start_matches(|c: char| !c.is_alphabetic());
        let (label, value) = bare.split_once(':').unwrap_or_default();
        let label = label.trim_end_matches(['*', '_', ' ']).to_lowercase();
        let value = value.strip_prefix("**").unwrap_or(value).trim();
        match (label.as_str(), rulings.last_mut()) {
            ("finding", _) => {
                is_in_reason = false;
                rulings.push(StandingRuling {
                    title: text::excerpt(value, 300),
                    paths: Vec::new(),
                    reason: String::new(),
                });
            }
            ("path" | "paths" | "file" | "files", Some(ruling)) => {
                is_in_reason = false;
                // Between backticks, a comma is part of the name.
                let pieces = (0..).zip(value.split('`')).flat_map(|(number, piece): (u32, _)| {
                    piece.split(move |c| number.is_multiple_of(2) && [',', ';'].contains(&c))
                });
                let listed = pieces.map(|path| path.trim_matches([' ', '"'])).filter(|path| !path.is_empty());
                ruling.paths =
                    listed.map(|path| paths::tidy(&paths::join(folder, path.trim_start_matches('/')))).collect();
            }
            ("reason" | "why", Some(ruling)) => {
                is_in_reason = true;
                ruling.reason = text::excerpt(value, 4000);
            }
            (_, Some(ruling)) if is_in_reason && line.starts_with([' ', '\t']) && !line.trim().is_empty() => {
                ruling.reason = text::excerpt(&format!("{} {line}", ruling.reason), 4000);
            }
            _ => is_in_reason = false,
        }
    }
    rulings.retain(|ruling| !ruling.title.is_empty() && !ruling.reason.is_empty());
    rulings
}

/// The working tree's file, read before the dismissal so that one which cannot take a ruling refuses both.
pub struct Rulebook {
    path: String,
    text: String,
}

impl Rulebook {
    pub fn open(world: &dyn World, repository: &Repository) -> Result<Self> {
        let path = paths::join(repository.worktree()?, FILE);
        let bytes = world.read_if_present(&path, limits::MIB)?.unwrap_or_default();
        let text = String::from_utf8(bytes).map_err(|_| Code::Conflict.refuse(format!("{FILE} is not UTF-8")))?;
        Ok(Self { path, text })
    }

    /// Each entry is one line a field, so a model's title cannot start a rule of its own.
    pub fn add(self, world: &dyn World, findings: &[&Finding], reason: &str) -> Result<()> {
        let known = parse(&self.text, "");
        let mut added = String::new();
        if known.is_empty() {
            added += if self.text.trim().is_empty() { "" } else { "\n" };
            added += HEADING;
        }
        for finding in findings {
            let title = text::excerpt(&finding.title, 300);
            let paths = Vec::from_iter(finding.file.iter().map(|file| text::one_line(file)));
            if !known.iter().any(|ruling| ruling.title == title && ruling.paths == paths) {
                let paths = paths.first().map(|path| format!("  Paths: `{path}`\n")).unwrap_or_default();
                added += &format!("\n- Finding: {title}\n{paths}  Reason: {}\n", text::one_line(reason));
            }
        }
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            added.insert(0, '\n');
        }
        if self.text.contains("\r\n") {
            added = added.replace('\n', "\r\n");
        }
        let scanner = Scanner::new(world, []).allowing_those_in([self.text.as_bytes()]);
        let passed = scanner.pass(FILE, self.text.clone() + &added)?;
        world.write_passed(&self.path, &passed, WriteMode::Replace).doing(format_args!("write {FILE}"))
    }
}

/// A review of another change, in which a finding like this one was dismissed too.
pub fn dismissed_before(record: &Record<'_>, finding: &Finding) -> Result<Option<String>> {
    let Record { world, place, ledger, .. } = record;
    let mut cards = catalog::all(*world, &place.repository)?;
    let has_file = |card: &Card| {
        card.outline
            .change()
            .is_some_and(|change| change.files.iter().any(|file| Some(&file.path) == finding.file.as_ref()))
    };
    cards.retain(|card| card.name != place.label && has_file(card));
    let states =
        catalog::states(*world, &place.repository, &Vec::from_iter(cards.iter().map(|card| &*card.branch.commit)))?;
    let mut ruled = Vec::from_iter(cards.iter().zip(states).filter_map(|(card, state)| Some((state?, card))));
    ruled.retain(|(state, _)| !state.rulings.is_empty());
    ruled.sort_by(|(one, _), (other, _)| other.created_at.cmp(&one.created_at));

    let own_first = ledger.definition.follows().map_or(&ledger.digest, |follows| &follows.first);
    for (_, card) in ruled.into_iter().take(MOST_SEARCHED) {
        let Ok(other) = Record::read(*world, card.place(&place.repository)) else { continue };
        let first = other.ledger.definition.follows().map_or(&other.ledger.digest, |follows| &follows.first);
        let is_like = |theirs: &Finding| {
            theirs.status == FindingStatus::Dismissed
                && theirs.file == finding.file
                && standing::likeness(&theirs.title, &finding.title).is_some()
        };
        if first != own_first && other.ledger.findings().findings.iter().any(is_like) {
            return Ok(Some(card.name.clone()));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn a_ruling_reads_the_same_however_it_is_written() {
        let clean = parse("- Finding: No timeout\n  Paths: `a.py`, `lib/**`\n  Reason: The client sets one.\n", "src");
        assert_eq!(clean[0].paths, ["src/a.py", "src/lib/**"]);
        for written in [
            "# Rules\r\n\r\n* **finding:** No timeout\r\n* **FILES**: a.py; ./lib/**\r\n* Why: The client sets one.\r\n",
            "1. Finding : No timeout\n\n   Reason: The client\n     sets one.\n   Path: /a.py,lib/**\n\nBe brief.\n",
        ] {
            assert_eq!(parse(written, "src"), clean, "{written}");
        }
    }
}
