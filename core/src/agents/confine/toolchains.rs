//! What a test may read of this machine: the system, the toolchains and the installed dependencies, and no settings.

use std::collections::BTreeMap;

use super::mounts::{Mount, Mounts};
use super::on_path;
use crate::base::refusal::{Code, Result};
use crate::base::{limits, paths};
use crate::world::{FileKind, World, WriteMode};

/// What is installed into a checkout, beside the file that lists it.
pub const DEPENDENCIES: [(&str, &[&str]); 7] = [
    ("package.json", &["node_modules"]),
    ("pyproject.toml", &[".venv", "venv"]),
    ("requirements.txt", &[".venv", "venv"]),
    ("setup.py", &[".venv", "venv"]),
    // What setuptools-scm and hatch-vcs write.
    ("__init__.py", &["_version.py"]),
    ("Cargo.toml", &["Cargo.lock"]),
    ("composer.json", &["vendor"]),
];
const SYSTEM: [&str; 8] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];
/// The starts of the names in `/etc` that programs need. The rest of it holds keys and passwords.
const ETC: [&str; 17] = [
    "alternatives",
    "fonts",
    "group",
    "hosts",
    "java",
    "ld.so.",
    "localtime",
    "maven",
    "mime.types",
    "nsswitch.conf",
    "os-release",
    "passwd",
    "perl",
    "protocols",
    "python",
    "services",
    "timezone",
];
/// Each tool's home: the variable that moves it, its usual place under the user's, and the parts that hold no credential.
const HOMES: [(&str, &str, &[&str]); 18] = [
    ("CARGO_HOME", ".cargo", &["bin", "git", "registry"]),
    ("RUSTUP_HOME", ".rustup", &[""]),
    ("PYENV_ROOT", ".pyenv", &[""]),
    ("RBENV_ROOT", ".rbenv", &[""]),
    ("NVM_DIR", ".nvm", &["versions"]),
    ("VOLTA_HOME", ".volta", &[""]),
    ("ASDF_DATA_DIR", ".asdf", &[""]),
    ("GOPATH", "go", &["pkg/mod"]),
    ("GRADLE_USER_HOME", ".gradle", &["caches", "wrapper"]),
    ("", ".m2", &["repository"]),
    ("", ".local/share", &["mise", "pipx", "pnpm", "uv/python", "uv/tools", "virtualenvs"]),
    ("", ".cache", &["node/corepack", "pypoetry/virtualenvs"]),
    ("", ".local", &["lib"]),
    ("", ".tool-versions", &[""]),
    ("JAVA_HOME", "", &[""]),
    ("GOROOT", "", &[""]),
    ("VIRTUAL_ENV", "", &["bin", "lib", "lib64", "pyvenv.cfg"]),
    ("CONDA_PREFIX", "", &["bin", "lib", "share"]),
];
/// What belongs to an installation, beside its `bin`.
pub const BESIDE_BIN: [&str; 8] = ["Cellar", "include", "lib", "lib64", "libexec", "opt", "pyvenv.cfg", "share"];
/// A package manager's settings, inside an installation. They may hold a registry's password.
const SETTINGS: [&str; 7] = [
    ".condarc",
    "conf/settings.xml",
    "etc/npmrc",
    "etc/pip.conf",
    "node_modules/npm/npmrc",
    "pip.conf",
    "settings.xml",
];
const SYSTEM_SETTINGS: [&str; 2] = ["/usr/etc/npmrc", "/usr/pip.conf"];
/// A larger program is taken to be compiled, unread.
const LARGEST_SCRIPT: u64 = 1 << 20;
/// These are often links into an installation that is not on PATH itself.
const INTERPRETERS: [&str; 9] = ["go", "java", "node", "npm", "php", "pytest", "python", "python3", "ruby"];
/// Under the home directory. No configuration can make these readable.
const SECRETS: [&str; 5] = [".aws", ".config", ".gnupg", ".kube", ".ssh"];
/// Where nvm puts Node.js if `XDG_CONFIG_HOME` is set.
const NVM_IN_CONFIG: &str = ".config/nvm/versions";
/// Also under the home directory. A tool's own part of these may be readable, and never the whole.
const SHARED_BY_TOOLS: [&str; 3] = [".cache", ".local/share", ".local/state"];

