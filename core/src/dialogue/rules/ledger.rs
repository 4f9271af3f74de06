//! The protocol as a state machine with no effects.
//!
//! Accepting a turn and validating one years later are the same call.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::RawValue;

use super::acts::Decided;
use super::acts::Ruled;
use super::definition::{Definition, Frozen, Slot};
use super::evidence::{Evidence, FoundPlace};
use super::state::{CALLER_SUPPLIED, DecisionRecord, RUNNER_LAUNCH, RawState, Selection, State, TurnRecord};
use super::{decision, evidence, layout, verdict};
use crate::agents::probe;
use crate::api::{Absence, FailedAttempt, FindingStatus, ModelBasis, Phase, Report, Turn, UnreadReply};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{digest, paths, text};
use crate::findings::reply::{Opinion, glimpse};
use crate::findings::state::Edition;
use crate::findings::{Tracker, Unread, proofs, reply};

#[derive(Clone)]
pub struct Ledger {
    /// Its schedule is cut short once `stop_early` has applied, and gains the turns of a check once they are due.
    pub definition: Definition,
    pub digest: String,
    /// The latest state. Its turns, absences and decision are the ledger's own.
    pub state: State,
    /// One for each slot used up.
    pub entries: Vec<Entry>,
    pub failed_attempts: Vec<FailedAttempt>,
    /// One for each of the state's `unread_replies`.
    pub unread: Vec<Unread>,
    /// The findings, as far as the turns that ran together are all in.
    pub(super) tracker: Tracker,
    /// Turns that `stop_early` left out.
    pub skipped_turns: usize,
    /// The decision's text, less the line that gives its value.
    pub(super) decision_reason: String,
    pub init_commit: Option<String>,
    pub decision_commit: Option<String>,
    /// The key that signed the decision.
    pub signer: Option<ssh_key::PublicKey>,
    /// What it signed, and the keys that have signed the same since.
    pub statement: Vec<u8>,
    pub countersigners: Vec<ssh_key::PublicKey>,
    /// The key of each of the state's `further_decisions`.
    pub further_signers: Vec<ssh_key::PublicKey>,
    /// The decision, once more for each further signature of it, and each further decision. Oldest first.
    pub decided: Vec<Decided>,
    /// One for each of the state's `rulings`.
    pub ruled: Vec<Ruled>,
    /// What it held at first, and after each event.
    counts: Vec<Counts>,
    /// Of the file's bytes, unlike `digest`. Only a replay fills in this and `commits`.
    pub definition_sha256: String,
    /// Each commit of the protocol, with the files that it writes.
    pub commits: Vec<(String, BTreeSet<String>)>,
    pub warnings: Vec<String>,
    /// What its commits hold besides the record, and so besides what a signature covers.
    pub extras: Vec<String>,
    /// Each turn's record as it was last seen written.
    written: Vec<String>,
}

/// How many events of each kind a ledger holds.
#[derive(Clone, Copy, Default)]
struct Counts {
    entries: usize,
    rulings: usize,
    is_decided: bool,
    countersignatures: usize,
    further_decisions: usize,
}

#[derive(Clone)]
pub enum Entry {
    Turn(Box<Taken>),
    Absent(Absence),
}

#[derive(Clone)]
pub struct Taken {
    pub record: TurnRecord,
    /// Its `text` is empty; a turn can be large, so it is read when needed.
    pub view: Turn,
}

impl Entry {
    pub fn round_id(&self) -> &str {
        match self {
            Self::Turn(taken) => &taken.record.round_id,
            Self::Absent(absence) => &absence.round_id,
        }
    }

    pub fn actor_id(&self) -> &str {
        match self {
            Self::Turn(taken) => &taken.record.selection.actor_id,
            Self::Absent(absence) => &absence.actor_id,
        }
    }

    pub fn taken(&self) -> Option<&Taken> {
        if let Self::Turn(taken) = self { Some(taken) } else { None }
    }
}

