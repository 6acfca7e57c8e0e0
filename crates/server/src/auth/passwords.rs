//! Checks passwords. An unknown name, a wrong password and a locked account get the same answer in the same time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::Authenticator;
use crate::api::{Code, Result};

/// Argo CD's.
const COST: u32 = 10;
/// Hashing must leave the processor to the syncs.
const AT_ONCE: usize = 2;
const MAX_WAITING: usize = 50;
const MAX_USERNAME_BYTES: usize = 32;
/// Hides the difference between the costs of hashes.
const REFUSAL_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug)]
pub struct Lockout {
    pub failures: u32,
    /// How long after the last failure they are forgotten. Zero is never.
    pub window: Duration,
}

impl Default for Lockout {
    fn default() -> Self {
        Self { failures: 5, window: Duration::from_secs(300) }
    }
}

pub(super) struct Passwords {
    lockout: Lockout,
    /// Of accounts that exist. Made-up names take no room, and so cannot push a real one out.
    failures: Mutex<HashMap<String, (u32, Instant)>>,
    hashing: Arc<Semaphore>,
    waiting: Semaphore,
}

impl Passwords {
    pub fn new(lockout: Lockout) -> Self {
        let (hashing, waiting) = (Arc::new(Semaphore::new(AT_ONCE)), Semaphore::new(MAX_WAITING));
        Self { lockout, failures: Mutex::default(), hashing, waiting }
    }

    pub async fn hash(&self, password: String) -> Result<String> {
        let hashed = self.work(move || bcrypt::hash_with_result(password, COST)).await?;
        let hashed = hashed.map_err(|_| Code::Internal.error("cannot hash the password"))?;
        Ok(hashed.format_for_version(bcrypt::Version::TwoA))
    }

    async fn matches(&self, password: String, hash: String) -> Result<bool> {
        self.work(move || {
            bcrypt::verify(&password, &hash).unwrap_or_else(|_| {
                // There is no hash to compare with, which must take as long.
                std::hint::black_box(bcrypt::hash(&password, COST).is_ok());
                false
            })
        })
        .await
    }

    async fn work<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let busy = || Code::ResourceExhausted.error("too many logins at once; try again in a moment");
        let _place = self.waiting.try_acquire().map_err(|_| busy())?;
        let turn = self.hashing.clone().acquire_owned().await.map_err(|_| busy())?;
        let done = tokio::task::spawn_blocking(move || (work(), turn).0).await;
        done.map_err(|_| Code::Internal.error("cannot hash the password"))
    }

    /// Decided after the hashing and under one lock, so that guesses sent together gain nothing.
    fn admits(&self, account: &str, is_right: bool, now: Instant) -> bool {
        let mut failures = self.failures.lock();
        let window = self.lockout.window;
        failures.retain(|_, (_, last)| window.is_zero() || now.duration_since(*last) <= window);
        let count = failures.get(account).map_or(0, |(count, _)| *count);
        if count >= self.lockout.failures {
            tracing::warn!(account, "refused a login: the account is locked after {count} failures");
            return false;
        }
        if is_right {
            failures.remove(account);
        } else {
            tracing::warn!(account, "refused a login: the password is wrong");
            failures.insert(account.to_owned(), (count + 1, now));
        }
        is_right
    }
}

impl Authenticator {
    pub(crate) async fn check_password(&self, username: &str, password: String) -> Result<()> {
        if username.len() > MAX_USERNAME_BYTES {
            return Err(Code::InvalidArgument.error(format!("Username is too long ({MAX_USERNAME_BYTES} bytes max)")));
        }
        let began = tokio::time::Instant::now();
        let hash = self.account(username).map(|account| account.password_hash).unwrap_or_default();
        let is_right = self.passwords.matches(password, hash.clone()).await?;
        // The password may have been changed meanwhile.
        let account = self.account(username).ok().filter(|account| account.password_hash == hash);
        let Some(account) = account.filter(|_| self.passwords.admits(username, is_right, Instant::now())) else {
            tokio::time::sleep_until(began + REFUSAL_TIME).await;
            return Err(Code::Unauthenticated.error("Invalid username or password"));
        };
        if account.settings.is_disabled {
            return Err(Code::Unauthenticated.error(format!("Account {username} is disabled")));
        }
        if !account.settings.may_log_in {
            return Err(Code::Unauthenticated.error(format!("Account {username} does not have login capability")));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_failures_lock_one_account_until_the_window_has_passed() {
        let (passwords, start) = (Passwords::new(Lockout::default()), Instant::now());
        let attempt =
            |account, is_right, second| passwords.admits(account, is_right, start + Duration::from_secs(second));
        (0..4).for_each(|second| assert!(!attempt("ann", false, second)));
        assert!(attempt("ann", true, 4), "a success starts the count again");
        (5..10).for_each(|second| assert!(!attempt("ann", false, second)));
        assert!(attempt("bob", true, 10));
        assert!(!attempt("ann", true, 309));
        assert!(attempt("ann", true, 310));
    }
}
