//! A dialogue's side of a turn: what the seat is given, and how its reply becomes evidence.

use serde_json::{Value, json};

use super::locked::{LockedDialogue, Offer};
use super::seat::Seat;
use super::{Dialect, material, prompt};
use crate::agents::pool::Pool;
use crate::agents::{Call, model};
use crate::api::{FailedAttempt, Spent, Verdict};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{digest, json, limits, text};
use crate::dialogue::history::journal;
use crate::dialogue::history::journal::{INTERRUPTED, UnreadText};
use crate::dialogue::rules::definition::FORMAT;
use crate::dialogue::rules::evidence::{Evidence, Proof};
use crate::dialogue::rules::layout;
use crate::dialogue::rules::ledger::Taken;
use crate::dialogue::rules::state::RUNNER_LAUNCH;
use crate::turn;
use crate::turn::evidence::Checked;
use crate::turn::{Attempt, Judged, Label, OnSecret, Recorder, Turn};
use crate::world::WriteMode;

/// A seat that has passed its preflight.
#[derive(Clone)]
pub struct Launch {
    pub seat: Seat,
    pub argv: Vec<String>,
    pub capabilities: Value,
    pub timeout_ms: Option<u64>,
}

pub async fn take_turn(dialogue: &LockedDialogue<'_>, pool: &Pool<'_>, launch: Launch) -> Result<()> {
    let seat = &launch.seat;
    let place = &dialogue.record.place;
    let usual = seat.for_turn(dialogue.definition(), &place.site())?;
    let workdir = match &dialogue.room {
        Some(room) => room.workdir(dialogue.definition(), seat, usual.workdir),
        None => usual.workdir,
    };
    let turn = Turn {
        seat: turn::seat::Seat { workdir, ..usual },
        attempt_id: seat.attempt_id.clone(),
        budget: dialogue.budget(),
        timeout_ms: launch.timeout_ms,
        timeout_hint: "For a longer deadline, add: --timeout SECONDS".into(),
        repairs: u64::from(dialogue.dialect != Dialect::Madp),
        scanner: &dialogue.scanner,
        on_secret: OnSecret::HoldBack,
        asks_owner: dialogue.definition().has_review_rules(),
        log: place.local(&format!("logs/{}-{}.log", seat.slot.round_id, seat.actor.actor_id)),
        version: dialogue.versions.borrow().get(&seat.actor.actor_id).cloned(),
    };
    let in_place = seat.in_place(dialogue.definition(), &place.site()).is_some();
    let mut recorder = Journalled {
        dialogue,
        seat,
        capabilities: &launch.capabilities,
        in_place,
        unread_paths: Vec::new(),
        quoted_sha256: None,
    };
    let taken = turn::take(dialogue.world(), pool, &turn, &mut recorder).await;
    let point_to = |refusal: Refusal, path| refusal.and_hint(format_args!("Its reply is kept, unread, in: {path}"));
    taken.map(drop).map_err(|refusal| recorder.unread_paths.iter().fold(refusal, point_to))
}

/// Keeps each attempt in the journal, until a commit has it.
struct Journalled<'a> {
    dialogue: &'a LockedDialogue<'a>,
    seat: &'a Seat,
    capabilities: &'a Value,
    in_place: bool,
    unread_paths: Vec<String>,
    /// Of the part that the last prompt held.
    quoted_sha256: Option<String>,
}

impl Recorder<'_> for Journalled<'_> {
    type Kept = Taken;

    fn spent(&mut self) -> Result<Spent> {
        Ok(self.dialogue.spent())
    }

    fn started(&mut self, attempt: &Attempt) -> Result<Label> {
        let record = self.as_failure(attempt, INTERRUPTED);
        let unclean = self.seat.actor.runtime()?.clean_up.is_some();
        self.dialogue.writer.note(|journal| {
            journal.discard_held(&record.round_id);
            journal.attempts.push(journal::Attempt { record: record.clone(), running: true, unclean, unread: None });
        })?;
        let total = self.dialogue.definition().schedule.len();
        Ok(Label { round_id: record.round_id, actor_id: record.actor_id, number: self.seat.index + 1, total })
    }