/// Who may take a turn, and why.
pub fn select(definition: &Definition, slot: &Slot, actor_id: &str, reason: Option<&str>) -> Result<Selection> {
    let round = &slot.round_id;
    let primary = &slot.actor_id;
    definition.actor(actor_id)?;
    if !slot.allowed_actor_ids().any(|allowed| allowed == actor_id) {
        let message = format!("'{actor_id}' is not an allowed actor for {round}; primary actor is '{primary}'");
        return Err(Code::WrongActor.refuse(message).values("actor", primary, actor_id));
    }
    let reason = reason.map(str::trim);
    let reasons = slot.substitution_reasons.join(", ");
    let problem = match reason {
        Some("") => "a substitution reason must not be blank".into(),
        Some(_) if actor_id == primary => {
            format!("'{actor_id}' is the primary actor for {round}, and takes no substitution reason")
        }
        None if actor_id != primary => {
            format!("'{actor_id}' is a substitute for {round}, and needs a substitution reason: {reasons}")
        }
        Some(reason) if !slot.substitution_reasons.iter().any(|listed| listed == reason) => {
            format!("'{reason}' is not a substitution reason for {round}; the reasons are {reasons}")
        }
        _ => {
            return Ok(Selection {
                actor_id: actor_id.into(),
                scheduled_actor_id: Some(primary.clone()),
                actor_selection: Some(if actor_id == primary { "primary" } else { "substitute" }.into()),
                substitution_reason: Some(reason.map(String::from)),
            });
        }
    };
    Err(Code::WrongReason.refuse(problem))
}

pub fn check_digest(path: &str, expected: &str, bytes: Option<&[u8]>) -> Result<()> {
    match bytes.map(digest::sha256) {
        Some(found) if found == expected => Ok(()),
        Some(found) => Err(Code::DigestMismatch
            .refuse(format!("{path} was changed: its digest differs from the recorded one"))
            .values(path, expected, found)),
        None => Err(Code::DigestMismatch.refuse(format!("{path} is missing"))),
    }
}

pub fn check_served(turn: &Turn) -> Result<()> {
    crate::turn::evidence::check_served(&turn.actor_id, &turn.model, turn.model_basis)
}

impl Ledger {
    pub fn new(Frozen { definition, digest }: Frozen, created_at: String) -> Self {
        let state = State {
            protocol_id: definition.protocol_id.clone(),
            definition_digest: digest.clone(),
            revision: 0,
            status: Phase::Open,
            turn_index: 0,
            claim: None,
            completed_turns: Vec::new(),
            absences: Vec::new(),
            unread_replies: Vec::new(),
            rulings: Vec::new(),
            owner_decision: None,
            countersignatures: Vec::new(),
            further_decisions: Vec::new(),
            result: None,
            updated_at: created_at.clone(),
            created_at,
            blocked_reason: None,
            other: Default::default(),
        };
        let (entries, failed_attempts, warnings, written) = Default::default();
        Self {
            tracker: Tracker::new(
                &definition.protocol_id,
                definition.edition().unwrap_or_default(),
                definition.tracking.as_ref(),
            )
            .leading_with_proofs(definition.has_proof_rules()),
            skipped_turns: 0,
            decision_reason: String::new(),
            definition,
            digest,
            state,
            entries,
            failed_attempts,
            unread: Vec::new(),
            init_commit: None,
            decision_commit: None,
            signer: None,
            statement: Vec::new(),
            countersigners: Vec::new(),
            further_signers: Vec::new(),
            decided: Vec::new(),
            ruled: Vec::new(),
            counts: vec![Counts::default()],
            definition_sha256: String::new(),
            commits: Vec::new(),
            extras: Vec::new(),
            warnings,
            written,
        }
    }

    /// Turns, absences, rulings, decisions and further signatures so far.
    pub fn events(&self) -> usize {
        self.counts.len() - 1
    }

    fn current_counts(&self) -> Counts {
        Counts {
            entries: self.entries.len(),
            rulings: self.state.rulings.len(),
            is_decided: self.state.owner_decision.is_some(),
            countersignatures: self.state.countersignatures.len(),
            further_decisions: self.state.further_decisions.len(),
        }
    }

    /// Each method that takes an event ends with this.
    pub(crate) fn count_event(&mut self) {
        self.counts.push(self.current_counts());
    }

    fn phase_at(&self, counts: Counts) -> Phase {
        if counts.is_decided {
            Phase::OwnerDecided
        } else if counts.entries < self.definition.schedule.len() {
            Phase::Open
        } else {
            Phase::ReadyForOwner
        }
    }

    pub fn phase(&self) -> Phase {
        self.phase_at(self.current_counts())
    }

    pub fn taken(&self) -> impl DoubleEndedIterator<Item = &Taken> + Clone {
        self.entries.iter().filter_map(Entry::taken)
    }

