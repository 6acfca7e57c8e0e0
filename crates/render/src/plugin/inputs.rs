//! Which files a plugin gets, and the digest of all that it gets.

use std::sync::Arc;

use headway_model::{Digest, Digester};

use super::environment::{self, Environment};
use super::pattern::Pattern;
use crate::fault::Fault;
use crate::job::{Layout, Order};
use crate::paths;

const REVISION_VARIABLES: &str = "ARGOCD_APP_REVISION";

#[derive(Clone)]
pub(crate) struct Inputs {
    pub digest: Digest,
    pub environment: Environment,
    /// Names the files alone.
    pub files: Digest,
    /// None for the whole tree, which is walked only when it has to be sent.
    narrowed: Option<Arc<Layout>>,
}

impl Inputs {
    pub fn whole_tree(order: &Order) -> Self {
        Self::new(order, order.pinned.id, None)
    }

    /// The source's folder, and what `manifest-generate-paths` names. None without that annotation.
    pub fn narrowed(order: &Order) -> Result<Option<Self>, Fault> {
        let annotation = order.request.generate_paths.as_deref().unwrap_or_default();
        let patterns: Vec<_> = annotation.split(';').map(str::trim).filter(|text| !text.is_empty()).collect();
        if patterns.is_empty() {
            return Ok(None);
        }
        let (files, mut layout) = (&order.pinned.files, Layout::default());
        let mut mounts = vec![order.path.clone()];
        for text in patterns {
            let pattern = Pattern::file_name(text)
                .map_err(|error| Fault::Tool(format!("the annotation `manifest-generate-paths`: {error}")))?;
            mounts.extend(pattern.find_in(&**files, if text.starts_with('/') { b"" } else { &order.path })?);
        }
        mounts.sort();
        mounts.dedup_by(|path, earlier| paths::is_within(path, earlier));
        mounts.iter().try_for_each(|path| layout.mount(path, files, path))?;
        Ok(Some(Self::new(order, layout.digest(), Some(Arc::new(layout)))))
    }

    fn new(order: &Order, files: Digest, narrowed: Option<Arc<Layout>>) -> Self {
        let options = order.source.plugin.as_deref();
        let environment = environment::of(&order.variables, &order.surroundings.capabilities, options);
        // The annotation says that other commits do not matter. Where `plugin.env` uses the id, it counts there.
        let counted =
            environment.iter().filter(|(name, _)| narrowed.is_none() || !name.starts_with(REVISION_VARIABLES));
        let digester = Digester::default().part("plugin").part(files).part(&order.path);
        let digest = counted.fold(digester, |digester, (name, value)| digester.part(name).part(value)).finish();
        Self { digest, environment, files, narrowed }
    }

    pub fn layout(&self, order: &Order) -> Result<Arc<Layout>, Fault> {
        self.narrowed.clone().map(Ok).unwrap_or_else(|| {
            let mut layout = Layout::default();
            layout.mount(b"", &order.pinned.files, b"").map(|()| Arc::new(layout))
        })
    }
}
