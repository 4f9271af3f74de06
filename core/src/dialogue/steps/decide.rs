//! Records the owner's decision.

use super::signer::Signer;
use crate::dialogue::history::publish::NewFile;
use std::ops::ControlFlow;

use super::locked::LockedDialogue;
use crate::agents::pool::Patience;
use crate::agents::pool::{Channel, Ending, Pool};
use crate::agents::scratch::Scratch;
use crate::agents::{self, Call, Places, Settings};
use crate::api::Phase;
use crate::base::refusal::{Code, Result};
use crate::base::{digest, json, limits, paths, text};
use crate::dialogue::history::journal::Intent;
use crate::dialogue::history::publish;
use crate::dialogue::rules::layout::DECISION;
use crate::dialogue::rules::message::{Message, Trailers};
use crate::dialogue::rules::signature::{self, Statement};
use crate::dialogue::rules::state::{DecisionRecord, OwnerProof};
use crate::dialogue::rules::{decision, ledger};
use crate::world::{Command, WriteMode};

const PATIENCE_MS: u64 = 120_000;
const MOST_OUTPUT: usize = 64 * 1024;

pub enum Given<'a> {
    Value { value: &'a str, message: Option<&'a str> },
    File(&'a str),
}

/// What a decision lets pass that would else stop a merge.
#[derive(Clone, Default, PartialEq)]
pub struct Accepted {
    /// Files that no seat saw.
    pub unseen: Vec<String>,
    /// The last commits of records that cannot be read.
    pub set_aside: Vec<String>,
}

/// A decision that is not yet signed or committed.
pub(super) struct Draft {
    next: ledger::Ledger,
    proposal: publish::Proposal,
}

impl Draft {
    pub(super) fn statement(&self) -> Result<Statement> {
        Statement::of(&self.next, json::pretty(&self.next.state).as_bytes())
    }
}

