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

/// Repeats a fallible operation in place, as the C program's loops do. The compiler takes a closure
/// this far into `main` for cold code, and calling it would count against the wrapper.
#[macro_export]
macro_rules! repeat {
    ($count:expr, $operation:expr) => {{
        let mut left = $count;
        while left > 0 {
            $operation?;
            left -= 1;
        }
        Ok(())
    }};
}
