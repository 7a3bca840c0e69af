//! What each part of `--archive` costs for a page by itself. Level 0 stands for framing a body.
//!
//! `cargo bench --bench archive_cost -- FOLDER` reads the folder's .html files.

mod support;

use std::hint::black_box;
use std::io::Write;
use std::time::Instant;

use aws_lc_rs::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY as SHA1};
use libdeflater::{CompressionLvl, Compressor};

fn gzip(compressor: &mut Compressor, bytes: &[u8]) -> Vec<u8> {
    let mut packed = vec![0; compressor.gzip_compress_bound(bytes.len())];
    let len = compressor.gzip_compress(bytes, &mut packed).unwrap();
    packed.truncate(len);
    packed
}

/// By turns, as the payload's digest and the block's are made.
fn digest_twice(bytes: &[u8]) {
    let mut digests = [(); 2].map(|()| Context::new(&SHA1));
    for piece in bytes.chunks(128) {
        digests.iter_mut().for_each(|digest| digest.update(piece));
    }
    black_box(digests.map(Context::finish));
}

/// The fastest of five rounds, in µs a body.
fn time(bodies: &[Vec<u8>], mut work: impl FnMut(&[u8])) -> f64 {
    let round = |_| {
        let started = Instant::now();
        bodies.iter().for_each(|body| work(body));
        started.elapsed().as_secs_f64() * 1e6 / bodies.len() as f64
    };
    (0..5).map(round).fold(f64::MAX, f64::min)
}

fn main() {
    let plain: Vec<_> = support::pages().unwrap().into_iter().map(Vec::from).collect();
    let compressor = |level| Compressor::new(CompressionLvl::new(level).unwrap());
    let server = &mut compressor(4);
    let zipped: Vec<_> = plain.iter().map(|page| gzip(server, page)).collect();

    println!("{:16}{:>12}{:>10}{:>10}   µs a page", "bodies", "compression", "digests", "writing");
    for (name, bodies, level) in [("came gzipped", &zipped, 0), ("came plain", &plain, 1)] {
        let compressor = &mut compressor(level);
        let members: Vec<_> = bodies.iter().map(|body| gzip(compressor, body)).collect();
        let compression = time(bodies, |body| _ = black_box(gzip(compressor, body)));
        let digests = time(bodies, digest_twice);
        let mut file = tempfile::tempfile().unwrap();
        let writing = time(&members, |member| file.write_all(member).unwrap());
        println!("{name:16}{compression:12.0}{digests:10.0}{writing:10.0}");
    }
}
