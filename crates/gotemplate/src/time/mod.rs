//! Times and durations as Go's `time` spells them. The local zone is UTC.

mod duration;
mod layout;
mod parse;

pub use duration::{SECOND, format_duration, parse_duration};
pub use layout::format;
pub use parse::parse;

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
