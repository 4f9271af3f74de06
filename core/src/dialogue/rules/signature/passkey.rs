//! A passkey's signature as OpenSSH holds one: an SSHSIG whose blob was the WebAuthn challenge (PROTOCOL.u2f).

use base64ct::{Base64, Base64UrlUnpadded, Encoding};
use p256::ecdsa::signature::Verifier;
use p256::ecdsa::{Signature, VerifyingKey};
use sha2::{Digest, Sha256};
use ssh_key::encoding::{Decode, Decoder, Encode, MpintRef, Reader};
use ssh_key::public::{KeyData, SkEcdsaSha2NistP256};
use ssh_key::{HashAlg, PublicKey, SshSig};

use crate::dialogue::rules::keys::NAMESPACE;

const KIND: &str = "webauthn-sk-ecdsa-sha2-nistp256@openssh.com";
const MAGIC: &[u8] = b"SSHSIG\0\0\0\x01";
const LABEL: &str = "SSH SIGNATURE";
const HASH: HashAlg = HashAlg::Sha512;
/// The authenticator's flags.
const PRESENT_AND_VERIFIED: u8 = 0x01 | 0x04;
const HAS_ATTESTATION: u8 = 0x40;
const HAS_EXTENSIONS: u8 = 0x80;

/// What a browser's `navigator.credentials.get` gave, and the key that it is said to be from.
pub struct Assertion {
    pub key: PublicKey,
    pub authenticator_data: Vec<u8>,
    pub client_data: Vec<u8>,
    /// In DER.
    pub signature: Vec<u8>,
}

/// The key of a passkey for `host`, from its uncompressed point on P-256.
pub fn key(point: &[u8], host: &str) -> Option<PublicKey> {
    let point = VerifyingKey::from_sec1_bytes(point).ok()?.to_sec1_point(false);
    Some(KeyData::SkEcdsaSha2NistP256(SkEcdsaSha2NistP256::new(point, host)).into())
}

/// Whether a browser made the key. `ssh-keygen` makes none whose application is a host's name.
pub fn is_passkey(key: &PublicKey) -> bool {
    key.key_data().sk_ecdsa_p256().is_some_and(|key| !key.application().starts_with("ssh:"))
}

/// What the passkey is to sign for a statement, in base64url.
pub fn challenge(statement: &[u8]) -> String {
    Base64UrlUnpadded::encode_string(&SshSig::signed_data(NAMESPACE, HASH, statement).unwrap_or_default())
}

/// Each part as an SSH string.
fn strings(parts: &[&[u8]]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    parts.iter().try_for_each(|part| part.encode(&mut bytes)).ok().map(|()| bytes)
}

impl Assertion {
    /// As `ssh-keygen -Y sign` would print it; `None` if a part is malformed.
    pub fn armored(&self) -> Option<String> {
        let (flags_and_counter, extensions) = self.authenticator_data.get(32..)?.split_at_checked(5)?;
        let client: serde_json::Value = serde_json::from_slice(&self.client_data).ok()?;
        let (r, s) = Signature::from_der(&self.signature).ok()?.split_bytes();
        let mut numbers = Vec::new();
        [r, s].iter().try_for_each(|number| MpintRef::from_bytes(number)?.encode(&mut numbers)).ok()?;
        let signature = [
            strings(&[KIND.as_bytes(), &numbers])?,
            flags_and_counter.into(),
            strings(&[client.get("origin")?.as_str()?.as_bytes(), &self.client_data, extensions])?,
        ];
        let key = self.key.to_bytes().ok()?;
        let fields = strings(&[&key, NAMESPACE.as_bytes(), b"", HASH.as_str().as_bytes(), &signature.concat()])?;
        let whole = Base64::encode_string(&[MAGIC, &fields].concat());
        let lines = Vec::from_iter(whole.as_bytes().chunks(70).map(String::from_utf8_lossy)).join("\n");
        Some(format!("-----BEGIN {LABEL}-----\n{lines}\n-----END {LABEL}-----\n"))
    }
}

/// A passkey's signature, read and not yet verified.
pub struct Signed {
    key: PublicKey,
    namespace: Vec<u8>,
    hash: Vec<u8>,
    numbers: Vec<u8>,
    flags: u8,
    counter: u32,
    origin: Vec<u8>,
    client_data: Vec<u8>,
    extensions: Vec<u8>,
}

fn take<const N: usize>(bytes: &mut Decoder<impl Reader>) -> Option<[Vec<u8>; N]> {
    (0..N).map(|_| Vec::decode(bytes).ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

impl Signed {
    /// `None` for any other kind of signature.
    pub fn read(armored: &[u8]) -> Option<Self> {
        let mut outer = Decoder::from_pem(armored).ok().filter(|decoder| decoder.pem_label() == LABEL)?;
        outer.read(&mut [0; MAGIC.len()]).ok().filter(|start| *start == MAGIC)?;
        let [key, namespace, _, hash, signature] = take(&mut outer)?;
        let mut inner = Decoder::from_bytes(&signature).ok()?;
        let [kind, numbers] = take(&mut inner)?;
        let flags = u8::decode(&mut inner).ok()?;
        let counter = u32::decode(&mut inner).ok()?;
        let [origin, client_data, extensions] = take(&mut inner)?;
        let key = PublicKey::from_bytes(&key).ok()?;
        let signed = Self { key, namespace, hash, numbers, flags, counter, origin, client_data, extensions };
        (kind == KIND.as_bytes() && outer.is_finished() && inner.is_finished()).then_some(signed)
    }

    /// Gives the key, or what is wrong.
    pub fn verify(self, statement: &[u8]) -> Result<PublicKey, &'static str> {
        if self.is_over(statement) != Some(true) {
            return Err("does not verify");
        }
        match self.flags & PRESENT_AND_VERIFIED {
            PRESENT_AND_VERIFIED => Ok(self.key),
            _ => Err("was made by a passkey that did not verify its user"),
        }
    }

    fn is_over(&self, statement: &[u8]) -> Option<bool> {
        let key = self.key.key_data().sk_ecdsa_p256()?;
        let origin = str::from_utf8(&self.origin).ok()?;
        // WebAuthn fixes the order of these members, so that no JSON has to be parsed.
        let start = format!(r#"{{"type":"webauthn.get","challenge":"{}","origin":"{origin}""#, challenge(statement));
        let is_well_formed = self.namespace == NAMESPACE.as_bytes()
            && self.hash == HASH.as_str().as_bytes()
            && !origin.contains('"')
            && self.flags & HAS_ATTESTATION == 0
            && (self.flags & HAS_EXTENSIONS == 0) == self.extensions.is_empty()
            && self.client_data.starts_with(start.as_bytes());
        let message = [
            &Sha256::digest(key.application())[..],
            &[self.flags],
            &self.counter.to_be_bytes(),
            &self.extensions,
            &Sha256::digest(&self.client_data),
        ];
        let mut numbers = Decoder::from_bytes(&self.numbers).ok()?;
        let mut r = [0; 32];
        let mut s = [0; 32];
        numbers.read_mpint_bytes(&mut r).ok()?;
        numbers.read_mpint_bytes(&mut s).ok()?;
        let signature = Signature::from_slice(&[r, s].concat()).ok()?;
        let verified = VerifyingKey::from_sec1_point(key.ec_point()).ok()?.verify(&message.concat(), &signature);
        Some(is_well_formed && numbers.is_finished() && verified.is_ok())
    }
}