    fn prompt(&mut self, call: &Call<'_>, attempt: &Attempt) -> Result<String> {
        let record = &self.dialogue.record;
        let repair = attempt.repair.as_ref();
        let scanner = &self.dialogue.scanner;
        let staging = self.dialogue.staging;
        let material =
            material::collect(staging.material(record, self.seat, scanner)?, record, self.seat, repair, self.in_place)?;
        let left_out = match &self.dialogue.room {
            _ if self.in_place => Vec::new(),
            Some(room) if call.shares_copy() => room.left_out.clone().unwrap_or_default(),
            _ => staging.copy_source(record, scanner, &[call.runtime.transport], &call.places.work)?,
        };
        if !self.in_place {
            material::furnish(record, call, &material)?;
        }
        let context = prompt::Context { ledger: &record.ledger, seat: self.seat, call, material: &material, repair };
        let sent = prompt::deliver(call, staging.prompt(&context, &left_out)?)?;
        if let Some(part) = material.iter().find(|item| matches!(item.role, material::Role::Part)) {
            if !sent.contains(&call.runtime.as_quoted(&String::from_utf8_lossy(&part.bytes))) {
                return Err(Code::Internal.refuse("the prompt does not hold the seat's part of the change"));
            }
            self.quoted_sha256 = Some(digest::sha256(&part.bytes));
        }
        Ok(sent)
    }

    fn judge(&mut self, call: &Call<'_>, attempt: &Attempt, reply: &Checked) -> Result<Judged<Taken>> {
        self.dialogue.versions.borrow_mut().extend(attempt.version.clone().map(|known| (call.actor_id.into(), known)));
        let text = self.for_the_record(call, reply).and_then(|text| self.check_count(&text).map(|()| text));
        let refusal = match text.clone().and_then(|text| self.offer(call, attempt, reply, text)) {
            Ok(taken) => return self.doubt(call, reply, true).map_or(Ok(Judged::Kept(taken)), Err),
            Err(refusal) => refusal,
        };
        if !(refusal.is(Code::MalformedTurn) || refusal.is(Code::WordLimit)) {
            return self.failed(call, attempt, &refusal).and(Err(refusal));
        }
        let redact = |text: &str| self.dialogue.scanner.redact(text);
        let unread = UnreadText { text: redact(&String::from_utf8_lossy(&text?)), problem: redact(&refusal.message) };
        let path = journal::unread_path(&self.dialogue.record.place, &self.as_failure(attempt, &refusal.code));
        // A repair that could not be compared with this reply might hide what it said, so a failure here ends the turn.
        self.note_end(call, attempt, &refusal, Some(unread.clone()))?;
        call.world.put(&path, unread.text.as_bytes(), WriteMode::Durable)?;
        self.unread_paths.push(path);
        // No repair is paid for while it may be the wrong model that would make it.
        self.doubt(call, reply, false).map_or(Ok(Judged::Repair(refusal)), Err)
    }

    fn failed(&mut self, call: &Call<'_>, attempt: &Attempt, why: &Refusal) -> Result<()> {
        // If this cannot be written the attempt stays on file as interrupted, and the first error matters more.
        let _ = self.note_end(call, attempt, why, None);
        Ok(())
    }

    fn verdict(taken: &Taken) -> (Option<Verdict>, usize) {
        (taken.view.verdict, taken.view.findings.len())
    }
}

