//! Runs a command that nobody trusts: with no network, no variable of ours, no lasting write, and within limits.

use super::layers::Layers;
use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use super::mounts::Mount;
use super::toolchains::Toolchains;
use super::{Bounds, bubblewrap, is_root, proc_file, status_number};
use crate::agents::pool::{Channel, Ending, Patience, Pool};
use crate::api::{ProofEnding, ProofGround, ProofRun};
use crate::base::limits::MIB;
use crate::base::refusal::{Code, Result};
use crate::base::text;
use crate::base::text::secrets::Scanner;
use crate::world::WriteMode;
use crate::world::{Command, World};

/// Where the sandbox sees its stage, which is a folder of the caller's.
pub const STAGE: &str = "/onrecord";
/// The stage's script, which fills the empty checkout before the command runs.
pub const PREPARE: &str = "prepare.sh";
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";
/// Sets apart a command that fails from a sandbox that does.
const STARTED: &str = "onrecord: the test starts\n";
/// The scan needs more than is kept, to know a credential whose start is cut off.
const SCANNED_BYTES: usize = 64 * 1024;
/// Above the ids that systemd and containers hand out.
const FIRST_SPARE_USER: u32 = 0x7800_0000;
const VARIABLES: [(&str, &str); 9] = [
    ("CARGO_NET_OFFLINE", "true"),
    ("CI", "true"),
    ("GOPROXY", "off"),
    ("LANG", "C.UTF-8"),
    ("NO_COLOR", "1"),
    ("PATH", SYSTEM_PATH),
    ("TMPDIR", "/tmp"),
    ("UV_NO_SYNC", "1"),
    ("UV_OFFLINE", "1"),
];
/// A run, with more of its output than a record keeps.
#[derive(Clone)]
pub struct Ran {
    pub run: ProofRun,
    pub output: String,
}

