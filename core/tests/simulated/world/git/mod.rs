//! The imports `git`, `changes` and `remotes`, on one repository and its remotes.

mod store;
mod working;

use onrecord_core::world::{
    Change, Difference, DirtyPath, Effect, FaultKind, Git, NewFile, Object, Reference, Repository, Revision, Signature,
    SignatureState, Snapshot, Span, TreeEntry, Version,
};

use self::store::inside;
pub use self::store::{Commit, MAIN, Store, blob_id};
use super::{Machine, Simulation, fault};

/// As `git for-each-ref` does: a pattern names a ref or a folder of refs, and `*` stands for one part of a name.
fn matches(pattern: &str, name: &str) -> bool {
    let mut parts = name.split('/');
    pattern
        .trim_end_matches('/')
        .split('/')
        .all(|wanted| parts.next().is_some_and(|part| wanted == "*" || wanted == part))
}

impl Machine {
    /// A commit, or a snapshot of this call.
    fn files_of(&self, name: &str) -> &Commit {
        match self.repository.resolve(name) {
            Some(commit) => &self.repository.commits[&commit],
            None => &self.captured.commits[name],
        }
    }
}

impl Git for Simulation {
    fn open(&self, path: &str) -> Effect<Repository> {
        self.effect("git.open", |Machine { repository: Store { root, .. }, .. }| {
            if root.is_empty() || inside(root, path).is_none() {
                return fault(FaultKind::NotFound, "not a git repository");
            }
            let directory = format!("{root}/.git");
            Ok(Repository { root: Some(root.clone()), common: directory.clone(), directory })
        })
    }

    fn create(&self, path: &str, options: &[(String, String)]) -> Effect<()> {
        self.effect("git.create", |Machine { repository, .. }| {
            let name = options.iter().find(|(key, _)| key == "user.name").map(|(_, name)| name.clone());
            *repository = Store { root: path.into(), author: name.or(repository.author.take()), ..Store::default() };
            Ok(())
        })
    }

    fn references(&self, _: &str, patterns: &[String]) -> Effect<Vec<Reference>> {
        self.effect("git.references", |Machine { repository, .. }| {
            let mut found = Vec::new();
            for (name, commit) in &repository.refs {
                if patterns.iter().any(|pattern| matches(pattern, name)) {
                    let worktree = (*name == repository.head()).then(|| repository.root.clone());
                    found.push(Reference { name: name.clone(), commit: commit.clone(), worktree });
                }
            }
            Ok(found)
        })
    }

    fn objects(&self, _: &str, names: &[String], limit: u64) -> Effect<Vec<Option<Object>>> {
        let object = |(id, kind, bytes): (String, &str, Vec<u8>)| {
            let size = bytes.len() as u64;
            Object { id, kind: kind.into(), size, bytes: if size > limit { Vec::new() } else { bytes } }
        };
        self.effect("git.objects", |Machine { repository, captured, .. }| {
            Ok(names.iter().map(|name| repository.object(name).or_else(|| captured.object(name)).map(object)).collect())
        })
    }

    fn tree(&self, _: &str, commit: &str) -> Effect<Vec<TreeEntry>> {
        self.effect("git.tree", |Machine { repository, .. }| {
            let Some(commit) = repository.commits.get(commit) else { return fault(FaultKind::Other, "no such commit") };
            let mut entries = Vec::new();
            for path in commit.tree.keys() {
                let Version { mode, id } = commit.version(path).unwrap();
                entries.push(TreeEntry { path: path.clone(), mode, size: repository.blobs[&id].len() as u64, id });
            }
            Ok(entries)
        })
    }

    fn history(&self, _: &str, tip: &str, paths: &[String]) -> Effect<Vec<Revision>> {
        self.effect("git.history", |Machine { repository, .. }| {
            let touches = |change: &Change| paths.iter().any(|path| inside(path, &change.path).is_some());
            let mut revisions = Vec::new();
            for id in repository.ancestry(tip) {
                let commit = &repository.commits[&id];
                let parents = repository.parents(&id).to_vec();
                let mut against =
                    Vec::from_iter(parents.iter().map(|id| commit.changes_since(&repository.commits[id])));
                if parents.is_empty() {
                    against.push(commit.changes_since(&Commit::default()));
                }
                if against.iter().flatten().any(touches) {
                    let changes = if parents.len() > 1 { Vec::new() } else { against.remove(0) };
                    revisions.push(Revision { id, parents, changes });
                }
            }
            Ok(revisions)
        })
    }

