//! Settings, subscriptions, triggers and the outbox.
