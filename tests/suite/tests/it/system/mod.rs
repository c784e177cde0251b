//! Fixes that change a system, pasted into a real one. `make test-system` runs them.

mod containers;
mod half_precision;
mod late_libraries;
mod packages;
mod services;
mod timer;
mod units;

use picocl_tests::system::{FAKE_DRIVER, System};

/// Registers, alone, a silent driver whose builds fail unless the C expression `works` is true.
fn install_unknown_driver(system: &impl System, works: &str) {
    let source = format!(
        "#include <errno.h>\n#include <pthread.h>\n#define INNER {FAKE_DRIVER:?}\n#define WORKS {works}\n{}",
        include_str!("../check/unlisted_driver.c")
    );
    system.compile("/opt/acme/libacme.so", &source, &[]);
    system.register_only("/opt/acme/libacme.so");
}
