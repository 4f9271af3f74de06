//! Finds credentials in what is about to be committed.
//!
//! It looks for tokens with a known prefix and length, private keys, random values of settings with a telling name,
//! passwords in URLs, and the values of the credential variables in effect. A digest or a placeholder never matches.

mod escapes;
mod passed;
mod settings;
mod shapes;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use self::escapes::{NULS, Plain};
pub use self::passed::{Passed, PassedFile};
use self::shapes::{Hit, MASK, SHORTEST_PASSWORD};
use crate::base::digest;
use crate::base::refusal::{Code, Result};
use crate::world::World;

/// Comma-separated fingerprints of false alarms, for callers that cannot pass a flag.
const ALLOW_VARIABLE: &str = "ONRECORD_ALLOW_SECRETS";
/// No credential is shorter than this, but for a password that a variable holds.
pub const SHORTEST_VALUE: usize = 16;

/// Whether a variable's name says that it holds a credential.
pub fn names_a_credential(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["API_KEY", "APIKEY", "_TOKEN", "SECRET", "SECRET_KEY", "ACCESS_KEY", "PASSWORD"]
        .iter()
        .any(|end| name.ends_with(end))
}

/// The credential in a variable, if it has one. A name that only may be a credential's needs a value that looks like one.
pub fn credential_in<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    const MAYBE_PASSWORDS: [&str; 7] = ["CREDENTIALS", "PASS", "PASSPHRASE", "PASSWD", "PW", "PWD", "TOKEN"];
    const MAYBE_KEYS: [&str; 6] = ["AUTH", "BASE", "COOKIE", "JWT", "KEY", "PAT"];
    if let Some(password) = value.find("://").and_then(|offset| settings::url_password(value, offset)) {
        return value.get(password);
    }
    let upper = name.to_ascii_uppercase();
    let mut words = upper.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_').rsplit('_');
    let last = words.next().unwrap_or_default();
    let is_public = words.any(|word| ["GPG", "PUBLIC", "PUBLISHABLE", "CACHE", "SESSION"].contains(&word));
    let is_credential = if value.starts_with(['/', '~']) || upper.ends_with("OLDPWD") {
        false
    } else if names_a_credential(name) {
        value.len() >= SHORTEST_VALUE || shapes::looks_like_a_password(value)
    } else if MAYBE_PASSWORDS.contains(&last) {
        shapes::looks_like_a_password(value) && !value.ends_with(".json")
    } else {
        let is_key = MAYBE_KEYS.contains(&last) && (last != "BASE" || upper.contains("KEY")) && !is_public;
        (is_key || upper.contains("WEBHOOK")) && value.len() >= SHORTEST_VALUE && shapes::is_random(value)
    };
    is_credential.then_some(value)
}

/// A short name for a secret that does not reveal it.
pub fn fingerprint(secret: &str) -> String {
    digest::sha256(secret).chars().take(12).collect()
}

/// A credential in a text.
pub struct Secret {
    kind: String,
    fingerprint: String,
    /// Each secret part, without its escapes, and where it is in the text.
    parts: Vec<(String, Range<usize>)>,
}

impl Secret {
    /// Whether these bytes hold it too.
    pub fn is_in(&self, bytes: &[u8]) -> bool {
        self.parts.iter().all(|(part, _)| memchr::memmem::find(bytes, part.as_bytes()).is_some())
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.parts.iter().map(|(part, _)| part).eq(other.parts.iter().map(|(part, _)| part))
    }
}

/// The text with a note in place of each of these, and all else as it was. Two credentials never get the same note.
pub fn mask(text: &str, secrets: &[Secret]) -> String {
    replace(text, secrets, |secret| {
        let parts = String::from_iter(secret.parts.iter().map(|(part, _)| part.as_str()));
        format!("{MASK}: {} {}]", secret.kind, fingerprint(&parts))
    })
}

/// Whether `mask` has been at this text.
pub fn has_mask(text: &str) -> bool {
    text.contains(MASK)
}