/// The system's programs and libraries, and what they read in `/etc`.
pub fn system_paths(world: &dyn World) -> Vec<String> {
    let mut found = Vec::from(SYSTEM.map(String::from));
    for name in world.entries("/etc").unwrap_or_default() {
        // A name that ends in a dash is a backup, which may be of a time when it held passwords.
        if ETC.iter().any(|start| name.starts_with(start)) && !name.ends_with('-') {
            found.push(format!("/etc/{name}"));
        }
    }
    found.push("/etc/ssl/certs".into());
    found
}

/// The names of the variables that move a toolchain.
pub fn variables() -> impl Iterator<Item = &'static str> {
    HOMES.iter().map(|(variable, ..)| *variable)
}

pub struct Toolchains<'a> {
    world: &'a dyn World,
    checkout: &'a str,
    home: String,
    /// For a linked worktree, the main checkout. What is installed only there is used from there.
    main: Option<String>,
    borrows: bool,
    pub mounts: Mounts,
    pub variables: BTreeMap<String, String>,
    /// The folders of the test's PATH.
    pub programs: Vec<String>,
}

impl<'a> Toolchains<'a> {
    pub fn find(world: &'a dyn World, checkout: &'a str) -> Result<Self> {
        let home = world.variable("HOME").filter(|home| home.starts_with('/')).map(|home| paths::normalize(&home));
        let home = home.filter(|home| home != "/").unwrap_or_else(|| "/home/test".into());
        let variables = BTreeMap::from([("HOME".into(), home.clone())]);
        let common = world.open(checkout).ok().map(|repository| repository.common);
        let main = common.as_deref().and_then(|common| common.strip_suffix("/.git")).filter(|main| *main != checkout);
        let main = main.map(String::from);
        let mut found = Self {
            world,
            checkout,
            home: home.clone(),
            main,
            borrows: false,
            mounts: Mounts::default(),
            variables,
            programs: Vec::new(),
        };
        for folder in [checkout, &home, "/tmp", "/dev/shm"] {
            found.mounts.add(folder, Mount::Writable);
        }
        found.add_system();
        found.add_homes()?;
        let path = world.variable("PATH").unwrap_or_default();
        for folder in path.split(':').filter(|folder| folder.starts_with('/')) {
            let folder = paths::normalize(folder);
            found.add_installation(&folder);
            found.programs.push(folder);
        }
        let active =
            world.variable("VIRTUAL_ENV").filter(|folder| world.exists(&format!("{folder}/pyvenv.cfg")) == Ok(true));
        for own in active.iter().filter_map(|folder| paths::under(checkout, folder)) {
            found.add_dependency(own);
        }
        for program in INTERPRETERS.iter().filter_map(|name| on_path(world, checkout, name)) {
            found.add_home_of(&program);
        }
        Ok(found)
    }

    /// Each path of the machine that is to be read.
    pub fn readable(&self) -> Vec<String> {
        self.mounts.readable()
    }

    /// Makes a program on PATH readable, and gives the word that starts it.
    pub fn add_program(&mut self, name: &str) -> String {
        let Some(program) = on_path(self.world, self.checkout, name) else { return name.into() };
        // A program that is several in one goes by the name that it is started under.
        if paths::name(&program) != name {
            return name.into();
        }
        self.add(&program);
        program
    }

    fn add_system(&mut self) {
        for path in system_paths(self.world) {
            if let Ok(real) = self.world.resolve(&path) {
                self.mounts.add(&path, Mount::Readable(real));
            }
        }
        let git = self.world.open(self.checkout).ok().map(|repository| repository.common);
        for folder in
            git.into_iter().chain(["/usr/local/etc".into()]).filter(|folder| self.world.exists(folder) == Ok(true))
        {
            self.mounts.add(&folder, Mount::Hidden);
        }
    }

    fn add_homes(&mut self) -> Result<()> {
        for (variable, usual, parts) in HOMES {
            let moved = self.world.variable(variable).filter(|folder| folder.starts_with('/'));
            self.variables.extend(moved.clone().map(|folder| (variable.into(), folder)));
            let Some(folder) = moved.or_else(|| (!usual.is_empty()).then(|| paths::join(&self.home, usual))) else {
                continue;
            };
            // Cargo locks files there.
            if variable == "CARGO_HOME" && self.world.exists(&folder)? {
                self.mounts.add(&folder, Mount::Writable);
            }
            for part in parts {
                _ = self.add(&paths::join(&folder, part));
            }
        }
        Ok(())
    }

