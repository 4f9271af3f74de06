//! What a review takes over from earlier ones of the same work: their findings where the code now is, and what changed.

mod discarded;
pub mod earlier;
mod heritage;
pub mod holders;
mod lines;
mod since;
mod texts;

use std::collections::{BTreeMap, BTreeSet};

use self::discarded::Discarded;
use self::heritage::Heritage;
use self::holders::Seats;
use self::since::Since;
use super::assess::findings::{Judged, State};
use super::subject::source::Source;
use crate::base::patch;
use crate::base::refusal::Result;
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::record::Record;
use crate::findings::tracking::{Follows, Tracking};

/// How much of the diff since the last review its reviewers are given.
const DIFF_BYTES: usize = 25_000;

/// A review to take over from.
pub struct Parent<'a> {
    pub record: Record<'a>,
    /// Whether no other review of the work follows on from it. Only then are its dismissals the latest word.
    pub is_last: bool,
}

pub struct Inheritance {
    pub tracking: Tracking,
    /// The paths that have changed since the followed review in a way that the diff for the seats does not show.
    pub untold: BTreeSet<String>,
}

/// The first of `parents` is the one that it follows, whose ids it keeps. `judged` has the findings of them all.
pub fn inherit(
    parents: &[Parent<'_>],
    judged: &[Judged<'_>],
    now: &Source<'_>,
    seats: &Seats,
    scanner: &Scanner,
) -> Result<Inheritance> {
    let mut untold = BTreeSet::new();
    let mut follows = None;
    let mut joins = Vec::new();
    let mut heritage = Heritage::default();
    for Parent { record, is_last } in parents {
        let mut since = Since::new(Source::of_record(record, scanner), now)?;
        let own = Vec::from_iter(judged.iter().filter(|one| one.review.tip == record.tip));
        let discarded = Discarded::between(&since, now, &Vec::from_iter(own.iter().map(|one| one.finding)))?;
        let is_followed = follows.is_none();
        if is_followed {
            follows = Some(changes(record, &since, &discarded, &mut untold)?);
        } else {
            joins.push(record.ledger.digest.clone());
        }
        for one in own {
            let points = match &one.state {
                State::Open { points, .. } if is_followed => points.as_slice(),
                State::Open { left, .. } if !left.is_empty() => left.as_slice(),
                State::Dismissed(_) if *is_last => &[],
                _ if is_followed => &[],
                State::Open { .. } | State::Dismissed(_) | State::Closed(_) | State::Elsewhere => continue,
            };
            let mut heirloom = heritage::carry(one, points, &mut since)?;
            heirloom.inherited.finding = discarded.out_of_finding(heirloom.inherited.finding)?;
            seats.rename_holders(&mut heirloom.inherited.finding, &record.ledger.definition.actors);
            if is_followed { heritage.push(heirloom) } else { heritage.join(heirloom) }
        }
    }
    joins.dedup();
    let (inherited, edits) = heritage.finish();
    Ok(Inheritance { tracking: Tracking { follows, joins, inherited, edits, imported: Vec::new() }, untold })
}

fn changes(
    last: &Record<'_>,
    since: &Since<'_>,
    discarded: &Discarded,
    untold: &mut BTreeSet<String>,
) -> Result<Follows> {
    let mut changed_lines = BTreeMap::new();
    let mut diff = String::new();
    for path in since.differing.iter().filter(|path| !discarded.has_file(path)) {
        let lines = since.changed_lines(path)?;
        if !lines.is_empty() {
            changed_lines.insert(path.clone(), lines);
        }
        let remark = match since.diff(path)?.map(|part| discarded.out_of_diff(part)) {
            Some(part) if diff.len() + part.len() <= DIFF_BYTES => {
                diff += &part;
                continue;
            }
            Some(_) => "has changed too; its diff is too long for here",
            None => "has changed, in a way that cannot be shown here",
        };
        diff += &format!("{} {remark}.\n", patch::quoted(path));
        untold.insert(path.clone());
    }
    Ok(Follows {
        dialogue: last.place.label.clone(),
        definition_digest: last.ledger.digest.clone(),
        first: last.ledger.first_digest().into(),
        has_moved_on: !since.differing.is_empty(),
        changed_lines,
        diff,
    })
}
