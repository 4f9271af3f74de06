//! What a seat is given to read, and the throwaway copy that holds it.

use super::seat::Seat;
use super::subject::{CHANGE, TREE};
use crate::agents::{Call, copy};
use crate::base::refusal::Result;
use crate::base::{json, paths};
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
    /// From an earlier dialogue.
    Background,
    Turn {
        own: bool,
        evidence_file: String,
        evidence_sha256: String,
    },
    /// The reply that a repair attempt mends.
    Rejected,
}

/// In the order that the seat should read it. Nothing of its own blind group is among it.
pub fn collect(record: &Record<'_>, seat: &Seat, repair: Option<&Repair>, in_place: bool) -> Result<Vec<Material>> {
    let (ledger, definition) = (&record.ledger, &record.ledger.definition);
    let mut material =
        definition.subject.as_ref().map_or(Ok(Vec::new()), |subject| subject_material(record, subject))?;
    // In place, these go to the work directory; the dialogue's own holds only what is committed.
    let extra =
        |name: &str| if in_place { format!("{}/{name}", layout::work(&seat.slot.round_id)) } else { name.into() };
    let mut add = |role, title, path, bytes| material.push(Material { role, title, path, bytes, overlay: None });
    if let Some(anchored) = anchor::check(record.world, definition, record.place.git())? {
        add(
            Role::Background,
            anchored.title,
            anchored.path.filter(|_| in_place).unwrap_or_else(|| extra("continued.md")),
            anchored.bytes,
        );
    }
    if let Some(carried) = &definition.carried {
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

fn subject_material(record: &Record<'_>, subject: &Subject) -> Result<Vec<Material>> {
    let mut material = Vec::new();
    for (number, file) in subject.files.iter().enumerate() {
        let (role, title, source) = match (&subject.base_commit, paths::under(TREE, &file.path)) {
            (None, _) => (Role::Subject, format!("subject {}", file.path), Some(file.path.as_str())),
            (Some(_), _) if file.path == CHANGE => (Role::Subject, "subject, the change as a diff".into(), None),
            (Some(_), changed) => (Role::Changed, file.path.clone(), changed),
        };
        // Under its own name, a CLI would obey an instruction file instead of reviewing it.
        let admitted = source.is_none_or(copy::admits);
        let name = if admitted { file.path.clone() } else { format!("{number}-{}.txt", paths::name(&file.path)) };
        let (bytes, overlay) =
            (record.file(&layout::subject(&file.path))?, source.filter(|_| admitted).map(String::from));
        material.push(Material { role, title, path: layout::subject(&name), bytes, overlay });
    }
    Ok(material)
}

/// Fills a throwaway directory with the pinned source, the subject laid over it, and the material.
pub fn furnish(record: &Record<'_>, call: &Call<'_>, material: &[Material]) -> Result<()> {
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
    let Some(Subject { source_commit: Some(commit), deleted, .. }) = &record.ledger.definition.subject else {
        return Ok(());
    };
    let overlays: Vec<_> = material.iter().filter_map(|item| item.overlay.as_deref()).collect();
    // A change may put a file where there was a folder, or the reverse.
    let is_covered = |path: &str| {
        overlays.iter().any(|overlay| paths::under(overlay, path).or(paths::under(path, overlay)).is_some())
    };
    let files = copy::source_files(world, record.place.git(), commit)?;
    let kept: Vec<_> = files.iter().filter(|file| !deleted.contains(&file.path) && !is_covered(&file.path)).collect();
    copy::copy_source(world, record.place.git(), &kept, &places.work)
}
