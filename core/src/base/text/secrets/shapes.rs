//! What credentials look like, and what their stand-ins in guides and tests look like.

use std::ops::Range;

/// How the text that stands for a masked credential starts.
pub const MASK: &str = "[masked";
pub const SHORTEST_PASSWORD: usize = 8;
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

/// Whether what follows a prefix is filler, or words such as "your key here". Random characters are never either.
pub fn is_placeholder(body: &str) -> bool {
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
    body.ends_with("EXAMPLE")
        || body.ends_with("EXAMPLEKEY")
        || (PLACEHOLDER_WORDS.iter().any(|word| lower.contains(word)) && parts.all(is_words))
}

/// Whether a text looks drawn at random, and not like a name, a path, a number or a pattern.
pub fn is_random(text: &str) -> bool {
    let bytes = text.as_bytes();
    let count = |is_kind: fn(&u8) -> bool| bytes.iter().filter(|byte| is_kind(byte)).count();
    let letters = count(u8::is_ascii_alphabetic);
    let mut seen = [false; 256];
    for byte in bytes {
        if let Some(flag) = seen.get_mut(usize::from(*byte)) {
            *flag = true;
        }
    }
    let distinct = seen.iter().filter(|flag| **flag).count();
    let in_order = bytes.windows(2).filter(|pair| matches!(pair, [one, next] if next.wrapping_sub(*one) <= 1)).count();
    if letters == 0 || distinct < (bytes.len() / 2).min(9) || in_order * 2 > bytes.len() {
        return false;
    }
    // Words are runs of one letter case, with a vowel in every few letters. Hexadecimal has no letter past f.
    let is_word = |run: &&str| {
        let lower = run.to_ascii_lowercase();
        let is_spoken = lower.split(['a', 'e', 'i', 'o', 'u', 'y']).all(|consonants| consonants.len() <= 3);
        run.len() >= 3 && is_spoken && lower.contains(['a', 'e', 'i', 'o', 'u', 'y']) && lower.contains(|c| c > 'f')
    };
    let mut in_words = 0;
    for part in text.split(|c: char| !c.is_ascii_alphabetic()) {
        let is_shouted = part.bytes().all(|byte| byte.is_ascii_uppercase()) && text.contains('_');
        let runs = part.split(|c: char| !is_shouted && c.is_ascii_uppercase());
        in_words += runs.filter(is_word).map(|run| run.len() + 1).sum::<usize>();
    }
    in_words * 10 < bytes.len() * 7
}

/// Whether what stands in a password's place could be a real one, and is no variable, pattern or stock word.
pub fn looks_like_a_password(value: &str) -> bool {
    const STOCK: [&str; 12] =
        ["admin", "change", "fake", "mock", "mysql", "pass", "postgres", "pwd", "root", "secret", "test", "token"];
    let is_one_case = |name: &str| name == name.to_ascii_uppercase() || name == name.to_ascii_lowercase();
    let is_name = |name: &str| is_one_case(name) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_%".contains(c));
    let is_pattern = value.starts_with(['$', '%', '[', '/']) && !value.contains(|c: char| c.is_ascii_digit())
        || value.strip_prefix(['$', '%']).is_some_and(is_name)
        || ["${", "$(", "{{", "%s", "%(", "***", "...", "…"].iter().any(|mark| value.contains(mark))
        || value.contains('{') && value.contains('}');
    let lower = value.to_ascii_lowercase();
    let letters = lower.trim_end_matches(|c: char| c.is_ascii_digit() || c == '!');
    let is_stock = STOCK.iter().any(|word| lower.contains(word))
        && letters.chars().all(|c| c.is_ascii_alphabetic() || "_-.".contains(c));
    let kinds: [fn(char) -> bool; 4] = [
        |c| c.is_ascii_lowercase(),
        |c| c.is_ascii_uppercase(),
        |c| c.is_ascii_digit(),
        |c| !c.is_ascii_alphanumeric() && !"_-. ".contains(c),
    ];
    let is_mixed = kinds.iter().filter(|kind| value.contains(**kind)).count() >= 2;
    let is_long_enough = value.len() >= if is_mixed { SHORTEST_PASSWORD } else { 16 };
    is_long_enough && !is_pattern && !is_stock && !is_placeholder(value)
}

/// A PEM header alone is prose about keys; one followed by base64 is a key.
pub fn private_keys(text: &str) -> Vec<Hit> {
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
