//! Which loader programs get, what it does to drivers and layers, and how it dispatches.

use opencl_sys::{CL_PLATFORM_EXTENSIONS, CL_PLATFORM_ICD_SUFFIX_KHR};
use picocl_tests::{Machine, Value, answers, json, library, real};

#[test]
fn a_loader_that_drops_an_argument_is_reported_by_function_and_argument() {
    let mut machine = Machine::new();
    machine.fake("good", json!({ "devices": 0 }));
    let outcome = machine.json(&["--thorough"]);
    assert_eq!(
        (&outcome.json["loader"]["functions_verified"], &outcome.json["loader"]["api_level"]),
        (&json!(111), &json!("3.0"))
    );
    let outcome =
        machine.set("TEST_LOADER_DROPS", "clCreateImage2D").json(&["check", "--thorough"]);
    let finding = outcome.names(
        "loader-dispatch",
        "libpicocl_test_loader.so",
        &["clCreateImage2D: argument 8 (`errcode_ret`)"],
    );
    assert_eq!((&finding["severity"], &finding["evidence"]), (&json!("error"), &json!([])));
}

#[test]
#[ignore = "needs ocl-icd, conda's and CUDA's loaders"]
fn real_loaders_are_identified_and_dispatch_correctly() {
    for (loader, kind) in [
        (real::ocl_icd(), "ocl-icd"),
        (real::conda_loader(), "ocl-icd"),
        (real::nvidia_loader(), "NVIDIA's loader"),
    ] {
        let mut machine = Machine::sandboxed();
        machine.fake("idle", json!({ "devices": 0 }));
        let outcome = machine
            .set("PICOCL_LIBRARY", loader)
            .set("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/")
            .json(&["--thorough"]);
        outcome.expect(1, &["error no-devices"]);
        assert_eq!(outcome.json["loader"]["kind"], kind);
        assert!(
            outcome.json["loader"]["functions_verified"].as_u64() >= Some(109),
            "{}",
            outcome.text
        );
    }
}

#[test]
#[ignore = "needs ocl-icd and conda's loader"]
fn condas_loader_misses_the_systems_drivers() {
    let mut machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    machine.use_loader(&real::conda_loader()).mount("tmp", real::tool("pocl7/etc/OpenCL/vendors"));
    let finding = machine.check().only(
        1,
        "error loader-shadowed",
        "loader/libOpenCL.so.1",
        &["pocl7/etc/OpenCL/vendors", "proven"],
    );
    machine.follow(&finding).check().expect(0, &[]);
}

#[test]
#[ignore = "needs a C compiler and ocl-icd"]
fn an_old_or_broken_loader_wins_the_search() {
    let mut machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    let mut old = std::fs::read(library("picocl_test_loader")).unwrap();
    // Renaming an export hides it.
    replace(&mut old, b"\0clCreateImage\0", b"\0clCreateImagf\0");
    machine.use_loader(&machine.write("old.so", old));
    machine.diagnoses_and_cures(
        0,
        "warning loader-shadowed",
        "loader/libOpenCL.so.1",
        &["API level is 1.1", "ocl-icd"],
    );
    machine.use_loader(&machine.write("empty.so", ""));
    machine.diagnoses_and_cures(1, "error no-loader", "loader/libOpenCL.so.1", &["empty"]);
}

fn replace(bytes: &mut [u8], from: &[u8], to: &[u8]) {
    let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(from)).collect();
    assert!(!places.is_empty());
    places.into_iter().for_each(|at| bytes[at..at + to.len()].copy_from_slice(to));
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_vendors_own_library_is_checked_through_itself() {
    // The test loader, made to read one private directory and to look like no loader.
    let mut own = std::fs::read(library("picocl_test_loader")).unwrap();
    replace(&mut own, b"/etc/OpenCL/vendors\0", b"/opt/staged/private\0");
    let mut machine = Machine::sandboxed();
    machine.write(
        "private/own.icd",
        machine.install_fake("lib/libown.so", json!({})).to_str().unwrap(),
    );
    let outcome = machine.set("PICOCL_LIBRARY", machine.write("libOpenCL.so", &own)).check();
    assert_eq!(outcome.expect(0, &[]).statuses("libOpenCL.so"), ["pass"]);

    machine.install_fake("lib/libown.so", json!({ "kernel": { "miscomputes": 7 } }));
    machine.check().only(1, "error wrong-result", "libOpenCL.so", &[]);

    machine.install_fake("lib/libown.so", json!({}));
    machine.fake("good", json!({}));
    machine.use_loader(&machine.path("libOpenCL.so"));
    machine.diagnoses_and_cures(
        1,
        "error loader-shadowed",
        "libOpenCL.so.1",
        &["one vendor's own", "libgood.so"],
    );
}

#[test]
#[ignore = "needs ocl-icd"]
fn ocl_icd_drops_drivers_that_lack_parts_of_the_extension() {
    for (script, said) in [
        (answers(&[(CL_PLATFORM_EXTENSIONS, json!({ "text": "" }))]), "does not list cl_khr_icd"),
        (json!({ "lacks": ["lookup:clGetPlatformInfo"] }), "clGetPlatformInfo"),
    ] {
        let mut machine = Machine::sandboxed();
        machine.fake("odd", script);
        assert_eq!(machine.check().statuses(""), ["pass"]);
        machine.diagnoses_and_cures(1, "error loader-drops-driver", "libodd.so", &[said]);
    }
    let machine = Machine::sandboxed();
    machine.fake("odd", answers(&[(CL_PLATFORM_ICD_SUFFIX_KHR, Value::Null)]));
    machine.check().only(1, "error loader-drops-driver", "libodd.so", &["SUFFIX"]);
}

