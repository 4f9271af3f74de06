//! Writes commits through plumbing, so that no hook, filter or staged file has any part in them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

use onrecord_core::world::{Effect, Fault, FaultKind, NewFile, TreeEntry};

use super::command::{self, Answers, Batch, git, run, text};
use super::{Helpers, read};
use crate::effects::{fault, other};

/// Fewer blobs are written loose, as Git would after a fetch.
const WORTH_A_PACK: usize = 100;

/// A tree's entries by name, each as `mktree` takes it: mode, type and id.
type Entries = BTreeMap<Vec<u8>, String>;

impl Helpers {
    pub fn author(&mut self, repository: &str, is_users: bool) -> Effect<String> {
        let author = self.author.clone().map_or_else(|| identity(repository), Ok)?;
        if !self.has_signed && self.signs(repository, is_users)? {
            let empty = self.make_tree(repository, &Entries::new())?;
            let signed = self.commit_tree(repository, &empty, None, "Check that signing works\n", is_users);
            let setting = signing_setting(is_users);
            signed.map_err(|failure| other(format!("{setting} is set, but Git cannot sign: {}", failure.message)))?;
            self.has_signed = true;
        }
        Ok(self.author.insert(author).clone())
    }

    /// Plumbing signs only when it is told to.
    fn signs(&mut self, repository: &str, is_users: bool) -> Effect<bool> {
        if let Some(known) = self.signs.get(&is_users) {
            return Ok(*known);
        }
        let value =
            run(&mut git(repository, &["config", "--type=bool", "--default=false", signing_setting(is_users)]))?;
        Ok(*self.signs.entry(is_users).or_insert(text(&value) == "true"))
    }

    pub fn commit(
        &mut self,
        repository: &str,
        parent: Option<&str>,
        files: &[NewFile],
        message: &str,
        is_users: bool,
    ) -> Effect<String> {
        let ids = self.write_blobs(repository, files)?;
        let blobs =
            Vec::from_iter(files.iter().zip(&ids).map(|(file, id)| (file.path.as_str(), file.mode, id.as_str())));
        let entries = self.lay(repository, parent.map(|parent| format!("{parent}^{{tree}}")), &blobs)?;
        let tree = self.make_tree(repository, &entries)?;
        self.commit_tree(repository, &tree, parent, message, is_users)
    }

    fn write_blobs(&mut self, repository: &str, files: &[NewFile]) -> Effect<Vec<String>> {
        if files.len() >= WORTH_A_PACK {
            return pack_blobs(repository, files);
        }
        let directory = super::temporary::Temporary::new()?;
        let mut requests = Vec::new();
        for (number, file) in files.iter().enumerate() {
            let path = directory.path().join(number.to_string());
            fs::write(&path, &file.bytes).and_then(|()| writeln!(requests, "{}", path.display())).map_err(fault)?;
        }
        let read = |answers: &mut Answers| files.iter().map(|_| command::read_line(answers)).collect();
        Batch::ask(
            &mut self.blob_writer,
            || git(repository, &["hash-object", "-w", "--no-filters", "--stdin-paths"]),
            &requests,
            read,
        )
    }

    /// Lays blobs, each with its path and mode, over the tree `base`. Only the trees on the way to them are read.
    fn lay(&mut self, repository: &str, base: Option<String>, blobs: &[(&str, u32, &str)]) -> Effect<Entries> {
        let mut entries = base.map_or_else(|| Ok(Entries::new()), |base| self.read_tree(repository, base))?;
        let mut below = BTreeMap::<_, Vec<_>>::new();
        for (path, mode, id) in blobs {
            match path.split_once('/') {
                Some((folder, rest)) => below.entry(folder).or_default().push((rest, *mode, *id)),
                None if *mode == 0 => drop(entries.remove(path.as_bytes())),
                None => drop(entries.insert(path.as_bytes().into(), format!("{mode:o} blob {id}"))),
            }
        }
        for (folder, blobs) in below {
            let present =
                entries.get(folder.as_bytes()).map(|entry| entry.strip_prefix("40000 tree ").map(String::from));
            let base = present
                .map(|tree| {
                    tree.ok_or_else(|| other(format!("{folder} is committed as something other than a folder")))
                })
                .transpose()?;
            let inner = self.lay(repository, base, &blobs)?;
            if inner.is_empty() {
                entries.remove(folder.as_bytes());
            } else {
                entries.insert(folder.into(), format!("40000 tree {}", self.make_tree(repository, &inner)?));
            }
        }
        Ok(entries)
    }

    fn read_tree(&mut self, repository: &str, name: String) -> Effect<Entries> {
        let unreadable = || other("a tree of the parent commit is missing or damaged");
        let tree = self.objects(repository, &[name], u64::MAX)?.pop().flatten().ok_or_else(unreadable)?;
        let mut entries = Entries::new();
        let mut rest = tree.bytes.as_slice();
        while !rest.is_empty() {
            let (mode, name, id) = split_entry(&mut rest, tree.id.len() / 2).ok_or_else(unreadable)?;
            let kind = match mode {
                0o40000 => "tree",
                0o160_000 => "commit",
                _ => "blob",
            };
            entries.insert(
                name.into(),
                format!("{mode:o} {kind} {}", id.iter().map(|byte| format!("{byte:02x}")).collect::<String>()),
            );
        }
        Ok(entries)
    }

