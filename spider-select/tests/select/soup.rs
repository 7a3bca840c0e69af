//! Generated tag soup: the elements that the parser has rules for, in any order, and broken markup.

use proptest::prelude::*;
use proptest::sample::select;

const NAMES: &str = "a a a b b i nobr font FONT p p div div span li ul dd dt h1 h2 pre listing \
    textarea title script style xmp iframe noembed noframes noscript template table table tr td td th \
    tbody thead caption colgroup col select option optgroup form input button br hr img image html \
    head body frameset frame meta base svg math mi mtext annotation-xml foreignObject desc clipPath \
    object marquee ruby rt my-long-element My-Long-Element fb:like blockquote ol dl path rb g";

/// Every element that the standard's tree construction names, and some that it does not.
pub const ALL_NAMES: &str = "a address annotation-xml applet area article aside b base basefont \
    bgsound big blockquote body br button caption center code col colgroup datalist dd desc details \
    dialog dir div dl dt em embed fieldset figcaption figure font footer foreignObject form frame \
    frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe image img input isindex keygen \
    label legend li link listing main malignmark marquee math menu menuitem meta mglyph mi mn mo ms \
    mtext nav nobr noembed noframes noscript object ol optgroup option output p param path \
    plaintext pre rb rp rt rtc ruby s sarcasm script search section select selectedcontent small \
    source span strike strong style sub summary sup svg table tbody td template textarea tfoot th \
    thead title tr track tt u ul var wbr xmp";

const ATTRIBUTES: &[&str] = &[
    "",
    "",
    "",
    "",
    " id=1",
    " id=1",
    " ID='2' class=\"a b\"",
    " class=\"a b\" id=2",
    " type=hidden",
    " type=HID&#68;EN",
    " color=red",
    " encoding=text/html",
    " x=1 x=2 X=3",
    " viewBox='0 1'",
    " xlink:href=#a",
    " href=?a=1&copy=2&amp;b&lt",
    " title='&notit; &#x41;'",
    "/",
    " /",
    " a/b",
    " = =",
    " a = 'b'c",
    " a=b/",
    " \"=\"",
    " a=",
    " a=\"\"b=\"1\" c=\"a value so long that it ends past the window in which quotes are sought\"",
    " a-name-so-long-that-its-value-starts-near-the-window's-end=\"1\"",
    " a='\"' b\"=\"c\"",
    " data-a-long-name=\0",
    " a\0b",
    " v='a\r\nb'",
    " v=\"\r\n\"",
    "\rv=a\r",
    " class\x11=1 CLASS=\"a value that runs on well past a block or two &amp; ends\"",
];

const PIECES: &[&str] = &[
    "text",
    "two words",
    " ",
    "\n",
    "\n  lead",
    " trail ",
    "\r\n",
    "\r",
    "\r\n\r\n",
    "a text that runs on well past a block or two",
    "\t\x0c",
    "é中",
    "\u{feff}",
    "&amp;",
    "&amp",
    "&notit;",
    "&notin;",
    "&#32;",
    "&#10;",
    "&#13;",
    "&#x0;",
    "&#128",
    "&#xD800;",
    "&#99999999999;",
    "&#",
    "&#x;",
    "&",
    "&nGt;",
    "&bogus;",
    "<",
    "< ",
    "<3",
    "</",
    "</>",
    "</ x>",
    ">",
    "<!-- c -->",
    "<!-->",
    "<!--->",
    "<!--",
    "-->",
    "--!>",
    "-",
    "<!-- <!-- -->",
    "<!>",
    "<?pi?>",
    "<![CDATA[x<y]]>",
    "<![CDATA[",
    "]]>",
    "<!DOCTYPE html>",
    "<!doctype x PUBLIC '-//IETF//DTD HTML//'>",
    "<!--<script>",
    "</script ",
    "</SCRIPT>",
    "<a",
    "='",
    "\"",
];

pub fn soup() -> impl Strategy<Value = String> {
    prop::collection::vec(piece(), 0..40).prop_map(|pieces| pieces.concat())
}

