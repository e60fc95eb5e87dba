//! The tools as commands.

mod checkout;
mod commands;
mod count;
mod maintainers;
mod piping;
mod plan;
mod seen;
