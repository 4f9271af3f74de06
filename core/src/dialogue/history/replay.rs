//! Rebuilds a ledger from its history, checking every commit against every parent.
//!
//! A commit's *snapshot* is the ids of the guarded entries in the dialogue's tree, less
//! `state.json`. The protocol's commits chain the snapshots, one for each event. Any other
//! commit must keep its parent's snapshot, and a merge that of its most advanced parent.
//! So no path through the graph can edit, drop or replace an event, whatever the tip shows.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;

use super::place::Place;
use crate::api::{Absence, Problem};
use crate::base::commit::Commit;
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::{digest, limits, paths};
use crate::dialogue::rules::definition::Frozen;
use crate::dialogue::rules::layout::{self, DECISION, DEFINITION, STATE};
use crate::dialogue::rules::ledger::{self, Entry, Ledger};
use crate::dialogue::rules::message::{self, Message, Trailers};
use crate::dialogue::rules::state::{self, RawState};
use crate::dialogue::rules::{signature, summary};
use crate::world::{Change, FILE_MODE, Object, PROGRAM_MODE, Revision, World};

/// Revisions read at once. Each holds a whole `state.json`, so a history is never read in one piece.
const PAGE: usize = 16;
/// Files of a subject read at once.
const SUBJECT_PAGE: usize = 200;

#[derive(Default)]
pub struct Replay {
    /// As much as could be rebuilt.
    pub ledger: Option<Ledger>,
    pub problems: Vec<Problem>,
    pub signed_commits: Vec<String>,
}

impl Replay {
    /// The ledger, if the history breaks no rule.
    pub fn valid(self, place: &Place) -> Result<Ledger> {
        match (self.problems.into_iter().next(), self.ledger) {
            (None, Some(ledger)) => Ok(ledger),
            (None, None) => Err(not_committed(place)),
            (Some(Problem { error, .. }), _) if error.hint.is_some() => Err(error),
            (Some(Problem { error, .. }), _) => Err(error
                .within("the record is invalid")
                .hint(format!("For the full report: {}", place.command("validate")))),
        }
    }
}

pub fn not_committed(place: &Place) -> Refusal {
    Code::Uncommitted.refuse(format!("no dialogue is committed at {}", place.label))
}

fn guarded_paths(place: &Place) -> Vec<String> {
    layout::GUARDED.iter().map(|file| place.path(file)).collect()
}

pub fn replay(world: &dyn World, place: &Place, tip: &str) -> Result<Replay> {
    run(world, place, tip, false)
}

/// Also notes each earlier `state.json` that was edited, which takes a summary for each event.
pub fn replay_closely(world: &dyn World, place: &Place, tip: &str) -> Result<Replay> {
    run(world, place, tip, true)
}

fn run(world: &dyn World, place: &Place, tip: &str, checks_earlier_states: bool) -> Result<Replay> {
    let revisions = world.history(place.git(), tip, &guarded_paths(place)).doing("read the history")?;
    let found = Replay::default();
    let (page, trees, positions, states, events) = Default::default();
    let mut replayer = Replayer { world, place, checks_earlier_states, page, trees, positions, states, events, found };
    'history: for page in revisions.chunks(PAGE) {
        replayer.fetch(page)?;
        for revision in page {
            match replayer.visit(revision) {
                Ok(()) => {}
                Err(refusal) if refusal.is(Code::Io) => return Err(refusal),
                // What follows a broken chain would only repeat this problem.
                Err(refusal) => {
                    replayer.blame(revision, refusal);
                    break 'history;
                }
            }
        }
    }
    // A record file is written from the protocol's commits alone.
    let is_own = |revision: &&Revision| replayer.events.iter().any(|event| event.commit == revision.id);
    if place.is_record_file()
        && replayer.found.problems.is_empty()
        && let Some(added) = revisions.iter().find(|revision| !is_own(revision))
    {
        replayer.blame(added, forbidden("it was added to the record file, and is no part of the record"));
    }
    let is_misstated =
        |ledger: &Ledger| ledger.state.result.is_some() && ledger.state.result != summary::stored_result(ledger);
    if let Some(last) = revisions
        .last()
        .filter(|_| replayer.found.problems.is_empty() && replayer.found.ledger.as_ref().is_some_and(is_misstated))
    {
        replayer.blame(last, Code::InvalidState.refuse("state.json's result is not what the turns give"));
    }
    Ok(replayer.found)
}

