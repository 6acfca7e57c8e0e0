//! Things that go wrong on purpose.

mod dice;
mod disk;
mod proxy;
mod watch;

pub use disk::SmallDisk;
pub use proxy::FaultProxy;

/// What a [`FaultProxy`] can do to a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fault {
    /// A write gets 409, and is not made.
    Conflict,
    /// A write gets 429 with `Retry-After`, and is not made.
    Throttle,
    /// A write gets 500, and is not made.
    ServerError,
    /// The connection closes before a write is made.
    LostRequest,
    /// The connection closes after a write is made.
    LostReply,
    /// A write is made, and gets the 500 of a timeout in etcd.
    FalseError,
    /// A get, a list or the start of a watch gets 500 or 503.
    FailedRead,
    /// One of those gets 429 with `Retry-After`.
    ThrottledRead,
    /// A list is cut into pages, and a later one gets 410.
    ExpiredList,
    /// A watch ends with 410.
    ExpiredWatch,
    /// The connection of a watch closes in the middle of an event.
    DroppedWatch,
    /// The connection of a watch stays open and silent, for good.
    StalledWatch,
}
