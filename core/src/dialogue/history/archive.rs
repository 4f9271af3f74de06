//! A record as one portable file: the protocol's commits, each with its message and the files that it writes.
//!
//! Reading one gives a world whose only content is that history, so the code that checks
//! a repository checks the file. Trees and blob ids are worked out here, never read.

use super::lookup;
use std::collections::BTreeMap;

use base64ct::{Base64, Encoding};
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::place::Place;
use super::record::Record;
use crate::base::commit::Commit;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{digest, json, limits, paths};
use crate::dialogue::rules::layout::STATE;
use crate::world::*;

const FORMAT: u64 = 1;

/// A record file.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RecordFile {
    /// The format's version.
    onrecord_record: u64,
    /// Oldest first.
    commits: Vec<RecordCommit>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct RecordCommit {
    /// Its id in the repository that it came from. Nothing in the file proves it.
    id: String,
    message: String,
    #[serde(deserialize_with = "each_path_once")]
    files: BTreeMap<String, Content>,
}

/// Of two entries for one path, another reader could take the one that was not checked.
fn each_path_once<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Content>, D::Error> {
    struct Files;
    impl<'de> Visitor<'de> for Files {
        type Value = BTreeMap<String, Content>;

        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("files by their paths")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
            let mut files = BTreeMap::new();
            while let Some((path, content)) = entries.next_entry::<String, Content>()? {
                if files.insert(path.clone(), content).is_some() {
                    return Err(A::Error::custom(format!("a commit holds {path:?} twice")));
                }
            }
            Ok(files)
        }
    }
    deserializer.deserialize_map(Files)
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Content {
    Text(String),
    Base64(String),
    /// That many bytes of the file's previous version, then this text. It keeps `state.json` from repeating itself.
    Amended(usize, String),
}

pub fn write(record: &Record<'_>) -> Result<String> {
    let world = record.world;
    let git = record.place.git();
    let mut state = String::new();
    let mut commits = Vec::new();
    for (id, names) in &record.ledger.commits {
        let mut files = BTreeMap::new();
        for name in names {
            let bytes = world.blob(git, id, &record.place.path(name), limits::LEDGER_FILE)?.unwrap_or_default();
            let content = match String::from_utf8(bytes) {
                Err(error) => Content::Base64(Base64::encode_string(error.as_bytes())),
                Ok(text) if name != STATE => Content::Text(text),
                Ok(text) => {
                    let kept = text.floor_char_boundary(
                        state.bytes().zip(text.bytes()).take_while(|(old, new)| old == new).count(),
                    );
                    state = text;
                    Content::Amended(kept, state.split_at(kept).1.into())
                }
            };
            files.insert(name.clone(), content);
        }
        let commit = world.object(git, id, limits::LEDGER_FILE)?.map(|commit| commit.bytes).unwrap_or_default();
        let message = Commit::parse(id, &commit).message;
        commits.push(RecordCommit { id: id.clone(), message, files });
    }
    let text = json::pretty(&RecordFile { onrecord_record: FORMAT, commits });
    if text.len() as u64 > limits::RECORD_FILE {
        Err(limits::too_large("the record file", limits::RECORD_FILE))
    } else {
        Ok(text)
    }
}

/// Runs `read` on a dialogue of the repository or, if there is none by that name, on a record file.
pub fn open<T>(world: &dyn World, label: &str, read: impl FnOnce(&dyn World, Place) -> Result<T>) -> Result<T> {
    let is_file =
        || world.real_path(&world.absolute(label)).and_then(|path| world.kind_of(&path)) == Ok(Some(FileKind::File));
    match lookup::find(world, label) {
        Ok(place) => read(world, place),
        Err(refusal) if label.is_empty() || !is_file() => Err(refusal),
        Err(_) => {
            let archive = Archive::parse(&world.read_input("record file", label, limits::RECORD_FILE, true)?);
            let repository = Repository { root: None, directory: "/".into(), common: "/".into() };
            let place = Place { name: None, reference: "HEAD".into(), ..Place::named(repository, label) };
            read(&archive.map_err(|refusal| refusal.within(label))?, place)
        }
    }
}

#[derive(Default)]
struct Archive {
    revisions: Vec<Revision>,
    messages: BTreeMap<String, String>,
    blobs: BTreeMap<String, Vec<u8>>,
}

fn malformed(problem: impl std::fmt::Display) -> Refusal {
    Code::InvalidRecordFile
        .refuse(format!("it is not a record file: {problem}"))
        .hint("Make one with: onrecord export D --record FILE")
}