    /// What a decision has to record as open; `None` if the schedule asks for no verdicts.
    pub fn findings_at_decision(&self) -> Option<Vec<Report>> {
        self.definition.asks_for_verdicts().then(|| self.findings().open)
    }

    /// Each file that the ledger holds a digest of.
    pub fn digests(&self) -> impl Iterator<Item = (String, &String)> {
        let subject = self.definition.subject_files().iter().map(|file| (layout::subject(&file.path), &file.sha256));
        let turns = self.state.completed_turns.iter().flat_map(|record| {
            [
                (record.artifact_file.clone(), &record.artifact_sha256),
                (record.evidence_file.clone(), &record.evidence_sha256),
            ]
        });
        subject
            .chain(turns)
            .chain(self.state.unread_replies.iter().map(|reply| (reply.file.clone(), &reply.sha256)))
            .chain(self.state.owner_decision.iter().map(|record| (layout::DECISION.into(), &record.artifact_sha256)))
    }

    /// The slots that are due: one, or what is left of a blind group.
    pub fn due(&self) -> std::ops::Range<usize> {
        self.entries.len()..self.definition.group(self.entries.len()).end
    }

    /// The earlier turns that a slot is given, in the order that it gets them.
    ///
    /// A blind group is shuffled by the seed, then turned so that each seat starts after its
    /// own answer. Every answer thus comes first for exactly one seat.
    pub fn shown_to(&self, index: usize) -> Vec<&Taken> {
        let definition = &self.definition;
        let slot = definition.schedule.get(index);
        let seat = slot.map(|slot| &slot.actor_id);
        let mut shown = Vec::new();
        if slot.is_some_and(|slot| slot.duty.is_some()) {
            return shown;
        }
        let mut start = 0;
        while start < definition.group(index).start.min(self.entries.len()) {
            let group = definition.group(start);
            start = group.end;
            let mut turns: Vec<_> =
                self.entries.get(group).unwrap_or_default().iter().filter_map(Entry::taken).collect();
            if turns.len() > 1 {
                let seed = definition.seed.as_deref().unwrap_or_default();
                turns.sort_by_cached_key(|turn| digest::sha256(format!("{seed}\n{}", turn.record.round_id)));
                let own = turns.iter().position(|turn| Some(&turn.view.scheduled_actor_id) == seat);
                turns.rotate_left(own.unwrap_or_default());
            }
            shown.extend(turns);
        }
        shown
    }

