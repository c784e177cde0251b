//! Telling the parent when `diag`'s own code fails in a child. Otherwise the child's death would be
//! laid on the driver call before it.

#![allow(unsafe_code)]

use super::channel;
use crate::protocol::Message;
use std::alloc::{GlobalAlloc, Layout, System};

/// The `Message::Failed` for `protocol::OUT_OF_MEMORY`, encoded while there is memory to do so.
const OUT_OF_MEMORY: &str = "\n{\"Failed\":\"it ran out of memory\"}\n";

/// Makes every later panic in this process give up.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| give_up(panic.to_string())));
}

/// Ends the child, for a reason that is not the driver's.
pub fn give_up(reason: String) -> ! {
    channel::send(&Message::Failed(reason));
    std::process::exit(2)
}

/// The system's allocator, which in a child reports a failure. Drivers do not use it.
struct Reporting;

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;

fn reported(block: *mut u8) -> *mut u8 {
    if block.is_null() && channel::is_open() {
        let _ = channel::send_line(OUT_OF_MEMORY);
    }
    block
}

// SAFETY: the methods must behave as an allocator's and never unwind. Each returns what the
// system's gives, and reporting only writes to a file.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the layout must not be empty, which the caller promises us too.
        reported(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the layout must not be empty, which the caller promises us too.
        reported(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the block must be the system's, as all of ours are; the caller vouches for the sizes.
        reported(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block must be the system's, as all of ours are; the caller vouches for the layout.
        unsafe { System.dealloc(block, layout) }
    }
}
