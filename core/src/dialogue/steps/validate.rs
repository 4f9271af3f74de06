//! Checks a dialogue as someone who trusts none of it.

use super::seat;
use crate::api::{CommitSignature, DecisionSignature, Phase, Problem, SubjectState, Validation, WorkingFile};
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::{paths, text};
use crate::dialogue::history::folder::Folder;
use crate::dialogue::history::place::Place;
use crate::dialogue::history::record::Record;
use crate::dialogue::history::{anchor, replay};
use crate::dialogue::rules::definition::Definition;
use crate::dialogue::rules::layout::STATE;
use crate::dialogue::rules::ledger::Ledger;
use crate::dialogue::rules::signature::Signers;
use crate::dialogue::rules::state::CALLER_SUPPLIED;
use crate::dialogue::rules::{ledger, signature, summary};
use crate::world::{DirtyPath, SignatureState, World};

#[derive(Default)]
pub struct Inspection {
    pub tip: Option<String>,
    /// As much as could be rebuilt.
    pub ledger: Option<Ledger>,
    pub problems: Vec<Problem>,
    pub warnings: Vec<String>,
    pub signatures: Vec<CommitSignature>,
}

impl Inspection {
    pub fn add(&mut self, error: Refusal, commit: Option<&String>) {
        let error = commit.iter().fold(error, |error, commit| error.within(format_args!("commit {commit}")));
        self.problems.push(Problem { error, commit: commit.cloned() });
    }

    /// Replays the history, and verifies the commits that are signed.
    pub fn of_history(world: &dyn World, place: &Place) -> Result<Self> {
        let mut inspection = Self { tip: place.tip(world)?, ..Self::default() };
        let replayed = inspection.tip.as_ref().map(|tip| replay::replay_closely(world, place, tip)).transpose()?;
        let Some(replayed) = replayed.filter(|found| found.ledger.is_some() || !found.problems.is_empty()) else {
            inspection.add(replay::not_committed(place), None);
            return Ok(inspection);
        };
        inspection.ledger = replayed.ledger;
        inspection.problems = replayed.problems;
        if replayed.signed_commits.is_empty() {
            return Ok(inspection);
        }
        let signatures =
            world.signatures(place.git(), &replayed.signed_commits).doing("check the commits' signatures")?;
        for (commit, signature) in replayed.signed_commits.into_iter().zip(signatures) {
            let state = match signature.state {
                SignatureState::Trusted => "trusted",
                SignatureState::Untrusted => "untrusted",
                SignatureState::Unchecked => "unchecked",
                SignatureState::Bad => {
                    inspection.add(Code::BadSignature.refuse("its signature does not verify"), Some(&commit));
                    "bad"
                }
            };
            inspection.signatures.push(CommitSignature { commit, state: state.into(), signer: signature.signer });
        }
        Ok(inspection)
    }

    /// Requires that Git shows no change in a folder, but for a claim or its release.
    pub fn check_clean(&mut self, folder: &Folder<'_>, place: &Place, dirty: &[DirtyPath]) {
        let state = self.ledger.as_mut().filter(|_| !dirty.is_empty()).map(|ledger| folder.check_state(ledger));
        let is_transient = |path: &str| {
            path == place.path(STATE) && matches!(&state, Some(Ok(state)) if state.status != Phase::Blocked)
        };
        let (transient, changed): (Vec<_>, Vec<_>) =
            dirty.iter().map(|file| file.path.as_str()).partition(|path| is_transient(path));
        if !transient.is_empty() {
            self.warnings.push(format!("{STATE} has an uncommitted claim or release; the record itself is committed"));
        }
        if let Some(first) = changed.first() {
            let others = if changed.len() > 1 { format!(" and {} more", changed.len() - 1) } else { String::new() };
            self.add(Code::Uncommitted.refuse(format!("the dialogue has uncommitted changes: {first}{others}")), None);
        }
    }

