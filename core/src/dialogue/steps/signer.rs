//! Which key and which program sign: as the user says, or as Git is set up.

use crate::agents::scratch::Scratch;
use crate::base::refusal::{Code, Doing, Result};
use crate::base::{limits, paths};
use crate::dialogue::rules::keys;
use crate::world::{World, WriteMode};

/// In the place of a key's file, it stands for `user.signingkey`.
pub const GITS_KEY: &str = "git";

pub struct Signer {
    /// `gpg.ssh.program`, such as a password manager's.
    pub program: Option<String>,
    key: Key,
}

enum Key {
    File(String),
    /// A public key, whose other half an agent holds.
    Literal(String),
}

impl Key {
    /// The program that signs would read a file of any size.
    fn of_file(world: &dyn World, path: String) -> Result<Self> {
        let info = world.real_path(&path).ok().and_then(|real| world.inspect(&real).ok()?);
        if info.is_some_and(|info| info.size > limits::MIB) {
            return Err(limits::too_large(&format!("the key {path}"), limits::MIB));
        }
        Ok(Self::File(path))
    }
}

impl Signer {
    pub fn of(world: &dyn World, git: &str, named: &str) -> Result<Self> {
        let settings = ["gpg.ssh.program", "user.signingkey"].map(String::from);
        let mut settings = world.config(git, &settings).doing("read Git's settings")?.into_iter();
        let program = settings.next().flatten().filter(|program| program != "ssh-keygen");
        if named != GITS_KEY && world.exists(&world.absolute(named))? {
            return Ok(Self { program, key: Key::of_file(world, world.absolute(named))? });
        }
        if named != GITS_KEY {
            return Err(Code::FileNotFound.refuse(format!("the key {named} does not exist")));
        }
        let hint = "Name a key with --sign KEYFILE, or once for all: git config user.signingkey ~/.ssh/id_ed25519.pub";
        let set = settings
            .next()
            .flatten()
            .ok_or_else(|| Code::CannotSign.refuse("Git has no key to sign with").hint(hint))?;
        let literal = set.strip_prefix("key::").unwrap_or(&set);
        if keys::public_key(literal).is_some() {
            return Ok(Self { program, key: Key::Literal(literal.into()) });
        }
        if !world.exists(&paths::join(git, &set))? {
            return Err(Code::CannotSign.refuse("Git's user.signingkey is neither an SSH key nor a file").hint(hint));
        }
        Ok(Self { program, key: Key::of_file(world, paths::join(git, &set))? })
    }

    /// As a line of the allowed signers has it.
    pub fn public_key(&self, world: &dyn World) -> Result<String> {
        let line = match &self.key {
            Key::Literal(key) => key.clone(),
            Key::File(path) => {
                let path = format!("{}.pub", path.trim_end_matches(".pub"));
                String::from_utf8_lossy(&world.read_input("public key", &path, limits::MIB, true)?).into()
            }
        };
        let key = keys::public_key(&line).and_then(|key| key.to_openssh().ok());
        key.map(|key| key.trim().into())
            .ok_or_else(|| Code::CannotSign.refuse("Git's user.signingkey has no SSH public key"))
    }

    /// The program's arguments, as Git gives them, less the file to sign.
    pub fn argv(&self, world: &dyn World, scratch: &Scratch<'_>) -> Result<Vec<String>> {
        let program = self.program.as_deref().unwrap_or("ssh-keygen");
        let mut argv = Vec::from([program, "-Y", "sign", "-n", keys::NAMESPACE, "-f"].map(String::from));
        match &self.key {
            Key::File(path) => argv.push(path.clone()),
            Key::Literal(key) => {
                let path = paths::join(&scratch.path, "key.pub");
                world.put(&path, key.as_bytes(), WriteMode::Scratch)?;
                argv.extend([path, "-U".into()]);
            }
        }
        Ok(argv)
    }
}
