//! Calls to other hosts, and the checks on a URL that is not the operator's (§8.9).

use core::net::{IpAddr, Ipv4Addr};

use http::Uri;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text;
use crate::mail::input::invalid;
use crate::world::World;

pub struct Url {
    is_secure: bool,
    host: String,
    port: u16,
    pub has_path: bool,
}

impl Url {
    pub fn parse(text: &str) -> Result<Self> {
        let refusal = || invalid("url", "must be an http or https URL with no user name or fragment");
        let uri = Some(text)
            .filter(|text| text.len() <= 2048 && !text.contains('#'))
            .and_then(|text| text.parse::<Uri>().ok());
        let uri = uri.ok_or_else(refusal)?;
        let authority =
            uri.authority().filter(|authority| !authority.as_str().contains('@') && !authority.host().is_empty());
        let authority =
            authority.filter(|authority| authority.port().is_some() || authority.host() == authority.as_str());
        match (uri.scheme_str(), authority) {
            (Some(scheme @ ("http" | "https")), Some(authority)) => Ok(Self {
                is_secure: scheme == "https",
                host: authority.host().to_ascii_lowercase(),
                port: authority.port_u16().unwrap_or(if scheme == "https" { 443 } else { 80 }),
                has_path: uri.path() != "/" || uri.query().is_some(),
            }),
            _ => Err(refusal()),
        }
    }

    pub fn is_secure(&self) -> bool {
        self.is_secure
    }

    pub fn origin(&self) -> String {
        format!("http{}://{}:{}", if self.is_secure { "s" } else { "" }, self.host, self.port)
    }

    /// Resolvers also read `2130706433` and `0x7f.1` as addresses.
    fn is_literal(&self) -> bool {
        let last = self.host.trim_end_matches('.').rsplit('.').next().unwrap_or_default();
        self.host.starts_with('[') || last.chars().all(|c| c.is_ascii_digit()) || last.starts_with("0x")
    }
}

fn is_public(address: IpAddr) -> bool {
    let embedded = |high: u16, low: u16| is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into());
    match address {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..128, ..]
                | [169, 254, ..]
                | [172, 16..32, ..]
                | [192, 168, ..]
                | [192, 0, 0, _]
                | [198, 18 | 19, ..]
        ),
        IpAddr::V6(address) => match address.segments() {
            // Mapped, NAT64 and 6to4.
            [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                embedded(high, low)
            }
            // Teredo.
            [0x2001, 0, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

/// The field of a refusal whose cause lies with a peer, and not with the store.
pub const PEER: &str = "peer";

fn unreachable(cause: &str) -> Refusal {
    Code::Unavailable.on(PEER, format!("cannot reach the peer: {}", text::excerpt(cause, 200)))
}

fn invoke<T: for<'de> Deserialize<'de>>(world: &dyn World, call: &Value) -> Result<T> {
    let reply = world.invoke(&call.to_string()).map_err(|fault| unreachable(&fault.message))?;
    serde_json::from_str(&reply).map_err(|error| unreachable(&error.to_string()))
}

/// The addresses that an untrusted URL may be fetched from. The fetch uses these, so a second lookup cannot differ.
pub fn vet(world: &dyn World, url: &Url) -> Result<Vec<String>> {
    let forbidden =
        |rule: &str| Err(Code::Forbidden.on("url", format!("a URL that is not the operator's must {rule}")));
    if !url.is_secure {
        return forbidden("use https");
    }
    if url.is_literal() {
        return forbidden("name a host, and not an IP address");
    }
    let addresses: Vec<String> = invoke(world, &json!({ "hook": "resolve", "host": url.host, "port": url.port }))?;
    match addresses.iter().all(|address| address.parse().is_ok_and(is_public)) {
        _ if addresses.is_empty() => Err(unreachable("its name has no address")),
        true => Ok(addresses),
        false => forbidden("lead only to public addresses"),
    }
}

#[derive(Deserialize)]
pub struct Fetched {
    pub status: u16,
    pub body: String,
}

pub struct Fetch<'a> {
    pub url: &'a str,
    pub is_untrusted: bool,
    pub headers: Vec<(&'a str, String)>,
    /// With one, it is a POST.
    pub body: Option<Value>,
    pub timeout_ms: u64,
    pub limit: usize,
}

impl Fetch<'_> {
    /// `unavailable` if it may work another time.
    pub fn run(self, world: &dyn World) -> Result<Fetched> {
        let Self { url, headers, body, timeout_ms, limit, .. } = self;
        let parsed = Url::parse(url)?;
        let addresses = self.is_untrusted.then(|| vet(world, &parsed)).transpose()?;
        invoke(
            world,
            &json!({
                "hook": "fetch", "method": if body.is_some() { "POST" } else { "GET" }, "url": url, "headers": headers,
                "body": body.as_ref().map(Value::to_string), "addresses": addresses, "timeout_ms": timeout_ms, "limit": limit,
            }),
        )
    }
}
