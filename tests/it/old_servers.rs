//! Servers whose TLS a browser puts up with, played by `openssl s_server`.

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

#[tokio::test]
#[ignore = "needs openssl"]
async fn a_server_with_only_cbc_ciphers_is_named() {
    let server = OldServer::start("-cert_chain middle.pem -tls1_2 -cipher ECDHE-ECDSA-AES128-SHA");
    let error = walk_error(server.trusting("root.pem")).await.to_string();
    assert!(error.contains("TLS handshake") && error.contains("CBC"), "{error}");
}
