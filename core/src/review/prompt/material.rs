//! What a seat is given to read of a review: the subject, the project's rules, the author's claims and the findings.

use super::findings;
use crate::agents::copy::Copy;
use crate::base::refusal::{Code, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{json, limits, paths, text};
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::Subject;
use crate::dialogue::rules::layout::{self, CHANGE, TREE};
use crate::dialogue::steps::material::{Material, Role};

/// In the order that the seat should read it.
pub fn collect(record: &Record<'_>, scanner: &Scanner) -> Result<Vec<Material>> {
    let definition = &record.ledger.definition;
    let mut material = Vec::new();
    if let Some(subject) = &definition.subject {
        // Seats share their material, so its names suit them all.
        material.extend(subject_material(record, subject, &Copy::new(record.world, None))?);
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
    let findings = if definition.has_review_rules() { findings::list(&record.ledger) } else { String::new() };
    if !findings.is_empty() {
        material.push(Material::new(Role::Findings, "list of the findings so far", "findings.txt", findings));
    } else if let Some(carried) = definition.carried.as_ref().filter(|_| definition.tracking.is_none()) {
        let title = format!("findings left open by the review {}", carried.dialogue);
        material.push(Material::new(Role::Background, title, "open-findings.json", json::pretty(&carried.findings)));
    }
    Ok(material)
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
