//! The library on a device with half precision, which Debian 13's Rusticl has.

use crate::library::kernels::run_wide;
use half::f16;
use picocl::Result;
use picocl_tests::real;
use picocl_tests::system::{Folder, PROGRAMS, System};

#[test]
#[ignore = "needs root and the Debian 13 folder"]
fn a_half_kernel_of_44_parameters_runs() -> Result<()> {
    if std::env::var_os("PICOCL_TEST_INSIDE").is_some() {
        return run_wide::<f16>(real::in_process(), "half");
    }
    let system = Folder::debian_13();
    system.add_program("tests", &std::env::current_exe().unwrap());
    let printed = system.run(&format!(
        "export RUSTICL_ENABLE=llvmpipe RUSTICL_FEATURES=fp16 PICOCL_TEST_INSIDE=1
        PICOCL_TEST_DRIVER=libRusticlOpenCL.so.1 {PROGRAMS}/tests --ignored a_half_kernel_of_44"
    ));
    assert!(printed.contains("1 passed"), "{printed}");
    Ok(())
}
