//! Reads a collection once.

use serde::Deserialize;
use serde_json::Value;

use crate::{Api, ApiError, Path};

const PAGE: &str = "250";

#[derive(Deserialize)]
struct Page {
    metadata: Position,
    items: Vec<Value>,
}

#[derive(Deserialize)]
struct Position {
    #[serde(default)]
    r#continue: String,
}

impl Api {
    /// Page by page, all from one moment. The items of a built-in kind lack `apiVersion` and `kind`.
    pub async fn for_each_in(&self, collection: &Path, mut take: impl FnMut(Value)) -> Result<(), ApiError> {
        let first = collection.clone().query("limit", PAGE);
        let mut next = Some(first.clone());
        while let Some(path) = next {
            let Page { metadata, items } = self.get(&path).await?.json()?;
            items.into_iter().for_each(&mut take);
            next = Some(metadata.r#continue).filter(|it| !it.is_empty()).map(|it| first.clone().query("continue", &it));
        }
        Ok(())
    }
}
