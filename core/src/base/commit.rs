//! Reads a Git commit object.

use super::limits;
use super::refusal::{Doing, Result};
use crate::world::World;

#[derive(Clone, Default)]
pub struct Commit {
    pub id: String,
    /// As the object names them, also where a shallow clone lacks them.
    pub parents: Vec<String>,
    /// In seconds since the Unix epoch. An amend or a rebase keeps it.
    pub authored_at: Option<u64>,
    /// The addresses of its author and of each `Co-authored-by`, in lower case. They are the commit's own claims.
    pub authors: Vec<String>,
    /// Whether it carries a Git signature, good or not.
    pub is_signed: bool,
    pub message: String,
}

fn address_in(identity: &str) -> Option<String> {
    Some(identity.split_once('<')?.1.split_once('>')?.0.trim().to_lowercase())
}

impl Commit {
    pub fn parse(id: &str, bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes);
        let (headers, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        let mut commit = Self { id: id.into(), message: message.into(), ..Self::default() };
        for (name, value) in headers.lines().filter_map(|line| line.split_once(' ')) {
            match name {
                "parent" => commit.parents.push(value.into()),
                "author" => {
                    commit.authored_at = value.rsplit(' ').nth(1).and_then(|seconds| seconds.parse().ok());
                    commit.authors.extend(address_in(value));
                }
                "gpgsig" | "gpgsig-sha256" => commit.is_signed = true,
                _ => {}
            }
        }
        for (name, value) in message.lines().filter_map(|line| line.split_once(':')) {
            if name.trim().eq_ignore_ascii_case("co-authored-by") {
                commit.authors.extend(address_in(value));
            }
        }
        commit
    }

    /// Those of these commits that the repository has, in their order. One over 1 MiB has only its id.
    pub fn read_all(world: &dyn World, git: &str, names: &[String]) -> Result<Vec<Self>> {
        let objects = world.objects(git, names, limits::MIB).doing("read the commits")?;
        Ok(objects.iter().flatten().map(|object| Self::parse(&object.id, &object.bytes)).collect())
    }
}
