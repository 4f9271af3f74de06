//! Finds credentials in what is about to be committed.
//!
//! It looks for tokens with a known prefix and length, private keys, and the values of the
//! credential variables in effect. A bare word or a commit id never matches.

use std::collections::BTreeSet;

use crate::base::digest;
use crate::base::refusal::{Code, Result};
use crate::world::World;

/// Comma-separated fingerprints of false alarms, for callers that cannot pass a flag.
const ALLOW_VARIABLE: &str = "ONRECORD_ALLOW_SECRETS";
/// A shorter value, such as `dummy`, would match ordinary prose.
const SHORTEST_VALUE: usize = 16;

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
    token("a Hugging Dialect token", &["hf_"], 34, alphanumeric),
];

/// Whether a variable's name says that it holds a credential.
pub fn names_a_credential(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["API_KEY", "APIKEY", "_TOKEN", "SECRET", "SECRET_KEY", "ACCESS_KEY", "PASSWORD"]
        .iter()
        .any(|end| name.ends_with(end))
}

/// A short name for a secret that does not reveal it.
pub fn fingerprint(secret: &str) -> String {
    digest::sha256(secret).chars().take(12).collect()
}

struct Hit<'a> {
    kind: String,
    offset: usize,
    secret: &'a str,
}

pub struct Scanner {
    /// Credential variables and their values.
    values: Vec<(String, String)>,
    allowed: BTreeSet<String>,
}

impl Scanner {
    pub fn new<'a>(world: &dyn World, allowed: impl IntoIterator<Item = &'a String>) -> Self {
        let mut values = world.variables();
        values.retain(|(name, value)| {
            names_a_credential(name) && value.len() >= SHORTEST_VALUE && !value.starts_with('/')
        });
        let listed = world.variable(ALLOW_VARIABLE).unwrap_or_default();
        let allowed = allowed.into_iter().cloned().chain(listed.split(',').map(String::from));
        Self { values, allowed: allowed.map(|print| print.trim().to_ascii_lowercase()).collect() }
    }

    pub fn allows(&self, fingerprint: &str) -> bool {
        self.allowed.contains(fingerprint)
    }

    /// Refuses `bytes` if they hold a credential. The message names `what` and never the secret.
    pub fn check(&self, what: &str, bytes: &[u8]) -> Result<()> {
        // A byte order mark may lie, and without one, wide text is still plain to read.
        let raw = String::from_utf8_lossy(bytes);
        self.check_text(what, &raw)?;
        if raw.contains('\0') { self.check_text(what, &raw.replace('\0', "")) } else { Ok(()) }
    }

    fn check_text(&self, what: &str, text: &str) -> Result<()> {
        let text = unescape(text);
        let mut found: Vec<_> = self.hits(&text).into_iter().map(|hit| (fingerprint(hit.secret), hit)).collect();
        found.retain(|(print, _)| !self.allows(print));
        let Some((_, first)) = found.iter().min_by_key(|(_, hit)| hit.offset) else { return Ok(()) };
        let line = text.bytes().take(first.offset).filter(|byte| *byte == b'\n').count() + 1;
        let prints: BTreeSet<_> = found.iter().map(|(print, _)| print.as_str()).collect();
        let others = if prints.len() > 1 { format!(", and {} more", prints.len() - 1) } else { String::new() };
        let prints = prints.into_iter().take(50).collect::<Vec<_>>().join(",");
        let message =
            format!("{what} holds what looks like {} on line {line}{others}; it was not committed", first.kind);
        Err(Code::SecretFound.refuse(message).hint(format!("If that is a false alarm, add: --allow-secret {prints}")))
    }

    /// The text with each credential replaced by its kind.
    pub fn redact(&self, text: &str) -> String {
        let plain = unescape(text);
        let hits = self.hits(&plain);
        if hits.is_empty() {
            return text.into();
        }
        hits.iter().fold(plain.clone(), |text, hit| text.replace(hit.secret, &format!("[{}]", hit.kind)))
    }

    fn hits<'a>(&self, text: &'a str) -> Vec<Hit<'a>> {
        let mut hits = Vec::new();
        for token in TOKENS {
            for prefix in token.prefixes {
                hits.extend(token_hits(text, token, prefix));
            }
        }
        hits.extend(private_keys(text));
        for (name, value) in &self.values {
            let first = text.match_indices(value.as_str()).next();
            hits.extend(first.map(|(offset, secret)| Hit { kind: format!("the value of {name}"), offset, secret }));
        }
        hits
    }
}

