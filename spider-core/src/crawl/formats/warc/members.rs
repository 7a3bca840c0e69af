//! Inflates many gzip members at once.
//!
//! Nothing says where a member ends, so that is guessed from where the next seems to start. A guess
//! counts only if the member's checksum is the one before that place.

use std::ops::Range;
use std::sync::Mutex;

use flate2::{Decompress, FlushDecompress};

use crate::crawl::base::lock;
use crate::crawl::formats::decompress::{MEMBER_START, gunzip};

/// A larger member is inflated a piece at a time.
const MAX_MEMBER: usize = 4 << 20;
/// What each thread is given to inflate.
const SHARE: usize = 1 << 20;
/// A header and a trailer.
const MIN_LEN: usize = 18;

pub(super) struct Member {
    pub span: Range<usize>,
    pub plain: Vec<u8>,
    is_whole: bool,
}

/// The members that `data` starts with, as far as they are small and whole. `is_all` if the file
/// ends where it does.
pub(super) fn inflate(data: &[u8], is_all: bool, threads: usize) -> Vec<Member> {
    let mut members = guess(data, is_all, SHARE * threads);
    let helpers = threads.min(members.len() / 2).saturating_sub(1);
    let waiting = Mutex::new(members.iter_mut());
    let next = || lock(&waiting).next();
    let work = || {
        while let Some(member) = next() {
            let packed = &data[member.span.clone()];
            member.is_whole = gunzip(packed, &mut member.plain)
                && packed[packed.len() - 8..][..4]
                    == libdeflater::crc32(&member.plain).to_le_bytes();
        }
    };
    std::thread::scope(|scope| {
        // If a thread cannot be started, the others do its share.
        (0..helpers).for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, work));
        work();
    });
    members.truncate(members.iter().take_while(|member| member.is_whole).count());
    members
}

fn guess(data: &[u8], is_all: bool, most: usize) -> Vec<Member> {
    let mut members = Vec::new();
    let mut start = 0;
    let mut total = 0;
    for end in memchr::memmem::find_iter(data, MEMBER_START).chain(is_all.then_some(data.len())) {
        let Some(size) = data[start..end].last_chunk() else { continue };
        let size = u32::from_le_bytes(*size) as usize;
        // A gzipped body shows through its member, but what comes before it is too large for a size.
        if end - start < MIN_LEN || size >= 1 << 24 {
            continue;
        } else if size > MAX_MEMBER || total >= most {
            break;
        }
        members.push(Member { span: start..end, plain: vec![0; size], is_whole: false });
        total += size;
        start = end;
    }
    members
}

/// Where in `data` the first member starts that starts with a record.
pub(super) fn find_record(data: &[u8]) -> Option<usize> {
    memchr::memmem::find_iter(data, MEMBER_START).find(|&at| {
        let mut start = [0; 5];
        let _ = Decompress::new_gzip(15).decompress(&data[at..], &mut start, FlushDecompress::None);
        start == *b"WARC/"
    })
}
