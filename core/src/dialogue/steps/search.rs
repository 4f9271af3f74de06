//! Looks for words in what records found and ruled.

use crate::base::refusal::Result;
use crate::dialogue::history::record::Record;
use crate::dialogue::history::skim;
use crate::dialogue::rules::ledger::Ledger;
use crate::world::{Repository, World};

/// Records read at once.
const PAGE: usize = 200;

/// A dialogue to look in.
pub struct Sought<'a> {
    pub name: &'a str,
    /// Its last commit, if it has a branch of its own.
    pub commit: Option<&'a str>,
    /// What is known of it without reading its turns.
    pub outline: String,
}

/// For each dialogue, whether it holds every word, in any order and letter case.
pub fn holding(world: &dyn World, repository: &Repository, all: &[Sought<'_>], typed: &str) -> Result<Vec<bool>> {
    let typed = typed.to_lowercase();
    let holds = |text: &str| {
        let text = text.to_lowercase();
        typed.split_whitespace().all(|word| text.contains(word))
    };
    let mut found = Vec::from_iter(all.iter().map(|sought| holds(&sought.outline)));
    let mut left = Vec::from_iter(all.iter().zip(&mut found).filter(|(_, is_found)| !**is_found));
    for page in left.chunks_mut(PAGE) {
        let commits = Vec::from_iter(page.iter().filter_map(|(sought, _)| sought.commit));
        let mut skimmed = skim::ledgers(world, repository.home(), &commits)?.into_iter();
        for (sought, is_found) in page {
            let ledger = sought.commit.and_then(|_| skimmed.next()).flatten();
            let ledger = ledger.or_else(|| Some(Record::find(world, sought.name).ok()?.ledger));
            **is_found = ledger.is_some_and(|ledger| holds(&format!("{}\n{}", sought.outline, words_of(&ledger))));
        }
    }
    Ok(found)
}

fn words_of(ledger: &Ledger) -> String {
    let mut words = Vec::new();
    for finding in ledger.findings().findings {
        words.push(finding.id);
        words.extend(finding.file);
        words.extend(finding.ruling.map(|ruling| ruling.reason));
        for report in finding.reports {
            words.push(report.title);
            words.extend(report.detail);
        }
    }
    words.join("\n")
}
