//! Rows whose fields look far. Work that was quadratic would not end in a test's time.

use typed_spider::prelude::*;

use crate::support::page;

#[test]
fn fields_that_look_beyond_their_row_stay_linear() {
    #[derive(Item)]
    #[item(each = css("li"))]
    struct Row {
        #[xpath("preceding::h1[1]")]
        section: String,
        #[xpath("following-sibling::li")]
        next: Option<usize>,
        #[css("li, p", absolute, re = r"(\d+) in all")]
        total: usize,
        #[css("h1", absolute)]
        sections: Vec<String>,
        #[css("ul", absolute, exists)]
        has_list: bool,
        #[css("ol", absolute, exists)]
        is_numbered: bool,
    }
    const HALF: usize = 10_000;
    let rows: String = (0..HALF).map(|n| format!("<li>{n}")).collect();
    let html = format!("<h1>A</h1><ul>{rows}</ul><h1>B</h1><ul>{rows}</ul><p>20000 in all");
    let rows = Row::extract_all(&page(&html));
    assert_eq!(rows.len(), 2 * HALF);
    for (n, row) in rows.into_iter().map(Result::unwrap).enumerate() {
        assert_eq!(row.section, ["A", "B"][n / HALF]);
        assert_eq!(row.next, Some(n % HALF + 1).filter(|&next| next < HALF));
        assert_eq!(row.sections, ["A", "B"]);
        assert_eq!((row.total, row.has_list, row.is_numbered), (2 * HALF, true, false));
    }
}
