//! `diag info`, beside clinfo.

use opencl_sys::*;
use picocl_tests::{Machine, Value, answers, fault, json, real, run};
use std::collections::BTreeSet;

fn clinfo(machine: &Machine, arguments: &[&str]) -> String {
    run(machine
        .command("stdbuf")
        .arg("-oL")
        .arg(real::tool("clinfo/usr/bin/clinfo"))
        .args(arguments))
}

/// A refusal's text names clinfo's own source lines, so only its status is compared.
fn comparable(text: &str) -> BTreeSet<String> {
    let refusal = |line: &str| {
        Some(format!("{}<error{}", line.split_once('<')?.0, line.rsplit_once(": error")?.1))
    };
    text.lines().map(|line| refusal(line).unwrap_or(line.into())).collect()
}

/// Asserts that each of clinfo's lines is one of ours, and returns how many there are.
#[track_caller]
fn has_every_raw_line(machine: &Machine, varying: &[&str]) -> usize {
    let (theirs, ours) = (
        comparable(&clinfo(machine, &["--raw"])),
        comparable(&machine.diag(&["info", "--raw"]).text),
    );
    // clinfo 3.0.25 garbles the names of these flags.
    let varying = [varying, &["FP_ATOMIC_CAPABILITIES"]].concat();
    let missing: Vec<_> = theirs
        .difference(&ours)
        .filter(|line| !varying.iter().any(|name| line.contains(name)))
        .collect();
    let beside_ours = |line: &&String| {
        format!(
            "{line}\n{}\n",
            ours.iter()
                .find(|own| own.split_whitespace().take(2).eq(line.split_whitespace().take(2)))
                .map_or("", |own| own)
        )
    };
    assert!(missing.is_empty(), "{}", String::from_iter(missing.iter().map(beside_ours)));
    theirs.len()
}

fn on_system_loader() -> Machine {
    let mut machine = Machine::new();
    machine.unset("PICOCL_LIBRARY").set("RUSTICL_ENABLE", "llvmpipe").set("LP_CL", "1");
    machine
}

#[test]
#[ignore = "needs clinfo, PoCL, Rusticl, Clover, Oclgrind and ocl-icd"]
fn raw_lines_equal_clinfos_on_real_drivers() {
    let machine = on_system_loader();
    for (name, driver) in [
        ("pocl", real::pocl()),
        ("rusticl", real::rusticl()),
        ("clover", real::clover()),
        ("oclgrind", real::oclgrind()),
    ] {
        machine.register(name, driver);
    }
    // PoCL derives these from the memory that is free.
    let varying = ["[POCL/0]    CL_DEVICE_GLOBAL_MEM_SIZE"];
    assert!(has_every_raw_line(&machine, &varying) > 300);
    for arguments in [
        &["-l"][..],
        &["-l", "--raw"],
        &["--prop", "CL_DEVICE_NAME"],
        &["--prop", "max-compute", "-d", "1:0"],
    ] {
        assert_eq!(
            machine.diag(&[&["info"], arguments].concat()).text,
            clinfo(&machine, arguments)
        );
    }
    assert_eq!(machine.diag(&["info", "--prop", "IMAGE2D", "-d", "1:0"]).text.lines().count(), 2);

    let machine = on_system_loader();
    machine.register("pocl", real::pocl7());
    // It has a flag that is newer than clinfo.
    assert!(has_every_raw_line(&machine, &[varying[0], "COMMAND_BUFFER_CAPABILITIES"]) > 120);
}