/// The guarded entries of a dialogue's tree, each with its mode and id.
type Tree = BTreeMap<&'static str, (String, String)>;

/// The name of the dialogue's tree in a commit.
fn tree_name(place: &Place, commit: &str) -> String {
    format!("{commit}:{}", place.prefix)
}

/// The guarded entries of the dialogue's tree in a commit.
pub fn guarded_at(world: &dyn World, place: &Place, commit: Option<&str>) -> Result<Tree> {
    let tree =
        commit.map(|commit| world.object(place.git(), &tree_name(place, commit), limits::LEDGER_FILE)).transpose()?;
    Ok(guarded_entries(tree.flatten().as_ref()))
}

fn guarded_entries(tree: Option<&Object>) -> Tree {
    let mut entries = Tree::new();
    let Some(tree) = tree.filter(|object| object.kind == "tree") else { return entries };
    let mut rest = tree.bytes.as_slice();
    while let Some((head, after)) = memchr::memchr(0, rest).map(|end| rest.split_at(end)) {
        let Some((id, later)) = after.get(1..).and_then(|after| after.split_at_checked(tree.id.len() / 2)) else {
            break;
        };
        let (mode, name) = str::from_utf8(head).ok().and_then(|head| head.split_once(' ')).unwrap_or_default();
        if let Some(name) = layout::GUARDED.into_iter().find(|guarded| *guarded == name) {
            // Git would show one of two entries with the same name; neither may be hidden.
            entries.entry(name).and_modify(|(mode, _)| mode.push('!')).or_insert((mode.into(), digest::hex(id)));
        }
        rest = later;
    }
    entries
}

/// What one of the protocol's commits did, to compare a cherry-picked twin with.
struct Event {
    commit: String,
    message: Message,
    files: BTreeSet<String>,
}

struct Replayer<'a> {
    world: &'a dyn World,
    place: &'a Place,
    checks_earlier_states: bool,
    /// The objects of the current page, by the names that they were asked for.
    page: BTreeMap<String, Object>,
    trees: BTreeMap<String, Tree>,
    /// For each snapshot, how many commits of the protocol lead to it.
    positions: BTreeMap<Tree, usize>,
    /// The `state.json` blobs known to be right, each with its position.
    states: BTreeSet<(usize, String)>,
    events: Vec<Event>,
    found: Replay,
}

fn forbidden(message: impl Into<String>) -> Refusal {
    Code::InvalidHistory.refuse(message)
}

