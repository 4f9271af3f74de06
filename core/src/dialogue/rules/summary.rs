//! Adds up a ledger's turns. Nothing is put to a vote: every seat's last word stands.
//!
//! The outcome is stored and replayed, so it is frozen with its edition. What counts today is `review::assess`.

use std::collections::{BTreeMap, BTreeSet};

use super::ledger::Ledger;
use super::state::{CALLER_SUPPLIED, StoredResult};
use crate::agents::model;
use crate::api::ShortfallKind;
use crate::api::ShortfallKind::{
    Absent, AcceptedModel, CallerSupplied, ChangedInRepair, Delegated, Overruled, SameModel, Substitute, Unaccounted,
    Unconfined, UnconfirmedFix, Unfinished, Unpinned, WeakEvidence,
};
use crate::api::{
    FailedAttempt, Finding, FindingStatus, ModelBasis, NotShown, Outcome, Position, Progress, Reviewer, Severity,
    Shortfall, Spent, Summary, Turn, UnreadReply, Usage, Verdict, display,
};
use crate::base::text;
use crate::findings;
use crate::findings::Tally;
use crate::findings::state::{Edition, FindingState, FixedBy, OpenBecause};
use crate::findings::{Unread, verdicts};

fn distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = BTreeSet::new();
    names.into_iter().filter(|name| seen.insert(*name)).collect()
}

fn turns_of<'a>(ledger: &'a Ledger, seat: &'a str) -> impl DoubleEndedIterator<Item = &'a Turn> + Clone {
    ledger.taken().map(|taken| &taken.view).filter(move |turn| turn.scheduled_actor_id == seat)
}

pub fn summarize(ledger: &Ledger) -> Summary {
    let reviewer = |seat| {
        let turns = Vec::from_iter(turns_of(ledger, seat));
        Reviewer {
            actor_id: seat.into(),
            model: turns.last().map(|turn| turn.model.clone()),
            first_verdict: verdicts::first(&turns),
            final_verdict: verdicts::combined(&turns),
            turns: turns.len(),
            rounds: verdicts::rounds(&turns),
            absences: ledger.state.absences.iter().filter(|absence| absence.actor_id == seat).count(),
        }
    };
    let reviewers: Vec<_> = ledger.definition.seats().into_iter().map(reviewer).collect();
    let mut positions = BTreeMap::<Verdict, Vec<String>>::new();
    for reviewer in &reviewers {
        if let Some(verdict) = reviewer.final_verdict {
            positions.entry(verdict).or_default().push(reviewer.actor_id.clone());
        }
    }
    let tally = ledger.findings();
    let overruled = tally.overruled();
    let not_shown = ledger.definition.subject.as_ref().map(|subject| subject.not_shown.clone()).unwrap_or_default();
    let mut shortfalls = unseen_and_unread(ledger, &not_shown, &tally.softened);
    shortfalls.extend(of_findings(&tally, &overruled));
    let Tally { findings, open: open_findings, .. } = tally;
    shortfalls.extend(of_seats(ledger));
    let falls_short = |kinds: &[ShortfallKind]| shortfalls.iter().any(|shortfall| kinds.contains(&shortfall.kind));
    let whole = !falls_short(&[Unfinished, Absent, ChangedInRepair, Unaccounted]);
    let unanimous = |verdict| positions.len() == 1 && positions.contains_key(&verdict);
    let is_grave = if ledger.definition.edition() == Some(Edition::Third) {
        findings.iter().any(Finding::is_open_and_grave)
    } else {
        let is_proved = |finding: &Finding| finding.is_open_and_grave() && finding.is_reproduced();
        open_findings.iter().any(|report| report.severity == Severity::Critical) || findings.iter().any(is_proved)
    };
    // A seat that is overruled counts as one that approves.
    let effective = |seat: &Reviewer| {
        let last = turns_of(ledger, &seat.actor_id).rfind(|turn| turn.verdict.is_some())?;
        let is_overruled = seat.final_verdict == Some(Verdict::Changes) && overruled.contains_key(&last.actor_id);
        if is_overruled { Some(Verdict::Approve) } else { seat.final_verdict }
    };
    let verdicts = BTreeSet::from_iter(reviewers.iter().filter_map(effective));
    let outcome = if !ledger.definition.asks_for_verdicts() {
        None
    } else if is_grave || verdicts.contains(&Verdict::Changes) || is_still_asked(ledger, &overruled) {
        Some(Outcome::Changes)
    } else if whole
        && verdicts == [Verdict::Approve].into()
        && !was_hidden(ledger)
        && ledger.unjudged_parts().is_empty()
    {
        Some(Outcome::Approve)
    } else {
        Some(Outcome::Inconclusive)
    };
    let distinct_models = !falls_short(&[SameModel]);
    let agreed = (outcome == Some(Outcome::Approve) && unanimous(Verdict::Approve))
        || (outcome == Some(Outcome::Changes) && unanimous(Verdict::Changes));
    Summary {
        consensus: whole && distinct_models && agreed && positions.values().flatten().count() > 1,
        distinct_models,
        outcome,
        disagreements: match positions.len() {
            0 | 1 => Vec::new(),
            _ => positions.into_iter().map(|(verdict, actor_ids)| Position { verdict, actor_ids }).collect(),
        },
        shortfalls,
        not_shown,
        coverage: ledger.shown(),
        unread_replies: ledger.state.unread_replies.clone(),
        progress: ledger.definition.follows().map(|follows| progress(&follows.dialogue, &findings)),
        findings: findings::ranked(findings),
        skipped_turns: ledger.skipped_turns,
        open_findings,
        reviewers,
        spent: spent(ledger.taken().map(|taken| &taken.view), &ledger.failed_attempts),
    }
}