    /// Checks a turn for a slot. A turn that can be described comes back even if it breaks rules.
    pub fn examine(
        &self,
        index: usize,
        record: TurnRecord,
        text: &[u8],
        evidence: &[u8],
    ) -> Result<(Taken, Vec<Refusal>)> {
        let definition = &self.definition;
        let slot = self.definition.slot(index)?;
        Code::InvalidState.require(&format!("the round of turn {}", index + 1), &slot.round_id, &record.round_id)?;
        let selection = select(definition, slot, &record.selection.actor_id, record.selection.reason())?;
        let parsed = Evidence::parse(evidence)?;
        let proof = parsed.observed(&record)?;
        let actor = definition.actor(&selection.actor_id)?;
        let requested_model =
            proof.as_ref().map_or_else(|| actor.expected_model.clone(), |proof| proof.requested_model.clone());
        let model_basis = proof.as_ref().map_or_else(|| parsed.implied_basis(&record), |proof| proof.model_basis);
        let mut view = Turn {
            round_id: slot.round_id.clone(),
            actor_id: actor.actor_id.clone(),
            scheduled_actor_id: slot.actor_id.clone(),
            substitution_reason: selection.reason().map(String::from),
            blind_group: slot.blind_group.clone(),
            transport: parsed.transport.clone(),
            provider: parsed.provider.clone(),
            model: parsed.model.clone(),
            pinned: definition.expectation(actor)?.expected(requested_model.as_deref()).is_some(),
            requested_model,
            served_model: (model_basis == ModelBasis::Served).then(|| parsed.model.clone()),
            model_basis,
            session_id: record.session_id.clone(),
            cli_version: probe::version_line(&parsed.cli_version),
            credential_variables: proof.as_ref().map(|proof| proof.credential_variables.clone()).unwrap_or_default(),
            completed_via: record.completed_via.clone(),
            completed_at: record.completed_at.clone(),
            started_ms: proof.as_ref().map(|proof| proof.started_ms),
            duration_ms: proof.as_ref().map(|proof| proof.duration_ms),
            usage: proof.as_ref().map(|proof| proof.usage).unwrap_or_default(),
            repaired: proof.as_ref().is_some_and(|proof| proof.repairs.is_some()),
            delegated: proof.as_ref().is_some_and(|proof| proof.delegated),
            confinement: proof.as_ref().and_then(|proof| proof.confinement.clone()),
            unconfined: proof.as_ref().and_then(|proof| proof.unconfined.clone()),
            accepted_models: proof.as_ref().map(|proof| proof.accepted_models.clone()).unwrap_or_default(),
            duty: slot.duty,
            part: slot.part,
            opened: proof.as_ref().map(|proof| proof.opened.clone()).unwrap_or_default(),
            verdict: None,
            findings: Vec::new(),
            earlier: Vec::new(),
            commit: None,
            file: record.artifact_file.clone(),
            text: String::new(),
        };
        let quoted = proof.as_ref().and_then(|proof| proof.quoted_sha256.clone());
        let part = definition.part_of(slot).map(|part| part.sha256.clone());
        let refutations = proof.as_ref().map(|proof| proof.refutations.clone()).unwrap_or_default();
        let (shown, places, tests) = proof.map(|proof| (proof.shown, proof.places, proof.tests)).unwrap_or_default();
        let checks = [
            check_digest(&record.artifact_file, &record.artifact_sha256, Some(text)),
            check_digest(&record.evidence_file, &record.evidence_sha256, Some(evidence)),
            check_record(&record, &selection, slot),
            parsed.check(definition, slot, &selection, &record),
            self.check_independence(index, &view, shown),
            Code::InvalidEvidence.require("the digest of the part that the seat was quoted", &part, &quoted),
            self.read_text(index, text, &mut view)
                .map(|()| place_refutations(&mut view, refutations))
                .and_then(|()| place_findings(&mut view, places))
                .and_then(|()| proofs::attach(&mut view, tests)),
        ];
        Ok((Taken { record, view }, checks.into_iter().filter_map(Result::err).collect()))
    }

    fn check_independence(&self, index: usize, turn: &Turn, shown: Option<Vec<String>>) -> Result<()> {
        let definition = &self.definition;
        let earlier = || self.taken().map(|taken| &taken.view);
        if let Some(other) = earlier().find(|other| other.session_id == turn.session_id) {
            return Err(Code::SessionReused
                .refuse(format!("the session_id {:?} was already used by {}", turn.session_id, other.round_id)));
        }
        if definition.require_served {
            check_served(turn)?;
        }
        let same_model = |other: &&Turn| {
            other.scheduled_actor_id != turn.scheduled_actor_id && definition.is_one_model(&other.model, &turn.model)
        };
        if let Some(other) = definition.require_distinct_models.then(|| earlier().find(same_model)).flatten() {
            let message = format!(
                "distinct models are required, but {} and {} both had {}",
                other.actor_id, turn.actor_id, turn.model
            );
            return Err(Code::SameModel.refuse(message));
        }
        if definition.seed.is_some() && turn.completed_via == RUNNER_LAUNCH {
            let due: Vec<_> = self.shown_to(index).iter().map(|taken| taken.record.round_id.clone()).collect();
            Code::InvalidEvidence.require("the list of turns that the seat was shown", &Some(due), &shown)?;
        }
        Ok(())
    }

    /// What a reply for a turn that is due says, under `review_rules`.
    pub fn read_opinion(&self, text: &str) -> Result<Opinion> {
        let has_seen_findings = self.definition.carried.is_some() || !self.tracker.is_empty();
        let in_subject = self.definition.subject.as_ref().map_or(&[][..], |subject| &subject.verdict_blocks);
        let takes_proofs = self.definition.asks_for_proofs();
        let takes_pointers = self.definition.edition() == Some(Edition::Third);
        let takes_fences = self.definition.has_proof_rules();
        let takes_disputes = self.is_check_due();
        let context = reply::Context {
            in_subject,
            has_seen_findings,
            takes_proofs,
            takes_fences,
            takes_pointers,
            takes_disputes,
        };
        let mut opinion = reply::read(text, &context)?;
        // To hold or to rate a finding that does not exist may be to report a new one.
        let (known, unknown): (_, Vec<_>) = opinion.earlier.into_iter().partition(|said| self.tracker.knows(&said.id));
        if let Some(said) = unknown.iter().find(|said| said.status == FindingStatus::Open || said.severity.is_some()) {
            let problem = format!(
                "names {}, and there is no such finding; put a new one under \"findings\", with no status",
                said.id
            );
            return Err(Code::MalformedTurn.refuse(format!("the turn's verdict block {problem}")));
        }
        opinion.earlier = known;
        Ok(opinion)
    }

