//! Real programs, each working and broken. `diag run` has to agree with what the program meets.

use picocl_tests::{Machine, Outcome, fault, json, real};

const LIST_DEVICES: &str = "import pyopencl as cl; cl.get_platforms()[0].get_devices()[0]";

const ASK_FOR_GPU: &str = "import pyopencl as cl; cl.Context(dev_type=cl.device_type.GPU)";

const RUN_KERNEL: &str = "import pyopencl as cl
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
cl.Program(context, 'kernel void k() { BODY }').build().k(queue, (1,), None).wait()";

/// The words that run Python code in one of the environments that `tests/setup` makes.
fn python(environment: &str, code: &str) -> Vec<String> {
    let python = real::tool(&format!("{environment}/bin/python"));
    vec![python.display().to_string(), "-c".into(), code.into()]
}

fn words(command: &str) -> Vec<String> {
    command.split(' ').map(String::from).collect()
}

fn on_fake() -> Machine {
    let machine = Machine::sandboxed();
    machine.fake("acme", json!({}));
    machine
}

fn on_pocl() -> Machine {
    let machine = Machine::sandboxed();
    machine.register("pocl", real::pocl());
    machine
}

/// Runs the program under `diag`, and asserts whether the program itself succeeded.
#[track_caller]
fn meets(machine: &Machine, program: &[String], succeeds: bool) -> Outcome {
    let outcome = machine.observe(program);
    let has_succeeded = outcome.json["program"]["exit_status"] == 0;
    assert_eq!(has_succeeded, succeeds, "{}{}", outcome.text, outcome.log);
    outcome
}

#[track_caller]
fn works(machine: &Machine, program: &[String]) -> Outcome {
    let outcome = meets(machine, program, true);
    assert!(!outcome.expect(0, &[]).list("devices").is_empty(), "{}", outcome.text);
    outcome
}

/// Breaks the only driver's entry in two ways, and pastes the fix of each. `survives` says whether
/// the program exits with 0 when it has no device.
#[track_caller]
fn is_broken_and_cured(machine: &mut Machine, driver: &str, program: &[String], survives: bool) {
    let file = format!("vendors/{driver}.icd");
    let library = std::fs::read_to_string(machine.path(&file)).unwrap();
    machine.write(&file, library.replace('\n', "\r\n"));
    let outcome = meets(machine, program, survives);
    machine.follow(&outcome.only(1, "error icd-malformed", &file, &["carriage return"]));

    machine.set("OCL_ICD_VENDORS", "/opt/staged/home");
    let outcome = meets(machine, program, survives);
    machine.follow(&outcome.only(1, "error env-override", "OCL_ICD_VENDORS", &["proven"]));
    works(machine, program);
}

#[test]
#[ignore = "needs pyopencl's wheel"]
fn pyopencls_wheel_has_a_renamed_loader() {
    let (mut machine, program) = (on_fake(), python("pyopencl-wheel", LIST_DEVICES));
    works(&machine, &program).prints(&["pyopencl/.libs/libOpenCL-"]);
    is_broken_and_cured(&mut machine, "acme", &program, false);
}

#[test]
#[ignore = "needs pyopencl's wheel and PoCL"]
fn pyopencls_own_mistakes_are_its_own() {
    let machine = on_pocl();
    let kernel = |body| python("pyopencl-wheel", &RUN_KERNEL.replace("BODY", body));
    works(&machine, &kernel(""));
    let failed = "error program-call-failed";
    meets(&machine, &kernel("undeclared = 1;"), false).only(1, failed, "python", &["undeclared"]);

    let outcome = meets(&machine, &python("pyopencl-wheel", ASK_FOR_GPU), false);
    outcome.only(1, failed, "python", &["asks for a GPU", "has no GPU"]);

    let crash = format!("{LIST_DEVICES}; import ctypes; ctypes.string_at(0)");
    let outcome = meets(&machine, &python("pyopencl-wheel", &crash), false);
    outcome.only(1, "error program-failed", "python", &["not implicated", "SIGSEGV"]);
}

#[test]
#[ignore = "needs pyopencl's wheel with PoCL"]
fn a_wheel_with_pocl_needs_nothing_from_the_system() {
    let (mut machine, program) =
        (Machine::sandboxed(), python("pyopencl-wheel-pocl", LIST_DEVICES));
    works(machine.without(&["libpocl", "libOpenCL"]), &program).prints(&["libpocl-"]);

    machine.set("OCL_ICD_VENDORS", "/nonexistent/");
    let finding = meets(&machine, &program, false).only(1, "error env-override", "VENDORS", &[]);
    works(machine.follow(&finding), &program);

    let libraries = real::tool("pyopencl-wheel-pocl/lib/python3.11/site-packages");
    std::fs::create_dir(machine.path("empty")).unwrap();
    machine.mount("empty", libraries.join("pocl_binary_distribution/.libs"));
    meets(&machine, &program, false).only(1, "error dependency-missing", ".so", &["libhwloc-"]);
}

