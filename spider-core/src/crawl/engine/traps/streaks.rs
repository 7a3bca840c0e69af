//! How many pages in a row each shape has taken without an item, for the shapes with the most.

use std::cmp::Reverse;

use foldhash::HashMap;

const MOST_COUNTED: usize = 4096;

/// A streak starts anew when its shape proves fruitful, since its pages so far may be why.
#[derive(Default)]
pub(super) struct Streaks(HashMap<u64, Streak>);

struct Streak {
    pages: u64,
    is_fruitful: bool,
}

impl Streaks {
    /// Gives the streak's length with this page.
    pub fn add(&mut self, shape: u64, is_fruitful: bool) -> u64 {
        if self.0.len() >= MOST_COUNTED {
            self.forget_the_shorter_half();
        }
        let pages = self.pages(shape, is_fruitful) + 1;
        self.0.insert(shape, Streak { pages, is_fruitful });
        pages
    }

    pub fn end(&mut self, shape: u64) {
        self.0.remove(&shape);
    }

    pub fn pages(&self, shape: u64, is_fruitful: bool) -> u64 {
        let streak = self.0.get(&shape).filter(|streak| streak.is_fruitful == is_fruitful);
        streak.map_or(0, |streak| streak.pages)
    }

    fn forget_the_shorter_half(&mut self) {
        let mut lengths: Vec<_> = self.0.values().map(|streak| Reverse(streak.pages)).collect();
        let (_, &mut Reverse(median), _) = lengths.select_nth_unstable(MOST_COUNTED / 2);
        self.0.retain(|_, streak| streak.pages > median);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_streak_outlasts_any_number_of_short_ones() {
        let mut streaks = Streaks::default();
        for page in 1..=50_000 {
            streaks.add(page, false);
            if page % 100 == 0 {
                streaks.add(0, false);
            }
        }
        assert_eq!(streaks.pages(0, false), 500);
        assert!(streaks.0.len() <= MOST_COUNTED);
    }
}
