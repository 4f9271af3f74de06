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
const BESIDE_BIN: [&str; 8] = ["Cellar", "include", "lib", "lib64", "libexec", "opt", "pyvenv.cfg", "share"];
/// These are often links into an installation that is not on PATH itself.
const INTERPRETERS: [&str; 9] = ["go", "java", "node", "npm", "php", "pytest", "python", "python3", "ruby"];
/// Under the home directory. No configuration can make these readable.
const SECRETS: [&str; 5] = [".aws", ".config", ".gnupg", ".kube", ".ssh"];
/// Where nvm puts Node.js if `XDG_CONFIG_HOME` is set.
const NVM_IN_CONFIG: &str = ".config/nvm/versions";
/// Also under the home directory. A tool's own part of these may be readable, and never the whole.
const SHARED_BY_TOOLS: [&str; 3] = [".cache", ".local/share", ".local/state"];

pub struct Toolchains<'a> {
    world: &'a dyn World,
    checkout: &'a str,
    home: String,
    pub mounts: Mounts,
    pub variables: BTreeMap<String, String>,
    /// The folders of the test's PATH.
    pub programs: Vec<String>,
}

impl<'a> Toolchains<'a> {
    pub fn find(world: &'a dyn World, checkout: &'a str, stage: &str) -> Result<Self> {
        let home = world.variable("HOME").filter(|home| home.starts_with('/')).map(|home| paths::normalize(&home));
        let home = home.filter(|home| home != "/").unwrap_or_else(|| "/home/test".into());
        let variables = BTreeMap::from([("HOME".into(), home.clone())]);
        let mut found =
            Self { world, checkout, home: home.clone(), mounts: Mounts::default(), variables, programs: Vec::new() };
        for folder in [checkout, &home, "/tmp", "/dev/shm"] {
            found.mounts.add(folder, Mount::Writable);
        }
        found.add_system();
        found.add_homes(stage)?;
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

    fn add_system(&mut self) {
        let etc = self.world.entries("/etc").unwrap_or_default();
        let etc = etc.iter().filter(|name| ETC.iter().any(|start| name.starts_with(start)) && !name.ends_with('-'));
        for path in SYSTEM
            .map(String::from)
            .into_iter()
            .chain(etc.map(|name| format!("/etc/{name}")))
            .chain(["/etc/ssl/certs".into()])
        {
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

    fn add_homes(&mut self, stage: &str) -> Result<()> {
        for (variable, usual, parts) in HOMES {
            let moved = self.world.variable(variable).filter(|folder| folder.starts_with('/'));
            self.variables.extend(moved.clone().map(|folder| (variable.into(), folder)));
            let Some(folder) = moved.or_else(|| (!usual.is_empty()).then(|| paths::join(&self.home, usual))) else {
                continue;
            };
            if variable == "CARGO_HOME" && self.world.exists(&folder)? {
                self.add_cargo_home(&folder, stage)?;
            }
            for part in parts {
                _ = self.add(&paths::join(&folder, part));
            }
        }
        Ok(())
    }

    /// Cargo locks files there. It finds its downloads by the sources in its settings, which may also hold tokens.
    fn add_cargo_home(&mut self, folder: &str, stage: &str) -> Result<()> {
        self.mounts.add(folder, Mount::Writable);
        let path = paths::join(folder, "config.toml");
        let text = String::from_utf8_lossy(&self.world.read(&path, limits::MIB, true).unwrap_or_default()).into_owned();
        let Some(mut settings) =
            text.parse::<toml_edit::DocumentMut>().ok().filter(|settings| settings.contains_key("source"))
        else {
            return Ok(());
        };
        settings.retain(|key, _| key == "source");
        let copy = paths::join(stage, "cargo.toml");
        self.mounts.add(&path, Mount::Readable(copy.clone()));
        self.world.put(&copy, settings.to_string().as_bytes(), WriteMode::Replace)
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
        self.add(programs);
        let Some((prefix, "bin")) = paths::split(programs) else { return };
        let users_own = [self.real(&self.home), self.real(&paths::join(&self.home, ".local"))];
        if users_own.contains(&self.real(prefix)) {
            return;
        }
        let is_go = self.world.exists(&paths::join(prefix, "pkg/tool")) == Ok(true);
        let parts = if is_go { &[""][..] } else { &BESIDE_BIN };
        for part in parts {
            _ = self.add(&paths::join(prefix, part));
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
        if !paths::is_contained(relative) || self.world.resolve(&path).ok().as_ref() != Some(&path) {
            return;
        }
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
