//! The file types that links are not followed to.

use std::ops::Range;

use url::{Position, Url};

/// Sorted, for binary search.
const SKIPPED: &[&str] = &[
    "3gp", "7z", "aac", "ai", "aiff", "apk", "asf", "avi", "avif", "bin", "bmp", "bz2", "css",
    "deb", "dmg", "doc", "docx", "eot", "eps", "epub", "exe", "flac", "flv", "gif", "gz", "heic",
    "ico", "iso", "jar", "jpeg", "jpg", "js", "m4a", "m4v", "mid", "mkv", "mov", "mp3", "mp4",
    "mpeg", "mpg", "msi", "odg", "odp", "ods", "odt", "ogg", "opus", "otf", "pdf", "png", "pps",
    "ppt", "pptx", "psd", "rar", "rpm", "rss", "svg", "swf", "tar", "tgz", "tif", "tiff", "ttf",
    "wav", "webm", "webp", "wma", "wmv", "woff", "woff2", "xls", "xlsx", "xz", "zip", "zst",
];

/// Where in the URL its extension is, if that is one of an image, an archive or the like.
pub(crate) fn skipped_extension(url: &Url) -> Option<Range<usize>> {
    let (_, extension) =
        url.path().rsplit_once('.').filter(|(_, extension)| extension.len() <= 5)?;
    SKIPPED.binary_search(&&*extension.to_ascii_lowercase()).ok()?;
    let end = url[..Position::AfterPath].len();
    Some(end - extension.len()..end)
}
