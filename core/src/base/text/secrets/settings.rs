//! Credentials that have no form of their own, and are known by what stands around them.

use std::ops::Range;

use super::shapes::{Hit, MASK, is_placeholder, is_random, looks_like_a_password};

/// How the name of a setting that holds a key ends, in lower case and without `_`, `-` or `.`.
const KEYS: [&str; 16] = [
    "accesskey",
    "accountkey",
    "apikey",
    "appkey",
    "auth",
    "encryptionkey",
    "keydata",
    "licensekey",
    "masterkey",
    "privatekey",
    "secret",
    "secretkey",
    "secretkeybase",
    "servicekey",
    "subscriptionkey",
    "token",
];
/// The same for a password, which may be shorter and have any character.
const PASSWORDS: [&str; 5] = ["dbpass", "passphrase", "passwd", "password", "pwd"];
/// A token with one of these in its name opens nothing.
const HARMLESS: [&str; 8] = ["cancel", "continuation", "csrf", "cursor", "next", "page", "public", "sync"];
/// A value with one of these in it is the name of a credential, or its place.
const NAMING: [&str; 8] = ["auth", "cert", "cred", "key", "pass", "private", "secret", "token"];
/// Words for a text's type, which stand between a name and its value.
const TYPES: [&str; 4] = ["secretstr", "str", "string", "text"];
/// A shorter value of such a setting is too often a test's.
const SHORTEST_KEY: usize = 20;
const SHORTEST_PASSWORD: usize = 12;
/// No address or name is looked at further than this, which keeps the scan linear.
const WINDOW: usize = 300;

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || "+/_-~".contains(c)
}

fn is_quoting(c: char) -> bool {
    c.is_whitespace() || "\"'`\\".contains(c)
}

fn before(text: &str, offset: usize) -> &str {
    text.get(text.ceil_char_boundary(offset.saturating_sub(WINDOW))..offset).unwrap_or_default()
}

fn after(text: &str, offset: usize) -> &str {
    text.get(offset..text.floor_char_boundary(offset.saturating_add(WINDOW))).unwrap_or_default()
}

/// The run of base64 that starts there, with its padding.
fn run_at(text: &str, start: usize) -> Range<usize> {
    let rest = text.get(start..).unwrap_or_default();
    let tail = rest.trim_start_matches(is_base64);
    let tail = tail.strip_prefix("==").or(tail.strip_prefix('=')).unwrap_or(tail);
    start..text.len() - tail.len()
}

pub fn find(text: &str) -> Vec<Hit> {
    let mut hits = web_tokens(text);
    for offset in memchr::memmem::find_iter(text.as_bytes(), "://") {
        hits.extend(url_password(text, offset).map(|part| Hit::new("a password in a URL".into(), part)));
    }
    let bytes = text.as_bytes();
    let separators = memchr::memchr3_iter(b'=', b':', b',', bytes).chain(memchr::memchr_iter(b'>', bytes));
    let spaced = ["password ", "--token ", "--api-key "].into_iter();
    let spaces =
        spaced.flat_map(|name| memchr::memmem::find_iter(bytes, name).map(move |start| start + name.len() - 1));
    hits.extend(separators.chain(spaces).filter_map(|offset| setting(text, offset)));
    for offset in memchr::memmem::find_iter(text.as_bytes(), "Q~") {
        hits.extend(entra_secret(text, offset));
    }
    hits
}

