//! A fixed-size sample of a field's distinct values: those with the lowest hashes, and their counts.
//!
//! Every run picks by the same hash, so the samples of two runs can be compared and added up.

use serde::{Deserialize, Serialize};

const SIZE: usize = 32;

/// In the order of the hashes. It is stored as one string, to keep `--stats` short.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub(super) struct Sketch(Vec<(u32, u64)>);

impl Sketch {
    pub fn add(&mut self, hash: u32, count: u64) {
        if hash > self.ceiling() {
            return;
        }
        match self.0.binary_search_by_key(&hash, |entry| entry.0) {
            Ok(at) => self.0[at].1 += count,
            Err(at) => {
                self.0.insert(at, (hash, count));
                self.0.truncate(SIZE);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|&(hash, count)| self.add(hash, count));
    }

    /// It has every value whose hash is at most this.
    fn ceiling(&self) -> u32 {
        self.0.get(SIZE - 1).map_or(u32::MAX, |entry| entry.0)
    }

    /// How many values differ. Past its size, this is an estimate that is good to a fifth.
    pub fn distinct(&self) -> u64 {
        match self.0.get(SIZE - 1) {
            Some(&(hash, _)) => ((SIZE as u64 - 1) << 32) / u64::from(hash.max(1)),
            None => self.0.len() as u64,
        }
    }

    /// The hash and the count of the commonest value in the sample.
    pub fn commonest(&self) -> (u32, u64) {
        self.0.iter().copied().max_by_key(|entry| entry.1).unwrap_or_default()
    }

    /// How many of its values `other` has too, and of how many that can be told.
    pub fn kept_in(&self, other: &Self) -> (usize, usize) {
        let known = self.0.iter().filter(|entry| entry.0 <= other.ceiling());
        let kept = known.clone().filter(|entry| other.0.iter().any(|its| its.0 == entry.0));
        (kept.count(), known.count())
    }
}

impl From<Sketch> for String {
    fn from(sketch: Sketch) -> Self {
        let entries = sketch.0.iter().map(|(hash, count)| format!("{hash:x}:{count}"));
        entries.collect::<Vec<_>>().join(" ")
    }
}

impl From<String> for Sketch {
    fn from(text: String) -> Self {
        let parse = |entry: &str| {
            let (hash, count) = entry.split_once(':')?;
            Some((u32::from_str_radix(hash, 16).ok()?, count.parse().ok()?))
        };
        let mut sketch = Self::default();
        text.split(' ').filter_map(parse).for_each(|(hash, count)| sketch.add(hash, count));
        sketch
    }
}
