//! A server among strangers: its limits, and what its operator sees.

mod limits;
mod observing;
