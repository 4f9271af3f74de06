//! Reads from a repository, and changes nothing in it.

use std::io::{self, Read};
use std::path::Path;

use onrecord_core::world::{
    Change, DirtyPath, Effect, Fault, FaultKind, Object, Reference, Repository, Revision, Signature, SignatureState,
    TreeEntry,
};

use super::command::{self, Answers, Batch, git, run, text};
use crate::effects::other;

pub fn fields(output: &[u8]) -> impl Iterator<Item = String> {
    output.split(|byte| *byte == 0).map(|field| String::from_utf8_lossy(field).into_owned())
}

pub fn mode(octal: &str) -> u32 {
    u32::from_str_radix(octal, 8).unwrap_or_default()
}

pub fn open(path: &str) -> Effect<Repository> {
    let directory = Path::new(path).ancestors().find(|path| path.is_dir()).and_then(Path::to_str).unwrap_or("/");
    let output = command::output(&mut git(
        directory,
        &["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-toplevel"],
    ))?;
    // Without a working tree it prints the first two, and then fails.
    match text(&output.stdout).split('\n').map(String::from).collect::<Vec<_>>().as_slice() {
        [directory, common, root @ ..] if root.len() <= 1 && directory.starts_with('/') => {
            Ok(Repository { root: root.first().cloned(), directory: directory.clone(), common: common.clone() })
        }
        _ if output.status.success() => Err(other("it needs Git 2.31 or later, and a path with no line break")),
        _ => {
            let failure = command::failure(&output.stderr);
            Err(if failure.message.contains("not a git repository") {
                Fault { kind: FaultKind::NotFound, ..failure }
            } else {
                failure
            })
        }
    }
}

pub fn references(repository: &str, patterns: &[String]) -> Effect<Vec<Reference>> {
    let output =
        run(git(repository, &["for-each-ref", "--format=%(refname)%00%(objectname)%00%(worktreepath)%00", "--"])
            .args(patterns))?;
    let fields: Vec<_> = fields(&output).collect();
    let reference = |[name, commit, worktree]: &[String; 3]| Reference {
        name: name.trim_start().into(),
        commit: commit.clone(),
        worktree: Some(worktree.clone()).filter(|path| !path.is_empty()),
    };
    Ok(fields.as_chunks().0.iter().map(reference).collect())
}

/// A repository, and the folder of its snapshots' objects if it has one.
pub type Source<'a> = (&'a str, Option<&'a Path>);

/// Git inflates one object at a time, so a long list is shared between two of its processes.
pub fn objects(
    [first, second]: &mut [Option<Batch>; 2],
    repository: Source<'_>,
    names: &[String],
    limit: u64,
) -> Effect<Vec<Option<Object>>> {
    const WORTH_SHARING: usize = 10;
    if names.len() < WORTH_SHARING {
        return read_objects(first, repository, names, limit);
    }
    let (early, late) = names.split_at(names.len() / 2);
    std::thread::scope(|scope| {
        let late = scope.spawn(|| read_objects(second, repository, late, limit));
        let mut objects = read_objects(first, repository, early, limit)?;
        objects.extend(late.join().map_err(|_| other("a reading thread failed"))??);
        Ok(objects)
    })
}

fn read_objects(
    reader: &mut Option<Batch>,
    (repository, overlay): Source<'_>,
    names: &[String],
    limit: u64,
) -> Effect<Vec<Option<Object>>> {
    // A name is one line of the request, so one with a line break is asked for by its id.
    let as_line = |name: &String| {
        if name.contains(['\n', '\r', '\0']) {
            run(&mut git(repository, &["rev-parse", "--verify", "--end-of-options", name])).ok().map(|id| text(&id))
        } else {
            Some(name.clone())
        }
    };
    let lines = Vec::from_iter(names.iter().map(as_line));
    let requests: String = lines.iter().flatten().flat_map(|line| [line, "\n"]).collect();
    let read = |answers: &mut Answers| {
        lines.iter().map(|line| if line.is_some() { read_object(answers, limit) } else { Some(None) }).collect()
    };
    let start = || {
        let mut command = git(repository, &["cat-file", "--batch"]);
        command.envs(overlay.map(|objects| ("GIT_OBJECT_DIRECTORY", objects)));
        command
    };
    Batch::ask(reader, start, requests.as_bytes(), read)
}

fn read_object(answers: &mut Answers, limit: u64) -> Option<Option<Object>> {
    let header = command::read_line(answers)?;
    let parts: Vec<_> = header.split(' ').collect();
    let ([id, kind, _], Some(Ok(size))) = (parts.as_slice(), parts.last().map(|size| size.parse::<u64>())) else {
        return Some(None);
    };
    let mut bytes = vec![0; if size <= limit { size as usize } else { 0 }];
    answers.read_exact(&mut bytes).ok()?;
    io::copy(&mut answers.take(size + 1 - bytes.len() as u64), &mut io::sink()).ok().filter(|skipped| *skipped > 0)?;
    Some(Some(Object { id: (*id).into(), kind: (*kind).into(), size, bytes }))
}

