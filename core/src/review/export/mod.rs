//! `export`: a record for people, for other programs, or as one file that can be checked.

pub mod github;
mod headline;
mod html;
mod listing;
mod markdown;
mod sarif;
mod signatures;

use super::assess::{self, Assessed, Gate};
use super::merge::verify;
use super::overwrite;
use super::related::trust;
use super::standing::Assessor;
use super::subject::drift;
use crate::api::{Duty, ObstacleKind};
use crate::api::{
    Export, ExportFormat, ExportRequest, FailedAttempt, Finding, FindingProof, Show, Turn, Validation, Verification,
    display,
};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{json, text};
use crate::dialogue::history::archive;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::{Definition, Slot};
use crate::dialogue::rules::layout;
use crate::dialogue::rules::layout::CHANGE;
use crate::dialogue::rules::signature::Signers;
use crate::dialogue::steps::validate::Demands;
use crate::dialogue::steps::{validate, view};
use crate::world::{World, WriteMode};
use std::collections::BTreeMap;

pub fn export(world: &dyn World, request: &ExportRequest) -> Result<Export> {
    let real = |path: &String| world.real_path(&world.absolute(path));
    if request
        .output
        .as_ref()
        .is_some_and(|output| real(output).is_ok_and(|output| Ok(output) == real(&request.dialogue)))
    {
        return Err(Code::BadRequest.refuse("the export would replace the record that it is made from"));
    }
    if let Some(output) = request.output.as_ref().filter(|_| !request.force) {
        overwrite::check(world, output)?;
    }
    let signers = request.allowed_signers.as_ref().map(|path| trust::of_file(world, path)).transpose()?;
    let (ok, text) = archive::open(world, &request.dialogue, |source, place| {
        let demands = Demands { signers: signers.as_ref(), ..Demands::default() };
        let (validation, valid) = validate::validate(source, place.clone(), &demands)?;
        let ok = validation.ok;
        let record = valid.map_or_else(|| Record::read(source, place), Ok)?;
        let allowed = request.allow_secrets.iter().chain(&record.ledger.definition.allowed_secrets);
        let scanner = Scanner::new(world, allowed);
        let gather = if request.format == ExportFormat::Github { Contents::for_a_forge } else { Contents::of };
        let contents = || gather(world, &record, validation, signers, &scanner);
        let text = match request.format {
            ExportFormat::Sarif => sarif::render(&contents()?),
            ExportFormat::Github => {
                let is_change =
                    record.ledger.definition.subject.as_ref().is_some_and(|subject| subject.change.is_some());
                github::render(
                    &contents()?,
                    &if is_change { record.file(&layout::subject(CHANGE))? } else { Vec::new() },
                )
            }
            // It is of use only if it is exact.
            ExportFormat::Record => {
                let refused = |refusal: crate::Refusal| crate::Refusal {
                    message: refusal.message.replace("committed", "exported"),
                    ..refusal
                };
                return Ok((ok, scanner.pass("the record", archive::write(&record)?).map_err(refused)?));
            }
            ExportFormat::Markdown => text::harmless(&markdown::render(&contents()?.with_surroundings(world, &record))),
            ExportFormat::Html => {
                let contents = contents()?.with_surroundings(world, &record);
                text::harmless(&html::render(&contents, &listing::files(&record)?))
            }
        };
        Ok((ok, scanner.pass_masked(&text)))
    })?;
    let Some(output) = &request.output else { return Ok(Export { ok, output: None, text: Some(text.text()) }) };
    // Through any link, as a shell would write it.
    let path = world.real_path(&world.absolute(output))?;
    world.write_passed(&path, &text, WriteMode::Replace).doing(format_args!("write {path}"))?;
    Ok(Export { ok, output: Some(output.clone()), text: None })
}

/// All that an export for people shows.
pub struct Contents<'a> {
    pub show: Show,
    definition: &'a Definition,
    /// The definition digest of the change's first review.
    pub first_digest: &'a str,
    validation: Validation,
    /// Each decision and each further signature, oldest first.
    signed: Vec<signatures::Signed>,
    /// The text of each reply that could not be read, by its attempt's id.
    unread: BTreeMap<String, String>,
    /// That the work is no longer what was reviewed. An assessment says so only if nothing else stands in the way.
    moved_on: Option<String>,
    /// What `verify` says of an approved change, where the project has signers.
    verification: Option<Result<Verification>>,
}

impl<'a> Contents<'a> {
    pub fn of(
        world: &dyn World,
        record: &'a Record<'_>,
        validation: Validation,
        signers: Option<Signers>,
        scanner: &Scanner,
    ) -> Result<Self> {
        let assessor = Assessor::near(world, record, signers)?;
        Self::showing(assessor.show(record, Gate::Reviewers)?, &assessor, record, validation, scanner)
    }

