//! A model's name, less the spelling that each provider gives it.

/// Words that open the name of a maker's model, and not of someone's deployment or gateway route.
const PRODUCT_LINES: &[&str] =
    &["claude", "gpt", "o", "gemini", "gemma", "grok", "llama", "mistral", "deepseek", "qwen", "kimi", "glm"];
/// Bedrock's inference profiles start with one.
const REGIONS: &[&str] = &["global", "us", "us-gov", "eu", "apac", "au", "ca", "jp"];
const BEDROCK_MAKERS: &[&str] = &["amazon", "anthropic", "google", "meta", "mistral", "openai", "qwen"];
/// OpenRouter's ways to route or price one model, and the words for "whichever snapshot is current".
const VARIANTS: &[&str] = &[
    ":free",
    ":nitro",
    ":floor",
    ":exacto",
    ":online",
    ":extended",
    ":thinking",
    ":batch",
    ":latest",
    "-latest",
    "@latest",
    "@default",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Likeness {
    Same,
    /// Both are a maker's own names, and of two models.
    Different,
    /// One may stand for the other, as a deployment's name does. Only a person can say.
    Unknown,
}

pub struct Name {
    /// From `maker/model`.
    maker: Option<String>,
    /// Apart from the numbers, since `sonnet-4-6` is also written `4.6-sonnet`.
    words: Vec<String>,
    version: Vec<String>,
    snapshot: Option<String>,
}

impl Name {
    pub fn read(written: &str) -> Self {
        let written = super::without_options(written.trim()).to_lowercase();
        let (path, name) = written.rsplit_once('/').unwrap_or(("", &written));
        let is_maker = |part: &&str| !part.is_empty() && *part != "models" && !part.starts_with("arn:");
        let maker = path.rsplit('/').find(is_maker).map(String::from);
        let name = VARIANTS.iter().fold(name, |name, variant| name.strip_suffix(variant).unwrap_or(name));
        let (name, snapshot) = split_snapshot(without_bedrock(name));
        let parts = name.split(['-', '.', '_']).map(String::from);
        let (mut version, words): (Vec<_>, Vec<_>) = parts.partition(|part| is_number(part));
        // Anthropic calls Sonnet 4 `claude-sonnet-4-0`.
        if version.len() > 1 {
            version.pop_if(|last| last == "0");
        }
        Self { maker, words, version, snapshot }
    }

    /// How the name that answered stands to this one, which was asked for.
    pub fn likeness(&self, answered: &Self) -> Likeness {
        if self.words != answered.words || self.version != answered.version {
            return if self.is_makers_own() && answered.is_makers_own() {
                Likeness::Different
            } else {
                Likeness::Unknown
            };
        }
        let has_other_maker = self.maker.as_ref().zip(answered.maker.as_ref()).is_some_and(|(one, other)| one != other);
        match (&self.snapshot, &answered.snapshot) {
            (Some(asked), Some(given)) if asked != given => Likeness::Different,
            (Some(_), None) => Likeness::Unknown,
            _ if has_other_maker => Likeness::Unknown,
            _ => Likeness::Same,
        }
    }

    /// What all snapshots and spellings of the model share.
    pub fn family(&self) -> (&[String], &[String]) {
        (&self.words, &self.version)
    }

    fn is_makers_own(&self) -> bool {
        let line = self.words.first().map(|word| word.split(char::is_numeric).next().unwrap_or_default());
        let has_version = !self.version.is_empty() || self.words.iter().any(|word| word.contains(char::is_numeric));
        has_version && line.is_some_and(|line| PRODUCT_LINES.contains(&line))
    }
}

fn is_number(part: &str) -> bool {
    !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit())
}

/// From `us.anthropic.claude-sonnet-4-5-20250929-v1:0`, the part that the maker itself uses.
fn without_bedrock(name: &str) -> &str {
    let after = |name, prefixes: &[&str]| {
        str::split_once(name, '.').filter(|(prefix, _)| prefixes.contains(prefix)).map(|(_, rest)| rest)
    };
    let Some(model) = after(after(name, REGIONS).unwrap_or(name), BEDROCK_MAKERS) else { return name };
    let (model, has_revision) = model.split_once(':').map_or((model, false), |(model, _)| (model, true));
    match model.rsplit_once('-') {
        Some((stem, last)) if has_revision && is_number(last) && stem.contains(char::is_numeric) => stem,
        _ => without_revision(model),
    }
}

/// Drops a closing `-v2`, unless that is all the version there is.
fn without_revision(name: &str) -> &str {
    let stem = name.rsplit_once("-v").filter(|(stem, number)| is_number(number) && stem.contains(char::is_numeric));
    stem.map_or(name, |(stem, _)| stem)
}

fn split_snapshot(name: &str) -> (&str, Option<String>) {
    if let Some(stem) = super::without_date(name) {
        let date = name.strip_prefix(stem).unwrap_or_default();
        // Vertex has `claude-3-5-sonnet-v2@20241022`, where the date says it all.
        let stem = if date.starts_with('@') { without_revision(stem) } else { stem };
        return (stem, Some(date.replace(['-', '@'], "")));
    }
    // Google's `-001`, OpenAI's `-0613` and Mistral's `-2411`.
    let is_snapshot = |last: &str| is_number(last) && (last.len() == 4 || last.len() == 3 && last.starts_with('0'));
    name.rsplit_once('-')
        .filter(|(_, last)| is_snapshot(last))
        .map_or((name, None), |(stem, last)| (stem, Some(last.into())))
}