#[test]
fn the_pair_that_cannot_share_a_process_is_found() {
    for (act, said) in [(json!("abort"), "SIGABRT"), (json!({ "fail": -6 }), "vanish")] {
        let mut machine = Machine::new();
        machine.fake("a-first", json!({}));
        machine.fake("b-bystander", json!({}));
        machine.fake("c-second", json!({ "faults": [{ "at": "clIcdGetPlatformIDsKHR", "beside": "liba-first.so", "do": act }] }));
        machine.diagnoses_and_cures(
            1,
            "error driver-conflict",
            "libc-second.so",
            &["liba-first.so", said],
        );
    }
}

#[test]
#[ignore = "needs PoCL 3 and 7, ocl-icd"]
fn two_releases_of_pocl_conflict() {
    let mut machine = Machine::sandboxed();
    machine.register("old", real::pocl());
    machine.register("new", real::pocl7());
    machine.diagnoses_and_cures(1, "error driver-conflict", "libpocl.so.2", &["works alone"]);
}

#[test]
#[ignore = "needs a C compiler and ocl-icd"]
fn layers_that_are_missing_or_crash() {
    let layer = |start: &str| {
        format!("int clGetLayerInfo(unsigned key, unsigned long room, unsigned *version, void *size) {{ *version = 100; return 0; }}
        int clInitLayer(unsigned count, void *next, unsigned *own_count, void **own) {{ {start}; *own_count = count; *own = next; return 0; }}")
    };
    let mut machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    let fine = machine.compile("lib/libfine.so", &layer(""), &[]);
    machine.set("OPENCL_LAYERS", &fine).check().expect(0, &[]);
    for (bad, said) in [
        (machine.compile("lib/libcrash.so", &layer("__builtin_trap()"), &[]), "SIGILL"),
        (machine.compile("lib/libplain.so", "", &[]), "clInitLayer"),
        ("/gone/liblayer.so".into(), "does not exist"),
    ] {
        machine.set("OPENCL_LAYERS", std::env::join_paths([&fine, &bad]).unwrap());
        machine.diagnoses_and_cures(1, "error layer-broken", bad.to_str().unwrap(), &[said]);
    }
}

#[test]
#[ignore = "needs ocl-icd"]
fn things_that_trip_only_some_programs_are_notes() {
    let mut machine = Machine::new();
    machine.fake("a-empty", json!({ "devices": 0 }));
    machine.fake("b-good", json!({}));
    machine.check().expect(0, &[]).names("empty-first-platform", "Fake a-empty", &["platform 1"]);

    machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    std::fs::remove_file(machine.without(&[]).path("system/libOpenCL.so")).unwrap();
    machine.check().expect(0, &[]).names(
        "loader-link-missing",
        "libOpenCL.so",
        &["ocl-icd-opencl-dev"],
    );
}

#[test]
#[ignore = "needs a C compiler, Oclgrind and ocl-icd"]
fn a_layer_that_loses_launches_is_caught_through_the_loader() {
    let mut machine = Machine::sandboxed();
    let source = "static void *table[256];
        static int lose(void) { return -5; }
        int clGetLayerInfo(unsigned key, unsigned long room, unsigned *version, void *size) { *version = 100; return 0; }
        int clInitLayer(unsigned count, void **next, unsigned *own_count, void ***own) {
            table[59] = lose; *own_count = count; *own = table; return 0;
        }";
    machine.register("vendor", real::oclgrind());
    let layer = machine.compile("lib/liblossy.so", source, &[]);
    machine.set("OPENCL_LAYERS", layer).json(&["--thorough"]).names(
        "layer-broken",
        "liblossy.so",
        &[],
    );
    machine.diagnoses_and_cures(
        1,
        "error layer-broken",
        "liblossy.so",
        &["clEnqueueNDRangeKernel", "proven"],
    );
}

#[test]
fn a_pair_that_clashes_only_when_it_compiles_is_found() {
    for (act, said) in
        [(json!("crash"), "SIGSEGV"), (json!({ "fail": -11 }), "fails the reference check")]
    {
        let mut machine = Machine::new();
        machine.fake("a", json!({}));
        machine.fake(
            "b",
            json!({ "faults": [{ "at": "clBuildProgram", "beside": "liba.so", "do": act }] }),
        );
        machine.fake("c", json!({}));
        machine.diagnoses_and_cures(
            1,
            "error driver-conflict",
            "libb.so",
            &["liba.so", "clBuildProgram", said],
        );
    }
}

#[test]
fn a_lone_driver_compiles_only_once() {
    let machine = Machine::new();
    machine.fake("good", json!({ "trace": true }));
    machine.fake("idle", json!({ "devices": 0 }));
    machine.check().expect(0, &[]);
    let calls = std::fs::read_to_string(machine.path("lib/libgood.so.calls")).unwrap();
    assert_eq!(calls.matches("clBuildProgram").count(), 1);
}