    fn read_text(&self, index: usize, bytes: &[u8], view: &mut Turn) -> Result<()> {
        let definition = &self.definition;
        let slot = self.definition.slot(index)?;
        let needs_status = !definition.agent_final_statuses.is_empty() && index + 1 == definition.schedule.len();
        if !(slot.verdict || slot.word_limit.is_some() || needs_status) {
            return Ok(());
        }
        let text = str::from_utf8(bytes).map_err(|_| Code::MalformedTurn.refuse("the turn is not UTF-8"))?;
        if slot.verdict && definition.has_review_rules() {
            let Opinion { verdict, findings, earlier } = self.read_opinion(text)?;
            view.verdict = Some(verdict);
            view.earlier = earlier;
            // A seat may hold any finding. It can close only one that this turn has shown it.
            view.earlier
                .retain(|account| account.status == FindingStatus::Open || self.is_asked_about_id(index, &account.id));
            view.findings = findings.into_iter().map(|finding| finding.by(&view.round_id, &view.actor_id)).collect();
        } else if slot.verdict {
            let (verdict, findings) = verdict::read(text, &view.round_id, &view.actor_id)?;
            view.verdict = Some(verdict);
            view.findings = findings;
        }
        if let Some((words, limit)) = slot
            .word_limit
            .map(|limit| (definition.count_words(text), limit))
            .filter(|(words, limit)| *words as u64 > *limit)
        {
            let message = format!("the turn has {words} words, over its word limit of {limit}");
            return Err(Code::WordLimit.refuse(message).values("word_limit", limit, words));
        }
        if needs_status { verdict::check_final_status(text, &definition.agent_final_statuses) } else { Ok(()) }
    }

    /// Takes the next turn, and gives the rules that it breaks.
    pub fn push_turn(&mut self, record: TurnRecord, text: &[u8], evidence: &[u8]) -> Result<Vec<Refusal>> {
        let round = format!("turn {}", record.round_id);
        let (taken, faults) =
            self.examine(self.entries.len(), record, text, evidence).map_err(|refusal| refusal.within(&round))?;
        if text.trim_ascii().is_empty() {
            self.warnings.push(format!("{round} is empty"));
        }
        self.state.completed_turns.push(taken.record.clone());
        self.written.push(String::new());
        self.advance(Entry::Turn(Box::new(taken)));
        Ok(faults.into_iter().map(|refusal| refusal.within(&round)).collect())
    }

    /// Takes a reply that could not be read. It enters the record with the next turn or absence.
    pub fn push_unread(&mut self, reply: UnreadReply, bytes: &[u8]) -> Result<()> {
        let mut to_come = self.definition.schedule.iter().skip(self.entries.len());
        let is_due = to_come
            .any(|slot| slot.round_id == reply.round_id && slot.allowed_actor_ids().any(|id| *id == reply.actor_id));
        let file = layout::unread(&reply.round_id, &reply.actor_id, &reply.attempt_id);
        if !(self.definition.has_review_rules() && is_due && reply.file == file && paths::is_contained(&file)) {
            return Err(Code::InvalidState
                .refuse(format!("the unread reply {} belongs to no turn that was to come", reply.file)));
        }
        check_digest(&file, &reply.sha256, Some(bytes))?;
        let text = String::from_utf8_lossy(bytes);
        let glimpse = glimpse::of_reply(&text);
        let is_readable = self.definition.edition() == Some(Edition::Third) && self.read_opinion(&text).is_ok();
        self.unread.push(Unread { reply: reply.clone(), glimpse, is_readable, entries_before: self.entries.len() });
        self.state.unread_replies.push(reply);
        Ok(())
    }

