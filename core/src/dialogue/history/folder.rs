//! A folder dialogue's working files, which is all that MADP's `status` and plain `validate` read.

use super::replay;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{digest, json, limits, paths};
use crate::dialogue::rules::definition::Frozen;
use crate::dialogue::rules::layout::{self, DEFINITION, LOCK, STATE};
use crate::dialogue::rules::ledger::{self, Ledger};
use crate::dialogue::rules::state::{self, RawState, State};
use crate::world::{FileKind, World, WriteMode};

#[derive(Clone)]
pub struct Folder<'w> {
    world: &'w dyn World,
    /// Absolute, with links resolved.
    pub root: String,
}

/// What the working files say, and the rules that they break.
pub struct Audit {
    pub ledger: Ledger,
    pub state: State,
    pub problems: Vec<Refusal>,
}

impl<'w> Folder<'w> {
    pub fn at(world: &'w dyn World, root: &str) -> Self {
        Self { world, root: root.into() }
    }

    pub fn open(world: &'w dyn World, label: &str) -> Result<Self> {
        let folder = Self { world, root: world.real_path(&world.absolute(label))? };
        if world.kind_of(&folder.root)? != Some(FileKind::Directory) || !world.exists(&folder.path(DEFINITION))? {
            return Err(Code::DialogueNotFound
                .refuse(format!("{} is not a dialogue: it has no {DEFINITION}", paths::tidy(label))));
        }
        Ok(folder)
    }

    pub fn path(&self, file: &str) -> String {
        paths::join(&self.root, file)
    }

    /// Refuses a path that a link would lead out of the folder.
    pub fn contained(&self, file: &str) -> Result<String> {
        let mut parents = file.match_indices('/').map(|(slash, _)| self.path(file.split_at(slash).0));
        let linked = parents.any(|parent| self.world.kind_of(&parent) == Ok(Some(FileKind::Link)));
        if linked || !paths::is_contained(file) {
            return Err(
                Code::InvalidState.refuse(format!("{file} leaves the dialogue's folder, or goes through a symlink"))
            );
        }
        Ok(self.path(file))
    }

    pub fn read(&self, file: &str) -> Result<Option<Vec<u8>>> {
        self.world.read_if_present(&self.contained(file)?, limits::LEDGER_FILE)
    }

    fn require(&self, file: &str) -> Result<Vec<u8>> {
        self.read(file)?.ok_or_else(|| Code::DigestMismatch.refuse(format!("{file} is missing")))
    }

    /// A published file. If Git converted its line endings on checkout, the bytes as committed.
    pub fn published(&self, file: &str, sha256: &str) -> Result<Vec<u8>> {
        let bytes = self.require(file)?;
        if !bytes.contains(&b'\r') || digest::sha256(&bytes) == sha256 {
            return Ok(bytes);
        }
        let unix = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        let converted = digest::sha256(&unix) == sha256 && self.is_clean_in_git(file);
        Ok(if converted { unix.into() } else { bytes })
    }

    fn is_clean_in_git(&self, file: &str) -> bool {
        let (Ok(Some(root)), path) = (self.world.open(&self.root).map(|repository| repository.root), self.path(file))
        else {
            return false;
        };
        let inside = paths::under(&root, &path).unwrap_or(file).to_owned();
        self.world.dirty(&root, &[inside]).is_ok_and(|dirty| dirty.is_empty())
    }

    pub fn definition(&self) -> Result<Frozen> {
        Frozen::read(&self.require(DEFINITION)?)
    }

    pub fn state(&self) -> Result<State> {
        state::parse(&self.require(STATE)?)
    }

    /// The definition and the state, checked against each other and no further.
    pub fn load(&self) -> Result<(Frozen, State)> {
        let frozen = self.definition()?;
        let state = self.state()?;
        check_definition(&frozen, &state.definition_digest).map(|()| (frozen, state))
    }

    pub fn write_state(&self, state: &State) -> Result<()> {
        self.world.put(&self.path(STATE), json::pretty(state).as_bytes(), WriteMode::Replace)
    }

    /// Removes MADP's lock file if it holds this claim.
    pub fn unlock(&self, nonce: &str) -> Result<()> {
        let is_ours = self.read(LOCK)?.is_some_and(|lock| String::from_utf8_lossy(&lock).contains(nonce));
        if is_ours { self.world.delete(&self.path(LOCK)) } else { Ok(()) }
    }

    /// Checks that the working `state.json` says what the ledger does.
    pub fn check_state(&self, ledger: &mut Ledger) -> Result<State> {
        let bytes = self.require(STATE)?;
        let found: RawState<'_> = state::parse(&bytes)?;
        ledger.check_state(&found, ledger.events())?;
        Ok(found.with_turns(ledger.state.completed_turns.clone()))
    }

