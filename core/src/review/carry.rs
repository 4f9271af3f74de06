//! The findings that a new review starts with: earlier reviews', and other tools'.

use crate::dialogue::rules::layout::{self, CHANGE};
use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::assess::findings::{Judged, State, judge};
use super::assess::{self, Case, Relation, Review};
use super::coverage::earlier::Basis;
use super::follow::holders::Seats;
use super::follow::{Inheritance, Parent, earlier};
use super::proofs::recheck;
use super::related::files::Files;
use super::related::{self, Found, Shelf, trust};
use super::sarif::touched::Touched;
use super::subject::Gathered;
use super::subject::source::Source;
use super::{follow, panel, sarif};
use crate::api::{Report, ReviewRequest};
use crate::base::ignore::Ignored;
use crate::base::paths;
use crate::base::refusal::{Refusal, Result};
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::place::Place;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::Proofs;
use crate::findings::tracking::{Inherited, Tracking};
use crate::findings::{as_report, point};

/// Gives the keys that the definition gains, and the review that it follows.
pub fn take_over(
    shelf: &Shelf<'_>,
    scanner: &Scanner,
    request: &ReviewRequest,
    gathered: &mut Gathered,
    namesakes: &[String],
    seats: &Seats,
    proof_settings: &dyn Fn() -> Result<Proofs>,
) -> Result<(Value, Option<Basis>)> {
    let world = shelf.world;
    let git = shelf.repository.home();
    let source = Source::of_gathered(world, git, gathered, scanner);
    let find = |label: &String| Record::named(world, &shelf.repository, label).or_else(|_| Record::find(world, label));
    let after = request.after.as_ref().map(find).transpose()?;
    let way_out = |refusal: Refusal| {
        refusal.within("cannot carry findings forward").and_hint("To start without them, add: --fresh")
    };
    let mut tracking = Tracking::default();
    let mut basis = None;
    if !request.fresh {
        // A hook gives all the plans of a session one name.
        let is_named = request.asked_by.is_some() && request.name.is_some() && !request.unless_reviewed;
        let heir = Heir { shelf, gathered, source: &source, seats, scanner };
        (tracking, basis) = heir.inherit(after, namesakes, is_named).map_err(way_out)?;
    }

    let has = |path: &str| matches!(source.reviewed(path), Ok(Some(_)));
    let ignored = (!request.imports.is_empty()).then(|| Ignored::of(world, &shelf.repository)).transpose()?;
    let ignores = |path: &str| ignored.as_ref().is_some_and(|ignored| ignored.covers(path));
    let project = sarif::Project { root: shelf.repository.root.as_deref(), has: &has, ignores: &ignores };
    let mut results = sarif::read(world, &request.imports, &project, scanner)?;
    let is_needed = !results.found.is_empty() || tracking.inherited.iter().any(|inherited| inherited.finding.elsewhere);
    let touched = is_needed.then(|| Touched::of(gathered));
    for mut found in std::mem::take(&mut results.found) {
        let report = &mut found.imported.finding;
        source.place(report)?.apply(report);
        // What is still absolute is a path of the machine that ran the tool.
        report.file =
            report.file.take().map(|path| if path.starts_with('/') { paths::name(&path).into() } else { path });
        found.imported.finding.elsewhere = touched.as_ref().is_some_and(|touched| touched.leaves_out(&found));
        tracking.imported.push(found.imported);
    }
    for inherited in &mut tracking.inherited {
        let finding = &mut inherited.finding;
        finding.elsewhere =
            finding.elsewhere && touched.as_ref().is_some_and(|touched| touched.is_elsewhere(&as_report(finding)));
        inherited.was_scanned_again = was_scanned_again(inherited, &results);
    }
    drop(source);
    gathered.subject.warnings.extend(results.warnings);
    if let Some(follows) = &tracking.follows {
        gathered.note_blocks(&follows.diff);
    }

    let asked = request.prove == Some(true);
    let has_proofs = asked || tracking.inherited.iter().any(|earlier| earlier.finding.proof.is_some());
    let proofs = has_proofs.then(proof_settings).transpose()?.map(|proofs| Proofs { asked, ..proofs });
    let bounds = proofs.as_ref().map(|proofs| &proofs.bounds).filter(|_| !request.dry_run);
    recheck::inherited(world, git, gathered, &mut tracking.inherited, bounds)?;
    let tracking = (tracking != Tracking::default()).then_some(tracking);
    Ok((panel::compact(json!({ "proofs": proofs, "tracking": tracking })), basis))
}

