//! Runs commands on one tree and on variants of it. Each run starts from that variant alone, and writes only to memory.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::tree::{Content, File, Tree};
use super::{lacking, tally};
use crate::agents::confine::{Bounds, PREPARE, Ran, SOURCE, STAGE, Sandbox};
use crate::agents::copy;
use crate::agents::scratch::Scratch;
use crate::api::{FindingProof, ProofEnding, ProofGround, ProofRun, ProofTest};
use crate::base::refusal::{Doing, Result};
use crate::base::{digest, paths, text};
use crate::world::{LINK_MODE, PROGRAM_MODE, World, WriteMode};

const VARIANT: &str = "variant";
/// Fewer files are copied sooner than they are mounted.
const WORTH_LAYERS: usize = 500;

pub struct Bench<'w> {
    pub world: &'w dyn World,
    pub git: String,
    pub tree: Tree,
    /// The files that hold only a pointer of LFS.
    pub pointers: RefCell<BTreeSet<String>>,
    readable: Vec<String>,
    sandbox: Sandbox<'w>,
    stage: String,
    /// Each run, by the digest of its tree and its command.
    done: RefCell<BTreeMap<(String, String), Ran>>,
    /// By the name of a cache: the paths that differed from `tree` when its products were built.
    built_with: RefCell<BTreeMap<String, BTreeSet<String>>>,
    _scratch: Scratch<'w>,
}

pub fn not_started(on: ProofGround, why: String) -> ProofRun {
    ProofRun { on, ending: ProofEnding::NotStarted, exit_code: None, output: why, duration_ms: 0, tree_sha256: None }
}

/// A tree that is ready to be run on.
pub struct Variant {
    /// What differs from the bench's own tree; `None` where a file is gone.
    differences: BTreeMap<String, Option<File>>,
    links: Vec<(String, File)>,
    sha256: String,
}

impl<'w> Bench<'w> {
    pub fn new(world: &'w dyn World, git: &str, tree: Tree, bounds: &Bounds) -> Result<Self> {
        let scratch = Scratch::new(world, git, &world.random_hex(8))?;
        let stage = paths::join(&scratch.path, "stage");
        let mut bench = Self {
            sandbox: Sandbox::new(world, git, &stage, bounds, &tree.dependencies())?,
            world,
            git: git.into(),
            tree,
            pointers: RefCell::default(),
            readable: bounds.readable.clone(),
            stage,
            done: RefCell::default(),
            built_with: RefCell::default(),
            _scratch: scratch,
        };
        bench.write(SOURCE, bench.tree.0.iter().map(|(path, file)| (&**path, &**file)))?;
        if bench.tree.0.len() >= WORTH_LAYERS || bench.is_compiled() {
            world.put(&paths::join(&bench.stage, PREPARE), b"", WriteMode::Replace)?;
            bench.sandbox.try_layers()?;
        }
        Ok(bench)
    }

    fn is_compiled(&self) -> bool {
        self.tree.0.contains_key("Cargo.toml") && !self.tree.has("target")
    }

    pub fn variant(&self, tree: &Tree) -> Variant {
        let mut differences = BTreeMap::new();
        for (path, file) in tree.differences(&self.tree) {
            differences.insert(path.to_owned(), file.cloned());
        }
        let links = tree.0.iter().filter(|(_, file)| file.mode == LINK_MODE);
        let links = links.map(|(path, file)| (path.to_string(), File::clone(file))).collect();
        Variant { differences, links, sha256: tree.sha256() }
    }

    /// Runs a test that has been run before, on `tree` with the test's files as the record has them.
    pub fn recheck(&self, tree: &Tree, test: &ProofTest, proof: &FindingProof) -> Result<ProofRun> {
        let variant = self.variant(&tree.clone().with_files(&test.files));
        self.test(ProofGround::Change, &variant, test, proof.runs.first(), true)
    }

