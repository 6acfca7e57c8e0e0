//! ApplicationSet generators and templates.