    /// Checks that every published file is as the ledger has it.
    pub fn check_files(&self, ledger: &Ledger) -> Result<()> {
        check_definition(&self.definition()?, &ledger.digest)?;
        for (file, sha256) in ledger.digests() {
            ledger::check_digest(&file, sha256, Some(&self.published(&file, sha256)?))?;
        }
        for (file, ruling) in (1..).map(layout::ruling).zip(&ledger.state.rulings) {
            replay::check_copy(&file, ruling, self.read(&file)?.as_deref())?;
        }
        for (file, decision) in (1..).map(layout::further_decision).zip(&ledger.state.further_decisions) {
            replay::check_copy(&file, decision, self.read(&file)?.as_deref())?;
        }
        ledger.state.absences.iter().try_for_each(|absence| {
            replay::check_absence_file(
                absence,
                self.read(&layout::absence(&absence.round_id, &absence.actor_id))?.as_deref(),
            )
        })
    }

    /// Rebuilds the ledger from the working files alone.
    pub fn audit(&self, frozen: Frozen) -> Result<Audit> {
        let state = self.state()?;
        check_definition(&frozen, &state.definition_digest)?;
        let mut audit = Audit { ledger: Ledger::new(frozen, state.created_at.clone()), state, problems: Vec::new() };
        if let Err(refusal) = self.feed(&mut audit) {
            audit.problems.push(refusal);
        }
        let has_lock = self.world.exists(&self.path(LOCK))?;
        if has_lock != audit.state.claim.is_some() {
            let problem =
                if has_lock { "exists, but state.json has no claim" } else { "is missing, but state.json has a claim" };
            audit.problems.push(Code::InvalidState.refuse(format!("{LOCK} {problem}")));
        }
        Ok(audit)
    }

    fn feed(&self, Audit { ledger, state, problems }: &mut Audit) -> Result<()> {
        for file in ledger.definition.subject_files() {
            let path = layout::subject(&file.path);
            problems
                .extend(ledger::check_digest(&path, &file.sha256, Some(&self.published(&path, &file.sha256)?)).err());
        }
        for reply in &state.unread_replies {
            ledger.push_unread(reply.clone(), &self.published(&reply.file, &reply.sha256)?)?;
        }
        let mut turns = state.completed_turns.iter();
        let mut absences = state.absences.iter().peekable();
        loop {
            let due = ledger.definition.schedule.get(ledger.entries.len()).map(|slot| &slot.round_id);
            if let Some(absence) = absences.next_if(|absence| Some(&absence.round_id) == due) {
                let bytes = self.read(&layout::absence(&absence.round_id, &absence.actor_id))?;
                problems.extend(replay::check_absence_file(absence, bytes.as_deref()).err());
                ledger.push_absence(absence.clone())?;
                continue;
            }
            let Some(record) = turns.next() else { break };
            let text = self.published(&record.artifact_file, &record.artifact_sha256)?;
            let evidence = self.published(&record.evidence_file, &record.evidence_sha256)?;
            problems.extend(ledger.push_turn(record.clone(), &text, &evidence)?);
        }
        for (file, ruling) in (1..).map(layout::ruling).zip(&state.rulings) {
            problems.extend(replay::check_copy(&file, ruling, self.read(&file)?.as_deref()).err());
            if !ruling.after_decision {
                ledger.push_ruling(ruling.clone())?;
            }
        }
        if let Some(record) = &state.owner_decision {
            problems.extend(
                ledger.push_decision(record.clone(), &self.published(layout::DECISION, &record.artifact_sha256)?)?,
            );
        }
        for ruling in state.rulings.iter().filter(|ruling| ruling.after_decision) {
            ledger.push_ruling(ruling.clone())?;
        }
        for (file, decision) in (1..).map(layout::further_decision).zip(&state.further_decisions) {
            problems.extend(replay::check_copy(&file, decision, self.read(&file)?.as_deref()).err());
            ledger.push_further_decision(decision.clone())?;
        }
        // What they sign is in a commit's message, so only the history can check them.
        for signature in &state.countersignatures {
            ledger.state.countersignatures.push(signature.clone());
            ledger.count_event();
        }
        self.check_state(ledger)?;
        let listed: Vec<_> = ledger.taken().map(|taken| taken.record.artifact_file.clone()).collect();
        for name in self.world.entries(&self.path(layout::TURNS)).unwrap_or_default() {
            let file = format!("{}/{name}", layout::TURNS);
            if !name.ends_with(".tmp") && !listed.iter().any(|known| paths::under(&file, known).is_some()) {
                ledger.warnings.push(format!("{file} is not listed in state.json"));
            }
        }
        Ok(())
    }
}

fn check_definition(frozen: &Frozen, expected: &str) -> Result<()> {
    if frozen.digest == expected {
        return Ok(());
    }
    let refusal = Code::DigestMismatch
        .refuse(format!("{DEFINITION} was changed after init: its digest differs from the frozen one"));
    Err(refusal.values("definition_digest", expected, &frozen.digest))
}
