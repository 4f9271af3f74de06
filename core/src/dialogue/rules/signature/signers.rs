//! OpenSSH's allowed-signers file: `PRINCIPALS [OPTIONS] KEYTYPE KEY [COMMENT]` on each line.

use jiff::Timestamp;
use jiff::fmt::strtime::BrokenDownTime;
use ssh_key::PublicKey;
use wildmatch::WildMatch;

use crate::base::refusal::{Code, Result};
use crate::base::text;
use crate::dialogue::rules::keys::{NAMESPACE, public_key};

pub struct Signers(Vec<Signer>);

struct Signer {
    /// A bare public key, as in a `.pub` file, has none.
    principals: Option<String>,
    key: PublicKey,
    signs_decisions: bool,
    valid: [Timestamp; 2],
}

/// Splits where `is_separator` holds outside double quotes.
fn split(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let mut quoted = false;
    let parts = text.split(move |c| {
        quoted ^= c == '"';
        !quoted && is_separator(c)
    });
    parts.filter(|part| !part.is_empty()).collect()
}

fn lists_our_namespace(patterns: &str) -> bool {
    let fits = |pattern: &str| WildMatch::new(pattern).matches(NAMESPACE);
    patterns.split(',').any(fits) && !patterns.split(',').filter_map(|pattern| pattern.strip_prefix('!')).any(fits)
}

/// `YYYYMMDD[HHMM[SS]][Z]`. The core knows no time zone, so all are UTC.
fn time(written: &str) -> Option<Timestamp> {
    let digits = Some(written.trim_end_matches(['Z', 'z'])).filter(|digits| [8, 12, 14].contains(&digits.len()))?;
    BrokenDownTime::parse("%Y%m%d%H%M%S%z", format!("{digits:0<14}+0000")).ok()?.to_timestamp().ok()
}

fn signer(line: &str) -> Result<Signer, String> {
    let words = split(line, char::is_whitespace);
    let key_at = |at: usize| Some((words.get(..at)?, public_key(&words.get(at..at + 2)?.join(" "))?));
    let (before, key) = (0..3).find_map(key_at).ok_or("it holds no SSH public key")?;
    let principals = before.first().map(|principals| principals.trim_matches('"').to_owned());
    let mut signs_decisions = true;
    let [mut after, mut until] = [Timestamp::MIN, Timestamp::MAX];
    for option in split(before.get(1).unwrap_or(&""), |c| c == ',') {
        let (name, value) =
            option.split_once('=').map_or((option, ""), |(name, value)| (name, value.trim_matches('"')));
        let time = || time(value).ok_or_else(|| format!("{value:?} is not a time such as 20260131"));
        match name.to_lowercase().as_str() {
            "cert-authority" => signs_decisions = false,
            "namespaces" => signs_decisions &= lists_our_namespace(value),
            "valid-after" => after = time()?,
            "valid-before" => until = time()?,
            _ => {
                return Err(format!("{:?} is not an option; separate principals with commas", text::excerpt(name, 40)));
            }
        }
    }
    Ok(Signer { principals, key, signs_decisions, valid: [after, until] })
}

impl Signers {
    pub fn of_file(path: &str, bytes: &[u8]) -> Result<Self> {
        Self::parse(bytes).map_err(|problem| {
            Code::InvalidSigners.refuse(format!("cannot read the allowed signers {path}: {problem}"))
        })
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = text::unix_lines(&text::decode(bytes).map_err(|error| error.to_string())?);
        let lines =
            (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let signers = lines.map(|(number, line)| signer(line).map_err(|problem| format!("line {number}: {problem}")));
        signers.collect::<Result<_, _>>().map(Self)
    }

    /// Whose key it is, if it may sign a decision made at that time; or else what is wrong with it.
    pub(super) fn principals(&self, key: &PublicKey, decided_at: &str) -> Result<Option<String>, &'static str> {
        let time = decided_at.parse::<Timestamp>().ok();
        let mut problem = "is not among the allowed signers";
        let lines = Vec::from_iter(self.0.iter().filter(|signer| signer.key.key_data() == key.key_data()));
        // A key may be listed on several lines, and each of their names is its holder's.
        let mut names = Vec::from_iter(lines.iter().filter_map(|signer| signer.principals.as_deref()));
        names.dedup();
        for Signer { signs_decisions, valid: [after, until], .. } in &lines {
            problem = match time {
                _ if !signs_decisions => "the allowed signers list only for other purposes than the namespace onrecord",
                Some(time) if (after..=until).contains(&&time) => {
                    return Ok((!names.is_empty()).then(|| names.join(",")));
                }
                _ => "the allowed signers list, but not for the time of the decision",
            };
        }
        Err(problem)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB";

    fn principals(before: &str) -> Result<Option<String>, &'static str> {
        let signers =
            Signers::parse(format!("\u{feff}# Owners\r\n\r\n{before}\t{KEY} a \"comment\r\n").as_bytes()).unwrap();
        signers.principals(&public_key(KEY).unwrap(), "2026-06-15T12:00:00Z")
    }

    #[test]
    fn a_key_counts_within_its_namespaces_and_times() {
        assert_eq!(principals(""), Ok(None));
        assert_eq!(principals("\"A B\""), Ok(Some("A B".into())));
        for options in [
            "namespaces=\"git,onrecord\"",
            "Namespaces=\"o?r*d\",valid-after=\"20260615\"",
            "valid-before=202606151200Z",
        ] {
            assert_eq!(principals(&format!("a,b {options}")), Ok(Some("a,b".into())), "{options}");
        }
        for options in [
            "cert-authority",
            "namespaces=git",
            "namespaces=\"*,!on*\"",
            "namespaces=onrecor",
            "valid-before=20260615",
            "valid-after=20260615120001",
        ] {
            assert!(principals(&format!("a {options}")).is_err(), "{options}");
        }
    }

    #[test]
    fn a_line_that_is_not_understood_is_refused_with_its_number() {
        for (line, cause) in [
            ("a ssh-ed25519 AAAA", "no SSH public key"),
            (&format!("a b {KEY}"), "not an option"),
            (&format!("a valid-after=20261340 {KEY}"), "not a time"),
        ] {
            let problem = Signers::parse(format!("\n{line}").as_bytes()).err().unwrap();
            assert!(problem.starts_with("line 2: ") && problem.contains(cause), "{problem}");
        }
    }
}
