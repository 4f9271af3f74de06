//! Whether some work is exactly a change that was reviewed, on whatever base.

use std::collections::{BTreeMap, BTreeSet};

use super::transplant;
use crate::api::{ReviewedChange, ReviewedFile};
use crate::base::patch::edit_print;
use crate::base::paths;
use crate::base::refusal::{Doing, Result};
use crate::review::subject::{LARGEST_FILE, listing};
use crate::world::{Difference, FILE_MODE, PROGRAM_MODE, SUBMODULE_MODE, Version, World};

/// Files whose two versions are read at once.
const PAGE: usize = 32;

pub struct Work<'a> {
    world: &'a dyn World,
    git: &'a str,
    base: Option<String>,
    /// Those of the repository itself, each with its [`edit_print`] if both sides are there.
    edits: Vec<(Difference, Option<u32>)>,
    /// Those of its submodules, with their paths from its root.
    inner: Vec<Difference>,
    pub has_uncommitted_edits: bool,
}

/// A change that some work is compared with.
struct Known<'k> {
    base: Option<&'k str>,
    edits: Vec<Difference>,
    is_uncommitted: bool,
}

impl<'a> Work<'a> {
    /// From `base` to `head`, and with `working` on to the working tree.
    pub fn between(world: &'a dyn World, git: &'a str, base: Option<&str>, head: &str, working: bool) -> Result<Self> {
        let mut work = Self {
            world,
            git,
            base: base.map(String::from),
            edits: Vec::new(),
            inner: Vec::new(),
            has_uncommitted_edits: false,
        };
        for listing in listing::between(world, git, base, head, working)? {
            work.has_uncommitted_edits |= !listing.uncommitted.is_empty();
            if listing.prefix.is_empty() {
                listing.differences.chunks(PAGE).try_for_each(|page| work.add(page))?;
                continue;
            }
            for difference in listing.differences {
                let [path, old_path] =
                    [&difference.path, &difference.old_path].map(|path| format!("{}{path}", listing.prefix));
                work.inner.push(Difference { path, old_path, ..difference });
            }
        }
        Ok(work)
    }

    fn add(&mut self, page: &[Difference]) -> Result<()> {
        let sides = page.iter().filter_map(regular_sides).flatten();
        let contents = self.read(sides.map(|version| &version.id))?;
        for difference in page {
            let print = regular_sides(difference)
                .and_then(|[before, after]| Some(edit_print(contents.get(&before.id)?, contents.get(&after.id)?)));
            self.edits.push((difference.clone(), print));
        }
        Ok(())
    }

