//! Child processes, for third-party servers.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

/// A running program. It is killed when this is dropped.
pub struct Process(pub Child);

impl Process {
    /// Starts a program, and discards its output.
    pub fn start(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

/// Free ports, for programs that cannot pick their own. They are below the system's ephemeral
/// range, so no other test is assigned one before the program binds it.
pub fn free_ports<const N: usize>() -> [u16; N] {
    use std::sync::atomic::{AtomicU16, Ordering};
    static TRIED: AtomicU16 = AtomicU16::new(0);
    let first = 12_000 + (std::process::id() % 200) as u16 * 100;
    let candidates = std::iter::repeat_with(|| first + TRIED.fetch_add(1, Ordering::Relaxed));
    let mut free = candidates.filter(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok());
    [(); N].map(|()| free.next().unwrap())
}