/// What `state.json` notes of the summary, once a round is whole.
pub fn stored_result(ledger: &Ledger) -> Option<StoredResult> {
    let is_whole = ledger.definition.group(ledger.entries.len()).start == ledger.entries.len();
    (is_whole && ledger.definition.has_review_rules())
        .then(|| summarize(ledger))
        .map(|Summary { outcome, spent, .. }| StoredResult { outcome, spent })
}

/// Whether anything of the subject that could matter was kept from the reviewers.
fn was_hidden(ledger: &Ledger) -> bool {
    ledger.definition.subject.as_ref().is_some_and(|subject| {
        let is_all = subject.change.as_ref().is_some_and(|change| change.files.iter().all(|file| !file.shown));
        is_all || subject.not_shown.iter().any(|file| !file.asset)
    })
}

/// Whether a reviewer's own last word asks for changes. A substitute cannot take that back for it.
fn is_still_asked(ledger: &Ledger, overruled: &BTreeMap<String, Vec<String>>) -> bool {
    let last = verdicts::by_actor(&Vec::from_iter(ledger.taken().map(|taken| &taken.view)));
    let asks = |(seat, verdict): (&str, Verdict)| verdict == Verdict::Changes && !overruled.contains_key(seat);
    ledger.definition.has_review_rules() && last.into_iter().any(asks)
}

pub fn progress(since: &str, findings: &[Finding]) -> Progress {
    let count = |was_open: bool, status| {
        let had_status = |finding: &&Finding| (finding.earlier_status == Some(FindingStatus::Open)) == was_open;
        findings.iter().filter(had_status).filter(|finding| finding.status == status).count()
    };
    Progress {
        since: since.into(),
        fixed: count(true, FindingStatus::Fixed),
        still_open: count(true, FindingStatus::Open),
        new: count(false, FindingStatus::Open),
        withdrawn: count(true, FindingStatus::Withdrawn),
        dismissed: count(true, FindingStatus::Dismissed) + count(false, FindingStatus::Dismissed),
    }
}

