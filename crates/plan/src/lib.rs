//! Every decision that Headway makes, as pure functions.
