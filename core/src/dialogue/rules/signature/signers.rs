//! OpenSSH's allowed-signers file: `PRINCIPALS [OPTIONS] KEYTYPE KEY [COMMENT]` on each line.

use jiff::Timestamp;
use jiff::fmt::strtime::BrokenDownTime;
use ssh_key::PublicKey;
use wildmatch::WildMatch;

use super::passkey;
use super::people::{self, Person};
use super::revoked::Revoked;
use crate::api::{DecisionSignature, Trust};
use crate::base::refusal::{Code, Result};
use crate::base::text;
use crate::dialogue::rules::keys::{self, NAMESPACE, public_key};

#[derive(Default)]
pub struct Signers {
    lines: Vec<Signer>,
    revoked: Revoked,
    /// One for each line that was skipped.
    pub warnings: Vec<String>,
}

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

fn is_options(word: &str) -> bool {
    let is_option = |part: &&str| {
        part.eq_ignore_ascii_case("cert-authority") || part.split_once('=').is_some_and(|(name, _)| !name.contains('@'))
    };
    split(word, |c| c == ',').iter().any(is_option)
}

fn signer(line: &str) -> Result<Signer, String> {
    let words = split(line, char::is_whitespace);
    let key_at = |at: usize| Some((words.get(..at)?, public_key(&words.get(at..at + 2)?.join(" "))?));
    let (before, key) = (0..3).find_map(key_at).ok_or("it holds no SSH public key")?;
    let (principals, options) = match before {
        [only] if is_options(only) => (None, *only),
        [only] => (Some(only), ""),
        [principals, options] if !is_options(principals) => (Some(principals), *options),
        [] => (None, ""),
        _ => return Err("it starts with an option; put the principal first, and commas between options".into()),
    };
    let principals = principals.map(|principals| principals.trim_matches('"').to_owned());
    let mut signs_decisions = true;
    let [mut after, mut until] = [Timestamp::MIN, Timestamp::MAX];
    for option in split(options, |c| c == ',') {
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
    /// As OpenSSH does, it skips a line that it does not understand, so that one person's slip locks nobody else out.
    pub fn of_file(path: &str, bytes: &[u8]) -> Result<Self> {
        let unreadable =
            |problem: &str| Code::InvalidSigners.refuse(format!("cannot read the allowed signers {path}: {problem}"));
        let text = text::unix_lines(&text::decode(bytes).map_err(|error| unreadable(&error.to_string()))?);
        let mut signers = Self::default();
        let mut problems = Vec::new();
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            match signer(line) {
                Ok(signer) => signers.lines.push(signer),
                Err(problem) => problems.push(format!("line {number}: {problem}")),
            }
        }
        if let Some(problem) = problems.first().filter(|_| signers.lines.is_empty()) {
            return Err(unreadable(problem));
        }
        signers.warnings =
            problems.iter().map(|problem| format!("skipped in the allowed signers {path}: {problem}")).collect();
        Ok(signers)
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn revoke(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        let added = self.revoked.add(bytes);
        added.map_err(|problem| Code::InvalidSigners.refuse(format!("cannot read the revoked keys {path}: {problem}")))
    }

    /// Refuses unless the key may sign at that time.
    pub fn vouch(&self, key: &PublicKey, at: &str) -> Result<DecisionSignature> {
        match self.principals(key, at) {
            Ok(principals) => Ok(keys::described(key, Trust::AllowedSigners, principals)),
            Err(problem) => {
                let message = format!("the decision is signed by {}, which {problem}", keys::fingerprint(key));
                Err(Code::UntrustedSigner.refuse(message))
            }
        }
    }

    /// Whose key it is, if it may sign a decision made at that time; or else what is wrong with it.
    fn principals(&self, key: &PublicKey, decided_at: &str) -> Result<Option<String>, &'static str> {
        if self.revoked.has(key) {
            return Err("is revoked");
        }
        let time = decided_at.parse::<Timestamp>().ok();
        let mut problem = "is not among the allowed signers";
        let lines = Vec::from_iter(self.lines.iter().filter(|signer| signer.key.key_data() == key.key_data()));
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

    fn everyone(&self) -> Vec<Person> {
        people::join(self.lines.iter().map(|Signer { principals, key, .. }| {
            Person::of_line(keys::fingerprint(key), principals.as_deref(), passkey::is_passkey(key))
        }))
    }

    /// Whether a key's holder has one of these addresses, or may have: a key with no name could be anyone's.
    pub fn could_be_of(&self, key: &PublicKey, addresses: &[String]) -> bool {
        let holder =
            || self.everyone().into_iter().find(|person| person.fingerprints.contains(&keys::fingerprint(key)));
        !addresses.is_empty()
            && holder().is_none_or(|holder| addresses.iter().any(|address| holder.could_have(address)))
    }

    /// One signature for each person who is surely not one of the others.
    pub fn people(&self, signatures: &[DecisionSignature]) -> Vec<DecisionSignature> {
        let everyone = self.everyone();
        let mut signed = Vec::new();
        for signature in signatures {
            let holder = everyone.iter().find(|person| person.fingerprints.contains(&signature.fingerprint));
            signed.extend(holder.map(|person| (person, signature)));
        }
        // One key that could be anyone's must not stand in the way of two that have names.
        signed.sort_by_key(|(person, _)| person.is_vague());
        let mut counted: Vec<(&Person, &DecisionSignature)> = Vec::new();
        for (person, signature) in signed {
            if !counted.iter().any(|(other, _)| other.could_be(person)) {
                counted.push((person, signature));
            }
        }
        counted.into_iter().map(|(_, signature)| signature.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use ssh_key::PrivateKey;
    use ssh_key::private::Ed25519Keypair;

    use super::*;

    const TIME: &str = "2026-06-15T12:00:00Z";

    fn key(number: usize) -> PublicKey {
        PrivateKey::from(Ed25519Keypair::from_seed(&[number as u8; 32])).public_key().clone()
    }

    /// Each line has a key of its own, after these words.
    fn file(starts: &[&str]) -> Result<Signers> {
        let line = |(number, start)| format!("{start}\t{} a \"comment\r\n", key(number).to_openssh().unwrap());
        let lines = String::from_iter(starts.iter().enumerate().map(line));
        Signers::of_file("signers", format!("\u{feff}# Owners\r\n\r\n{lines}").as_bytes())
    }

    fn principals(before: &str) -> Result<Option<String>, &'static str> {
        file(&[before]).unwrap().principals(&key(0), TIME)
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
            assert_eq!(principals(options), Ok(None), "{options}");
        }
        for options in [
            "cert-authority",
            "namespaces=git",
            "namespaces=\"*,!on*\"",
            "namespaces=onrecor",
            "valid-before=20260615",
            "valid-after=20260615120001",
        ] {
            assert!(principals(&format!("a {options}")).is_err() && principals(options).is_err(), "{options}");
        }
    }

    #[test]
    fn a_line_that_is_not_understood_is_skipped_and_named() {
        for (start, cause) in
            [("a b c", "no SSH public key"), ("a b", "not an option"), ("a valid-after=20261340", "not a time")]
        {
            let refusal = file(&[start]).err().unwrap();
            assert!(refusal.message.contains("line 3: ") && refusal.message.contains(cause), "{refusal}");
            let signers = file(&[start, "bob"]).unwrap();
            assert!(signers.vouch(&key(0), TIME).is_err() && signers.vouch(&key(1), TIME).is_ok());
            assert!(matches!(&*signers.warnings, [warning] if warning.contains(cause)));
        }
    }

    #[test]
    fn keys_that_could_be_one_persons_count_once() {
        for (starts, people) in [
            (&["ana@x", "bob@x"][..], 2),
            (&["ana", "bob"], 2),
            (&["ana@x", "ANA@X"], 1),
            (&["", ""], 1),
            (&["", "ana@x"], 1),
            (&["", "ana@x", "bob@x"], 2),
            (&["ana@x", "*@x"], 1),
            (&["ana@x", "*@y"], 2),
            (&["a*", "*@x"], 1),
            (&["ana@x", "owner"], 1),
            (&["ana@x", "ana@y", "ana@x,ana@y"], 1),
            (&["valid-after=20200101", "valid-after=20200102"], 1),
        ] {
            let signers = file(starts).unwrap();
            let signed = Vec::from_iter((0..starts.len()).map(|number| signers.vouch(&key(number), TIME).unwrap()));
            assert_eq!(signers.people(&signed).len(), people, "{starts:?}");
        }
    }
}
