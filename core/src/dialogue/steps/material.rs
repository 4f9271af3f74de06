//! What a seat is given to read, and the throwaway copy that holds it.

use std::collections::BTreeSet;

use super::findings;
use super::seat::Seat;
use super::subject::{CHANGE, TREE};
use crate::agents::copy::Copy;
use crate::agents::{Call, copy};
use crate::base::refusal::Code;
use crate::base::refusal::Result;
use crate::base::text::secrets::Scanner;
use crate::base::{json, paths};
use crate::base::{limits, text};
use crate::dialogue::history::anchor;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::Subject;
use crate::dialogue::rules::layout;
use crate::turn::Repair;
use crate::world::WriteMode;

pub struct Material {
    pub role: Role,
    pub title: String,
    /// From the dialogue's directory, as the seat sees it.
    pub path: String,
    pub bytes: Vec<u8>,
    /// Where it also stands among the source files.
    pub overlay: Option<String>,
}

pub enum Role {
    Subject,
    /// The uncommitted content of a changed file; the diff already shows it.
    Changed,
    /// The project's rules for reviewers.
    Rules,
    /// What the author says of the subject.
    Claims,
    /// From an earlier dialogue.
    Background,
    /// The findings so far, with their ids.
    Findings,
    Turn {
        own: bool,
        evidence_file: String,
        evidence_sha256: String,
    },
    /// The reply that a repair attempt mends.
    Rejected,
}

/// In the order that the seat should read it. Nothing of its own blind group is among it.
pub fn collect(
    record: &Record<'_>,
    seat: &Seat,
    repair: Option<&Repair>,
    in_place: bool,
    scanner: &Scanner,
) -> Result<Vec<Material>> {
    let (ledger, definition) = (&record.ledger, &record.ledger.definition);
    let copy = Copy::new(record.world, Some(seat.actor.runtime()?));
    let mut material =
        definition.subject.as_ref().map_or(Ok(Vec::new()), |subject| subject_material(record, subject, &copy))?;
    // In place, these go to the work directory; the dialogue's own holds only what is committed.
    let extra =
        |name: &str| if in_place { format!("{}/{name}", layout::work(&seat.slot.round_id)) } else { name.into() };
    let mut add = |role, title, path, bytes| material.push(Material { role, title, path, bytes, overlay: None });
    for (number, (path, id)) in definition.subject.iter().flat_map(|subject| &subject.rules).enumerate() {
        let missing = || {
            Code::UnknownRevision
                .refuse(format!("{path} of the review's base is not in this clone"))
                .hint("Fetch the base with: git fetch")
        };
        let blob = record.world.object(record.place.git(), id, limits::MIB)?.ok_or_else(missing)?;
        let rules = scanner.redact(&text::readable::of(&blob.bytes).map(|readable| readable.text).unwrap_or_default());
        let title = format!("project's rules in {path}, to hold the subject to");
        add(Role::Rules, title, extra(&format!("rules/{number}.txt")), rules.into());
    }
    if let Some(claims) = definition.subject.as_ref().map(claims).filter(|claims| !claims.is_empty()) {
        add(Role::Claims, "author's claims, to check and not to trust".into(), extra("claims.txt"), claims.into());
    }
    if let Some(anchored) = anchor::check(record.world, definition, record.place.git())? {
        add(
            Role::Background,
            anchored.title,
            anchored.path.filter(|_| in_place).unwrap_or_else(|| extra("continued.md")),
            anchored.bytes,
        );
    }
    if let Some(follows) = definition.follows() {
        let title = format!(
            "diff since the review {}; look hardest there, and raise nothing minor elsewhere",
            follows.dialogue
        );
        let diff = if follows.diff.is_empty() { "No file of the subject has changed.\n" } else { &follows.diff };
        add(Role::Background, title, extra("since.diff"), diff.into());
    }
    let findings = if definition.has_review_rules() { findings::list(ledger) } else { String::new() };
    if !findings.is_empty() {
        add(Role::Findings, "list of the findings so far".into(), extra("findings.txt"), findings.into());
    } else if let Some(carried) = definition.carried.as_ref().filter(|_| definition.tracking.is_none()) {
        let title = format!("findings left open by the review {}", carried.dialogue);
        add(Role::Background, title, extra("open-findings.json"), json::pretty(&carried.findings).into());
    }
    for taken in ledger.shown_to(seat.index) {
        let (turn, own) = (&taken.record, taken.view.scheduled_actor_id == seat.slot.actor_id);
        let role = Role::Turn {
            own,
            evidence_file: turn.evidence_file.clone(),
            evidence_sha256: turn.evidence_sha256.clone(),
        };
        let title = format!("prior turn {} by {}", turn.round_id, turn.selection.actor_id);
        add(role, title, turn.artifact_file.clone(), record.file(&turn.artifact_file)?);
    }
    if let Some(repair) = repair {
        add(Role::Rejected, "your rejected reply".into(), extra("rejected.md"), repair.reply.clone());
    }
    for item in material.iter().filter(|item| in_place && paths::under(layout::WORK, &item.path).is_some()) {
        record.world.put(&paths::join(record.place.base(), &item.path), &item.bytes, WriteMode::Replace)?;
    }
    Ok(material)
}