#[cfg(test)]
mod tests {
    use super::Likeness::{Different, Same, Unknown};
    use super::*;

    /// Asked for, then answered. The forms are those of each provider's list of models.
    const SAME: &[(&str, &str)] = &[
        // Anthropic
        ("claude-sonnet-4-5", "claude-sonnet-4-5-20250929"),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514"),
        ("claude-3-7-sonnet-latest", "claude-3-7-sonnet-20250219"),
        ("claude-opus-4-6[1m]", "claude-opus-4-6"),
        // Bedrock
        ("us.anthropic.claude-opus-5-6", "claude-opus-5-6"),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5-20250929"),
        ("apac.anthropic.claude-3-7-sonnet-20250219-v1:0", "claude-3-7-sonnet-20250219"),
        ("anthropic.claude-3-5-sonnet-20241022-v2:0", "claude-3-5-sonnet-20241022"),
        ("eu.anthropic.claude-opus-4-6-v1[1m]", "claude-opus-4-6"),
        (
            "arn:aws:bedrock:us-east-1:111122223333:inference-profile/us.anthropic.claude-sonnet-5-5",
            "claude-sonnet-5-5",
        ),
        ("claude-haiku-4-5", "anthropic.claude-haiku-4-5-20251001-v1:0"),
        ("openai.gpt-oss-120b-1:0", "openai/gpt-oss-120b"),
        // Vertex
        ("claude-sonnet-4-5@20250929", "claude-sonnet-4-5-20250929"),
        ("claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet-20241022"),
        ("publishers/anthropic/models/claude-opus-4-1@20250805", "anthropic/claude-opus-4-1-20250805"),
        // OpenRouter
        ("anthropic/claude-sonnet-4.6", "anthropic/claude-4.6-sonnet-20260217"),
        ("anthropic/claude-opus-4.6", "claude-opus-4-6"),
        ("openai/gpt-5.2:nitro", "openai/gpt-5.2"),
        ("openrouter/anthropic/claude-sonnet-4", "anthropic/claude-4-sonnet-20250522"),
        // OpenAI, Google, Mistral and Ollama
        ("gpt-4o-mini", "gpt-4o-mini-2024-07-18"),
        ("gpt-4", "gpt-4-0613"),
        ("gemini-2.0-flash", "google/gemini-2.0-flash-001"),
        ("models/gemini-2.5-pro", "gemini-2.5-pro"),
        ("mistral-large-latest", "mistral-large-2411"),
        ("llama3.2", "llama3.2:latest"),
    ];

    const DIFFERENT: &[(&str, &str)] = &[
        ("claude-sonnet-4-5", "claude-sonnet-5-4"),
        ("claude-opus-4", "claude-opus-4-1"),
        ("claude-opus-4-1", "claude-opus-4-20250514"),
        ("claude-opus-4-0", "claude-opus-4-1-20250805"),
        ("claude-opus-4-6", "claude-sonnet-4-6"),
        ("us.anthropic.claude-opus-4-6-v1", "claude-opus-4-5-20251101"),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-haiku-4-5-20251001"),
        ("anthropic.claude-3-5-sonnet-20241022-v2:0", "claude-3-5-sonnet-20240620"),
        ("anthropic.claude-v2:1", "anthropic.claude-v1"),
        ("openai.gpt-oss-120b-1:0", "gpt-oss-20b"),
        ("claude-sonnet-4@20250514", "claude-sonnet-4-5-20250929"),
        ("anthropic/claude-sonnet-4.6", "anthropic/claude-4.5-sonnet-20250929"),
        ("anthropic/claude-opus-4.6", "anthropic/claude-opus-4.6-fast"),
        ("anthropic/claude-sonnet-4.5", "openai/gpt-5"),
        ("gpt-5", "gpt-5-mini-2025-08-07"),
        ("gpt-5", "gpt-5.1"),
        ("gpt-4.1", "gpt-4"),
        ("gpt-4o", "gpt-4"),
        ("gpt-4o-2024-08-06", "gpt-4o-2024-05-13"),
        ("o3", "o3-mini"),
        ("gemini-2.5-flash", "gemini-2.5-flash-lite"),
        ("gemini-2.5-pro", "gemini-2.5-flash"),
        ("gemini-3.5-flash", "gemini-3-flash"),
        ("deepseek-v3", "deepseek-v2"),
        ("qwen3:32b", "qwen3:8b"),
    ];

    const UNKNOWN: &[(&str, &str)] = &[
        ("arn:aws:bedrock:us-east-1:111122223333:application-inference-profile/a1b2c3", "claude-opus-4-6"),
        ("our-reviewer", "gpt-5.2-2025-12-11"),
        ("claude-sonnet-4-5-20250929", "anthropic/claude-sonnet-4.5"),
        ("one/model-5", "other/model-5"),
        ("claude-opus-4-6", ""),
    ];

    #[test]
    fn only_another_spelling_of_the_same_model_matches() {
        for (pairs, expected) in [(SAME, Same), (DIFFERENT, Different), (UNKNOWN, Unknown)] {
            for (asked, answered) in pairs {
                assert_eq!(Name::read(asked).likeness(&Name::read(answered)), expected, "{asked}, {answered}");
            }
        }
    }
}
