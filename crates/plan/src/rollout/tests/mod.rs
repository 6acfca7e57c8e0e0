mod fleet;
mod gates;
mod model;
mod rule;

pub(crate) use fleet::{merged, noon};
use headway_model::application::{Application, Operation};
use headway_model::desired::Rendered;

pub(crate) fn operation_for(app: &Application, rendered: &Rendered) -> Operation {
    super::Target::of(app, rendered).operation(app)
}
