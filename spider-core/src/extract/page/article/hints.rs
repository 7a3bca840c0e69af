//! What an element's name and attributes say of its part in a page.

use typed_spider_select::walk::Element;

/// From the weakest claim to the strongest, which wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hint {
    None,
    /// Often around boilerplate, but also around parts of articles.
    Doubtful,
    /// Named as the text of an article.
    Body,
    /// Its text is no part of the article, but its image is.
    Caption,
    /// Not the article, unless it holds most of the page's prose.
    Boilerplate,
    /// Prose that is not the article however long it is, such as comments.
    Foreign,
    /// Not text to read at all, even in the middle of a sentence.
    Control,
}

pub(super) fn of(element: Element, block: &str) -> Hint {
    let by_name = match element.name() {
        "html" | "body" | "main" => return Hint::None,
        // A heading may be the button that unfolds its section.
        "button" if is_heading(block) => return Hint::None,
        "head" | "button" | "select" | "textarea" | "svg" | "object" => return Hint::Control,
        "nav" | "footer" | "dialog" => Hint::Foreign,
        "aside" | "header" | "form" | "menu" | "label" | "search" => Hint::Boilerplate,
        "figcaption" => return Hint::Caption,
        _ => Hint::None,
    };
    let by_role = match element.attr("role") {
        Some("complementary" | "banner" | "menu" | "search") => Hint::Boilerplate,
        Some("navigation" | "contentinfo" | "dialog" | "alertdialog") => Hint::Foreign,
        Some("tooltip") => Hint::Control,
        _ => Hint::None,
    };
    let by_property = match element.attr("itemprop") {
        Some("articleBody" | "reviewBody") => return Hint::Body,
        Some("comment") => Hint::Foreign,
        Some("author" | "datePublished" | "dateModified") => Hint::Boilerplate,
        Some("caption") => Hint::Caption,
        _ => Hint::None,
    };
    // The id of a heading, or of its section, is made from the heading's own words.
    let is_slug = |id: &str| is_heading(element.name()) || words(id).nth(3).is_some();
    let id = element.attr("id").filter(|id| !is_slug(id));
    let names = [element.attr("class"), id].into_iter().flatten();
    let by_names = names.flat_map(str::split_ascii_whitespace).map(of_class);
    let mut is_body = false;
    let by_names = by_names.inspect(|&hint| is_body |= hint == Hint::Body);
    let hint = by_names.fold(by_name.max(by_role).max(by_property), Hint::max);
    // As in `class="entry-content comments-open"`.
    if is_body && hint == Hint::Foreign { Hint::Boilerplate } else { hint }
}

pub(super) fn is_heading(name: &str) -> bool {
    matches!(name, "h1" | "h2" | "h3" | "h4" | "h5" | "h6")
}

fn of_class(class: &str) -> Hint {
    const MOST_WORDS: usize = 8;
    // A utility class, such as `print:hidden`, holds only under its condition.
    if class.contains([':', '[']) {
        return Hint::None;
    }
    let mut hint = Hint::None;
    let mut buffer = [0; 16];
    let mut is_of_article = false;
    let mut is_field = false;
    let mut is_social = false;
    let mut is_for_screen_readers = false;
    for (place, word) in words(class).take(MOST_WORDS).enumerate() {
        let Some(lower) = buffer.get_mut(..word.len()) else { continue };
        lower.copy_from_slice(word);
        lower.make_ascii_lowercase();
        let own = match &*lower {
            // These describe the element or its subject: `has-sidebar`, `tag-social-media`.
            b"has" | b"with" | b"no" | b"not" | b"without" | b"is" => break,
            b"tag" | b"category" | b"topic" if place == 0 && word.len() < class.len() => break,
            // A quoted post, unlike the buttons that `social` names otherwise.
            b"embed" if is_social => return Hint::None,
            b"social" => {
                is_social = true;
                Hint::Boilerplate
            }
            b"article" | b"entry" | b"post" | b"story" | b"blog" | b"news" | b"rich" => {
                is_of_article = true;
                Hint::None
            }
            // Drupal's `field-name-body`.
            b"field" => {
                is_field = true;
                Hint::None
            }
            b"body" if is_field => Hint::Body,
            b"body" | b"content" | b"text" if is_of_article => Hint::Body,
            b"sr" | b"screen" | b"visually" | b"screenreader" => {
                is_for_screen_readers = true;
                Hint::None
            }
            b"only" | b"reader" | b"hidden" if is_for_screen_readers => Hint::Control,
            word => of_word(word),
        };
        hint = hint.max(own);
    }
    hint
}

#[rustfmt::skip]
fn of_word(word: &[u8]) -> Hint {
    match word {
        b"articlebody" | b"articletext" | b"postbody" | b"storybody" | b"storytext" | b"bodytext"
        | b"postcontent" | b"entrytext" => Hint::Body,
        b"comment" | b"comments" | b"commentlist" | b"disqus" | b"respond" | b"replies" | b"cookie"
        | b"cookies" | b"consent" | b"gdpr" | b"onetrust" | b"footer" => Hint::Foreign,
        b"visuallyhidden" | b"editsection" => Hint::Control,
        b"ad" | b"ads" | b"adv" | b"advert" | b"advertisement" | b"advertising" | b"adsense" | b"dfp"
        | b"sponsor" | b"sponsored" | b"promo" | b"promotion" | b"outbrain" | b"taboola"
        | b"nav" | b"navbar" | b"navigation" | b"menu" | b"breadcrumb" | b"breadcrumbs" | b"pagination"
        | b"pager" | b"toc" | b"toolbar" | b"masthead" | b"sidebar" | b"aside"
        | b"share" | b"shares" | b"sharing" | b"sharedaddy" | b"sharebar" | b"follow"
        | b"related" | b"relatedposts" | b"recommended" | b"recommendations" | b"recirc" | b"popular"
        | b"trending" | b"latest" | b"recent" | b"readmore" | b"prev" | b"previous"
        | b"newsletter" | b"subscribe" | b"subscription" | b"signup" | b"login" | b"optin" | b"cta"
        | b"donate" | b"modal" | b"popup"
        | b"author" | b"authors" | b"byline" | b"bio" | b"meta" | b"metadata" | b"timestamp"
        | b"tags" | b"categories" | b"copyright" | b"disclaimer" | b"disclosure"
        | b"nocontent" | b"noprint" => Hint::Boilerplate,
        b"caption" | b"credit" | b"credits" => Hint::Caption,
        b"widget" | b"banner" | b"teaser" | b"gallery" | b"slideshow" | b"carousel" | b"slider"
        | b"video" | b"player" | b"date" | b"button" | b"btn" | b"more" | b"next" | b"hidden"
        | b"rating" | b"print" | b"form" => Hint::Doubtful,
        _ => Hint::None,
    }
}

/// The runs of letters, which also part where a capital follows a small letter.
fn words(class: &str) -> impl Iterator<Item = &[u8]> {
    let is_one_word = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic()
            && b.is_ascii_alphabetic()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    class.as_bytes().chunk_by(is_one_word).filter(|word| word[0].is_ascii_alphabetic())
}
