//! The file types that links are not followed to.

use std::ops::Range;

use super::Found;

/// The extensions of images, archives and the like. They are sorted, for binary search.
pub const SKIPPED_EXTENSIONS: &[&str] = &[
    "3gp", "7z", "aac", "ai", "aiff", "apk", "asf", "avi", "avif", "bin", "bmp", "bz2", "css",
    "deb", "dmg", "doc", "docx", "eot", "eps", "epub", "exe", "flac", "flv", "gif", "gz", "heic",
    "ico", "iso", "jar", "jpeg", "jpg", "js", "m4a", "m4v", "mid", "mkv", "mov", "mp3", "mp4",
    "mpeg", "mpg", "msi", "odg", "odp", "ods", "odt", "ogg", "opus", "otf", "pdf", "png", "pps",
    "ppt", "pptx", "psd", "rar", "rpm", "rss", "svg", "swf", "tar", "tgz", "tif", "tiff", "ttf",
    "wav", "webm", "webp", "wma", "wmv", "woff", "woff2", "xls", "xlsx", "xz", "zip", "zst",
];

/// These end the names of libraries and firms as well as those of files.
const NAME_ENDINGS: &[&str] = &["ai", "css", "js"];

/// The usual names of scripts and styles, and of the folders that hold them.
const ASSET_NAMES: &[&str] = &[
    "app",
    "assets",
    "build",
    "bundle",
    "css",
    "dist",
    "download",
    "downloads",
    "files",
    "index",
    "javascript",
    "javascripts",
    "js",
    "lib",
    "logo",
    "main",
    "raw",
    "script",
    "scripts",
    "src",
    "static",
    "style",
    "styles",
    "stylesheets",
    "uploads",
    "vendor",
    "wp-content",
];

/// Whether a link to `url`, which has no fragment, looks like one to an image, an archive or the like.
pub fn is_file(url: &str) -> bool {
    skipped_extension(url).is_some_and(|found| !may_name_a_page(&url[..found.end], Found::InPage))
}

/// Where in the URL its extension is, if that is a skipped one.
#[inline]
pub(super) fn skipped_extension(url: &str) -> Option<Range<usize>> {
    const LONGEST: usize = 5;
    let end = memchr::memchr(b'?', url.as_bytes()).unwrap_or(url.len());
    let length = url[..end].bytes().rev().take(LONGEST + 1).position(|byte| byte == b'.')?;
    let extension = end - length..end;
    SKIPPED_EXTENSIONS.binary_search(&&*url[extension.clone()].to_ascii_lowercase()).ok()?;
    Some(extension)
}

/// Whether a URL that ends in a skipped extension is more likely a page than a file.
pub(super) fn may_name_a_page(url: &str, found: Found) -> bool {
    let url = url.to_ascii_lowercase();
    let path = url.splitn(4, '/').nth(3).unwrap_or_default();
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (stem, extension) = name.rsplit_once('.').unwrap_or_default();
    // A wiki's page about a file, such as `/wiki/File:Tea.jpg`.
    if stem.starts_with("file:") || folders.ends_with("wiki") && stem.contains(':') {
        return true;
    }
    // As in `jquery.min.js` and `chart-4.4.js`.
    let is_asset = stem.is_empty()
        || stem.contains('.')
        || folders.split('/').chain([stem]).any(|part| ASSET_NAMES.contains(&part));
    // Sitemaps list documents and images, but no scripts or styles.
    NAME_ENDINGS.contains(&extension) && (found == Found::InSitemap || !is_asset)
}
