//! A dialogue held for writing: the record, the journal and a folder's working state, in step.

use crate::dialogue::history::publish::NewFile;
use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;

use serde_json::Value;

use super::room::Room;
use super::seat::Seat;
use super::staging::Staging;
use super::{Dialect, seat};
use crate::agents::check_outside_turn;
use crate::api::Limits;
use crate::api::{Event, FailedAttempt, Spent, UnreadReply};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{digest, json, text};
use crate::dialogue::history::folder::Folder;
use crate::dialogue::history::journal::{Bytes, Intent, Journal, Kept, KeptTurn};
use crate::dialogue::history::place::Place;
use crate::dialogue::history::publish::{Proposal, Scanned, Writer};
use crate::dialogue::history::record::Record;
use crate::dialogue::history::{anchor, journal, made_here, replay};
use crate::dialogue::rules::definition::Definition;
use crate::dialogue::rules::layout::STATE;
use crate::dialogue::rules::ledger::{Entry, Ledger, Taken};
use crate::dialogue::rules::message::Message;
use crate::dialogue::rules::state::{State, TurnRecord};
use crate::dialogue::rules::{layout, summary};
use crate::turn::budget::Budget;
use crate::world::World;

pub struct LockedDialogue<'w> {
    pub record: Record<'w>,
    pub dialect: Dialect,
    pub(super) staging: &'w dyn Staging,
    pub(super) room: Option<Room<'w>>,
    pub(super) writer: Writer<'w>,
    pub(super) scanner: Scanner,
    /// The definition's, or those that were given for this run.
    pub(super) limits: Limits,
    /// The working `state.json` of a folder; for a name, the committed one.
    pub working: State,
    /// Each actor's `cli_version`, asked for once.
    pub(super) versions: RefCell<BTreeMap<String, Value>>,
    /// The models' names that the owner accepts in this run, each with its actor.
    accepted_models: Vec<(String, String)>,
}

/// A turn that has yet to be checked.
pub(super) struct Offer {
    pub text: Vec<u8>,
    pub evidence: Vec<u8>,
    pub session_id: String,
    pub completed_via: &'static str,
    pub attempt: Option<FailedAttempt>,
    pub unaccepted_models: Vec<String>,
    /// Whether its author can be asked once more, if it says nothing of a grave finding.
    pub may_go_back: bool,
}

impl<'w> LockedDialogue<'w> {
    pub fn open(
        world: &'w dyn World,
        staging: &'w dyn Staging,
        place: Place,
        dialect: Dialect,
        allow_secrets: &[String],
    ) -> Result<Self> {
        check_outside_turn(world)?;
        let mut writer = Writer::open(world, &place)?;
        // The branch may have appeared, or moved, while this waited for the locks.
        let place = if place.reference == place.target() {
            place
        } else {
            Place::find_named(world, place.repository, &place.label)?
        };
        place.divergence.clone().map_or(Ok(()), Err)?;
        writer.place = place.clone();
        let record = Record::read(world, place)?;
        let definition = &record.ledger.definition;
        anchor::check(world, definition, record.place.git())?;
        seat::check_hermes_homes(world, definition, record.place.base())?;
        let scanner = Scanner::new(world, allow_secrets.iter().chain(&definition.allowed_secrets));
        writer.note(|journal| journal.catch_up(&record.ledger))?;
        let mut session = Self {
            working: record.ledger.state.clone(),
            limits: record.ledger.definition.limits.clone(),
            record,
            dialect,
            staging,
            room: None,
            writer,
            scanner,
            versions: RefCell::default(),
            accepted_models: Vec::new(),
        };
        session.read_working_state()?;
        session.recover()?;
        session.check_working_files()?;
        session.release_false_alarms()?;
        Ok(session)
    }