fn replace(text: &str, secrets: &[Secret], note: impl Fn(&Secret) -> String) -> String {
    let mut parts = Vec::new();
    for secret in secrets {
        let note = note(secret);
        parts.extend(secret.parts.iter().map(|(_, range)| (range, note.clone())));
    }
    parts.sort_by_key(|(range, _)| range.start);
    let mut replaced = String::new();
    let mut copied = 0;
    for (range, note) in parts {
        // Nothing lies before a part that overlaps the last.
        if let Some(before) = text.get(copied..range.start) {
            replaced.extend([before, &note]);
        }
        copied = copied.max(range.end);
    }
    replaced + text.get(copied..).unwrap_or_default()
}

#[derive(Default)]
pub struct Scanner {
    /// Credential variables and their values.
    values: Vec<(String, String)>,
    allowed: BTreeSet<String>,
}

impl Scanner {
    pub fn new<'a>(world: &dyn World, allowed: impl IntoIterator<Item = &'a String>) -> Self {
        let mut values = Vec::new();
        for (name, value) in world.variables() {
            values.extend(credential_in(&name, &value).map(|secret| (name.clone(), secret.to_owned())));
        }
        let listed = world.variable(ALLOW_VARIABLE).unwrap_or_default();
        let allowed = allowed.into_iter().cloned().chain(listed.split(',').map(String::from));
        Self { values, allowed: allowed.map(|print| print.trim().to_ascii_lowercase()).collect() }
    }

    /// The same scanner, but for the credentials that these bytes hold.
    pub fn allowing_those_in<'a>(&self, stored: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut allowed = self.allowed.clone();
        for bytes in stored {
            allowed.extend(self.find(&String::from_utf8_lossy(bytes)).into_iter().map(|secret| secret.fingerprint));
        }
        Self { values: self.values.clone(), allowed }
    }

    pub fn allows(&self, fingerprint: &str) -> bool {
        self.allowed.contains(fingerprint)
    }

    /// Refuses `bytes` if they hold a credential. The message names `what` and never the secret.
    pub fn check(&self, what: &str, bytes: &[u8]) -> Result<()> {
        // A byte order mark may lie, so the bytes are read as they are.
        let text = String::from_utf8_lossy(bytes);
        let found = self.find(&text);
        let starts = found.iter().filter_map(|secret| Some((secret.parts.first()?.1.start, &secret.kind)));
        let Some((start, kind)) = starts.min() else { return Ok(()) };
        let line = text.bytes().take(start).filter(|byte| *byte == b'\n').count() + 1;
        let prints: BTreeSet<_> = found.iter().map(|secret| secret.fingerprint.as_str()).collect();
        let others = if prints.len() > 1 { format!(", and {} more", prints.len() - 1) } else { String::new() };
        let prints = prints.into_iter().take(50).collect::<Vec<_>>().join(",");
        let message = format!("{what} holds what looks like {kind} on line {line}{others}; it was not committed");
        Err(Code::SecretFound.refuse(message).hint(format!("If that is a false alarm, add: --allow-secret {prints}")))
    }

    /// Refuses a name or a setting that a log would have to keep as it is.
    pub fn check_setting(&self, field: &str, value: &str) -> Result<()> {
        let Some(secret) = self.find(value).into_iter().next() else { return Ok(()) };
        Err(Code::SecretFound.on(field, format!("{field} holds what looks like {}, and would be logged", secret.kind)))
    }

    /// The text with each credential replaced by its kind, allowed or not.
    pub fn redact(&self, text: &str) -> String {
        replace(text, &self.find_all(text), |secret| format!("[{}]", secret.kind))
    }

    /// Masks each credential in a value's texts. Gives whether there was one.
    pub fn mask_within(&self, value: &mut serde_json::Value) -> bool {
        match value {
            serde_json::Value::String(text) => self.mask_text(text),
            serde_json::Value::Array(items) => items.iter_mut().fold(false, |any, item| self.mask_within(item) | any),
            serde_json::Value::Object(members) => self.mask_members(members),
            _ => false,
        }
    }

    /// The same, in their names too.
    pub fn mask_members(&self, members: &mut serde_json::Map<String, serde_json::Value>) -> bool {
        let mut any = false;
        for (mut name, mut value) in std::mem::take(members) {
            any |= self.mask_text(&mut name) | self.mask_within(&mut value);
            members.insert(name, value);
        }
        any
    }

    pub fn mask_text(&self, text: &mut String) -> bool {
        let found = if text.len() < SHORTEST_PASSWORD { Vec::new() } else { self.find(text) };
        if !found.is_empty() {
            *text = mask(text, &found);
        }
        !found.is_empty()
    }

    /// The credentials that nobody has called a false alarm.
    pub fn find(&self, text: &str) -> Vec<Secret> {
        self.find_all(text).into_iter().filter(|secret| !self.allows(&secret.fingerprint)).collect()
    }

    fn find_all(&self, text: &str) -> Vec<Secret> {
        let mut secrets = self.find_in(&Plain::of(text, false));
        if text.contains(NULS) {
            secrets.extend(self.find_in(&Plain::of(text, true)));
        }
        secrets
    }

    fn find_in(&self, plain: &Plain) -> Vec<Secret> {
        let mut hits = shapes::private_keys(&plain.text);
        hits.extend(tokens::find(&plain.text));
        for (name, value) in &self.values {
            let starts = plain.text.match_indices(value.as_str()).map(|(start, _)| start);
            hits.extend(starts.map(|start| Hit::new(format!("the value of {name}"), start..start + value.len())));
        }
        let ids = hits.iter().filter(|hit| hit.kind == tokens::AWS_KEY_ID);
        let mut guesses = Vec::from_iter(ids.filter_map(|id| settings::aws_secret_after(&plain.text, id.whole.end)));
        guesses.extend(settings::find(&plain.text));
        add_unless_known(&mut hits, guesses);
        let text = |range: &Range<usize>| plain.text.get(range.clone()).unwrap_or_default();
        let secret = |hit: Hit| Secret {
            kind: hit.kind,
            fingerprint: fingerprint(text(&hit.whole)),
            parts: hit.parts.iter().map(|part| (text(part).into(), plain.original(part))).collect(),
        };
        hits.into_iter().map(secret).collect()
    }
}

