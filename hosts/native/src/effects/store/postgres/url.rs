//! A store's URL: libpq's, with a `schema`.

use std::time::Duration;

use onrecord_core::world::Effect;
use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use super::tls::Verification;
use crate::effects::other;

pub struct Url {
    /// All but the schema.
    pub server: String,
    pub schema: String,
}

/// Takes every parameter of this name out of a URL, and gives the last.
fn take(url: &mut String, name: &str) -> Option<String> {
    let (base, query) = url.split_once('?')?;
    let (named, others): (Vec<_>, Vec<_>) = query.split('&').partition(|pair| pair.split('=').next() == Some(name));
    let value = percent_decode_str(named.last()?.split_once('=').unwrap_or_default().1).decode_utf8_lossy().into();
    *url = if others.is_empty() { base.into() } else { format!("{base}?{}", others.join("&")) };
    Some(value)
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback())
        }
        Host::Unix(_) => true,
    }
}

impl Url {
    pub fn parse(location: &str) -> Effect<Self> {
        // The driver would look the rest of such a password up as a host.
        if location.split('?').next().unwrap_or_default().matches('@').count() > 1 {
            return Err(other("an @ in its password must be written as %40"));
        }
        let mut server = location.to_owned();
        let schema = take(&mut server, "schema").unwrap_or("onrecord".into());
        let is_plain = schema.len() < 64
            && schema.starts_with(|c: char| c.is_ascii_lowercase())
            && schema.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
        if is_plain { Ok(Self { server, schema }) } else { Err(other("its schema must be a name of a-z, 0-9 and _")) }
    }

    /// The advisory lock of this schema's writers. Every release must compute the same one.
    pub fn lock_key(&self) -> i64 {
        let hash = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        (format!("onrecord {}", self.schema).bytes().fold(0xcbf2_9ce4_8422_2325, hash) >> 1).cast_signed()
    }

    /// Unlike libpq, it verifies a server on another machine unless `sslmode` says otherwise.
    pub fn config(&self) -> Effect<(Config, Verification)> {
        let mut url = self.server.clone();
        // The last two are hints for other clients, which hosted poolers put in the URLs that they hand out.
        let [mode, roots, ..] = ["sslmode", "sslrootcert", "pgbouncer", "supa"].map(|name| take(&mut url, name));
        let mut config: Config =
            url.parse().map_err(|error| other(format!("its URL is malformed: {}", super::fault(error).message)))?;
        let usual = if config.get_hosts().iter().all(is_local) && roots.is_none() { "prefer" } else { "verify-full" };
        let checks_name = mode.as_deref().unwrap_or(usual) == "verify-full";
        let (mode, is_verified) = match mode.as_deref().unwrap_or(usual) {
            "disable" => (SslMode::Disable, false),
            "allow" | "prefer" => (SslMode::Prefer, false),
            "require" => (SslMode::Require, roots.is_some()),
            "verify-ca" | "verify-full" => (SslMode::Require, true),
            _ => return Err(other("its sslmode must be disable, prefer, require or verify-full")),
        };
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        let connect_timeout = config.get_connect_timeout().copied().unwrap_or(Duration::from_secs(10));
        config.ssl_mode(mode).connect_timeout(connect_timeout).application_name("onrecord");
        config
            .keepalives_idle(Duration::from_secs(20))
            .keepalives_interval(Duration::from_secs(5))
            .keepalives_retries(4);
        config.tcp_user_timeout(Duration::from_secs(40));
        let verification = roots
            .filter(|path| path != "system")
            .map_or(Verification::System, |path| Verification::File { path, checks_name });
        Ok((config, if is_verified { verification } else { Verification::None }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_elsewhere_is_verified_by_default() {
        let read =
            |url| Url::parse(url).unwrap().config().map(|(config, check)| (config.get_ssl_mode(), check)).unwrap();
        assert_eq!(read("postgres://a@db.example/x?pgbouncer=true"), (SslMode::Require, Verification::System));
        assert_eq!(read("postgres://a@127.0.0.1/x?schema=b"), (SslMode::Prefer, Verification::None));
        assert_eq!(read("postgres://a@db.example/x?sslmode=require"), (SslMode::Require, Verification::None));
    }

    #[test]
    fn the_lock_is_the_same_in_every_release() {
        assert_eq!(Url::parse("postgres://db/x").unwrap().lock_key(), 2_043_877_402_593_934_447);
    }
}
