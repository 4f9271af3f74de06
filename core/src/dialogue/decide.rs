//! Records the owner's decision.

use std::ops::ControlFlow;

use super::journal::Intent;
use super::layout::DECISION;
use super::message::Message;
use super::session::Session;
use super::state::{DecisionRecord, OwnerProof};
use super::{decision, ledger, publish, summary};
use crate::refusal::{Code, Result};
use crate::runtime::pool::{Ending, Pool};
use crate::runtime::workspace::Scratch;
use crate::runtime::{Call, Places, Settings};
use crate::world::{Command, NewFile, WriteMode};
use crate::{digest, limits, paths, runtime, text};

const PROOF_TIMEOUT_MS: u64 = 120_000;

pub enum Ruling<'a> {
    Value { value: &'a str, message: Option<&'a str> },
    File(&'a str),
}

impl Session<'_> {
    pub fn decide(&mut self, ruling: &Ruling<'_>) -> Result<()> {
        let world = self.world();
        let repeated = self.writer.landed.take() == Some(Intent::Decision);
        if !repeated {
            self.require_ready()?;
        }
        let given = self.bytes_of(ruling)?;
        let (value, text) =
            decision::read(&given, &self.definition().owner_decisions).map(|(value, text)| (value.clone(), text))?;
        if repeated
            && self
                .working
                .owner_decision
                .as_ref()
                .is_some_and(|decided| decided.artifact_sha256 == digest::sha256(&text))
        {
            return Ok(());
        }
        self.require_ready()?;
        self.scanner.check("the decision", text.as_bytes())?;
        self.require_unclaimed()?;
        if self
            .folder()
            .map(|folder| folder.read(DECISION))
            .transpose()?
            .flatten()
            .is_some_and(|present| present != given)
        {
            return Err(Code::AlreadyExists
                .refuse(format!("{DECISION} already exists, with other content"))
                .hint("Move it away, or give it as the decision file."));
        }
        publish::check_committable(world, &self.record.place)?;
        let owner_proof = self.prove_owner(ruling, &given)?;
        let mut next = self.successor();
        let record = DecisionRecord {
            decision: value,
            artifact_file: DECISION.into(),
            artifact_sha256: digest::sha256(&text),
            decided_at: world.timestamp(),
            caller_identity: ledger::caller_identity(owner_proof.is_some()).into(),
            owner_proof,
            open_findings: summary::findings_at_decision(&next),
        };
        let message = Message::decision(&next, &record);
        next.push_decision(record, text.as_bytes())?.into_iter().next().map_or(Ok(()), Err)?;
        let proposal = self.propose(&mut next, vec![NewFile { path: DECISION.into(), bytes: text.into() }], &message);
        self.record.ledger.decision_commit = self.commit(next, &[proposal], Intent::Decision)?.pop();
        Ok(())
    }

    fn require_ready(&self) -> Result<()> {
        let unfinished = self.record.ledger.state.owner_decision.is_none() && self.face == super::Face::Onrecord;
        let hint = format!("To finish the turns: {}", self.record.place.resume_command());
        self.record.ledger.require_ready().map_err(|refusal| if unfinished { refusal.hint(hint) } else { refusal })
    }

    fn bytes_of(&self, ruling: &Ruling<'_>) -> Result<Vec<u8>> {
        match ruling {
            Ruling::File(path) => self.world().read_input("decision file", path, limits::TURN, false),
            Ruling::Value { value, message } => {
                let value = decision::choose(value, &self.definition().owner_decisions)?;
                let reasons = message
                    .map(str::trim)
                    .filter(|message| !message.is_empty())
                    .map(|message| format!("\n{message}\n"));
                Ok(format!("Decision: {value}\n{}", reasons.unwrap_or_default()).into())
            }
        }
    }

    /// Runs the definition's proof command, if it has one, on the very bytes that will be recorded.
    fn prove_owner(&self, ruling: &Ruling<'_>, given: &[u8]) -> Result<Option<OwnerProof>> {
        let (world, template) = (self.world(), &self.definition().owner_proof_argv);
        if template.is_empty() {
            return Ok(None);
        }
        let scratch = Scratch::new(world, self.record.place.git(), &world.random_hex(8))?;
        let (path, recorded) = match ruling {
            Ruling::File(path) => (paths::tidy(path), paths::tidy(path)),
            Ruling::Value { .. } => {
                let path = paths::join(&scratch.path, DECISION);
                world.put(&path, given, WriteMode::Scratch)?;
                (path, DECISION.into())
            }
        };
        let argv = |path: &str| template.iter().map(|word| word.replace("{decision_file}", path)).collect::<Vec<_>>();
        let (pool, settings, directory) = (Pool::new(world), serde_json::Map::new(), world.describe().directory);
        let places = Places { work: directory.clone(), programs: directory, ..Places::default() };
        let call = Call::new(world, &pool, runtime::COMMAND, Settings(&settings), places)?;
        // It may use a key agent or a terminal prompt, as any command that the owner types would.
        let command = Command { environment: Vec::new(), supervised: false, ..call.command(&argv(&path), &[])? };
        let mut said = Vec::new();
        let mut sink = |_, bytes: &[u8]| {
            said.extend(bytes.iter().take(4096usize.saturating_sub(said.len())));
            ControlFlow::Continue(())
        };
        let problem = match pool.finish(pool.run(&command, &[], PROOF_TIMEOUT_MS, &mut sink))? {
            Ending::Exited(0) if world.read_input("decision file", &path, limits::TURN, false)? == given => {
                return Ok(Some(OwnerProof { argv: argv(&recorded), exit_status: 0 }));
            }
            Ending::Exited(0) => "passed, but the decision file changed while it ran".into(),
            Ending::Exited(status) => {
                format!("exited with status {status}: {}", text::excerpt(&String::from_utf8_lossy(&said), 500))
            }
            Ending::TimedOut | Ending::Abandoned => format!("gave no answer within {} s", PROOF_TIMEOUT_MS / 1000),
        };
        Err(Code::OwnerUnproven.refuse(self.scanner.redact(&format!("the owner proof command {problem}"))))
    }
}
