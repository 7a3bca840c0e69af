//! Servers whose TLS a browser puts up with, played by `openssl s_server`.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::Command;

use tempfile::TempDir;

use crate::support::*;

const ISSUER_AT: &str = "http://authority.example/middle.der";

/// A site whose certificate comes from `middle.pem`, and that from `root.pem`.
struct OldServer {
    url: String,
    folder: TempDir,
    _server: Server,
}

impl OldServer {
    fn start(options: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let openssl = |words: &str| {
            let mut command = Command::new("openssl");
            command.current_dir(&folder).args(words.split_whitespace());
            command
        };
        let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        let site = format!(
            "-CA middle.pem -CAkey middle.key -addext subjectAltName=IP:127.0.0.1 \
             -addext basicConstraints=CA:FALSE -addext authorityInfoAccess=caIssuers;URI:{ISSUER_AT}"
        );
        for (name, more) in
            [("root", ""), ("middle", "-CA root.pem -CAkey root.key"), ("site", &site)]
        {
            let words = format!("{new} -subj /CN={name} -keyout {name}.key -out {name}.pem {more}");
            run(&mut openssl(&words)).expect(0, "");
        }
        run(&mut openssl("x509 -in middle.pem -outform DER -out middle.der")).expect(0, "");
        std::fs::create_dir(folder.path().join("item")).unwrap();
        std::fs::write(folder.path().join("item/1.html"), "<h1>Tea</h1>").unwrap();
        let port = free_port();
        let words = format!(
            "s_server -WWW -accept 127.0.0.1:{port} -cert site.pem -key site.key {options}"
        );
        let _server = Server::start(&mut openssl(&words), port);
        Self { url: format!("https://127.0.0.1:{port}/item/1.html"), folder, _server }
    }

    fn trusting(&self, file: &str) -> typed_spider::Settings {
        from(&self.url).ca_cert(self.folder.path().join(file))
    }
}

#[tokio::test]
#[ignore = "needs openssl"]
async fn a_missing_intermediate_is_named_with_its_address_and_can_be_given() {
    let server = OldServer::start("");
    let error = walk_error(server.trusting("root.pem")).await.to_string();
    for part in ["bad certificate", "no intermediate", "CN=middle", ISSUER_AT, "--ca-cert"] {
        assert!(error.contains(part), "{error}");
    }
    assert_eq!(walk(server.trusting("middle.der")).await.0, ["Tea"]);

    let whole = OldServer::start("-cert_chain middle.pem");
    let error = walk_error(from(&whole.url)).await.to_string();
    assert!(error.contains("private authority") && !error.contains("intermediate"), "{error}");
}

const CBC: &str = "-cert_chain middle.pem -tls1_2 -cipher ECDHE-ECDSA-AES128-SHA";

#[cfg(not(feature = "native-tls"))]
#[tokio::test]
#[ignore = "needs openssl"]
async fn a_server_with_only_cbc_ciphers_is_named_with_the_feature_that_reaches_it() {
    let server = OldServer::start(CBC);
    let error = walk_error(server.trusting("root.pem")).await.to_string();
    for part in ["TLS handshake", "CBC", "`native-tls`"] {
        assert!(error.contains(part), "{error}");
    }
}

#[cfg(feature = "native-tls")]
#[tokio::test]
#[ignore = "needs openssl"]
async fn native_tls_reaches_a_server_with_only_cbc_ciphers_and_checks_its_certificate() {
    let server = OldServer::start(CBC);
    assert_eq!(walk(server.trusting("root.pem")).await.0, ["Tea"]);
    let misnamed = from(server.url.replace("127.0.0.1", "localhost"));
    for settings in [from(&server.url), misnamed.ca_cert(server.folder.path().join("root.pem"))] {
        let error = walk_error(settings).await.to_string();
        assert!(error.contains("bad certificate"), "{error}");
    }

    let older = OldServer::start("-tls1 -cipher ALL:@SECLEVEL=0");
    let error = walk_error(older.trusting("root.pem")).await.to_string();
    assert!(error.contains("TLS handshake") && error.contains("before 1.2"), "{error}");
}

/// It needs no program, so it also runs where `native-tls` is off.
#[tokio::test]
async fn a_handshake_that_is_turned_down_is_put_down_to_an_old_server() {
    const HANDSHAKE_FAILURE: &[u8] = &[21, 3, 3, 0, 2, 2, 40];
    for (answer, cause) in [(HANDSHAKE_FAILURE, "TLS handshake"), (&[], "network")] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("https://{}/", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut head = [0; 5];
                stream.read_exact(&mut head).unwrap();
                let mut hello = vec![0; u16::from_be_bytes([head[3], head[4]]).into()];
                stream.read_exact(&mut hello).and_then(|()| stream.write_all(answer)).unwrap();
            }
        });
        let error = walk_error(from(url).retries(0)).await.to_string();
        assert!(error.contains(cause), "{error}");
        assert!(cfg!(feature = "native-tls") || error.contains("`native-tls`"), "{error}");
    }
}
