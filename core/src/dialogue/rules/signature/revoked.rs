//! A revocation list, in either form that OpenSSH takes: public keys line by line, or what `ssh-keygen -k` writes.

use std::collections::BTreeSet;

use sha1::Digest;
use ssh_key::PublicKey;

use crate::base::{digest, text};
use crate::dialogue::rules::keys::public_key;

const MAGIC: &[u8] = b"SSHKRL\n\0";
/// After the magic: the format's version, and the list's own version, date and flags.
const HEADER_BYTES: usize = 4 + 8 + 8 + 8;
/// The kinds of section in OpenSSH's `PROTOCOL.krl`.
const CERTIFICATES: u8 = 1;
const KEYS: u8 = 2;
const SHA1: u8 = 3;
const SHA256: u8 = 5;

/// The SHA-1 or the SHA-256 of each key, in hex.
#[derive(Default)]
pub struct Revoked(BTreeSet<String>);

impl Revoked {
    /// A list that is only partly understood is refused, since the rest could revoke any key.
    pub fn add(&mut self, bytes: &[u8]) -> Result<(), String> {
        if let Some(list) = bytes.strip_prefix(MAGIC) {
            return self.add_binary(list).ok_or_else(|| "it is cut short, or has a section of an unknown kind".into());
        }
        let text = text::unix_lines(&text::decode(bytes).map_err(|error| error.to_string())?);
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            // People also paste the line that they took out of the allowed signers.
            let words = Vec::from_iter(line.split_whitespace());
            let key = words.windows(2).find_map(|pair| public_key(&pair.join(" "))?.to_bytes().ok());
            self.0.insert(digest::sha256(key.ok_or_else(|| format!("line {number} holds no SSH public key"))?));
        }
        Ok(())
    }

    fn add_binary(&mut self, list: &[u8]) -> Option<()> {
        let mut rest = list.get(HEADER_BYTES..)?;
        let _reserved = take_string(&mut rest)?;
        let _comment = take_string(&mut rest)?;
        while let Some(kind) = rest.split_off_first() {
            let mut section = take_string(&mut rest)?;
            while *kind != CERTIFICATES && !section.is_empty() {
                let entry = take_string(&mut section)?;
                self.0.insert(match *kind {
                    KEYS => digest::sha256(entry),
                    SHA1 | SHA256 => digest::hex(entry),
                    _ => return None,
                });
            }
        }
        Some(())
    }

    pub fn has(&self, key: &PublicKey) -> bool {
        let blob = key.to_bytes().unwrap_or_default();
        self.0.contains(&digest::sha256(&blob)) || self.0.contains(&digest::hex(&sha1::Sha1::digest(&blob)))
    }
}

/// SSH's `string`: its length in four bytes, and then that many.
fn take_string<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_be_bytes(bytes.split_off(..4)?.try_into().ok()?);
    bytes.split_off(..usize::try_from(length).ok()?)
}
