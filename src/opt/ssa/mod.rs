//! The ways into and out of SSA form.

mod briggs;
mod enter;
mod live_ranges;
mod parallel_copy;
mod sreedhar;

pub use briggs::leave_by_briggs;
pub use enter::{Placement, enter, repair};
pub use sreedhar::{Method, leave_by_sreedhar};
