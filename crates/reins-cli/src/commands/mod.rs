//! One module for each family of commands.

pub mod cards;
pub mod doctor;
pub mod run;
pub mod serve;
pub mod spaces;
pub mod start;
pub mod watch;
