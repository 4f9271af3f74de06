//! SSH public keys, and the namespace that they sign in.

use ssh_key::{HashAlg, PublicKey};

use crate::api::{DecisionSignature, Trust};
use crate::base::refusal::{Code, Result};

/// Keeps a signature made for another purpose, such as a Git commit, from passing as one of ours.
pub const NAMESPACE: &str = "onrecord";

/// A line of a `.pub` file.
pub fn public_key(line: &str) -> Option<PublicKey> {
    PublicKey::from_openssh(&line.split_whitespace().take(2).collect::<Vec<_>>().join(" ")).ok()
}

pub fn fingerprint(key: &PublicKey) -> String {
    key.fingerprint(HashAlg::Sha256).to_string()
}

/// Refuses a key that may not decide a dialogue with these frozen keys.
pub fn check_owner(owner_keys: &[String], key: &PublicKey) -> Result<()> {
    let mut owners = owner_keys.iter().filter_map(|line| public_key(line));
    if owner_keys.is_empty() || owners.any(|owner| owner.key_data() == key.key_data()) {
        return Ok(());
    }
    let message =
        format!("the decision is signed by {}, which is not one of the definition's owner_keys", fingerprint(key));
    Err(Code::UntrustedSigner.refuse(message))
}

pub fn described(key: &PublicKey, trust: Trust, principals: Option<String>) -> DecisionSignature {
    DecisionSignature { fingerprint: fingerprint(key), key: key.to_openssh().unwrap_or_default(), trust, principals }
}
