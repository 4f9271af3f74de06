//! Reaches the forge of a remote, with that forge's own token and no other.

use std::ops::ControlFlow;

use http::Uri;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agents::pool::{Channel, Ending, Patience, Pool};
use crate::api::ForgeKind;
use crate::base::json::Lookup;
use crate::base::limits::MIB;
use crate::base::refusal::{Code, Doing, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{json, text};
use crate::world::{Command, World};

const MOST_PAGES: usize = 200;
const MOST_WAITS: usize = 3;
const LONGEST_WAIT_SECONDS: u64 = 120;

pub struct Client<'w> {
    world: &'w dyn World,
    pub kind: ForgeKind,
    /// The API's address, with no slash at its end.
    pub api: String,
    /// As in `team/shop`.
    pub project: String,
    token: String,
}

#[derive(Deserialize)]
struct Fetched {
    status: u16,
    body: String,
    retry_after: Option<u64>,
}

/// A remote's address, as far as a forge's API goes by it.
pub struct Remote {
    origin: String,
    pub host: String,
    path: String,
}

impl Remote {
    pub fn of(world: &dyn World, git: &str, name: &str) -> Result<Self> {
        let url = world.config(git, &[format!("remote.{name}.url")]).doing("read Git's settings")?.pop().flatten();
        let url = url.ok_or_else(|| Code::UnknownRevision.refuse(format!("there is no remote called {name}")))?;
        // The address may hold a password, so it is not repeated.
        Self::parse(&url).ok_or_else(|| Code::BadRequest.refuse(format!("the remote {name} is on no forge")))
    }

    fn parse(url: &str) -> Option<Self> {
        let url = if url.contains("://") { url.into() } else { format!("ssh://{}", url.replacen(':', "/", 1)) };
        let uri = url.parse::<Uri>().ok()?;
        let host = uri.host().filter(|host| !host.is_empty())?.to_lowercase();
        let port = uri.port_u16().filter(|_| uri.scheme_str() != Some("ssh")).map(|port| format!(":{port}"));
        // A token goes in the clear only to this machine.
        let is_plain = uri.scheme_str() == Some("http") && ["127.0.0.1", "localhost", "[::1]"].contains(&host.as_str());
        let origin = format!("http{}://{host}{}", if is_plain { "" } else { "s" }, port.unwrap_or_default());
        let path = uri.path().trim_matches('/').trim_end_matches(".git").to_owned();
        path.contains('/').then_some(Self { origin, host, path })
    }

    pub fn known_kind(&self) -> Option<ForgeKind> {
        match self.host.as_str() {
            "github.com" => Some(ForgeKind::Github),
            "gitlab.com" => Some(ForgeKind::Gitlab),
            "codeberg.org" | "gitea.com" => Some(ForgeKind::Gitea),
            _ => None,
        }
    }
}

impl<'w> Client<'w> {
    pub fn new(world: &'w dyn World, git: &str, remote: &str, named: Option<ForgeKind>) -> Result<Self> {
        let remote = Remote::of(world, git, remote)?;
        let set = world.config(git, &["onrecord.forge".into()]).doing("read Git's settings")?.pop().flatten();
        let set =
            set.and_then(|name| serde_json::from_value(name.to_lowercase().replace("forgejo", "gitea").into()).ok());
        let kind = remote.known_kind().or(named).or(set).ok_or_else(|| {
            let refusal = Code::BadRequest.refuse(format!("it is not known what kind of forge {} is", remote.host));
            refusal.hint("Say github, gitlab or gitea, as in: git config onrecord.forge gitea")
        })?;
        let Remote { origin, host, path } = remote;
        let (api, variables, helper): (_, &[&str], &[&str]) = match kind {
            ForgeKind::Github if host == "github.com" => {
                ("https://api.github.com".into(), &["GH_TOKEN", "GITHUB_TOKEN"], &["gh", "auth", "token", "--hostname"])
            }
            ForgeKind::Github => (
                format!("{origin}/api/v3"),
                &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
                &["gh", "auth", "token", "--hostname"],
            ),
            ForgeKind::Gitlab => {
                (format!("{origin}/api/v4"), &["GITLAB_TOKEN"], &["glab", "config", "get", "token", "--host"])
            }
            ForgeKind::Gitea => (format!("{origin}/api/v1"), &["GITEA_TOKEN", "FORGEJO_TOKEN"], &[]),
        };
        let token =
            variables.iter().find_map(|name| world.variable(name)).or_else(|| ask_for_token(world, helper, &host));
        let token = token.ok_or_else(|| {
            let hint = format!("Set {}, or log in with that forge's own CLI.", variables.join(" or "));
            Code::BadRequest.refuse(format!("there is no token for {host}")).hint(hint)
        })?;
        Ok(Self { world, kind, api, project: path, token: token.trim().into() })
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        self.send("GET", &format!("{}/{path}", self.api), None)
    }