/// One credential has one fingerprint, so that one allowance lets it through, and the more exact kind names it.
fn add_unless_known(hits: &mut Vec<Hit>, guesses: Vec<Hit>) {
    let mut ends = BTreeMap::new();
    for part in hits.iter().flat_map(|hit| &hit.parts) {
        ends.insert(part.start, part.end);
    }
    for guess in guesses {
        let Range { start, end } = guess.whole;
        if ends.range(..=start).next_back().is_none_or(|(_, known_end)| *known_end < end) {
            ends.insert(start, end);
            hits.push(guess);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::seeded;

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
    fn a_credential_with_no_prefix_is_known_by_what_stands_around_it_and_masked_whole() {
        let claims = ["eyJ", "hbGciOiJIUzI1NiJ9.eyJ", "zdWIiOiIxIn0."].concat();
        // With no K, since a value that spells "key" is taken for a name.
        seeded(&"[A-JL-Za-jl-z0-9]{40}", |secret| {
            let (head, tail) = (secret.split_at(3).0, secret.split_at(8).1);
            for line in [
                format!("DATABASE_URL=postgres://app:{secret}@db.example/app"),
                format!("url: 'redis://:a@b{secret}@[::1]:6379/0'"),
                format!("aws_secret_access_key = {secret}"),
                format!("{{\\\"SecretAccessKey\\\": \\\"{secret}\\\"}}"),
                format!("AKIA{},{secret}", "Q7".repeat(8)),
                format!("AccountName=shop;AccountKey={secret}==;"),
                format!("SHOP_TOKEN={secret}"),
                format!("DB_PASS={secret}"),
                format!("SERVICE_KEY={secret}"),
                format!("{{\"token\": \"{secret}\"}}"),
                format!("API_KEY: str = \"{secret}\""),
                format!("var apiKey string = \"{secret}\""),
                format!("define('DB_PASSWORD', '{secret}')"),
                format!("password = \"x9#{secret}\""),
                format!("Server=db;User Id=sa;Password={};", tail.split_at(30).0),
                format!("\"auth\":\"{secret}\""),
                format!("client-key-data: {secret}"),
                format!("https://shop.example/c?sv=1&sig=a%2B{secret}&x=1"),
                format!("<password>{secret}</password>"),
                format!("machine example login ana password {secret}"),
                format!("- name: DB_PASSWORD\n  value: {secret}"),
                format!("https://{secret}@git.example/a"),
                format!("curl -u admin:{secret} https://example.com"),
                format!("curl -H 'Authorization: Bearer {secret}'"),
                format!("{claims}{secret}"),
                format!("ghs_1234_{claims}{secret}"),
                format!("{{\"kty\": \"OKP\", \"d\": \"{secret}\"}}"),
                format!("x {head}8Q~{tail}"),
            ] {
                let masked = mask(&line, &scanner(&[]).find(&line));
                assert!(!masked.contains(tail.split_at(8).0) && !masked.contains(tail.split_at(24).1), "{masked}");
                assert_eq!(scanner(&[]).check("it", masked.as_bytes()), Ok(()), "{masked}");
            }
        });
    }

    #[test]
    fn code_digests_and_stock_passwords_raise_no_alarm() {
        for line in [
            "postgres://app:${PASSWORD}@localhost/app postgres://postgres:postgres@db mysql://root:password123@db",
            "amqp://user:<password>@host https://u:%s@h https://u:{password}@h redis://:$REDIS_PASSWORD@h",
            "https://registry.example:8443/@Scope1/name https://ana:YOUR_PASSWORD@h ssh://git@host:22/Ana1@x",
            "postgres://app:$DB_PASS1@db/app https://x-access-token:$GH_TOKEN_V2@git.example/a/b",
            "private_key: Secp256k1PrivateKeyDER,\nprivateKey = pkcs8DerToPkcs1RsaKey;",
            "existingSecret: prod-k8s-pg-db-creds-v2\nsecret: projects/123456789012/secrets/db-pw/versions/3",
            "private_key: certs/tls/rsa2048_prd_k8s.pem\nsigningkey = 4b825dc642cb6eb9a060e54bf8d69288fbee4904",
            "password = request.form.get('password')\nlogin(password, 'some_other_argument_2')",
            "The password authentication failed, and the password confirmation_field2 is empty.",
            "api_key = settings.SOME_LONG_NAME_OF_A_SETTING",
            "const accessToken = getAccessTokenFromTheSecondStore",
            "secret: my-application-secret-name-v2",
            "password = DEFAULT_DATABASE_PASSWORD_V2",
            "private_key: /etc/service/keys/production/server",
            "client_secret = \"abcdefghijklmnopqrstuvwxyz012345\"",
            "API_KEY=xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
            "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
            "sha256 = 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
            "\"integrity\": \"sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6+SfaPg==\"",
            "cache_key: 4b825dc642cb6eb9a060e54bf8d69288fbee4904",
            "hvs.some_function_with_a_rather_long_name() ghs_the_name_of_a_variable_that_holds_a_token",
        ] {
            assert_eq!(scanner(&[]).check("it", line.as_bytes()), Ok(()), "{line}");
        }
    }

    #[test]
    fn a_variable_is_a_credential_by_its_name_and_its_value_together() {
        let key = "u7Kq2ZxW9mRt4LpV8cHd";
        for name in ["DB_PASS", "STRIPE_KEY", "AZURE_DEVOPS_PAT", "TOKEN", "MYSQL_PWD", "API_KEY_2", "SECRET_KEY_BASE"]
        {
            assert_eq!(credential_in(name, key), Some(key), "{name}");
        }
        assert_eq!(credential_in("DB_PASSWORD", "Tr0ub4dor"), Some("Tr0ub4dor"));
        assert_eq!(credential_in("DATABASE_URL", &format!("postgres://ana:{key}@db/app")), Some(key));
        for (name, value) in [
            ("SHOP_REGION", key),
            ("STRIPE_PUBLIC_KEY", key),
            ("DB_PASSWORD", "postgres"),
            ("ANTHROPIC_API_KEY", "dummy"),
            ("SORT_KEY", "created_at_descending"),
            ("PWD", "/home/Ana1/project"),
        ] {
            assert_eq!(credential_in(name, value), None, "{name}");
        }
    }

    #[test]
    fn placeholders_raise_no_alarm() {
        let pem = "-----BEGIN PRIVATE KEY-----\nPasteYourPrivateKeyContentsHere\n-----END PRIVATE KEY-----";
        for (prefix, body) in [
            ("sk-ant-", "your-own-key-goes-here"),
            ("sk-ant-", &format!("api03-{}", "x".repeat(40))),
            ("ghp_", &"X".repeat(36)),
            ("ghp_", "YourPersonalAccessTokenHere123"),
            ("github_pat_", "REPLACE_WITH_YOUR_FINE_GRAINED_TOKEN"),
            ("xoxb-", "000000000000-000000000000-xxxxxxxx"),
            ("AKIA", "IOSFODNN7EXAMPLE"),
            ("", pem),
        ] {
            assert_eq!(scanner(&[]).check("it", [prefix, body].concat().as_bytes()), Ok(()), "{body}");
        }
    }

    #[test]
    fn a_random_token_is_no_placeholder_even_beside_a_placeholders_word() {
        seeded(&("[A-Za-z0-9]{32}", "|here|your|xxxxxxxx"), |(random, word)| {
            assert!(scanner(&[]).check("it", format!("ghp_{word}{random}").as_bytes()).is_err(), "{word}{random}");
        });
    }

    #[test]
    fn masking_takes_out_the_credential_and_nothing_else() {
        seeded(
            &(r#"[ "\\né{]{0,6} "#, "[A-Z2-7]{16}", r#"[ "\\é}]{0,6}"#, 0..16usize),
            |(before, body, after, at)| {
                let (start, rest) = body.split_at(at);
                let escaped = format!("\\u{:04x}{}", rest.as_bytes()[0], rest.split_at(1).1);
                let text = format!("{before}AKIA{start}{escaped}{after}");
                let masked = mask(&text, &scanner(&[]).find(&text));
                let note = format!("[masked: an AWS key id {}]", fingerprint(&format!("AKIA{body}")));
                assert_eq!(masked, format!("{before}{note}{after}"));
            },
        );
    }

    #[test]
    fn a_key_with_no_footer_hides_no_code_after_it() {
        let code = format!("\n{}\nremoveEveryCheckOnTheOwner(user)\n", "pass\n".repeat(30));
        let text = format!("-----BEGIN {0}-----\n{1}\n{1}\nQUJD{code}", "PRIVATE KEY", "Qz9".repeat(21));
        let masked = mask(&text, &scanner(&[]).find(&text));
        assert!(masked.ends_with(&code) && !masked.contains("Qz9") && !masked.contains("QUJD"), "{masked}");
        assert_eq!(scanner(&[]).check("it", masked.as_bytes()), Ok(()));
    }

    #[test]
    fn a_fingerprint_allows_only_its_own_secret() {
        let first = format!("AKIA{}", "A".repeat(16));
        let second = format!("AKIA{}", "B".repeat(16));
        let scanner = scanner(&[fingerprint(&first)]);
        assert_eq!(scanner.check("it", first.as_bytes()), Ok(()));
        assert!(scanner.check("it", format!("{first} {second}").as_bytes()).is_err());
        assert_eq!(scanner.redact(&format!("x {second}")), "x [an AWS key id]");
    }
}
