//! What a downloaded file is, by its first bytes and by what the server calls it.

use std::path::Path;
use std::sync::LazyLock;

use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use regex::bytes::Regex;
use url::Url;

use crate::extract::Page;

/// How much of a file is looked at.
pub(super) const HEAD_LEN: u64 = 4096;

type Names = &'static [&'static str];
/// Each is an offset and the bytes there.
type Signatures = &'static [(usize, &'static [u8])];

struct Type {
    /// The first is the one that files get.
    extensions: Names,
    /// Media subtypes, without any `x-`.
    subtypes: Names,
    /// A file of this type has one of them.
    signatures: Signatures,
}

const ZIP: Signatures = &[(0, b"PK\x03\x04"), (0, b"PK\x05\x06")];

/// The only types that a file can get. None of them is run by a shell or a browser, except SVG,
/// which is too common to leave out. Of those that share a signature, the most general is first.
#[rustfmt::skip]
const TYPES: &[Type] = &[
    of(&["jpg", "jpeg", "jpe", "jfif"], &["jpeg", "jpg", "pjpeg"], &[(0, b"\xff\xd8\xff")]),
    of(&["png"], &["png", "apng"], &[(0, b"\x89PNG")]),
    of(&["gif"], &["gif"], &[(0, b"GIF87a"), (0, b"GIF89a")]),
    of(&["webp"], &["webp"], &[(8, b"WEBPVP")]),
    of(&["avif"], &["avif"], &[(4, b"ftypavi")]),
    of(&["heic", "heif"], &["heic", "heif"], &[(4, b"ftyphei")]),
    of(&["svg"], &["svg+xml", "svg"], &[]),
    of(&["tif", "tiff"], &["tiff", "tif"], &[(0, b"II*\0"), (0, b"MM\0*")]),
    of(&["bmp"], &["bmp", "ms-bmp"], &[]),
    of(&["ico"], &["icon", "vnd.microsoft.icon"], &[]),
    of(&["pdf"], &["pdf"], &[(0, b"%PDF-")]),
    of(&["zip"], &["zip", "zip-compressed"], ZIP),
    of(&["epub"], &["epub+zip"], ZIP),
    of(&["docx"], &["vnd.openxmlformats-officedocument.wordprocessingml.document"], ZIP),
    of(&["xlsx"], &["vnd.openxmlformats-officedocument.spreadsheetml.sheet"], ZIP),
    of(&["pptx"], &["vnd.openxmlformats-officedocument.presentationml.presentation"], ZIP),
    of(&["odt"], &["vnd.oasis.opendocument.text"], ZIP),
    of(&["ods"], &["vnd.oasis.opendocument.spreadsheet"], ZIP),
    of(&["gz", "tgz"], &["gzip"], &[(0, b"\x1f\x8b")]),
    of(&["bz2"], &["bzip2"], &[(4, b"1AY&SY")]),
    of(&["xz"], &["xz"], &[(0, b"\xfd7zXZ\0")]),
    of(&["zst"], &["zstd"], &[(0, b"\x28\xb5\x2f\xfd")]),
    of(&["7z"], &["7z-compressed"], &[(0, b"7z\xbc\xaf\x27\x1c")]),
    of(&["rar"], &["vnd.rar", "rar-compressed"], &[(0, b"Rar!\x1a\x07")]),
    of(&["tar"], &["tar"], &[(257, b"ustar\0"), (257, b"ustar  \0")]),
    of(&["json"], &["json", "ld+json", "geo+json"], &[]),
    of(&["xml"], &["xml", "rss+xml", "atom+xml"], &[]),
    of(&["csv"], &["csv", "comma-separated-values"], &[]),
    of(&["tsv"], &["tab-separated-values"], &[]),
    of(&["txt"], &["plain"], &[]),
    of(&["rtf"], &["rtf"], &[]),
    of(&["doc"], &["msword"], &[]),
    of(&["xls"], &["vnd.ms-excel", "msexcel"], &[]),
    of(&["ppt"], &["vnd.ms-powerpoint"], &[]),
    of(&["mp3"], &["mpeg", "mp3"], &[]),
    of(&["wav"], &["wav", "wave"], &[(8, b"WAVEfmt ")]),
    of(&["ogg"], &["ogg"], &[(0, b"OggS\0")]),
    of(&["flac"], &["flac"], &[(0, b"fLaC")]),
    of(&["mp4"], &["mp4"], &[(4, b"ftypisom"), (4, b"ftypmp4")]),
    of(&["m4a"], &["m4a"], &[(4, b"ftypM4A"), (4, b"ftypisom"), (4, b"ftypmp4")]),
    of(&["mov"], &["quicktime"], &[(4, b"ftypqt")]),
    of(&["webm"], &["webm"], &[]),
];

const fn of(extensions: Names, subtypes: Names, signatures: Signatures) -> Type {
    Type { extensions, subtypes, signatures }
}

const UNKNOWN: &str = "bin";

