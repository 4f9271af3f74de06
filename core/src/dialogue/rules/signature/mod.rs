//! The owner's SSH signature on a decision.
//!
//! It covers an in-toto statement of content digests, and no commit id, so it survives a rebase
//! and nothing else. Both travel in trailers of the decision's commit, which MADP ignores.

pub mod passkey;
mod people;
mod revoked;
mod signers;
pub mod statements;

use std::collections::BTreeMap;

use base64ct::{Base64, Encoding};
use serde::{Deserialize, Serialize};
use ssh_key::{PublicKey, SshSig};

pub use self::signers::Signers;
use super::acts::Decided;
use super::keys::{self, NAMESPACE, fingerprint};
use super::layout::{DEFINITION, STATE};
use super::ledger::Ledger;
use super::message::Trailers;
use crate::api::{DecisionSignature, FailedAttempt, Finding, FindingStatus, Report, Ruling, Severity, Trust};
use crate::api::{FileStatus, NotShown, ReviewedChange, ReviewedCommit};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{digest, json, limits};

const STATEMENT: &str = "Onrecord-Statement";
pub const SIGNATURE: &str = "Onrecord-Signature";
pub const TRAILERS: [&str; 2] = [STATEMENT, SIGNATURE];
const PREDICATE_TYPE: &str = "urn:onrecord:decision:v1";