    /// `failed` is the run that showed the fault. With `may_recall`, a run of the same command on the same tree stands for this one.
    pub fn test(
        &self,
        on: ProofGround,
        variant: &Variant,
        test: &ProofTest,
        failed: Option<&ProofRun>,
        may_recall: bool,
    ) -> Result<ProofRun> {
        let cache = digest::sha256(serde_json::json!([test.files, test.run]).to_string());
        let Ran { mut run, output } = self.run(variant, &test.run, &cache, may_recall)?;
        run.on = on;
        if run.ending == ProofEnding::Passed && tally::was_skipped(&output, failed.map(|run| run.output.as_str())) {
            run.ending = ProofEnding::Skipped;
        }
        if run.ending == ProofEnding::Failed && on == ProofGround::Change {
            let pointers = self.pointers.borrow();
            if let Some(cause) = lacking::cause(self.world, &self.git, &self.tree, &pointers, &self.readable, &output)?
            {
                run.ending = ProofEnding::NotStarted;
                run.output += &format!("\n{cause}");
            }
        }
        Ok(run)
    }

    /// Runs a command of the project's own.
    pub fn command(&self, tree: &Tree, command: &str) -> Result<Ran> {
        self.run(&self.variant(tree), command, "project", true)
    }

    /// Only runs under one `cache` name share a build's products, so no test can spoil them for another.
    fn run(&self, variant: &Variant, command: &str, cache: &str, may_recall: bool) -> Result<Ran> {
        let key = (variant.sha256.clone(), command.to_owned());
        if let Some(ran) = self.done.borrow().get(&key).filter(|_| may_recall) {
            return Ok(ran.clone());
        }
        let mut differences = variant.differences.clone();
        // A compiler goes by the times of files, so each that may differ from what it built is written anew.
        let mut built_with = self.built_with.borrow_mut();
        let written = built_with.entry(cache.into()).or_default();
        written.extend(differences.keys().cloned());
        for path in written.iter() {
            differences
                .entry(path.clone())
                .or_insert_with(|| self.tree.0.get(path.as_str()).map(|file| File::clone(file)));
        }
        self.write(VARIANT, differences.iter().filter_map(|(path, file)| Some((path.as_str(), file.as_ref()?))))?;
        let script = self.script(&differences, &variant.links)?;
        self.world.put(&paths::join(&self.stage, PREPARE), script.as_bytes(), WriteMode::Replace)?;
        let mut ran = self.sandbox.run(ProofGround::Change, command, self.is_compiled().then_some(cache))?;
        ran.run.tree_sha256 = Some(variant.sha256.clone());
        self.done.borrow_mut().insert(key, ran.clone());
        Ok(ran)
    }

    /// What fills the checkout, inside the sandbox.
    fn script(&self, differences: &BTreeMap<String, Option<File>>, links: &[(String, File)]) -> Result<String> {
        let mut script = if self.sandbox.is_layered { String::new() } else { format!("cp -R {STAGE}/{SOURCE}/. .\n") };
        let cleared = Vec::from_iter(differences.keys().map(|path| text::shell_word(path)));
        script.extend(cleared.chunks(200).map(|paths| format!("rm -rf -- {}\n", paths.join(" "))));
        script += &format!("cp -R {STAGE}/{VARIANT}/. .\n");
        // Links are made only in there, so that nothing is ever written through one out here.
        for (path, file) in links {
            let target = file.bytes(self.world, &self.git)?;
            let [folder, target, path] =
                [paths::folders(path).last().unwrap_or("."), &String::from_utf8_lossy(&target), path]
                    .map(text::shell_word);
            script += &format!("mkdir -p -- {folder} && ln -s -- {target} {path} || :\n");
        }
        Ok(script)
    }

    fn write<'f>(&self, folder: &str, files: impl Iterator<Item = (&'f str, &'f File)>) -> Result<()> {
        let world = self.world;
        let folder = paths::join(&self.stage, folder);
        world.delete(&folder)?;
        world.make_directory(&folder, false).doing("make the test's directory")?;
        let put = |path: &str, mode, bytes: &[u8]| {
            if bytes.starts_with(lacking::LFS_POINTER) {
                self.pointers.borrow_mut().insert(path.into());
            }
            copy::put(
                world,
                &folder,
                path,
                bytes,
                if mode == PROGRAM_MODE { WriteMode::Program } else { WriteMode::Scratch },
            )
        };
        let mut committed = Vec::new();
        for (path, File { mode, content }) in files.filter(|(_, file)| file.mode != LINK_MODE) {
            match content {
                Content::Committed(entry) => committed.push(entry.clone()),
                Content::Given(bytes) => put(path, *mode, bytes)?,
            }
        }
        copy::read(world, &self.git, &committed, |entry, bytes| put(&entry.path, entry.mode, bytes))
    }
}
