//! Blocks, written inside the quotations and list items that hold them.

/// Each level adds to every line in it, so deeper ones are written at this level.
const MAX_DEPTH: usize = 12;

#[derive(Clone)]
struct Container {
    /// The number of its element.
    id: u32,
    /// For an item, the number of its list.
    list: Option<u32>,
    marker: String,
}

#[derive(Default)]
pub(super) struct Blocks {
    out: String,
    open: Vec<Container>,
    /// Those that held the last block.
    written: Vec<Container>,
    has_rule: bool,
}

impl Blocks {
    /// Enters a quotation, or an item of `list`, and says so unless that would be too deep.
    pub fn enter(&mut self, id: u32, list: Option<u32>, marker: String) -> bool {
        let has_room = self.open.len() < MAX_DEPTH;
        self.open.extend(has_room.then_some(Container { id, list, marker }));
        has_room
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }

    /// A rule is written only between blocks, and outside any container.
    pub fn rule(&mut self) {
        self.has_rule |= self.open.is_empty() && !self.out.is_empty();
    }

    pub fn write(&mut self, block: &str) {
        if block.is_empty() {
            return;
        }
        if std::mem::take(&mut self.has_rule) {
            self.out.push_str("\n\n---");
        }
        let shared = self.open.iter().zip(&self.written).take_while(|(a, b)| a.id == b.id).count();
        if !self.out.is_empty() && !self.is_tight(shared) {
            self.out.push('\n');
            self.out.push_str(indent(&self.open[..shared]).trim_end());
        }
        let markers: String = self.open[shared..].iter().map(|new| &*new.marker).collect();
        let first = indent(&self.open[..shared]) + &markers;
        let later = indent(&self.open);
        for (place, line) in block.split('\n').enumerate() {
            let prefix = if place == 0 { &first } else { &later };
            self.out.extend((!self.out.is_empty()).then_some('\n'));
            self.out.extend([if line.is_empty() { prefix.trim_end() } else { prefix }, line]);
        }
        self.written.clone_from(&self.open);
    }

    /// Whether the next block starts an item that needs no blank line before it.
    fn is_tight(&self, shared: usize) -> bool {
        let Some(item) = self.open.get(shared).filter(|new| new.list.is_some()) else {
            return false;
        };
        match self.written.get(shared) {
            Some(earlier) => earlier.list == item.list,
            None => {
                self.written.last().is_some_and(|outer| outer.list.is_some())
                    && matches!(&*item.marker, "- " | "1. ")
            }
        }
    }

    pub fn finish(self) -> String {
        self.out
    }
}

fn indent(containers: &[Container]) -> String {
    let of = |container: &Container| match container.list {
        Some(_) => " ".repeat(container.marker.len()),
        None => container.marker.clone(),
    };
    containers.iter().map(of).collect()
}
