//! Values that are made once for each name, and lent for as long as their owner lives.

use std::sync::OnceLock;

/// A list that only grows. It is short, since the names are those in a spider's code.
pub(super) struct Memo<T>(OnceLock<Box<Entry<T>>>);

struct Entry<T> {
    name: Box<str>,
    value: OnceLock<T>,
    next: Memo<T>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> Memo<T> {
    pub fn get(&self, name: &str, make: impl FnOnce() -> T) -> &T {
        let mut rest = self;
        loop {
            let entry = rest.0.get_or_init(|| {
                Box::new(Entry { name: name.into(), value: OnceLock::new(), next: Self::default() })
            });
            if *entry.name == *name {
                return entry.value.get_or_init(make);
            }
            rest = &entry.next;
        }
    }
}

/// A callback may ask for as many names as a page has, so the list is not dropped by recursion.
impl<T> Drop for Memo<T> {
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut entry) = next {
            next = entry.next.0.take();
        }
    }
}
