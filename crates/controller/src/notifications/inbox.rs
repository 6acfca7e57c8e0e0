//! Every state of every Application and set, in order, for as long as notifications are in use.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};

use headway_notify::Subject;
use parking_lot::Mutex;
use tokio::sync::Notify;

/// Beyond it, states are skipped and the newest of everything is looked at afterwards.
const MAX_WAITING: usize = 10_000;

pub(crate) enum News {
    Changed {
        before: Subject,
        now: Subject,
    },
    /// It is new, or something else than its own state has changed.
    Is(Subject),
    Gone(Subject),
}

#[derive(Default)]
pub(crate) struct Inbox {
    is_open: AtomicBool,
    has_skipped: AtomicBool,
    waiting: Mutex<VecDeque<News>>,
    pub(super) arrived: Notify,
}

impl Inbox {
    /// To be called under the lock that orders the object's states.
    pub fn offer(&self, news: impl FnOnce() -> News) {
        if !self.is_open.load(Ordering::SeqCst) {
            return;
        }
        let mut waiting = self.waiting.lock();
        match news() {
            News::Changed { .. } if waiting.len() >= MAX_WAITING => self.has_skipped.store(true, Ordering::SeqCst),
            news => waiting.push_back(news),
        }
        self.arrived.notify_one();
    }

    pub(super) fn set_open(&self, is_open: bool) {
        self.is_open.store(is_open, Ordering::SeqCst);
    }

    pub(super) fn take(&self) -> VecDeque<News> {
        std::mem::take(&mut *self.waiting.lock())
    }

    pub(super) fn take_has_skipped(&self) -> bool {
        self.has_skipped.swap(false, Ordering::SeqCst)
    }
}