    /// Gives the decision that counts, and its signature. With `signers`, that is the last one by any of them.
    fn check_signer(
        &mut self,
        ledger: &Ledger,
        signers: Option<&Signers>,
    ) -> (Option<String>, Option<DecisionSignature>) {
        self.warnings.extend(signers.iter().flat_map(|signers| signers.warnings.clone()));
        match signers.map(|signers| signature::vouch(ledger, signers)) {
            Some(Ok((decided, signature))) => return (Some(decided.value.clone()), Some(signature)),
            Some(Err(refusal)) => self.add(refusal, ledger.decision_commit.as_ref()),
            None => {}
        }
        let first = ledger.decided.first().map(|decided| decided.value.clone());
        for later in ledger.state.further_decisions.iter().filter(|later| Some(&later.decision) != first.as_ref()) {
            self.warnings.push(format!("{} has since decided {}, and signed that", later.by, later.decision));
        }
        (first, signature::describe(ledger))
    }

    fn check_subject(&mut self, Drift { files, outside, warning }: Drift) -> (Vec<WorkingFile>, Vec<String>) {
        self.warnings.extend(warning);
        if !outside.is_empty() {
            self.warnings
                .push(format!("changed outside the review, and not seen by it: {}", text::some_of(&outside, 20)));
        }
        for WorkingFile { path, state } in files.iter().filter(|file| file.state != SubjectState::Same) {
            let problem = if *state == SubjectState::Missing {
                "is missing from the working tree"
            } else {
                "is no longer what was reviewed"
            };
            self.add(Code::SubjectChanged.refuse(format!("{path} {problem}")), None);
        }
        (files, outside)
    }

    /// Requires that every turn was launched by a runner, and not handed in.
    pub fn check_launched(&mut self) {
        let turns: Vec<_> = self
            .ledger
            .iter()
            .flat_map(Ledger::taken)
            .filter(|taken| taken.record.completed_via == CALLER_SUPPLIED)
            .cloned()
            .collect();
        for turn in turns {
            let message =
                format!("turn {} was completed via {CALLER_SUPPLIED}, not runner-launch", turn.record.round_id);
            self.add(Code::CallerSupplied.refuse(message), turn.view.commit.as_ref());
        }
    }
}

pub fn dirty_files(world: &dyn World, place: &Place) -> Result<Vec<DirtyPath>> {
    world.dirty(place.git(), &[paths::tidy(&place.prefix)]).doing("compare the working files with Git")
}

/// Checks what the definition says of things outside the dialogue. Gives a warning, if one is due.
pub fn check_surroundings(world: &dyn World, ledger: &Ledger, base: &str) -> Result<Option<String>> {
    seat::check_hermes_homes(world, &ledger.definition, base)?;
    let anchored = anchor::check(world, &ledger.definition, base)?.filter(|anchored| !anchored.in_ledger);
    Ok(anchored.map(|_| {
        "the continuation's artifact is a plain file, so no ledger confirms its protocol_id and round_id".into()
    }))
}

/// How a working tree differs from what was reviewed.
#[derive(Default)]
pub struct Drift {
    /// Each file of the subject, or each that a change touches.
    pub files: Vec<WorkingFile>,
    /// The files that differ from the change's base, and were no part of it.
    pub outside: Vec<String>,
    /// What could not be compared.
    pub warning: Option<String>,
}

pub type Comparison<'a> = &'a dyn Fn(&Place, &Definition) -> Result<Drift>;

/// What a reader asks for beyond the record's own rules.
#[derive(Default)]
pub struct Demands<'w> {
    pub served: bool,
    pub signers: Option<&'w Signers>,
    /// Present if a working tree must still hold the subject.
    pub subject: Option<Comparison<'w>>,
}