impl Type {
    fn extension(&self) -> &'static str {
        self.extensions[0]
    }

    fn by_extension(extension: &str) -> Option<&'static Self> {
        TYPES.iter().find(|known| known.extensions.contains(&extension))
    }

    /// `data.csv.gz` names two: a server may have unpacked it.
    fn by_name(name: &str) -> impl Iterator<Item = &'static Self> {
        let packed = name.strip_suffix(".gz");
        [name].into_iter().chain(packed).filter_map(|name| Self::by_extension(extension_of(name)))
    }

    fn by_media_type(media_type: &str) -> Option<&'static Self> {
        let (_, subtype) = media_type.split_once('/').filter(|_| media_type != "video/mpeg")?;
        TYPES.iter().find(|known| known.subtypes.contains(&subtype.trim_start_matches("x-")))
    }

    fn has_signature_in(&self, head: &[u8]) -> bool {
        let is_there = |&(offset, bytes): &(usize, &[u8])| {
            head.get(offset..).is_some_and(|rest| rest.starts_with(bytes))
        };
        self.signatures.iter().any(is_there)
    }
}

/// Every extension that a saved file may have.
pub(super) fn extensions() -> impl Iterator<Item = &'static str> {
    TYPES.iter().map(Type::extension).chain([UNKNOWN])
}

/// A media type that leads to the extension that a saved file has.
pub(super) fn media_type(path: &Path) -> String {
    let known = path.extension().and_then(|extension| Type::by_extension(extension.to_str()?));
    let subtype = known.map_or("octet-stream", |known| known.subtypes[0]);
    let kind = match subtype {
        "plain" | "csv" | "tab-separated-values" => "text",
        "jpeg" | "png" | "gif" | "webp" | "avif" | "svg+xml" => "image",
        _ => "application",
    };
    format!("{kind}/{subtype}")
}

/// The extension for a response to `asked` that starts with `head`, or `None` for a web page that
/// stands in for the file, as a login form or an error page does.
pub(super) fn extension(asked: &Url, response: &Page, head: &[u8]) -> Option<&'static str> {
    let header = |name| {
        let value = response.headers().get_all(name).iter().next_back();
        String::from_utf8_lossy(value.map_or(&[], |value| value.as_bytes())).to_lowercase()
    };
    let content_type = header(CONTENT_TYPE);
    let media_type = content_type.split([';', ',']).next().unwrap_or_default().trim();
    let disposition = header(CONTENT_DISPOSITION);
    // The path of a `data:` URL is its content.
    let path_of = |url: &Url| (!url.cannot_be_a_base()).then(|| url.path().to_lowercase());
    let path = path_of(response.url()).unwrap_or_default();
    let asked_path = path_of(asked).unwrap_or_default();

    // Servers give these two types to any text, so a name says more.
    let declared = Type::by_media_type(media_type);
    let is_vague = matches!(media_type, "text/plain" | "application/vnd.ms-excel");
    let mut claims: Vec<_> = Type::by_name(file_name(&disposition))
        .chain(declared.filter(|_| !is_vague))
        .chain(Type::by_name(&path))
        .chain(Type::by_name(&asked_path))
        .chain(declared)
        .collect();
    if let Some(proven) = claims.iter().copied().chain(TYPES).find(|t| t.has_signature_in(head)) {
        return Some(proven.extension());
    }
    let root = root_of(head);
    if root.as_deref() == Some("svg") {
        return Some("svg");
    }
    claims.retain(|claim| claim.extension() != "gz");
    let claim = claims.first();

    // PHP calls whatever it sends HTML, so that alone proves nothing.
    let lacks_signature = claim.is_some_and(|claim| !claim.signatures.is_empty());
    let is_called_html = matches!(media_type, "text/html" | "application/xhtml+xml");
    let is_markup = root.is_some() && !head.starts_with(b"<?xml");
    let is_html = root.as_deref() == Some("html")
        || is_called_html && (is_markup || lacks_signature)
        || is_markup && lacks_signature;
    // Many an export for Excel or Word is HTML inside.
    let is_export = declared.is_some_and(|declared| matches!(declared.extension(), "xls" | "doc"));
    let is_attached = disposition.starts_with("attachment") && !lacks_signature;
    if !is_html || is_export || is_attached {
        return Some(claim.map_or(UNKNOWN, |claim| claim.extension()));
    }
    let is_asked_for =
        path == asked_path && matches!(extension_of(&path), "html" | "htm" | "xhtml");
    is_asked_for.then_some(UNKNOWN)
}

fn extension_of(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The name in a Content-Disposition. Only its end matters, so its encoding is left as it is.
fn file_name(disposition: &str) -> &str {
    let value_of = |key| Some(disposition.split_once(key)?.1.trim_start());
    let value = value_of("filename*=").or_else(|| value_of("filename=")).unwrap_or_default();
    let name = match value.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => value.split(';').next(),
    };
    name.unwrap_or_default().trim_end_matches([' ', '\''])
}

/// The name in the doctype or the first tag, if the file starts as markup does.
fn root_of(head: &[u8]) -> Option<String> {
    static ROOT: LazyLock<Regex> = LazyLock::new(|| {
        let start = r"(?is-u)^(?:\xEF\xBB\xBF|\s|<\?[^>]*>|<!--(?:[^-]|-[^-]|--+[^->])*--+>)*";
        Regex::new(&format!(r"{start}<(?:!doctype\s+)?([a-z][a-z0-9]*)[\s/>]"))
            .expect("the pattern is valid")
    });
    Some(String::from_utf8_lossy(&ROOT.captures(head)?[1]).to_lowercase())
}