fn was_scanned_again(Inherited { finding, .. }: &Inherited, results: &sarif::Results) -> bool {
    let own = as_report(finding);
    let is_it = |report: &Report| {
        report.file == own.file
            && (point::is_same_wording(report, &own) || (report.rule.is_some() && report.rule == own.rule))
    };
    !finding.imported_from.is_empty()
        && finding.imported_from.iter().all(|tool| results.finished.contains(tool))
        && !results.suppressed.iter().any(is_it)
}

/// The review that is about to begin.
struct Heir<'a> {
    shelf: &'a Shelf<'a>,
    gathered: &'a Gathered,
    source: &'a Source<'a>,
    seats: &'a Seats,
    scanner: &'a Scanner,
}

impl Heir<'_> {
    /// `is_named` says that the caller chose the name for this very work.
    fn inherit(
        &self,
        after: Option<Record<'_>>,
        namesakes: &[String],
        is_named: bool,
    ) -> Result<(Tracking, Option<Basis>)> {
        let Self { shelf, gathered, .. } = *self;
        let mut version = earlier::version_of(shelf.world, gathered);
        let mut found = Found::default();
        let mut cards = Vec::new();
        if let Some(record) = &after {
            version.digests.push(record.ledger.digest.clone());
            found.reviews.push(related::review_of(shelf.world, record, Relation::Earlier)?);
        } else {
            cards = earlier::same_work(shelf, gathered, namesakes)?;
            if !is_named {
                cards = earlier::with_like_text(shelf, gathered, cards)?;
            }
        }
        shelf.complete(&mut found, &[version], cards.clone())?;
        if found.reviews.is_empty() && found.damaged.is_empty() {
            return Ok((Tracking::default(), None));
        }
        let signers = trust::of_default_branch(shelf.world, &shelf.repository);
        let case = found.into_case(Some(&Files::of(self.source)), &signers)?;
        let judged = judge(&case);
        let parents = match after {
            Some(record) => vec![Parent { record, is_last: true }],
            None => self.parents(&case, &judged, &cards.iter().map(|card| &card.branch.commit).collect())?,
        };
        let Inheritance { tracking, untold } =
            follow::inherit(&parents, &judged, self.source, self.seats, self.scanner)?;
        let followed = parents.first().zip(tracking.follows.as_ref()).filter(|_| gathered.subject.change.is_some());
        let Some((Parent { record, .. }, follows)) = followed else { return Ok((tracking, None)) };
        let is_own = case.reviews.iter().any(|review| review.tip == record.tip && review.is_own);
        let has_parts = record.ledger.definition.coverage.is_some();
        let basis = Basis {
            name: record.place.label.clone(),
            ledger: record.ledger.clone(),
            diff: if has_parts { record.file(&layout::subject(CHANGE))? } else { Vec::new() },
            is_trusted: is_own || !case.signed_decisions(&record.ledger).is_empty(),
            since: follows.diff.clone(),
            untold,
        };
        Ok((tracking, Some(basis)))
    }

    /// The last reviews of the work, and then each other one that leaves a finding open.
    fn parents(&self, case: &Case<'_>, judged: &[Judged<'_>], tips: &BTreeSet<&String>) -> Result<Vec<Parent<'_>>> {
        let set_aside = assess::set_aside(case);
        if let Some(damaged) =
            case.damaged.iter().find(|damaged| tips.contains(&damaged.tip) && !set_aside.contains(&damaged.tip))
        {
            let report = Place::named(self.shelf.repository.clone(), &damaged.name).command("validate");
            let refusal = damaged.problem.clone().within(format_args!("the record {} is invalid", damaged.name));
            return Err(refusal.and_hint(format_args!("For the full report: {report}")));
        }
        let last = earlier::last_ones(&case.reviews, tips, self.gathered);
        let leaves_open = |review: &Review| {
            let is_left = |one: &Judged<'_>| matches!(&one.state, State::Open { left, .. } if !left.is_empty());
            judged.iter().any(|one| one.review.tip == review.tip && one.is_heeded() && is_left(one))
        };
        let is_last = |review: &Review| last.iter().any(|known| known.tip == review.tip);
        let is_of_a_change = self.gathered.subject.change.is_some();
        let others = case
            .reviews
            .iter()
            .filter(|review| !is_last(review) && (is_of_a_change || tips.contains(&review.tip)) && leaves_open(review));
        let parent = |review: &Review| Parent { record: self.shelf.record_of(review), is_last: is_last(review) };
        Ok(last.iter().copied().chain(others).map(parent).collect())
    }
}
