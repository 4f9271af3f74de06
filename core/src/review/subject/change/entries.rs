//! What is known of each changed file before its content is read.

use std::collections::{BTreeMap, BTreeSet};

use super::roles;
use crate::api::FileRole;
use crate::base::paths;
use crate::base::refusal::{Doing, Result};
use crate::review::subject::listing::Listing;
use crate::review::subject::{LARGEST_FILE, filters};
use crate::world::{Difference, SUBMODULE_MODE, Version, World};

const PAGE_BYTES: u64 = 8 << 20;

pub struct Entry<'a> {
    pub listing: &'a Listing,
    /// Its path in `listing`'s repository.
    pub inner_path: &'a str,
    /// With paths from the outermost repository's root.
    pub difference: Difference,
    pub kind: FileRole,
    /// Whether what it has become is in no commit.
    pub is_uncommitted: bool,
    /// Whether the attribute `-diff` would have Git hide it.
    pub is_marked_binary: bool,
    /// Why it is not shown, if it has a filter.
    pub filter: Option<String>,
    /// Before and after.
    pub sizes: [u64; 2],
}

/// The files among `differences` that lie under one of the paths in `narrowed`, or all if that is empty.
pub fn of<'a>(
    world: &dyn World,
    listing: &'a Listing,
    differences: &'a [Difference],
    narrowed: &[String],
) -> Result<Vec<Entry<'a>>> {
    let uncommitted = BTreeSet::from_iter(listing.uncommitted.iter().map(|difference| &difference.path));
    let entry = |inner: &'a Difference| {
        let [path, old_path] = [&inner.path, &inner.old_path].map(|path| format!("{}{path}", listing.prefix));
        Entry {
            listing,
            inner_path: &inner.path,
            kind: roles::of_path(&inner.path),
            difference: Difference { path, old_path, ..inner.clone() },
            is_uncommitted: uncommitted.contains(&inner.path),
            is_marked_binary: false,
            filter: None,
            sizes: [0; 2],
        }
    };
    let mut entries = Vec::from_iter(differences.iter().map(entry));
    let is_asked = |path: &String| narrowed.iter().any(|part| part == "." || paths::under(part, path).is_some());
    entries.retain(|entry| {
        narrowed.is_empty() || is_asked(&entry.difference.path) || is_asked(&entry.difference.old_path)
    });
    if !entries.is_empty() {
        for add in [add_filters, add_attributes, add_sizes] {
            // Each takes a while in a large repository, and this lets an interruption through.
            world.sleep(0)?;
            add(world, listing, &mut entries)?;
        }
    }
    Ok(entries)
}

fn add_filters(world: &dyn World, listing: &Listing, entries: &mut [Entry<'_>]) -> Result<()> {
    let inner = |path: &String| path.strip_prefix(&listing.prefix).unwrap_or(path).to_owned();
    let both = |entry: &Entry<'_>| [&entry.difference.path, &entry.difference.old_path].map(inner);
    let paths = Vec::from_iter(BTreeSet::from_iter(entries.iter().flat_map(both)));
    let commits = listing.base.iter().chain([&listing.head]).map(|commit| Some(commit.as_str()));
    let sources = Vec::from_iter(commits.chain((!listing.uncommitted.is_empty()).then_some(None)));
    let reasons = filters::reasons(world, &listing.git, &sources, &paths)?;
    for entry in entries {
        entry.filter = both(entry).iter().find_map(|path| reasons.get(path)).cloned();
    }
    Ok(())
}

fn add_attributes(world: &dyn World, listing: &Listing, entries: &mut [Entry<'_>]) -> Result<()> {
    let paths = Vec::from_iter(entries.iter().map(|entry| entry.inner_path.to_owned()));
    let read = |commit: &str, name: &str| {
        let values = world.attributes(&listing.git, Some(commit), &paths, &[name.into()]);
        values.doing("read the files' attributes").map(|values| values.concat())
    };
    for (entry, value) in entries.iter_mut().zip(read(&listing.head, "diff")?) {
        entry.is_marked_binary = value == "unset";
    }
    // Only the base says what is generated, so that a change cannot send its own files to the back.
    let Some(base) = &listing.base else { return Ok(()) };
    for (name, kind) in [("linguist-vendored", FileRole::Vendored), ("linguist-generated", FileRole::Generated)] {
        for (entry, value) in entries.iter_mut().zip(read(base, name)?) {
            match value.as_str() {
                "set" | "true" => entry.kind = kind,
                "unset" | "false" if entry.kind == kind => entry.kind = FileRole::Source,
                _ => {}
            }
        }
    }
    Ok(())
}

fn add_sizes(world: &dyn World, listing: &Listing, entries: &mut [Entry<'_>]) -> Result<()> {
    let ids = Vec::from_iter(entries.iter().flat_map(Entry::blobs).flatten().map(|version| version.id.clone()));
    let found = world.objects(&listing.git, &ids, 0).doing("read the change")?;
    let sizes = BTreeMap::from_iter(found.into_iter().flatten().map(|blob| (blob.id, blob.size)));
    for entry in entries {
        entry.sizes =
            entry.blobs().map(|version| version.and_then(|version| sizes.get(&version.id)).copied().unwrap_or(0));
    }
    Ok(())
}

impl Entry<'_> {
    /// Before and after. A submodule has none.
    pub fn blobs(&self) -> [Option<&Version>; 2] {
        [&self.difference.before, &self.difference.after]
            .map(|version| version.as_ref().filter(|version| version.mode != SUBMODULE_MODE))
    }

    /// The blobs that are small enough to read.
    fn readable(&self) -> impl Iterator<Item = (&Version, u64)> {
        self.blobs()
            .into_iter()
            .zip(self.sizes)
            .filter_map(|(blob, size)| Some((blob?, size)))
            .filter(|(_, size)| *size <= LARGEST_FILE)
    }
}

/// Each blob's content by its id. One that is too large, or that Git lacks, is not among them.
pub type Contents = BTreeMap<String, Vec<u8>>;

/// Hands over each entry with its content, having a few megabytes in memory at a time.
pub fn read(
    world: &dyn World,
    entries: &[Entry<'_>],
    mut each: impl FnMut(&Entry<'_>, &Contents) -> Result<()>,
) -> Result<()> {
    let mut rest = entries;
    while let Some(first) = rest.first() {
        let mut bytes = 0;
        let fitting = rest.iter().take(500).take_while(|entry| {
            bytes += entry.readable().map(|(_, size)| size).sum::<u64>();
            bytes <= PAGE_BYTES && entry.listing.git == first.listing.git
        });
        let (page, later) = rest.split_at(fitting.count().max(1));
        let ids = Vec::from_iter(page.iter().flat_map(Entry::readable).map(|(blob, _)| blob.id.clone()));
        let blobs = world.objects(&first.listing.git, &ids, LARGEST_FILE).doing("read the change")?;
        let contents = Contents::from_iter(blobs.into_iter().flatten().map(|blob| (blob.id, blob.bytes)));
        page.iter().try_for_each(|entry| each(entry, &contents))?;
        rest = later;
        if !rest.is_empty() {
            world.sleep(0)?;
        }
    }
    Ok(())
}
