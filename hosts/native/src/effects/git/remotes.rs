//! The `remotes` import. Git may ask for a password in the terminal, as it would if the user had typed the command.

use std::process::{Command, Output};

use onrecord_core::world::{Effect, Fault, FaultKind};

use super::command::{self, git, run, text};
use super::patience;

/// Refs in one push, so that its command line stays short.
const PAGE: usize = 500;

fn reaching(repository: &str, remote: &str, arguments: &[&str]) -> Effect<Command> {
    let known = run(&mut git(repository, &["remote", "get-url", "--", remote]));
    known.map_err(|failure| Fault { kind: FaultKind::NotFound, ..failure })?;
    let mut command = command::interactive(repository, arguments);
    command.args(["--progress", "--no-recurse-submodules", "--", remote]);
    match std::env::var_os("GIT_TERMINAL_PROMPT") {
        Some(users) => command.env("GIT_TERMINAL_PROMPT", users),
        None => command.env_remove("GIT_TERMINAL_PROMPT"),
    };
    Ok(command)
}

/// A command that refuses some refs fails, and has still done the rest.
fn refusals<T>(output: &Output, refused: Vec<T>) -> Effect<Vec<T>> {
    if output.status.success() || !refused.is_empty() { Ok(refused) } else { Err(command::failure(&output.stderr)) }
}

pub fn download(
    repository: &str,
    remote: &str,
    source: &str,
    target: &str,
    is_cancelled: &dyn Fn() -> bool,
) -> Effect<Vec<String>> {
    // The empty map keeps the remote's own refspec, which forces, from moving the same refs.
    let options = [
        "-c",
        "fetch.output=full",
        // It would go on in the background.
        "-c",
        "maintenance.auto=false",
        "fetch",
        "--refmap=",
        "--no-tags",
        "--no-prune",
        "--no-filter",
        "--no-write-fetch-head",
    ];
    let mut fetch = reaching(repository, remote, &options)?;
    fetch.arg(format!("{source}*:{target}*"));
    let output = patience::output(fetch, is_cancelled)?;
    let rejected =
        |line: &str| Some(line.trim_start().strip_prefix("! [rejected]")?.split_whitespace().next()?.to_owned());
    refusals(&output, text(&output.stderr).lines().filter_map(rejected).collect())
}

pub fn upload(
    repository: &str,
    remote: &str,
    updates: &[(String, String)],
    is_cancelled: &dyn Fn() -> bool,
) -> Effect<Vec<(String, String)>> {
    let mut refused = Vec::new();
    for page in updates.chunks(PAGE) {
        let mut push = reaching(repository, remote, &["push", "--porcelain", "--no-follow-tags"])?;
        push.args(page.iter().map(|(reference, commit)| format!("{commit}:{reference}")));
        let output = patience::output(push, is_cancelled)?;
        let stderr = text(&output.stderr);
        let said = String::from_iter(
            stderr.lines().filter(|line| line.starts_with("remote:")).map(|line| format!(" {}", line.trim())),
        );
        let rejected = |line: &str| {
            let (refspec, reason) = line.strip_prefix("!\t")?.split_once('\t')?;
            Some((refspec.split_once(':')?.1.to_owned(), format!("{reason}{said}")))
        };
        refused.extend(refusals(&output, text(&output.stdout).lines().filter_map(rejected).collect())?);
    }
    Ok(refused)
}

pub fn has_fetched(repository: &str, remote: &str, commit: &str) -> Effect<bool> {
    let theirs = format!("--remotes={remote}");
    let lacking = run(&mut git(repository, &["rev-list", "--max-count=1", commit, "--not", &theirs, "--"]))?;
    Ok(lacking.is_empty())
}

pub fn discard(repository: &str, references: &[(String, String)]) -> Effect<()> {
    let requests = String::from_iter(references.iter().map(|(name, commit)| format!("delete {name}\0{commit}\0")));
    command::feed(&mut git(repository, &["update-ref", "-z", "--stdin"]), requests.as_bytes()).map(drop)
}
