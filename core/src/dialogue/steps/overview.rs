//! All the dialogues of a repository, as they describe themselves: `list`, and those that wait for a person.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{search, view};
use crate::api::{Activity, ListRequest, Listed, Listing, Pending, PendingKind, Phase, Status};
use crate::api::{ReviewedChange, ReviewedFile};
use crate::base::digest;
use crate::base::refusal::{Code, Doing, Result};
use crate::base::text::since;
use crate::base::{json, paths, repository, text};
use crate::dialogue::history::catalog::{self, Outline};
use crate::dialogue::history::journal::Journal;
use crate::dialogue::history::lineage::Lineage;
use crate::dialogue::history::place::{self, Place};
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::default_decisions;
use crate::dialogue::rules::layout::{DEFINITION, STATE};
use crate::dialogue::rules::state::{self, State};
use crate::dialogue::rules::summary;
use crate::world::{Reference, Repository, World, WriteMode};

/// A record without `review_rules` does not note its outcome. This many of the newest are replayed for it.
const MOST_REPLAYED: usize = 50;
/// Under Git's common directory. Give it a new name whenever a row changes.
const CACHE: &str = "onrecord/list-cache-3.json";
const WORTH_CACHING: usize = 50;
const STATES: [&str; 8] = ["open", "ready", "decided", "blocked", "diverged", "approve", "changes", "inconclusive"];

#[derive(Clone, Serialize, Deserialize)]
struct Row {
    listed: Listed,
    /// Whether it has a branch or a folder in this clone, and not only on a remote.
    is_local: bool,
    /// Whether its own notes on this machine show that no run has failed or died.
    #[serde(skip)]
    is_calm: bool,
    /// Its last commit, if it has a branch of its own.
    #[serde(skip)]
    commit: Option<String>,
    digest: Option<String>,
    /// The definition digests of the reviews that it takes over from.
    parents: Vec<String>,
    /// What other reviews of the same change have in common with it, and when it began.
    change: Option<(String, String)>,
    /// What a search goes through, besides what is listed.
    words: String,
}

impl Row {
    fn sought(&self) -> search::Sought<'_> {
        let Listed { dialogue, subject, .. } = &self.listed;
        let commit = self.commit.as_deref();
        let outline = format!("{dialogue}\n{subject}\n{}\n{}", self.words, commit.unwrap_or_default());
        search::Sought { name: dialogue, commit, outline }
    }
}

pub fn list(world: &dyn World, request: &ListRequest) -> Result<Listing> {
    let since = request.since.as_ref().map(|typed| since::read(typed, world.wall_ms())).transpose()?;
    let repository = repository::current(world)?;
    let mut rows = rows(world, &repository)?;
    name_later_reviews(&mut rows);
    let has = |text: &str, wanted: &Option<String>| {
        wanted.as_ref().is_none_or(|wanted| text.to_lowercase().contains(&wanted.trim().to_lowercase()))
    };
    rows.retain(|Row { listed, .. }| listed.updated_at >= since && has(&listed.author, &request.author));
    if let Some(typed) = &request.text {
        let sought = Vec::from_iter(rows.iter().map(Row::sought));
        let mut found = search::holding(world, &repository, &sought, typed)?.into_iter();
        rows.retain(|_| found.next() == Some(true));
    }
    let mut dialogues = Vec::from_iter(rows.into_iter().map(|row| row.listed));
    let mut unknown =
        Vec::from_iter(dialogues.iter_mut().filter(|listed| listed.spent.is_none() && listed.status != Phase::Blocked));
    unknown.sort_by(|one, other| other.updated_at.cmp(&one.updated_at));
    for listed in unknown.into_iter().filter(|listed| listed.turns_done > 0).take(MOST_REPLAYED) {
        if let Ok(summary) = Record::find(world, &listed.dialogue).map(|record| summary::summarize(&record.ledger)) {
            listed.outcome = summary.outcome;
            listed.spent = Some(summary.spent);
        }
    }
    if let Some(typed) = &request.state {
        let fold = |word: &str| word.trim().to_lowercase().replace([' ', '-'], "_");
        let decisions = dialogues.iter().flat_map(|listed| listed.owner_decisions.clone()).chain(default_decisions());
        let phases = [Phase::ReadyForOwner, Phase::OwnerDecided].map(|phase| phase.name().to_owned());
        if !decisions.chain(phases).chain(STATES.map(String::from)).any(|known| fold(&known) == fold(typed)) {
            return Err(Code::BadRequest
                .refuse(format!("{typed:?} is no state; there are {}, and each decision", STATES.join(", "))));
        }
        dialogues.retain(|listed| states(listed).iter().any(|state| fold(state) == fold(typed)));
    }
    Ok(Listing { dialogues })
}