    fn read<'i>(&self, ids: impl Iterator<Item = &'i String>) -> Result<BTreeMap<String, Vec<u8>>> {
        let blobs =
            self.world.objects(self.git, &Vec::from_iter(ids.cloned()), LARGEST_FILE).doing("read the change")?;
        Ok(blobs
            .into_iter()
            .flatten()
            .filter(|blob| blob.size <= LARGEST_FILE)
            .map(|blob| (blob.id, blob.bytes))
            .collect())
    }

    pub fn paths(&self) -> Vec<String> {
        self.edits.iter().map(|(edit, _)| edit.path.clone()).collect()
    }

    /// Any file of the project, as the work leaves it.
    pub fn content(&self, head: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let name = match self.edits.iter().find(|(edit, _)| edit.path == path) {
            Some((edit, _)) => edit.after.as_ref().map(|after| after.id.clone()),
            None => Some(format!("{head}:{path}")),
        };
        let found = name.map(|name| self.world.object(self.git, &name, LARGEST_FILE)).transpose()?.flatten();
        Ok(found.filter(|object| object.kind == "blob").map(|blob| blob.bytes))
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// A path that is not UTF-8, and so cannot be told from another such.
    pub fn unreadable_path(&self) -> Option<&String> {
        self.edits.iter().flat_map(|(edit, _)| [&edit.path, &edit.old_path]).find(|path| path.contains('\u{fffd}'))
    }

    /// How many of its files a change seems to have alike, and how many it touches at all. It reads nothing.
    pub fn resemblance(&self, change: &ReviewedChange) -> (usize, usize) {
        let results = BTreeSet::from_iter(change.files.iter().filter_map(|file| file.after.as_deref()));
        let prints = BTreeSet::from_iter(change.files.iter().filter_map(|file| file.edit_print));
        let paths = BTreeSet::from_iter(change.files.iter().flat_map(|file| file.old_path.iter().chain([&file.path])));
        let is_alike = |(edit, print): &&(Difference, Option<u32>)| match &edit.after {
            Some(after) => print.is_some_and(|print| prints.contains(&print)) || results.contains(&*after.label()),
            None => paths.contains(&edit.path),
        };
        (
            self.edits.iter().filter(is_alike).count(),
            self.edits.iter().filter(|(edit, _)| paths.contains(&edit.path)).count(),
        )
    }

    /// Whether [`Self::differences`] could find none.
    pub fn could_be(&self, change: &ReviewedChange) -> bool {
        // Nearly all reviews are of other files, which is quick to see.
        let has = |edit: &Difference| {
            let is_it = |file: &ReviewedFile| {
                let has_result =
                    edit.after.as_ref().zip(file.after.as_ref()).is_some_and(|(own, label)| label.ends_with(&own.id));
                has_result || file.path == edit.path || file.old_path.as_ref() == Some(&edit.path)
            };
            change.files.iter().any(is_it)
        };
        let may_be_alike = self.edits.first().is_some_and(|(edit, print)| {
            has(edit) || (print.is_some() && change.files.iter().any(|file| file.edit_print == *print))
        });
        may_be_alike && change.files.len() * 2 >= self.edits.len() && self.resemblance(change).0 == self.edits.len()
    }

    /// The paths at which it is not that change. Its base may be any: a restack's and a release branch's are no descendants.
    pub fn differences(&self, change: &ReviewedChange) -> Result<Vec<String>> {
        let edits = change.files.iter().map(as_difference).collect();
        self.differences_from(&Known { base: change.base.as_deref(), edits, is_uncommitted: change.uncommitted })
    }

    /// Whether it is the same change as other committed work.
    pub fn makes_the_edits_of(&self, other: &Work<'_>) -> Result<bool> {
        let edits = other.edits.iter().map(|(edit, _)| edit.clone()).collect();
        let known = Known { base: other.base.as_deref(), edits, is_uncommitted: false };
        Ok(self.unreadable_path().is_none() && self.differences_from(&known)?.is_empty())
    }

    /// The same, and to files of the same names, so that a rule about paths holds for both or for neither.
    pub fn stands_for(&self, other: &Work<'_>) -> Result<bool> {
        let paths = BTreeSet::from_iter(other.all_paths());
        Ok(self.all_paths().all(|path| paths.contains(path)) && self.makes_the_edits_of(other)?)
    }

    fn differences_from(&self, change: &Known<'_>) -> Result<Vec<String>> {
        let exactly = self.compare(change, false)?;
        let is_on_another_base = change.base.zip(self.base.as_deref()).is_some_and(|(old, new)| old != new);
        if exactly.is_empty() || !is_on_another_base { Ok(exactly) } else { self.compare(change, true) }
    }

    /// Why a file's edit is not the one that was reviewed, for a person.
    pub fn why_different(&self, change: &ReviewedChange, path: &str) -> Result<&'static str> {
        let then = change.files.iter().find(|file| file.path == path);
        let now = self.edits.iter().find(|(edit, _)| edit.path == path);
        let (then, (now, print)) = match (then, now) {
            (None, _) => return Ok("it was not in the review"),
            (_, None) => return Ok("its reviewed edit is missing"),
            (Some(then), Some(now)) => (then, now),
        };
        let old_base = as_difference(then).before;
        Ok(match old_base {
            _ if print.is_none() || *print != then.edit_print || old_base == now.before => "it is edited otherwise",
            Some(old) if self.world.object(self.git, &old.id, 0)?.is_none() => {
                "this clone lacks the version that its review started from, so fetch that base"
            }
            _ => "the same lines are edited, but the base has changed at or next to them",
        })
    }

    /// With both names of a file that is renamed.
    pub fn all_paths(&self) -> impl Iterator<Item = &String> {
        self.edits.iter().flat_map(|(edit, _)| [&edit.old_path, &edit.path])
    }

    /// Without `follows`, each file must have been, and have become, the very same.
    fn compare(&self, change: &Known<'_>, follows: bool) -> Result<Vec<String>> {
        let mut reviewed = change.edits.clone();
        // A submodule's commit settles its files, unless they had edits of their own.
        let is_submodule = |edit: &&Difference| edit.after.as_ref().is_some_and(|after| after.mode == SUBMODULE_MODE);
        let submodules = BTreeSet::from_iter(reviewed.iter().filter(is_submodule).map(|edit| edit.path.clone()));
        let is_inner = |edit: &Difference| {
            edit.before.is_none() && edit.after.is_some()
                || !self.edits.iter().any(|(own, _)| own.old_path == edit.path)
        };
        let is_settled =
            |edit: &Difference| paths::folders(&edit.path).any(|folder| submodules.contains(folder)) && is_inner(edit);
        let has_inner_edits = self.has_uncommitted_edits && !self.inner.is_empty()
            || change.is_uncommitted && reviewed.iter().any(is_settled);
        reviewed.retain(|edit| has_inner_edits || !is_settled(edit));
        let now = self.edits.iter().map(|(edit, _)| edit).chain(self.inner.iter().filter(|_| has_inner_edits));

        let mut now = Vec::from_iter(now.cloned());
        if follows {
            self.strike_out_pairs(&mut reviewed, &mut now)?;
        }
        let upstream = if reviewed.is_empty() || !follows { Vec::new() } else { self.since(change.base)? };
        let renamed = BTreeMap::from_iter(upstream.iter().map(|edit| (&edit.old_path, &edit.path)));
        for edit in reviewed.iter_mut().filter(|edit| edit.path == edit.old_path && edit.before.is_some()) {
            let Some(&path) = renamed.get(&edit.path) else { continue };
            (edit.path, edit.old_path) = (path.clone(), path.clone());
        }
        if !upstream.is_empty() {
            self.strike_out_pairs(&mut reviewed, &mut now)?;
        }

        // What is left may differ only in what Git takes for a rename, or be in the base by now.
        let reviewed = by_path(&reviewed);
        let now = by_path(&now);
        let landed = by_path(&upstream);
        let is_same = |path: &&String| match (reviewed.get(*path), now.get(*path)) {
            (Some((_, result)), None) => landed.get(*path).is_some_and(|(_, in_base)| in_base == result),
            // With neither side, Git could not read the file.
            (then, now) => then == now && now != Some(&(None, None)),
        };
        let all = BTreeSet::from_iter(reviewed.keys().chain(now.keys()));
        Ok(all.into_iter().filter(|path| !is_same(path)).cloned().collect())
    }

    /// What the base has gained since a review's, as far as this clone can tell.
    ///
    /// It is nothing unless the base has grown out of that one. A side branch can rename any file to a harmless name,
    /// and an approval must not follow that name back.
    fn since(&self, old_base: Option<&str>) -> Result<Vec<Difference>> {
        let Some((old, new)) = old_base.zip(self.base.as_deref()) else { return Ok(Vec::new()) };
        let has_grown =
            old != new && self.world.between(self.git, Some(new), old).is_ok_and(|span| span.commits.is_empty());
        if !has_grown {
            return Ok(Vec::new());
        }
        self.world.compare(self.git, Some(old), new).doing("compare the two bases")
    }

    /// Takes out of both lists each edit that they share.
    fn strike_out_pairs(&self, reviewed: &mut Vec<Difference>, now: &mut Vec<Difference>) -> Result<()> {
        let by_paths = BTreeMap::from_iter(reviewed.iter().map(|edit| ((&edit.old_path, &edit.path), edit)));
        let mut shared = BTreeSet::new();
        for edit in now.iter() {
            if by_paths.get(&(&edit.old_path, &edit.path)).map_or(Ok(false), |then| self.is_same_edit(then, edit))? {
                shared.insert((edit.old_path.clone(), edit.path.clone()));
            }
        }
        for list in [reviewed, now] {
            list.retain(|edit| !shared.contains(&(edit.old_path.clone(), edit.path.clone())));
        }
        Ok(())
    }

    fn is_same_edit(&self, then: &Difference, now: &Difference) -> Result<bool> {
        if then == now {
            // With neither side, Git could not read the file.
            return Ok(now.before.is_some() || now.after.is_some());
        }
        let (Some([old_base, reviewed]), Some([base, edited])) = (regular_sides(then), regular_sides(now)) else {
            return Ok(false);
        };
        if edited.mode != if old_base.mode == reviewed.mode { base.mode } else { reviewed.mode } {
            return Ok(false);
        }
        if (old_base.id == base.id && reviewed.id == edited.id) || (old_base.id == reviewed.id && base.id == edited.id)
        {
            return Ok(true);
        }
        let contents = self.read([&base.id, &edited.id, &old_base.id].into_iter())?;
        let [Some(base), Some(edited), Some(old_base)] =
            [base, edited, old_base].map(|version| contents.get(&version.id))
        else {
            return Ok(false);
        };
        Ok(transplant::gives(base, edited, old_base, &reviewed.id))
    }
}

