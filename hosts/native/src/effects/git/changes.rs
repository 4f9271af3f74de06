//! The `changes` import. Whatever Git has to write for it goes to a temporary folder.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::temporary::Temporary;
use onrecord_core::world::{Difference, Effect, Fault, FaultKind, Snapshot, Span, Version};

use super::command::{self, git, run, text};
use super::read::{fields, mode};
use super::{Helpers, read};
use crate::effects::fault;

fn lines(output: &[u8]) -> Vec<String> {
    text(output).lines().map(String::from).collect()
}

fn terminated(paths: &[String]) -> Vec<u8> {
    paths.iter().flat_map(|path| path.bytes().chain([0])).collect()
}

/// Git on an index of its own. A split index would leave its shared half in the repository.
fn with_index(repository: &str, index: &Path, arguments: &[&str]) -> std::process::Command {
    let mut command = git(repository, &["-c", "core.splitIndex=false"]);
    command.args(arguments).env("GIT_INDEX_FILE", index);
    command
}

pub fn between(repository: &str, base: Option<&str>, head: &str) -> Effect<Span> {
    let walk = ["rev-list", "--topo-order", "--reverse", "--end-of-options", head];
    let Some(base) = base else {
        let commits = lines(&run(git(repository, &walk).arg("--"))?);
        return Ok(Span { base: None, commits, upstream: None, is_tangled: false });
    };
    let shared = run(&mut git(repository, &["merge-base", "--all", "--end-of-options", base, head]));
    let shared = lines(&shared.map_err(|failure| Fault { kind: FaultKind::NotFound, ..failure })?);
    let commits = lines(&run(git(repository, &walk).args([&format!("^{base}"), "--"]))?);
    let followed = format!("{base}@{{upstream}}");
    let upstream = run(&mut git(repository, &["rev-parse", "--verify", "--abbrev-ref", "--end-of-options", &followed]));
    let upstream = upstream.ok().map(|name| text(&name));
    Ok(Span { base: shared.first().cloned(), commits, upstream, is_tangled: shared.len() > 1 })
}

/// Git inflates one commit at a time, so two of its processes share the tips.
pub fn mentioning(repository: &str, tips: &[String], words: &str) -> Effect<Vec<String>> {
    let search = |tips: &[String]| {
        let mut walk = git(repository, &["rev-list", "--stdin", "--fixed-strings", "--grep", words]);
        if tips.is_empty() { Ok(Vec::new()) } else { command::feed(&mut walk, (tips.join("\n") + "\n").as_bytes()) }
    };
    let (early, late) = tips.split_at(tips.len() / 2);
    std::thread::scope(|scope| {
        let first = scope.spawn(|| search(early));
        let second = search(late);
        let first = first.join().map_err(|_| crate::effects::other("a search of the history failed"))?;
        Ok(lines(&[first?, second?].concat()))
    })
}

impl Helpers {
    pub fn attributes(
        &mut self,
        repository: &str,
        commit: Option<&str>,
        paths: &[String],
        names: &[String],
    ) -> Effect<Vec<Vec<String>>> {
        let mut check = match commit {
            // `--source` would do this, but only from Git 2.40.
            Some(commit) => with_index(repository, &self.index_of(repository, commit)?, &["check-attr", "--cached"]),
            None => git(repository, &["check-attr"]),
        };
        let output = command::feed(check.args(["-z", "--stdin"]).args(names), &terminated(paths))?;
        let values: Vec<_> = fields(&output).skip(2).step_by(3).collect();
        Ok(values.chunks(names.len().max(1)).map(Vec::from).collect())
    }

    /// An index of a commit's files. It is kept for the call, since it takes long to make in a large repository.
    fn index_of(&mut self, repository: &str, commit: &str) -> Effect<PathBuf> {
        let is_id = commit.len() >= 40 && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
        if let Some(folder) = self.indexes.get(commit).filter(|_| is_id) {
            return Ok(folder.path().join("index"));
        }
        let folder = Temporary::new()?;
        let index = folder.path().join("index");
        run(&mut with_index(repository, &index, &["read-tree", "--no-recurse-submodules", commit]))?;
        self.indexes.insert(commit.into(), folder);
        Ok(index)
    }

    /// Where the objects of snapshots are, if one has been made. The repository's own are its alternates.
    pub(super) fn overlay(&self) -> Option<PathBuf> {
        self.snapshots.as_ref().map(|folder| folder.path().join("objects"))
    }

