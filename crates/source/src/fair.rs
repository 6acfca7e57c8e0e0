//! A limited number of places, shared so that a few waiters do not queue behind a crowd.
//!
//! Those of one party who arrive at about the same time are a *burst*, as after a commit that changes a whole fleet.
//! Free places go alternately to the smallest burst and to whoever has waited longest, so nobody starves.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, Hash, RandomState};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;

const BURST: Duration = Duration::from_millis(250);

/// They rise with the time of arrival.
type Ticket = u64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Burst {
    party: u64,
    number: u128,
}

pub struct FairQueue {
    places: usize,
    began: Instant,
    hasher: RandomState,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_ticket: Ticket,
    /// With their parties.
    holders: Vec<(Ticket, u64)>,
    waiters: BTreeMap<Ticket, (Burst, oneshot::Sender<()>)>,
    /// With their sizes, which count those who have been served too: a steady trickle is not small.
    bursts: HashMap<Burst, (usize, BTreeSet<Ticket>)>,
    /// The number of the newest bursts, and their sizes by party.
    arrivals: (u128, HashMap<u64, usize>),
    /// The size and the first waiter of each burst. Of two equal ones the newer comes first.
    by_size: BTreeSet<(usize, Reverse<Ticket>)>,
    is_the_oldests_turn: bool,
}

/// Dropping it gives up the place, or the wait for one.
pub struct Place<'a> {
    queue: &'a FairQueue,
    ticket: Ticket,
}

impl FairQueue {
    pub fn new(places: usize) -> Self {
        Self { places, began: Instant::now(), hasher: RandomState::new(), state: Mutex::default() }
    }

    pub async fn enter(&self, party: impl Hash) -> Place<'_> {
        let number = self.began.elapsed().as_millis() / BURST.as_millis();
        let (place, granted) = self.join(Burst { party: self.hasher.hash_one(party), number });
        let _ = granted.await;
        place
    }

    pub fn has_waiters(&self) -> bool {
        !self.state.lock().waiters.is_empty()
    }

    pub fn is_held_by(&self, party: impl Hash) -> bool {
        let party = self.hasher.hash_one(party);
        self.state.lock().holders.iter().any(|(_, holder)| *holder == party)
    }

    fn join(&self, burst: Burst) -> (Place<'_>, oneshot::Receiver<()>) {
        let (grant, granted) = oneshot::channel();
        let mut state = self.state.lock();
        state.last_ticket += 1;
        let ticket = state.last_ticket;
        state.waiters.insert(ticket, (burst, grant));
        if state.arrivals.0 != burst.number {
            state.arrivals = (burst.number, HashMap::new());
        }
        let arrivals = *state.arrivals.1.entry(burst.party).and_modify(|count| *count += 1).or_insert(1);
        state.edit(burst, |size, tickets| {
            *size = arrivals.max(*size + 1);
            tickets.insert(ticket)
        });
        state.fill(self.places);
        (Place { queue: self, ticket }, granted)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut state = self.queue.state.lock();
        state.take(self.ticket);
        state.holders.retain(|(ticket, _)| *ticket != self.ticket);
        state.fill(self.queue.places);
    }
}

impl State {
    fn fill(&mut self, places: usize) {
        while self.holders.len() < places {
            let next = match self.is_the_oldests_turn {
                true => self.waiters.keys().next(),
                false => self.by_size.first().map(|(_, Reverse(ticket))| ticket),
            };
            let Some(&ticket) = next else { return };
            let Some((burst, grant)) = self.take(ticket) else { return };
            self.is_the_oldests_turn ^= true;
            self.holders.push((ticket, burst.party));
            let _ = grant.send(());
        }
    }

    fn take(&mut self, ticket: Ticket) -> Option<(Burst, oneshot::Sender<()>)> {
        let (burst, grant) = self.waiters.remove(&ticket)?;
        self.edit(burst, |_, tickets| tickets.remove(&ticket));
        Some((burst, grant))
    }

    fn edit(&mut self, burst: Burst, change: impl FnOnce(&mut usize, &mut BTreeSet<Ticket>) -> bool) {
        let (mut size, mut tickets) = self.bursts.remove(&burst).unwrap_or_default();
        if let Some(&first) = tickets.first() {
            self.by_size.remove(&(size, Reverse(first)));
        }
        change(&mut size, &mut tickets);
        if let Some(&first) = tickets.first() {
            self.by_size.insert((size, Reverse(first)));
            self.bursts.insert(burst, (size, tickets));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Waiter<'a> = (Place<'a>, oneshot::Receiver<()>);

    /// Lets the one holder go, and returns its ticket.
    fn serve(waiters: &mut Vec<Waiter<'_>>) -> Ticket {
        let index = waiters.iter_mut().position(|(_, granted)| granted.try_recv().is_ok()).unwrap();
        assert!(waiters.iter_mut().all(|(_, granted)| granted.try_recv().is_err()), "two hold one place");
        waiters.remove(index).0.ticket
    }

    #[test]
    fn a_small_change_waits_for_two_of_a_fleet_at_most() {
        for (story, small) in [("later", Burst { party: 1, number: 1 }), ("another's", Burst { party: 2, number: 0 })] {
            let queue = FairQueue::new(1);
            let mut waiters: Vec<_> = (0..500).map(|_| queue.join(Burst { party: 1, number: 0 })).collect();
            waiters.push(queue.join(small));
            waiters.extend((0..500).map(|_| queue.join(Burst { party: 1, number: 0 })));
            assert!((0..3).any(|_| serve(&mut waiters) == 501), "{story}");
        }
    }

    #[test]
    fn a_small_change_is_not_buried_by_a_fleet_that_keeps_coming_back() {
        let queue = FairQueue::new(1);
        let mut waiters: Vec<_> = (0..500).map(|_| queue.join(Burst { party: 1, number: 0 })).collect();
        waiters.push(queue.join(Burst { party: 2, number: 1 }));
        let rejoin_and_serve = |step: u128| {
            if step.is_multiple_of(2) {
                waiters.push(queue.join(Burst { party: 1, number: 1 + step / 20 }));
            }
            serve(&mut waiters)
        };
        assert!((0..6).map(rejoin_and_serve).any(|ticket| ticket == 501));
    }

    #[test]
    fn a_stream_of_small_changes_leaves_the_fleet_half() {
        let queue = FairQueue::new(1);
        let mut waiters: Vec<_> = (0..50).map(|_| queue.join(Burst { party: 0, number: 0 })).collect();
        for party in 1..=100 {
            waiters.push(queue.join(Burst { party, number: 0 }));
            serve(&mut waiters);
        }
        assert!(waiters.iter().all(|(place, _)| place.ticket > 50));
    }

    #[test]
    fn one_who_leaves_takes_no_place_along() {
        let queue = FairQueue::new(1);
        let [holder, leaver, mut last] = [0, 1, 2].map(|party| queue.join(Burst { party, number: 0 }));
        drop(leaver);
        assert!(last.1.try_recv().is_err());
        drop(holder);
        assert!(last.1.try_recv().is_ok());
        drop(last);
        let state = queue.state.lock();
        assert!(state.holders.is_empty() && state.bursts.is_empty() && state.by_size.is_empty());
    }
}
