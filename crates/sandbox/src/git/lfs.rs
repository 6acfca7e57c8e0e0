//! The server's side of Git LFS, for the objects that `git lfs` has put into a repository.

use std::path::PathBuf;

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde_json::{Value, json};

use super::Repository;

pub(super) const BATCH: &str = "/info/lfs/objects/batch";
pub(super) const CONTENT: &str = "/info/lfs/content";

/// Says for each object that it can be had from the repository at `store`.
pub(super) fn batch(repository: &Repository, store: &str, request: &[u8]) -> Response {
    let request: Value = serde_json::from_slice(request).unwrap_or_default();
    let Some(objects) = request["objects"].as_array().filter(|_| request["operation"] == "download") else {
        return StatusCode::UNPROCESSABLE_ENTITY.into_response();
    };
    let answer = |object: &Value| {
        let (oid, size) = (object["oid"].as_str().unwrap_or_default(), &object["size"]);
        match file(repository, oid) {
            Some(_) => {
                json!({"oid": oid, "size": size, "actions": {"download": {"href": format!("{store}{CONTENT}?{oid}")}}})
            }
            None => json!({"oid": oid, "size": size, "error": {"code": 404, "message": "no such object"}}),
        }
    };
    json!({"objects": objects.iter().map(answer).collect::<Vec<_>>()}).to_string().into_response()
}

pub(super) fn content(repository: &Repository, oid: &str) -> Response {
    file(repository, oid).and_then(|file| std::fs::read(file).ok()).ok_or(StatusCode::NOT_FOUND).into_response()
}

fn file(repository: &Repository, oid: &str) -> Option<PathBuf> {
    let file = repository.folder().join(format!(".git/lfs/objects/{}/{}/{oid}", oid.get(..2)?, oid.get(2..4)?));
    (oid.bytes().all(|byte| byte.is_ascii_hexdigit()) && file.exists()).then_some(file)
}