fn token_hits<'a>(text: &'a str, token: &Token, prefix: &str) -> Vec<Hit<'a>> {
    let (mut hits, mut covered) = (Vec::new(), 0);
    for offset in memchr::memmem::find_iter(text.as_bytes(), prefix) {
        let (before, from) = text.split_at(offset);
        if offset < covered || before.ends_with(|c: char| c.is_ascii_alphanumeric()) {
            continue;
        }
        let length = from.chars().skip(prefix.len()).take_while(|c| (token.alphabet)(*c)).count();
        let secret = from.split_at(prefix.len() + length).0;
        covered = offset + secret.len();
        if length >= token.length {
            hits.push(Hit { kind: token.kind.into(), offset, secret });
        }
    }
    hits
}

/// A PEM header alone is prose about keys; one followed by base64 is a key.
fn private_keys(text: &str) -> impl Iterator<Item = Hit<'_>> {
    let base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"].into_iter().flat_map(move |header| {
        text.match_indices(header).filter_map(move |(offset, _)| {
            let (before, from) = text.split_at(offset);
            let opens = before.rsplit("-----").next().is_some_and(|label| label.starts_with("BEGIN "));
            let secret = from.get(header.len()..)?.split("-----").next()?;
            let has_body = secret.split(|c| !base64(c)).take(64).any(|run| run.len() >= 20);
            (opens && has_body).then(|| Hit { kind: "a private key".into(), offset, secret })
        })
    })
}

/// Undoes JSON escapes, at any depth of nesting, so that they cannot split or hide a token.
/// An escaped line break becomes a space, which keeps line numbers true.
fn unescape(text: &str) -> String {
    let mut pieces = text.split('\\');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let coded = piece.strip_prefix('u').and_then(|rest| rest.split_at_checked(4));
        let decoded = coded.and_then(|(hex, rest)| Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, rest)));
        let (character, rest) = match (decoded, piece.strip_prefix(['n', 'r', 't'])) {
            (Some((character, rest)), _) => (Some(if character.is_control() { ' ' } else { character }), rest),
            (None, Some(rest)) => (Some(' '), rest),
            (None, None) if piece.is_empty() || piece.starts_with(['/', '_', '-']) => (None, piece),
            (None, None) => (Some('\\'), piece),
        };
        plain.extend(character);
        plain.push_str(rest);
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scanner(allowed: &[String]) -> Scanner {
        let values = vec![("MY_TOKEN".into(), "correct-horse-battery".into())];
        Scanner { values, allowed: allowed.iter().cloned().collect() }
    }

    #[test]
    fn tokens_are_found_however_they_are_escaped() {
        let key = format!("ghp_{}", "a1B2".repeat(9));
        let escaped: String = key.chars().map(|c| format!("\\\\u{:04x}", u32::from(c))).collect();
        let pem = format!("-----BEGIN RSA PRIVATE KEY-----\\n{}", "Q".repeat(64));
        for text in
            [key.clone(), format!("a\\n{key}"), escaped, key.replace('_', "\\_"), pem, "correct-horse-battery".into()]
        {
            let refusal = scanner(&[]).check("the turn", format!("one\n{text}").as_bytes()).unwrap_err();
            assert!(refusal.message.contains("on line 2"), "{refusal}");
            assert!(!format!("{refusal:?}").contains("a1B2"));
        }
    }

    #[test]
    fn no_encoding_hides_a_token() {
        let line = format!("token = ghp_{}\n", "a1B2".repeat(9));
        let wide = |width: usize| line.bytes().flat_map(|byte| [byte, 0, 0, 0].into_iter().take(width)).collect();
        for start in [&b""[..], b"a\0b\0", b"\xff\xfe", b"\xfe\xff\0"] {
            for body in [1, 2, 4].map(wide) as [Vec<u8>; 3] {
                assert!(scanner(&[]).check("it", &[start, b" ", &body].concat()).is_err(), "{start:?} {body:?}");
            }
        }
    }

    #[test]
    fn ordinary_text_raises_no_alarm() {
        let text = "SLOVAKIA SLOVAKIAANDHUNGARYTOGETHER api_key_file task-0123456789abcdef0123456789 \
            sk-learn-is-a-well-known-library 4b825dc642cb6eb9a060e54bf8d69288fbee4904 \
            keys start with sk-ant- or -----BEGIN PRIVATE KEY----- and so on";
        assert_eq!(scanner(&[]).check("the turn", text.as_bytes()), Ok(()));
    }

    #[test]
    fn a_fingerprint_allows_only_its_own_secret() {
        let (first, second) = (format!("AKIA{}", "A".repeat(16)), format!("AKIA{}", "B".repeat(16)));
        let scanner = scanner(&[fingerprint(&first)]);
        assert_eq!(scanner.check("it", first.as_bytes()), Ok(()));
        assert!(scanner.check("it", format!("{first} {second}").as_bytes()).is_err());
        assert_eq!(scanner.redact(&format!("x {second}")), "x [an AWS key id]");
    }
}
