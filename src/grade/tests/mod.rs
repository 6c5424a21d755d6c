//! The rules of `docs/policy.md` and `docs/tournament.md`, on runs that are small enough to score by hand.

mod faults;
mod marks;
mod properties;
mod rubric;
mod run_problems;
mod sections;
mod single;
mod table;
mod timed;
mod warnings;