/// The password of the URL whose `://` is at this offset.
pub fn url_password(text: &str, offset: usize) -> Option<Range<usize>> {
    let rest = after(text, offset).strip_prefix("://")?;
    let address = rest.split(|c: char| is_quoting(c) || "<>".contains(c)).next()?;
    let login = address.split_once('@')?.0;
    if login.len() >= SHORTEST_KEY && login.chars().all(|c| c.is_ascii_alphanumeric()) && is_drawn(login) {
        return Some(offset + "://".len()..offset + "://".len() + login.len());
    }
    let (user, rest) = address.split_once(':').filter(|(user, _)| !user.contains('/'))?;
    let first_at = rest.find('@')?;
    let host_end = rest.get(first_at..)?.find(['/', '?', ',']).map_or(rest.len(), |slash| first_at + slash);
    let password = rest.get(..host_end)?.rsplit_once('@')?.0;
    let is_port =
        password.split_once(['/', '?', ',']).is_some_and(|(port, _)| port.bytes().all(|b| b.is_ascii_digit()));
    let start = offset + "://".len() + user.len() + 1;
    (!is_port && password != user && looks_like_a_password(password)).then(|| start..start + password.len())
}

fn is_drawn(value: &str) -> bool {
    let names_one = |word: &&str| {
        let capitalized =
            format!("{}{}", word.get(..1).unwrap_or_default().to_uppercase(), word.get(1..).unwrap_or_default());
        value.contains(*word) || value.contains(&capitalized) || value.contains(&word.to_uppercase())
    };
    // A long key holds any short word by chance.
    is_random(value) && !is_placeholder(value) && (value.len() > 80 || !NAMING.iter().any(names_one))
}

/// The last name in a text, and what stands before it.
fn last_name(text: &str) -> (&str, &str) {
    let named = text.trim_end_matches(|c| is_quoting(c) || c == ']');
    let head = named.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-.".contains(c));
    (named.get(head.len()..).unwrap_or_default(), head)
}

/// The name of the setting whose separator is at this offset, and what stands before it.
fn name_before(text: &str, offset: usize) -> (&str, &str) {
    let (name, head) = last_name(before(text, offset).trim_end_matches(':'));
    let is_type = TYPES.contains(&name.to_ascii_lowercase().as_str()) && head.ends_with([' ', ':', '&']);
    // A list of variables, as Kubernetes has it, gives the name and the value apart.
    if is_type || name == "value" {
        return last_name(head.trim_end_matches(|c| is_quoting(c) || ":,&".contains(c)));
    }
    (name, head)
}

/// The value of the setting whose separator is at this offset.
fn setting(text: &str, offset: usize) -> Option<Hit> {
    let rest = after(text, offset + 1);
    let spaced = rest.strip_prefix(['=', '>']).unwrap_or(rest).trim_start();
    let value = spaced.trim_start_matches(is_quoting);
    let is_quoted = value.len() < spaced.len();
    let scheme = ["Bearer ", "Basic ", "Token ", "token "].into_iter().find(|scheme| value.starts_with(scheme));
    let value = value.get(scheme.map_or(0, str::len)..)?;
    let word = value.split(|c| is_quoting(c) || (!is_quoted && ";&,<)".contains(c))).next()?;
    if word.len() < SHORTEST_PASSWORD {
        return None;
    }
    let start = offset + 1 + rest.len() - value.len();
    // The note that masks a credential names its kind, and then gives its fingerprint.
    if before(text, offset).rsplit(']').next().is_some_and(|open| open.contains(MASK)) {
        return None;
    }
    let (name, head) = name_before(text, offset);
    // A comma parts a name from its value only in a call such as `define('NAME', 'value')`.
    if text.get(offset..)?.starts_with(',') && !(is_quoted && head.trim_end_matches(is_quoting).ends_with('(')) {
        return None;
    }
    let squeezed = name.to_ascii_lowercase().replace(['_', '-', '.'], "");
    let is_login_flag = head.trim_end_matches(['"', '\'']).ends_with(" -u ") || head.ends_with("--user ");
    if is_login_flag || name.ends_with("_PASS") || PASSWORDS.iter().any(|end| squeezed.ends_with(end)) {
        let is_code =
            !is_quoted && word.contains(['(', '[', '.']) || word.starts_with(['$', '/']) || word.contains("://");
        let is_mixed = word.contains(|c: char| c.is_ascii_digit()) || word.len() >= 16;
        if !is_code && is_mixed && word.is_ascii() && looks_like_a_password(word) && is_drawn(word) {
            return Some(Hit::new("a password".into(), start..start + word.len()));
        }
    }
    if word.len() - word.trim_start_matches(is_base64).len() < SHORTEST_KEY && !word.contains('%') {
        return None;
    }
    let is_shouted =
        name.bytes().all(|byte| !byte.is_ascii_lowercase()) && (name.ends_with("_KEY") || name.ends_with("_PAT"));
    let kind = if scheme.is_some() {
        squeezed.ends_with("authorization").then_some("an authorization header")?
    } else if name == "sig" && head.ends_with(['&', '?']) {
        return (word.len() >= 32 && is_drawn(word))
            .then(|| Hit::new("a signed address".into(), start..start + word.len()));
    } else if KEYS.iter().any(|end| squeezed.ends_with(end)) || (is_shouted && !is_digest(word)) {
        HARMLESS.iter().all(|word| !squeezed.contains(word)).then_some("a secret setting")?
    } else {
        let is_web_key = || before(text, offset).contains("kty") || after(text, offset).contains("kty");
        (is_quoted && ["d", "p", "q", "dp", "dq", "qi", "k"].contains(&name) && (is_web_key() || word.len() > 160))
            .then_some("a private key")?
    };
    let part = run_at(text, start);
    let value = text.get(part.clone()).filter(|value| value.len() >= SHORTEST_KEY)?;
    // What goes on with one of these is code, and `sha256-` starts a digest.
    let is_more = text.get(part.end..)?.starts_with(['(', '[', '$', '{']) || value.starts_with("sha");
    (!is_more && is_drawn(value)).then(|| Hit::new(kind.into(), part))
}

