//! The rules of one robots.txt, for one crawler (RFC 9309).

#![allow(missing_docs, reason = "public only for `__private`")]

use std::time::Duration;

use robotxt::Robots;
use url::Url;

pub struct RobotsTxt {
    rules: Robots,
    pub(crate) crawl_delay: Option<Duration>,
}

impl RobotsTxt {
    /// The first word of `user_agent` that has a group of its own picks the rules.
    pub fn parse(text: &[u8], user_agent: &str) -> Self {
        let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        // Half of a rule would forbid more than the whole.
        let text = match text.split_at_checked(robotxt::BYTE_LIMIT) {
            Some((head, [_, ..])) => &head[..head.iter().rposition(is_line_end).unwrap_or(0)],
            _ => text,
        };
        // The library ends a run of User-agent lines at a Crawl-delay. The RFC says that such
        // lines must not change the groups, so the rules are read without them.
        let lines = text.split_inclusive(is_line_end);
        let is_delay = |line: &&[u8]| {
            line.trim_ascii_start().get(..5).is_some_and(|key| key.eq_ignore_ascii_case(b"crawl"))
        };
        let without_delays: Vec<u8> =
            lines.filter(|line| !is_delay(line)).flatten().copied().collect();

        let words =
            user_agent.split(|c: char| !(c.is_ascii_alphanumeric() || c == '-' || c == '_'));
        let mut tokens = words.filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic()));
        let own = tokens.find_map(|token| {
            Some(Robots::parse(text, token)).filter(|own| own.user_agent() != "*")
        });
        let with_delays = own.unwrap_or_else(|| Robots::parse(text, "*"));
        Self {
            rules: Robots::parse(&without_delays, with_delays.user_agent()),
            crawl_delay: with_delays.crawl_delay(),
        }
    }

    pub fn allows(&self, url: &Url) -> bool {
        self.rules.is_url_allowed(url)
    }
}
