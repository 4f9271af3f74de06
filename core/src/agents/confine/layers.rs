//! Gives a sandbox its checkout as layers, so that a run copies no file and keeps what an earlier one built.
//!
//! The layers are mounted by a shell of ours around the sandbox, in a mount namespace that ends with it. What the test writes
//! goes to a file system in memory, of the usual size.

use super::{is_root, on_path, proc_file, status_number};
use crate::base::{paths, text};
use crate::world::World;

/// The stage's folder that holds the source.
pub const SOURCE: &str = "source";
/// Where Cargo builds.
const PRODUCTS: &str = "target";

pub struct Layers {
    /// The words that start a shell which may mount.
    shell: Vec<String>,
    /// The folder around the stage. No test sees it.
    folder: String,
    stage: String,
    /// The user that tests run as, if that is not ours.
    owner: Option<u32>,
    disk_bytes: u64,
    /// Bubblewrap's options that give a test our own ids again.
    pub identity: Vec<String>,
}

impl Layers {
    pub fn new(world: &dyn World, checkout: &str, stage: &str, owner: Option<u32>, disk_bytes: u64) -> Option<Self> {
        let mut shell = vec![on_path(world, checkout, "unshare")?, "--mount".into()];
        let mut identity = Vec::new();
        if !is_root(world) {
            shell.push("--map-root-user".into());
            let status = proc_file(world, "/proc/self/status");
            for (option, key) in [("--uid", "Uid:"), ("--gid", "Gid:")] {
                identity.extend([option.into(), status_number(&status, key)?.to_string()]);
            }
        }
        shell.extend(["/bin/sh".into(), "-c".into()]);
        Some(Self { shell, folder: paths::split(stage)?.0.into(), stage: stage.into(), owner, disk_bytes, identity })
    }

    /// Where the layers appear as one folder.
    pub fn merged(&self) -> String {
        paths::join(&self.folder, "merged")
    }

    /// The words to put before the sandbox's. The first run under a `cache` name leaves its products to the later ones.
    pub fn around(&self, cache: Option<&str>) -> Vec<String> {
        let source = text::shell_word(&format!("{}/{SOURCE}", paths::name(&self.stage)));
        let cache = text::shell_word(&format!("cache-{}", cache.unwrap_or("none")));
        let mut lines = vec![
            "set -e; PATH=/usr/bin:/bin:/usr/sbin:/sbin".into(),
            format!("cd {}", text::shell_word(&self.folder)),
            format!("mkdir -p memory merged {cache}"),
            format!("mount -n -t tmpfs -o size={} none memory", self.disk_bytes),
            "mkdir memory/upper memory/work".into(),
        ];
        if let Some(owner) = self.owner {
            lines.push(format!("[ -e owned ] || {{ chown -R {owner} {source}; : >owned; }}"));
            lines.push(format!("chown {owner} memory/upper"));
        }
        lines.push(format!("mount -n -t overlay -o userxattr,lowerdir={cache}:{source},upperdir=memory/upper,workdir=memory/work none merged"));
        lines.push("set +e; \"$@\"; status=$?".into());
        if cache != "cache-none" {
            let made = format!("memory/upper/{PRODUCTS}");
            let is_first = format!("[ ! -e {cache}/{PRODUCTS} ] && [ -d {made} ] && [ ! -L {made} ]");
            let keep = format!("cp -RP --preserve=links,mode,ownership,timestamps {made} {cache}/");
            lines.push(format!("if {is_first}; then chmod -R u+rwX {made} && {keep} || rm -rf {cache}; fi 2>&-"));
        }
        lines.push("exit $status".into());
        [self.shell.clone(), vec![lines.join("\n"), "layers".into()]].concat()
    }
}