/// What an owner signs.
#[derive(PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    #[serde(rename = "_type")]
    kind: String,
    /// Every file of the record, as the decision's commit has it.
    subject: Vec<Resource>,
    predicate_type: String,
    predicate: Predicate,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Resource {
    name: String,
    digest: Digests,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Digests {
    sha256: String,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Predicate {
    protocol_id: String,
    decision: String,
    decided_at: String,
    open_findings: Vec<Report>,
    /// They are in trailers, so no file's digest covers them.
    failed_attempts: Vec<FailedAttempt>,
    /// What was decided on, for a reader who has only the statement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    change: Option<SignedChange>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    not_shown: Vec<NotShown>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    dismissed_findings: Vec<Dismissed>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    decided_by: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    accepted_unseen: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    set_aside: Vec<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct SignedChange {
    base: Option<String>,
    head: String,
    branch: Option<String>,
    uncommitted: bool,
    commits: Vec<ReviewedCommit>,
    /// By path.
    files: BTreeMap<String, FileStatus>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Dismissed {
    id: String,
    severity: Severity,
    title: String,
    ruling: Option<Ruling>,
}

impl Dismissed {
    fn of(Finding { status, id, severity, title, ruling, .. }: Finding) -> Option<Self> {
        (status == FindingStatus::Dismissed).then_some(Self { id, severity, title, ruling })
    }
}

impl SignedChange {
    fn of(change: ReviewedChange) -> Self {
        let ReviewedChange { base, head, branch, uncommitted, commits, files, .. } = change;
        let files = files.into_iter().map(|file| (file.path, file.status)).collect();
        Self { base, head, branch, uncommitted, commits, files }
    }
}

impl Statement {
    /// For a ledger that has just taken its decision. `state` is the `state.json` committed with it.
    pub fn of(ledger: &Ledger, state: &[u8]) -> Result<Self> {
        let decided =
            ledger.state.owner_decision.clone().ok_or_else(|| Code::Internal.refuse("there is no decision"))?;
        let subject = ledger.definition.subject.clone().unwrap_or_default();
        let published = ledger.digests().map(|(name, sha256)| (name, sha256.clone()));
        let files = [(DEFINITION.into(), ledger.definition_sha256.clone())].into_iter().chain(published);
        let files = files.chain([(STATE.into(), digest::sha256(state))]);
        Ok(Self {
            kind: "https://in-toto.io/Statement/v1".into(),
            subject: files.map(|(name, sha256)| Resource { name, digest: Digests { sha256 } }).collect(),
            predicate_type: PREDICATE_TYPE.into(),
            predicate: Predicate {
                protocol_id: ledger.definition.protocol_id.clone(),
                decision: decided.decision,
                decided_at: decided.decided_at,
                open_findings: decided.open_findings.unwrap_or_default(),
                failed_attempts: ledger.failed_attempts.clone(),
                change: subject.change.map(SignedChange::of),
                not_shown: subject.not_shown,
                dismissed_findings: ledger.findings().findings.into_iter().filter_map(Dismissed::of).collect(),
                decided_by: decided.decided_by,
                accepted_unseen: decided.unseen,
                set_aside: decided.set_aside,
            },
        })
    }

    pub fn bytes(&self) -> Vec<u8> {
        json::pretty(self).into()
    }

    /// The lines to add to the commit's message. `signature` is what `ssh-keygen` printed.
    pub fn trailers(&self, signature: &[u8]) -> String {
        format!(
            "{STATEMENT}: {}\n{SIGNATURE}: {}\n",
            Base64::encode_string(&self.bytes()),
            Base64::encode_string(signature)
        )
    }

    fn check_covers(&self, actual: &Self) -> Result<()> {
        if self.predicate_type != PREDICATE_TYPE {
            let message = format!("the signed statement is of the unknown type {:?}", self.predicate_type);
            return Err(Code::UnknownFormat.refuse(message).hint("Upgrade onrecord."));
        }
        if self == actual {
            return Ok(());
        }
        let signed = BTreeMap::from_iter(self.subject.iter().map(|file| (&file.name, &file.digest)));
        match actual.subject.iter().find(|file| signed.get(&file.name) != Some(&&file.digest)) {
            Some(file) => Err(bad(format_args!("is for another record: {} is not what was signed", file.name))),
            None => Err(bad("is for another record: its turns, attempts or findings are not those that were signed")),
        }
    }
}

fn bad(problem: impl std::fmt::Display) -> Refusal {
    Code::BadSignature.refuse(format!("the decision's signature {problem}"))
}

/// The key that made a signature of a statement.
pub fn signer_of(statement: &[u8], signature: &[u8]) -> Result<PublicKey> {
    if let Some(signed) = passkey::Signed::read(signature) {
        return signed.verify(statement).map_err(bad);
    }
    let signature = SshSig::from_pem(signature).map_err(|error| bad(format_args!("cannot be read: {error}")))?;
    let key = PublicKey::from(signature.public_key().clone());
    // Any other form would let its key sign with no check of who is there.
    if passkey::is_passkey(&key) {
        return Err(bad("is by a passkey, and was not made through WebAuthn"));
    }
    if key.key_data().certificate().is_some() {
        return Err(bad("was made with a certificate, which onrecord cannot check").hint("Sign with the key itself."));
    }
    key.verify(NAMESPACE, statement, &signature).map_err(|_| bad("does not verify")).map(|()| key)
}

/// Notes the key that signed a decision, if any did. It must have signed this very record, and be one that the definition allows.
pub fn take(ledger: &mut Ledger, state: &[u8], trailers: &Trailers) -> Result<()> {
    let decoded = |key| {
        trailers.all(key).map(Base64::decode_vec).collect::<Result<Vec<_>, _>>().map_err(|_| bad("is not base64"))
    };
    let statements = decoded(STATEMENT)?;
    let signatures = decoded(SIGNATURE)?;
    let (statement, signature) = match (statements.as_slice(), signatures.as_slice()) {
        ([], []) => return require_unneeded(ledger),
        ([statement], [signature]) => (statement, signature),
        _ => return Err(bad(format_args!("needs exactly one {STATEMENT} and one {SIGNATURE} trailer"))),
    };
    let key = signer_of(statement, signature)?;
    let signed: Statement =
        serde_json::from_slice(statement).map_err(|error| bad(format_args!("is not over a statement: {error}")))?;
    signed.check_covers(&Statement::of(ledger, state)?)?;
    keys::check_owner(&ledger.definition.owner_keys, &key)?;
    if let Some(decided) = ledger.decided.first_mut() {
        decided.key = Some(key.clone());
    }
    ledger.signer = Some(key);
    ledger.statement = statement.clone();
    Ok(())
}

/// Whether another person could add a signature.
pub fn takes_more(ledger: &Ledger) -> bool {
    ledger.definition.has_review_rules()
        && ledger.signer.is_some()
        && ledger.countersigners.len() < limits::COUNTERSIGNATURES
}

/// Takes another key's signature of the decision's statement.
pub fn add(ledger: &mut Ledger, signature: &str) -> Result<()> {
    if !takes_more(ledger) {
        return Err(Code::WrongPhase.refuse("this record has no signed decision that takes another signature"));
    }
    let key = signer_of(&ledger.statement, signature.as_bytes())?;
    if ledger.signer.iter().chain(&ledger.countersigners).any(|other| other.key_data() == key.key_data()) {
        return Err(
            Code::WrongPhase.refuse(format!("the owner has already decided, and signed with {}", fingerprint(&key)))
        );
    }
    if let Some(first) = ledger.decided.first() {
        // It is of the first decision's statement, and so of that time, wherever it stands in the record.
        ledger.decided.insert(1 + ledger.countersigners.len(), Decided { key: Some(key.clone()), ..first.clone() });
    }
    ledger.countersigners.push(key);
    ledger.state.countersignatures.push(signature.into());
    ledger.count_event();
    Ok(())
}

/// Refuses if the definition takes no unsigned decision.
pub fn require_unneeded(ledger: &Ledger) -> Result<()> {
    if ledger.definition.owner_keys.is_empty() {
        Ok(())
    } else {
        Err(Code::Unsigned.refuse("the definition freezes its owner's keys, and the decision is not signed"))
    }
}

/// The signature, trusted no further than the record itself.
pub fn describe(ledger: &Ledger) -> Option<DecisionSignature> {
    let key = ledger.signer.as_ref()?;
    let trust = if ledger.definition.owner_keys.is_empty() { Trust::Record } else { Trust::Definition };
    Some(keys::described(key, trust, None))
}

/// The signatures that were added later.
pub fn describe_others(ledger: &Ledger) -> Vec<DecisionSignature> {
    ledger.countersigners.iter().map(|key| keys::described(key, Trust::Record, None)).collect()
}

/// Requires a decision that one of these signers has signed. Gives the last such, with its first signature.
pub fn vouch<'a>(ledger: &'a Ledger, signers: &Signers) -> Result<(&'a Decided, DecisionSignature)> {
    let mut refusal = Code::Unsigned.refuse(if ledger.decided.is_empty() {
        "a signed decision is required, and there is no decision"
    } else {
        "a signed decision is required, and this one is not signed"
    });
    let mut last: Option<(&Decided, DecisionSignature)> = None;
    for decided in &ledger.decided {
        let Some(key) = &decided.key else { continue };
        match signers.vouch(key, &decided.at) {
            Ok(_) if last.as_ref().is_some_and(|(known, _)| known.value == decided.value) => {}
            Ok(signature) => last = Some((decided, signature)),
            Err(untrusted) if refusal.is(Code::Unsigned) => refusal = untrusted,
            Err(_) => {}
        }
    }
    last.ok_or(refusal)
}