    /// For the pull request of the reviewed commits. What has come after them here may never have been pushed.
    pub fn for_a_forge(
        world: &dyn World,
        record: &'a Record<'_>,
        validation: Validation,
        signers: Option<Signers>,
        scanner: &Scanner,
    ) -> Result<Self> {
        let assessor = Assessor::near(world, record, signers)?;
        let Assessed { mut assessment, summary } = assessor.assess_in_the_past(record)?;
        for obstacle in &mut assessment.obstacles {
            if obstacle.is_anothers || obstacle.review.as_ref().is_some_and(|name| *name != record.place.label) {
                obstacle.message = "another review of this work has more to say, which onrecord show gives".into();
            }
        }
        Self::showing(view::show(record, summary, assessment)?, &assessor, record, validation, scanner)
    }

    fn showing(
        mut show: Show,
        assessor: &Assessor<'_>,
        record: &'a Record<'_>,
        validation: Validation,
        scanner: &Scanner,
    ) -> Result<Self> {
        if let Some(problem) = validation.errors.first() {
            show.assessment = assess::of_invalid(&problem.error, show.assessment);
        }
        // An older record may hold a kind that was not known then. A format's escapes would hide it from the scan.
        let mut value = json::value_of(&show);
        if scanner.mask_within(&mut value) {
            show = serde_json::from_value(value).map_err(|error| Code::Internal.refuse(error.to_string()))?;
        }
        let mut unread = BTreeMap::new();
        for reply in &show.summary.unread_replies {
            unread
                .insert(reply.attempt_id.clone(), scanner.redact(&String::from_utf8_lossy(&record.file(&reply.file)?)));
        }
        Ok(Self {
            show,
            definition: &record.ledger.definition,
            first_digest: record.ledger.first_digest(),
            validation,
            signed: signatures::of(&record.ledger, assessor.signers()),
            unread,
            moved_on: None,
            verification: None,
        })
    }

    /// Adds what only the repository around a record can tell.
    fn with_surroundings(self, world: &dyn World, record: &Record<'_>) -> Self {
        if record.place.is_record_file() || !record.ledger.definition.asks_for_verdicts() {
            return self;
        }
        let is_known = self.show.assessment.is_clear()
            || self.show.assessment.obstacles.iter().any(|obstacle| obstacle.kind == ObstacleKind::MovedOn);
        let moved_on = if is_known { None } else { drift::moved_on(world, record) };
        let is_approved = self.signed.iter().any(signatures::Signed::approves);
        let verification = if is_approved { verify::of_record(record).transpose() } else { None };
        Self { moved_on, verification, ..self }
    }

    /// With those that this machine knows of, and no commit has yet.
    fn failed_attempts(&self) -> impl Iterator<Item = &FailedAttempt> {
        let recent =
            self.show.status.recent_failures.iter().filter(|failed| !self.show.failed_attempts.contains(failed));
        self.show.failed_attempts.iter().chain(recent)
    }

    /// What else stands in the way, or is to be known: each shortfall, and each obstacle that is no finding of its own.
    fn caveats(&self) -> Vec<String> {
        let Show { summary, assessment, .. } = &self.show;
        let obstacles = display::further_obstacles(summary, assessment).into_iter();
        let obstacles = obstacles
            .filter(|obstacle| obstacle.kind != ObstacleKind::Invalid)
            .map(|obstacle| obstacle.message.clone());
        let shortfalls = summary.shortfalls.iter().map(|shortfall| shortfall.message.clone());
        self.moved_on.iter().cloned().chain(obstacles).chain(shortfalls).collect()
    }

    /// Every finding once, under its heading.
    fn sections(&self) -> Vec<(&'static str, Vec<Finding>)> {
        let mut sections = display::sections(&self.show.summary);
        let listed =
            std::collections::BTreeSet::from_iter(sections.iter().flat_map(|(_, all)| all).map(|finding| &finding.id));
        let rest =
            Vec::from_iter(self.show.summary.findings.iter().filter(|finding| !listed.contains(&finding.id)).cloned());
        if !rest.is_empty() {
            sections.push(("Other closed findings", rest));
        }
        sections
    }