fn name_later_reviews(rows: &mut [Row]) {
    let mut followers = BTreeMap::new();
    let mut latest = BTreeMap::new();
    for Row { listed, parents, change, .. } in rows.iter() {
        followers.extend(parents.iter().map(|parent| (parent.clone(), listed.dialogue.clone())));
        if let Some((edits, began)) = change.clone().filter(|_| listed.turns_done > 0) {
            let own = (began, listed.dialogue.len(), listed.dialogue.clone());
            let known = latest.entry(edits).or_insert_with(|| own.clone());
            *known = own.max(known.clone());
        }
    }
    for Row { listed, digest, change, .. } in rows {
        listed.followed_by = digest.as_ref().and_then(|digest| followers.get(digest)).cloned();
        let same = change.as_ref().and_then(|(edits, began)| {
            latest.get(edits).filter(|(at, _, name)| at >= began && *name != listed.dialogue)
        });
        listed.later_review = listed.followed_by.clone().or(same.map(|(.., name)| name.clone()));
    }
}

/// The words that `state` finds a dialogue by. Once there is a decision, it stands in for the outcome.
fn states(listed: &Listed) -> Vec<String> {
    let stage = match listed.status {
        Phase::Open | Phase::Claimed => "open",
        Phase::ReadyForOwner => "ready",
        Phase::OwnerDecided => "decided",
        Phase::Blocked => "blocked",
    };
    let result = listed.decision.clone().or(listed.outcome.as_ref().map(json::name));
    [stage, listed.status.name()]
        .into_iter()
        .chain(listed.diverged.then_some("diverged"))
        .map(String::from)
        .chain(result)
        .collect()
}

/// Named ones first, then folders.
fn rows(world: &dyn World, repository: &Repository) -> Result<Vec<Row>> {
    let mut by_name = BTreeMap::<String, Vec<(String, Reference)>>::new();
    for (name, branch) in place::branches(world, repository)? {
        by_name.entry(name.clone()).or_default().push((name, branch));
    }
    let mut named = Vec::new();
    for (name, branches) in &by_name {
        named.extend(Lineage::of(world, repository, branches, name)?.map(|lineage| (name, lineage)));
    }
    let commits = Vec::from_iter(named.iter().map(|(_, lineage)| lineage.furthest.commit.as_str()));
    let mut rows = Vec::new();
    for ((name, lineage), row) in named.iter().zip(describe_named(world, repository, &commits)?) {
        let Some(row) = row else { continue };
        let place = Place::named(repository.clone(), name);
        let is_calm = row.listed.status == Phase::Open
            && lineage.first.worktree.is_none()
            && Journal::load(world, &place)
                .is_ok_and(|notes| !notes.shows_a_run() && notes.publishing.is_none() && notes.failures().is_empty());
        let branch = place.branch();
        let diverged = lineage.divergence.is_some();
        let listed = Listed { dialogue: (*name).clone(), branch, diverged, ..row.listed };
        let commit = Some(lineage.furthest.commit.clone());
        rows.push(Row { listed, is_local: lineage.first.name.starts_with("refs/heads/"), is_calm, commit, ..row });
    }
    let (Some(root), Some(head)) = (&repository.root, world.commit_id(repository.home(), "HEAD")?) else {
        return Ok(rows);
    };
    let here = world.real_path(&world.describe().directory)?;
    for file in world.tree(root, &head).doing("list the files")?.iter().filter(|file| paths::name(&file.path) == STATE)
    {
        let prefix = file.path.strip_suffix(STATE).unwrap_or_default();
        let dialogue = paths::relative(&here, &paths::join(root, prefix));
        let found = describe(world, repository, &[&head], prefix)?
            .pop()
            .flatten()
            .filter(|row| row.listed.status != Phase::Blocked);
        rows.extend(found.map(|row| Row { listed: Listed { dialogue, ..row.listed }, ..row }));
    }
    Ok(rows)
}

