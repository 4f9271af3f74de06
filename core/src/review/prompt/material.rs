//! What a seat is given to read of a review: the subject, the project's rules, the author's claims and the findings.

use super::{check, findings};
use crate::agents::copy::Copy;
use crate::api::Duty;
use crate::base::refusal::{Code, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{json, limits, paths, text};
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::{Definition, Slot, Subject};
use crate::dialogue::rules::layout::{self, CHANGE, TREE};
use crate::dialogue::steps::material::{Material, Role};
use crate::dialogue::steps::seat::Seat;

/// In the order that the seat should read it.
pub fn collect(record: &Record<'_>, seat: &Seat, scanner: &Scanner) -> Result<Vec<Material>> {
    if matches!(seat.slot.duty, Some(Duty::Check | Duty::Answer)) {
        return Ok(vec![check::material(record, &seat.slot, scanner)?]);
    }
    let definition = &record.ledger.definition;
    let mut material = Vec::new();
    if let Some(subject) = &definition.subject {
        // Seats share their material, so its names suit them all.
        material.extend(subject_material(record, subject, &Copy::new(record.world, None))?);
        material.extend(part(definition, &seat.slot, &material));
        material.extend(rules(record, subject, scanner)?);
        let claims = claims(subject);
        if !claims.is_empty() {
            material.push(Material::new(
                Role::Claims,
                "author's claims, to check and not to trust",
                "claims.txt",
                claims,
            ));
        }
    }
    if let Some(follows) = definition.follows() {
        let title = format!(
            "diff since the review {}; look hardest there, and raise nothing minor elsewhere",
            follows.dialogue
        );
        let diff = if follows.diff.is_empty() { "No file of the subject has changed.\n" } else { &follows.diff };
        material.push(Material::new(Role::Background, title, "since.diff", diff));
    }
    let findings = if definition.has_review_rules() { findings::list(&record.ledger, seat) } else { String::new() };
    if seat.slot.duty == Some(Duty::Between) {
        let own = findings::own_titles(&record.ledger, &seat.actor.actor_id);
        material
            .extend((!own.is_empty()).then(|| Material::new(Role::Private, "what you have reported already", "", own)));
    } else if !findings.is_empty() {
        // Each part has a list of its own, and the seats share a folder.
        let is_split = definition.coverage.as_ref().is_some_and(|coverage| coverage.parts.len() > 1);
        let name = if is_split { format!("findings-{}.txt", seat.slot.round_id) } else { "findings.txt".into() };
        material.push(Material::new(Role::Findings, "list of the findings so far", name, findings));
    } else if let Some(carried) = definition.carried.as_ref().filter(|_| definition.tracking.is_none()) {
        let title = format!("findings left open by the review {}", carried.dialogue);
        material.push(Material::new(Role::Background, title, "open-findings.json", json::pretty(&carried.findings)));
    }
    Ok(material)
}

/// `material` holds the whole diff.
fn part(definition: &Definition, slot: &Slot, material: &[Material]) -> Option<Material> {
    let part = definition.part_of(slot)?;
    let whole = material.iter().find(|item| matches!(item.role, Role::Subject))?;
    let diffs = Vec::from_iter(definition.subject.as_ref()?.diffs(&whole.bytes).map(|(_, diff)| diff));
    Some(Material::new(Role::Part, "subject, the change as a diff", "", part.text(&diffs)))
}

fn rules(record: &Record<'_>, subject: &Subject, scanner: &Scanner) -> Result<Vec<Material>> {
    let mut material = Vec::new();
    for (number, (path, id)) in subject.rules.iter().enumerate() {
        let Some(blob) = record.world.object(record.place.git(), id, limits::MIB)? else {
            let refusal = Code::UnknownRevision.refuse(format!("{path} of the review's base is not in this clone"));
            return Err(refusal.hint("Fetch the base with: git fetch"));
        };
        let rules = scanner.redact(&text::readable::of(&blob.bytes).map(|readable| readable.text).unwrap_or_default());
        let title = format!("project's rules in {path}, to hold the subject to");
        material.push(Material::new(Role::Rules, title, format!("rules/{number}.txt"), rules));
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
