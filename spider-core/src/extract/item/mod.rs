//! Items: what the derive implements, and the run-time half of what it generates.

pub(crate) mod by_hand;
mod cldr;
pub(crate) mod convert;
mod date;
pub(crate) mod error;
mod excerpt;
pub(crate) mod field;
pub(crate) mod from_page;
pub(crate) mod number;
mod options;
pub(crate) mod origin;
mod page_texts;
mod pairs;
mod placeholder;
pub(crate) mod query;
mod rows;
pub(crate) mod schema;
mod script;
pub(crate) mod source;
#[cfg(feature = "repair")]
pub mod survey;
pub(crate) mod text;
pub(crate) mod trace;

use typed_spider_select::Match;

use self::error::ExtractError;
use self::field::Fields;
use self::origin::Origin;
use self::schema::Schema;
use self::source::Written;
use super::page::Page;

/// A record that a spider yields. Implement it with `#[derive(Item)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an item",
    note = "put `#[derive(Item, Serialize)]` on it"
)]
pub trait Item: Sized {
    /// One for a struct, and one for each variant of an enum.
    #[doc(hidden)]
    fn schemas() -> Vec<Schema>;

    /// For an enum of several kinds of item: the name of this variant's schema.
    #[doc(hidden)]
    fn variant_name(&self) -> Option<&'static str> {
        None
    }

    /// For an enum: the index of this variant's schema, and its content as JSON.
    #[doc(hidden)]
    fn variant(&self) -> Option<(usize, serde_json::Result<String>)> {
        None
    }
}

/// An item that can be read from a page. `#[derive(Item)]` implements it, given selectors.
///
/// ```
/// use typed_spider::prelude::*;
///
/// #[derive(Item)]
/// #[item(each = css("li"))]
/// struct Tea {
///     #[css("b")]
///     name: String,
///     #[css("i")]
///     price: f64,
/// }
///
/// let html = "<li><b>Sencha</b><i>$4.50</i><li><b>Assam</b><i>sold out</i>";
/// let page = Page::new(Url::parse("https://shop.example/")?, None, html);
/// let teas = Tea::extract_all(&page);
/// assert_eq!(teas[0].as_ref().unwrap().price, 4.5);
/// assert!(teas[1].is_err());
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read from a page",
    note = "it needs `#[derive(Item)]`, and `#[css(..)]` or `#[xpath(..)]` on its fields"
)]
pub trait Extract: Item {
    /// Reads the item. With `#[item(each = ..)]`, reads the first row.
    ///
    /// # Errors
    /// With every field that is missing or does not convert.
    fn extract(page: &Page) -> Result<Self, ExtractError> {
        rows::read_first(page)
    }

    /// With `#[item(each = ..)]`, reads every row, each of which may fail alone. Otherwise the
    /// page has one item.
    fn extract_all(page: &Page) -> Vec<Result<Self, ExtractError>> {
        rows::read_all(page)
    }

    /// Reads the item as a row that starts at `found`, a match in `page`.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// #[derive(Item)]
    /// #[item(nested)]
    /// struct Tea {
    ///     #[css("b")]
    ///     name: String,
    /// }
    ///
    /// let page = Page::new(Url::parse("https://shop.example/")?, None, "<li id=1><b>Sencha</b>");
    /// for row in page.select(css!("li")) {
    ///     assert_eq!((row.attr("id"), &*Tea::extract_at(&page, &row)?.name), (Some("1"), "Sencha"));
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// With every field that is missing or does not convert.
    fn extract_at(page: &Page, found: &Match) -> Result<Self, ExtractError> {
        rows::read_at(page, found)
    }

    #[doc(hidden)]
    const NAME: &'static str;

    #[doc(hidden)]
    const EACH: Written = Written::NONE;

    #[doc(hidden)]
    const HAS_SAMPLES: bool = false;

    #[doc(hidden)]
    fn rows() -> Option<&'static Origin>;

    /// `None` if a field has failed, which `fields` has then been told.
    #[doc(hidden)]
    fn read(fields: &mut Fields) -> Option<Self>;
}