pub fn tree(repository: &str, commit: &str) -> Effect<Vec<TreeEntry>> {
    let output = run(&mut git(repository, &["ls-tree", "-r", "-z", "--long", "--full-tree", commit]))?;
    let entry = |row: String| {
        let (head, path) = row.split_once('\t')?;
        let [bits, _, id, size] = <[&str; 4]>::try_from(head.split_whitespace().collect::<Vec<_>>()).ok()?;
        Some(TreeEntry { path: path.into(), mode: mode(bits), id: id.into(), size: size.parse().unwrap_or_default() })
    };
    Ok(fields(&output).filter_map(entry).collect())
}

pub fn history(repository: &str, tip: &str, paths: &[String]) -> Effect<Vec<Revision>> {
    revisions(&mut git(repository, &["log", "--full-history", "--topo-order", "--reverse"]), tip, paths)
}

pub fn log(repository: &str, tip: &str, most: u32) -> Effect<Vec<Revision>> {
    let mut walk = git(repository, &["log", "--no-merges", &format!("--max-count={most}")]);
    // A clone without trees would else ask its remote for each commit's, one by one.
    revisions(walk.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")]), tip, &[])
}

fn revisions(walk: &mut std::process::Command, tip: &str, paths: &[String]) -> Effect<Vec<Revision>> {
    let form = ["--format=%H %P", "--no-show-signature", "--no-color"];
    let changes = [
        "--raw",
        "-z",
        "--root",
        "--full-diff",
        "--diff-merges=off",
        "--no-renames",
        "--no-abbrev",
        "--ignore-submodules=none",
        "-O/dev/null",
    ];
    let output = run(walk.args(form).args(changes).args([tip, "--"]).args(paths))?;
    let mut fields = fields(&output);
    let mut revisions = Vec::<Revision>::new();
    while let Some(field) = fields.next() {
        let words: Vec<_> = field.split_whitespace().collect();
        match (words.as_slice(), revisions.last_mut()) {
            ([old, new, _, id, _], Some(revision)) if old.starts_with(':') => {
                let path = fields.next().unwrap_or_default();
                revision.changes.push(Change { path, existed: *old != ":000000", mode: mode(new), id: (*id).into() });
            }
            ([id, parents @ ..], _) => {
                revisions.push(Revision {
                    id: (*id).into(),
                    parents: parents.iter().map(|parent| (*parent).into()).collect(),
                    changes: Vec::new(),
                });
            }
            ([], _) => {}
        }
    }
    Ok(revisions)
}

pub fn signatures(repository: &str, commits: &[String]) -> Effect<Vec<Signature>> {
    // With no list of signers Git would not check an SSH signature at all.
    let has_signers = run(&mut git(repository, &["config", "--get", "gpg.ssh.allowedSignersFile"])).is_ok();
    let unchecked = || vec![Signature { state: SignatureState::Unchecked, signer: String::new() }; commits.len()];
    let Ok(mut found) = check_signatures(repository, commits, has_signers) else { return Ok(unchecked()) };
    // Git also says "bad" if the list allows the key only for other uses.
    if has_signers && found.iter().any(|signature| signature.state == SignatureState::Bad) {
        let alone = check_signatures(repository, commits, false).unwrap_or_else(|_| unchecked());
        for (signature, alone) in found.iter_mut().zip(alone).filter(|(one, _)| one.state == SignatureState::Bad) {
            *signature = alone;
        }
    }
    Ok(found)
}

fn check_signatures(repository: &str, commits: &[String], has_signers: bool) -> Effect<Vec<Signature>> {
    let mut log = git(repository, if has_signers { &[] } else { &["-c", "gpg.ssh.allowedSignersFile=/dev/null"] });
    log.args(["log", "--no-walk=unsorted", "--no-show-signature", "-z", "--format=%G?%x00%GS%x00%GK"]);
    let done = command::output(log.args(commits).arg("--"))?;
    if !done.status.success() || text(&done.stderr).contains("cannot run") {
        return Err(command::failure(&done.stderr));
    }
    let output = done.stdout;
    let signature = |[state, signer, key]: &[String; 3]| Signature {
        state: match state.as_str() {
            "G" => SignatureState::Trusted,
            "U" | "X" | "Y" => SignatureState::Untrusted,
            "B" | "R" => SignatureState::Bad,
            _ => SignatureState::Unchecked,
        },
        signer: if signer.is_empty() { key } else { signer }.clone(),
    };
    Ok(fields(&output).collect::<Vec<_>>().as_chunks().0.iter().map(signature).collect())
}

pub fn dirty(repository: &str, paths: &[String]) -> Effect<Vec<DirtyPath>> {
    let status =
        ["status", "--porcelain=v1", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all", "--"];
    let output = run(git(repository, &status).args(paths))?;
    let path = |row: String| {
        row.split_at_checked(3).map(|(code, path)| DirtyPath { path: path.into(), tracked: code != "?? " })
    };
    Ok(fields(&output).filter_map(path).collect())
}

pub fn config(repository: &str, keys: &[String]) -> Effect<Vec<Option<String>>> {
    let mut values = Vec::new();
    for key in keys {
        // Not through `git`, whose own settings would stand in for the user's.
        let output =
            command::output(&mut command::as_configured(repository, &["config", "--type=path", "--get", key]))?;
        match output.status.code() {
            Some(0) => values.push(Some(text(&output.stdout))),
            Some(1) => values.push(None),
            _ => return Err(command::failure(&output.stderr)),
        }
    }
    Ok(values)
}