/// A row follows from its commit alone, so a repository with many keeps them. Only a listing ever reads that file.
fn describe_named(world: &dyn World, repository: &Repository, commits: &[&str]) -> Result<Vec<Option<Row>>> {
    if commits.len() < WORTH_CACHING {
        return describe(world, repository, commits, "");
    }
    let path = paths::join(&repository.common, CACHE);
    let bytes = world.read(&path, crate::base::limits::RECORD_FILE, false).unwrap_or_default();
    let mut known: BTreeMap<String, Row> = serde_json::from_slice(&bytes).unwrap_or_default();
    let unknown = Vec::from_iter(commits.iter().copied().filter(|commit| !known.contains_key(*commit)));
    let found = unknown.iter().zip(describe(world, repository, &unknown, "")?);
    known.extend(found.filter_map(|(commit, row)| Some(((*commit).to_owned(), row?))));
    if unknown.len() >= WORTH_CACHING {
        // One that is blocked may only lack an object that a fetch will bring.
        let current = commits.iter().filter_map(|commit| known.get_key_value(*commit));
        let current = BTreeMap::from_iter(current.filter(|(_, row)| row.listed.status != Phase::Blocked));
        // A repository that cannot be written is listed all the same.
        let _ = world.write(&path, crate::base::store::to_json(&current).as_bytes(), WriteMode::Replace);
    }
    Ok(commits.iter().map(|commit| known.get(*commit).cloned()).collect())
}

/// What the files under `prefix` of each commit say of themselves; `None` if they are no dialogue.
fn describe(world: &dyn World, repository: &Repository, commits: &[&str], prefix: &str) -> Result<Vec<Option<Row>>> {
    let outlines = catalog::files(world, repository, commits, &format!("{prefix}{DEFINITION}"), |bytes| {
        Some(serde_json::from_slice(bytes).unwrap_or_default())
    })?;
    let states = catalog::files(world, repository, commits, &format!("{prefix}{STATE}"), |bytes| {
        Some(state::parse(bytes).ok())
    })?;
    Ok(outlines.into_iter().zip(states).map(|(outline, state)| Some(row(outline?, state?))).collect())
}

