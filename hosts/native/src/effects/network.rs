//! The built-in hooks `resolve` and `fetch`, by which the core reaches A2A peers and forges.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use onrecord_core::world::Effect;
use serde::Deserialize;
use serde_json::Value;
use ureq::Agent;
use ureq::config::Config;
use ureq::http::{Request, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};

use super::other;

#[derive(Deserialize)]
struct Lookup {
    host: String,
    port: u16,
}

#[derive(Deserialize)]
struct Fetch {
    method: String,
    url: String,
    headers: Vec<(String, String)>,
    body: Option<String>,
    addresses: Option<Vec<IpAddr>>,
    timeout_ms: u64,
    limit: u64,
}

/// Gives the addresses that the core has checked, and looks nothing up.
#[derive(Debug)]
struct Pinned(Vec<IpAddr>);

impl Resolver for Pinned {
    fn resolve(&self, uri: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let mut found = self.empty();
        for address in self.0.iter().take(8) {
            found.push(SocketAddr::new(*address, uri.port_u16().unwrap_or(443)));
        }
        if found.is_empty() { Err(ureq::Error::HostNotFound) } else { Ok(found) }
    }
}

#[allow(
    deprecated,
    reason = "it lacks post-quantum key exchange, but the other provider is a large C library to build"
)]
pub fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn failed(error: impl ToString) -> onrecord_core::world::Fault {
    other(error.to_string())
}

pub fn resolve(call: Value) -> Effect<String> {
    let Lookup { host, port } = serde_json::from_value(call).map_err(failed)?;
    let found = (host, port).to_socket_addrs().map_err(failed)?;
    Ok(Value::from_iter(found.map(|address| address.ip().to_string())).to_string())
}

pub fn fetch(call: Value) -> Effect<String> {
    static TLS: LazyLock<TlsConfig> = LazyLock::new(|| {
        let roots = rustls_native_certs::load_native_certs().certs;
        let roots = Vec::from_iter(roots.iter().map(|root| Certificate::from_der(root).to_owned()));
        let provider = Arc::new(cryptography());
        TlsConfig::builder()
            .root_certs(RootCerts::new_with_certs(&roots))
            .unversioned_rustls_crypto_provider(provider)
            .build()
    });
    let Fetch { method, url, headers, body, addresses, timeout_ms, limit } =
        serde_json::from_value(call).map_err(failed)?;
    // A proxy would look the name up again, and so get round the checked addresses.
    let config = Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(Duration::from_millis(timeout_ms)))
        .user_agent(concat!("onrecord/", env!("CARGO_PKG_VERSION")))
        .tls_config(TLS.clone())
        .build();
    let agent = match addresses {
        Some(addresses) => Agent::with_parts(config, DefaultConnector::default(), Pinned(addresses)),
        None => config.new_agent(),
    };
    let request = Request::builder().method(&*method).uri(url);
    let request = headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
    let response = match body {
        Some(body) => agent.run(request.body(body).map_err(failed)?),
        None => agent.run(request.body(()).map_err(failed)?),
    };
    let mut response = response.map_err(failed)?;
    let bytes = response.body_mut().with_config().limit(limit).read_to_vec().map_err(failed)?;
    let mut answer = serde_json::Map::new();
    answer.insert("status".into(), response.status().as_u16().into());
    answer.insert("body".into(), String::from_utf8_lossy(&bytes).into());
    let pause = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
    answer.extend(pause.map(|seconds| ("retry_after".into(), seconds.into())));
    Ok(Value::from(answer).to_string())
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use serde_json::json;

    use super::*;

    #[test]
    fn a_fetch_goes_to_its_pinned_address_and_follows_no_redirect() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://peer.invalid:{}/", listener.local_addr().unwrap().port());
        let server = std::thread::spawn(move || {
            let mut stream = listener.accept().unwrap().0;
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            stream.write_all(b"HTTP/1.1 302 Found\r\nlocation: /elsewhere\r\ncontent-length: 0\r\n\r\n").unwrap();
        });
        let call = json!({ "method": "GET", "url": url, "headers": [], "addresses": ["127.0.0.1"], "timeout_ms": 30000, "limit": 99 });
        assert_eq!(fetch(call).unwrap(), r#"{"body":"","status":302}"#);
        server.join().unwrap();
    }
}
