//! How a program comes by its loader and its drivers.

use crate::{Bed, LINKED};
use picocl_diag_model::observation::{Place, State};
use picocl_diag_model::subject::Resource;
use picocl_tests::real;
use std::process::Command;

#[test]
#[ignore = "needs ocl-icd"]
fn each_way_of_linking_is_observed() {
    let bed = Bed::healthy();
    let loader = real::ocl_icd().canonicalize().unwrap();
    for options in ["-Wl,-z,lazy", "-Wl,-z,now", "-fno-plt", "-no-pie"] {
        let program = bed.program("start()", &[options, "-lOpenCL"]);
        let (process, subject) = bed.succeeds(program.clone());
        assert_eq!((process.calls, process.state, process.is_first), (3, State::Exited, true));
        let search = process.loader().unwrap();
        assert_eq!((search.is_linked, search.place), (true, Place::System));
        assert_eq!(search.asker.to_path(), program);
        assert_eq!(subject.loader.unwrap().to_path(), loader);
        assert_eq!(process.drivers[0].found.as_ref().unwrap().to_path(), bed.path("libfake.so"));
        assert_eq!(process.platforms[0].origin.as_ref().unwrap().to_path(), bed.path("libfake.so"));
        assert!(process.platforms[0].devices[0].chosen);
    }
}

#[test]
#[ignore = "needs real loaders"]
fn a_renamed_loader_is_observed_each_time_that_it_is_opened() {
    for loader in [real::ocl_icd(), real::conda_loader(), real::nvidia_loader()] {
        let bed = Bed::healthy();
        bed.machine.write("own/libcompute.so", std::fs::read(&loader).unwrap());
        let body = r#"for (int i = 0; i < 10; i++) visit("libcompute.so")"#;
        let (process, _) = bed.succeeds(bed.program(body, &["-Wl,-rpath,$ORIGIN/own"]));
        assert_eq!((process.calls, process.platforms.len()), (10, 1), "{loader:?}");
        assert_eq!(process.unasked_platforms, [0]);
        let [search] = &process.loaders[..] else { panic!("{:?}", process.loaders) };
        assert_eq!((search.is_linked, search.place), (false, Place::RunPath));
        assert_eq!(search.found.as_ref().unwrap().to_path(), bed.path("own/libcompute.so"));
    }
}

#[test]
#[ignore = "needs real loaders"]
fn of_two_loaders_the_one_that_is_used_comes_first() {
    let bed = Bed::healthy();
    let body = format!("visit({:?})", real::nvidia_loader());
    let (process, _) = bed.succeeds(bed.program(&body, &["-Wl,--no-as-needed", "-lOpenCL"]));
    let places = Vec::from_iter(process.loaders.iter().map(|search| search.place));
    assert_eq!((places, process.calls), (vec![Place::Path, Place::System], 1));
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_variable_that_chooses_the_loader_is_named() {
    for (variable, value, place) in [
        ("LD_PRELOAD", "own/libOpenCL.so.1", Place::Preload),
        ("LD_LIBRARY_PATH", "own", Place::Variable),
    ] {
        let mut bed = Bed::healthy();
        bed.machine.write("own/libOpenCL.so.1", std::fs::read(real::ocl_icd()).unwrap());
        bed.set(variable, bed.path(value));
        let (process, _) = bed.succeeds(bed.program("start()", LINKED));
        assert_eq!((process.loader().unwrap().place, process.calls), (place, 3));
    }
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn a_failed_search_for_a_loader_is_kept_with_its_conditions() {
    let bed = Bed::empty();
    let body = r#"setenv("LATE", "1", 1); assert(!dlopen("libOpenCL.so.9", RTLD_NOW))"#;
    let (process, subject) = bed.succeeds(bed.program(body, &[]));
    assert_eq!(
        (process.loaders[0].name.as_str(), &process.loaders[0].found),
        ("libOpenCL.so.9", &None)
    );
    assert!(subject.environment.has("LATE"));
}

#[test]
#[ignore = "needs ocl-icd"]
fn drivers_that_are_missing_damaged_or_unlinkable_are_told_apart() {
    let bed = Bed::healthy();
    bed.machine.register("missing", "libmissing.so");
    bed.machine.register("damaged", bed.machine.write("libdamaged.so", "text"));
    bed.machine.compile("libgone.so", "", &[]);
    bed.machine.compile("libneedy.so", "", &["-L.", "-lgone"]);
    bed.machine.register("needy", bed.path("libneedy.so"));
    let (process, _) = bed.succeeds(bed.program("start()", LINKED));
    let mut fates = Vec::new();
    for search in &process.drivers {
        fates.push((search.name.file_name(), search.found.is_some(), search.was_dropped));
    }
    fates.sort();
    let expected = [
        ("libdamaged.so", true, true),
        ("libfake.so", true, false),
        ("libmissing.so", false, false),
        ("libneedy.so", true, true),
    ];
    assert_eq!(fates, expected);
}

#[test]
#[ignore = "needs ocl-icd"]
fn the_subject_is_the_process_at_its_first_call() {
    let bed = Bed::healthy();
    let body = r#"extern char **environ; assert(environ);
        setenv("BEFORE", "1", 1); unsetenv("PATH"); assert(!chdir("/usr"));
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 200}); dlopen("libresolv.so.2", RTLD_NOW);
        start(); setenv("AFTER", "1", 1)"#;
    let program = bed.program(body, LINKED);
    let (_, subject) = bed.succeeds(program.clone());
    let names = Vec::from_iter(subject.environment.0.keys().map(|name| name.as_str()));
    assert_eq!(names, ["BEFORE", "HOME", "OCL_ICD_VENDORS", "TMPDIR"]);
    assert_eq!((subject.directory.as_str(), subject.program.unwrap().to_path()), ("/usr", program));
    let files = subject.limits[&Resource::OpenFiles];
    assert_eq!((files.soft, files.hard), (100, Some(200)));
    assert_eq!(subject.account, bed.subject.account);
    assert_eq!(subject.libraries.last().unwrap().file_name(), "libresolv.so.2");
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn a_static_program_is_known_not_to_have_been_seen() {
    let bed = Bed::empty();
    for (options, is_seen) in [(&[][..], true), (&["-static"], false)] {
        let recorded = bed.observe(&mut Command::new(bed.program("", options))).recorded;
        assert_eq!((recorded.saw_first, recorded.processes.len()), (is_seen, 0));
    }
}
