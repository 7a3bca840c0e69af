//! Reads a doctype, which decides quirks mode. A page has one, so html5ever's tokenizer will do.

use std::cell::Cell;

use html5ever::tokenizer::{BufferQueue, Doctype, Token, TokenSink, TokenSinkResult, Tokenizer};

struct Catcher(Cell<Doctype>);

impl TokenSink for Catcher {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        if let Token::DoctypeToken(doctype) = token {
            self.0.set(doctype);
        }
        TokenSinkResult::Continue
    }
}

pub(super) fn parse(declaration: &str) -> Doctype {
    if declaration.eq_ignore_ascii_case("<!doctype html>") {
        return Doctype { name: Some("html".into()), ..Doctype::default() };
    }
    let tokenizer = Tokenizer::new(Catcher(Cell::default()), Default::default());
    let input = BufferQueue::default();
    input.push_back(declaration.into());
    let _ = tokenizer.feed(&input);
    tokenizer.end();
    tokenizer.sink.0.take()
}
