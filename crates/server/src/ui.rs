//! Serves the web UI's files, and its page at every address that is neither a file nor the API's.

use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use headway_model::settings::Parameters;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::api::Api;
use crate::rest;

const PAGE: &str = "index.html";
/// The names of these files have a digest of their content.
const IMMUTABLE: &str = "assets/";
const BASE: &str = r#"<base href="/""#;
const NOT_IN_A_BASE: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'%');
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; \
    connect-src 'self'; base-uri 'self'; form-action 'self'; frame-ancestors 'self'; require-trusted-types-for 'script'";
const ANCESTORS: &str = "frame-ancestors";
const ABSENT: &str = "\
Headway is running, and its API and command line work. This build of it has no web UI.

To get the UI, put npm and Node.js 20.19, 22.12 or later on PATH, and build Headway again:

    HEADWAY_UI=require cargo install --locked --force --path crates/headway

Or build the UI alone, with `npm ci && npm run build` in ui/, and start `headway serve` with `--ui-dir ui/dist`.
";

/// Where the files are.
#[derive(Clone, Debug)]
pub enum Ui {
    /// By path.
    Embedded(&'static [(&'static str, &'static [u8])]),
    /// It is read for each request, so it can be rebuilt meanwhile.
    Folder(PathBuf),
}

impl Default for Ui {
    fn default() -> Self {
        Self::Embedded(&[])
    }
}

impl Ui {
    async fn read(&self, path: &str) -> Option<Bytes> {
        let is_plain = |part: &str| !part.is_empty() && !part.starts_with('.');
        match self {
            Self::Embedded(files) => files.iter().find(|(name, _)| *name == path).map(|(_, it)| Bytes::from_static(it)),
            Self::Folder(folder) if path.split('/').all(is_plain) => {
                tokio::fs::read(folder.join(path)).await.ok().map(Bytes::from)
            }
            Self::Folder(_) => None,
        }
    }

    /// `base` is the path that browsers see.
    async fn answer(&self, path: &str, base: &str, may_compress: bool) -> Response {
        let media = media_type(path);
        let file = if media.is_some() { self.read(path).await } else { None };
        let mut response = match media.zip(file) {
            Some((media, file)) => {
                let caching = if path.starts_with(IMMUTABLE) { "max-age=31536000, immutable" } else { "no-cache" };
                let headers = [
                    (header::CONTENT_TYPE, media),
                    (header::CACHE_CONTROL, caching),
                    (header::VARY, "Accept-Encoding"),
                ];
                let packed = if may_compress { self.read(&format!("{path}.gz")).await } else { None };
                match packed {
                    Some(packed) => (headers, [(header::CONTENT_ENCODING, "gzip")], packed).into_response(),
                    None => (headers, file).into_response(),
                }
            }
            None if path.starts_with(IMMUTABLE) => (StatusCode::NOT_FOUND, "Not Found").into_response(),
            None => self.page(base).await,
        };
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
        headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
        response
    }

