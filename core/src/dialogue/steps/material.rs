//! What a seat is given to read.

use super::seat::Seat;
use crate::agents::Call;
use crate::base::paths;
use crate::base::refusal::Result;
use crate::dialogue::history::anchor;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::layout;
use crate::turn::Repair;
use crate::world::WriteMode;

pub struct Material {
    pub role: Role,
    pub title: String,
    /// From the dialogue's directory, as the seat sees it.
    pub path: String,
    pub bytes: Vec<u8>,
}

impl Material {
    pub fn new(role: Role, title: impl Into<String>, path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { role, title: title.into(), path: path.into(), bytes: bytes.into() }
    }
}

pub enum Role {
    Subject,
    /// What this turn has to be quoted of a change. It is in the prompt, and in no file.
    Part,
    /// For this seat alone, and so in no file: other seats may read the same copy.
    Private,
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

/// Adds what the dialogue itself gives a seat to the subject's `material`, in the order that it should be read.
/// Nothing of its own blind group is among it.
pub fn collect(
    mut material: Vec<Material>,
    record: &Record<'_>,
    seat: &Seat,
    repair: Option<&Repair>,
    in_place: bool,
) -> Result<Vec<Material>> {
    let ledger = &record.ledger;
    let definition = &record.ledger.definition;
    // In place, these go to the work directory; the dialogue's own holds only what is committed.
    let extra =
        |name: &str| if in_place { format!("{}/{name}", layout::work(&seat.slot.round_id)) } else { name.into() };
    for item in &mut material {
        item.path = extra(&item.path);
    }
    let mut add = |role, title, path, bytes| material.push(Material { role, title, path, bytes });
    if let Some(anchored) = anchor::check(record.world, definition, record.place.git())? {
        add(
            Role::Background,
            anchored.title,
            anchored.path.filter(|_| in_place).unwrap_or_else(|| extra("continued.md")),
            anchored.bytes,
        );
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

/// Writes what the prompt refers to. Each seat that shares a copy writes the same.
pub fn furnish(record: &Record<'_>, call: &Call<'_>, material: &[Material]) -> Result<()> {
    let write = |path: &str, bytes: &[u8]| call.put_material(path, bytes);
    for item in material.iter().filter(|item| !matches!(item.role, Role::Part | Role::Private)) {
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
