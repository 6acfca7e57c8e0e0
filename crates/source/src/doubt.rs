//! Keeps a pin that may be outdated from new subscribers, while it stays in force for those who have it.

use std::sync::atomic::{AtomicBool, Ordering};

/// Of one followed pin. It is raised from outside, and the repository's next answer settles it.
#[derive(Default)]
pub(crate) struct Doubt(AtomicBool);

impl Doubt {
    pub fn set(&self, is_raised: bool) {
        self.0.store(is_raised, Ordering::SeqCst);
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// What one subscriber is not shown. There is nothing once the doubt under which it began has been settled.
pub(crate) struct Veil<State>(Option<Box<State>>);

impl<State: Clone + Default> Veil<State> {
    pub fn new(doubt: &Doubt) -> Self {
        Self(doubt.is_raised().then(Box::default))
    }

    /// Whether the pin in `state` is to be left out.
    pub fn covers(&mut self, doubt: &Doubt, state: &State) -> bool {
        self.0.take_if(|_| !doubt.is_raised());
        self.0.as_deref_mut().map(|covered| covered.clone_from(state)).is_some()
    }

    /// What a state that was shown really was.
    pub fn behind(&self, shown: &State) -> State {
        self.0.as_deref().unwrap_or(shown).clone()
    }
}
