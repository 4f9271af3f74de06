//! Runs tests on one tree and on variants of it. Each run gets a fresh copy, in memory, inside its sandbox.

use std::collections::BTreeMap;

use super::tree::{Content, File, Tree};
use crate::agents::confine::{Bounds, PREPARE, STAGE, Sandbox};
use crate::agents::copy;
use crate::agents::copy::LARGEST_FILE;
use crate::agents::scratch::Scratch;
use crate::api::{ProofEnding, ProofGround, ProofRun, ProofTest};
use crate::base::refusal::{Doing, Result};
use crate::base::{paths, text};
use crate::dialogue::rules::definition::Subject;
use crate::world::{LINK_MODE, PROGRAM_MODE, World, WriteMode};

const SOURCE: &str = "source";
const VARIANT: &str = "variant";

pub struct Bench<'w> {
    world: &'w dyn World,
    git: String,
    tree: Tree,
    sandbox: Sandbox<'w>,
    stage: String,
    _scratch: Scratch<'w>,
}

pub fn not_started(on: ProofGround, why: String) -> ProofRun {
    ProofRun { on, ending: ProofEnding::NotStarted, exit_code: None, output: why, duration_ms: 0, tree_sha256: None }
}

impl<'w> Bench<'w> {
    pub fn new(world: &'w dyn World, git: &str, tree: Tree, bounds: &Bounds) -> Result<Self> {
        let scratch = Scratch::new(world, git, &world.random_hex(8))?;
        let stage = paths::join(&scratch.path, "stage");
        let sandbox = Sandbox::new(world, git, &stage, bounds, &tree.dependencies())?;
        let bench = Self { world, git: git.into(), tree, sandbox, stage, _scratch: scratch };
        bench.write(SOURCE, bench.tree.0.iter())?;
        Ok(bench)
    }

    /// Runs a test that has been run before.
    pub fn recheck(&self, test: &ProofTest) -> Result<ProofRun> {
        self.run(ProofGround::Change, self.tree.clone(), test)
    }

    /// Runs a test on the change, and if it fails there, again and on each control until one passes.
    pub fn prove(&self, test: &ProofTest, subject: Option<&Subject>) -> Result<Vec<ProofRun>> {
        if let Some(path) = test.files.keys().find(|path| self.tree.has(path)) {
            return Ok(vec![not_started(
                ProofGround::Change,
                format!("{path} would replace a file of the project; a test brings only new files"),
            )]);
        }
        let mut runs = Vec::new();
        for _ in 0..2 {
            runs.push(self.recheck(test)?);
            if runs.iter().any(|run| run.ending != ProofEnding::Failed) {
                return Ok(runs);
            }
        }
        if let Some(fix) = &test.fix {
            runs.push(match self.tree.clone().with_fix(self.world, &self.git, fix, &test.files)? {
                Ok(fixed) => self.run(ProofGround::Fix, fixed, test)?,
                Err(why) => not_started(ProofGround::Fix, why),
            });
        }
        if runs.iter().all(|run| run.ending != ProofEnding::Passed) {
            runs.extend(subject.map(|subject| self.on_base(test, subject)).transpose()?.flatten());
        }
        Ok(runs)
    }

    /// The base is no control for a copy that lacks part of the change: a test could fail for that alone.
    fn on_base(&self, test: &ProofTest, subject: &Subject) -> Result<Option<ProofRun>> {
        let Some(base) = subject.base_commit.as_deref() else { return Ok(None) };
        let mut changed = subject.change.iter().flat_map(|change| &change.files).filter(|file| file.after.is_some());
        if let Some(file) = changed.find(|file| !self.tree.0.contains_key(&file.path)) {
            let why = format!("the test's copy lacks {} of the change, so the base is no control", file.path);
            return Ok(Some(not_started(ProofGround::Base, why)));
        }
        self.run(ProofGround::Base, Tree::of_commit(self.world, &self.git, Some(base), BTreeMap::new())?, test)
            .map(Some)
    }

    fn run(&self, on: ProofGround, tree: Tree, test: &ProofTest) -> Result<ProofRun> {
        let world = self.world;
        let tree = tree.with_files(&test.files);
        let added = Vec::from_iter(tree.0.iter().filter(|(path, file)| self.tree.0.get(*path) != Some(file)));
        let gone = self.tree.0.keys().filter(|path| !tree.0.contains_key(*path));
        let cleared =
            Vec::from_iter(gone.chain(added.iter().map(|(path, _)| *path)).map(|path| text::shell_word(path)));
        let mut script = format!("cp -R {STAGE}/{SOURCE}/. .\n");
        script.extend(cleared.chunks(200).map(|paths| format!("rm -rf -- {}\n", paths.join(" "))));
        script += &format!("cp -R {STAGE}/{VARIANT}/. .\n");
        // Links are made only in there, so that nothing is ever written through one out here.
        for (path, file) in tree.0.iter().filter(|(_, file)| file.mode == LINK_MODE) {
            let target = match &file.content {
                Content::Committed(entry) => {
                    world.object(&self.git, &entry.id, LARGEST_FILE)?.map(|blob| blob.bytes).unwrap_or_default()
                }
                Content::Given(bytes) => bytes.clone(),
            };
            let [folder, target, path] =
                [paths::folders(path).last().unwrap_or("."), &String::from_utf8_lossy(&target), path]
                    .map(text::shell_word);
            script += &format!("mkdir -p -- {folder} && ln -s -- {target} {path} || :\n");
        }
        self.write(VARIANT, added.into_iter())?;
        world.put(&paths::join(&self.stage, PREPARE), script.as_bytes(), WriteMode::Replace)?;
        Ok(ProofRun { tree_sha256: Some(tree.sha256()), ..self.sandbox.run(on, &test.run)? })
    }

    fn write<'f>(&self, folder: &str, files: impl Iterator<Item = (&'f String, &'f File)>) -> Result<()> {
        let world = self.world;
        let folder = paths::join(&self.stage, folder);
        world.delete(&folder)?;
        world.make_directory(&folder, false).doing("make the test's directory")?;
        let put = |path: &str, mode, bytes: &[u8]| {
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