pub struct Sandbox<'w> {
    world: &'w dyn World,
    /// All but the test's command.
    argv: Vec<String>,
    /// The same for a checkout in layers, if this machine has the programs for that.
    layered: Option<(Layers, Vec<String>)>,
    pub is_layered: bool,
    bounds: Bounds,
    scanner: Scanner,
    /// This machine's paths, each with what stands for it in output.
    private_paths: [(String, &'static str); 2],
}

impl<'w> Sandbox<'w> {
    /// The copy stands at the checkout's own path, which is where an editable install looks for it.
    pub fn new(
        world: &'w dyn World,
        checkout: &str,
        stage: &str,
        bounds: &Bounds,
        dependencies: &[String],
    ) -> Result<Self> {
        let bubblewrap = bubblewrap(world, checkout)?;
        let mut tools = Toolchains::find(world, checkout)?;
        tools.add_settings(stage)?;
        for path in dependencies {
            tools.add_dependency(path);
        }
        bounds.readable.iter().try_for_each(|path| tools.add_readable(path))?;
        tools.lead_main_checkout_to_copy();
        tools.mounts.add(STAGE, Mount::Readable(stage.into()));
        let [memory, disk] = [bounds.memory_mb, bounds.disk_mb].map(|mb| mb.saturating_mul(MIB).min(i64::MAX as u64));
        let words = |line: &str| Vec::from_iter(line.split(' ').map(String::from));
        // The kernel exempts the machine's own root from the limit on processes, and counts all of any other user's.
        // So root becomes a user that nothing else runs as.
        let [setpriv, prlimit, nice] = ["setpriv", "prlimit", "nice"].map(|name| tools.add_program(name));
        let is_real_root = is_root(world) && proc_file(world, "/proc/self/uid_map").contains(&u32::MAX.to_string());
        let owner =
            is_real_root.then(|| FIRST_SPARE_USER + u32::from_str_radix(&world.random_hex(3), 16).unwrap_or_default());
        let (user, become_user) = if let Some(id) = owner {
            let accounts = format!("{stage}.passwd");
            let home = tools.variables.get("HOME").map_or("/tmp", String::as_str);
            let lines = format!("root:x:0:0::/root:/bin/sh\ntest:x:{id}:65534::{home}:/bin/sh\n");
            world.put(&accounts, lines.as_bytes(), WriteMode::Replace)?;
            tools.mounts.replace("/etc/passwd", Mount::Readable(accounts));
            let options = words(&format!("--reuid {id} --regid 65534 --clear-groups --inh-caps=-all"));
            ("--cap-add CAP_SETUID --cap-add CAP_SETGID", [vec![setpriv], options, vec![prlimit]].concat())
        } else {
            ("--unshare-user --disable-userns", vec![prlimit])
        };
        let variables = tools.variables.iter().map(|(name, value)| (&**name, &**value)).chain(VARIABLES);
        let script = format!(
            "exec 1>&2; umask 022; /bin/sh -e {STAGE}/{PREPARE} || exit; shell=$(command -v bash || echo /bin/sh); \
             printf '{STARTED}'; PATH=$0; exec \"$shell\" -c \"$1\""
        );
        let before_mounts = [
            vec![bubblewrap],
            words("--unshare-net --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try --hostname localhost"),
            words("--die-with-parent --new-session --info-fd 1 --proc /proc --dev /dev --cap-drop ALL --clearenv"),
            words(user),
            variables.flat_map(|(name, value)| ["--setenv", name, value]).map(String::from).collect(),
        ]
        .concat();
        let after_mounts = [
            words("--remount-ro /dev --remount-ro / --chdir"),
            vec![checkout.into(), "--".into()],
            become_user,
            words(&format!("--core=0 --data={memory} --fsize={disk} --nproc={}", bounds.processes)),
            vec![nice, "/bin/sh".into(), "-c".into()],
            vec![script, tools.programs.iter().map(String::as_str).chain([SYSTEM_PATH]).collect::<Vec<_>>().join(":")],
        ]
        .concat();
        let argv = [&before_mounts[..], &tools.mounts.arguments(disk), &after_mounts].concat();
        let layered = Layers::new(world, checkout, stage, owner, disk).map(|layers| {
            tools.mounts.replace(checkout, Mount::Layered(layers.merged()));
            let argv = [&before_mounts[..], &layers.identity, &tools.mounts.arguments(disk), &after_mounts].concat();
            (layers, argv)
        });
        let home = tools.variables.get("HOME").cloned().unwrap_or_default();
        let private_paths = [(checkout.into(), "."), (home, "~")];
        Ok(Self {
            world,
            argv,
            layered,
            is_layered: false,
            bounds: bounds.clone(),
            scanner: Scanner::new(world, []),
            private_paths,
        })
    }

    /// From now on the checkout starts as the stage's source, if this machine lets us mount that as a layer.
    pub fn try_layers(&mut self) -> Result<()> {
        self.is_layered = self.layered.is_some();
        // It removes a folder too, which some kernels cannot do in a layer that they can mount.
        let trial = "mkdir .onrecord && set -- */ && rm -rf -- .onrecord \"$1\" && mkdir -p -- \"$1\"";
        self.is_layered =
            self.is_layered && self.run(ProofGround::Change, trial, None)?.run.ending == ProofEnding::Passed;
        Ok(())
    }

    /// In layers, the runs under one `cache` name share what the first of them built.
    pub fn run(&self, on: ProofGround, command: &str, cache: Option<&str>) -> Result<Ran> {
        let mut argv = match self.layered.as_ref().filter(|_| self.is_layered) {
            Some((layers, argv)) => [layers.around(cache), argv.clone()].concat(),
            None => self.argv.clone(),
        };
        argv.push(with_own_status(command));
        // Bubblewrap's own environment could be read from inside.
        let command = Command { argv, directory: "/".into(), is_bare: true, supervised: true, ..Command::default() };
        // Only bubblewrap writes to stdout, and only to say which process the sandbox begins with.
        let info = RefCell::new(Vec::new());
        let has_started = Cell::new(false);
        let mut output = Vec::new();
        let mut printed = 0_u64;
        let mut sink = |channel, bytes: &[u8]| {
            if channel == Channel::Stdout {
                info.borrow_mut().extend(bytes.iter().take(4096));
                return ControlFlow::Continue(());
            }
            output.extend_from_slice(bytes);
            if let Some(at) = memchr::memmem::find(&output, STARTED.as_bytes()).filter(|_| !has_started.get()) {
                output.drain(..at + STARTED.len());
                has_started.set(true);
            }
            output.drain(..output.len().saturating_sub(SCANNED_BYTES));
            printed += bytes.len() as u64;
            if printed > self.bounds.output_mb.saturating_mul(MIB) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let watch = |_| if has_started.get() { self.check_memory(&info.borrow()) } else { Ok(()) };
        let patience =
            Patience { watch: Some(&watch), ..Patience::of(self.bounds.timeout_seconds.saturating_mul(1000)) };
        let pool = Pool::new(self.world);
        let began = self.world.monotonic_ms();
        let ended = pool.finish(pool.run(&command, &[], patience, &mut sink));
        let output = String::from_utf8_lossy(&output);
        let output = text::without_colours(&output);
        let (ending, exit_code) = match ended {
            Ok(Ending::Exited(status)) => (ending_of(status, has_started.get()), Some(status)),
            Ok(Ending::TimedOut | Ending::Lingered) => (ProofEnding::TimedOut, None),
            Ok(Ending::Abandoned) => (ProofEnding::OverLimit, None),
            Err(refusal) if refusal.is(Code::LimitReached) => (ProofEnding::OverLimit, None),
            Err(refusal) => return Err(refusal),
        };
        let duration_ms = self.world.monotonic_ms().saturating_sub(began);
        let run =
            ProofRun { on, ending, exit_code, output: self.for_the_record(&output), duration_ms, tree_sha256: None };
        Ok(Ran { run, output: self.scanner.redact(&text::harmless(&output)) })
    }

    /// The kernel's limit holds for each process alone. This one is for their sum.
    fn check_memory(&self, info: &[u8]) -> Result<()> {
        let info: serde_json::Value = serde_json::from_slice(info).unwrap_or_default();
        let Some(first) = info.get("child-pid") else { return Ok(()) };
        // The sandbox's own list of processes. Written in one piece, the path would look like root's home in a package.
        let inside = ["/proc", &first.to_string(), "root", "proc"].join("/");
        let mut kilobytes = 0_u64;
        for id in self.world.entries(&inside).unwrap_or_default().iter().filter(|name| name.parse::<u32>().is_ok()) {
            let status = proc_file(self.world, &format!("{inside}/{id}/status"));
            kilobytes += ["RssAnon:", "RssShmem:"].iter().filter_map(|key| status_number(&status, key)).sum::<u64>();
        }
        if kilobytes / 1024 > self.bounds.memory_mb { Err(Code::LimitReached.refuse("memory")) } else { Ok(()) }
    }

    fn for_the_record(&self, output: &str) -> String {
        let redacted = self.scanner.redact(&text::harmless(output));
        let placed = self.private_paths.iter().fold(redacted, |text, (path, stand_in)| text.replace(path, stand_in));
        // A cut can leave what looks like a credential of its own.
        self.scanner.redact(&text::last_lines(placed.trim(), crate::base::limits::TEST_OUTPUT))
    }
}

fn ending_of(status: i32, has_started: bool) -> ProofEnding {
    // A shell's codes for a command that cannot be run, and for the signals KILL, PIPE and XFSZ.
    const CANNOT_RUN: [i32; 2] = [126, 127];
    const KILLED: [i32; 3] = [137, 141, 153];
    match status {
        _ if !has_started => ProofEnding::NotStarted,
        0 => ProofEnding::Passed,
        _ if status < 0 || KILLED.contains(&status) => ProofEnding::OverLimit,
        _ if CANNOT_RUN.contains(&status) => ProofEnding::NotStarted,
        _ => ProofEnding::Failed,
    }
}

/// Less each last `; echo ...` or `|| true`, whose own status would stand for the test's.
fn without_last_words(mut command: &str) -> &str {
    let last = r#"(?:;|\n|\|\|)\s*(?:true|:|exit 0|(?:echo|printf)(?:\s(?:"[^"]*"|'[^']*'|[^"';|&()\n])*)?)[\s;]*$"#;
    let Ok(last) = regex_lite::Regex::new(last) else { return command };
    while let Some(found) = last.find(command) {
        command = command.split_at(found.start()).0;
    }
    command
}

/// A command that ends in `| tail` would pass whatever its test did. Any other pipe may be meant as it is.
fn with_own_status(command: &str) -> String {
    let test = without_last_words(command);
    if let Some(last_words) = command.strip_prefix(test).filter(|rest| !rest.is_empty()) {
        return format!("{}\nstatus=$?\n( (exit $status) {last_words}\n)\nexit $status", with_own_status(test));
    }
    let last = command.rsplit_once('|').map_or("", |(_, last)| last);
    match Vec::from_iter(last.split_whitespace()).as_slice() {
        ["cat" | "cut" | "head" | "sed" | "sort" | "tail" | "tee", ..] | ["grep", "-v", ..] => {
            format!("(set -o pipefail) 2>&- && set -o pipefail; {command}")
        }
        _ => command.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::without_last_words;

    #[test]
    fn only_what_hides_the_status_is_dropped() {
        for hiding in ["; echo \"status: $?\"", "\necho done", "|| true", "|| echo 'a; b'; echo $?;", "; exit 0"] {
            assert_eq!(without_last_words(&format!("pytest {hiding}")), "pytest ");
        }
        for kept in ["sh -c 'pytest; echo a'", "if pytest; then echo a; fi", "pytest; echo a | grep b", "(a; echo b)"] {
            assert_eq!(without_last_words(kept), kept);
        }
    }
}