/// A GPU with every extension that brings a property, and an answer of its own for each key.
fn every_vendors_device() -> Value {
    let table = std::fs::read_to_string(
        picocl_tests::repository().join("diag/inspect/src/properties/table.rs"),
    )
    .unwrap();
    let extensions: BTreeSet<_> =
        table.split([' ', '"']).filter(|word| word.starts_with("cl_")).collect();
    let extensions = json!({ "text": Vec::from_iter(extensions).join(" ") });
    let words = |words: &[u32]| json!({ "bytes": Vec::from_iter(words.iter().flat_map(|word| word.to_ne_bytes())) });
    // clinfo prints a family's properties in place of its capabilities, so they are equal here.
    let family = [&[3, 0, 3, 0, 2, u32::from_ne_bytes(*b"ccs\0")][..], &[0; 16]].concat();

    // clinfo crashes where a vector width is refused.
    let widths = (0x1006..=0x100B).chain(0x1036..=0x103C).chain([0x1034]);
    let numbers =
        widths.chain(0x4000..=0x400A).chain(0x4040..=0x404E).chain(0x4250..=0x4255).chain([
            0x4032, 0x4034, 0x407E, 0x40F3, 0x410B, 0x410C, 0x410D, 0x41E0, 0x41EA, 0x2035, 0x106E,
            0x4230,
        ]);
    let sizes = [0x4030, 0x4031, 0x4033, 0x4036, 0x403C, 0x40A0, 0x40A1, 0x40BF, 0x417E, 0x417F];
    let flags = (0x4190..=0x4194)
        .chain(0x4231..=0x4233)
        .chain([0x4256, 0x40B6, 0x41E4, 0x41EE, 0x12A9, 0x12AA, 0x12B0, 0x1032, 0x1033]);
    let mut all: Vec<_> = numbers.map(|key| (key, json!({ "u32": key }))).collect();
    all.extend(
        [0x4004, 0x4005, 0x4006, 0x4049, 0x410C, 0x410D]
            .map(|key| (key, json!({ "u32": key % 2 }))),
    );
    all.extend(sizes.map(|key| (key, json!({ "u64": key }))));
    all.extend(flags.map(|key| (key, json!({ "u64": 3 }))));
    all.extend(
        [CL_PLATFORM_VERSION, CL_DEVICE_VERSION]
            .map(|key| (key, json!({ "text": "OpenCL 3.0 fake" }))),
    );
    all.extend([
        (CL_PLATFORM_EXTENSIONS, extensions.clone()),
        (CL_DEVICE_EXTENSIONS, extensions),
        (CL_DEVICE_IMAGE_SUPPORT, json!({ "u32": 1 })),
        (CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, json!({ "size": 1 })),
        (CL_DEVICE_TERMINATE_CAPABILITY_KHR, json!({ "u64": 1 })),
        (CL_DEVICE_BOARD_NAME_AMD, json!({ "text": "Board" })),
        (CL_DEVICE_TOPOLOGY_AMD, words(&[1, 0, 0, 0, 0, 0x0102_0300])),
        (CL_DEVICE_PCI_BUS_INFO_KHR, words(&[1, 0xA2, 3, 4])),
        (CL_DEVICE_UUID_KHR, words(&[0x0102_0304, 5, 6, 7])),
        (CL_DEVICE_LUID_KHR, words(&[0x0102_0304, 5])),
        (CL_DEVICE_SUB_GROUP_SIZES_INTEL, words(&[8, 0, 16, 0])),
        (CL_DEVICE_SUPPORTED_REGISTER_ALLOCATIONS_ARM, words(&[32, 64])),
        (CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL, words(&[&family[..], &family].concat())),
        (CL_DEVICE_NUM_SIMULTANEOUS_INTEROPS_INTEL, json!({ "u32": 2 })),
        (CL_DEVICE_SIMULTANEOUS_INTEROPS_INTEL, words(&[0x2008, 0x200A, 0, 0x2008, 0x4014, 0])),
        (CL_DEVICE_PARTITION_TYPES_EXT, words(&[0x4050, 0, 0x4051, 0, 0x4053, 0])),
        (CL_DEVICE_AFFINITY_DOMAINS_EXT, words(&[1, 0, 0x10, 0])),
        (CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, words(&[0x2060, 0x2067])),
        (CL_DEVICE_SEMAPHORE_TYPES_KHR, words(&[1])),
        (CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR, words(&[0x2055, 0x2058])),
        (CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, json!({ "u32": 2 })),
        (CL_DEVICE_LOCAL_MEM_TYPE, json!({ "u32": 1 })),
        (CL_DEVICE_GLOBAL_FREE_MEMORY_AMD, words(&[9, 0, 8, 0])),
        (0x4088, json!({ "u32": 2 })),
        (0x4089, words(&[0x10, 0, 0x20, 0])),
    ]);
    answers(&all)
}

