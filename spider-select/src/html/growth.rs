//! Parsing takes steps in proportion to the page, whatever it repeats.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::Document;

thread_local! {
    /// Tokens read, elements made, and open or formatting elements looked at, over all passes.
    pub(super) static STEPS: Cell<usize> = const { Cell::new(0) };
}

/// Past the limit on nesting, up to which steps do grow with the square of the depth.
const FEW: usize = 600;

/// What a pass may spend on each byte before it gives way to the next.
const STEPS_OF_A_LOST_PASS: usize = 128;

/// `#` stands for the number of the repeat.
const PIECES: &str = "<template> </template> <object> </object> <marquee> <table> </table> <tr> \
    <td> </td> <caption> <col> <a> </a> <b> </b> <b/id=#> <i> <nobr> <p> </p> <li> </li> <div> \
    </div> <form> </form> <select> <option> <button> <svg> </svg> <desc> </body> <body/a#> \
    <frameset> <x-#> </x-#> <input> <!--c--> x x \0 <b>x</b> <td><object></td> \
    <template><p>x</p></template> <object>x</object> \
    <table><td><b><i><u><s><object><object></table>";

/// The page's length, and the steps that it takes.
fn parse(start: &str, fragments: &[String], repeats: usize) -> (usize, usize) {
    let mut markup = String::from(start);
    for fragment in fragments {
        markup.extend((0..repeats).map(|number| fragment.replace('#', &number.to_string())));
    }
    let page = Document::new(Some("text/html"), markup);
    STEPS.set(0);
    page.is_flattened();
    (page.text().len(), STEPS.get())
}

fn assert_linear(start: &str, fragments: &[String]) {
    let (_, few) = parse(start, fragments, FEW);
    let (length, many) = parse(start, fragments, 10 * FEW);
    assert!(
        few > 0 && many <= 20 * few + STEPS_OF_A_LOST_PASS * length,
        "{start:?} and {fragments:?} took {few} steps, and {many} at ten times the length"
    );
}

fn fragment() -> impl Strategy<Value = String> {
    let pieces = select(PIECES.split_whitespace().collect::<Vec<_>>());
    prop::collection::vec(pieces, 1..5).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("PROPTEST_CASES").map_or(24, |count| count.parse().unwrap()),
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    })]

    #[test]
    fn generated_fragments(start in fragment(), fragments in prop::collection::vec(fragment(), 1..3)) {
        assert_linear(&start, &fragments);
    }
}

#[test]
fn fragments_that_leave_markers_or_reopen_formatting() {
    for fragment in [
        "<li><template><p>x</p></template></li>",
        "<object><b>x</b></object>",
        "<table><td><b><i><u><object></table>",
        "<table><td><b><i><u><s><object><object></table><a></a><a></a><a></a><a></a>",
        "<template><b><td></template><p>x",
        "<p><b id=#>x",
    ] {
        assert_linear("", &[fragment.into()]);
    }
}
