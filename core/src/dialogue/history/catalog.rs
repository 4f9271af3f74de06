//! What every named record says that it is about, read in a few batches. Nothing here is validated.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::place::{self, Place};
use crate::api::ReviewedChange;
use crate::base::limits;
use crate::base::refusal::{Doing, Result};
use crate::dialogue::rules::definition::Subject;
use crate::dialogue::rules::layout::{DEFINITION, STATE};
use crate::dialogue::rules::state::{self, State};
use crate::world::{Reference, Repository, World};

/// Records read at once.
const PAGE: usize = 500;

/// One branch of a record. A record whose branches are at different commits has one for each.
pub struct Card {
    pub name: String,
    pub branch: Reference,
    pub outline: Outline,
}

/// The parts of a definition that records are looked up by.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Outline {
    protocol_id: String,
    pub owner: String,
    pub question: Option<String>,
    pub asked_by: Option<String>,
    pub owner_decisions: Option<Vec<String>>,
    pub schedule: Vec<serde::de::IgnoredAny>,
    pub subject: Option<SubjectOutline>,
    tracking: Option<TrackingOutline>,
    carried: Option<Link>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SubjectOutline {
    pub base_commit: Option<String>,
    pub files: Vec<FileOutline>,
    source_commit: Option<String>,
    pub change: Option<ReviewedChange>,
}

#[derive(Deserialize)]
pub struct FileOutline {
    pub path: String,
    #[serde(default)]
    sha256: String,
}

#[derive(Deserialize)]
struct TrackingOutline {
    follows: Option<Link>,
    #[serde(default)]
    joins: Vec<String>,
}

#[derive(Deserialize)]
struct Link {
    definition_digest: String,
}

impl Outline {
    /// The definition digest of the review that it follows.
    pub fn follows(&self) -> Option<&str> {
        let link = self.tracking.as_ref().and_then(|tracking| tracking.follows.as_ref()).or(self.carried.as_ref());
        link.map(|link| link.definition_digest.as_str())
    }

    /// The definition digests of all the reviews that it takes over from.
    pub fn parents(&self) -> Vec<&str> {
        let joined = self.tracking.iter().flat_map(|tracking| &tracking.joins).map(String::as_str);
        self.follows().into_iter().chain(joined).collect()
    }

    /// Whether it has exactly this subject.
    pub fn is_of(&self, subject: &Subject) -> bool {
        self.has_files_of(subject)
            && self.subject.as_ref().is_some_and(|own| own.source_commit == subject.source_commit)
    }

    pub fn has_files_of(&self, subject: &Subject) -> bool {
        let own = self.subject.iter().flat_map(|own| &own.files).map(|file| (&file.path, &file.sha256));
        self.subject.is_some() && own.eq(subject.files.iter().map(|file| (&file.path, &file.sha256)))
    }

    pub fn change(&self) -> Option<&ReviewedChange> {
        self.subject.as_ref()?.change.as_ref()
    }
}

impl Card {
    pub fn is_local(&self) -> bool {
        self.branch.name.starts_with("refs/heads/")
    }

    /// Whether it is no branch's tip, and lies under other commits.
    pub fn is_buried(&self) -> bool {
        self.branch.name == self.branch.commit
    }

    /// This very branch, whatever the record's others hold.
    pub fn place(&self, repository: &Repository) -> Place {
        Place { reference: self.branch.commit.clone(), ..Place::named(repository.clone(), &self.name) }
    }
}

/// Every record whose definition can be read.
pub fn all(world: &dyn World, repository: &Repository) -> Result<Vec<Card>> {
    let mut branches = place::branches(world, repository)?;
    let mut seen = BTreeSet::new();
    branches.retain(|(name, branch)| seen.insert((name.clone(), branch.commit.clone())));
    let commits = Vec::from_iter(branches.iter().map(|(_, branch)| branch.commit.as_str()));
    let outlines = files(world, repository, &commits, DEFINITION, |bytes| serde_json::from_slice(bytes).ok())?;
    let card = |((name, branch), outline): (_, Option<Outline>)| Some(Card { name, branch, outline: outline? });
    Ok(branches.into_iter().zip(outlines).filter_map(card).collect())
}

/// The records that end at these commits, which are no branch's tips.
pub fn at_commits(world: &dyn World, repository: &Repository, commits: &[&str]) -> Result<Vec<Card>> {
    let outlines = files(world, repository, commits, DEFINITION, |bytes| serde_json::from_slice(bytes).ok())?;
    let card = |(commit, outline): (&str, Option<Outline>)| {
        let branch = Reference { name: commit.into(), commit: commit.into(), worktree: None };
        outline.map(|outline| Card { name: outline.protocol_id.clone(), branch, outline })
    };
    Ok(commits.iter().copied().zip(outlines).filter_map(card).collect())
}

/// The `state.json` of each of these commits, where it can be read.
pub fn states(
    world: &dyn World,
    repository: &Repository,
    commits: &[&str],
) -> Result<Vec<Option<State<serde::de::IgnoredAny>>>> {
    files(world, repository, commits, STATE, |bytes| state::parse(bytes).ok())
}

/// The one that began last. Within one second, `topic-10` comes after `topic-9`.
pub fn newest<'c>(world: &dyn World, repository: &Repository, cards: &[&'c Card]) -> Result<Option<&'c Card>> {
    let states = states(world, repository, &Vec::from_iter(cards.iter().map(|card| &*card.branch.commit)))?;
    let dated = cards.iter().zip(states).filter_map(|(card, state)| Some((state?.created_at, *card)));
    Ok(dated.max_by_key(|(began, card)| (began.clone(), card.name.len(), &card.name)).map(|(_, card)| card))
}

/// What `read` makes of one file in each of these commits.
pub fn files<T>(
    world: &dyn World,
    repository: &Repository,
    commits: &[&str],
    path: &str,
    read: impl Fn(&[u8]) -> Option<T>,
) -> Result<Vec<Option<T>>> {
    let mut found = Vec::new();
    for page in commits.chunks(PAGE) {
        let names = Vec::from_iter(page.iter().map(|commit| format!("{commit}:{path}")));
        // Nearly all are small. The rest are read singly, so that a page never holds much.
        let objects = world.objects(repository.home(), &names, limits::MIB / 8).doing("read the records")?;
        for object in objects {
            let object = match object {
                Some(large) if large.size > large.bytes.len() as u64 => {
                    world.object(repository.home(), &large.id, limits::LEDGER_FILE)?
                }
                other => other,
            };
            found.push(object.and_then(|object| read(&object.bytes)));
        }
    }
    Ok(found)
}