    /// Puts a copy with no credential in the place of each package manager's settings that a test would see.
    pub fn add_settings(&mut self, stage: &str) -> Result<()> {
        let cargo_home = self.variables.get("CARGO_HOME").cloned().unwrap_or_else(|| paths::join(&self.home, ".cargo"));
        let cargo = paths::join(&cargo_home, "config.toml");
        let bytes = self.world.read(&cargo, limits::MIB, true).unwrap_or_default();
        if let Some(sources) = cargo_sources(&String::from_utf8_lossy(&bytes)) {
            let copy = paths::join(stage, "cargo.toml");
            self.world.put(&copy, sources.as_bytes(), WriteMode::Replace)?;
            self.mounts.add(&cargo, Mount::Readable(copy));
        }
        let mut inside = Vec::from_iter(SYSTEM_SETTINGS.map(String::from));
        for folder in self.readable() {
            inside.extend(SETTINGS.map(|name| paths::join(&folder, name)));
        }
        inside.retain(|path| self.world.kind_of(path) == Ok(Some(FileKind::File)));
        for path in inside {
            let blank = if path.ends_with(".xml") { "<settings/>\n" } else { "" };
            let copy = paths::join(stage, &format!("blank-{}", paths::name(&path)));
            self.world.put(&copy, blank.as_bytes(), WriteMode::Replace)?;
            self.mounts.replace(&path, Mount::Covered(copy));
        }
        Ok(())
    }

    /// Makes a path outside the checkout readable. False if it is there, and would show the home directory or the checkout.
    fn add(&mut self, path: &str) -> bool {
        let Ok(real) = self.world.resolve(path) else { return true };
        let home = self.real(&self.home);
        let shared = SHARED_BY_TOOLS.map(|folder| paths::join(&home, folder));
        let mut wide = shared.iter().map(String::as_str).chain([self.checkout, "/tmp", "/run", "/etc"]);
        let holds_much = wide.any(|inner| paths::under(&real, inner).is_some());
        let is_secret = paths::under(&home, &real).is_some_and(|rest| {
            SECRETS.iter().any(|folder| paths::under(folder, rest).is_some())
                && paths::under(NVM_IN_CONFIG, rest).is_none()
        });
        let is_inside = [path, &real].iter().any(|path| paths::under(self.checkout, path).is_some());
        if holds_much || is_secret || is_inside {
            return false;
        }
        self.mounts.add(path, Mount::Readable(real));
        true
    }

    fn add_installation(&mut self, programs: &str) {
        let home = self.real(&self.home);
        let real = self.real(programs);
        let is_personal = paths::under(&home, &real).is_some_and(|rest| !rest.contains('/') || rest == ".local/bin");
        if is_personal {
            return self.add_installed_in(programs);
        }
        self.add(programs);
        let Some((prefix, "bin")) = paths::split(programs) else { return };
        if [self.real(&paths::join(&home, ".local")), home].contains(&self.real(prefix)) {
            return;
        }
        let is_go = self.world.exists(&paths::join(prefix, "pkg/tool")) == Ok(true);
        let parts = if is_go { &[""][..] } else { &BESIDE_BIN };
        for part in parts {
            _ = self.add(&paths::join(prefix, part));
        }
    }

    /// Adds what an installer put in a folder such as `~/bin`, and no script of the person's own.
    fn add_installed_in(&mut self, folder: &str) {
        for name in self.world.entries(folder).unwrap_or_default() {
            let path = paths::join(folder, &name);
            let real = self.real(&path);
            let Ok(Some(info)) = self.world.inspect(&real) else { continue };
            if info.kind != FileKind::File || !info.executable {
                continue;
            }
            let is_installed = info.size > LARGEST_SCRIPT || {
                let bytes = self.world.read(&real, LARGEST_SCRIPT, false).unwrap_or_default();
                bytes.starts_with(b"\x7fELF") || is_entry_point(&String::from_utf8_lossy(&bytes))
            };
            if real != path && (is_installed || real.contains("/node_modules/") || self.mounts.shows(&real)) {
                self.mounts.add(&path, Mount::Link(real.clone()));
                self.add(&real);
            } else if is_installed {
                self.add(&path);
            }
        }
    }

    fn real(&self, path: &str) -> String {
        self.world.resolve(path).unwrap_or_else(|_| path.into())
    }

    fn add_home_of(&mut self, program: &str) {
        if let Some((folder, _)) = paths::split(program) {
            self.add_installation(folder);
        }
    }

