//! Keeps the cookies that a page's scripts can see in step with the crawl's jar.

use std::sync::Mutex;

use chromiumoxide::Page as Tab;
use chromiumoxide::cdp::browser_protocol::network::{Cookie, GetCookiesParams, SetCookieParams};
use foldhash::HashMap;
use http::HeaderValue;
use http::header::SET_COOKIE;
use url::Url;

use super::Trouble;
use crate::fetch::cookies::Jar;
use crate::sync::lock;

pub(super) struct Cookies<'a> {
    jar: &'a Jar,
    tab: &'a Tab,
    /// By domain, path and name: the value that both last had. Any other was set by a script.
    agreed: Mutex<HashMap<[String; 3], String>>,
}

impl<'a> Cookies<'a> {
    pub fn new(jar: &'a Jar, tab: &'a Tab) -> Self {
        Self { jar, tab, agreed: Mutex::default() }
    }

    pub async fn give_to_tab(&self, url: &Url) {
        for cookie in self.jar.visible_to_scripts(url) {
            let is_host_only = matches!(cookie.domain, cookie_store::CookieDomain::HostOnly(_));
            let domain =
                format!("{}{}", if is_host_only { "" } else { "." }, String::from(&cookie.domain));
            let path = cookie.path.to_string();
            lock(&self.agreed).insert(
                [domain.clone(), path.clone(), cookie.name().into()],
                cookie.value().into(),
            );
            let set = SetCookieParams {
                url: Some(url.as_str().into()),
                domain: (!is_host_only).then_some(domain),
                path: Some(path),
                secure: cookie.secure(),
                ..SetCookieParams::new(cookie.name(), cookie.value())
            };
            // One that the browser will not take still goes with each request, from the jar.
            let _ = self.tab.execute(set).await;
        }
    }

    pub async fn take_from_tab(&self) -> Result<(), Trouble> {
        for cookie in self.tab.execute(GetCookiesParams::default()).await?.result.cookies {
            let Cookie { name, value, domain, path, secure, .. } = cookie;
            let key = [domain.clone(), path.clone(), name.clone()];
            if lock(&self.agreed).insert(key, value.clone()).as_ref() == Some(&value) {
                continue;
            }
            let shared =
                if domain.starts_with('.') { format!("; Domain={domain}") } else { String::new() };
            let line = format!(
                "{name}={value}; Path={path}{shared}{}",
                if secure { "; Secure" } else { "" }
            );
            let site = Url::parse(&format!("https://{}/", domain.trim_start_matches('.')));
            if let (Ok(site), Ok(line)) = (site, HeaderValue::try_from(line)) {
                self.jar.store_from(&site, &[(SET_COOKIE, line)].into_iter().collect(), false);
            }
        }
        Ok(())
    }
}
