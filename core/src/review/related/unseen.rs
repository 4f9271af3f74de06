//! The files of a subject that no seat saw, and that could hold code.

use crate::dialogue::rules::definition::coverage::Parts;
use crate::dialogue::rules::ledger::Ledger;
use std::collections::{BTreeMap, BTreeSet};

use crate::agents::{self, Runtime};
use crate::api::{FileRole, NotShown, Phase, ReviewedChange};
use crate::base::refusal::Result;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::Subject;
use crate::dialogue::rules::layout::{self, CHANGE};
use crate::review::prompt::diffs;
use crate::review::subject::assets;
use crate::world::World;

/// `world` is the real one, also where the record is read from a file.
pub fn files(world: &dyn World, record: &Record<'_>) -> Result<Vec<NotShown>> {
    let Some(subject) = &record.ledger.definition.subject else { return Ok(Vec::new()) };
    let mut unseen = Vec::new();
    for file in &subject.not_shown {
        if !file.asset || is_disguised(world, record, subject, &file.path)? {
            unseen.push(NotShown { asset: false, ..file.clone() });
        }
    }
    if let Some((coverage, change)) = record.ledger.definition.coverage.as_ref().zip(subject.change.as_ref()) {
        unseen.extend(unjudged(&record.ledger, coverage, change));
        return Ok(unseen);
    }
    let turns = record.ledger.taken().filter(|taken| taken.view.verdict.is_some());
    let transports = BTreeSet::from_iter(turns.map(|taken| taken.view.transport.as_str()));
    let mut unquoted: Option<BTreeSet<String>> = None;
    for runtime in transports.into_iter().filter_map(agents::by_transport) {
        let own = not_quoted_to(runtime, record, subject)?;
        unquoted = Some(unquoted.map_or(own.clone(), |others| &others & &own));
    }
    for path in unquoted.unwrap_or_default() {
        unseen.push(NotShown { path, reason: "it was not quoted in any prompt".into(), asset: false });
    }
    Ok(unseen)
}

/// The files that are in no part, or in one that was not judged. While there is no verdict at all, that says enough.
fn unjudged(ledger: &Ledger, coverage: &Parts, change: &ReviewedChange) -> Vec<NotShown> {
    let mut reasons = BTreeMap::new();
    for path in coverage.gaps(change) {
        reasons.insert(path, "it was not quoted in any prompt".to_owned());
    }
    let is_settled = ledger.phase() != Phase::Open && ledger.taken().any(|taken| taken.view.has_judged());
    for number in ledger.unjudged_parts().into_iter().filter(|_| is_settled) {
        let pieces = coverage.part(number).into_iter().flat_map(|part| &part.pieces);
        for file in pieces.filter_map(|piece| change.files.get(piece.file)) {
            reasons.insert(&file.path, format!("part {number} was not judged by each seat that owed it"));
        }
    }
    reasons.into_iter().map(|(path, reason)| NotShown { path: path.clone(), reason, asset: false }).collect()
}

/// An older record went by a file's ending alone, and any record may lie. So this looks, if the clone has the file.
fn is_disguised(world: &dyn World, record: &Record<'_>, subject: &Subject, path: &str) -> Result<bool> {
    let changed = subject.change.iter().flat_map(|change| &change.files).find(|file| file.path == path);
    let label = changed.and_then(|file| file.after.as_ref()).or(subject.versions.get(path));
    let Some((_, id)) = label.and_then(|label| label.split_once(' ')).filter(|_| !record.place.is_record_file()) else {
        return Ok(false);
    };
    Ok(world.object(record.place.git(), id, assets::LARGEST)?.is_some_and(|blob| !assets::is_media(&blob.bytes)))
}

/// A seat is told to read the rest from files, but nothing shows that it did.
fn not_quoted_to(runtime: &Runtime, record: &Record<'_>, subject: &Subject) -> Result<BTreeSet<String>> {
    let whole = subject.files.iter().filter(|file| subject.base_commit.is_none() || file.path == CHANGE);
    let fits_easily = whole.clone().map(|file| file.bytes).sum::<u64>() < runtime.quoted_bytes() as u64;
    if fits_easily && !runtime.expands_mentions() {
        return Ok(BTreeSet::new());
    }
    let mut parts = Vec::new();
    if subject.change.is_some() {
        let diff = record.file(&layout::subject(CHANGE))?;
        for (file, part) in subject.diffs(&diff) {
            parts.push((file.path.clone(), file.kind, String::from_utf8_lossy(part).into_owned(), file.shown));
        }
    } else {
        for file in whole {
            let text = String::from_utf8_lossy(&record.file(&layout::subject(&file.path))?).into_owned();
            parts.push((file.path.clone(), FileRole::Source, text, true));
        }
    }
    let sizes = Vec::from_iter(parts.iter().map(|(_, kind, text, _)| (*kind, text.as_str())));
    // Any other program's briefing quotes the whole diff or none of it.
    let quoted = if runtime.agent.is_some() || subject.change.is_none() {
        diffs::quoted(runtime, &sizes)
    } else {
        BTreeSet::new()
    };
    let lacking = parts
        .iter()
        .enumerate()
        .filter(|(number, (_, kind, _, is_shown))| *kind == FileRole::Source && *is_shown && !quoted.contains(number));
    Ok(lacking.map(|(_, (path, ..))| path.clone()).collect())
}
