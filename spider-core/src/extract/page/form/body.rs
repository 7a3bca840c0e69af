//! The encodings of a form's entries.

use std::borrow::Cow;

use bytes::Bytes;
use url::{Url, form_urlencoded};

use crate::extract::request::Request;
use crate::extract::request::fingerprint::Fingerprint;

/// A name and a value in the form's encoding. For a file, the value is its name.
pub(super) struct Entry<'a> {
    pub name: Vec<u8>,
    pub value: Vec<u8>,
    pub file: Option<&'a Bytes>,
}

pub(super) fn url_encoded(entries: &[Entry]) -> String {
    let escape = |bytes| form_urlencoded::byte_serialize(bytes).collect::<Cow<str>>();
    let pairs =
        entries.iter().map(|entry| format!("{}={}", escape(&entry.name), escape(&entry.value)));
    pairs.collect::<Vec<_>>().join("&")
}

pub(super) fn multipart(url: Url, entries: &[Entry]) -> Request {
    let escape = |name: &[u8]| -> Vec<u8> {
        let escaped = |&byte: &u8| {
            if b"\"\r\n".contains(&byte) { format!("%{byte:02X}").into_bytes() } else { vec![byte] }
        };
        name.iter().flat_map(escaped).collect()
    };
    let part = |entry: &Entry| {
        let head = &b"Content-Disposition: form-data; name=\""[..];
        let name = escape(&entry.name);
        match entry.file {
            None => [head, &name, b"\"\r\n\r\n", &entry.value].concat(),
            Some(content) => {
                let media_type = b"\"\r\nContent-Type: application/octet-stream\r\n\r\n";
                [head, &name, b"\"; filename=\"", &escape(&entry.value), media_type, content]
                    .concat()
            }
        }
    };
    let parts: Vec<_> = entries.iter().map(part).collect();
    // A hash of the parts is in none of them, and keeps equal forms equal to the duplicate filter.
    let boundary = format!("----{}", Fingerprint::of_bytes(&parts.concat()));
    let delimited = |part: &Vec<u8>| [b"--", boundary.as_bytes(), b"\r\n", part, b"\r\n"].concat();
    let mut body: Vec<u8> = parts.iter().flat_map(delimited).collect();
    body.extend(format!("--{boundary}--\r\n").bytes());
    Request::post(url).body(&format!("multipart/form-data; boundary={boundary}"), body)
}
