//! Where each agent CLI keeps its MCP servers, permissions, hooks and skills.

use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::settings::{self, Json};
use super::{Action, Plan};
use crate::agents;
use crate::agents::confine::seat;
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::base::{paths, text};

const SERVER: &str = "onrecord";
const SERVE: [&str; 2] = ["mcp", "--reviews"];
const HOOK: &str = "plan-hook";
/// In seconds. The hook lets the plan through by itself before this.
const HOOK_TIMEOUT: u64 = 900;
/// What a reviewer may need besides its credentials.
const SURROUNDINGS: &[&str] = &[
    "ANTHROPIC_VERTEX_PROJECT_ID",
    "AWS_ACCESS_KEY_ID",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_PROFILE",
    "AWS_REGION",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "CLOUD_ML_REGION",
    "GOOGLE_CLOUD_LOCATION",
    "GOOGLE_GENAI_USE_VERTEXAI",
    // For Git, if it signs each commit. No seat gets it.
    "SSH_AUTH_SOCK",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "HERMES_HOME",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NODE_EXTRA_CA_CERTS",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    agents::INSIDE_TURN,
];

fn credentials() -> impl Iterator<Item = &'static str> {
    agents::agents().flat_map(|(_, agent)| agent.credentials).copied()
}

fn line(argv: &[String]) -> String {
    Vec::from_iter(argv.iter().map(|word| text::shell_word(word))).join(" ")
}

fn is_our_hook(hook: &Value) -> bool {
    let command = hook.text_at("/command").unwrap_or_default();
    command.contains("onrecord") && command.split(' ').any(|word| word == HOOK)
}

fn has_our_hook(group: &Value) -> bool {
    group.list_at("/hooks").iter().any(is_our_hook)
}

/// The members of two objects. Where both have one, the second's counts.
fn overlaid(first: Value, second: Value) -> Value {
    let members = |object: Value| if let Value::Object(members) = object { members } else { serde_json::Map::new() };
    Value::Object(members(first).into_iter().chain(members(second)).collect())
}

