//! Keeps other sites' pages away from the server: by its name, against DNS rebinding, and by their origin.

use std::net::IpAddr;
use std::str::FromStr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, Uri, header};

#[derive(Clone)]
pub struct PublicUrl {
    pub origin: String,
    host: String,
}

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let uri = text.to_lowercase().parse::<Uri>().ok().filter(|uri| uri.path() == "/" && uri.query().is_none());
        match uri.as_ref().and_then(|uri| uri.scheme_str().zip(uri.authority())) {
            Some((scheme @ ("http" | "https"), authority)) if !text.contains('@') => {
                let shortest = authority.as_str().trim_end_matches(if scheme == "https" { ":443" } else { ":80" });
                Ok(Self { origin: format!("{scheme}://{shortest}"), host: authority.host().into() })
            }
            _ => Err("it must be a scheme and a host with no path, such as https://mail.example.com"),
        }
    }
}

/// Gives the origin to tell clients of, or why the request is refused.
pub fn check(headers: &HeaderMap, public: Option<&PublicUrl>) -> Result<String, &'static str> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default().to_lowercase());
    let authority =
        text(header::HOST).filter(|host| !host.contains('@')).and_then(|host| host.parse::<Authority>().ok());
    let is_ours = |host: &str| {
        host == "localhost"
            || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || public.is_some_and(|public| public.host == host)
    };
    let authority = authority.filter(|authority| is_ours(authority.host()));
    let direct = format!(
        "http://{}",
        authority.ok_or("this server does not answer to that Host; its operator can add --public-url")?
    );
    let told = public.map_or(&direct, |public| &public.origin);
    match text(header::ORIGIN) {
        Some(origin) if origin != direct && origin != *told => {
            Err("a page from another origin may not use this server")
        }
        _ => Ok(told.clone()),
    }
}