impl Archive {
    fn parse(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            onrecord_record: u64,
        }
        let text = crate::base::text::decode(bytes).map_err(malformed)?;
        if serde_json::from_str::<Version>(&text).map_err(malformed)?.onrecord_record != FORMAT {
            return Err(Code::UnknownFormat.refuse("it is from a newer onrecord").hint("Upgrade onrecord."));
        }
        let RecordFile { commits, .. } = serde_json::from_str(&text).map_err(malformed)?;
        if commits.len() > limits::TURNS + limits::RULINGS + limits::COUNTERSIGNATURES + limits::FURTHER_DECISIONS + 2 {
            return Err(malformed(format_args!("it has more commits than {} turns need", limits::TURNS)));
        }
        let mut archive = Self::default();
        let mut tree = BTreeMap::<String, String>::new();
        let mut size = 0;
        for RecordCommit { id, message, files } in commits {
            let mut changes = Vec::new();
            for (path, content) in files {
                let previous = tree.get(&path).and_then(|id| archive.blobs.get(id)).map_or(&[][..], Vec::as_slice);
                let bytes = match content {
                    _ if !paths::is_contained(&path) => None,
                    Content::Text(text) => Some(text.into()),
                    Content::Base64(text) => Base64::decode_vec(&text).ok(),
                    Content::Amended(kept, text) => previous.get(..kept).map(|kept| [kept, text.as_bytes()].concat()),
                };
                let bytes = bytes.ok_or_else(|| malformed(format_args!("{path:?} has a bad name or content")))?;
                size += bytes.len() as u64;
                if size > 4 * limits::RECORD_FILE {
                    return Err(limits::too_large("its content", 4 * limits::RECORD_FILE));
                }
                let blob = digest::sha256(&bytes);
                archive.blobs.insert(blob.clone(), bytes);
                changes.push(Change {
                    existed: tree.insert(path.clone(), blob.clone()).is_some(),
                    path,
                    mode: FILE_MODE,
                    id: blob,
                });
            }
            let parents = Vec::from_iter(archive.revisions.last().map(|parent| parent.id.clone()));
            archive.messages.insert(id.clone(), message);
            archive.revisions.push(Revision { id, parents, changes });
        }
        let is_own = |id: &String| digest::is_hex(id, &[40, 64]) && !archive.blobs.contains_key(id);
        if archive.messages.len() != archive.revisions.len() || !archive.messages.keys().all(is_own) {
            return Err(malformed("a commit's id is malformed or is used twice"));
        }
        Ok(archive)
    }

    fn object(&self, name: &str) -> Option<(String, &'static str, Vec<u8>)> {
        let blob = |id: &str| Some((id.into(), "blob", self.blobs.get(id)?.clone()));
        let (revision, path) = name.split_once(':').map_or((name, None), |(revision, path)| (revision, Some(path)));
        let id = if revision.starts_with("HEAD") { &self.revisions.last()?.id } else { revision };
        let Some(message) = self.messages.get(id) else { return blob(name) };
        let Some(path) = path else { return Some((id.into(), "commit", format!("\n\n{message}").into())) };
        let upto = self.revisions.get(..=self.revisions.iter().position(|revision| revision.id == id)?)?;
        let mut changes = upto.iter().flat_map(|revision| &revision.changes);
        if !path.is_empty() {
            return blob(&changes.rfind(|change| change.path == path)?.id);
        }
        let tree = root_tree(&changes.map(|change| (change.path.as_str(), change.id.as_str())).collect());
        Some((digest::sha256(&tree), "tree", tree))
    }
}

/// In Git's format. A folder's id only has to change whenever anything in it does.
fn root_tree(files: &BTreeMap<&str, &str>) -> Vec<u8> {
    let mut entries = Vec::new();
    let mut folders = BTreeMap::<_, String>::new();
    for (path, id) in files {
        match path.split_once('/') {
            Some((folder, rest)) => folders.entry(folder).or_default().extend([rest, "\0", id]),
            None => entries.push((format!("100644 {path}\0"), (*id).to_owned())),
        }
    }
    entries.extend(folders.into_iter().map(|(name, listing)| (format!("40000 {name}\0"), digest::sha256(listing))));
    entries
        .into_iter()
        .flat_map(|(head, id)| [head.into_bytes(), digest::from_hex(&id).unwrap_or_default()].concat())
        .collect()
}

impl Git for Archive {
    fn objects(&self, _: &str, names: &[String], limit: u64) -> Effect<Vec<Option<Object>>> {
        let object = |(id, kind, bytes): (String, &str, Vec<u8>)| {
            let size = bytes.len() as u64;
            Object { id, kind: kind.into(), size, bytes: if size > limit { Vec::new() } else { bytes } }
        };
        Ok(names.iter().map(|name| self.object(name).map(object)).collect())
    }

    /// Only the last commit's is ever asked for.
    fn tree(&self, _: &str, _: &str) -> Effect<Vec<TreeEntry>> {
        let changes = self.revisions.iter().flat_map(|revision| &revision.changes);
        let latest = BTreeMap::from_iter(changes.map(|change| (&change.path, &change.id)));
        let entry = |(path, id): (&String, &String)| {
            let size = self.blobs.get(id).map_or(0, |bytes| bytes.len() as u64);
            TreeEntry { path: path.clone(), mode: FILE_MODE, id: id.clone(), size }
        };
        Ok(latest.into_iter().map(entry).collect())
    }

    fn history(&self, _: &str, _: &str, _: &[String]) -> Effect<Vec<Revision>> {
        Ok(self.revisions.clone())
    }
}

impl Files for Archive {
    fn read(&self, _: &str, _: u64, _: bool) -> Effect<Vec<u8>> {
        Err(Fault::new(FaultKind::NotFound, "a record file holds only commits"))
    }
}

impl Env for Archive {}
impl Process for Archive {}
impl Sqlite for Archive {}
impl Store for Archive {}
impl Hooks for Archive {}