    pub fn push_absence(&mut self, absence: Absence) -> Result<()> {
        let slot = self.definition.slot(self.entries.len())?;
        if !self.definition.allow_absences {
            return Err(Code::AbsenceForbidden.refuse("the definition does not allow absences"));
        }
        Code::InvalidState.require("the absence's round_id", &slot.round_id, &absence.round_id)?;
        Code::InvalidState.require("the absence's actor_id", &slot.actor_id, &absence.actor_id)?;
        self.state.absences.push(absence.clone());
        self.advance(Entry::Absent(absence));
        Ok(())
    }

    fn advance(&mut self, entry: Entry) {
        self.entries.push(entry);
        self.close_group();
        self.state.turn_index = self.entries.len();
        self.state.status = self.phase();
        self.count_event();
    }

    pub fn require_ready(&self) -> Result<()> {
        match (&self.state.owner_decision, self.definition.schedule.len() - self.entries.len()) {
            (Some(decided), _) => {
                Err(Code::WrongPhase
                    .refuse(format!("the owner has already decided {} (OWNER_DECIDED)", decided.decision)))
            }
            (None, 0) => Ok(()),
            (None, left) => Err(Code::WrongPhase.refuse(format!(
                "a decision needs READY_FOR_OWNER, but the schedule has {} left",
                text::count(left, "turn")
            ))),
        }
    }

    /// Closes the ledger, and gives the rules that the decision breaks.
    pub fn push_decision(&mut self, record: DecisionRecord, bytes: &[u8]) -> Result<Vec<Refusal>> {
        self.require_ready()?;
        let definition = &self.definition;
        let text = String::from_utf8_lossy(bytes);
        let proven = !definition.owner_proof_argv.is_empty();
        let open = self.findings_at_decision();
        let checks = [
            Code::InvalidState.require("the decision's artifact_file", layout::DECISION, &record.artifact_file),
            check_digest(layout::DECISION, &record.artifact_sha256, Some(bytes)),
            decision::choose(&record.decision, &definition.owner_decisions)
                .and_then(|listed| Code::InvalidDecision.require("the decision", listed, &record.decision)),
            Code::InvalidDecision.require(
                "the decision in OWNER-DECISION.md",
                &*record.decision,
                decision::stored(&text).unwrap_or(""),
            ),
            Code::InvalidState.require(
                "the decision's caller_identity",
                caller_identity(proven),
                &record.caller_identity,
            ),
            Code::InvalidState.require(
                "the owner proof's exit status",
                &proven.then_some(0),
                &record.owner_proof.as_ref().map(|proof| proof.exit_status),
            ),
            (record.open_findings == open || record.open_findings == open.map(decision::fitted))
                .then_some(())
                .ok_or_else(|| {
                    Code::InvalidState.refuse("the decision's open_findings are not those that the turns left open")
                }),
        ];
        if let Err(unclear) = decision::read(bytes, &definition.owner_decisions) {
            self.warnings.push(format!("{} is unclear: {unclear}", layout::DECISION));
        }
        self.decision_reason = decision::reason(&text);
        self.decided.push(Decided {
            value: record.decision.clone(),
            at: record.decided_at.clone(),
            key: None,
            unseen: record.unseen.clone(),
            set_aside: record.set_aside.clone(),
            vouches: self.dismissal_digests(),
        });
        self.state.owner_decision = Some(record);
        self.state.status = Phase::OwnerDecided;
        self.count_event();
        Ok(checks.into_iter().filter_map(Result::err).collect())
    }