/// Where the outcome rests on something other than what the reviewers said.
fn of_findings(tally: &Tally, overruled: &BTreeMap<String, Vec<String>>) -> Vec<Shortfall> {
    let mut found = Vec::new();
    let mut add = |kind, actor_ids, message| found.push(Shortfall { kind, actor_ids, message });
    let ids = |state: FindingState| {
        let mut ids = Vec::new();
        for (finding, grounds) in tally.findings.iter().zip(&tally.grounds) {
            let matters = finding.severity != Severity::Minor && !finding.seats.is_empty();
            if matters && finding.earlier_status == Some(FindingStatus::Open) && grounds.state == state {
                ids.push(&finding.id);
            }
        }
        (!ids.is_empty()).then(|| text::some_of(&ids, 20))
    };
    if let Some(ids) = ids(FindingState::Open(OpenBecause::Unaccounted)) {
        add(Unaccounted, Vec::new(), format!("still open, since no reviewer said what became of it: {ids}"));
    }
    if let Some(ids) = ids(FindingState::Fixed(FixedBy::EditedLine)) {
        add(UnconfirmedFix, Vec::new(), format!("taken for fixed only because its line has changed: {ids}"));
    }
    for (seat, ids) in overruled {
        let message =
            format!("{seat} asks for changes, but only over what is dismissed or late: {}", text::some_of(ids, 20));
        add(Overruled, vec![seat.clone()], message);
    }
    found
}

fn unseen_and_unread(ledger: &Ledger, not_shown: &[NotShown], softened: &[UnreadReply]) -> Vec<Shortfall> {
    let shortfall =
        |kind, actor: Option<&String>, message| Shortfall { kind, actor_ids: Vec::from_iter(actor.cloned()), message };
    let mut found = Vec::new();
    if !not_shown.is_empty() {
        let files = Vec::from_iter(not_shown.iter().map(display::not_shown));
        found.push(shortfall(
            ShortfallKind::NotShown,
            None,
            format!("no reviewer was shown {}", text::some_of(&files, 20)),
        ));
    }
    for Unread { reply, is_readable, .. } in &ledger.unread {
        let UnreadReply { actor_id, round_id, file, .. } = reply;
        let fate = if *is_readable { "was sent back" } else { "could not be read" };
        let message = format!("a reply by {actor_id} for {round_id} {fate}, and is kept in the record as {file}");
        found.push(if softened.contains(reply) {
            shortfall(
                ChangedInRepair,
                Some(actor_id),
                format!("{message}; it seems to say more than the turn that replaced it"),
            )
        } else {
            shortfall(ShortfallKind::Unread, Some(actor_id), message)
        });
    }
    let warnings = ledger.definition.subject.iter().flat_map(|subject| &subject.warnings);
    found.extend(warnings.map(|warning| shortfall(ShortfallKind::Subject, None, warning.clone())));
    found
}

