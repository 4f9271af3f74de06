//! Goes through the cases, within the budget. What an earlier run has paid for is read back.

use super::blind::Panel;
use super::catching::{self, Truth};
use super::history::Candidate;
use super::kept::Kept;
use super::mining::Bug;
use super::restoring;
use super::trees::FixTrees;
use crate::api::{CaseKind, Event, Limits, QuietChange, SeatsWord, Spent, Trial, TrialCase, display};
use crate::base::refusal::{Code, Refusal, Result};
use crate::review::proofs::bench::Bench;
use crate::turn::budget::Budget;

pub struct Sitting<'a> {
    pub panel: &'a Panel<'a>,
    /// Its tree is today's, that of `head`.
    pub bench: &'a Bench<'a>,
    pub kept: &'a Kept<'a>,
    pub head: &'a str,
    pub limits: Limits,
}

#[derive(Clone, Copy)]
enum Case<'c> {
    Bug(&'c Bug),
    Quiet(&'c Candidate),
}

impl Case<'_> {
    fn commit(&self) -> &Candidate {
        match self {
            Self::Bug(bug) => &bug.fix,
            Self::Quiet(change) => change,
        }
    }
}

/// A quiet change after every two bugs, so that a trial which stops early has some of each.
fn interleaved<'c>(bugs: &'c [Bug], quiet: &'c [Candidate]) -> Vec<Case<'c>> {
    let mut quiet = quiet.iter().map(Case::Quiet);
    let mut cases = Vec::new();
    for pair in bugs.chunks(2) {
        cases.extend(pair.iter().map(Case::Bug));
        cases.extend(quiet.next());
    }
    cases
}

/// Whether it is about this one change, which no review could take.
fn is_of_the_case(refusal: &Refusal) -> bool {
    [Code::InvalidSubject, Code::SecretFound, Code::TooLarge].into_iter().any(|code| refusal.is(code))
}

impl Sitting<'_> {
    /// Gives the trial with its cases, and no score yet.
    pub fn hold(&self, bugs: &[Bug], quiet: &[Candidate], dry_run: bool) -> Result<Trial> {
        let mut trial = Trial { ok: true, dry_run, ..Trial::default() };
        let cases = interleaved(bugs, quiet);
        for (number, &case) in (1..).zip(&cases) {
            let Candidate { id, subject, day, .. } = case.commit().clone();
            let (ends, tokens) = match self.plan(case) {
                Err(refusal) if is_of_the_case(&refusal) => {
                    trial.warnings.push(format!("{} is left out: {}", display::short(&id), refusal.message));
                    continue;
                }
                planned => planned?,
            };
            trial.expected_tokens += tokens;
            let mut said = Vec::new();
            if !dry_run {
                let message = format!("case {number} of {}: {subject}", cases.len());
                self.bench.world.report(&Event::Trying { message });
                said = match self.said(case, &ends, &mut trial) {
                    Err(refusal) if refusal.is(Code::SecretFound) => {
                        trial.warnings.push(format!("{} is left out: {}", display::short(&id), refusal.message));
                        continue;
                    }
                    said => said?,
                };
            }
            match case {
                Case::Bug(Bug { kind, introduced, .. }) => {
                    let introduced = introduced.clone();
                    trial.cases.push(TrialCase { kind: *kind, introduced, fix: id, subject, fixed_on: day, said });
                }
                Case::Quiet(_) => trial.quiet.push(QuietChange { commit: id, subject, said }),
            }
        }
        Ok(trial)
    }

    /// The commits that the seats review between, and the tokens of their prompts.
    fn plan(&self, case: Case<'_>) -> Result<([String; 2], u64)> {
        let Bench { world, git, tree: today, .. } = self.bench;
        let ends = match case {
            Case::Quiet(change) => [change.parent.clone(), change.id.clone()],
            Case::Bug(Bug { kind: CaseKind::Introduced, introduced, .. }) => {
                [format!("{introduced}^"), introduced.clone()]
            }
            Case::Bug(Bug { kind: CaseKind::Restored, fix, .. }) => {
                restoring::commits(*world, git, &FixTrees::read(*world, git, fix)?, today)?
            }
        };
        let tokens = self.panel.expected_tokens(&self.review_name(case), &ends)?;
        Ok((ends, tokens))
    }

    fn result_name(&self, case: Case<'_>) -> String {
        self.panel.name(&match case {
            Case::Bug(bug) => format!("{} {} {:?}", bug.fix.id, bug.introduced, bug.kind),
            Case::Quiet(change) => change.id.clone(),
        })
    }

    /// A restored case is made of today's tree, so its review cannot be carried on from another day's.
    fn review_name(&self, case: Case<'_>) -> String {
        match case {
            Case::Bug(Bug { kind: CaseKind::Restored, .. }) => self.panel.name(&(self.result_name(case) + self.head)),
            _ => self.result_name(case),
        }
    }

    /// Empty if the budget does not reach this case, or a seat has failed on it in two runs.
    fn said(&self, case: Case<'_>, ends: &[String; 2], trial: &mut Trial) -> Result<Vec<SeatsWord>> {
        let name = self.review_name(case);
        let had_stopped = self.panel.spent_on(&name)?.is_some();
        let said = match self.kept.read::<Vec<SeatsWord>>(&self.result_name(case)) {
            Some(said) => said,
            None if !trial.ok => Vec::new(),
            None => match self.review(case, ends, &trial.spent) {
                Err(refusal) if refusal.is(Code::LimitReached) => {
                    trial.ok = false;
                    trial.warnings.push("the budget ran out, and the cases that are not reviewed do not count".into());
                    Vec::new()
                }
                // An outage stops a trial. But a seat may never manage this one case, as when it is too long for the model.
                Err(refusal)
                    if had_stopped && (refusal.is(Code::RuntimeFailed) || refusal.is(Code::RuntimeTimeout)) =>
                {
                    let id = display::short(&case.commit().id);
                    trial.warnings.push(format!("{id} has failed again, and does not count: {}", refusal.message));
                    trial.spent.add_all(&self.panel.spent_on(&name)?.unwrap_or_default());
                    Vec::new()
                }
                said => said.map_err(|refusal| {
                    refusal.and_hint("What is paid for is kept. To carry on, repeat the command.")
                })?,
            },
        };
        for word in &said {
            trial.spent.add_all(&word.spent);
        }
        Ok(said)
    }

    fn review(&self, case: Case<'_>, ends: &[String; 2], spent: &Spent) -> Result<Vec<SeatsWord>> {
        Budget { limits: &self.limits, is_frozen: false }.allowance(spent)?;
        let name = self.review_name(case);
        let record = self.panel.review(&name, ends, self.limits.left_after(spent))?;
        let mut truth = None;
        if let Case::Bug(bug) = case {
            let trees = FixTrees::read(self.bench.world, &self.bench.git, &bug.fix)?;
            let [_, head] = ends;
            truth = Some(Truth::of(self.bench, &trees, trees.at(head)?)?);
        }
        let said = catching::words(&record.ledger, self.panel.seats(), truth.as_ref())?;
        self.kept.write(&self.result_name(case), &said)?;
        self.kept.forget_reviews(&name)?;
        Ok(said)
    }
}
