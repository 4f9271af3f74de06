//! What credentials look like, and what their stand-ins in guides and tests look like.

use std::ops::Range;

/// How the text that stands for a masked credential starts.
pub const MASK: &str = "[masked";
/// A run of base64 this long after a PEM header is a line of a key.
const KEY_LINE: usize = 20;
const PLACEHOLDER_WORDS: [&str; 14] = [
    "your",
    "here",
    "example",
    "sample",
    "placeholder",
    "redacted",
    "dummy",
    "replace",
    "insert",
    "paste",
    "changeme",
    "goes",
    "enter",
    "todo",
];

struct Token {
    kind: &'static str,
    prefixes: &'static [&'static str],
    /// How many characters must follow the prefix.
    length: usize,
    alphabet: fn(char) -> bool,
}

fn url_safe(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn alphanumeric(c: char) -> bool {
    c.is_ascii_alphanumeric()
}

fn upper_case(c: char) -> bool {
    c.is_ascii_uppercase() || c.is_ascii_digit()
}

const fn token(
    kind: &'static str,
    prefixes: &'static [&'static str],
    length: usize,
    alphabet: fn(char) -> bool,
) -> Token {
    Token { kind, prefixes, length, alphabet }
}

const TOKENS: &[Token] = &[
    token("an Anthropic key", &["sk-ant-"], 16, url_safe),
    token("an API key", &["sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-"], 20, url_safe),
    token("an API key", &["sk-"], 20, alphanumeric),
    token("an AWS key id", &["AKIA", "ASIA"], 16, upper_case),
    token("a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], 20, alphanumeric),
    token("a GitHub token", &["github_pat_"], 30, url_safe),
    token("a GitLab token", &["glpat-"], 20, url_safe),
    token("a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"], 16, url_safe),
    token("a Google key", &["AIza"], 35, url_safe),
    token("a Stripe key", &["sk_live_", "rk_live_"], 20, alphanumeric),
    token("an onrecord token", &["orc_"], 64, alphanumeric),
    token("an npm token", &["npm_"], 36, alphanumeric),
    token("a PyPI token", &["pypi-AgE"], 40, url_safe),
    token("a Hugging Face token", &["hf_"], 34, alphanumeric),
];

pub struct Hit {
    pub kind: String,
    /// What its fingerprint is taken of.
    pub whole: Range<usize>,
    /// The parts that are secret: all of a token, or each line of a key.
    pub parts: Vec<Range<usize>>,
}

impl Hit {
    pub fn new(kind: String, whole: Range<usize>) -> Self {
        Self { kind, parts: Vec::from([whole.clone()]), whole }
    }
}

pub fn find(text: &str) -> Vec<Hit> {
    let mut hits = private_keys(text);
    for token in TOKENS {
        for prefix in token.prefixes {
            hits.extend(tokens(text, token, prefix));
        }
    }
    hits
}

fn tokens(text: &str, token: &Token, prefix: &str) -> Vec<Hit> {
    let mut hits = Vec::new();
    let mut covered = 0;
    for offset in memchr::memmem::find_iter(text.as_bytes(), prefix) {
        let (before, from) = text.split_at(offset);
        if offset < covered || before.ends_with(|c: char| c.is_ascii_alphanumeric()) {
            continue;
        }
        let body = from.split_at(prefix.len()).1.split(|c| !(token.alphabet)(c)).next().unwrap_or_default();
        covered = offset + prefix.len() + body.len();
        if body.len() >= token.length && !is_placeholder(body) {
            hits.push(Hit::new(token.kind.into(), offset..covered));
        }
    }
    hits
}

/// Whether what follows a prefix is filler, or words such as "your key here". Random characters are never either.
fn is_placeholder(body: &str) -> bool {
    let lower = body.to_ascii_lowercase();
    let mut parts = body.split(['-', '_']);
    let is_filler = lower.contains("xxxxxxxx") || lower.contains("00000000");
    if is_filler && lower.chars().filter(|c| !"x0-_".contains(*c)).count() <= 8 {
        return true;
    }
    // Words have a vowel in every few letters, and a number at their end at most.
    let is_words = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_spoken =
            letters.to_ascii_lowercase().split(['a', 'e', 'i', 'o', 'u', 'y', 'x']).all(|run| run.len() <= 4);
        letters.chars().all(|c| c.is_ascii_alphabetic()) && is_spoken
    };
    // AWS ends the keys in its own guides with this word.
    body.ends_with("EXAMPLE") || (PLACEHOLDER_WORDS.iter().any(|word| lower.contains(word)) && parts.all(is_words))
}

/// A PEM header alone is prose about keys; one followed by base64 is a key.
fn private_keys(text: &str) -> Vec<Hit> {
    let mut hits = Vec::new();
    for header in ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"] {
        for (offset, _) in text.match_indices(header) {
            let start = offset + header.len();
            let opens = text.split_at(offset).0.rsplit("-----").next().is_some_and(|label| label.starts_with("BEGIN "));
            let body = text.split_at(start).1.split("-----").next().unwrap_or_default();
            let lines = if opens { key_lines(body.split(MASK).next().unwrap_or_default()) } else { Vec::new() };
            if !lines.is_empty() {
                let parts = lines.into_iter().map(|line| start + line.start..start + line.end).collect();
                hits.push(Hit { kind: "a private key".into(), whole: start..start + body.len(), parts });
            }
        }
    }
    hits
}

/// The runs of base64 that follow each other closely, so that masking a key with no footer hides no code after it.
fn key_lines(body: &str) -> Vec<Range<usize>> {
    const WIDEST_GAP: usize = 100;
    let mut lines: Vec<Range<usize>> = Vec::new();
    let mut start = 0;
    let mut follows_line = false;
    for (number, piece) in body.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c)).enumerate()
    {
        let run = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
        if lines.last().map_or(number >= 64, |last| start - last.end > WIDEST_GAP) {
            break;
        }
        let is_line = run.len() >= KEY_LINE && !is_placeholder(run);
        // A key's last line may be short.
        if is_line || (follows_line && run.len() >= 4 && run.len() % 4 == 0) {
            lines.push(start..start + run.len());
        }
        follows_line = is_line || (follows_line && run.len() < 2);
        start += piece.len();
    }
    lines
}
