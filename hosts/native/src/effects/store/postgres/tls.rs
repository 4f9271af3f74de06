//! TLS to the database, with the server's certificate checked as the URL asks.

use std::sync::Arc;

use onrecord_core::world::Effect;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::effects::{network, other};

#[derive(Debug, PartialEq)]
pub enum Verification {
    /// Encryption alone, as libpq's `require` gives.
    None,
    System,
    /// By the roots in this file.
    File(String),
}

#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}

pub fn connector(verification: &Verification) -> Effect<MakeRustlsConnect> {
    let provider = network::cryptography();
    let unchecked = Arc::new(AnyCertificate(provider.signature_verification_algorithms));
    let builder = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
    let (builder, mut roots) = (builder.map_err(|error| other(error.to_string()))?, RootCertStore::empty());
    roots.add_parsable_certificates(match verification {
        Verification::None => {
            return Ok(MakeRustlsConnect::new(
                builder.dangerous().with_custom_certificate_verifier(unchecked).with_no_client_auth(),
            ));
        }
        Verification::System => rustls_native_certs::load_native_certs().certs,
        Verification::File(path) => CertificateDer::pem_file_iter(path)
            .and_then(Iterator::collect)
            .map_err(|error| other(format!("cannot read the sslrootcert {path}: {error}")))?,
    });
    Ok(MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth()))
}