fn is_digest(word: &str) -> bool {
    [40, 64].contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A JWT with a signature. Its first two parts are JSON objects, and so start alike.
fn web_tokens(text: &str) -> Vec<Hit> {
    let mut hits = Vec::new();
    let mut read_until = 0;
    for start in memchr::memmem::find_iter(text.as_bytes(), "eyJ") {
        let Some(rest) = text.get(start..).filter(|_| start >= read_until) else { continue };
        let run = rest.split(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c)).next().unwrap_or_default();
        read_until = start + run.len();
        let token = run.trim_end_matches('.');
        let mut parts = token.split('.').skip(1);
        let has_claims = parts.next().is_some_and(|claims| claims.starts_with("ey") || claims.starts_with("e30"));
        // The token on jwt.io's front page is in many guides.
        let is_signed =
            |signature: &str| signature.len() >= 20 && is_random(signature) && !signature.starts_with("SflKxwRJ");
        if has_claims && parts.next().is_some_and(is_signed) {
            hits.push(Hit::new("a JWT".into(), start..start + token.len()));
        }
    }
    hits
}

/// A client secret of Microsoft Entra has a digit and `Q~` after its first three characters.
fn entra_secret(text: &str, offset: usize) -> Option<Hit> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_~.-".contains(c);
    let head = before(text, offset).rsplit(|c| !is_part(c)).next()?;
    let tail = after(text, offset).split(|c| !is_part(c)).next()?;
    let fits = head.len() == 4 && head.ends_with(|c: char| c.is_ascii_digit()) && (33..=37).contains(&tail.len());
    (fits && is_random(tail)).then(|| Hit::new("an Azure secret".into(), offset - head.len()..offset + tail.len()))
}

/// The secret key that stands close after an AWS key id, as in the file that the console gives.
pub fn aws_secret_after(text: &str, id_end: usize) -> Option<Hit> {
    const LENGTH: usize = 40;
    let mut start = id_end;
    for piece in after(text, id_end).split_inclusive(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c)).take(12)
    {
        let run = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c));
        if run.len() == LENGTH && !is_digest(run) && is_random(run) && !is_placeholder(run) {
            return Some(Hit::new("an AWS secret key".into(), start..start + LENGTH));
        }
        start += piece.len();
    }
    None
}
