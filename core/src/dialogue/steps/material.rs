//! What a seat is given to read, and the throwaway copy that holds it.

use super::findings;
use super::seat::Seat;
use super::subject::{CHANGE, TREE, edits};
use crate::agents::Call;
use crate::agents::copy::{Copy, Overlay};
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
use crate::world::{World, WriteMode};

pub struct Material {
    pub role: Role,
    pub title: String,
    /// From the dialogue's directory, as the seat sees it.
    pub path: String,
    pub bytes: Vec<u8>,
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
    let ledger = &record.ledger;
    let definition = &record.ledger.definition;
    // Seats share their material, so its names suit them all.
    let copy = Copy::new(record.world, None);
    let mut material =
        definition.subject.as_ref().map_or(Ok(Vec::new()), |subject| subject_material(record, subject, &copy))?;
    // In place, these go to the work directory; the dialogue's own holds only what is committed.
    let extra =
        |name: &str| if in_place { format!("{}/{name}", layout::work(&seat.slot.round_id)) } else { name.into() };
    let mut add = |role, title, path, bytes| material.push(Material { role, title, path, bytes });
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
        let turn = &taken.record;
        let own = taken.view.scheduled_actor_id == seat.slot.actor_id;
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
    for (number, (file, bytes)) in subject.files.iter().zip(record.subject_contents()?).enumerate() {
        let (role, title, source) = match (&subject.base_commit, paths::under(TREE, &file.path)) {
            (None, _) => (Role::Subject, format!("subject {}", file.path), Some(file.path.as_str())),
            (Some(_), _) if file.path == CHANGE => (Role::Subject, "subject, the change as a diff".into(), None),
            (Some(_), changed) => (Role::Changed, file.path.clone(), changed),
        };
        // Under its own name, a CLI would obey an instruction file instead of reviewing it.
        let admitted = source.is_none_or(|path| copy.admits(path));
        let name = if admitted { file.path.clone() } else { format!("{number}-{}.txt", paths::name(&file.path)) };

        material.push(Material { role, title, path: layout::subject(&name), bytes });
    }
    Ok(material)
}

/// Writes what the prompt refers to. Each seat that shares a copy writes the same.
pub fn furnish(record: &Record<'_>, call: &Call<'_>, material: &[Material]) -> Result<()> {
    let write = |path: &str, bytes: &[u8]| call.put_material(path, bytes);
    for item in material {
        write(&item.path, &item.bytes)?;
        if let (None, Role::Turn { evidence_file, .. }) = (&call.runtime.agent, &item.role) {
            write(evidence_file, &record.file(evidence_file)?)?;
        }
    }
    if call.runtime.agent.is_none() {
        write(layout::DEFINITION, &record.file(layout::DEFINITION)?)?;
    }
    Ok(())
}

/// Writes the pinned source with the subject laid over it. Gives a line on each file that it lacks.
pub fn copy_source(
    record: &Record<'_>,
    scanner: &Scanner,
    transports: &[&str],
    directory: &str,
) -> Result<Vec<String>> {
    let Some(subject) = &record.ledger.definition.subject else { return Ok(Vec::new()) };
    let (overlay, lacking) = overlay(record.world, record.place.git(), subject, record.subject_contents()?, scanner);
    let copy = Copy::new(record.world, Some(transports));
    let left_out = copy.fill(record.place.git(), subject.source_commit.as_deref(), &overlay, directory)?;
    Ok([left_out, lacking].concat())
}

/// How what is reviewed differs from its commit, and a line on each file of that which is no longer to be had.
/// `contents` are those of the subject's files.
pub fn overlay(
    world: &dyn World,
    git: &str,
    subject: &Subject,
    contents: Vec<Vec<u8>>,
    scanner: &Scanner,
) -> (Overlay, Vec<String>) {
    let mut overlay = Overlay::from_iter(subject.deleted.iter().map(|path| (path.clone(), None)));
    let changed = subject.change.iter().flat_map(|change| &change.files);
    let unstored = changed.filter(|file| file.after.is_some() && overlay.contains_key(&file.path));
    let mut lacking = Vec::from_iter(unstored.map(|file| format!("{}: uncommitted, and not kept", file.path)));
    for (path, sha256) in &subject.edits {
        let bytes = sha256.as_ref().and_then(|sha256| edits::read_if(world, git, path, sha256));
        if sha256.is_some() && bytes.is_none() {
            lacking.push(format!("{path}: uncommitted, and changed since the review began"));
        }
        overlay.insert(path.clone(), bytes.map(|bytes| edits::masked(scanner, bytes)));
    }
    let in_source = |path: &str| match subject.base_commit {
        Some(_) => paths::under(TREE, path).map(String::from),
        None => Some(path.into()),
    };
    for (file, bytes) in subject.files.iter().zip(contents) {
        overlay.extend(in_source(&file.path).map(|path| (path, Some(bytes))));
    }
    (overlay, lacking)
}
