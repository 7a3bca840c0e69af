//! An item as the bytes of a row. Every item of both runs is packed, so this only copies.

use crate::crawl::base::{CrawlError, CrawlResult, Record};
use crate::crawl::store::Logged;

pub(super) fn pack(Logged { record, page, key }: &Logged, bytes: &mut Vec<u8>) {
    let mut put = |part: Option<&[u8]>| {
        bytes.push(part.is_some().into());
        part.inspect(|part| put_sized(part, bytes));
    };
    put(page.map(u64::to_le_bytes).as_ref().map(|page| &page[..]));
    put(key.map(u128::to_le_bytes).as_ref().map(|key| &key[..]));
    put(Some(record.kind.as_bytes()));
    put(Some(record.json.as_bytes()));
    put(record.row.as_deref().map(str::as_bytes));
}

pub(super) fn unpack(mut bytes: &[u8]) -> CrawlResult<Logged> {
    let mut take = || match bytes.split_off_first()? {
        0 => Some(None),
        _ => take_sized(&mut bytes).map(Some),
    };
    let text = |part: &[u8]| String::from_utf8_lossy(part).into_owned();
    let mut read = || {
        let page = take()?.and_then(|part| part.try_into().ok()).map(u64::from_le_bytes);
        let key = take()?.and_then(|part| part.try_into().ok()).map(u128::from_le_bytes);
        let kind = text(take()??).into();
        let json = text(take()??);
        Some(Logged { record: Record { kind, json, row: take()?.map(text) }, page, key })
    };
    read().ok_or_else(|| cannot_sort("it is damaged"))
}

/// Its length comes first, in seven bits a byte.
pub(super) fn put_sized(part: &[u8], bytes: &mut Vec<u8>) {
    let mut length = part.len();
    while length >= 0x80 {
        bytes.push(length as u8 | 0x80);
        length >>= 7;
    }
    bytes.push(length as u8);
    bytes.extend_from_slice(part);
}

pub(super) fn take_sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let mut length = 0;
    for shift in (0..usize::BITS).step_by(7) {
        let byte = *bytes.split_off_first()?;
        length |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return bytes.split_off(..length);
        }
    }
    None
}

pub(super) fn cannot_sort(error: impl std::fmt::Display) -> CrawlError {
    CrawlError::failed(format!(
        "cannot compare the runs in a temporary file: {error}; set TMPDIR, and run the same command"
    ))
}
