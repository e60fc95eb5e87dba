//! Builders of kernel crash reports.

use crate::{Draft, mail};

/// A report with the frames in `stack`, innermost first, between generic KASAN and syscall frames.
pub fn trace(headline: &str, stack: &str) -> String {
    let frames = format!("dump_stack_lvl kasan_report {stack} do_syscall_64");
    let frames: String = frames.split(' ').map(|name| format!(" {name}+0x1b/0x70\n")).collect();
    let site = stack.split(' ').next().unwrap();
    format!("{headline} in {site}+0x1b/0x70\nCall Trace:\n <TASK>\n{frames} </TASK>\n")
}

/// A mail with a [`trace`].
pub fn report(name: &str, headline: &str, stack: &str) -> Draft {
    mail(name).subject(name).text(trace(headline, stack))
}
