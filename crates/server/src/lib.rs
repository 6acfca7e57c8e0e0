//! Headway's HTTP endpoints.
