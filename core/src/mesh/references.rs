//! `[[REF:path::locator]]`: a pointer to a file of the workspace, which is checked and never inlined.

use std::collections::BTreeMap;

use super::workspace::{FOLDER, Workspace};
use super::{blocks, tree};
use crate::base::refusal::{Code, Result};
use crate::base::{paths, text};

/// Each distinct token with its path, in order. One in a code span or a fence is an example.
pub fn find<'t>(texts: impl IntoIterator<Item = &'t str>) -> Vec<(String, &'t str)> {
    tokens(texts, false)
}

fn tokens<'t>(texts: impl IntoIterator<Item = &'t str>, has_examples: bool) -> Vec<(String, &'t str)> {
    let prose = texts.into_iter().flat_map(blocks::lines).filter(|(_, is_code)| has_examples || !is_code);
    let mut found = Vec::<(String, &str)>::new();
    for (line, _) in prose {
        let mut ticks = 0;
        let all_ticks = line.matches('`').count();
        for (place, piece) in line.split("[[REF:").enumerate() {
            let is_example = !has_examples && ticks % 2 == 1 && ticks < all_ticks;
            ticks += piece.matches('`').count();
            let Some((inside, _)) = piece.split_once("]]").filter(|_| place > 0 && !is_example) else { continue };
            let path = inside.split("::").next().unwrap_or_default().trim();
            let token = format!("[[REF:{inside}]]");
            let is_new = || found.len() < 1000 && found.iter().all(|(known, _)| *known != token);
            if !inside.contains(']') && !path.is_empty() && !path.contains(':') && is_new() {
                found.push((token, path));
            }
        }
    }
    found
}

fn resolve(workspace: &Workspace<'_>, path: &str) -> Result<String> {
    let refuse = |problem: &str| {
        let refusal = Code::InvalidInput.refuse(format!("the reference {:?} {problem}", text::excerpt(path, 200)));
        refusal.hint("A reference starts from the workspace's root. To show one as an example, put it in backticks.")
    };
    let real =
        workspace.world.real_path(&paths::join(&workspace.root, path)).map_err(|_| refuse("cannot be resolved"))?;
    match paths::under(&workspace.root, &real) {
        None => Err(refuse("leaves the workspace")),
        Some(_) if !workspace.world.exists(&real)? => Err(refuse("does not exist")),
        Some(_) => Ok(real),
    }
}

pub fn check<'t>(workspace: &Workspace<'_>, texts: impl IntoIterator<Item = &'t str>) -> Result<()> {
    find(texts).iter().try_for_each(|(_, path)| resolve(workspace, path).map(drop))
}

/// The body of the notice, if there is any reference.
pub fn notice<'t>(texts: impl IntoIterator<Item = &'t str>) -> Option<String> {
    let found = find(texts);
    let listed = String::from_iter(found.iter().map(|(token, _)| format!("- {token}\n")));
    (!found.is_empty()).then(|| {
        format!(
            "## Reference Handling Notice\n\nEach reference points to a path under the workspace's root, and its content is \
             not included here. Read it again whenever you are unsure what it says.\n\n\
             ## Referenced Materials In This Call\n\n{listed}"
        )
    })
}

fn digest(workspace: &Workspace<'_>, path: &str) -> String {
    let digest = resolve(workspace, path).and_then(|real| tree::digest(workspace.world, &real));
    digest.unwrap_or_else(|_| "missing".into())
}

pub fn notes_digest(workspace: &Workspace<'_>) -> String {
    digest(workspace, &format!("{FOLDER}/refs"))
}

/// The digest of each file or folder that a plan points to. An executor may follow one that is in backticks too.
pub fn digests(workspace: &Workspace<'_>, plan: &str) -> BTreeMap<String, String> {
    tokens([plan], true).into_iter().map(|(_, path)| (path.into(), digest(workspace, path))).collect()
}

/// An approval survives the edits that it allowed. Notes under `refs/` are a part of the plan, and no such edit.
pub fn after_execution(workspace: &Workspace<'_>, before: BTreeMap<String, String>) -> BTreeMap<String, String> {
    let renew = |(path, old): (String, String)| {
        let written = paths::join(&workspace.root, &path);
        let ways = [paths::normalize(&written), workspace.world.real_path(&written).unwrap_or_default()];
        let is_note = ways.iter().any(|way| paths::under(&paths::join(&workspace.root, FOLDER), way).is_some());
        let digest = if is_note { old } else { digest(workspace, &path) };
        (path, digest)
    };
    before.into_iter().map(renew).collect()
}