impl Replayer<'_> {
    fn fetch(&mut self, revisions: &[Revision]) -> Result<()> {
        let commits: BTreeSet<_> =
            revisions.iter().flat_map(|revision| revision.parents.iter().chain([&revision.id])).collect();
        let commits: Vec<_> = commits.into_iter().filter(|commit| !self.trees.contains_key(*commit)).collect();
        let mut names: Vec<_> = commits.iter().map(|commit| tree_name(self.place, commit)).collect();
        for revision in revisions.iter().filter(|revision| revision.parents.len() < 2) {
            names.push(revision.id.clone());
            // A turn changes three files. The files of a larger commit are read only if it gets that far.
            let few = revision.changes.iter().filter(|change| change.mode != 0 && revision.changes.len() <= 4);
            names.extend(
                few.filter(|change| paths::under(&self.place.prefix, &change.path).is_some())
                    .map(|change| change.id.clone()),
            );
        }
        let objects = self.world.objects(self.place.git(), &names, limits::LEDGER_FILE).doing("read the history")?;
        self.page = names.into_iter().zip(objects).filter_map(|(name, object)| Some((name, object?))).collect();
        for commit in commits {
            self.trees.insert(commit.clone(), guarded_entries(self.page.get(&tree_name(self.place, commit))));
        }
        Ok(())
    }

    fn bytes(&mut self, id: &str, what: &str) -> Result<Vec<u8>> {
        let object = match self.page.remove(id) {
            Some(object) => Some(object),
            None => self.world.object(self.place.git(), id, limits::LEDGER_FILE)?,
        };
        match object {
            Some(object) if object.size > limits::LEDGER_FILE => Err(limits::too_large(what, limits::LEDGER_FILE)),
            Some(object) => Ok(object.bytes),
            None => {
                Err(Code::Io.refuse(format!("cannot read {what}: the object {id} is missing from this repository")))
            }
        }
    }

    fn blame(&mut self, revision: &Revision, refusal: Refusal) {
        let error = refusal.within(format_args!("commit {}", revision.id));
        self.found.problems.push(Problem { error, commit: Some(revision.id.clone()) });
    }

    fn snapshot(&self, commit: &str) -> Tree {
        let mut tree = self.trees.get(commit).cloned().unwrap_or_default();
        let has_subject = self.found.ledger.as_ref().is_some_and(|ledger| ledger.definition.subject.is_some());
        tree.retain(|name, _| *name != STATE && (has_subject || *name != layout::SUBJECT));
        tree
    }

    /// 0 before the dialogue, and `None` for a snapshot that the protocol never made.
    fn position(&self, commit: &str) -> Option<usize> {
        let snapshot = self.snapshot(commit);
        if snapshot.contains_key(DEFINITION) { self.positions.get(&snapshot).copied() } else { Some(0) }
    }

    fn visit(&mut self, revision: &Revision) -> Result<()> {
        let parents: Option<Vec<_>> = revision.parents.iter().map(|parent| self.position(parent)).collect();
        let before = parents
            .ok_or_else(|| forbidden("its parent holds files that no commit of the protocol made"))?
            .into_iter()
            .max()
            .unwrap_or(0);
        let position = self.position(&revision.id);
        if position == Some(before) {
            return if before == 0 { Ok(()) } else { self.check_state_at(&revision.id, before) };
        }
        if revision.parents.len() > 1 {
            return Err(forbidden("this merge changes the record; a merge must keep that of its most advanced parent"));
        }
        let commit = Commit::parse(&revision.id, &self.bytes(&revision.id, "the commit")?);
        if !commit.parents.is_empty() && revision.parents.is_empty() {
            let refusal =
                Code::ShallowHistory.refuse("this clone is shallow, and lacks the history before this commit");
            return Err(refusal.hint("Fetch the history with: git fetch --unshallow"));
        }
        if position == Some(0) {
            return Err(forbidden("it deletes the dialogue; a path that once held a dialogue cannot be used again"));
        }
        if let Some(original) = self.events.get(before) {
            if position != Some(before + 1) {
                return Err(forbidden(format!(
                    "it forks the record: commit {} already follows the same state, with other content",
                    original.commit
                )));
            }
            original.message.check(&Trailers::parse(&commit.message))?;
            check_files(self.place, revision, &original.files)?;
            return self.check_state_at(&revision.id, before + 1);
        }
        self.apply(revision, &commit)
    }

    fn state_id(&self, commit: &str) -> Result<String> {
        let entry = self
            .trees
            .get(commit)
            .and_then(|tree| tree.get(STATE))
            .filter(|(mode, _)| matches!(mode.as_str(), "100644" | "100755"));
        entry
            .map(|(_, id)| id.clone())
            .ok_or_else(|| forbidden("it has no state.json, or one that is not a regular file"))
    }

    fn check_state_at(&mut self, commit: &str, position: usize) -> Result<()> {
        let id = self.state_id(commit)?;
        if self.states.insert((position, id.clone())) {
            let bytes = self.bytes(&id, STATE)?;
            let state = state::parse::<RawState<'_>>(&bytes)?;
            let ledger = self.ledger()?;
            ledger.check_state(&state, position - 1)?;
            if position - 1 == ledger.events() {
                ledger.adopt(state);
            }
        }
        Ok(())
    }

    fn ledger(&mut self) -> Result<&mut Ledger> {
        self.found.ledger.as_mut().ok_or_else(|| forbidden("it comes before the dialogue's init commit"))
    }

    /// The bytes of a file that this commit must add.
    fn added(&mut self, revision: &Revision, file: &str) -> Result<Vec<u8>> {
        let path = self.place.path(file);
        self.content(revision.changes.iter().find(|change| change.path == path), file)
    }

    fn content(&mut self, change: Option<&Change>, file: &str) -> Result<Vec<u8>> {
        match change {
            Some(change) if !change.existed && [FILE_MODE, PROGRAM_MODE].contains(&change.mode) => {
                self.bytes(&change.id, file)
            }
            _ => Err(forbidden(format!("it must add {file} as a new regular file, and does not"))),
        }
    }

    /// Takes a commit as the next event.
    fn apply(&mut self, revision: &Revision, commit: &Commit) -> Result<()> {
        let trailers = Trailers::parse(&commit.message);
        let event = trailers.get(message::EVENT);
        if self.events.is_empty() && event != Some("init") {
            return Err(forbidden(
                "it adds the dialogue but is not an init commit; the history was squashed, or the folder was moved or copied",
            )
            .hint("Validate the branch or the path where the dialogue was held. A named dialogue survives a squash merge."));
        }
        if !self.events.is_empty()
            && !matches!(
                event,
                Some("turn" | "absence" | "ruling" | "owner-decision" | "countersignature" | "further-decision")
            )
        {
            let guarded = |path: &&str| {
                layout::GUARDED
                    .iter()
                    .any(|file| *file != STATE && paths::under(&self.place.path(file), path).is_some())
            };
            let changed: Vec<_> =
                revision.changes.iter().map(|change| change.path.as_str()).filter(guarded).take(5).collect();
            return Err(forbidden(format!(
                "it changes {} outside the protocol; a published file may never change",
                changed.join(", ")
            )));
        }
        let state_id = self.state_id(&revision.id)?;
        let bytes = self.bytes(&state_id, STATE)?;
        let state: RawState<'_> = state::parse(&bytes)?;
        let unread =
            if matches!(event, Some("turn" | "absence")) { self.unread(revision, &state)? } else { Vec::new() };
        let (message, mut files, faults) = match event {
            Some("turn") => self.turn(revision, &state)?,
            Some("absence") => self.absence(revision, &state)?,
            Some("ruling") => self.ruling(revision, &state)?,
            Some("countersignature") => self.countersignature(revision)?,
            Some("owner-decision") => self.decision(revision, &state)?,
            Some("further-decision") => self.further_decision(revision, &state)?,
            _ => self.init(revision, &state)?,
        };
        files.insert(STATE.into());
        files.extend(unread);
        let checks = [message.check(&trailers), check_files(self.place, revision, &files)];
        for refusal in faults.into_iter().chain(checks.into_iter().filter_map(Result::err)) {
            self.blame(revision, refusal);
        }

        let checks_earlier_states = self.checks_earlier_states;
        let ledger = self.ledger()?;
        let signed: &[&str] = if event == Some("owner-decision") { &signature::TRAILERS } else { &[] };
        // Once the statement is signed, nothing more may enter the ledger but what is signed too.
        let is_sealed = ledger.signer.is_some();
        let failed = if is_sealed { Vec::new() } else { trailers.failed_attempts()? };
        if is_sealed && ledger.state.other != state.other {
            ledger.extras.push(format!("keys that commit {} gave {STATE}", revision.id));
        }
        if message.is_exceeded_by(&commit.message, &failed, signed) {
            ledger.extras.push(format!("words that were added to the message of commit {}", revision.id));
        }
        if ledger.state.other.iter().any(|(key, value)| state.other.get(key) != Some(value)) {
            ledger.extras.push(format!("keys that {STATE} had before commit {}", revision.id));
        }
        ledger.check_state(&state, ledger.events())?;
        Code::InvalidState.require("state.json's status", ledger.phase().name(), state.status.name())?;
        ledger.failed_attempts.extend(failed);
        if checks_earlier_states {
            for field in super::earlier_state::misstated(ledger, event, &state) {
                ledger.extras.push(format!("the {field} in the {STATE} of commit {}, which was altered", revision.id));
            }
        }
        ledger.adopt(state);
        ledger.commits.push((revision.id.clone(), files.clone()));
        if event == Some("owner-decision") {
            signature::take(ledger, &bytes, &trailers)?;
        }
        self.events.push(Event { commit: revision.id.clone(), message, files });
        self.positions.insert(self.snapshot(&revision.id), self.events.len());
        self.states.insert((self.events.len(), state_id));
        if commit.is_signed {
            self.found.signed_commits.push(revision.id.clone());
        }
        Ok(())
    }

    fn init(&mut self, revision: &Revision, state: &RawState<'_>) -> Result<Applied> {
        let definition = self.added(revision, DEFINITION)?;
        let mut ledger = Ledger::new(Frozen::read(&definition)?, state.created_at.clone());
        ledger.definition_sha256 = digest::sha256(definition);
        if self.added(revision, layout::IGNORE)? != layout::IGNORE_TEXT.as_bytes() {
            ledger.extras.push(format!("the content of {}", layout::IGNORE));
        }
        let mut files = BTreeSet::from([DEFINITION.into(), layout::IGNORE.into()]);
        let mut faults = Vec::new();
        if self.added(revision, layout::ATTRIBUTES).is_ok_and(|bytes| bytes == layout::ATTRIBUTES_TEXT.as_bytes()) {
            files.insert(layout::ATTRIBUTES.into());
        }
        let changes = BTreeMap::from_iter(revision.changes.iter().map(|change| (&change.path, change)));
        for page in ledger.definition.subject_files().chunks(SUBJECT_PAGE) {
            let found =
                Vec::from_iter(page.iter().map(|file| changes.get(&self.place.path(&layout::subject(&file.path)))));
            let ids = found.iter().flatten().map(|change| change.id.clone()).filter(|id| !self.page.contains_key(id));
            let ids = Vec::from_iter(ids);
            if ids.len() > 1 {
                let objects = self.world.objects(self.place.git(), &ids, limits::MIB).doing("read the subject")?;
                let whole = objects.into_iter().flatten().filter(|object| object.size <= limits::MIB);
                self.page.extend(whole.map(|object| (object.id.clone(), object)));
            }
            for (file, change) in page.iter().zip(found) {
                let path = layout::subject(&file.path);
                let bytes = self.content(change.copied(), &path)?;
                faults.extend(ledger::check_digest(&path, &file.sha256, Some(&bytes)).err());
                let parts = ledger.definition.coverage.as_ref().filter(|_| file.path == layout::CHANGE);
                if let Some((parts, subject)) = parts.zip(ledger.definition.subject.as_ref()) {
                    faults.extend(parts.check(subject, &bytes).err());
                }
                files.insert(path);
            }
        }
        ledger.init_commit = Some(revision.id.clone());
        Ok((Message::init(self.found.ledger.insert(ledger)), files, faults))
    }

    /// Takes the unread replies that come with this commit, and gives their files.
    fn unread(&mut self, revision: &Revision, state: &RawState<'_>) -> Result<Vec<String>> {
        let new = state.unread_replies.get(self.ledger()?.unread.len()..).unwrap_or_default();
        for reply in new {
            let bytes = self.added(revision, &reply.file)?;
            self.ledger()?.push_unread(reply.clone(), &bytes)?;
        }
        Ok(new.iter().map(|reply| reply.file.clone()).collect())
    }

    fn turn(&mut self, revision: &Revision, state: &RawState<'_>) -> Result<Applied> {
        let ledger = self.ledger()?;
        let due = ledger.definition.slot(ledger.entries.len())?.round_id.clone();
        let record = state
            .completed_turns
            .last()
            .ok_or_else(|| forbidden("it is a turn's commit, but state.json lists no turn"))?;
        let record = ledger::parse_turn(record)?;
        if record.round_id != due {
            return Err(forbidden(format!("it records {} out of order; {due} is due", record.round_id)));
        }
        let text = self.added(revision, &record.artifact_file)?;
        let evidence = self.added(revision, &record.evidence_file)?;
        let files = [record.artifact_file.clone(), record.evidence_file.clone()].into();
        let ledger = self.ledger()?;
        let faults = ledger.push_turn(record, &text, &evidence)?;
        if let Some(Entry::Turn(taken)) = ledger.entries.last_mut() {
            taken.view.commit = Some(revision.id.clone());
        }
        Ok((last_message(ledger)?, files, faults))
    }

    fn absence(&mut self, revision: &Revision, state: &RawState<'_>) -> Result<Applied> {
        let absence =
            state.absences.last().ok_or_else(|| forbidden("it is an absence's commit, but state.json lists none"))?;
        let file = layout::absence(&absence.round_id, &absence.actor_id);
        let faults = check_absence_file(absence, Some(&self.added(revision, &file)?)).err();
        let ledger = self.ledger()?;
        ledger.push_absence(absence.clone())?;
        Ok((last_message(ledger)?, [file].into(), faults.into_iter().collect()))
    }

    fn ruling(&mut self, revision: &Revision, state: &RawState<'_>) -> Result<Applied> {
        let record =
            state.rulings.last().ok_or_else(|| forbidden("it is a ruling's commit, but state.json lists none"))?;
        let file = layout::ruling(self.ledger()?.state.rulings.len() + 1);
        let bytes = self.added(revision, &file)?;
        let faults = check_copy(&file, record, Some(&bytes)).err();
        let ledger = self.ledger()?;
        ledger.push_ruling(record.clone())?;
        Ok((Message::ruling(ledger, record, &bytes), [file].into(), faults.into_iter().collect()))
    }

    fn countersignature(&mut self, revision: &Revision) -> Result<Applied> {
        let file = layout::countersignature(self.ledger()?.countersigners.len() + 1);
        let bytes = self.added(revision, &file)?;
        let ledger = self.ledger()?;
        signature::add(ledger, &String::from_utf8_lossy(&bytes))?;
        Ok((Message::countersignature(ledger, &bytes), [file].into(), Vec::new()))
    }

    fn further_decision(&mut self, revision: &Revision, state: &RawState<'_>) -> Result<Applied> {
        let record = state.further_decisions.last();
        let record = record.ok_or_else(|| forbidden("it is a further decision's commit, but state.json lists none"))?;
        let file = layout::further_decision(self.ledger()?.state.further_decisions.len() + 1);
        let bytes = self.added(revision, &file)?;
        let faults = check_copy(&file, record, Some(&bytes)).err();
        let ledger = self.ledger()?;
        ledger.push_further_decision(record.clone())?;
        Ok((Message::further_decision(ledger, &record.decision, &bytes), [file].into(), faults.into_iter().collect()))
    }

    fn decision(&mut self, revision: &Revision, state: &RawState<'_>) -> Result<Applied> {
        let record = state
            .owner_decision
            .clone()
            .ok_or_else(|| forbidden("it is a decision's commit, but state.json has none"))?;
        let bytes = self.added(revision, DECISION)?;
        let ledger = self.ledger()?;
        let message = Message::decision(ledger, &record);
        let faults = ledger.push_decision(record, &bytes)?;
        ledger.decision_commit = Some(revision.id.clone());
        Ok((message, [DECISION.into()].into(), faults))
    }
}

