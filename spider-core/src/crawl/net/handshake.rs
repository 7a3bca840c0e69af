//! The signs of a server whose TLS is too old for rustls.

use crate::crawl::base::Cause;
use crate::extract::with_causes;

/// What rustls and OpenSSL say when they share no cipher or version of TLS with a server.
const NOTHING_IN_COMMON: [&str; 7] = [
    "alert: HandshakeFailure",
    "alert: InsufficientSecurity",
    "alert: ProtocolVersion",
    "peer is incompatible",
    "alert handshake failure",
    "alert protocol version",
    "unsupported protocol",
];
const HUNG_UP: [&str; 3] = ["tls handshake eof", "reset by peer", "forcibly closed"];

/// How a server has turned a handshake down. It has then seen no request.
#[derive(Clone, Copy)]
pub(super) enum Refusal {
    Alert,
    /// Some old servers send no alert, but a busy one hangs up too.
    HangUp,
}

impl Refusal {
    pub fn of(error: &reqwest::Error) -> Option<Self> {
        let is_https = error.url().is_some_and(|url| url.scheme() == "https");
        let source = std::error::Error::source(error).filter(|_| error.is_connect() && is_https)?;
        let text = with_causes(source);
        let has_any = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
        if has_any(&NOTHING_IN_COMMON) {
            return Some(Self::Alert);
        }
        has_any(&HUNG_UP).then_some(Self::HangUp)
    }

    pub fn cause(self) -> Cause {
        match self {
            Self::Alert => Cause::Tls,
            Self::HangUp => Cause::Network,
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            _ if cfg!(feature = "native-tls") => {
                "the system's TLS library could not agree with the server either, \
                 which may have only TLS before 1.2, or want a client's certificate"
            }
            Self::Alert => {
                "the server shares no cipher or version of TLS with rustls; \
                 for an old one with only CBC ciphers, build with the `native-tls` feature"
            }
            Self::HangUp => {
                "if it always hangs up so, it may be an old server with only CBC ciphers: \
                 build with the `native-tls` feature"
            }
        }
    }
}
