//! Finds the system's programs, and the installation that a CLI starts from.

use std::collections::{BTreeMap, BTreeSet};

use regex_lite::{Captures, NoExpand, Regex};

use super::needs;
use super::view::View;
use crate::agents::Call;
use crate::agents::confine::toolchains::{self, BESIDE_BIN, Toolchains};
use crate::base::paths;
use crate::base::refusal::Result;
use crate::world::FileKind;

/// What a program needs in order to reach a server, and to know how many processors it has.
const FOR_A_CLIENT: [&str; 14] = [
    "/etc/ca-certificates",
    "/etc/crypto-policies",
    "/etc/gai.conf",
    "/etc/host.conf",
    "/etc/hostname",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/cert.pem",
    "/etc/pki/tls/certs",
    "/etc/resolv.conf",
    "/etc/ssl/cert.pem",
    "/etc/ssl/openssl.cnf",
    "/run/systemd/resolve",
    "/sys/devices/system/cpu",
    "/sys/fs/cgroup",
];
/// Version managers, whose shims start a program from elsewhere: the variable that moves one, and its usual place.
const MANAGERS: [(&str, &str); 7] = [
    ("ASDF_DATA_DIR", ".asdf"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("NODENV_ROOT", ".nodenv"),
    ("PYENV_ROOT", ".pyenv"),
    ("VOLTA_HOME", ".volta"),
    ("", ".tool-versions"),
    ("MISE_GLOBAL_CONFIG_FILE", ".config/mise/config.toml"),
];
/// Programs that the CLIs start by name.
const HELPERS: [&str; 7] = ["bash", "bwrap", "git", "node", "python3", "rg", "sh"];
const SHELLS: [&str; 5] = ["ash", "bash", "dash", "sh", "zsh"];
const SCRIPT_ENDINGS: [&str; 4] = [".cjs", ".js", ".mjs", ".py"];
/// How many programs may start one another on the way to a CLI.
const LONGEST_CHAIN: u8 = 4;

/// The names of the variables by which programs are found.
pub fn variables(call: &Call<'_>) -> Vec<&'static str> {
    let mut names = Vec::from_iter(MANAGERS.map(|(variable, _)| variable));
    if call.session.is_some() {
        names.extend(toolchains::variables());
    }
    names
}

pub fn add_system(view: &mut View<'_>) {
    for path in toolchains::system_paths(view.world).into_iter().chain(FOR_A_CLIENT.map(String::from)) {
        view.read_public(&path);
    }
}

pub fn add_programs(view: &mut View<'_>, call: &Call<'_>) -> Result<()> {
    let path = call.variable("PATH").unwrap_or_default();
    for folder in path.split(':').filter(|folder| folder.starts_with('/')) {
        let real = view.world.resolve(folder).unwrap_or_default();
        if is_inside(view, &view.home, &real) || is_inside(view, &call.places.base, &real) || is_project(view, &real) {
            continue;
        }
        view.read_public(folder);
    }
    let own = call.settings.text("python")?.into_iter().chain([call.program()?]);
    for name in own.chain(HELPERS.map(String::from)) {
        add_named(view, call, &name);
    }
    // A channel's runner may be asked to build and to test.
    if let Some(session) = call.session {
        for path in Toolchains::find(call.world, session.workspace)?.readable() {
            view.read_public(&path);
        }
        if let Ok(repository) = call.world.open(session.workspace) {
            view.read(&repository.common);
        }
    }
    Ok(())
}

/// Adds the program that a shell would find by this name, if there is one.
pub fn add_named(view: &mut View<'_>, call: &Call<'_>, name: &str) {
    if let Ok(program) = call.locate(name) {
        add_program(view, call, &program, LONGEST_CHAIN);
    }
}

fn is_inside(view: &View<'_>, folder: &str, real: &str) -> bool {
    view.world.resolve(folder).is_ok_and(|folder| folder != "/" && paths::under(&folder, real).is_some())
}

fn add_program(view: &mut View<'_>, call: &Call<'_>, program: &str, chain: u8) {
    let Some(real) = view.follow(program).filter(|_| chain > 0) else { return };
    let Some((folder, _)) = paths::split(&real) else { return };
    add_manager_of(view, call, program);
    if !view.shows(&real) {
        view.read(&real);
        if !is_crowded(view, folder) {
            view.read_public(folder);
        }
    }
    if let Some(packages) = ["/node_modules/", "/.pnpm/"].iter().find_map(|name| Some(real.find(name)? + name.len())) {
        view.read_public(&paths::tidy(real.get(..packages).unwrap_or_default()));
    }
    // An environment's Python is a link to another, so the path as it was given counts too.
    for bin in [paths::split(program).map_or(folder, |(given, _)| given), folder] {
        add_prefix(view, call, bin, chain);
    }
    add_started_by(view, call, &real, chain);
}

/// Whether a folder holds a person's own things, and not one installation.
fn is_crowded(view: &View<'_>, folder: &str) -> bool {
    let home = view.world.resolve(&view.home).unwrap_or_default();
    let in_home = paths::under(&home, folder);
    let is_personal =
        in_home.is_some_and(|rest| !rest.contains('/') || rest == ".local/bin" || rest.contains("dotfiles"));
    let mut above = in_home.into_iter().flat_map(paths::folders).map(|outer| paths::join(&home, outer));
    is_personal
        || folder == "/"
        || view.is_private(folder)
        || is_project(view, folder)
        || above.any(|outer| is_project(view, &outer))
}

fn is_project(view: &View<'_>, folder: &str) -> bool {
    [".env", ".git"].iter().any(|name| view.world.exists(&paths::join(folder, name)) == Ok(true))
}

fn add_manager_of(view: &mut View<'_>, call: &Call<'_>, program: &str) {
    let folders = MANAGERS.map(|(variable, usual)| call.users_folder(variable, usual));
    let Some(manager) = folders.iter().find(|folder| paths::under(folder, program).is_some()) else { return };
    view.read_public(manager);
    for file in &folders {
        if view.world.kind_of(file) == Ok(Some(FileKind::File)) {
            view.read(file);
        }
    }
    for program in ["asdf", "mise"].iter().filter_map(|name| call.locate(name).ok()) {
        view.read(&program);
    }
}

/// Adds what belongs to a `bin` folder.
fn add_prefix(view: &mut View<'_>, call: &Call<'_>, bin: &str, chain: u8) {
    let Some((prefix, "bin")) = paths::split(bin) else { return };
    let Ok(real) = view.world.resolve(prefix) else { return };
    let home = view.world.resolve(&view.home).unwrap_or_default();
    if real == "/" || view.is_private(&real) || view.shows(&paths::join(&real, "lib")) {
        return;
    }
    if real == paths::join(&home, ".local") {
        return view.read_public(&paths::join(prefix, "lib"));
    }
    for part in BESIDE_BIN {
        view.read_public(&paths::join(prefix, part));
    }
    // Homebrew keeps each library in a package of its own, and its certificates apart from them.
    if let Some((homebrew, _)) = real.split_once("/Cellar/") {
        for part in ["Cellar", "etc/ca-certificates", "etc/openssl@3", "lib", "opt"] {
            view.read_public(&paths::join(homebrew, part));
        }
    }
    if view.world.exists(&paths::join(prefix, "pyvenv.cfg")) == Ok(true) {
        view.read_public(bin);
        add_program(view, call, &paths::join(bin, "python"), chain - 1);
    }
}

/// Adds a script's interpreter, and the programs that a shell script names. It never adds a file of data.
fn add_started_by(view: &mut View<'_>, call: &Call<'_>, script: &str, chain: u8) {
    let bytes = view.world.read(script, 1 << 16, true).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let Some(first_line) = text.strip_prefix("#!").and_then(|rest| rest.lines().next()) else { return };
    let interpreters = Vec::from_iter(first_line.split_whitespace().filter_map(|word| call.locate(word).ok()));
    for interpreter in &interpreters {
        add_program(view, call, interpreter, chain - 1);
    }
    // A change could make a script of the checkout name anything.
    let is_trusted = !is_inside(view, &call.places.base, script);
    if !is_trusted || !interpreters.iter().any(|interpreter| SHELLS.contains(&paths::name(interpreter))) {
        return;
    }
    let text = expanded(call, script, &text);
    for name in needs::named_in(&text, r"\bexec\s+([\w.-]+)\s") {
        if let Ok(program) = call.locate(&name) {
            add_program(view, call, &program, chain - 1);
        }
    }
    let quoted = text.lines().flat_map(|line| line.split(['"', '\'']));
    let bare = text.split(|c: char| c.is_whitespace() || "\"'=;".contains(c));
    for path in BTreeSet::from_iter(quoted.chain(bare).filter(|word| word.starts_with('/'))) {
        if call.locate(path).is_ok() || SCRIPT_ENDINGS.iter().any(|ending| path.ends_with(ending)) {
            add_program(view, call, path, chain - 1);
            // The way there may lead through a folder and back out of it, so that folder has to exist.
            view.pass_through(path);
        }
    }
}

/// A shell script's commands, with its own folder and the plain variables filled in.
fn expanded(call: &Call<'_>, script: &str, text: &str) -> String {
    let folder = paths::split(script).map_or("/", |(folder, _)| folder);
    let mut values = BTreeMap::from([("basedir".to_owned(), folder.to_owned())]);
    values.insert("HOME".into(), call.users_folder("HOME", "."));
    let own_folder = Regex::new(r#"\$\((?:cd )?"?\$?\(?dirname [^\n]*?(?:\$0|BASH_SOURCE)[^/\n]*\)"#).ok();
    let variable = Regex::new(r"\$\{?(\w+)\}?").ok();
    let mut commands = String::new();
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        let line = line.split(" #").next().unwrap_or_default().replace("~/", "$HOME/");
        let line = own_folder.iter().fold(line, |line, pattern| pattern.replace_all(&line, NoExpand(folder)).into());
        let value_of = |found: &Captures<'_>| values.get(&found[1]).cloned().unwrap_or_else(|| found[0].to_owned());
        let line = variable.iter().fold(line, |line, pattern| pattern.replace_all(&line, value_of).into());
        if let Some((name, value)) = line.trim_start_matches("export ").split_once('=') {
            let value = value.trim_matches(['"', '\'']);
            values.extend(value.starts_with('/').then(|| (name.to_owned(), value.to_owned())));
        }
        commands += &line;
        commands.push('\n');
    }
    commands
}
