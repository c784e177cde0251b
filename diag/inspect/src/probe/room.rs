//! How many children fit side by side under the limits that they share. A driver must not fail
//! because our other children have used one up.

use crate::collect::{self, SharedRoom};
use picocl_diag_model::Subject;

/// Most children at once. They mostly wait or compile, so this is not tied to the core count.
const SIDE_BY_SIDE: u64 = 16;

/// The fewest processes and threads that each child is left.
const TASKS_PER_CHILD: u64 = 256;

/// A driver for the processor starts a pool or two of threads, each with one for every core.
const TASKS_PER_CORE: u64 = 3;

/// The memory that each child is left. A compiler takes about half of it.
const MEMORY_PER_CHILD: u64 = 512 << 20;

/// The most children that may run at once.
pub fn most_at_once(subject: &Subject) -> usize {
    let SharedRoom { tasks, memory } = collect::shared_room(subject);
    let mut most = SIDE_BY_SIDE;
    if let Some(tasks) = tasks {
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
        most = most.min(tasks / TASKS_PER_CHILD.max(TASKS_PER_CORE * cores));
    }
    if let Some(memory) = memory {
        most = most.min(memory / MEMORY_PER_CHILD);
    }
    most.max(1) as usize
}