fn of_seats(ledger: &Ledger) -> Vec<Shortfall> {
    let turns = || ledger.taken().map(|taken| &taken.view);
    let mut found = Vec::new();
    let mut add = |kind, actors: Vec<&str>, message: &dyn Fn(&str) -> String| {
        if !actors.is_empty() {
            found.push(Shortfall {
                kind,
                message: message(&actors.join(", ")),
                actor_ids: actors.into_iter().map(String::from).collect(),
            });
        }
    };
    let actors_where =
        |holds: &dyn Fn(&Turn) -> bool| distinct(turns().filter(|turn| holds(turn)).map(|turn| turn.actor_id.as_str()));

    for seat in ledger.definition.seats() {
        let missed: Vec<_> = ledger.state.absences.iter().filter(|absence| absence.actor_id == seat).collect();
        let rounds = missed.iter().map(|absence| absence.round_id.as_str()).collect::<Vec<_>>().join(", ");
        let reasons = distinct(missed.iter().map(|absence| absence.reason.as_str())).join("; ");
        add(Absent, missed.first().map(|_| seat).into_iter().collect(), &|seat| {
            format!("{seat} was absent from {rounds}: {reasons}")
        });
    }
    let left = ledger.definition.schedule.get(ledger.entries.len()..).unwrap_or_default();
    let waiting = distinct(left.iter().map(|slot| slot.actor_id.as_str()));
    add(Unfinished, waiting, &|seats| {
        format!("unfinished: {} still to come, from {seats}", text::count(left.len(), "turn"))
    });
    let models = distinct(turns().map(|turn| turn.model.as_str()));
    let family = |name: &str| {
        let first_spelling = models.iter().find(|earlier| ledger.definition.is_one_model(earlier, name));
        model::family(first_spelling.unwrap_or(&name))
    };
    let families: Vec<_> = turns().map(|turn| (family(&turn.model), turn.scheduled_actor_id.as_str())).collect();
    for family in distinct(families.iter().map(|(family, _)| family.as_str())) {
        let sharing = distinct(families.iter().filter(|(other, _)| other == family).map(|(_, seat)| *seat));
        if sharing.len() > 1 {
            add(SameModel, sharing, &|seats| format!("one model, {family}, sat in more than one seat: {seats}"));
        }
    }
    for turn in turns() {
        if let Some(reason) = &turn.substitution_reason {
            let seat = &turn.scheduled_actor_id;
            let round = &turn.round_id;
            add(Substitute, vec![&turn.actor_id], &|spare| format!("{spare} stood in for {seat} in {round}: {reason}"));
        }
    }
    for name in distinct(turns().flat_map(|turn| &turn.accepted_models).map(String::as_str)) {
        add(AcceptedModel, actors_where(&|turn| turn.accepted_models.iter().any(|other| other == name)), &|seats| {
            format!("{seats}: {name} answered, and only the owner's word makes it the model that was asked for")
        });
    }
    let supplied = actors_where(&|turn| turn.completed_via == CALLER_SUPPLIED);
    add(CallerSupplied, supplied, &|seats| format!("a turn was handed in, not launched, for {seats}"));
    add(Delegated, actors_where(&|turn| turn.delegated), &|seats| {
        format!("{seats}: the caller's own code ran the process and passed on its output")
    });
    // The other shortfalls already say as much of a delegated turn and of a fake.
    let cause_of =
        |turn: &'_ Turn| turn.unconfined.clone().filter(|_| !turn.delegated && turn.model_basis != ModelBasis::Fake);
    for cause in std::collections::BTreeSet::from_iter(turns().filter_map(cause_of)) {
        add(Unconfined, actors_where(&|turn| cause_of(turn).as_ref() == Some(&cause)), &|seats| {
            format!("{seats}: not fully confined: {cause}")
        });
    }
    for (basis, weakness) in [
        (ModelBasis::Fake, "a scripted fake answered, not a model"),
        (ModelBasis::Requested, "the records show only which model was requested"),
        (ModelBasis::Attested, "only a verifier command attests the model"),
    ] {
        add(WeakEvidence, actors_where(&|turn| turn.model_basis == basis), &|seats| format!("{seats}: {weakness}"));
    }
    add(Unpinned, actors_where(&|turn| !turn.pinned), &|seats| {
        format!("{seats}: no model was pinned, so any would have been accepted")
    });
    found
}

pub fn spent<'a>(turns: impl Iterator<Item = &'a Turn>, failed: &[FailedAttempt]) -> Spent {
    let turns =
        turns.map(|turn| (turn.usage, turn.started_ms.unwrap_or_default(), turn.duration_ms.unwrap_or_default()));
    let mut launches: Vec<(Usage, u64, u64)> =
        turns.chain(failed.iter().map(|attempt| (attempt.usage, attempt.started_ms, attempt.duration_ms))).collect();
    launches.sort_by_key(|(_, started, _)| *started);
    let mut spent = Spent { failed_attempts: failed.len(), ..Spent::default() };
    let mut counted_until = 0;
    for (usage, started, duration) in launches {
        // Seats that ran side by side count once.
        let ended = started.saturating_add(duration);
        spent.add(usage, ended.saturating_sub(started.max(counted_until)));
        counted_until = counted_until.max(ended);
    }
    spent
}
