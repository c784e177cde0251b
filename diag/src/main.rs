//! `diag` checks an OpenCL install, and names the cause and the fix of whatever is wrong.

fn main() -> std::process::ExitCode {
    picocl_diag::main()
}
