//! A file system whose links are noted, and never followed.

use std::collections::{BTreeMap, BTreeSet};

use onrecord_core::world::{Effect, FaultKind, FileInfo, FileKind, Files, WriteMode};

use super::{Simulation, fault};

#[derive(Clone, Default)]
pub struct Disk {
    pub files: BTreeMap<String, Vec<u8>>,
    pub programs: BTreeSet<String>,
    directories: BTreeSet<String>,
    pub links: BTreeMap<String, String>,
    pub locks: BTreeMap<u32, String>,
}

impl Disk {
    pub fn put(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.make_parents(path);
        self.files.insert(path.into(), bytes.into());
    }

    pub fn make_parents(&mut self, path: &str) {
        let parents = path.match_indices('/').map(|(slash, _)| path.split_at(slash.max(1)).0.to_owned());
        self.directories.extend(parents);
    }

    fn info(&self, path: &str) -> Option<FileInfo> {
        let (kind, size) = match self.files.get(path) {
            Some(bytes) => (FileKind::File, bytes.len() as u64),
            None => self.directories.get(path).map(|_| (FileKind::Directory, 0))?,
        };
        Some(FileInfo { kind, size, executable: self.programs.contains(path), target: None })
    }
}

impl Files for Simulation {
    fn read(&self, path: &str, limit: u64, _: bool) -> Effect<Vec<u8>> {
        self.effect("files.read", |machine| match machine.disk.info(path) {
            None => fault(FaultKind::NotFound, "no such file"),
            Some(info) if info.kind != FileKind::File => fault(FaultKind::Irregular, "it is not a regular file"),
            Some(info) if info.size > limit => fault(FaultKind::TooLarge, "it is too large"),
            Some(_) => Ok(machine.disk.files[path].clone()),
        })
    }

    fn write(&self, path: &str, bytes: &[u8], mode: WriteMode) -> Effect<()> {
        self.effect("files.write", |machine| {
            if !matches!(mode, WriteMode::Replace | WriteMode::Durable) && machine.disk.info(path).is_some() {
                return fault(FaultKind::Exists, "it exists");
            }
            if mode == WriteMode::Program {
                machine.disk.programs.insert(path.to_owned());
            }
            machine.disk.put(path, bytes);
            Ok(())
        })
    }

    fn inspect(&self, path: &str) -> Effect<Option<FileInfo>> {
        self.effect("files.inspect", |machine| Ok(machine.disk.info(path)))
    }

    fn entries(&self, path: &str) -> Effect<Vec<String>> {
        self.effect("files.entries", |machine| {
            let all = machine.disk.files.keys().chain(&machine.disk.directories);
            let children = all.filter_map(|child| child.rsplit_once('/')).filter(|(parent, _)| *parent == path);
            let names: BTreeSet<_> = children.map(|(_, name)| name.to_owned()).collect();
            machine
                .disk
                .info(path)
                .map_or(fault(FaultKind::NotFound, "no such directory"), |_| Ok(Vec::from_iter(names)))
        })
    }

    fn resolve(&self, path: &str) -> Effect<String> {
        self.effect("files.resolve", |machine| {
            machine.disk.info(path).map_or(fault(FaultKind::NotFound, "no such file"), |_| Ok(path.into()))
        })
    }

    fn make_directory(&self, path: &str, private: bool) -> Effect<()> {
        self.effect("files.make-directory", |machine| {
            if private && machine.disk.info(path).is_some() {
                return fault(FaultKind::Exists, "it exists");
            }
            machine.disk.make_parents(&format!("{path}/"));
            Ok(())
        })
    }

    fn link(&self, path: &str, target: &str) -> Effect<()> {
        self.effect("files.link", |machine| {
            machine.disk.links.insert(path.into(), target.into());
            Ok(())
        })
    }

    fn move_all(&self, moves: &[(String, String)]) -> Effect<()> {
        self.effect("files.move-all", |machine| {
            let mut disk = machine.disk.clone();
            for (from, to) in moves {
                let Some(bytes) = disk.files.remove(from) else { return fault(FaultKind::NotFound, "no such file") };
                disk.put(to, bytes);
            }
            machine.disk = disk;
            Ok(())
        })
    }

    fn remove(&self, path: &str) -> Effect<()> {
        let stays =
            |other: &str| other.strip_prefix(path).is_none_or(|rest| !rest.is_empty() && !rest.starts_with('/'));
        self.effect("files.remove", |machine| {
            machine.disk.files.retain(|other, _| stays(other));
            machine.disk.directories.retain(|other| stays(other));
            Ok(())
        })
    }

    fn lock(&self, path: &str, _: bool) -> Effect<u32> {
        self.effect("files.lock", |machine| {
            let locks = &mut machine.disk.locks;
            if locks.values().any(|held| held == path) {
                return fault(FaultKind::Busy, "another process holds it");
            }
            let handle = locks.keys().next_back().map_or(1, |last| last + 1);
            locks.insert(handle, path.into());
            Ok(handle)
        })
    }

    fn unlock(&self, handle: u32) {
        self.machine().disk.locks.remove(&handle);
    }
}
