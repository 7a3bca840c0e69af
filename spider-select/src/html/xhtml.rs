//! Rewrites XHTML as HTML, so that its tree and its selectors are those of any other page.

use super::elements::{is_void, raw_text_kind};
use super::scanner::{RawText, Scanner, Token};

/// Gives `<script/>` and its like their end tags, and turns CDATA into text.
pub(crate) fn to_html(source: &str) -> String {
    let mut scanner = Scanner::new(source.as_bytes());
    let mut html = String::with_capacity(source.len());
    let is_void = |name: &str| is_void(&name.to_ascii_lowercase());
    loop {
        let start = scanner.position();
        let Some(token) = scanner.next_token() else { return html };
        let written = &source[start..scanner.position()];
        match token {
            Token::StartTag { name, self_closing: true } if !is_void(&source[name.clone()]) => {
                html.extend([&written[..written.len() - "/>".len()], "></", &source[name], ">"]);
            }
            Token::StartTag { name, .. } => {
                html.push_str(written);
                let name = source[name].as_bytes();
                if let Some(kind) = raw_text_kind(name) {
                    push_raw_text(&source[scanner.raw_text(kind, name)], kind, &mut html);
                }
            }
            // HTML reads `</br>` as a second line break.
            Token::EndTag { name } if is_void(&source[name.clone()]) => {}
            Token::Cdata(token) => push_escaped(&source[scanner.cdata(token)], &mut html),
            _ => html.push_str(written),
        }
    }
}

fn push_raw_text(mut text: &str, kind: RawText, html: &mut String) {
    while let Some((before, rest)) = text.split_once("<![CDATA[") {
        let (inside, after) = rest.split_once("]]>").unwrap_or((rest, ""));
        html.push_str(before);
        if kind == RawText::Escapable {
            push_escaped(inside, html);
        } else {
            html.push_str(inside);
        }
        text = after;
    }
    html.push_str(text);
}

fn push_escaped(text: &str, html: &mut String) {
    html.push_str(&text.replace('&', "&amp;").replace('<', "&lt;"));
}
