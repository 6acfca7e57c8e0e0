//! Which folders of a repository hold a chart or a kustomization. The caller bounds the wait.

use std::collections::BTreeMap;

use headway_model::application::SourceType;
use headway_model::desired::RenderFailure;
use headway_model::repository::Access;
use headway_model::settings::RenderSettings;
use headway_source::{EntryKind, Files, Remote, Revision};

use crate::Renderer;
use crate::describe::{lasting, passing, pinned};
use crate::recipe::detected_tool;

/// A small repository can name one tree any number of times.
const MAX_FOLDERS: usize = 200_000;
const MAX_PATH_BYTES: usize = 1024;

type Found = Result<BTreeMap<String, SourceType>, RenderFailure>;

impl Renderer {
    /// By path. Submodules are left out.
    pub async fn discover(&self, url: &str, revision: &str, access: &Access, settings: RenderSettings) -> Found {
        let remote = Remote::new(url, access).map_err(lasting)?;
        let mut subscription = self.0.repositories.subscribe(&remote, &Revision::new(revision, ""));
        let commit = pinned(&mut subscription).await?;
        let files = subscription.mirror().files(commit);
        tokio::task::spawn_blocking(move || walk(&*files, &settings)).await.map_err(passing)?
    }
}

fn walk(files: &dyn Files, settings: &RenderSettings) -> Found {
    let (mut found, mut unread, mut count) = (BTreeMap::new(), vec![(".".to_owned(), None)], 0);
    while let Some((path, id)) = unread.pop() {
        let tree = id.map_or_else(|| files.root(), |id| files.tree(id)).map_err(passing)?;
        for entry in tree.entries().iter().filter(|it| it.kind == EntryKind::Folder && !it.id.is_submodule()) {
            let name = String::from_utf8_lossy(&entry.name);
            count += 1;
            if count > MAX_FOLDERS || path.len() + name.len() > MAX_PATH_BYTES {
                return Err(lasting("the repository has too many folders to list, or too deep ones; type the path"));
            }
            unread.push((if id.is_none() { name.into_owned() } else { format!("{path}/{name}") }, Some(entry.id)));
        }
        found.extend(Some((path, detected_tool(&tree, settings))).filter(|(_, tool)| *tool != SourceType::Directory));
    }
    Ok(found)
}
