//! SSH public keys, and the namespace that they sign in.

use ssh_key::PublicKey;

/// Keeps a signature made for another purpose, such as a Git commit, from passing as one of ours.
pub const NAMESPACE: &str = "onrecord";

/// A line of a `.pub` file.
pub fn public_key(line: &str) -> Option<PublicKey> {
    PublicKey::from_openssh(&line.split_whitespace().take(2).collect::<Vec<_>>().join(" ")).ok()
}
