//! What a CLI needs in order to log in and answer, as each runtime lists it.

use crate::agents::Call;

pub struct Needs {
    /// Names of variables, in which `*` stands for anything.
    pub variables: &'static [&'static str],
    pub folders: &'static [Folder],
    /// Where an organisation keeps its settings for it.
    pub system: &'static [&'static str],
    /// Settings that it obeys only if it can see that root owns them.
    pub trusted_if_roots: Option<&'static str>,
    /// What the user's own settings add to these.
    pub chosen: fn(&Call<'_>) -> Chosen,
    /// A settings file, by its name, less what a turn must not have.
    pub narrow: fn(&str, Vec<u8>) -> Vec<u8>,
    /// Why its own settings would not keep it inside its copy, with nothing else around it.
    pub gap_when_alone: fn(&Call<'_>) -> Option<String>,
}

impl Needs {
    pub const NONE: Self = Self {
        variables: &[],
        folders: &[],
        system: &[],
        trusted_if_roots: None,
        chosen: |_| Chosen::default(),
        narrow: |_, bytes| bytes,
        gap_when_alone: |_| None,
    };
}

/// A folder of the CLI's own. A seat gets a new one, which holds only what is named here.
pub struct Folder {
    /// The variable that moves it, and its place under the home directory if that is not set.
    pub variable: &'static str,
    pub usual: &'static str,
    /// Files that are copied in. What the CLI writes to them is lost.
    pub settings: &'static [&'static str],
    /// JSON files that are copied in, and back if the CLI renews them.
    pub logins: &'static [&'static str],
    /// Parts of its installation, to read.
    pub installed: &'static [&'static str],
}

impl Folder {
    pub const fn at(variable: &'static str, usual: &'static str) -> Self {
        Self { variable, usual, settings: &[], logins: &[], installed: &[] }
    }
}

#[derive(Default)]
pub struct Chosen {
    /// Names of further variables.
    pub variables: Vec<String>,
    /// Further files to read.
    pub files: Vec<String>,
    /// Further programs that it starts.
    pub programs: Vec<String>,
    pub clouds: Vec<&'static Cloud>,
    /// Where the first of its folders is, if its settings move it.
    pub first_folder: Option<String>,
    /// The folders that it shares with the user's own runs, so that a session outlasts its turn.
    pub shared: Vec<Shared>,
    /// When its login must be renewed, in milliseconds since the Unix epoch.
    pub login_expires_ms: Option<u64>,
}

pub struct Shared {
    /// From the seat's home directory, if it is to be found there.
    pub inside: Option<String>,
    pub real: String,
    /// A folder in it that a later run would obey.
    pub obeyed: Option<&'static str>,
}

/// A cloud's own login, for a CLI that is set to use that cloud.
pub struct Cloud {
    pub variables: &'static [&'static str],
    /// Under the home directory.
    pub files: &'static [&'static str],
    /// The program that its libraries may ask for a token.
    pub program: &'static str,
}

pub const AWS: Cloud =
    Cloud { variables: &["AWS_*"], files: &[".aws/config", ".aws/credentials", ".aws/sso/cache"], program: "aws" };
pub const GOOGLE: Cloud = Cloud {
    variables: &[
        "CLOUDSDK_*",
        "CLOUD_ML_REGION",
        "GCLOUD_PROJECT",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GOOGLE_CLOUD_*",
        "GOOGLE_VERTEX_*",
        "VERTEX_*",
    ],
    files: &[".config/gcloud/application_default_credentials.json", ".config/gcloud/configurations"],
    program: "gcloud",
};
pub const AZURE: Cloud = Cloud {
    variables: &[
        "AZURE_API_KEY",
        "AZURE_AUTHORITY_HOST",
        "AZURE_CLIENT_*",
        "AZURE_FEDERATED_TOKEN_FILE",
        "AZURE_FOUNDRY_*",
        "AZURE_OPENAI_*",
        "AZURE_RESOURCE_NAME",
        "AZURE_TENANT_ID",
    ],
    files: &[".azure"],
    program: "az",
};

/// The keys and addresses of model providers, for a CLI that can use any of them.
pub const PROVIDERS: &[&str] = &[
    "AI_GATEWAY_API_KEY",
    "ANTHROPIC_*",
    "CEREBRAS_API_KEY",
    "COHERE_API_KEY",
    "DASHSCOPE_*",
    "DEEPINFRA_API_KEY",
    "DEEPSEEK_*",
    "FIREWORKS_API_KEY",
    "GEMINI_API_KEY",
    "GEMINI_BASE_URL",
    "GLM_*",
    "GOOGLE_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "GROQ_API_KEY",
    "KIMI_*",
    "MINIMAX_*",
    "MISTRAL_API_KEY",
    "MOONSHOT_API_KEY",
    "NOUS_*",
    "NVIDIA_API_KEY",
    "OLLAMA_*",
    "OPENAI_*",
    "OPENROUTER_*",
    "TOGETHER_API_KEY",
    "XAI_*",
    "ZAI_API_KEY",
    "ZHIPU_API_KEY",
];

impl Chosen {
    /// Adds the login of a provider, by the name that a CLI's settings give it.
    pub fn add_provider(&mut self, name: &str) {
        let name = name.to_ascii_lowercase();
        for (word, cloud) in [("bedrock", &AWS), ("vertex", &GOOGLE), ("azure", &AZURE)] {
            if name.contains(word) {
                self.clouds.push(cloud);
            }
        }
        if name.contains("huggingface") {
            self.variables.push("HF_TOKEN".into());
        }
        let stem = name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        self.variables.push(format!("{stem}_API_KEY"));
    }
}

/// The first group of each match, for finding the names that a settings file refers to.
pub fn named_in(text: &str, pattern: &str) -> Vec<String> {
    let Ok(pattern) = regex_lite::Regex::new(pattern) else { return Vec::new() };
    pattern.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str().into())).collect()
}

/// Settings in JSON with comments; null if they cannot be read.
pub fn parse_commented(text: &str) -> serde_json::Value {
    let root = jsonc_parser::cst::CstRootNode::parse(text.trim_start_matches('\u{feff}'), &Default::default());
    root.ok().and_then(|root| root.to_serde_value()).unwrap_or_default()
}