    /// Makes a path of the checkout readable, unless a link leads to it: the change could have made that link.
    pub fn add_dependency(&mut self, relative: &str) {
        let path = paths::join(self.checkout, relative);
        let in_main = self.main.as_ref().map(|main| paths::join(main, relative));
        let is_there = |path: &String| self.world.resolve(path).ok().as_ref() == Some(path);
        let Some(source) = [path.clone()].into_iter().chain(in_main).find(is_there) else { return };
        if !paths::is_contained(relative) {
            return;
        }
        let place = path;
        let path = source;
        let is_environment = self.world.exists(&paths::join(&path, "pyvenv.cfg")) == Ok(true);
        if is_environment && let Ok(python) = self.world.resolve(&format!("{path}/bin/python")) {
            self.add_home_of(&python);
        }
        if !relative.contains('/') && (is_environment || relative == "node_modules") {
            self.programs.insert(0, format!("{path}/{}", if is_environment { "bin" } else { ".bin" }));
        }
        // Vite cannot start unless it can write there, and nothing can be mounted on a folder that is missing.
        if paths::name(relative) == "node_modules" && self.world.exists(&paths::join(&path, "vite")) == Ok(true) {
            let _ = self.world.make_directory(&paths::join(&path, ".vite-temp"), false);
        }
        for cache in [".cache", ".vite", ".vite-temp"].map(|name| paths::join(&path, name)) {
            if self.world.kind_of(&cache) == Ok(Some(FileKind::Directory)) {
                self.mounts.add(&cache, Mount::Writable);
            }
        }
        self.mounts.add(&path, Mount::Readable(path.clone()));
        self.borrows |= place != path;
        self.mounts.add(&place, Mount::Readable(path));
    }

    /// An editable install in the main checkout names that checkout's files, and has to find the copy's there.
    pub fn lead_main_checkout_to_copy(&mut self) {
        let Some(main) = self.main.clone().filter(|_| self.borrows) else { return };
        for name in self.world.entries(self.checkout).unwrap_or_default() {
            let path = paths::join(&main, &name);
            if !self.mounts.uses(&path) {
                self.mounts.add(&path, Mount::Link(paths::join(self.checkout, &name)));
            }
        }
    }

    /// A path that the project's configuration names.
    pub fn add_readable(&mut self, written: &str) -> Result<()> {
        let path = match written.strip_prefix('~') {
            Some(rest) => paths::normalize(&format!("{}/{rest}", self.home)),
            None => paths::normalize(&paths::join(self.checkout, written)),
        };
        match paths::under(self.checkout, &path).filter(|relative| !relative.is_empty()) {
            Some(relative) => self.add_dependency(relative),
            None if self.add(&path) => {}
            None => {
                return Err(
                    Code::InvalidSettings.refuse(format!("[prove] makes {written} readable, which could hold secrets"))
                );
            }
        }
        Ok(())
    }
}

/// Whether a script is one of those that pip and uv write, which only call a package's function.
fn is_entry_point(script: &str) -> bool {
    let is_usual = |line: &str| {
        let starts = [
            "#",
            "import ",
            "from ",
            "if __name__",
            "if sys.argv[0]",
            "elif sys.argv[0]",
            "sys.argv[0] =",
            "sys.exit(",
        ];
        line.is_empty() || starts.iter().any(|start| line.starts_with(start))
    };
    script.starts_with("#!") && script.contains("sys.exit(") && script.lines().map(str::trim).all(is_usual)
}

/// Cargo finds its downloads by the sources in its settings. This is that table alone, with no login in any address.
fn cargo_sources(settings: &str) -> Option<String> {
    let parsed = settings.parse::<toml_edit::DocumentMut>().ok()?;
    let mut kept = String::new();
    for (name, source) in parsed.get("source")?.as_table_like()?.iter() {
        kept += &format!("[source.{}]\n", serde_json::json!(name));
        for key in ["branch", "directory", "git", "local-registry", "registry", "replace-with", "rev", "tag"] {
            let Some(value) = source.get(key).and_then(|value| value.as_str()) else { continue };
            kept += &format!("{key} = {}\n", serde_json::json!(without_login(value)));
        }
    }
    Some(kept)
}

fn without_login(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else { return address.into() };
    let rest = rest.split('?').next().unwrap_or_default();
    format!("{scheme}://{}", rest.rsplit_once('@').map_or(rest, |(_, host)| host))
}
