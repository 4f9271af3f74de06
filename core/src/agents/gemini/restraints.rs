//! What Gemini CLI needs, and its own settings that keep it to that.

use serde_json::Value;

use crate::agents::Call;
use crate::agents::confine::seat::needs::{self, Chosen, Folder, GOOGLE, Needs, Shared};
use crate::api::mesh::Sandbox;
use crate::base::json::Lookup;
use crate::base::paths;

pub const NEEDS: Needs = Needs {
    variables: &[
        "CODE_ASSIST_*",
        "GEMINI_*",
        "GOOGLE_API_KEY",
        "GOOGLE_CLOUD_LOCATION",
        "GOOGLE_CLOUD_PROJECT*",
        "GOOGLE_GEMINI_*",
        "GOOGLE_GENAI_*",
    ],
    folders: &[Folder {
        settings: &[
            ".env",
            ".gemini/.env",
            ".gemini/gemini-credentials.json",
            ".gemini/google_accounts.json",
            ".gemini/installation_id",
            SETTINGS,
        ],
        logins: &[".gemini/oauth_creds.json"],
        ..Folder::at(FOLDER, ".")
    }],
    system: &[ORGANISATION],
    trusted_if_roots: Some(ORGANISATION),
    chosen,
    narrow,
    gap_when_alone: |call| {
        let is_wide = !users_settings(call).list_at("/context/includeDirectories").is_empty();
        is_wide.then(|| format!("context.includeDirectories in ~/{SETTINGS} lets it read other folders"))
    },
};

const FOLDER: &str = "GEMINI_CLI_HOME";
const SETTINGS: &str = ".gemini/settings.json";
const ORGANISATION: &str = "/etc/gemini-cli";

fn users_settings(call: &Call<'_>) -> Value {
    needs::parse_commented(&call.settings_text(&call.users_folder(FOLDER, "."), SETTINGS))
}

pub fn login_kind(call: &Call<'_>) -> Option<String> {
    users_settings(call).text_at("/security/auth/selectedType").map(String::from)
}

fn chosen(call: &Call<'_>) -> Chosen {
    let home = call.users_folder(FOLDER, ".");
    let mut chosen = Chosen::default();
    let kept = call.settings_text(&home, ".gemini/.env");
    let is_vertex =
        call.users_variable("GOOGLE_GENAI_USE_VERTEXAI").is_some() || kept.contains("GOOGLE_GENAI_USE_VERTEXAI");
    if is_vertex || login_kind(call).is_some_and(|kind| kind == "vertex-ai" || kind.starts_with("compute")) {
        chosen.clouds.push(&GOOGLE);
        chosen.files = needs::named_in(&kept, r#"GOOGLE_APPLICATION_CREDENTIALS\s*=\s*["']?([^"'\r\n]+)"#);
    }
    if call.has_lasting_session() {
        // It names a directory's folder after that directory, in lower case.
        let name = paths::name(&call.places.work).to_ascii_lowercase();
        let parts = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
        let inside = format!(".gemini/tmp/{}", Vec::from_iter(parts).join("-"));
        chosen.shared.push(Shared { real: paths::join(&home, &inside), inside: Some(inside), obeyed: Some("memory") });
    }
    chosen
}

fn narrow(name: &str, bytes: Vec<u8>) -> Vec<u8> {
    let text = String::from_utf8_lossy(&bytes);
    if paths::name(name) == ".env" {
        let is_its_own = |line: &&str| {
            let line = line.trim_start().trim_start_matches("export ").to_ascii_uppercase();
            ["GEMINI_", "GOOGLE_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].iter().any(|start| line.starts_with(start))
        };
        return Vec::from_iter(text.lines().filter(is_its_own)).join("\n").into();
    }
    let Value::Object(mut settings) = needs::parse_commented(&text) else { return bytes };
    if name != SETTINGS {
        return bytes;
    }
    settings.retain(|key, _| key != "hooks" && key != "mcpServers");
    if let Some(context) = settings.get_mut("context").and_then(Value::as_object_mut) {
        context.remove("includeDirectories");
    }
    Value::from(settings).to_string().into()
}

/// Plan mode is no restraint: with nobody to ask, the model may leave it by itself.
pub fn policy(sandbox: Sandbox) -> String {
    let reading = r#""read_file", "list_directory", "glob", "grep_search""#;
    let allowed = match sandbox {
        Sandbox::ReadOnly => format!("[{reading}]"),
        Sandbox::WorkspaceWrite => format!(r#"[{reading}, "write_file", "replace"]"#),
        Sandbox::DangerFullAccess => r#""*""#.into(),
    };
    let rule = |tools: &str, decision, priority| {
        format!("[[rule]]\ntoolName = {tools}\ndecision = \"{decision}\"\npriority = {priority}\n")
    };
    [rule(r#""*""#, "deny", 998), rule(&allowed, "allow", 999)].join("\n")
}