#[test]
#[ignore = "needs clinfo and ocl-icd"]
fn vendor_properties_equal_clinfos_on_the_fake_driver() {
    let machine = on_system_loader();
    machine.fake("vendors", every_vendors_device());
    assert!(has_every_raw_line(&machine, &[]) > 200);
}

#[test]
fn json_has_real_types_and_text_has_units_and_origins() {
    let machine = Machine::new();
    machine.fake("good", every_vendors_device());
    let outcome = machine.json(&["info"]);
    let (platform, device) =
        (&outcome.list("platforms")[0], &outcome.list("platforms")[0]["devices"][0]);
    assert!(
        platform["library"].as_str().unwrap().ends_with("libgood.so")
            && platform["registrations"][0].as_str().unwrap().ends_with("good.icd")
    );
    for (name, expected) in [
        ("CL_DEVICE_GLOBAL_MEM_SIZE", json!(16 << 20)),
        ("CL_DEVICE_AVAILABLE", json!(true)),
        ("CL_DEVICE_TYPE", json!(["CL_DEVICE_TYPE_GPU"])),
        ("CL_DEVICE_MAX_WORK_ITEM_SIZES", json!([256, 256, 256])),
        ("CL_DEVICE_IP_VERSION_INTEL", json!("0.4.592")),
    ] {
        assert_eq!(device["properties"][name], expected, "{name}");
    }
    assert!(
        device["errors"]["CL_DEVICE_MAX_SAMPLERS"].as_str().unwrap().contains("CL_INVALID_VALUE")
    );
    machine.diag(&["info"]).prints(&["good.icd", "16 MiB", "denorm, inf nan", "1024 bits"]);
    assert_eq!(machine.diag(&["info", "--prop", "NO_SUCH"]).status, 2);
}

#[test]
fn no_context_is_made_where_the_device_states_its_multiple() {
    let (machine, mut script) = (Machine::new(), every_vendors_device());
    script["faults"] = fault("clCreateContext", "crash")["faults"].take();
    machine.fake("good", script);
    assert_eq!(machine.diag(&["info"]).status, 0);
}

#[test]
fn a_broken_driver_costs_only_its_own_section() {
    for (script, status) in [
        (fault("dlopen", "crash"), 1),
        (fault("clGetDeviceInfo", "hang"), 1),
        (fault("clGetDeviceInfo", json!({ "size": u64::MAX >> 1 })), 0),
        (answers(&[(CL_DEVICE_NAME, json!({ "bytes": [34, 92, 255, 27, 10] }))]), 0),
    ] {
        let machine = Machine::new();
        machine.fake("a-bad", script);
        machine.fake("b-good", json!({}));
        let outcome = machine.json(&["info", "--timeout", "1"]);
        let good = outcome.list("platforms").last().unwrap();
        assert_eq!(
            (outcome.status, &good["devices"][0]["properties"]["CL_DEVICE_NAME"]),
            (status, &json!("Fake device")),
            "{}",
            outcome.text
        );
        assert_eq!(good["index"], outcome.list("platforms").len() - 1);
    }
}

#[test]
fn with_no_platform_it_points_to_the_check() {
    assert_eq!(
        Machine::new().diag(&["info"]).prints(&["no OpenCL platform", "diag check"]).status,
        1
    );
}
