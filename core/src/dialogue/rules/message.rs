//! The messages of the protocol's commits, and reading trailers back as Git does.

use std::collections::BTreeMap;

use super::ledger::{Entry, Ledger};
use super::state::{DecisionRecord, RulingRecord};
use crate::api::FailedAttempt;
use crate::base::refusal::{Code, Result};
use crate::base::{digest, json, text};

pub const EVENT: &str = "Madp-Event";
const FAILED_ATTEMPT: &str = "Onrecord-Failed-Attempt";

/// What one commit of the protocol must say.
pub struct Message {
    subject: String,
    trailers: Vec<(&'static str, String)>,
}

impl Message {
    fn new<const N: usize>(
        ledger: &Ledger,
        event: &str,
        what: &str,
        trailers: [(&'static str, Option<&str>); N],
    ) -> Self {
        let id = &ledger.definition.protocol_id;
        let tool = if ledger.definition.is_madp() { "madp" } else { "onrecord" };
        let all = [("Madp-Protocol", Some(id.as_str())), (EVENT, Some(event))].into_iter().chain(trailers);
        Self {
            subject: format!("{tool}({id}): {what}"),
            trailers: all.filter_map(|(key, value)| Some((key, value?.into()))).collect(),
        }
    }

    pub fn init(ledger: &Ledger) -> Self {
        Self::new(ledger, "init", "init dialogue", [("Madp-Definition-Digest", Some(&ledger.digest))])
    }

    pub fn entry(ledger: &Ledger, entry: &Entry) -> Self {
        let (record, view) = match entry {
            Entry::Turn(taken) => (&taken.record, &taken.view),
            Entry::Absent(absence) => {
                let round = absence.round_id.as_str();
                let actor = absence.actor_id.as_str();
                return Self::new(
                    ledger,
                    "absence",
                    &format!("{actor} is absent from {round}"),
                    [("Madp-Round", Some(round)), ("Madp-Actor", Some(actor))],
                );
            }
        };
        let selection = &record.selection;
        let trailers = [
            ("Madp-Round", Some(&*record.round_id)),
            ("Madp-Actor", Some(&*selection.actor_id)),
            ("Madp-Scheduled-Actor", selection.scheduled_actor_id.as_deref()),
            ("Madp-Actor-Selection", selection.actor_selection.as_deref()),
            (
                "Madp-Substitution-Reason",
                selection.substitution_reason.as_ref().map(|reason| reason.as_deref().unwrap_or("none")),
            ),
            ("Madp-Transport", Some(&*view.transport)),
            ("Madp-Provider", Some(&*view.provider)),
            ("Madp-Model", Some(&*view.model)),
            ("Madp-Session", Some(&*record.session_id)),
            ("Madp-Completed-Via", Some(&*record.completed_via)),
            ("Madp-Artifact-Sha256", Some(&*record.artifact_sha256)),
            ("Madp-Evidence-Sha256", Some(&*record.evidence_sha256)),
        ];
        Self::new(ledger, "turn", &format!("turn {} by {}", record.round_id, selection.actor_id), trailers)
    }

    /// `file` is the ruling as it is stored.
    pub fn ruling(ledger: &Ledger, record: &RulingRecord, file: &[u8]) -> Self {
        let what = format!("{} {}", json::name(&record.ruling.action), text::some_of(&record.ids, 5));
        Self::new(ledger, "ruling", &what, [("Madp-Artifact-Sha256", Some(&digest::sha256(file)))])
    }

    pub fn countersignature(ledger: &Ledger, file: &[u8]) -> Self {
        Self::new(
            ledger,
            "countersignature",
            "another signature",
            [("Madp-Artifact-Sha256", Some(&digest::sha256(file)))],
        )
    }

    pub fn further_decision(ledger: &Ledger, decision: &str, file: &[u8]) -> Self {
        let what = format!("further decision {decision}");
        Self::new(ledger, "further-decision", &what, [("Madp-Artifact-Sha256", Some(&digest::sha256(file)))])
    }

    pub fn decision(ledger: &Ledger, record: &DecisionRecord) -> Self {
        let trailers = [
            ("Madp-Decision", Some(&*record.decision)),
            ("Madp-Artifact-Sha256", Some(&*record.artifact_sha256)),
            ("Madp-Caller-Identity", Some(&*record.caller_identity)),
        ];
        Self::new(ledger, "owner-decision", &format!("owner decision {}", record.decision), trailers)
    }

    /// Refuses a value that would not read back from a trailer as it was written.
    pub fn check_writable(&self) -> Result<()> {
        let unfit = |value: &str| {
            value.is_empty() || value.len() > 1000 || value.trim() != value || value.contains(char::is_control)
        };
        match self.trailers.iter().find(|(_, value)| unfit(value)) {
            Some((key, value)) => Err(Code::InvalidEvidence.refuse(format!(
                "{:?} cannot be recorded as {key}: it must be one short line with no space at either end",
                text::excerpt(&format!("{value:?}"), 80).trim_matches('"')
            ))),
            None => Ok(()),
        }
    }

    pub fn render(&self, failed: &[FailedAttempt]) -> String {
        let attempts = failed.iter().map(|attempt| (FAILED_ATTEMPT, json::Node::of(attempt).canonical()));
        let lines = self.trailers.iter().cloned().chain(attempts).map(|(key, value)| format!("{key}: {value}\n"));
        format!("{}\n\n{}", self.subject, lines.collect::<String>())
    }

    /// Whether a commit's message says more than this, its failed attempts and the `also` trailers.
    pub fn is_exceeded_by(&self, found: &str, failed: &[FailedAttempt], also: &[&'static str]) -> bool {
        let trailers = Trailers::parse(found);
        let others = also.iter().flat_map(|key| trailers.all(key).map(move |value| format!("{key}: {value}\n")));
        let own = self.render(failed) + &String::from_iter(others);
        let sorted = |message: &str| {
            let mut lines = Vec::from_iter(message.lines().filter(|line| !line.is_empty()).map(String::from));
            lines.sort();
            lines
        };
        sorted(&own) != sorted(found)
    }

    /// Refuses unless the `Madp-` trailers are exactly these. Their order and any others are free.
    pub fn check(&self, found: &Trailers) -> Result<()> {
        let mut expected: BTreeMap<_, _> = self.trailers.iter().map(|(key, value)| (*key, value)).collect();
        for (key, value) in found.0.iter().filter(|(key, _)| key.to_ascii_lowercase().starts_with("madp-")) {
            let wanted = expected.remove(key.as_str());
            let wanted = wanted.ok_or_else(|| {
                Code::InvalidHistory.refuse(format!("the trailer {key} is repeated or does not belong"))
            })?;
            Code::InvalidHistory.require(&format!("the trailer {key}"), wanted, value)?;
        }
        expected
            .into_keys()
            .next()
            .map_or(Ok(()), |key| Err(Code::InvalidHistory.refuse(format!("the trailer {key} is missing"))))
    }
}

pub struct Trailers(Vec<(String, String)>);

impl Trailers {
    /// The last paragraph, if it is all trailers, or a quarter of it is and Git wrote one of its lines.
    pub fn parse(message: &str) -> Self {
        let divides = |line: &&str| {
            line.strip_prefix("---").is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
        };
        let lines: Vec<_> =
            message.lines().take_while(|line| !divides(line)).filter(|line| !line.starts_with('#')).collect();
        let mut paragraphs =
            lines.split(|line| line.trim().is_empty()).filter(|paragraph| !paragraph.is_empty()).skip(1);
        let mut trailers = Vec::<(String, String)>::new();
        let mut others = 0;
        let mut by_git = 0;
        let mut continues = false;
        for line in paragraphs.by_ref().last().unwrap_or_default() {
            let is_key = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            let pair =
                line.split_once(':').map(|(key, value)| (key.trim_end(), value.trim())).filter(|(key, _)| is_key(key));
            let folded = trailers.last_mut().filter(|_| continues && line.starts_with(char::is_whitespace));
            continues = pair.is_some() || folded.is_some();
            by_git +=
                usize::from(line.starts_with("Signed-off-by: ") || line.starts_with("(cherry picked from commit "));
            match (folded, pair) {
                (Some((_, value)), _) => *value = format!("{value} {}", line.trim()),
                (None, Some((key, value))) => trailers.push((key.into(), value.into())),
                (None, None) => others += 1,
            }
        }
        let counts = others == 0 || (by_git > 0 && trailers.len() * 3 >= others);
        Self(if counts { trailers } else { Vec::new() })
    }

    pub fn all<'a>(&'a self, key: &'static str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn get(&self, key: &'static str) -> Option<&str> {
        self.all(key).next()
    }

    pub fn failed_attempts(&self) -> Result<Vec<FailedAttempt>> {
        let malformed =
            |error| Code::InvalidHistory.refuse(format!("the trailer {FAILED_ATTEMPT} is malformed: {error}"));
        self.all(FAILED_ATTEMPT).map(|value| serde_json::from_str(value).map_err(malformed)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Trailers;

    #[test]
    fn trailers_are_read_as_git_reads_them() {
        let value = |message: &str| Trailers::parse(message).get("Key").map(String::from);
        assert_eq!(value("s\n\nKey : a\n b\n\n\n").as_deref(), Some("a b"));
        assert_eq!(value("s\n\nKey: a\n(cherry picked from commit 1)\nSigned-off-by: x\n").as_deref(), Some("a"));
        for message in
            ["Key: a\n", "s\n\nKey: a\n\nA later paragraph.\n", "s\n\nKey: a\nand prose\n", "s\n\n---\n\nKey: a\n"]
        {
            assert_eq!(value(message), None, "{message}");
        }
    }
}
