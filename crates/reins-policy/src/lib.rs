//! Decides whether an operation runs, asks or is refused. It does no I/O.

mod judge;
mod permit;

pub use judge::{Boundary, Verdict, judge};
pub use permit::{Clearance, Permit, Place, Terms};
