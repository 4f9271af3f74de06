//! The files that a seat can see, in one form from which both bubblewrap's mounts and Landlock's rules are made.

use std::collections::{BTreeMap, BTreeSet};

use crate::agents::{Call, words};
use crate::base::paths;
use crate::world::{Reach, World};

/// Projects and settings lie here, although it is all inside the system's folders.
const NOT_THE_SYSTEMS: [&str; 4] = ["/usr/local/etc", "/usr/local/src", "/usr/local/var", "/usr/src"];
const DEVICES: [&str; 5] = ["/dev/full", "/dev/null", "/dev/random", "/dev/urandom", "/dev/zero"];
/// As many as Linux follows.
const MOST_LINKS: usize = 40;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Access {
    Read,
    Write,
}

pub struct View<'w> {
    pub world: &'w dyn World,
    /// The user's home directory, as its variable has it.
    pub home: String,
    /// Real paths of folders that are left out of any folder around them. A part of one is seen only if it is named.
    private: Vec<String>,
    /// By real path.
    places: BTreeMap<String, Access>,
    /// The links on the way to those, each with where it leads.
    links: BTreeMap<String, String>,
    /// Folders that are there, and empty.
    passages: BTreeSet<String>,
    /// What was named under the home directory, and so may be looked for under the seat's own.
    pub in_home: BTreeSet<String>,
}

impl<'w> View<'w> {
    pub fn new(call: &Call<'w>) -> Self {
        let world = call.world;
        let home = call.users_folder("HOME", ".");
        let mut private = vec![home.clone(), call.places.base.clone(), world.describe().temporary, "/tmp".into()];
        private.extend(NOT_THE_SYSTEMS.map(String::from));
        if let Ok(repository) = world.open(&call.places.base) {
            private.extend(repository.common.strip_suffix("/.git").map(String::from));
            private.extend(repository.root);
            private.push(repository.common);
        }
        let private = private.iter().filter_map(|folder| world.resolve(folder).ok()).collect();
        Self {
            world,
            home,
            private,
            places: BTreeMap::new(),
            links: BTreeMap::new(),
            passages: BTreeSet::new(),
            in_home: BTreeSet::new(),
        }
    }

    pub fn is_private(&self, real: &str) -> bool {
        self.private.iter().any(|folder| folder == real)
    }

    /// Makes a path readable, if it is there, less any private folder.
    pub fn read_public(&mut self, path: &str) {
        if let Some(real) = self.follow(path) {
            self.read_around_private(&real);
        }
    }

    /// Makes a path readable as a whole, if it is there.
    pub fn read(&mut self, path: &str) {
        if let Some(real) = self.follow(path) {
            self.places.entry(real).or_insert(Access::Read);
        }
    }

    pub fn write(&mut self, path: &str) {
        if let Some(real) = self.follow(path) {
            self.places.insert(real, Access::Write);
        }
    }

    /// Landlock cannot take a folder out of another, so one that holds a private folder is listed entry by entry.
    fn read_around_private(&mut self, real: &str) {
        if self.is_private(real) {
            return;
        }
        if !self.private.iter().any(|folder| paths::under(real, folder).is_some()) {
            self.places.entry(real.into()).or_insert(Access::Read);
            return;
        }
        for name in self.world.entries(real).unwrap_or_default() {
            let path = paths::join(real, &name);
            match self.link_at(&path) {
                Some(target) => drop(self.links.insert(path, target)),
                None => self.read_around_private(&path),
            }
        }
    }

    pub fn pass_through(&mut self, path: &str) {
        let turning_point = path.split_once("/../").and_then(|(folder, _)| self.world.resolve(folder).ok());
        self.passages.extend(turning_point);
    }

    fn link_at(&self, path: &str) -> Option<String> {
        self.world.inspect(path).ok()??.target
    }

    /// The real path, with each link on the way to it noted.
    pub fn follow(&mut self, path: &str) -> Option<String> {
        let real = self.world.resolve(path).ok()?;
        if let Some(relative) = paths::under(&self.home, path).filter(|relative| paths::is_contained(relative)) {
            self.in_home.insert(relative.into());
        }
        if real == path {
            return Some(real);
        }
        let mut reached = String::from("/");
        let mut ahead = Vec::from_iter(path.rsplit('/').map(String::from));
        let mut followed = 0;
        while let Some(part) = ahead.pop().filter(|_| followed < MOST_LINKS) {
            let next = paths::normalize(&paths::join(&reached, &part));
            let Some(target) = self.link_at(&next) else {
                reached = next;
                continue;
            };
            if target.starts_with('/') {
                reached = "/".into();
            }
            ahead.extend(target.rsplit('/').map(String::from));
            self.links.insert(next, target);
            followed += 1;
        }
        Some(real)
    }

    /// The most that the folders around a real path allow.
    fn around(&self, path: &str) -> Option<Access> {
        let found = Vec::from_iter(paths::folders(path).filter_map(|folder| self.places.get(folder).copied()));
        if found.contains(&Access::Write) { Some(Access::Write) } else { found.first().copied() }
    }

    pub fn shows(&self, real: &str) -> bool {
        self.places.contains_key(real) || self.around(real).is_some()
    }

    /// Whether anything is seen at this path, in it or around it.
    pub fn touches(&self, path: &str) -> bool {
        let overlaps = |other: &String| paths::under(path, other).or(paths::under(other, path)).is_some();
        self.places.keys().chain(self.links.keys()).any(overlaps)
    }

    /// Each place that a folder around it does not already allow. A folder comes before what lies in it.
    fn outermost(&self) -> impl Iterator<Item = (&String, Access)> {
        let places = self.places.iter().map(|(path, access)| (path, *access));
        places.filter(|(path, access)| self.around(path) < Some(*access))
    }

    pub fn readable(&self) -> Vec<String> {
        self.outermost().filter(|(_, access)| *access == Access::Read).map(|(path, _)| path.clone()).collect()
    }

    pub fn mounts(&self) -> Vec<String> {
        let mut mounts = Vec::new();
        for (path, access) in self.outermost() {
            mounts.extend(words([if access == Access::Write { "--bind" } else { "--ro-bind" }, path, path]));
        }
        for folder in self.passages.iter().filter(|folder| !self.shows(folder)) {
            mounts.extend(words(["--dir", folder]));
        }
        for (path, target) in self.links.iter().filter(|(path, _)| !self.shows(path)) {
            mounts.extend(words(["--symlink", target, path]));
        }
        mounts
    }

    /// Landlock itself keeps a process from the memory, the environment and the files of others in `/proc`.
    pub fn reach(&self, logins: Vec<String>) -> Reach {
        let mut reach = Reach { readable: self.readable(), writable: logins };
        reach.readable.push("/proc".into());
        reach.writable.extend(DEVICES.map(String::from));
        let writable = self.outermost().filter(|(_, access)| *access == Access::Write);
        reach.writable.extend(writable.map(|(path, _)| path.clone()));
        reach
    }
}