fn piece() -> impl Strategy<Value = String> {
    let name = || select(NAMES.split_whitespace().collect::<Vec<_>>());
    prop_oneof![
        120 => (name(), select(ATTRIBUTES)).prop_map(|(name, rest)| format!("<{name}{rest}>")),
        60 => name().prop_map(|name| format!("</{name}>")),
        100 => select(PIECES).prop_map(String::from),
        4 => select(&["\0", "\0", "\n\0", "<plaintext>", "<x\0y>"][..]).prop_map(String::from),
    ]
}

/// Mostly well-nested markup, which the fast lane takes, with a piece of soup here and there.
pub fn nearly_tidy() -> impl Strategy<Value = String> {
    const TIDY: &str = "body a a b b b i span span div div p ul li dl dd h1 h2 td td tr tr tbody table table title head form select svg \
        foreignObject template pre noscript script object button x-y label img center option optgroup input hr textarea iframe caption colgroup ruby rt nobr path \
        desc fieldset";
    let leaf = prop_oneof![
        4 => select(&["text", " ", "\n", "<br>", "<!--c-->", "&amp;"][..]).prop_map(String::from),
        1 => piece(),
    ];
    let name = select(TIDY.split_whitespace().collect::<Vec<_>>());
    let tree = leaf.prop_recursive(7, 60, 3, move |inner| {
let inside = || prop::collection::vec(inner.clone(), 0..4).prop_map(|parts| parts.concat());
        prop_oneof![
            6 => (name.clone(), select(&["", " id=1"][..]), inside()).prop_map(|(name, rest, inside)| format!("<{name}{rest}>{inside}</{name}>")),
            1 => [inside(), inside()].prop_map(|[a, b]| format!("<table> <tbody><tr> <td>{a}</td>{b}</tr></tbody></table>")),
        ]
    });
    prop::collection::vec(tree, 1..5).prop_map(|trees| trees.concat())
}

/// Few elements in long runs, which is what the rules for misnested formatting need.
pub fn misnested() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "<a href=1>",
        "<a href=2>",
        "</a>",
        "<b>",
        "<b x=1 y=2>",
        "<b y=2 x=1>",
        "<b x=2>",
        "</b>",
        "<i>",
        "</i>",
        "<p>",
        "</p>",
        "<div>",
        "</div>",
        "<div><div><div><div><div><div><div><div><div>",
        "<table>",
        "<td>",
        "</table>",
        "x",
        " ",
    ];
    prop::collection::vec(select(PIECES), 0..50).prop_map(|pieces| pieces.concat())
}

/// Tags of a few related elements in any order, as on pages that leave out or misplace end tags.
pub fn loosely_closed() -> impl Strategy<Value = String> {
    const FAMILIES: &[&str] = &[
        "ul ol li li dl dd dt p div span form",
        "table table tbody thead tr tr td td th caption colgroup col p span form script",
        "table tr td b a object template div input",
        "table table tr td td td caption b font a p svg",
        "select select option option optgroup input hr button p span a table",
        "form form input img fieldset button template table td div p",
        "svg svg path path/ svg/ title desc foreignObject a style p font math mi",
        "math math math/ mrow mi mi/ mtext mglyph annotation-xml svg title a b p",
        "p p div h1 h2 span a b button noscript pre textarea br",
        "b b b b i font nobr a span p option",
        "ruby rb rt rp rtc p span li",
        "template template div p tr td col script form",
        "html head body body noscript meta link p svg template",
    ];
    select(FAMILIES).prop_flat_map(|family| {
        let name = || select(family.split(' ').collect::<Vec<_>>());
        let text = select(
            &["x", " ", "\n", "\r\n", "&lt;", "<!--c-->", "<![CDATA[\r]]>", "</>", "\n\0"][..],
        );
        let piece = prop_oneof![
            5 => name().prop_map(|name| format!("<{name}>")),
            3 => name().prop_map(|name| format!("</{name}>")),
            2 => text.prop_map(String::from),
        ];
        prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
    })
}