    pub fn world(&self) -> &'w dyn World {
        self.record.world
    }

    pub fn definition(&self) -> &Definition {
        &self.record.ledger.definition
    }

    pub(super) fn budget(&self) -> Budget<'_> {
        Budget { limits: &self.limits, is_frozen: !self.may_change_limits() }
    }

    /// A dialogue's limits are part of its protocol. A review's only protect whoever pays for it.
    pub(super) fn may_change_limits(&self) -> bool {
        self.definition().has_review_rules() && self.definition().subject.is_some()
    }

    pub(super) fn change_limits(&mut self, limits: &Limits) -> Result<()> {
        if !limits.is_empty() && !self.may_change_limits() {
            return Err(Code::BadRequest.refuse("a dialogue's limits are frozen; only a review's can be raised"));
        }
        self.limits = limits.or(&self.limits);
        Ok(())
    }

    /// By every launch, committed or not.
    pub fn spent(&self) -> Spent {
        let ledger = &self.record.ledger;
        let others: Vec<_> = ledger.failed_attempts.iter().cloned().chain(self.journal().launches()).collect();
        summary::spent(ledger.taken().map(|taken| &taken.view), &others)
    }

    pub(super) fn journal(&self) -> Ref<'_, Journal> {
        self.writer.journal.borrow()
    }

    pub(super) fn folder(&self) -> Option<Folder<'w>> {
        self.record.place.folder.as_ref().map(|root| Folder::at(self.world(), root))
    }

    pub(super) fn read_working_state(&mut self) -> Result<()> {
        if let Some(folder) = self.folder() {
            self.working =
                folder.check_state(&mut self.record.ledger).map_err(|refusal| self.offer_restore(refusal))?;
        }
        Ok(())
    }

    pub(super) fn check_working_files(&self) -> Result<()> {
        self.folder().map_or(Ok(()), |folder| {
            folder.check_files(&self.record.ledger).map_err(|refusal| self.offer_restore(refusal))
        })
    }

    fn offer_restore(&self, refusal: Refusal) -> Refusal {
        if refusal.is(Code::Io) {
            return refusal;
        }
        let folder = crate::base::text::shell_word(self.record.place.folder.as_deref().unwrap_or("."));
        let hint =
            format!("The commits are intact. To restore the files from them: git -C {folder} checkout HEAD -- FILE");
        refusal.within("BLOCKED until the working files match the record").hint(hint)
    }

    fn scan(&self, turn: &KeptTurn) -> Result<()> {
        self.scanner.check("the turn", &turn.text.to_vec())?;
        self.scanner.check("the turn's evidence", &turn.evidence.to_vec())
    }

    /// A turn that the scan held back is not paid for again once its alarm is declared false.
    fn release_false_alarms(&self) -> Result<()> {
        self.writer.note(|journal| {
            for kept in &mut journal.kept {
                if let Kept::Turn(turn) = kept {
                    turn.held = turn.held && self.scan(turn).is_err();
                }
            }
        })
    }

    /// Takes the owner's word for these names. A turn that was held for one is not paid for again.
    pub(super) fn accept_models(&mut self, by_actor: &BTreeMap<String, Vec<String>>) -> Result<()> {
        for (actor_id, names) in by_actor {
            self.definition().actor(actor_id)?;
            self.accepted_models.extend(names.iter().map(|name| (actor_id.clone(), name.trim().into())));
        }
        if !self.accepted_models.is_empty() && !self.definition().has_review_rules() {
            let refusal = Code::BadRequest.refuse("this dialogue's rules let nobody accept a model once it has begun");
            return Err(refusal.hint("Start another, with the name under model_aliases."));
        }
        let waiting = self.journal().kept.iter().filter_map(Kept::turn).any(|turn| !turn.unaccepted_models.is_empty());
        if !waiting {
            return Ok(());
        }
        self.writer.note(|journal| {
            for kept in &mut journal.kept {
                if let Kept::Turn(turn) = kept {
                    turn.unaccepted_models.retain(|name| !self.is_accepted(&turn.record.selection.actor_id, name));
                }
            }
        })
    }

    /// Whether the owner has accepted a model's name for an actor, now or at an earlier turn.
    pub(super) fn is_accepted(&self, actor_id: &str, model: &str) -> bool {
        let own_turns = self.record.ledger.taken().filter(|taken| taken.view.actor_id == actor_id);
        own_turns.flat_map(|taken| &taken.view.accepted_models).any(|name| name == model)
            || self.accepted_models.iter().any(|(actor, name)| actor == actor_id && name == model)
    }

    /// The turns that an interrupted run committed, if the same command is being repeated.
    pub fn take_landed(&mut self, actor_id: Option<&str>) -> Option<Vec<String>> {
        let Some(Intent::Entries(rounds)) = self.writer.landed.take() else { return None };
        let is_theirs = |entry: &Entry| {
            rounds.iter().any(|round| round == entry.round_id()) && actor_id.is_none_or(|id| id == entry.actor_id())
        };
        self.record.ledger.entries.iter().any(is_theirs).then_some(rounds)
    }

    /// Checks a turn and keeps it for the commit. One that trips the credential scan is kept too, but held back.
    pub(super) fn accept(&self, seat: &Seat, offer: Offer) -> Result<Taken> {
        let ledger = &self.record.ledger;
        let round_id = &seat.slot.round_id;
        let actor_id = &seat.actor.actor_id;
        let record = TurnRecord {
            round_id: round_id.clone(),
            selection: seat.selection.clone(),
            artifact_file: layout::turn(round_id, actor_id),
            artifact_sha256: digest::sha256(&offer.text),
            evidence_file: layout::evidence(round_id, actor_id),
            evidence_sha256: digest::sha256(&offer.evidence),
            session_id: offer.session_id,
            completed_via: offer.completed_via.into(),
            completed_at: self.world().timestamp(),
            other: BTreeMap::new(),
        };
        let (taken, faults) = ledger.examine(seat.index, record.clone(), &offer.text, &offer.evidence)?;
        Message::entry(ledger, &Entry::Turn(Box::new(taken.clone()))).check_writable()?;
        faults.into_iter().next().map_or(Ok(()), Err)?;
        if String::from_utf8_lossy(&offer.text).trim().is_empty() {
            return Err(Code::MalformedTurn.refuse("the turn is empty"));
        }
        let left_out = if offer.may_go_back { ledger.left_out_by(seat.index, &taken.view) } else { Vec::new() };
        if !left_out.is_empty() {
            let ids = text::some_of(&left_out, 20);
            let problem = format!(
                "the turn says nothing of {ids}; say under \"earlier\" whether each is open, fixed or withdrawn"
            );
            return Err(Code::MalformedTurn.refuse(problem));
        }
        let text = Bytes::new(offer.text);
        let evidence = Bytes::new(offer.evidence);
        let Offer { attempt, unaccepted_models, .. } = offer;
        let basis = journal::basis(ledger);
        let mut turn = KeptTurn { record, text, evidence, basis, attempt, held: false, unaccepted_models };
        let scanned = self.scan(&turn);
        turn.held = scanned.is_err();
        self.writer.note(|journal| {
            journal.attempts.retain(|attempt| turn.attempt.as_ref().is_none_or(|own| own.id != attempt.record.id));
            journal.keep(Kept::Turn(Box::new(turn)));
        })?;
        scanned.map(|()| taken)
    }

    /// Commits every turn, or whole blind group, that is ready. Gives their round ids.
    pub(super) fn close(&mut self) -> Result<Vec<String>> {
        self.run_tests()?;
        let mut next = self.successor();
        let mut proposals = Vec::new();
        let mut rounds = Vec::new();
        while let Some(group) = self.ready_group(&next) {
            for kept in group {
                let unread = self.push_unread(&mut next)?;
                let files = match push(&mut next, &kept, self.world().timestamp()) {
                    Ok(files) => [files, unread].concat(),
                    Err(refusal) => return Err(self.reject(&kept, refusal)),
                };
                let message = replay::last_message(&next)?;
                proposals.push(self.propose(&mut next, files, &message));
                rounds.push(kept.round_id().to_owned());
            }
        }
        if rounds.is_empty() {
            return Ok(rounds);
        }
        let first = self.record.ledger.entries.len();
        let commits = self.commit(next, &proposals, Intent::Entries(rounds.clone()))?;
        for (entry, commit) in self.record.ledger.entries.iter_mut().skip(first).zip(commits) {
            if let Entry::Turn(taken) = entry {
                taken.view.commit = Some(commit);
            }
        }
        self.world().report(&Event::Committed { round_ids: rounds.clone(), commit: self.record.tip.clone() });
        Ok(rounds)
    }

    /// Runs the tests of the kept turns. Each turn's results are kept as they come.
    fn run_tests(&self) -> Result<()> {
        if !self.definition().asks_for_proofs() {
            return Ok(());
        }
        let due = self.definition().schedule.get(self.record.ledger.due()).unwrap_or_default();
        let turns = Vec::from_iter(due.iter().filter_map(|slot| self.journal().ready(&slot.round_id)?.turn().cloned()));
        self.staging.prove(&self.record, &self.scanner, &turns, &|proved| {
            self.writer.note(|journal| journal.amend(proved.clone()))?;
            self.scan(&proved)
        })
    }

    /// Gives a ledger the unread replies that it lacks, and gives the files to commit for them.
    fn push_unread(&self, ledger: &mut Ledger) -> Result<Vec<NewFile>> {
        let mut files = Vec::new();
        for attempt in &self.journal().attempts {
            let FailedAttempt { id, round_id, actor_id, .. } = &attempt.record;
            let mut to_come = ledger.definition.schedule.iter().skip(ledger.entries.len());
            let is_new = to_come.any(|slot| slot.round_id == *round_id)
                && ledger.unread.iter().all(|known| known.reply.attempt_id != *id);
            let Some(unread) = attempt.unread.as_ref().filter(|_| is_new && ledger.definition.has_review_rules())
            else {
                continue;
            };
            let reply = UnreadReply {
                attempt_id: id.clone(),
                round_id: round_id.clone(),
                actor_id: actor_id.clone(),
                problem: unread.problem.clone(),
                file: layout::unread(round_id, actor_id, id),
                sha256: digest::sha256(&unread.text),
            };
            files.push(NewFile { path: reply.file.clone(), bytes: unread.text.clone().into() });
            ledger.push_unread(reply, unread.text.as_bytes())?;
        }
        Ok(files)
    }

    fn ready_group(&self, ledger: &Ledger) -> Option<Vec<Kept>> {
        let journal = self.journal();
        let due = ledger.definition.schedule.get(ledger.due()).filter(|due| !due.is_empty())?;
        due.iter().map(|slot| journal.ready(&slot.round_id).cloned()).collect()
    }

    /// Drops a kept turn that clashes with another of its group.
    fn reject(&self, kept: &Kept, refusal: Refusal) -> Refusal {
        let why = [Code::SameModel, Code::SessionReused]
            .into_iter()
            .find(|code| refusal.is(*code))
            .unwrap_or(Code::InvalidEvidence);
        self.writer.note(|journal| journal.discard(kept.round_id(), why)).err().unwrap_or(refusal)
    }

    /// The ledger to build the next commits on.
    pub(super) fn successor(&self) -> Ledger {
        let mut next = self.record.ledger.clone();
        next.adopt(self.working.clone());
        next
    }

    /// The commit for the event that `next` has just taken. It carries the failures that no commit has yet.
    pub(super) fn propose(&self, next: &mut Ledger, files: Vec<NewFile>, message: &Message) -> Proposal {
        self.propose_at(next, files, message, self.world().timestamp())
    }

    pub(super) fn propose_at(
        &self,
        next: &mut Ledger,
        mut files: Vec<NewFile>,
        message: &Message,
        now: String,
    ) -> Proposal {
        let mut failed = self.journal().failures();
        failed.retain(|attempt| !next.failed_attempts.contains(attempt));
        next.failed_attempts.extend(failed.iter().cloned());
        next.state.result = summary::stored_result(next);
        next.state.touch(now);
        files.push(NewFile { path: STATE.into(), bytes: json::pretty(&next.state).into() });
        Proposal { files, message: message.render(&failed) }
    }

    /// A later commit repeats parts of earlier ones, and what the record holds already cannot leak again.
    fn scan_all(&self, proposals: &[Proposal]) -> Result<Vec<Scanned>> {
        let scan = |scanner: &Scanner| proposals.iter().map(|proposal| proposal.scan(scanner)).collect::<Result<_>>();
        scan(&self.scanner).or_else(|_| {
            let stored = self.record.all_contents()?;
            scan(&self.scanner.allowing_those_in(stored.iter().map(Vec::as_slice)))
        })
    }

    pub(super) fn commit(&mut self, next: Ledger, proposals: &[Proposal], intent: Intent) -> Result<Vec<String>> {
        let claim = self.working.claim.as_ref().map(|claim| claim.nonce.clone());
        let scanned = self.scan_all(proposals)?;
        made_here::note(self.world(), &self.record.place, Some(&self.record.ledger), &next)?;
        let commits = self.writer.publish(Some(&self.record.tip), &scanned, claim, intent)?;
        self.record.tip = commits.last().cloned().unwrap_or_default();
        self.record.place.reference = self.record.place.target();
        self.working = next.state.clone();
        self.record.ledger = next;
        self.writer.note(|journal| journal.catch_up(&self.record.ledger))?;
        Ok(commits)
    }
}

/// Gives a ledger what was kept, and gives the files to commit for it.
fn push(ledger: &mut Ledger, kept: &Kept, now: String) -> Result<Vec<NewFile>> {
    match kept {
        Kept::Absent(absence) => {
            ledger.push_absence(absence.clone())?;
            Ok(vec![NewFile {
                path: layout::absence(&absence.round_id, &absence.actor_id),
                bytes: json::pretty(absence).into(),
            }])
        }
        Kept::Turn(turn) => {
            let record = &turn.record;
            let text = turn.text.to_vec();
            let evidence = turn.evidence.to_vec();
            let faults = ledger.push_turn(TurnRecord { completed_at: now, ..record.clone() }, &text, &evidence)?;
            faults.into_iter().next().map_or(Ok(()), Err)?;
            Ok(vec![
                NewFile { path: record.artifact_file.clone(), bytes: text },
                NewFile { path: record.evidence_file.clone(), bytes: evidence },
            ])
        }
    }
}