#[test]
#[ignore = "needs conda's pyopencl"]
fn condas_pyopencl_misses_the_systems_drivers() {
    let (mut machine, program) = (on_fake(), python("pyopencl-conda", LIST_DEVICES));
    machine.stage_conda(&real::tool("pyopencl-conda"));
    let loader = "pyopencl-conda/lib/libOpenCL.so.1";
    let finding =
        meets(&machine, &program, false).only(1, "error loader-shadowed", loader, &["proven"]);
    works(machine.follow(&finding), &program);

    std::fs::remove_file(machine.path("vendors/acme.icd")).unwrap();
    let outcome = meets(machine.without(&["libpocl"]), &program, false);
    outcome.only(1, "error no-driver", "pyopencl-conda/etc/OpenCL/vendors", &["pocl-cpu"]);
}

#[test]
#[ignore = "needs conda's pyopencl"]
fn condas_pyopencl_with_the_link_shares_the_systems_faults() {
    let (mut machine, program) = (on_fake(), python("pyopencl-conda-system", LIST_DEVICES));
    works(&machine, &program).prints(&["pyopencl-conda-system/lib/libOpenCL.so.1"]);
    is_broken_and_cured(&mut machine, "acme", &program, false);
}

#[test]
#[ignore = "needs pyopencl and Intel's CPU runtime"]
fn intels_runtime_is_lost_only_where_libstdcxx_is_old() {
    let mut machine = Machine::sandboxed();
    machine.register("intel", real::intel());
    works(&machine, &python("pyopencl-conda-system", LIST_DEVICES));
    let outcome = meets(&machine, &python("pyopencl-conda-system", ASK_FOR_GPU), false);
    outcome.only(1, "error program-call-failed", "python", &["asks for a GPU"]);

    let program = python("pyopencl-wheel", LIST_DEVICES);
    let texts = ["newer libstdc++.so.6 than the program had loaded", "proven"];
    let outcome = meets(&machine, &program, false);
    let finding = outcome.only(1, "error dependency-incompatible", "libintelocl.so", &texts);
    works(machine.follow(&finding), &program);
}

#[test]
#[ignore = "needs ffmpeg and PoCL"]
fn ffmpeg() {
    let program = words(
        "ffmpeg -v error -init_hw_device opencl=o -filter_hw_device o -f lavfi -i testsrc=d=0.1 \
         -vf format=yuv420p,hwupload,avgblur_opencl,hwdownload,format=yuv420p -f null -",
    );
    let outcome = works(&on_pocl(), &program);
    assert_ne!(outcome.json["program"]["processes"][0]["launches"], 0);

    let program =
        words("ffmpeg -v error -init_hw_device opencl=o -f lavfi -i nullsrc=d=0.1 -f null -");
    let mut machine = on_fake();
    is_broken_and_cured(&mut machine, "acme", &program, false);
    machine.fake("acme", fault("clCreateContext", "crash"));
    meets(&machine, &program, false).only(1, "error driver-crash", "libacme.so", &[]);
}

#[test]
#[ignore = "needs hashcat and PoCL"]
fn hashcat() {
    is_broken_and_cured(&mut on_pocl(), "pocl", &words("hashcat -I"), false);
}

#[test]
#[ignore = "needs OpenCV and PoCL"]
fn opencv() {
    let code =
        "import cv2; cv2.add(cv2.UMat(8, 8, cv2.CV_8U), 1).get(); exit(not cv2.ocl.useOpenCL())";
    let (mut machine, program) = (on_pocl(), python("opencv", code));
    meets(&machine, &program, false).only(1, "error program-call-failed", "python", &["a GPU"]);
    machine.set("OPENCV_OPENCL_DEVICE", ":CPU:");
    is_broken_and_cured(&mut machine, "pocl", &program, false);
}

#[test]
#[ignore = "needs darktable and PoCL"]
fn darktable() {
    let (mut machine, program) = (on_pocl(), words("darktable-cltest"));
    works(&machine, &program).names("program-fell-back", "darktable-cltest", &["no GPU"]);
    is_broken_and_cured(&mut machine, "pocl", &program, true);
}

#[test]
#[ignore = "needs clinfo"]
fn clinfo() {
    let (mut machine, program) = (on_fake(), words("clinfo --list"));
    is_broken_and_cured(&mut machine, "acme", &program, true);
    machine.fake("acme", fault("clGetDeviceIDs", "crash"));
    meets(&machine, &program, false).only(1, "error driver-crash", "libacme.so", &[]);
}