impl Plan<'_> {
    pub(super) fn work_out(&mut self) -> Result<()> {
        match self.agent {
            "claude" => self.claude(),
            "codex" => self.codex(),
            "gemini" => self.gemini(),
            "opencode" => self.opencode(),
            other => Err(Code::BadRequest
                .refuse(format!("{other} cannot be set up by onrecord; claude, codex, gemini and opencode can"))
                .hint("Give it this MCP server yourself: onrecord mcp --reviews")),
        }
    }

    fn folder(&self, variable: &str, usual: &str) -> String {
        self.world.variable(variable).map_or_else(|| paths::join(&self.home, usual), |path| self.world.absolute(&path))
    }

    fn wanted<T>(&self, entry: T) -> Option<T> {
        (!self.request.remove).then_some(entry)
    }

    fn edit_json(&mut self, path: &str, what: &str, edit: impl FnOnce(&Json) -> Result<(), String>) -> Result<()> {
        self.edit(path, what, |text| Json::parse(text).and_then(|json| edit(&json).map(|()| json.text())))
    }

    /// Null if it is not there. A file that cannot be read is refused when it is edited.
    fn entry(&self, path: &str, place: [&str; 2]) -> Result<Value> {
        Ok(Json::parse(&self.read(path)?).ok().and_then(|json| json.get(place)).unwrap_or_default())
    }

    /// The names of the reviewers' credential variables that are set now.
    fn credentials_in_use(&self) -> Result<Vec<String>> {
        let mut names = seat::login_variables(self.world)?;
        names.extend(credentials().map(String::from));
        let patterns = Vec::from_iter(names.iter().map(|name| WildMatch::new(name)));
        let set = self.world.variables().into_iter().map(|(name, _)| name);
        Ok(set.filter(|name| patterns.iter().any(|pattern| pattern.matches(name))).collect())
    }

    fn claude(&mut self) -> Result<()> {
        let folder = self.folder("CLAUDE_CONFIG_DIR", ".claude");
        self.claude_server()?;
        let permission = self.wanted(json!(format!("mcp__{SERVER}")));
        let command = line(&self.command(&[HOOK]));
        let hook = json!({ "matcher": "ExitPlanMode", "hooks": [{ "type": "command", "command": command, "timeout": HOOK_TIMEOUT }] });

        let path = format!("{folder}/settings.json");
        let groups = self.entry(&path, ["hooks", "PreToolUse"])?;
        let had_hook = groups.list_at("").iter().any(has_our_hook);
        let hook = self.wanted(hook).filter(|_| self.request.plan_hook.unwrap_or(had_hook));
        let hook_part = match (&hook, had_hook) {
            (None, false) => String::new(),
            (None, true) if permission.is_some() => ", with no plan hook".into(),
            _ => format!(", and the hook before ExitPlanMode: {command}"),
        };
        self.edit_json(&path, &format!("the permission to use mcp__{SERVER}{hook_part}"), |json| {
            json.set_item(["permissions", "allow"], |rule| *rule == format!("mcp__{SERVER}"), permission.as_ref())?;
            // The user may have added hooks of their own to our group.
            for group in groups.list_at("").iter().filter(|group| has_our_hook(group)) {
                let theirs = Vec::from_iter(group.list_at("/hooks").iter().filter(|hook| !is_our_hook(hook)));
                if !theirs.is_empty() {
                    let without_ours = overlaid(group.clone(), json!({ "hooks": theirs }));
                    json.set_item(["hooks", "PreToolUse"], |each| each == group, Some(&without_ours))?;
                }
            }
            json.set_item(["hooks", "PreToolUse"], has_our_hook, hook.as_ref())
        })?;
        self.skill(&format!("{folder}/skills"))
    }

    /// Claude Code rewrites this file as it runs, so only its own command may change it.
    fn claude_server(&mut self) -> Result<()> {
        let path = paths::join(&self.folder("CLAUDE_CONFIG_DIR", ""), ".claude.json");
        let state: Value = serde_json::from_str(&self.read(&path)?).unwrap_or_default();
        self.adopt(&path, state.at("/mcpServers/onrecord"))?;
        let present = state.at("/mcpServers").get(SERVER).map(|server| {
            let words = [server.at("/command")].into_iter().chain(server.list_at("/args"));
            Vec::from_iter(words.filter_map(Value::as_str).map(String::from))
        });
        let wanted = self.wanted(self.command(&SERVE));
        let run = |verb, more: Vec<String>| {
            [["mcp", verb, "--scope", "user", SERVER].map(String::from).into(), more].concat()
        };
        if present != wanted {
            let removal = present.map(|_| run("remove", Vec::new()));
            let addition = wanted.map(|argv| run("add", [vec!["--".into()], argv].concat()));
            for arguments in removal.into_iter().chain(addition) {
                self.add(&path, format!("run claude {}", line(&arguments)), Action::Run(arguments));
            }
        }
        Ok(())
    }

    /// Codex gives a server only the variables that are named, which `codex mcp add` cannot do.
    fn codex(&mut self) -> Result<()> {
        let path = format!("{}/config.toml", self.folder("CODEX_HOME", ".codex"));
        let settings =
            crate::base::json::parse_toml(&self.read(&path)?).map(|node| node.to_value()).unwrap_or_default();
        let present = settings.at("/mcp_servers/onrecord");
        self.adopt(&path, present)?;
        let argv = self.command(&SERVE);
        let mut in_use = self.credentials_in_use()?;
        in_use.extend(present.list_at("/env_vars").iter().filter_map(Value::as_str).map(String::from));
        let known = credentials().filter(|name| !name.starts_with('*')).chain(SURROUNDINGS.iter().copied());
        let names = std::collections::BTreeSet::from_iter(known.map(String::from).chain(in_use));
        let keys = self.wanted([
            ("command", argv.first().cloned().unwrap_or_default().into()),
            ("args", toml_edit::Value::from_iter(argv.iter().skip(1))),
            ("env_vars", toml_edit::Value::from_iter(names)),
            (
                "default_tools_approval_mode",
                present.text_at("/default_tools_approval_mode").unwrap_or("approve").into(),
            ),
        ]);
        let what = format!(
            "[mcp_servers.{SERVER}]: {}, used without asking, with the reviewers' variables by name",
            line(&argv)
        );
        self.edit(&path, &what, |text| {
            settings::set_toml_table(text, ["mcp_servers", SERVER], keys.as_ref().map(|keys| &keys[..]))
        })?;
        self.skill(&paths::join(&self.home, ".agents/skills"))
    }

    /// Gemini keeps credentials from a server unless its entry refers to them.
    fn gemini(&mut self) -> Result<()> {
        let folder = paths::join(&self.folder("GEMINI_CLI_HOME", ""), ".gemini");
        let path = format!("{folder}/settings.json");
        let present = self.entry(&path, ["mcpServers", SERVER])?;
        self.adopt(&path, &present)?;
        let argv = self.command(&SERVE);
        let variables = Value::from_iter(self.credentials_in_use()?.iter().map(|name| (name, format!("${name}"))));
        let variables = overlaid(variables, present.at("/env").clone());
        let ours = json!({ "command": argv.first(), "args": argv.get(1..), "env": variables });
        let server = self.wanted(overlaid(overlaid(json!({ "trust": true }), present), ours));
        let what =
            format!("mcpServers.{SERVER}: {}, used without asking, with the reviewers' variables by name", line(&argv));
        self.edit_json(&path, &what, |json| json.set(["mcpServers", SERVER], server.as_ref()))?;
        self.skill(&format!("{folder}/skills"))
    }

    fn opencode(&mut self) -> Result<()> {
        let folder = paths::join(&self.folder("XDG_CONFIG_HOME", ".config"), "opencode");
        let commented = format!("{folder}/opencode.jsonc");
        let path = if self.world.exists(&commented)? { commented } else { format!("{folder}/opencode.json") };
        let present = self.entry(&path, ["mcp", SERVER])?;
        self.adopt(&path, &present)?;
        let argv = self.command(&SERVE);
        let server = self.wanted(overlaid(present, json!({ "type": "local", "command": argv })));
        self.edit_json(&path, &format!("mcp.{SERVER}: {}", line(&argv)), |json| {
            json.set(["mcp", SERVER], server.as_ref())
        })?;
        self.skill(&format!("{folder}/skills"))
    }
}