/// The message and the files that a commit must have, and the rules that its content breaks.
type Applied = (Message, BTreeSet<String>, Vec<Refusal>);

pub fn last_message(ledger: &Ledger) -> Result<Message> {
    let entry = ledger.entries.last().ok_or_else(|| Code::Internal.refuse("the ledger has no entry"))?;
    Ok(Message::entry(ledger, entry))
}

pub fn check_absence_file(absence: &Absence, bytes: Option<&[u8]>) -> Result<()> {
    check_copy(&layout::absence(&absence.round_id, &absence.actor_id), absence, bytes)
}

/// Refuses unless a file says the same as its entry in `state.json`.
pub fn check_copy<T: DeserializeOwned + PartialEq>(file: &str, entry: &T, bytes: Option<&[u8]>) -> Result<()> {
    if bytes.and_then(|bytes| serde_json::from_slice::<T>(bytes).ok()).as_ref() == Some(entry) {
        return Ok(());
    }
    Err(Code::DigestMismatch.refuse(format!("{file} is missing or differs from state.json")))
}

fn check_files(place: &Place, revision: &Revision, files: &BTreeSet<String>) -> Result<()> {
    let is_extra = |path: &&String| paths::under(&place.prefix, path).is_none_or(|file| !files.contains(file));
    match revision.changes.iter().map(|change| &change.path).find(is_extra) {
        Some(extra) => {
            Err(forbidden(format!("it also changes {extra}; a commit of the protocol holds only its own files")))
        }
        None => Ok(()),
    }
}