impl LockedDialogue<'_> {
    /// `key` is the file of the SSH key to sign with.
    pub fn decide(&mut self, given: &Given<'_>, accepted: &Accepted, key: Option<&str>) -> Result<()> {
        let landed = self.writer.landed.take();
        let repeated = landed == Some(Intent::Decision);
        let takes_more = self.record.ledger.state.owner_decision.is_some() && self.definition().has_review_rules();
        if let Some(key) = key.filter(|_| takes_more && !repeated) {
            let has_landed = matches!(landed, Some(Intent::Countersignature | Intent::FurtherDecision));
            return self.decide_again(given, accepted, key, has_landed);
        }
        if !repeated {
            self.require_ready()?;
        }
        let bytes = self.bytes_of(given)?;
        let (_, text) = decision::read(&bytes, &self.definition().owner_decisions)?;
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
        if key.is_none() {
            signature::require_unneeded(&self.record.ledger)
                .map_err(|refusal| refusal.hint("Sign it with onrecord decide, adding: --sign KEYFILE"))?;
        }
        let draft = self.draft(given, &bytes, accepted, None, None)?;
        let signature = key.map(|key| self.sign(key, &draft.statement()?.bytes())).transpose()?;
        self.close_with(draft, signature.as_deref())
    }

    /// Builds the decision's commit. With the same `by` and `at` it gives the same statement again.
    pub(super) fn draft(
        &mut self,
        given: &Given<'_>,
        bytes: &[u8],
        accepted: &Accepted,
        by: Option<&str>,
        at: Option<&str>,
    ) -> Result<Draft> {
        let world = self.world();
        let (value, text) = decision::read(bytes, &self.definition().owner_decisions)?;
        let value = value.clone();
        self.scanner.check("the decision", text.as_bytes())?;
        self.require_unclaimed()?;
        let present = self.folder().map(|folder| folder.read(DECISION)).transpose()?.flatten();
        if present.is_some_and(|present| present != bytes) {
            return Err(Code::AlreadyExists
                .refuse(format!("{DECISION} already exists, with other content"))
                .hint("Move it away, or give it as the decision file."));
        }
        let author = publish::check_committable(world, &self.record.place)?;
        let owner_proof = self.prove_owner(given, bytes)?;

        let mut next = self.successor();
        let now = at.map_or_else(|| world.timestamp(), String::from);
        let record = DecisionRecord {
            decision: value,
            artifact_file: DECISION.into(),
            artifact_sha256: digest::sha256(&text),
            decided_at: now.clone(),
            decided_by: self.definition().has_review_rules().then(|| by.map_or(author, String::from)),
            caller_identity: ledger::caller_identity(owner_proof.is_some()).into(),
            owner_proof,
            open_findings: next.findings_at_decision().map(decision::fitted),
            unseen: accepted.unseen.clone(),
            set_aside: accepted.set_aside.clone(),
        };
        let message = Message::decision(&next, &record);
        next.push_decision(record, text.as_bytes())?.into_iter().next().map_or(Ok(()), Err)?;
        let files = vec![NewFile { path: DECISION.into(), bytes: text.into() }];
        let proposal = self.propose_at(&mut next, files, &message, now);
        Ok(Draft { next, proposal })
    }

    pub(super) fn close_with(&mut self, mut draft: Draft, signature: Option<&[u8]>) -> Result<()> {
        if let Some(signature) = signature {
            let trailers = draft.statement()?.trailers(signature);
            draft.proposal.message += &trailers;
            let state = json::pretty(&draft.next.state);
            signature::take(&mut draft.next, state.as_bytes(), &Trailers::parse(&draft.proposal.message))?;
        }
        self.record.ledger.decision_commit = self.commit(draft.next, &[draft.proposal], Intent::Decision)?.pop();
        Ok(())
    }

    pub(super) fn require_ready(&self) -> Result<()> {
        let Err(refusal) = self.record.ledger.require_ready() else { return Ok(()) };
        let place = &self.record.place;
        Err(match self.record.ledger.phase() {
            _ if self.dialect == super::Dialect::Madp => refusal,
            Phase::Open => refusal.hint(format!("To finish the turns: {}", place.resume_command())),
            _ if self.definition().has_review_rules() => refusal.hint(format!(
                "Only a signed decision can follow it: {} VALUE --sign KEYFILE",
                place.command("decide")
            )),
            _ => refusal,
        })
    }

    pub(super) fn bytes_of(&self, given: &Given<'_>) -> Result<Vec<u8>> {
        match given {
            Given::File(path) => self.world().read_input("decision file", path, limits::TURN, false),
            Given::Value { value, message } => {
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
    pub(super) fn prove_owner(&self, given: &Given<'_>, bytes: &[u8]) -> Result<Option<OwnerProof>> {
        let world = self.world();
        let template = &self.definition().owner_proof_argv;
        if template.is_empty() {
            return Ok(None);
        }
        let scratch = Scratch::new(world, self.record.place.git(), &world.random_hex(8))?;
        let (path, recorded) = match given {
            Given::File(path) => (paths::tidy(path), paths::tidy(path)),
            Given::Value { .. } => {
                let path = paths::join(&scratch.path, DECISION);
                world.put(&path, bytes, WriteMode::Scratch)?;
                (path, DECISION.into())
            }
        };
        let argv = |path: &str| template.iter().map(|word| word.replace("{decision_file}", path)).collect::<Vec<_>>();
        self.run_for_owner(Code::OwnerUnproven, "the owner proof command", &argv(&path), &[])?;
        if world.read_input("decision file", &path, limits::TURN, false)? != bytes {
            return Err(Code::OwnerUnproven
                .refuse("the owner proof command passed, but the decision file changed while it ran"));
        }
        Ok(Some(OwnerProof { argv: argv(&recorded), exit_status: 0 }))
    }

    pub(super) fn sign(&self, key: &str, statement: &[u8]) -> Result<Vec<u8>> {
        let world = self.world();
        let signer = Signer::of(world, self.record.place.git(), key)?;
        let scratch = Scratch::new(world, self.record.place.git(), &world.random_hex(8))?;
        let mut argv = signer.argv(world, &scratch)?;
        let Some(program) = &signer.program else {
            return self.run_for_owner(Code::CannotSign, "ssh-keygen", &argv, statement);
        };
        // Such a program is written for Git, which names a file and reads the signature from beside it.
        let file = paths::join(&scratch.path, "statement");
        world.put(&file, statement, WriteMode::Scratch)?;
        argv.push(file.clone());
        self.run_for_owner(Code::CannotSign, program, &argv, &[])?;
        let signature = world.read_if_present(&format!("{file}.sig"), MOST_OUTPUT as u64)?;
        signature.ok_or_else(|| Code::CannotSign.refuse(format!("{program} wrote no signature")))
    }

    /// Runs a command as the owner would type it, free to use a key agent or ask in the terminal. Gives its stdout.
    fn run_for_owner(&self, code: Code, what: &str, argv: &[String], input: &[u8]) -> Result<Vec<u8>> {
        let world = self.world();
        let pool = Pool::new(world);
        let settings = serde_json::Map::new();
        let directory = world.describe().directory;
        let places = Places { work: directory.clone(), programs: directory, ..Places::default() };
        let call = Call::new(world, &pool, agents::COMMAND, Settings(&settings), places)?;
        let command = Command { environment: Vec::new(), supervised: false, ..call.command(argv, &[])? };
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let mut sink = |channel, bytes: &[u8]| {
            let kept = if channel == Channel::Stdout { &mut stdout } else { &mut stderr };
            kept.extend(bytes.iter().take(MOST_OUTPUT.saturating_sub(kept.len())));
            ControlFlow::Continue(())
        };
        let problem = match pool.finish(pool.run(&command, input, Patience::of(PATIENCE_MS), &mut sink))? {
            Ending::Exited(0) => return Ok(stdout),
            Ending::Exited(status) => {
                format!(
                    "exited with status {status}: {}",
                    text::excerpt(&String::from_utf8_lossy(&[stderr, stdout].concat()), 500)
                )
            }
            _ => format!("gave no answer within {} s", PATIENCE_MS / 1000),
        };
        Err(code.refuse(self.scanner.redact(&format!("{what} {problem}"))))
    }
}
