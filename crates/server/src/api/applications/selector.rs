//! Label selectors as `kubectl -l` takes them.

use headway_model::application_set::LabelSelector;

use crate::api::{Code, Result};

pub(crate) fn parse(text: &str) -> Result<LabelSelector> {
    LabelSelector::parse(text).map_err(|cause| Code::InvalidArgument.error(cause))
}
