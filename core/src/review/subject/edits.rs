//! The uncommitted edits around a subject. Agents are shown them, and a record holds only their digests.

use std::collections::BTreeMap;

use super::{LARGEST_FILE, filters, masking};
use crate::agents::copy::Overlay;
use crate::base::refusal::{Doing, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{digest, paths};
use crate::world::World;

/// Each tracked file that differs from the last commit. One that has a filter, is large or is no regular file is left out.
pub fn of_tracked(world: &dyn World, root: &str) -> Result<Overlay> {
    let dirty = world.dirty(root, &[]).doing("list uncommitted files")?;
    of_paths(world, root, Vec::from_iter(dirty.into_iter().filter(|file| file.tracked).map(|file| file.path)))
}

pub fn of_paths(world: &dyn World, root: &str, mut edited: Vec<String>) -> Result<Overlay> {
    edited.retain(|path| paths::is_contained(path));
    let filtered = filters::reasons(world, root, &[None], &edited)?;
    let mut edits = Overlay::new();
    for path in edited.into_iter().filter(|path| !filtered.contains_key(path)) {
        let bytes = read(world, root, &path);
        if bytes.is_some() || !world.exists(&paths::join(root, &path))? {
            edits.insert(path, bytes);
        }
    }
    Ok(edits)
}

pub fn digests(edits: Overlay) -> BTreeMap<String, Option<String>> {
    edits.into_iter().map(|(path, bytes)| (path, bytes.map(digest::sha256))).collect()
}

/// A regular file that no link leads to.
fn read(world: &dyn World, root: &str, path: &str) -> Option<Vec<u8>> {
    let absolute = paths::join(root, path);
    (world.resolve(&absolute).ok()? == absolute).then(|| world.read(&absolute, LARGEST_FILE, false).ok())?
}

/// The file, if it still is as it was noted.
pub fn read_if(world: &dyn World, root: &str, path: &str, sha256: &str) -> Option<Vec<u8>> {
    read(world, root, path).filter(|bytes| paths::is_contained(path) && digest::sha256(bytes) == sha256)
}

/// Nobody asked for these files to be sent anywhere, so a credential in one is masked.
pub fn masked(scanner: &Scanner, bytes: Vec<u8>) -> Vec<u8> {
    masking::masked(scanner, &String::from_utf8_lossy(&bytes)).map_or(bytes, Vec::from)
}