    pub fn fetch(&mut self, repository: &str, commits: &[String]) -> Effect<()> {
        let promisor = self.promisor.get_or_insert_with(|| {
            let keys = r"^(remote\..*\.promisor|extensions\.partialclone)$";
            let settings = run(&mut git(repository, &["config", "--get-regexp", keys])).unwrap_or_default();
            lines(&settings).iter().find_map(|setting| match setting.rsplit_once(' ')? {
                ("extensions.partialclone", remote) => Some(remote.to_owned()),
                (key, "true") => Some(key.strip_prefix("remote.")?.strip_suffix(".promisor")?.to_owned()),
                _ => None,
            })
        });
        let Some(remote) = promisor else { return Ok(()) };
        // Without trees, the first round learns only which trees are missing.
        for _ in 0..2 {
            let listed =
                run(git(repository, &["rev-list", "--objects", "--missing=print", "--no-walk"]).args(commits))?;
            let missing: String =
                lines(&listed).iter().filter_map(|line| Some(format!("{}\n", line.strip_prefix('?')?))).collect();
            if missing.is_empty() {
                break;
            }
            // The command that Git itself runs for one missing object. It may have to ask for a passphrase.
            let mut fetch = command::interactive(repository, &["-c", "fetch.negotiationAlgorithm=noop", "fetch"]);
            fetch.args([
                "--no-tags",
                "--no-write-fetch-head",
                "--recurse-submodules=no",
                "--filter=blob:none",
                "--stdin",
            ]);
            command::feed(fetch.args(["--no-auto-gc", "--", remote]), missing.as_bytes())?;
        }
        Ok(())
    }

    /// Copies the index to the folder of the snapshots. Gives that copy, and the folder for their objects.
    fn begin_snapshot(&mut self, repository: &str) -> Effect<(PathBuf, PathBuf)> {
        let opened = read::open(repository)?;
        if self.snapshots.is_none() {
            let folder = Temporary::new()?;
            let info = folder.path().join("objects/info");
            fs::create_dir_all(&info).map_err(fault)?;
            fs::write(info.join("alternates"), format!("{}/objects\n", opened.common)).map_err(fault)?;
            self.snapshots = Some(folder);
            self.readers = Default::default();
        }
        let objects = self.overlay().unwrap_or_default();
        let index = objects.with_file_name("index");
        copy_index(&Path::new(&opened.directory).join("index"), &index)?;
        Ok((index, objects))
    }

    pub fn staged(&mut self, repository: &str) -> Effect<String> {
        let (index, objects) = self.begin_snapshot(repository)?;
        let mut write = with_index(repository, &index, &["write-tree", "--missing-ok"]);
        Ok(text(&run(write.env("GIT_OBJECT_DIRECTORY", objects))?))
    }

    pub fn capture(&mut self, repository: &str, also: &[String]) -> Effect<Snapshot> {
        let (index, objects) = self.begin_snapshot(repository)?;
        let scratch = |arguments: &[&str]| {
            let settings =
                ["-c", "core.safecrlf=false", "-c", "core.looseCompression=0", "-c", "core.bigFileThreshold=4g"];
            let mut command = with_index(repository, &index, &settings);
            command.args(arguments).env("GIT_OBJECT_DIRECTORY", &objects);
            command
        };
        // It goes on past a file that it cannot read. Whatever it leaves is listed below, so its status says nothing more.
        command::output(&mut scratch(&["add", "--update", "--ignore-errors"]))?;
        if !also.is_empty() {
            let add = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
            command::feed(&mut scratch(&add), &terminated(also))?;
        }
        let left = run(&mut scratch(&["diff-files", "-z", "--name-only", "--ignore-submodules=untracked"]))?;
        let tree = text(&run(&mut scratch(&["write-tree", "--missing-ok"]))?);
        Ok(Snapshot { tree, unsettled: fields(&left).filter(|path| !path.is_empty()).collect() })
    }

    pub fn compare(&self, repository: &str, before: Option<&str>, after: &str) -> Effect<Vec<Difference>> {
        let empty = || run(&mut git(repository, &["hash-object", "-t", "tree", "--stdin"])).map(|id| text(&id));
        let before = before.map_or_else(empty, |before| Ok(before.into()))?;
        let flags = ["diff-tree", "-r", "-z", "--raw", "--find-renames", "--no-abbrev", "--ignore-submodules=none"];
        let mut command = git(repository, &flags);
        command.args(["--end-of-options", &before, after, "--"]);
        let output = run(command.envs(self.overlay().map(|objects| ("GIT_OBJECT_DIRECTORY", objects))))?;
        let mut fields = fields(&output);
        let mut differences = Vec::new();
        while let Some(head) = fields.next() {
            let words: Vec<_> = head.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old_id, new_id, status] = words.as_slice() else { continue };
            let old_path = fields.next().unwrap_or_default();
            let path = if status.starts_with('R') { fields.next().unwrap_or_default() } else { old_path.clone() };
            let version =
                |bits, id: &str| Some(Version { mode: mode(bits), id: id.into() }).filter(|found| found.mode != 0);
            differences.push(Difference {
                path,
                old_path,
                before: version(old_mode, old_id),
                after: version(new_mode, new_id),
            });
        }
        Ok(differences)
    }
}

/// The copy keeps the time of the file, by which Git judges whether its entries can be trusted.
fn copy_index(from: &Path, to: &Path) -> Effect<()> {
    let copied = fs::metadata(from).and_then(|metadata| {
        fs::copy(from, to)?;
        fs::File::options().write(true).open(to)?.set_modified(metadata.modified()?)
    });
    copied.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(fault(error)) })
}
