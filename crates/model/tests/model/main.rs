//! The crate's tests of its public interface, in one binary.

mod application_set;
mod crds;
mod manifests;
mod yaml_properties;
mod yaml_reading;
mod yaml_writing;