    pub fn write(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        self.send(method, &format!("{}/{path}", self.api), Some(body))
    }

    /// Every item of a list. A forge may give shorter pages than were asked for, so only an empty one is the last.
    pub fn list(&self, path: &str) -> Result<Vec<Value>> {
        let size = if self.kind == ForgeKind::Gitea { "limit" } else { "per_page" };
        let mark = if path.contains('?') { '&' } else { '?' };
        let mut items = Vec::<Value>::new();
        for number in 1..=MOST_PAGES {
            let page = self.get(&format!("{path}{mark}{size}=100&page={number}"))?;
            // Some of Gitea's lists have no pages, and give all of their items each time.
            let is_new = |item: &&Value| items.iter().all(|known| known.at("/id") != item.at("/id"));
            let new = Vec::from_iter(page.list_at("").iter().filter(is_new).cloned());
            if new.is_empty() {
                return Ok(items);
            }
            items.extend(new);
        }
        Err(Code::TooLarge.refuse(format!("the forge has over {MOST_PAGES} pages of {path}")))
    }

    /// Only a request that was turned away is repeated. One that may have arrived is found by its mark at the next run.
    pub fn send(&self, method: &str, url: &str, body: Option<&Value>) -> Result<Value> {
        let headers = [
            ("Authorization", format!("Bearer {}", self.token)),
            ("Accept", "application/json".into()),
            ("Content-Type", "application/json".into()),
        ];
        let call = json!({
            "hook": "fetch", "method": method, "url": url, "headers": headers, "body": body.map(Value::to_string),
            "addresses": null, "timeout_ms": 60_000, "limit": 32 * MIB,
        });
        let unreachable =
            |cause: &str| Code::Unavailable.refuse(format!("cannot reach the forge: {}", self.safe(cause)));
        let mut waits = 0;
        loop {
            let reply = self.world.invoke(&call.to_string()).map_err(|fault| unreachable(&fault.message))?;
            let Fetched { status, body, retry_after } =
                serde_json::from_str(&reply).map_err(|error| unreachable(&error.to_string()))?;
            let is_throttled =
                status == 429 || (status == 403 && (retry_after.is_some() || body.contains("rate limit")));
            let pause = retry_after.unwrap_or(60);
            let code = match status {
                200..300 => return Ok(serde_json::from_str(&body).unwrap_or_default()),
                _ if is_throttled && waits < MOST_WAITS && pause <= LONGEST_WAIT_SECONDS => {
                    waits += 1;
                    self.world.sleep(pause * 1000)?;
                    continue;
                }
                400..500 if !is_throttled => Code::Forbidden,
                _ => Code::Unavailable,
            };
            let refusal = code.refuse(format!(
                "{} answered {status} to {method} {url}: {}",
                json::name(&self.kind),
                self.safe(&body)
            ));
            return Err(refusal.hint("To repeat this command posts nothing twice."));
        }
    }

    fn safe(&self, words: &str) -> String {
        text::excerpt(&Scanner::new(self.world, []).redact(&words.replace(&self.token, "[token]")), 300)
    }
}

/// `helper` is the forge's own CLI, with the words that come before a host's name.
fn ask_for_token(world: &dyn World, helper: &[&str], host: &str) -> Option<String> {
    helper.first()?;
    let argv = helper.iter().chain([&host]).map(|word| (*word).to_owned()).collect();
    let command = Command { argv, directory: "/".into(), ..Command::default() };
    let mut said = Vec::new();
    let mut sink = |channel, bytes: &[u8]| {
        said.extend(bytes.iter().filter(|_| channel == Channel::Stdout));
        ControlFlow::Continue(())
    };
    let pool = Pool::new(world);
    let ending = pool.finish(pool.run(&command, &[], Patience::of(30_000), &mut sink));
    String::from_utf8(said).ok().filter(|token| ending == Ok(Ending::Exited(0)) && !token.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::Remote;

    #[test]
    fn a_token_goes_over_https_to_the_remotes_own_host() {
        for (url, origin) in [
            ("git@example.com:team/shop.git", "https://example.com"),
            ("ssh://git@example.com:2222/team/shop.git", "https://example.com"),
            ("https://ana:secret@Example.com:8443/team/shop/", "https://example.com:8443"),
            ("http://example.com/team/shop", "https://example.com"),
            ("http://127.0.0.1:3000/team/shop.git", "http://127.0.0.1:3000"),
        ] {
            let remote = Remote::parse(url).unwrap();
            assert_eq!((remote.origin.as_str(), remote.path.as_str()), (origin, "team/shop"));
        }
        assert!(Remote::parse("/srv/team/shop.git").is_none());
    }
}