/// Before and after, if it is a plain file on both sides. No other kind can be merged.
fn regular_sides(edit: &Difference) -> Option<[&Version; 2]> {
    let sides = [edit.before.as_ref()?, edit.after.as_ref()?];
    sides.iter().all(|version| [FILE_MODE, PROGRAM_MODE].contains(&version.mode)).then_some(sides)
}

fn as_difference(file: &ReviewedFile) -> Difference {
    let version = |label: &Option<String>| {
        let (mode, id) = label.as_ref()?.split_once(' ')?;
        Some(Version { mode: u32::from_str_radix(mode, 8).ok()?, id: id.into() })
    };
    let old_path = file.old_path.as_ref().unwrap_or(&file.path).clone();
    Difference { path: file.path.clone(), old_path, before: version(&file.before), after: version(&file.after) }
}

/// Each path's version before and after, with a rename as a removal and an addition.
fn by_path(edits: &[Difference]) -> BTreeMap<String, (Option<Version>, Option<Version>)> {
    let mut versions = BTreeMap::<String, (Option<Version>, Option<Version>)>::new();
    for edit in edits {
        let (before, _) = versions.entry(edit.old_path.clone()).or_default();
        *before = edit.before.clone().or(before.take());
        let (_, after) = versions.entry(edit.path.clone()).or_default();
        *after = edit.after.clone().or(after.take());
    }
    versions
}