    async fn page(&self, base: &str) -> Response {
        let uncached = [(header::CACHE_CONTROL, "no-cache")];
        let Some(page) = self.read(PAGE).await else { return (uncached, ABSENT).into_response() };
        let own_base = format!(r#"<base href="{}/""#, utf8_percent_encode(base, NOT_IN_A_BASE));
        let page = String::from_utf8_lossy(&page).replacen(BASE, &own_base, 1);
        (uncached, [(header::CONTENT_TYPE, "text/html; charset=utf-8")], page).into_response()
    }
}

fn media_type(path: &str) -> Option<&'static str> {
    Some(match path.rsplit_once('.')?.1 {
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "woff2" => "font/woff2",
        _ => return None,
    })
}

/// For every request that no route has taken.
pub(crate) async fn serve(State(api): State<Arc<Api>>, request: Request) -> Response {
    let path = request.uri().path().trim_start_matches('/').to_owned();
    let is_of_the_api = matches!(path.split('/').next(), Some("api" | "auth"));
    if is_of_the_api || ![Method::GET, Method::HEAD].contains(request.method()) {
        return rest::serve(State(api), request).await;
    }
    let may_compress = rest::may_compress(request.headers(), &api.controller.settings().parameters);
    let mut response = api.ui().answer(&path, &api.base_path(), may_compress).await;
    allow_frames(response.headers_mut(), &api.controller.settings().parameters);
    response
}

/// The policy that is given is added to ours, and takes the place of what that says of frames.
fn allow_frames(headers: &mut HeaderMap, parameters: &Parameters) {
    let given = |key| parameters.text(key).and_then(|text| HeaderValue::from_str(text).ok());
    let (options, policy) = (given("server.x.frame.options"), given("server.content.security.policy"));
    let names_ancestors = parameters.text("server.content.security.policy").is_some_and(|it| it.contains(ANCESTORS));
    // Browsers pass over X-Frame-Options where a policy names the ancestors.
    let ancestors = match &options {
        _ if names_ancestors => Some(String::new()),
        Some(options) if options.as_bytes().eq_ignore_ascii_case(b"deny") => Some(format!("{ANCESTORS} 'none'; ")),
        _ => None,
    };
    let ours = ancestors.map(|ancestors| POLICY.replace(&format!("{ANCESTORS} 'self'; "), &ancestors));
    let ours = ours.and_then(|ours| HeaderValue::from_str(&ours).ok()).unwrap_or(HeaderValue::from_static(POLICY));
    headers.remove(header::CONTENT_SECURITY_POLICY);
    policy.into_iter().chain([ours]).for_each(|policy| _ = headers.append(header::CONTENT_SECURITY_POLICY, policy));
    headers.insert(header::X_FRAME_OPTIONS, options.unwrap_or(HeaderValue::from_static("sameorigin")));
}

#[cfg(test)]
mod tests {
    use super::*;

    const UI: Ui = Ui::Embedded(&[
        ("index.html", br#"<base href="/" />"#),
        ("assets/a-1.js", b"plain"),
        ("assets/a-1.js.gz", b"packed"),
    ]);

    async fn get(ui: &Ui, path: &str, may_compress: bool) -> (u16, HeaderMap, String) {
        let (head, body) = ui.answer(path, "/c\"d", may_compress).await.into_parts();
        let text = String::from_utf8(axum::body::to_bytes(body, 10_000).await.unwrap().into()).unwrap();
        (head.status.as_u16(), head.headers, text)
    }

    #[tokio::test]
    async fn every_address_but_a_file_gets_the_page_with_its_base() {
        for path in ["", "index.html", "applications/argocd/chart.js"] {
            let (status, headers, text) = get(&UI, path, true).await;
            assert_eq!((status, text.as_str()), (200, r#"<base href="/c%22d/" />"#));
            assert_eq!(headers["cache-control"], "no-cache");
            assert_eq!(headers["content-security-policy"], POLICY);
        }
        assert_eq!(get(&UI, "assets/a-0.js", true).await.0, 404);
    }

    #[tokio::test]
    async fn a_file_is_compressed_only_for_those_who_take_it() {
        let (_, headers, text) = get(&UI, "assets/a-1.js", true).await;
        assert_eq!((text.as_str(), headers["content-encoding"].to_str().unwrap()), ("packed", "gzip"));
        assert_eq!(headers["content-type"], "text/javascript; charset=utf-8");
        let (_, headers, text) = get(&UI, "assets/a-1.js", false).await;
        assert_eq!((text.as_str(), headers.get("content-encoding")), ("plain", None));
    }

    #[tokio::test]
    async fn a_build_without_the_ui_says_how_to_get_it() {
        assert!(get(&Ui::default(), "", true).await.2.contains("Node.js"));
    }

    #[tokio::test]
    async fn nothing_outside_a_folder_is_read() {
        let root = env!("CARGO_MANIFEST_DIR");
        let folder = Ui::Folder(format!("{root}/src").into());
        assert!(folder.read("lib.rs").await.is_some());
        for path in ["../Cargo.toml", "api/../../Cargo.toml", &format!("{root}/Cargo.toml")] {
            assert_eq!(folder.read(path).await, None, "{path}");
        }
    }
}