fn row(outline: Outline, state: Option<State<IgnoredAny>>) -> Row {
    let files = outline.subject.iter().flat_map(|subject| &subject.files).map(|file| file.path.as_str());
    let (subject, words) = match outline.change() {
        Some(change) => {
            let first = change.commits.first().and_then(|commit| commit.message.lines().next());
            let paths = Vec::from_iter(change.files.iter().map(|file| file.path.as_str()));
            let words = change
                .commits
                .iter()
                .flat_map(|commit| [commit.id.as_str(), commit.message.as_str()])
                .chain(change.branch.as_deref())
                .chain(paths.iter().copied());
            (first.map_or_else(|| text::some_of(&paths, 2), String::from), Vec::from_iter(words))
        }
        None => (text::some_of(&Vec::from_iter(files.clone()), 2), files.collect()),
    };
    let (status, turns_done) = state.as_ref().map_or((Phase::Blocked, 0), |state| (state.status, state.turn_index));
    let decided = state.as_ref().and_then(|state| state.owner_decision.as_ref());
    let further = state.as_ref().and_then(|state| state.further_decisions.last());
    let result = state.as_ref().and_then(|state| state.result.as_ref());
    let listed = Listed {
        dialogue: String::new(),
        branch: None,
        diverged: false,
        followed_by: None,
        later_review: None,
        assessment: None,
        status,
        turns_done,
        // It may have stopped early.
        turns_total: if matches!(status, Phase::ReadyForOwner | Phase::OwnerDecided) {
            turns_done
        } else {
            // A check is added to the schedule once it is due.
            outline.schedule.len().max(if status == Phase::Blocked { 0 } else { turns_done + 1 })
        },
        owner_decisions: outline.owner_decisions.clone().unwrap_or_else(default_decisions),
        decision: further.map(|further| &further.decision).or(decided.map(|decided| &decided.decision)).cloned(),
        updated_at: state.as_ref().map(|state| state.updated_at.clone()),
        author: outline.owner.clone(),
        subject: text::excerpt(
            Some(&subject)
                .filter(|subject| !subject.is_empty())
                .or(outline.question.as_ref())
                .map_or("", String::as_str),
            200,
        ),
        outcome: result.and_then(|result| result.outcome),
        spent: result.map(|result| result.spent.clone()),
    };
    let words = Vec::from_iter(words.into_iter().chain(outline.question.as_deref())).join("\n");
    Row {
        listed,
        is_local: true,
        is_calm: false,
        commit: None,
        change: outline.change().map(edits_digest).zip(state.as_ref().map(|state| state.created_at.clone())),
        digest: state.map(|state| state.definition_digest),
        parents: outline.parents().into_iter().map(String::from).collect(),
        words,
    }
}

fn edits_digest(change: &ReviewedChange) -> String {
    let mut edits = String::new();
    for ReviewedFile { path, edit_print, after, .. } in &change.files {
        edits += &format!("{path}\0{:?}\0", edit_print.map(|print| print.to_string()).as_ref().or(after.as_ref()));
    }
    digest::sha256(edits)
}

/// The dialogues that are ready for a decision, or that will not go on by themselves. None that a later review follows.
///
/// With `only_own`, one that is only on a remote is left out unless Git's user here began it.
pub fn pending(world: &dyn World, only_own: bool) -> Result<Vec<(Listed, Pending)>> {
    let repository = repository::current(world)?;
    let mut rows = rows(world, &repository)?;
    let followed = BTreeSet::from_iter(rows.iter().flat_map(|row| row.parents.clone()));
    rows.retain(|row| row.digest.as_ref().is_none_or(|digest| !followed.contains(digest)));
    if only_own && rows.iter().any(|row| !row.is_local) {
        let user = world.author(repository.home(), false).ok();
        rows.retain(|row| row.is_local || user.as_ref().is_none_or(|user| *user == row.listed.author));
    }
    let mut waiting = Vec::new();
    for Row { listed, is_calm, .. } in rows {
        let has_stopped = |status: Status| {
            status.activity == Activity::Interrupted
                || (status.activity == Activity::Idle && !status.recent_failures.is_empty())
        };
        let (kind, state, verb) = match listed.status {
            _ if listed.diverged => (PendingKind::Stopped, "has diverged", "status"),
            Phase::OwnerDecided => continue,
            Phase::Open if is_calm => continue,
            Phase::ReadyForOwner => (PendingKind::Decision, "is ready for your decision", "decide"),
            Phase::Open
                if !Record::find(world, &listed.dialogue)
                    .and_then(|record| view::status(&record))
                    .is_ok_and(has_stopped) =>
            {
                continue;
            }
            _ => (PendingKind::Stopped, "has stopped", "status"),
        };
        let id = listed.dialogue.clone();
        let choices = if kind == PendingKind::Decision { listed.owner_decisions.clone() } else { Vec::new() };
        let summary = format!("{id} {state}");
        let command = format!("onrecord {verb} {}", text::shell_word(&id));
        waiting.push((listed, Pending { id, kind, summary, detail: None, choices, command }));
    }
    Ok(waiting)
}