    fn signatures(&self, _: &str, commits: &[String]) -> Effect<Vec<Signature>> {
        let forged = Signature { state: SignatureState::Bad, signer: "unknown".into() };
        self.effect("git.signatures", |_| Ok(vec![forged; commits.len()]))
    }

    fn dirty(&self, _: &str, paths: &[String]) -> Effect<Vec<DirtyPath>> {
        let is_asked =
            |file: &DirtyPath| paths.is_empty() || paths.iter().any(|path| inside(path, &file.path).is_some());
        self.effect("git.dirty", |machine| Ok(machine.dirty_paths().into_iter().filter(is_asked).collect()))
    }

    fn config(&self, _: &str, keys: &[String]) -> Effect<Vec<Option<String>>> {
        self.effect("git.config", |machine| {
            Ok(keys.iter().map(|key| machine.repository.config.get(key).cloned()).collect())
        })
    }

    fn author(&self, _: &str, _: bool) -> Effect<String> {
        self.effect("git.author", |machine| match &machine.repository.author {
            Some(author) => Ok(author.clone()),
            None => fault(FaultKind::NotFound, "Git has no identity to commit with"),
        })
    }

    fn commit(&self, _: &str, parent: Option<&str>, files: &[NewFile], message: &str, _: bool) -> Effect<String> {
        self.effect("git.commit", |Machine { repository, .. }| {
            let mut tree = parent.map(|parent| repository.commits[parent].tree.clone()).unwrap_or_default();
            tree.extend(files.iter().map(|file| (file.path.clone(), repository.blob(&file.bytes))));
            tree.retain(|path, _| !files.iter().any(|file| file.path == *path && file.mode == 0));
            let parents = Vec::from_iter(parent.map(String::from));
            Ok(repository.add(Commit { parents, tree, message: message.into(), ..Commit::default() }))
        })
    }

    fn advance(&self, _: &str, reference: &str, expected: Option<&str>, commit: &str) -> Effect<()> {
        self.effect("git.advance", |Machine { repository, .. }| {
            let reference = if reference == "HEAD" { repository.head() } else { reference.into() };
            if repository.refs.get(&reference).map(String::as_str) != expected {
                return fault(FaultKind::Exists, "the ref has moved");
            }
            repository.refs.insert(reference, commit.into());
            Ok(())
        })
    }

    fn stage(&self, _: &str, entries: &[TreeEntry]) -> Effect<()> {
        self.effect("git.stage", |Machine { repository, disk, .. }| {
            let lock = format!("{}/.git/index.lock", repository.root);
            assert!(disk.files.contains_key(&lock), "the index is not locked");
            repository.index.extend(entries.iter().map(|entry| (entry.path.clone(), entry.id.clone())));
            Ok(())
        })
    }

    fn intend(&self, _: &str, paths: &[String]) -> Effect<()> {
        self.effect("git.intend", |Machine { repository, .. }| {
            let empty = repository.blob("");
            repository.index.extend(paths.iter().map(|path| (path.clone(), empty.clone())));
            Ok(())
        })
    }

    fn forward(&self, _: &str, commit: &str) -> Effect<()> {
        self.effect("git.forward", |machine| {
            let head = machine.repository.head();
            if !machine.repository.fast_forward(&head, commit) {
                return fault(FaultKind::Other, "not possible to fast-forward");
            }
            machine.reset(&head, commit);
            Ok(())
        })
    }

    fn between(&self, _: &str, base: Option<&str>, head: &str) -> Effect<Span> {
        self.effect("changes.between", |Machine { repository, .. }| {
            let unrelated = || fault(FaultKind::NotFound, "they share no history");
            let Some(head) = repository.resolve(head) else { return unrelated() };
            let mut commits = repository.ancestry(&head);
            let Some(base) = base else { return Ok(Span { base: None, commits, upstream: None, is_tangled: false }) };
            let Some(base) = repository.resolve(base) else { return unrelated() };
            let shared = repository.merge_bases(&base, &head);
            if shared.is_empty() {
                return unrelated();
            }
            let in_base = repository.ancestry(&base);
            commits.retain(|commit| !in_base.contains(commit));
            Ok(Span { base: shared.first().cloned(), commits, upstream: None, is_tangled: shared.len() > 1 })
        })
    }