    /// The schedule in rounds, each with its title. A new one starts when a seat is due again.
    fn rounds<'s>(&'s self) -> Vec<(String, Vec<&'s Slot>)> {
        let mut rounds: Vec<Vec<&Slot>> = Vec::new();
        for slot in &self.definition.schedule {
            let goes_with =
                |other: &&Slot| other.duty == slot.duty && (slot.duty.is_some() || other.actor_id != slot.actor_id);
            match rounds.last_mut().filter(|round| round.iter().all(goes_with)) {
                Some(round) => round.push(slot),
                None => rounds.push(vec![slot]),
            }
        }
        let has_between = self.definition.schedule.iter().any(|slot| slot.duty == Some(Duty::Between));
        let titled = |(number, slots): (usize, Vec<&'s Slot>)| {
            let group = slots.first().and_then(|first| first.blind_group.as_ref());
            let is_blind =
                group.is_some() && slots.len() > 1 && slots.iter().all(|slot| slot.blind_group.as_ref() == group);
            let duty = slots.first().and_then(|first| first.duty);
            let how = match number {
                1 if is_blind => ", independently",
                1 => "",
                _ => ", having read the earlier turns",
            };
            let title = match duty {
                Some(Duty::Between) => "Between the parts".into(),
                Some(Duty::Check) => "The check".into(),
                Some(Duty::Answer) => "The answer to the check".into(),
                Some(Duty::Part) | None => format!("Round {}{how}", number - usize::from(has_between && number > 1)),
            };
            (title, slots)
        };
        (1..).zip(rounds).map(titled).collect()
    }

    /// The owner's words, less the line that only repeats the decision.
    fn reasons(&self) -> String {
        let Some(decision) = &self.show.status.decision else { return String::new() };
        let words =
            decision.text.strip_prefix(&format!("Decision: {}", decision.value)).unwrap_or(&decision.text).trim();
        // The headline may be a later decision, by someone else.
        if words.is_empty() || decision.further.is_empty() {
            return words.into();
        }
        format!("The reasons for the first decision, {}: {words}", decision.value)
    }
}

/// A turn's evidence, as labels and values.
fn evidence(turn: &Turn) -> Vec<(&'static str, String)> {
    let listed = |parts: &[String]| Some(parts.join(", ")).filter(|list| !list.is_empty());
    let notes = [
        turn.substitution_reason.as_ref().map(|reason| format!("in place of {} ({reason})", turn.scheduled_actor_id)),
        turn.repaired.then(|| "second try".into()),
        turn.delegated.then(|| "run by the caller's own code".into()),
    ];
    let facts = [
        ("Model", Some(format!("{} ({})", turn.model, turn.model_basis.name()))),
        ("Requested", turn.requested_model.clone().filter(|name| *name != turn.model)),
        ("Runtime", listed(&[turn.transport.clone()].into_iter().chain(turn.cli_version.clone()).collect::<Vec<_>>())),
        (
            "Used",
            listed(
                &display::usage(turn.usage)
                    .into_iter()
                    .chain(turn.duration_ms.map(display::duration))
                    .collect::<Vec<_>>(),
            ),
        ),
        ("Part", turn.part.map(|number| number.to_string())),
        ("Opened", Some(text::some_of(&turn.opened, 20)).filter(|files| !files.is_empty())),
        ("Session", Some(turn.session_id.clone())),
        ("Confined by", turn.confinement.clone()),
        ("Not fully confined", turn.unconfined.clone()),
        ("Credentials", listed(&turn.credential_variables)),
        ("Commit", turn.commit.as_deref().map(|commit| format!("{}, {}", display::short(commit), turn.completed_at))),
        ("Note", listed(&notes.into_iter().flatten().collect::<Vec<_>>())),
    ];
    facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}

fn failure(FailedAttempt { actor_id, round_id, code, duration_ms, .. }: &FailedAttempt) -> String {
    let duration = display::duration(*duration_ms);
    format!("An attempt by {actor_id} at {round_id} failed after {duration}: {}.", display::cause(code))
}

/// A finding's code follows its line from one review to the next.
const AFTER_THE_FIX: &str = "Its line now reads:";

/// Each run of a test: a sentence on it, and what it printed unless an earlier run printed just that.
fn runs(proof: &FindingProof) -> Vec<(String, String)> {
    let first = proof.runs.iter().map(|run| ("When it was reported", run));
    let mut runs = Vec::<(String, String)>::new();
    for (when, run) in first.chain(proof.recheck.iter().map(|run| ("In a later review", run))) {
        let exit = run.exit_code.map(|code| format!(" (exit {code})")).unwrap_or_default();
        let sentence = format!("{when}: {}{exit}", display::run(run));
        let output = display::printed(run);
        if !output.is_empty() && runs.iter().any(|(_, earlier)| *earlier == output) {
            runs.push((format!("{sentence}, and prints what it did before"), String::new()));
        } else {
            runs.push((sentence, output));
        }
    }
    runs
}
