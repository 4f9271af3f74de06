//! The variables and the files that one seat gets: those of any program, of its login, and of the person's choice.

use std::collections::BTreeMap;

use wildmatch::WildMatch;

use super::needs::Chosen;
use super::personal::Widening;
use crate::agents::{Agent, Call};
use crate::base::paths;
use crate::base::refusal::Result;
use crate::world::FileKind;

/// What any program may need. None of it is a credential, but for a proxy's own.
const EVERY_PROGRAM: &[&str] = &[
    "CI",
    "DO_NOT_TRACK",
    "HOME",
    "LANG",
    "LANGUAGE",
    "LC_*",
    "LD_LIBRARY_PATH",
    "LOCALE_ARCHIVE",
    "LOGNAME",
    "NIX_LD*",
    "NODE_OPTIONS",
    "NODE_USE_*",
    "NO_COLOR",
    "PATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "TZ",
    "USER",
    // Proxies.
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    // Certificates.
    "CURL_CA_BUNDLE",
    "NIX_SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    // Which version of an interpreter a version manager starts.
    "ASDF_*_VERSION",
    "MISE_*_VERSION",
    "NODENV_VERSION",
    "PYENV_VERSION",
];

pub struct Wanted {
    pub variables: BTreeMap<String, String>,
    /// Absolute paths to read.
    pub files: Vec<String>,
    pub chosen: Chosen,
}

impl Wanted {
    pub fn of(call: &Call<'_>, agent: &Agent) -> Result<Self> {
        let world = call.world;
        let chosen = (agent.needs.chosen)(call);
        let widening = Widening::of(world, &[call.actor_id, agent.name])?;
        let mut names = [EVERY_PROGRAM, agent.needs.variables].concat();
        names.extend(agent.needs.folders.iter().map(|folder| folder.variable));
        names.extend(super::installed::variables(call));
        names.extend(chosen.clouds.iter().flat_map(|cloud| cloud.variables));
        names.extend(chosen.variables.iter().chain(&widening.keep_env).map(String::as_str));
        let patterns = Vec::from_iter(names.into_iter().map(WildMatch::new));
        let mut variables = BTreeMap::from_iter(world.variables());
        variables.retain(|name, _| patterns.iter().any(|pattern| pattern.matches(name)));

        let home = call.users_folder("HOME", ".");
        let mut files = Vec::new();
        for written in chosen.files.iter().chain(&widening.readable) {
            files.push(paths::join(&home, written.strip_prefix("~/").unwrap_or(written)));
        }
        files.extend(chosen.clouds.iter().flat_map(|cloud| cloud.files).map(|file| paths::join(&home, file)));
        // A certificate or a key is of no use as a name alone.
        let configured = call.configured_env()?;
        for (name, value) in variables.iter().chain(&configured).filter(|(_, value)| value.starts_with('/')) {
            let is_file = world.resolve(value).is_ok_and(|real| world.kind_of(&real) == Ok(Some(FileKind::File)));
            if is_file || name == "SSL_CERT_DIR" {
                files.push(value.clone());
            }
        }
        Ok(Self { variables, files, chosen })
    }
}