/// Gives the record too, if it is valid. Its assessment is left to the caller.
pub fn validate<'w>(
    world: &'w dyn World,
    place: Place,
    demands: &Demands<'_>,
) -> Result<(Validation, Option<Record<'w>>)> {
    let mut decision = None;
    let mut decision_signature = None;
    let mut subject = None;
    let mut uncovered = Vec::new();
    let mut inspection = Inspection::of_history(world, &place)?;
    if let Some(mut ledger) = inspection.ledger.clone().filter(|_| inspection.problems.is_empty()) {
        if let Some(folder) = place.folder.as_ref().map(|root| Folder::at(world, root)) {
            // Git can be told to overlook a file, so its word alone is not enough.
            match folder.check_files(&ledger).and_then(|()| folder.check_state(&mut ledger)) {
                Ok(_) => inspection.check_clean(&folder, &place, &dirty_files(world, &place)?),
                Err(refusal) => inspection.add(refusal.within("in the working tree"), None),
            }
        }
        let continues = ledger.definition.continuation.is_some() || ledger.definition.continues.is_some();
        let surroundings = if place.is_record_file() {
            Ok(continues
                .then(|| "it continues a dialogue that this file does not hold, so that link is unchecked".into()))
        } else {
            check_surroundings(world, &ledger, place.base())
        };
        match surroundings {
            Ok(warning) => inspection.warnings.extend(warning),
            Err(refusal) => inspection.add(refusal, ledger.init_commit.as_ref()),
        }
        inspection.check_launched();
        for taken in ledger.taken().filter(|_| demands.served) {
            ledger::check_served(&taken.view)
                .unwrap_or_else(|refusal| inspection.add(refusal, taken.view.commit.as_ref()));
        }
        (decision, decision_signature) = inspection.check_signer(&ledger, demands.signers);
        if let Some(tip) = inspection.tip.as_ref().filter(|_| ledger.signer.is_some()) {
            uncovered = beside_the_record(world, &place, tip, &ledger)?;
            inspection.warnings.extend(uncovered.iter().map(|extra| format!("the signature does not cover {extra}")));
        }
        if let Some(compare) = demands.subject {
            subject = Some(inspection.check_subject(compare(&place, &ledger.definition)?));
        }
    }
    if let Some(divergence) = place.divergence.clone() {
        inspection.add(divergence, None);
    }
    let Inspection { tip, ledger, problems, mut warnings, signatures } = inspection;
    let (subject, outside_subject) = subject.unzip();
    let valid = ledger.as_ref().filter(|_| problems.is_empty());
    warnings.extend(ledger.iter().flat_map(|ledger| ledger.warnings.clone()));
    let validation = Validation {
        ok: valid.is_some(),
        dialogue: place.label.clone(),
        commit: tip.clone(),
        status: valid.map_or(Phase::Blocked, Ledger::phase),
        turns_done: ledger.as_ref().map_or(0, |ledger| ledger.entries.len()),
        turns_total: ledger.as_ref().map_or(0, |ledger| ledger.definition.schedule.len()),
        decision: decision.filter(|_| valid.is_some()),
        assessment: None,
        summary: valid.map(summary::summarize),
        errors: problems,
        warnings,
        uncovered,
        decision_signature,
        subject,
        outside_subject: outside_subject.unwrap_or_default(),
        signatures,
    };
    let record = tip.zip(ledger).filter(|_| validation.ok).map(|(tip, ledger)| Record { world, place, tip, ledger });
    Ok((validation, record))
}

/// What a reader could take for part of a record. A folder shares its branch with other work, so only its own commits count.
fn beside_the_record(world: &dyn World, place: &Place, tip: &str, ledger: &Ledger) -> Result<Vec<String>> {
    let mut extras = ledger.extras.clone();
    if place.name.is_none() {
        return Ok(extras);
    }
    let commits = Vec::from_iter(ledger.commits.iter().map(|(id, _)| id.clone()));
    let parents = Vec::from_iter(commits.iter().map(|id| format!("{id}^")));
    let parents = world.objects(place.git(), &parents, 0).doing("read the history")?;
    let found = parents.into_iter().map(|parent| parent.map(|parent| parent.id)).chain([Some(tip.into())]);
    let expected = [None].into_iter().chain(commits.into_iter().map(Some));
    let strangers = found.zip(expected).filter(|(found, expected)| found != expected).filter_map(|(found, _)| found);
    let before = extras.len();
    extras.extend(strangers.map(|commit| format!("the commit {commit}, which is no part of the protocol")));
    if extras.len() > before {
        let is_own = |path: &String| ledger.commits.iter().any(|(_, files)| files.contains(path));
        let files = world.tree(place.git(), tip).doing("list the record")?.into_iter().map(|file| file.path);
        let others = Vec::from_iter(files.filter(|path| !is_own(path)));
        if !others.is_empty() {
            extras.push(format!("these files: {}", text::some_of(&others, 20)));
        }
    }
    Ok(extras)
}