    /// Checks that a state says what the ledger's first `events` events give, apart from what is transient.
    pub fn check_state(&mut self, found: &RawState<'_>, events: usize) -> Result<()> {
        let code = Code::InvalidState;
        let counts = self.counts.get(events).copied().unwrap_or_else(|| self.current_counts());
        let used = counts.entries;
        let turns = self.entries.iter().take(used).filter_map(Entry::taken).count();
        code.require("state.json's protocol_id", &self.definition.protocol_id, &found.protocol_id)?;
        code.require("state.json's definition_digest", &self.digest, &found.definition_digest)?;
        code.require("state.json's created_at", &self.state.created_at, &found.created_at)?;
        code.require("state.json's turn_index", &used, &found.turn_index)?;
        code.require("the number of state.json's completed_turns", &turns, &found.completed_turns.len())?;
        for ((raw, record), written) in
            found.completed_turns.iter().zip(&self.state.completed_turns).zip(&mut self.written)
        {
            if raw.get() != written {
                if parse_turn(raw)? != *record {
                    return Err(code.refuse(format!("state.json rewrites the record of turn {}", record.round_id)));
                }
                raw.get().clone_into(written);
            }
        }
        if Some(found.absences.as_slice()) != self.state.absences.get(..used - turns) {
            return Err(code.refuse("state.json's absences are not those in the history"));
        }
        let unread = self.unread.iter().filter(|unread| unread.entries_before < used).map(|unread| &unread.reply);
        if !unread.eq(&found.unread_replies) {
            return Err(code.refuse("state.json's unread_replies are not those in the history"));
        }
        if Some(found.rulings.as_slice()) != self.state.rulings.get(..counts.rulings) {
            return Err(code.refuse("state.json's rulings are not those in the history"));
        }
        if found.owner_decision.as_ref() != self.state.owner_decision.as_ref().filter(|_| counts.is_decided) {
            return Err(code.refuse("state.json's owner_decision is not the one in the history"));
        }
        if Some(found.countersignatures.as_slice()) != self.state.countersignatures.get(..counts.countersignatures) {
            return Err(code.refuse("state.json's countersignatures are not those in the history"));
        }
        if Some(found.further_decisions.as_slice()) != self.state.further_decisions.get(..counts.further_decisions) {
            return Err(code.refuse("state.json's further_decisions are not those in the history"));
        }
        self.check_status(found, counts)
    }

    fn check_status(&self, found: &RawState<'_>, counts: Counts) -> Result<()> {
        if let Some(claim) = &found.claim {
            let mut due = self
                .definition
                .schedule
                .get(counts.entries..self.definition.group(counts.entries).end)
                .unwrap_or_default()
                .iter();
            let slot = due.find(|slot| slot.round_id == claim.round_id);
            let slot = slot.ok_or_else(|| {
                Code::InvalidState.refuse(format!("state.json has a claim on {}, which is not due", claim.round_id))
            })?;
            let expected = select(&self.definition, slot, &claim.selection.actor_id, claim.selection.reason())?;
            evidence::check_selection(Code::InvalidState, &claim.selection, &expected, slot)?;
        }
        let expected = if found.claim.is_some() { Phase::Claimed } else { self.phase_at(counts) };
        if found.status == Phase::Blocked {
            return Ok(());
        }
        Code::InvalidState.require("state.json's status", expected.name(), found.status.name())
    }

    /// Takes over what a checked state carries besides the record: its revision, time, result and unknown keys.
    pub fn adopt<T>(&mut self, found: State<T>) {
        self.state.result = found.result;
        self.state.revision = found.revision;
        self.state.updated_at = found.updated_at;
        self.state.other = found.other;
    }
}

/// A turn that was handed in, or that has no source to be checked against, has no places.
fn place_findings(turn: &mut Turn, places: Vec<FoundPlace>) -> Result<()> {
    if !places.is_empty() {
        Code::InvalidEvidence.require("the number of the evidence's places", &turn.findings.len(), &places.len())?;
    }
    for (finding, place) in turn.findings.iter_mut().zip(places) {
        place.apply(finding);
    }
    Ok(())
}

fn place_refutations(turn: &mut Turn, mut found: BTreeMap<String, FoundPlace>) {
    for account in turn.earlier.iter_mut().filter(|account| account.quote.is_some()) {
        if let Some(FoundPlace { file, line, code, .. }) = found.remove(&account.id) {
            account.file = file;
            account.line = line;
            account.code = code;
        }
    }
}

pub fn caller_identity(proven: bool) -> &'static str {
    if proven { "externally-verified" } else { "unverified" }
}

pub fn parse_turn(raw: &RawValue) -> Result<TurnRecord> {
    super::state::parse(raw.get().as_bytes())
}

fn check_record(record: &TurnRecord, expected: &Selection, slot: &Slot) -> Result<()> {
    let code = Code::InvalidState;
    evidence::check_selection(code, &record.selection, expected, slot)?;
    code.require("artifact_file", &layout::turn(&slot.round_id, &expected.actor_id), &record.artifact_file)?;
    code.require("evidence_file", &layout::evidence(&slot.round_id, &expected.actor_id), &record.evidence_file)?;
    if [RUNNER_LAUNCH, CALLER_SUPPLIED].contains(&record.completed_via.as_str()) {
        return Ok(());
    }
    Err(code.refuse(format!("completed_via is {:?}, which is not a known way", record.completed_via)))
}
