//! Whether a difference between counts is more than chance. Each test is exact and one-sided.

/// A difference counts if a sound run would show it less often than this.
const RARELY: f64 = 0.001;
/// On a bad but sound day, each page or item is taken to be lost with this probability.
const BAD_DAY: f64 = 0.15;

/// So many out of so many.
#[derive(Clone, Copy, Default)]
pub(super) struct Share {
    pub part: u64,
    pub whole: u64,
}

impl Share {
    pub fn new(part: u64, whole: u64) -> Self {
        Self { part: part.min(whole), whole }
    }

    pub fn rate(self) -> f64 {
        self.part as f64 / self.whole.max(1) as f64
    }

    /// Whether a bad day does not explain the loss of this share.
    pub fn is_past_a_bad_day(self) -> bool {
        is_rarely_reached(self, BAD_DAY)
    }

    /// Fisher's test that this share is of a lower rate than `other`.
    pub fn is_surely_below(self, other: Self) -> bool {
        let parts = self.part + other.part;
        let all = ln_choose(self.whole + other.whole, parts);
        let outcomes = (parts.saturating_sub(other.whole)..=self.part).rev();
        let ln_chance =
            |own| ln_choose(self.whole, own) + ln_choose(other.whole, parts - own) - all;
        self.rate() < other.rate() && is_rare(outcomes.map(ln_chance))
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {}", self.part, self.whole)
    }
}

/// Whether two counts of independent arrivals, such as each day's news, are of different rates.
pub(super) fn is_lower_rate(then: u64, now: u64) -> bool {
    is_rarely_reached(Share::new(then, then + now), 0.5)
}

/// The binomial test.
fn is_rarely_reached(share: Share, chance: f64) -> bool {
    let Share { part, whole } = share;
    let ln_chance = |hits: u64| {
        ln_choose(whole, hits)
            + hits as f64 * chance.ln()
            + (whole - hits) as f64 * (1.0 - chance).ln()
    };
    share.rate() > chance && is_rare((part..=whole).map(ln_chance))
}

/// Adds up a tail, given the logarithms of its terms from the largest on.
fn is_rare(ln_terms: impl Iterator<Item = f64>) -> bool {
    ln_terms.map(f64::exp).take_while(|&term| term > RARELY * 1e-9).sum::<f64>() < RARELY
}

fn ln_choose(n: u64, k: u64) -> f64 {
    ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k)
}

/// From 16 on, Stirling's series is right to six places.
fn ln_factorial(n: u64) -> f64 {
    if n < 16 {
        return ((1..=n).product::<u64>() as f64).ln();
    }
    let n = n as f64;
    n * n.ln() - n + (std::f64::consts::TAU * n).ln() / 2.0 + 1.0 / (12.0 * n)
}
