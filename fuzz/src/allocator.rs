//! Makes one huge allocation a crash. libFuzzer sees only resident memory, and so misses a buffer
//! that is sized by a damaged number and never filled.

use std::alloc::{GlobalAlloc, Layout, System};

const MAX_BYTES: usize = 512 << 20;

#[global_allocator]
static ALLOCATOR: Capped = Capped;

struct Capped;

fn check(size: usize) {
    if size > MAX_BYTES {
        eprintln!("one allocation of {size} bytes");
        std::process::abort();
    }
}

// SAFETY: each call goes to the system's allocator as it came, and none unwinds.
#[allow(unsafe_code, unsafe_op_in_unsafe_fn)]
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        check(layout.size());
        System.alloc(layout)
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        check(size);
        System.realloc(old, layout, size)
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        System.dealloc(old, layout);
    }
}
