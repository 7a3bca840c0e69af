use std::io::Write;
use std::path::Path;

use flate2::{Compression, write::GzEncoder};

use super::digest::Digest;
use super::{Draft, Keep, Reader, Series, files_in};
use crate::extract::Fingerprint;

/// The same numbers on every run.
struct Dice(Fingerprint);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.and("again");
        (self.0.0 % limit as u128) as usize
    }

    /// Some hold what a member or a record starts with.
    fn payload(&mut self) -> Vec<u8> {
        let pieces: [&[u8]; 5] =
            [b"tea ", b"\r\n\r\n", b"\x05\0\0\0\x1f\x8b\x08\0", b"WARC/1.", b"\xff"];
        let most = [1, 30, 300, 3000][self.below(4)];
        let payload: Vec<_> =
            (0..self.below(most)).flat_map(|_| pieces[self.below(5)]).copied().collect();
        if self.below(40) == 0 { payload.repeat(100) } else { payload }
    }
}

fn member(payload: &[u8], is_stored: bool) -> Vec<u8> {
    let mut member = Vec::new();
    Draft::new("resource", jiff::Timestamp::UNIX_EPOCH)
        .field("WARC-Target-URI", "https://shop.example/")
        .payload(payload.to_vec().into(), is_stored)
        .encode(&mut member)
        .unwrap();
    // A random id would give each run other cases.
    let mut plain = inflated(&member);
    let id = memchr::memmem::find(&plain, b"uuid:").unwrap() + 5;
    plain[id..id + 36].fill(b'0');
    gzip_at(if is_stored { Compression::none() } else { Compression::fast() }, &plain)
}

fn inflated(member: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(member), &mut plain).unwrap();
    plain
}

fn gzip(plain: &[u8]) -> Vec<u8> {
    gzip_at(Compression::fast(), plain)
}

fn gzip_at(level: Compression, plain: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), level);
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

/// The blocks, and the offsets of the damage.
fn read(path: &Path) -> (Vec<Vec<u8>>, Vec<u64>) {
    let mut found = (Vec::new(), Vec::new());
    for record in Reader::all(path, 0, |_| Keep::InMemory).take(1000) {
        match record {
            Ok(record) if record.head.is_at_offset => {
                let again = Reader::read_at(path, record.head.offset, |_| Keep::InMemory);
                assert!(again.is_ok_and(|again| again.start == record.start));
                found.0.push(record.start.into());
            }
            Ok(record) => found.0.push(record.start.into()),
            Err(damage) => found.1.push(damage.offset),
        }
    }
    found
}

#[test]
fn damage_is_reported_at_its_record_and_loses_no_other() {
    let dice = &mut Dice(Fingerprint::of_bytes(b"damage"));
    let folder = tempfile::tempdir().unwrap();
    for case in 0..200 {
        let is_gzip = case % 2 == 0;
        let path = folder.path().join(if is_gzip { "a.warc.gz" } else { "a.warc" });
        let mut payloads: Vec<_> = (0..=dice.below(6)).map(|_| dice.payload()).collect();
        let members = payloads.iter().map(|payload| member(payload, dice.below(2) == 0));
        let mut records: Vec<_> =
            members.map(|one| if is_gzip { one } else { inflated(&one) }).collect();
        std::fs::write(&path, records.concat()).unwrap();
        assert!(read(&path) == (payloads.clone(), vec![]), "case {case}");

        let hit = dice.below(records.len());
        let offset = records[..hit].concat().len() as u64;
        let record = &mut records[hit];
        let at = dice.below(record.len() - 5) + 1;
        match dice.below(3) {
            0 => record.truncate(at),
            1 => record[at - 1] ^= 1 << dice.below(8),
            _ => record.insert(at, b'x'),
        }
        std::fs::write(&path, records.concat()).unwrap();
        let (blocks, damage) = read(&path);
        // No checksum covers a member's time, or the fields of a plain record.
        if damage.is_empty() {
            assert!(blocks == payloads, "case {case}");
        } else {
            // A record whose digest is right is given, though the end of its member is damaged.
            if blocks.len() < payloads.len() {
                payloads.remove(hit);
            }
            assert!(blocks == payloads, "case {case}");
            assert_eq!(damage, [offset], "case {case}");
        }
    }
}

#[test]
fn members_need_not_end_where_records_do_and_no_bytes_cause_a_panic() {
    let dice = &mut Dice(Fingerprint::of_bytes(b"members"));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.warc.gz");
    for case in 0..200 {
        let payloads: Vec<_> = (0..=dice.below(6)).map(|_| dice.payload()).collect();
        let mut plain: Vec<_> =
            payloads.iter().flat_map(|one| inflated(&member(one, true))).collect();
        let step = [usize::MAX, 700 + dice.below(9000)][case % 2];
        let pack = |plain: &[u8]| plain.chunks(step).flat_map(gzip).collect::<Vec<_>>();
        std::fs::write(&path, pack(&plain)).unwrap();
        assert!(read(&path) == (payloads.clone(), vec![]), "case {case}");

        for _ in 0..=dice.below(5) {
            let at = dice.below(plain.len());
            plain[at] = b"\r\n:9 W\xff"[dice.below(7)];
        }
        let mut packed = pack(&plain);
        packed.truncate(packed.len() - dice.below(2) * dice.below(packed.len()));
        std::fs::write(&path, packed).unwrap();
        let (blocks, damage) = read(&path);
        assert!(blocks.len() <= payloads.len() && damage.len() < 20, "case {case}");
    }
}

#[test]
fn a_member_has_its_payload_and_both_digests_at_any_length() {
    let sha1 = |bytes: &[u8]| {
        let mut digest = Digest::sha1();
        digest.update(bytes);
        digest.labelled()
    };
    let dice = &mut Dice(Fingerprint::of_bytes(b"lengths"));
    for len in (0..300).chain([65_534, 65_535, 65_536, 131_070, 200_000]) {
        let head = vec![b'h'; dice.below(300)];
        let payload: Vec<_> = (0..len).map(|at| (at % 251) as u8).collect();
        let block = [&head[..], &payload].concat();
        let mut member = Vec::new();
        let draft = Draft::new("resource", jiff::Timestamp::UNIX_EPOCH).head(head);
        draft.payload(payload.clone().into(), true).encode(&mut member).unwrap();
        let fields = format!(
            "WARC-Payload-Digest: {}\r\nWARC-Block-Digest: {}\r\nContent-Length: {}\r\n\r\n",
            sha1(&payload),
            sha1(&block),
            block.len()
        );
        let end = [fields.as_bytes(), &block, b"\r\n\r\n"].concat();
        assert!(inflated(&member).ends_with(&end), "{len} bytes");
    }
}

#[test]
fn a_jobs_next_process_cuts_off_a_torn_end() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.warc.gz");
    let record = member(b"tea", true);
    let open = |job| Series::open(&path, u64::MAX, "shop", job, false);
    for torn in 0..record.len() {
        let mut series = open(Some("mine")).unwrap();
        series.add(&record, &[record.len()]).unwrap();
        series.add(&record[..torn], &[torn]).unwrap();
    }
    open(Some("mine")).unwrap().close().unwrap();
    let (blocks, damage) = read(&path);
    assert_eq!((blocks.len(), damage), (1 + record.len(), vec![]));
    assert_eq!(
        files_in(&[folder.path().into()]).unwrap().len(),
        folder.path().read_dir().unwrap().count()
    );
    assert!(open(Some("another")).is_err() && open(None).is_err());
}
