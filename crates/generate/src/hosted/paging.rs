//! Reads a list to its end.

use std::collections::BTreeSet;

use headway_source::http::Response;
use url::Url;

use super::api::{Api, Wire};
use super::error::Kind;
use super::{MAX_ITEMS, Result};

/// What is asked for. A service may give fewer.
pub(super) const PAGE_SIZE: &str = "100";
const FULL_PAGE: usize = 100;
const MAX_PAGES: usize = 1000;
const MAX_READINGS: usize = 4;

/// What the headers of a page say about the rest of the list.
#[derive(Clone, Default)]
pub(super) struct Signposts {
    link: Option<String>,
    /// GitLab's.
    next_page: Option<String>,
    /// Gitea's.
    total: Option<usize>,
    /// Azure DevOps'.
    pub continuation: Option<String>,
}

impl Signposts {
    pub fn of(response: &Response) -> Self {
        let text = |name| response.header(name).filter(|text| !text.is_empty()).map(str::to_owned);
        Self {
            link: response.headers("link").find_map(next_link).map(str::to_owned),
            next_page: text("x-next-page"),
            total: response.header("x-total-count").and_then(|total| total.parse().ok()),
            continuation: text("x-ms-continuationtoken"),
        }
    }

    /// A 304 need not repeat the headers, but those that it has are the newer.
    pub fn or(self, stored: &Self) -> Self {
        Self {
            link: self.link.or_else(|| stored.link.clone()),
            next_page: self.next_page.or_else(|| stored.next_page.clone()),
            total: self.total.or(stored.total),
            continuation: self.continuation.or_else(|| stored.continuation.clone()),
        }
    }

    pub fn size(&self) -> usize {
        [&self.link, &self.next_page, &self.continuation].into_iter().flatten().map(String::len).sum()
    }
}

/// How far a list has been read, before the page at hand.
pub(super) struct Progress {
    pub pages: usize,
    pub items: usize,
}

pub(super) enum Next {
    End,
    Link(String),
    /// The same URL, with this in its query.
    Set(&'static str, String),
    /// There is more, but the page does not say where.
    Lost,
}

/// One service's form of a page.
pub(super) trait Page: Wire {
    type Item: Send;

    fn open(self, signposts: Signposts, before: &Progress) -> (Vec<Self::Item>, Next);
}

/// GitHub, GitLab and Gitea give a bare array, and the way on in headers.
impl<T: Wire> Page for Vec<T> {
    type Item = T;

    fn open(self, signposts: Signposts, before: &Progress) -> (Vec<T>, Next) {
        let next = match signposts {
            Signposts { link: Some(link), .. } => Next::Link(link),
            Signposts { next_page: Some(page), .. } => Next::Set("page", page),
            Signposts { total: Some(total), .. } if !self.is_empty() && before.items + self.len() < total => {
                Next::Set("page", (before.pages + 2).to_string())
            }
            _ => Next::End,
        };
        (self, next)
    }
}

struct Reading<T> {
    items: Vec<T>,
    keys: BTreeSet<String>,
    pages: usize,
}

impl Api<'_> {
    /// Every item, once. `key` tells items apart.
    ///
    /// When an item goes between two pages, the rest move up, and one of them is on neither page. So a list of
    /// several pages is read until a reading lacks nothing that the one before it had.
    pub async fn list<P: Page>(&self, url: Url, key: fn(&P::Item) -> String) -> Result<Vec<P::Item>> {
        let mut earlier: Option<BTreeSet<String>> = None;
        for _ in 0..MAX_READINGS {
            let Reading { items, keys, pages } = self.read_through::<P>(&url, key).await?;
            if pages == 1 || earlier.is_some_and(|earlier| earlier.is_subset(&keys)) {
                return Ok(items);
            }
            earlier = Some(keys);
        }
        Err(self.failure(&url, "the list kept changing while it was read"))
    }

    async fn read_through<P: Page>(&self, first: &Url, key: fn(&P::Item) -> String) -> Result<Reading<P::Item>> {
        let (mut url, mut before) = (first.clone(), Progress { pages: 0, items: 0 });
        let (mut all, mut keys) = (Vec::new(), BTreeSet::new());
        while before.pages < MAX_PAGES && before.items < MAX_ITEMS {
            let (page, signposts) = self.get_page::<P>(&url).await.map_err(|error| match error.kind {
                // A later page that is not found does not mean that the list is empty.
                Kind::NotFound { .. } if before.pages > 0 => error.of_kind(Kind::Other),
                _ => error,
            })?;
            let (items, next) = page.open(signposts, &before);
            let (count, known) = (items.len(), all.len());
            all.extend(items.into_iter().filter(|item| keys.insert(key(item))));
            before = Progress { pages: before.pages + 1, items: before.items + count };
            let next = match next {
                Next::End => {
                    // An ETag covers the body alone, and a full page stays the same when another comes after it.
                    if count >= FULL_PAGE {
                        self.forget::<P>(&url);
                    }
                    return Ok(Reading { items: all, keys, pages: before.pages });
                }
                _ if count > 0 && all.len() == known => None,
                Next::Link(link) => url.join(&link).ok().map(|link| with_query(&url, pairs(&link))),
                Next::Set(name, value) => Some(with_query(&url, vec![(name.to_owned(), value)])),
                Next::Lost => None,
            };
            let next = next.filter(|next| *next != url);
            url = next.ok_or_else(|| self.failure(first, "the list goes on, but its pages do not lead there"))?;
        }
        Err(self.failure(first, &format!("the list has over {MAX_PAGES} pages or {MAX_ITEMS} items; narrow it")))
    }
}

/// Only the query of a link is used. So a token stays with its server, and a server that is reached under another
/// name than it knows for itself still works.
fn with_query(url: &Url, changes: Vec<(String, String)>) -> Url {
    let mut kept = pairs(url);
    kept.retain(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
    let mut url = url.clone();
    url.query_pairs_mut().clear().extend_pairs(kept).extend_pairs(changes);
    url
}

fn pairs(url: &Url) -> Vec<(String, String)> {
    url.query_pairs().into_owned().collect()
}

fn next_link(header: &str) -> Option<&str> {
    let is_next = |parameter: &str| {
        let relations = parameter.split_once('=').filter(|(name, _)| name.trim().eq_ignore_ascii_case("rel"));
        relations.is_some_and(|(_, names)| names.split([' ', '"', ',']).any(|name| name.eq_ignore_ascii_case("next")))
    };
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.split(';').any(is_next)).map(|(target, _)| target)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_link_is_found_among_the_others() {
        let cases = [
            (
                r#"<a?page=1>; rel="prev", <a?page=3&labels=x,y>; rel="next", <z>; rel="last""#,
                Some("a?page=3&labels=x,y"),
            ),
            (r#"<a>;rel=next,<z>;rel=last"#, Some("a")),
            (r#"<a>; title="next"; rel="last Next""#, Some("a")),
            (r#"<next>; title="next"; rel="first""#, None),
            ("", None),
        ];
        for (header, link) in cases {
            assert_eq!(next_link(header), link, "{header}");
        }
    }
}