    fn mentioning(&self, _: &str, tips: &[String], words: &str) -> Effect<Vec<String>> {
        self.effect("changes.mentioning", |Machine { repository, .. }| {
            let all = tips.iter().flat_map(|tip| repository.ancestry(tip).into_iter().rev());
            Ok(all.filter(|commit| repository.commits[commit].message.contains(words)).collect())
        })
    }

    fn log(&self, _: &str, tip: &str, most: u32) -> Effect<Vec<Revision>> {
        self.effect("changes.log", |Machine { repository, .. }| {
            let empty = Commit::default();
            let mut revisions = Vec::new();
            for id in repository.ancestry(tip).into_iter().rev() {
                let parents = repository.parents(&id).to_vec();
                let before = parents.first().map_or(&empty, |parent| &repository.commits[parent]);
                if parents.len() < 2 && revisions.len() < most as usize {
                    revisions.push(Revision { changes: repository.commits[&id].changes_since(before), id, parents });
                }
            }
            Ok(revisions)
        })
    }

    fn fetch(&self, _: &str, _: &[String]) -> Effect<()> {
        // No simulated clone is partial.
        self.effect("changes.fetch", |_| Ok(()))
    }

    fn capture(&self, _: &str, also: &[String]) -> Effect<Snapshot> {
        self.effect("changes.capture", |machine| {
            let snapshot = machine.capture(also);
            Ok(Snapshot { tree: machine.captured.add(snapshot), unsettled: Vec::new() })
        })
    }

    fn staged(&self, _: &str) -> Effect<String> {
        self.effect("changes.staged", |Machine { repository, captured, .. }| {
            Ok(captured.add(Commit { tree: repository.index.clone(), ..Commit::default() }))
        })
    }

    fn compare(&self, _: &str, before: Option<&str>, after: &str) -> Effect<Vec<Difference>> {
        self.effect("changes.compare", |machine| {
            let empty = Commit::default();
            Ok(machine
                .files_of(after)
                .differences_with_renames(before.map_or(&empty, |before| machine.files_of(before))))
        })
    }

    fn attributes(
        &self,
        _: &str,
        commit: Option<&str>,
        paths: &[String],
        names: &[String],
    ) -> Effect<Vec<Vec<String>>> {
        self.effect("changes.attributes", |machine| {
            let of_path = |path: &String| names.iter().map(|name| machine.attribute(commit, path, name)).collect();
            Ok(paths.iter().map(of_path).collect())
        })
    }

    fn download(&self, _: &str, remote: &str, source: &str, target: &str) -> Effect<Vec<String>> {
        self.effect("remotes.download", |Machine { repository, remotes, .. }| {
            let Some(remote) = remotes.get(remote) else { return fault(FaultKind::NotFound, "no such remote") };
            let mut rewritten = Vec::new();
            for (name, commit) in &remote.refs {
                let Some(rest) = name.strip_prefix(source) else { continue };
                repository.copy_from(remote, commit, usize::MAX);
                if !repository.fast_forward(&format!("{target}{rest}"), commit) {
                    rewritten.push(name.trim_start_matches("refs/heads/").into());
                }
            }
            Ok(rewritten)
        })
    }

    fn upload(&self, _: &str, remote: &str, updates: &[(String, String)]) -> Effect<Vec<(String, String)>> {
        self.effect("remotes.upload", |Machine { repository, remotes, .. }| {
            let Some(remote) = remotes.get_mut(remote) else { return fault(FaultKind::NotFound, "no such remote") };
            let mut refused = Vec::new();
            for (name, commit) in updates {
                remote.copy_from(repository, commit, usize::MAX);
                if !remote.fast_forward(name, commit) {
                    refused.push((name.clone(), "[rejected] (non-fast-forward)".into()));
                }
            }
            Ok(refused)
        })
    }

    fn has_fetched(&self, _: &str, remote: &str, commit: &str) -> Effect<bool> {
        self.effect("remotes.has-fetched", |Machine { repository, .. }| {
            let mut theirs =
                repository.refs.iter().filter(|(name, _)| name.starts_with(&format!("refs/remotes/{remote}/")));
            Ok(theirs.any(|(_, tip)| repository.ancestry(tip).iter().any(|known| known == commit)))
        })
    }

    fn discard(&self, _: &str, references: &[(String, String)]) -> Effect<()> {
        self.effect("remotes.discard", |Machine { repository, .. }| {
            if references.iter().any(|(name, commit)| repository.refs.get(name) != Some(commit)) {
                return fault(FaultKind::Other, "a ref has moved");
            }
            for (name, _) in references {
                repository.refs.remove(name);
            }
            Ok(())
        })
    }
}
