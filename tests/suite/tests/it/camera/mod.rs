//! The camera example, which checks each of its stages against the CPU.

use crate::embedding::{example, on_pocl};
use picocl_tests::{Machine, Outcome, real, repository};
use std::path::PathBuf;

/// The least size, one whose sides are multiples of no group, and one that spans several tiles.
const SMALL: [[u16; 2]; 3] = [[2, 2], [38, 22], [70, 74]];

fn on(driver: PathBuf, variables: &[(&str, &str)]) -> Machine {
    let mut machine = Machine::new();
    machine.unset("PICOCL_LIBRARY").register("driver", driver);
    for (name, value) in variables {
        machine.set(name, value);
    }
    machine
}

/// Runs three frames, so that a shot is used again, and gives the standard error.
fn log_of_passing(machine: &Machine, [width, height]: [u16; 2]) -> String {
    let arguments = [width, height, 3].map(|number| number.to_string());
    let outcome = Outcome::new(machine.command(example("camera")).args(arguments));
    assert_eq!(outcome.status, 0, "{width} x {height}: {}", outcome.log);
    outcome.prints(&[&format!("3 frames of {width} x {height} match the CPU")]);
    outcome.log
}

#[test]
#[ignore = "needs PoCL, Rusticl and ocl-icd"]
fn every_stage_is_right_on_pocl_and_rusticl() {
    for machine in [on_pocl(), on(real::rusticl(), &[("RUSTICL_ENABLE", "llvmpipe")])] {
        for size in SMALL.into_iter().chain([[1366, 770]]) {
            log_of_passing(&machine, size);
        }
    }
}

#[test]
#[ignore = "needs Oclgrind and ocl-icd"]
fn oclgrind_finds_nothing_even_with_small_groups() {
    for most_items in ["1024", "12", "1"] {
        let variables = [
            ("OCLGRIND_CHECK_API", "1"),
            ("OCLGRIND_DATA_RACES", "1"),
            ("OCLGRIND_MAX_WGSIZE", most_items),
        ];
        let machine = on(real::oclgrind(), &variables);
        for size in SMALL {
            assert_eq!(log_of_passing(&machine, size), "", "{size:?} in groups of {most_items}");
        }
    }
}

#[test]
#[ignore = "needs a C compiler, PoCL and ocl-icd"]
fn every_object_is_released() {
    let mut machine = on_pocl();
    let library = machine.compile("counting.so", include_str!("counting.c"), &["-lOpenCL"]);
    let log = log_of_passing(machine.set("PICOCL_LIBRARY", library), [38, 22]);
    let counts: Vec<Vec<_>> = log.lines().map(|line| line.split(' ').collect()).collect();
    assert_eq!(counts.len(), 7, "{log}");
    for count in counts {
        assert!(matches!(count[..], [_, created, "0"] if created != "0"), "{log}");
    }
}

#[test]
#[ignore = "needs a C compiler, PoCL and ocl-icd"]
fn a_wrong_result_names_its_stage() {
    // Only new memory is zeroed, so the second frame's histogram is added to the first's.
    const FILLS_ONCE: &str = r#"#define _GNU_SOURCE
        #include <dlfcn.h>
        #define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h, long event
        int clEnqueueFillBuffer(PARAMETERS) {
            int (*fill)(PARAMETERS) = dlsym(RTLD_NEXT, "clEnqueueFillBuffer");
            return event ? fill(a, b, c, d, e, f, g, h, event) : 0;
        }"#;
    let mut machine = on_pocl();
    let library = machine.compile("forgetful.so", FILLS_ONCE, &["-lOpenCL"]);
    machine.set("PICOCL_LIBRARY", library);
    let outcome = Outcome::new(machine.command(example("camera")).args(["38", "22"]));
    assert_eq!(outcome.status, 1);
    assert!(outcome.log.starts_with("histogram: element "), "{}", outcome.log);
}

#[test]
fn a_size_that_nv12_lacks_is_refused() {
    for size in [["641", "480"], ["640", "0"], ["65536", "2"]] {
        let outcome = Outcome::new(Machine::new().command(example("camera")).args(size));
        assert_eq!(outcome.status, 1);
        assert!(outcome.log.contains("each side is even"), "{}", outcome.log);
    }
}

#[test]
fn the_manuals_excerpts_are_the_examples_code() {
    let read = |path: &str| std::fs::read_to_string(repository().join(path)).unwrap();
    let unindented = |text: &str| text.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let files = ["kernels", "pipeline", "main"];
    let code = files.map(|name| unindented(&read(&format!("core/examples/camera/{name}.rs"))));
    let manual = read("docs/embedding.md");
    let section = manual.split("\n## ").find(|text| text.starts_with("A camera pipeline")).unwrap();
    let blocks: Vec<_> =
        section.split("```").filter_map(|text| text.strip_prefix("rust")).collect();
    assert!(!blocks.is_empty());
    for excerpt in blocks.iter().flat_map(|block| block.split("// ...")).map(unindented) {
        assert!(code.iter().any(|file| file.contains(&excerpt)), "not in the example:\n{excerpt}");
    }
}