impl Journalled<'_> {
    /// A reply with too many findings is not sent back, since its findings would then be kept all the same.
    fn check_count(&self, text: &[u8]) -> Result<()> {
        let count = || crate::findings::reply::glimpse::of_reply(&String::from_utf8_lossy(text)).findings.len();
        let most = crate::base::limits::FINDINGS;
        // No finding takes fewer bytes than this, and most replies are not read twice.
        let could_be_over = self.seat.slot.verdict && text.len() > 10 * most;
        match could_be_over.then(count) {
            Some(count) if count > most => {
                Err(Code::TooLarge.refuse(format!("the reply has {count} findings, over the limit of {most}")))
            }
            _ => Ok(()),
        }
    }

    fn unaccepted_models(&self, reply: &Checked) -> Vec<String> {
        let is_open = |name: &&String| !self.dialogue.is_accepted(&self.seat.actor.actor_id, name);
        reply.doubtful_models.iter().filter(is_open).cloned().collect()
    }

    /// The refusal of a reply whose model the owner has yet to accept.
    fn doubt(&self, call: &Call<'_>, reply: &Checked, is_kept: bool) -> Option<Refusal> {
        let names = self.unaccepted_models(reply);
        let expectation = call.runtime.expectation(call.model, &[]);
        let refusal = model::mismatch("model", expectation.expected(reply.requested_model.as_deref())?, names.first()?);
        let flag = |name| format!(" --model-alias {}", text::shell_word(&format!("{}={name}", call.actor_id)));
        let command = self.dialogue.record.place.resume_command() + &String::from_iter(names.iter().map(flag));
        let outcome = if is_kept { "take the turn as it is, with no new launch" } else { "say so" };
        Some(refusal.hint(format!("If you know that to be the same model, {outcome}: {command}")))
    }

    /// How an attempt is recorded if it gives no turn.
    fn as_failure(&self, attempt: &Attempt, code: &str) -> FailedAttempt {
        FailedAttempt {
            id: attempt.id.clone(),
            round_id: self.seat.slot.round_id.clone(),
            actor_id: self.seat.actor.actor_id.clone(),
            code: code.into(),
            started_ms: attempt.started_ms,
            duration_ms: attempt.duration_ms,
            usage: attempt.usage,
        }
    }

    fn note_end(&self, call: &Call<'_>, attempt: &Attempt, why: &Refusal, unread: Option<UnreadText>) -> Result<()> {
        let unclean = call.left_running.get() || why.is(Code::WorkerAlive);
        let ended = journal::Attempt { record: self.as_failure(attempt, &why.code), running: false, unclean, unread };
        self.dialogue.writer.note(|journal| {
            if let Some(noted) = journal.attempt(&attempt.id) {
                *noted = ended;
            }
        })
    }

    /// A review's reply, less the path of the throwaway copy and any credential that it quotes from a commit.
    fn for_the_record(&self, call: &Call<'_>, reply: &Checked) -> Result<Vec<u8>> {
        let record = &self.dialogue.record;
        let definition = &record.ledger.definition;
        let Some(text) = str::from_utf8(&reply.text).ok().filter(|_| definition.has_review_rules()) else {
            return Ok(reply.text.clone());
        };
        let text = text.replace(&format!("{}/", call.places.work), "").replace(&call.places.exchange, "{work}");
        let text = call.places.room.iter().fold(text, |text, room| text.replace(room, "{work}"));
        Ok(self.dialogue.staging.masked(record, &self.dialogue.scanner, &text)?.into())
    }

    fn offer(&self, call: &Call<'_>, attempt: &Attempt, reply: &Checked, text: Vec<u8>) -> Result<Taken> {
        self.dialogue.check_working_files()?;
        let evidence = json::pretty(&self.evidence(call, attempt, reply, &text)?).into_bytes();
        if evidence.len() as u64 > limits::EVIDENCE {
            return Err(limits::too_large("the turn's evidence", limits::EVIDENCE));
        }
        let offer = Offer {
            text,
            evidence: evidence.clone(),
            session_id: reply.session_id.clone(),
            completed_via: RUNNER_LAUNCH,
            attempt: Some(self.as_failure(attempt, INTERRUPTED)),
            unaccepted_models: self.unaccepted_models(reply),
            may_go_back: attempt.repair.is_none(),
        };
        let accepted = self.dialogue.accept(self.seat, offer);
        if self.in_place {
            // For `unverified complete` and for people; the record does not depend on them.
            let _ = call.world.write(&call.file("turn.md"), &reply.text, WriteMode::Replace);
            let _ = call.world.write(&call.file("evidence.json"), &evidence, WriteMode::Replace);
        }
        accepted
    }

    fn evidence(&self, call: &Call<'_>, attempt: &Attempt, reply: &Checked, text: &[u8]) -> Result<Evidence> {
        let ledger = &self.dialogue.record.ledger;
        let shown = || ledger.shown_to(self.seat.index).iter().map(|taken| taken.record.round_id.clone()).collect();
        let observed = Proof {
            format: FORMAT,
            requested_model: reply.requested_model.clone(),
            served_model: reply.served_model(),
            model_basis: reply.basis,
            model_source: reply.source.into(),
            usage: attempt.usage,
            started_ms: attempt.started_ms,
            duration_ms: attempt.duration_ms,
            sources: reply.sources.clone(),
            credential_variables: call.credential_variables()?,
            prompt_sha256: digest::sha256(&call.prompt),
            quoted_sha256: self.quoted_sha256.clone(),
            opened: call.opened_files().iter().map(|path| self.dialogue.scanner.redact(path)).collect(),
            refutations: self.dialogue.staging.refutations(&self.dialogue.record, &self.dialogue.scanner, text)?,
            shown: ledger.definition.seed.is_some().then(shown),
            repairs: attempt.repair.as_ref().map(|repair| repair.attempt_id.clone()),
            delegated: call.world.describe().delegated,
            places: self.dialogue.staging.places(&self.dialogue.record, self.seat, &self.dialogue.scanner, text)?,
            accepted_models: reply.doubtful_models.clone(),
            confinement: call.hold.means(),
            // MADP's transports were never said to be confined, but a review's seats are.
            unconfined: call
                .hold
                .shortfall
                .clone()
                .filter(|_| call.runtime.agent.is_some() || ledger.definition.has_review_rules()),
            tests: Vec::new(),
        };
        let mut proof = reply.proof.clone();
        json::extend(&mut proof, json!({ "onrecord": observed }));
        let keeps_paths = self.in_place && ledger.definition.is_madp();
        let scrub = |value| if keeps_paths { value } else { without_paths(value, &private_paths(call)) };
        let artifact_path = if keeps_paths { call.file("turn.md") } else { layout::turn(call.round_id, call.actor_id) };
        Ok(Evidence {
            evidence_version: 1,
            selection: self.seat.selection.clone(),
            round_id: call.round_id.into(),
            adapter: call.runtime.adapter.into(),
            transport: call.runtime.transport.into(),
            provider: reply.provider.clone(),
            model: reply.model.clone(),
            session_id: reply.session_id.clone(),
            outcome: "success".into(),
            exit_status: 0.into(),
            artifact_path: artifact_path.into(),
            artifact_sha256: digest::sha256(text),
            captured_at: call.world.timestamp(),
            proof: scrub(proof),
            cli_version: scrub(attempt.version.clone().unwrap_or_default()),
            capability_manifest: scrub(self.capabilities.clone()),
        })
    }
}

/// This machine's directories, longest first, each with what stands for it in evidence.
fn private_paths(call: &Call<'_>) -> Vec<(String, &'static str)> {
    let home = call.world.variable("HOME").unwrap_or_default();
    let mut paths = vec![(call.places.exchange.clone(), "{work}"), (call.places.base.clone(), "."), (home, "~")];
    paths.extend(call.places.room.clone().map(|room| (room, "{work}")));
    paths.retain(|(path, _)| path.len() > 1);
    paths.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
    paths
}

fn without_paths(value: Value, paths: &[(String, &str)]) -> Value {
    match value {
        Value::String(text) => paths.iter().fold(text, |text, (path, stand_in)| text.replace(path, stand_in)).into(),
        Value::Array(items) => items.into_iter().map(|item| without_paths(item, paths)).collect(),
        Value::Object(members) => members.into_iter().map(|(key, item)| (key, without_paths(item, paths))).collect(),
        other => other,
    }
}
