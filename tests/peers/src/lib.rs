//! What the peers' programs share. Each `cost_*` program repeats one operation on a do-nothing driver.

pub mod camera;

/// Elements in each buffer.
pub const N: usize = 1024;

/// The operation to repeat, and how often.
pub fn arguments() -> (String, usize) {
    let mut arguments = std::env::args().skip(1);
    (
        arguments.next().expect("an operation"),
        arguments.next().and_then(|n| n.parse().ok()).expect("a count"),
    )
}

/// Repeats `operation` in its caller, as the C program's loops do.
#[inline(always)]
pub fn repeat<E>(count: usize, mut operation: impl FnMut() -> Result<(), E>) -> Result<(), E> {
    let mut left = count;
    while left > 0 {
        operation()?;
        left -= 1;
    }
    Ok(())
}
