//! TLS to the database, with the server's certificate checked as the URL asks.

use std::sync::Arc;

use onrecord_core::world::Effect;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};

use crate::effects::{network, other};

#[derive(Debug, PartialEq)]
pub enum Verification {
    /// Encryption alone, as libpq's `require` gives.
    None,
    /// By the system's roots. They vouch for anyone, so the host's name is always checked.
    System,
    /// By the roots in a file. Without the name, as libpq's `verify-ca` does.
    File { path: String, checks_name: bool },
}

/// Takes a certificate for any name. With no roots, it takes one by any issuer.
#[derive(Debug)]
struct AnyName {
    algorithms: WebPkiSupportedAlgorithms,
    roots: Option<RootCertStore>,
}

impl ServerCertVerifier for AnyName {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, self.algorithms.all)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        // rustls reads no X.509 version 1, which `openssl x509 -req` makes. Only the key is needed here.
        let key = Certificate::from_der(certificate)
            .and_then(|parsed| parsed.tbs_certificate.subject_public_key_info.to_der());
        let key = key.map_err(|_| CertificateError::BadEncoding)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key.into(), signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

pub fn connector(verification: &Verification) -> Effect<MakeRustlsConnect> {
    let provider = network::cryptography();
    let algorithms = provider.signature_verification_algorithms;
    let builder = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| other(error.to_string()))?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match verification {
        Verification::None => Vec::new(),
        Verification::System => rustls_native_certs::load_native_certs().certs,
        Verification::File { path, .. } => CertificateDer::pem_file_iter(path)
            .and_then(Iterator::collect)
            .map_err(|error| other(format!("cannot read the sslrootcert {path}: {error}")))?,
    });
    let builder = match verification {
        Verification::System | Verification::File { checks_name: true, .. } => builder.with_root_certificates(roots),
        _ => {
            let roots = (*verification != Verification::None).then_some(roots);
            builder.dangerous().with_custom_certificate_verifier(Arc::new(AnyName { algorithms, roots }))
        }
    };
    Ok(MakeRustlsConnect::new(builder.with_no_client_auth()))
}