fn claims(subject: &Subject) -> String {
    let commits = subject.change.iter().flat_map(|change| &change.commits).filter(|commit| !commit.message.is_empty());
    let messages =
        commits.map(|commit| format!("Commit {}: {}", commit.id.get(..10).unwrap_or_default(), commit.message));
    Vec::from_iter(subject.message.clone().into_iter().chain(messages)).join("\n\n")
}

fn subject_material(record: &Record<'_>, subject: &Subject, copy: &Copy<'_>) -> Result<Vec<Material>> {
    let mut material = Vec::new();
    for (number, file) in subject.files.iter().enumerate() {
        let (role, title, source) = match (&subject.base_commit, paths::under(TREE, &file.path)) {
            (None, _) => (Role::Subject, format!("subject {}", file.path), Some(file.path.as_str())),
            (Some(_), _) if file.path == CHANGE => (Role::Subject, "subject, the change as a diff".into(), None),
            (Some(_), changed) => (Role::Changed, file.path.clone(), changed),
        };
        // Under its own name, a CLI would obey an instruction file instead of reviewing it.
        let admitted = source.is_none_or(|path| copy.admits(path));
        let name = if admitted { file.path.clone() } else { format!("{number}-{}.txt", paths::name(&file.path)) };
        let (bytes, overlay) =
            (record.file(&layout::subject(&file.path))?, source.filter(|_| admitted).map(String::from));
        material.push(Material { role, title, path: layout::subject(&name), bytes, overlay });
    }
    Ok(material)
}

/// Fills a throwaway directory with the pinned source, the subject laid over it, and the material.
/// Gives a line on each file of the source that it lacks.
pub fn furnish(record: &Record<'_>, call: &Call<'_>, material: &[Material]) -> Result<Vec<String>> {
    let (world, places) = (record.world, &call.places);
    let write =
        |directory: &str, path: &str, bytes: &[u8]| world.put(&paths::join(directory, path), bytes, WriteMode::Scratch);
    for item in material {
        write(&places.dialogue, &item.path, &item.bytes)?;
        item.overlay.iter().try_for_each(|path| write(&places.work, path, &item.bytes))?;
        if let (None, Role::Turn { evidence_file, .. }) = (&call.runtime.agent, &item.role) {
            write(&places.dialogue, evidence_file, &record.file(evidence_file)?)?;
        }
    }
    if call.runtime.agent.is_none() {
        write(&places.dialogue, layout::DEFINITION, &record.file(layout::DEFINITION)?)?;
    }
    let Some(Subject { source_commit: Some(commit), deleted, change, .. }) = &record.ledger.definition.subject else {
        return Ok(Vec::new());
    };
    let overlays: BTreeSet<_> = material.iter().filter_map(|item| item.overlay.as_deref()).collect();
    let folders: BTreeSet<_> = overlays.iter().flat_map(|overlay| paths::folders(overlay)).collect();
    let deleted: BTreeSet<_> = deleted.iter().collect();
    let (mut files, mut left_out) = Copy::new(world, Some(call.runtime)).files(record.place.git(), commit)?;
    // A change may put a file where there was a folder, or the reverse.
    files.retain(|file| {
        let path = file.path.as_str();
        let is_covered = overlays.contains(path)
            || folders.contains(path)
            || paths::folders(path).any(|folder| overlays.contains(folder));
        !is_covered && !deleted.contains(&file.path)
    });
    copy::write(world, record.place.git(), &files, &places.work)?;
    let changed = change.iter().flat_map(|change| &change.files);
    let unstored = changed.filter(|file| file.after.is_some() && deleted.contains(&file.path));
    left_out.extend(unstored.map(|file| format!("{}: uncommitted, and not kept", file.path)));
    Ok(left_out)
}