    fn make_tree(&mut self, repository: &str, entries: &Entries) -> Effect<String> {
        let mut request: Vec<_> =
            entries.iter().flat_map(|(name, entry)| [entry.as_bytes(), b"\t", name, b"\0"].concat()).collect();
        request.push(0);
        // It remembers which objects were missing, and a partial clone lacks some for good.
        Batch::ask(
            &mut self.tree_writer,
            || git(repository, &["mktree", "--batch", "-z", "--missing"]),
            &request,
            command::read_line,
        )
    }

    fn commit_tree(
        &mut self,
        repository: &str,
        tree: &str,
        parent: Option<&str>,
        message: &str,
        is_users: bool,
    ) -> Effect<String> {
        let mut command = if self.signs(repository, is_users)? {
            command::interactive(repository, &["commit-tree", "-S"])
        } else {
            git(repository, &["commit-tree"])
        };
        command.arg(tree).args(parent.into_iter().flat_map(|parent| ["-p", parent]));
        command::feed(&mut command, message.as_bytes()).map(|id| text(&id))
    }
}

/// A record has many commits, and a hardware key is touched for each that is signed. Its decision has a signature of its own.
fn signing_setting(is_users: bool) -> &'static str {
    if is_users { "commit.gpgsign" } else { "onrecord.gpgsign" }
}

fn identity(repository: &str) -> Effect<String> {
    let [author, committer] =
        ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].map(|name| command::spawn(&mut git(repository, &["var", name])));
    let author = command::finish(author?);
    let both = command::finish(committer?).and(author);
    let identity = text(&both.map_err(|_| Fault::new(FaultKind::NotFound, "Git has no identity to commit with"))?);
    Ok(identity.split(" <").next().unwrap_or_default().into())
}

/// One pack costs far less than a file for each.
fn pack_blobs(repository: &str, files: &[NewFile]) -> Effect<Vec<String>> {
    let mut stream = Vec::new();
    for (mark, NewFile { bytes, .. }) in (1..).zip(files) {
        stream.extend([format!("blob\nmark :{mark}\ndata {}\n", bytes.len()).as_bytes(), bytes, b"\n"].concat());
    }
    stream.extend((1..=files.len()).flat_map(|mark| format!("get-mark :{mark}\n").into_bytes()));
    let ids = command::feed(&mut git(repository, &["fast-import", "--quiet", "--depth=0"]), &stream)?;
    Ok(text(&ids).lines().map(String::from).collect())
}

fn split_entry<'a>(rest: &mut &'a [u8], id_length: usize) -> Option<(u32, &'a [u8], &'a [u8])> {
    let mut until = |end: u8| {
        let field = rest.split_off(..rest.iter().position(|byte| *byte == end)?)?;
        rest.split_off_first().map(|_| field)
    };
    let mode = until(b' ')?;
    let name = until(0)?;
    Some((read::mode(str::from_utf8(mode).ok()?), name, rest.split_off(..id_length)?))
}

/// As its stdin, a lock stays held for as long as the command runs.
fn holding(command: &mut Command, lock: Option<File>) -> &mut Command {
    command.stdin(lock.map_or_else(Stdio::null, Stdio::from))
}

pub fn advance(
    repository: &str,
    reference: &str,
    expected: Option<&str>,
    commit: &str,
    lock: Option<File>,
) -> Effect<()> {
    let mut update =
        git(repository, &["update-ref", "-m", "onrecord", "--", reference, commit, expected.unwrap_or_default()]);
    run(holding(&mut update, lock)).map(drop).map_err(|failure| {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| failure.message.contains(phrase));
        if says(&["File exists", "cannot lock references"]) {
            Fault { kind: FaultKind::Busy, ..failure }
        } else if says(&["but expected", "reference already exists", "unable to resolve reference"]) {
            Fault { kind: FaultKind::Exists, ..failure }
        } else {
            failure
        }
    })
}

/// The caller has the index locked, so Git works on a second name for it, which then replaces the first.
pub fn stage(
    repository: &str,
    git_directory: &str,
    entries: &[TreeEntry],
    lock: impl Fn() -> Effect<Option<File>>,
) -> Effect<()> {
    let (index, next) = (format!("{git_directory}/index"), format!("{git_directory}/onrecord-index"));
    let unless_missing = |outcome: std::io::Result<()>| {
        outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(fault(error)) })
    };
    unless_missing(fs::remove_file(&next))?;
    unless_missing(fs::remove_file(format!("{next}.lock")))?;
    // A link keeps the time of the file, by which Git judges whether its entries can be trusted.
    unless_missing(fs::hard_link(&index, &next).or_else(|_| fs::copy(&index, &next).map(drop)))?;
    for page in entries.chunks(200) {
        let mut update = git(repository, &["update-index", "--add", "--replace"]);
        update.args(
            page.iter()
                .flat_map(|entry| ["--cacheinfo".into(), format!("{:o},{},{}", entry.mode, entry.id, entry.path)]),
        );
        run(holding(update.env("GIT_INDEX_FILE", &next), lock()?))?;
    }
    fs::rename(&next, index).map_err(fault)?;
    // Renaming does nothing if Git left the two names on one file.
    unless_missing(fs::remove_file(next))
}
