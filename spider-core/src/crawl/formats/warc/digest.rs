//! Labelled digests, such as `sha1:3EF4…`.

use aws_lc_rs::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA512};

/// Two blocks of SHA-1.
const TURN: usize = 128;

#[derive(Clone)]
pub(super) struct Digest(Context);

impl Digest {
    /// The indexes of web archives all go by SHA-1.
    pub fn sha1() -> Self {
        Self(Context::new(&SHA1_FOR_LEGACY_USE_ONLY))
    }

    /// One that can check `labelled`, unless its algorithm or its encoding is unknown.
    pub fn like(labelled: &str) -> Option<Self> {
        let (name, value) = labelled.split_once(':')?;
        let algorithm = match &*name.to_ascii_lowercase().replace('-', "") {
            "sha1" => &SHA1_FOR_LEGACY_USE_ONLY,
            "sha256" => &SHA256,
            "sha512" => &SHA512,
            _ => return None,
        };
        let bytes = algorithm.output_len();
        let lengths = [2 * bytes, (8 * bytes).div_ceil(5)];
        lengths.contains(&value.trim_end_matches('=').len()).then(|| Self(Context::new(algorithm)))
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    /// Updates it and `other`, which has had `lead` more bytes, by turns. Each step of a digest waits
    /// for the one before, so the processor does two in little more than the time of one.
    pub fn update_with(&mut self, other: &mut Self, lead: usize, bytes: &[u8]) {
        // Each gets whole blocks, which it need not copy.
        let (odd, rest) = bytes.split_at((lead.next_multiple_of(TURN) - lead).min(bytes.len()));
        other.update(odd);
        let mut others = rest.chunks(TURN);
        for own in bytes.chunks(TURN) {
            self.update(own);
            other.update(others.next().unwrap_or_default());
        }
    }

    /// For one made by `sha1`.
    pub fn labelled(self) -> String {
        format!("sha1:{}", base32(self.0.finish().as_ref()))
    }

    /// Whether `labelled` has its value, in Base32 or in hex.
    pub fn matches(self, labelled: &str) -> bool {
        let value = labelled.rsplit(':').next().unwrap_or_default().trim_end_matches('=');
        let digest = self.0.finish();
        let hex = || digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        value.eq_ignore_ascii_case(&base32(digest.as_ref())) || value.eq_ignore_ascii_case(&hex())
    }
}

/// As in RFC 4648, without padding.
fn base32(bytes: &[u8]) -> String {
    let byte = |index| usize::from(bytes.get(index).copied().unwrap_or(0));
    let digit = |bit: usize| {
        let pair = byte(bit / 8) << 8 | byte(bit / 8 + 1);
        char::from(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[pair >> (11 - bit % 8) & 31])
    };
    (0..8 * bytes.len()).step_by(5).map(digit).collect()
}
