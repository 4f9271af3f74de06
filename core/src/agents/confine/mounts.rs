//! The file system of a sandbox, as bubblewrap's arguments.

use std::collections::BTreeMap;

use crate::base::paths;

pub enum Mount {
    /// Empty, writable, of limited size, and gone with the sandbox.
    Writable,
    /// That folder, which is itself of limited size and gone with the sandbox, to write in.
    Layered(String),
    /// Empty, to cover a part of what is readable.
    Hidden,
    /// This path of the machine, to read.
    Readable(String),
    /// That file, in the place of one that would be readable.
    Covered(String),
    /// A link to that path.
    Link(String),
}

/// By the path inside the sandbox. A folder sorts before what lies in it.
#[derive(Default)]
pub struct Mounts(BTreeMap<String, Mount>);

impl Mounts {
    /// The first that is given for a path stands.
    pub fn add(&mut self, path: &str, mount: Mount) {
        self.0.entry(paths::normalize(path)).or_insert(mount);
    }

    pub fn replace(&mut self, path: &str, mount: Mount) {
        self.0.insert(paths::normalize(path), mount);
    }

    pub fn readable(&self) -> Vec<String> {
        let is_seen = |mount: &Mount| matches!(mount, Mount::Readable(_) | Mount::Link(_));
        self.0.iter().filter(|(_, mount)| is_seen(mount)).map(|(path, _)| path.clone()).collect()
    }

    /// Whether anything is mounted at this path or under it.
    pub fn uses(&self, path: &str) -> bool {
        self.0.keys().any(|mounted| paths::under(path, mounted).is_some())
    }

    pub fn shows(&self, path: &str) -> bool {
        matches!(self.around(path), Some((_, Mount::Readable(_))))
    }

    fn around<'m>(&'m self, path: &'m str) -> Option<(&'m str, &'m Mount)> {
        paths::folders(path).filter_map(|folder| Some((folder, self.0.get(folder)?))).last()
    }

    pub fn arguments(&self, disk_bytes: u64) -> Vec<String> {
        let mut words = Vec::new();
        let size = disk_bytes.to_string();
        for (path, mount) in &self.0 {
            let around = self.around(path);
            if !matches!(around, Some((_, Mount::Readable(_)))) {
                // Bubblewrap would make these for root alone.
                let between =
                    paths::folders(path).filter(|folder| folder.len() > around.map_or(0, |(outer, _)| outer.len()));
                words.extend(between.flat_map(|folder| ["--perms", "0777", "--dir", folder]));
            }
            match (mount, around) {
                (Mount::Writable, _) => words.extend(["--perms", "0777", "--size", &size, "--tmpfs", path]),
                (Mount::Layered(source), _) => words.extend(["--bind", source, path]),
                (Mount::Hidden, Some((_, Mount::Readable(_)))) => words.extend(["--size", "4096", "--tmpfs", path]),
                (Mount::Hidden, _) | (Mount::Readable(_) | Mount::Link(_), Some((_, Mount::Readable(_)))) => {}
                (Mount::Readable(source) | Mount::Covered(source), _) => words.extend(["--ro-bind", source, path]),
                (Mount::Link(target), _) => words.extend(["--symlink", target, path]),
            }
        }
        words.into_iter().map(String::from).collect()
    }
}
