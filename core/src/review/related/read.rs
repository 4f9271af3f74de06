//! Reads one record, with what only this clone knows of it.

use super::{Found, Shelf, unseen};
use crate::api::Report;
use crate::base::refusal::{Code, Result};
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::catalog::{self, Card};
use crate::dialogue::history::journal::{Journal, Kept};
use crate::dialogue::history::made_here::MadeHere;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::ledger::Ledger;
use crate::dialogue::steps::validate::Inspection;
use crate::findings::Tally;
use crate::findings::reply::glimpse;
use crate::review::assess::{Damaged, Relation, Review};
use crate::world::World;

impl Found {
    pub fn read(&mut self, shelf: &Shelf<'_>, card: &Card, relation: Relation) -> Result<()> {
        let place = card.place(&shelf.repository);
        let tip = card.branch.commit.clone();
        let mut inspection = Inspection::of_history(shelf.world, &place)?;
        if relation == Relation::Exact {
            inspection.check_launched();
        }
        let buried = card.is_buried().then(|| Code::InvalidHistory.refuse("other commits were put on top of it"));
        let problem = inspection.problems.into_iter().next().map(|problem| problem.error).or(buried);
        match (problem, inspection.ledger) {
            (None, Some(ledger)) => {
                self.reviews.push(review_of(
                    shelf.world,
                    &Record { world: shelf.world, place, tip, ledger },
                    relation,
                )?);
            }
            (problem, ledger) => {
                let problem = problem.unwrap_or_else(|| Code::Uncommitted.refuse("it is empty"));
                let state = catalog::states(shelf.world, &shelf.repository, &[&tip])?.pop().flatten();
                self.damaged.push(Damaged {
                    name: card.name.clone(),
                    change: card.outline.change().cloned(),
                    claimed_digest: state.map(|state| state.definition_digest),
                    is_buried: card.is_buried(),
                    tip,
                    relation,
                    problem,
                    ledger,
                });
            }
        }
        Ok(())
    }
}

/// `world` is the real one, also where the record is read from a file.
pub fn review_of(world: &dyn World, record: &Record<'_>, relation: Relation) -> Result<Review> {
    let ledger = &record.ledger;
    let made_here = MadeHere::of(world, &record.place, ledger)?;
    let own_rulings =
        ledger.ruled.iter().map(|ruled| ruled.digest.clone()).filter(|digest| made_here.has_ruling(digest));
    let with_kept = with_kept_turns(record)?;
    Ok(Review {
        name: record.place.label.clone(),
        tip: record.tip.clone(),
        relation,
        has_spoken: with_kept.is_some()
            || ledger.taken().next().is_some()
            || !ledger.unread.is_empty()
            || !ledger.ruled.is_empty(),
        tally: with_kept.unwrap_or_else(|| ledger.findings()),
        is_own: made_here.has_review(ledger),
        own_rulings: own_rulings.collect(),
        unseen: if relation == Relation::Exact { unseen::files(world, record)? } else { Vec::new() },
        on_other_code: Default::default(),
        undone: Default::default(),
        ledger: ledger.clone(),
    })
}

/// A review that has stopped may have been paid for a reply that waits for the rest of its round.
fn with_kept_turns(record: &Record<'_>) -> Result<Option<Tally>> {
    let ledger: &Ledger = &record.ledger;
    if ledger.due().is_empty() || record.place.is_record_file() || !ledger.definition.has_review_rules() {
        return Ok(None);
    }
    let mut journal = Journal::load(record.world, &record.place)?;
    journal.catch_up(ledger);
    let mut turns = Vec::new();
    let mut unread = Vec::new();
    let mut note = |attempt: &str, round: &str, actor: &str, text: &str| {
        let reports = glimpse::of_reply(text).findings.into_iter();
        let reports = reports.map(|report| Report { unread: true, id: None, ..report.by(round, actor) });
        unread.push((attempt.to_owned(), Vec::from_iter(reports)));
    };
    for kept in journal.kept.iter().filter_map(Kept::turn) {
        let index = ledger.definition.schedule.iter().position(|slot| slot.round_id == kept.record.round_id);
        let text = kept.text.to_vec();
        let examined = ledger.examine(index.unwrap_or_default(), kept.record.clone(), &text, &kept.evidence.to_vec());
        match examined {
            Ok((taken, faults)) if faults.is_empty() && !kept.held => turns.push(taken.view),
            // It may hold a credential.
            _ => {
                let redacted = Scanner::new(record.world, []).redact(&String::from_utf8_lossy(&text));
                note("kept", &kept.record.round_id, &kept.record.selection.actor_id, &redacted);
            }
        }
    }
    for attempt in &journal.attempts {
        let is_replaced =
            journal.kept.iter().any(|kept| kept.round_id() == attempt.record.round_id && kept.turn().is_some());
        if let Some(reply) = attempt.unread.as_ref().filter(|_| !is_replaced) {
            note(&attempt.record.id, &attempt.record.round_id, &attempt.record.actor_id, &reply.text);
        }
    }
    unread.retain(|(_, reports)| !reports.is_empty());
    Ok((!turns.is_empty() || !unread.is_empty()).then(|| ledger.findings_with(&turns, &unread)))
}
