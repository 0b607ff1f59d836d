//! One module for each family of commands.

pub mod cards;
pub mod check;
pub mod doctor;
pub mod hook;
pub mod run;
pub mod safety;
pub mod serve;
pub mod spaces;
pub mod start;
pub mod watch;
