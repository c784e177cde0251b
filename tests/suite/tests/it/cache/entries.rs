//! What the cache keeps and loads, on the fake driver in this process.

use super::{files, programs};
use opencl_sys::*;
use picocl::{Call, guard::Cache};
use picocl_tests::{Fake, answers, fault, json, run};
use std::ffi::{CStr, OsStr};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

#[derive(Debug, PartialEq)]
enum How {
    Built,
    Loaded,
}
use How::*;

fn cache(directory: &Path) -> Cache {
    Cache::new(directory.as_os_str().as_bytes())
}

fn build(fake: &Fake, cache: &Cache, source: &str, options: &CStr) -> How {
    let (cl, before) = (fake.cl(), fake.calls(Call::clCreateProgramWithSource));
    cache.build(&cl.gpu_or_cpu().unwrap().context().unwrap(), source, options).unwrap();
    assert_eq!(fake.live_objects(), 0);
    if fake.calls(Call::clCreateProgramWithSource) > before { Built } else { Loaded }
}

fn twice(fake: &Fake, directory: &Path) -> [How; 2] {
    [(); 2].map(|()| build(fake, &cache(directory), "source", c""))
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

fn state() -> tempfile::TempDir {
    tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir().unwrap()
}

#[test]
fn a_missing_directory_is_made_privately_whatever_its_name() {
    let (fake, top) = (Fake::new(json!({})), state());
    let directory = top.path().join(OsStr::from_bytes(b"a \xFF\n/b//c/"));
    assert_eq!(twice(&fake, &directory), [Built, Loaded]);
    let [entry] = &files(&directory, "")[..] else { panic!("there is more than the entry") };
    for path in entry.ancestors().take(4) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o77, 0, "{path:?}");
    }
    for unusable in [entry, Path::new(""), Path::new("a\0b"), &top.path().join("x/".repeat(3000))] {
        assert_eq!(twice(&fake, unusable), [Built, Built]);
    }
}

#[test]
fn each_part_of_the_key_counts() {
    let (fake, directory) = (Fake::new(json!({})), state());
    let cache = cache(directory.path());
    for expected in [Built, Loaded] {
        for (source, options) in [("ab", c""), ("ac", c""), ("a", c"b"), ("b", c"a"), ("", c"")] {
            assert_eq!(build(&fake, &cache, source, options), expected, "{source} {options:?}");
        }
        for key in [
            CL_PLATFORM_NAME,
            CL_PLATFORM_VERSION,
            CL_DEVICE_NAME,
            CL_DEVICE_VERSION,
            CL_DRIVER_VERSION,
            CL_DEVICE_EXTENSIONS,
        ] {
            let other = Fake::new(answers(&[(key, json!({ "text": "OpenCL 1.2 other" }))]));
            assert_eq!(build(&other, &cache, "ab", c""), expected, "{key:#x}");
        }
    }
}

#[test]
fn an_entry_under_another_keys_name_is_not_loaded() {
    let (fake, ours, theirs) = (Fake::new(json!({})), state(), state());
    // The binary's own header does not tell these two devices apart.
    let other = Fake::new(answers(&[(CL_DEVICE_EXTENSIONS, json!({ "text": "cl_khr_abc" }))]));
    twice(&fake, ours.path());
    twice(&other, theirs.path());
    fs::copy(&programs(theirs.path())[0], &programs(ours.path())[0]).unwrap();
    assert_eq!(twice(&fake, ours.path()), [Built, Loaded]);
}

#[test]
fn a_source_that_reads_files_is_always_built() {
    let (fake, directory) = (Fake::new(json!({})), state());
    for (source, options) in [("#include \"a.h\"", c""), ("", c"-include a.h")].repeat(2) {
        assert_eq!(build(&fake, &cache(directory.path()), source, options), Built);
    }
    assert!(programs(directory.path()).is_empty());
}

#[test]
fn no_damaged_entry_reaches_the_driver() {
    let (fake, directory) = (Fake::new(json!({})), state());
    twice(&fake, directory.path());
    let entry = programs(directory.path()).remove(0);
    let whole = fs::read(&entry).unwrap();
    for index in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[index] ^= 4;
        for damaged in [&whole[..index], &flipped] {
            fs::write(&entry, damaged).unwrap();
            assert_eq!(build(&fake, &cache(directory.path()), "source", c""), Built, "{index}");
            assert_eq!(fs::read(&entry).unwrap(), whole);
        }
    }
    assert_eq!(fake.calls(Call::clCreateProgramWithBinary), 1);
}

#[test]
fn a_driver_that_gives_or_takes_no_binaries_builds_each_time() {
    for script in [
        fault("clCreateProgramWithBinary", json!({ "fail": CL_INVALID_BINARY })),
        json!({ "faults": [{ "at": "clBuildProgram", "nth": 2, "do": { "fail": -11 } }] }),
        json!({ "lacks": ["clCreateProgramWithBinary"] }),
        answers(&[(CL_PROGRAM_BINARY_SIZES, json!({ "size": 0 }))]),
        answers(&[(CL_PROGRAM_BINARY_SIZES, json!({ "size": 1_u64 << 62 }))]),
    ] {
        assert_eq!(twice(&Fake::new(script.clone()), state().path()), [Built, Built], "{script}");
    }
}

#[test]
fn only_the_program_of_that_source_is_stored() {
    let (cl, directory) = (Fake::new(json!({})).cl(), state());
    let (context, cache) = (cl.gpu_or_cpu().unwrap().context().unwrap(), cache(directory.path()));
    let built = context.build("a", c"-w").unwrap();
    assert!(!cache.store(&context.program("a").unwrap(), "a", c"-w"));
    assert!(!cache.store(&built, "b", c"-w") && !cache.store(&built, "a", c""));
    assert!(cache.store(&built, "a", c"-w") && cache.load(&context, "a", c"-w").is_some());
}

#[test]
fn the_least_recently_used_go_and_nothing_of_the_applications() {
    let (fake, directory) = (Fake::new(json!({})), state());
    let theirs = ["notes", "picocl-program-notes", "picocl-program-0123456789abcdef.bak"];
    theirs.iter().for_each(|name| fs::write(directory.path().join(name), [0; 1 << 20]).unwrap());
    let small = cache(directory.path()).limit(3 * (64 << 10));
    let used = |source: &str| {
        // The clock of a file system is coarse.
        for entry in programs(directory.path()) {
            let earlier = entry.metadata().unwrap().modified().unwrap() - Duration::from_secs(9);
            fs::File::open(entry).unwrap().set_modified(earlier).unwrap();
        }
        build(&fake, &small, source, c"")
    };
    assert_eq!(["a", "b", "c", "a", "d"].map(used), [Built, Built, Built, Loaded, Built]);
    assert_eq!(["a", "c", "d", "b"].map(used), [Loaded, Loaded, Loaded, Built]);
    let too_large = " ".repeat(200_000);
    assert_eq!([&*too_large, &too_large, "b"].map(used), [Built, Built, Loaded]);

    let large = cache(directory.path());
    (0..200).for_each(|number| _ = build(&fake, &large, &number.to_string(), c""));
    assert_eq!(["e", "e"].map(used), [Built, Loaded]);
    assert_eq!(files(directory.path(), "").len(), 3 + theirs.len());
    assert!(theirs.iter().all(|name| directory.path().join(name).exists()));
}

#[test]
fn only_a_plain_file_that_others_cannot_write_is_read() {
    let (fake, directory) = (Fake::new(json!({})), state());
    twice(&fake, directory.path());
    let (entry, aside) = (programs(directory.path()).remove(0), directory.path().join("aside"));
    for mode in [0o620, 0o602] {
        chmod(&entry, mode);
        assert_eq!(twice(&fake, directory.path()), [Built, Loaded]);
    }
    fs::rename(&entry, &aside).unwrap();
    let whole = fs::read(&aside).unwrap();
    for name in [&entry, &directory.path().join("picocl-draft-0000000000000000")] {
        symlink(&aside, name).unwrap();
    }
    assert_eq!(twice(&fake, directory.path()), [Built, Loaded]);
    assert_eq!(fs::read(&aside).unwrap(), whole);
    fs::remove_file(&entry).unwrap();
    run(Command::new("mkfifo").arg(&entry));
    assert_eq!(twice(&fake, directory.path()), [Built, Loaded]);
}

#[test]
fn in_a_directory_that_others_can_write_a_private_one_is_used() {
    for mode in [0o770, 0o707, 0o1777] {
        let (fake, directory) = (Fake::new(json!({})), state());
        twice(&fake, directory.path());
        chmod(directory.path(), mode);
        assert_eq!(twice(&fake, directory.path()), [Built, Loaded]);
        let private = files(directory.path(), "picocl-account-").remove(0);
        chmod(&private, mode);
        assert_eq!(twice(&fake, directory.path()), [Built, Built]);
        chmod(&private, 0o700);
        fs::rename(&private, directory.path().join("aside")).unwrap();
        symlink("aside", &private).unwrap();
        assert_eq!(twice(&fake, directory.path()), [Built, Built]);
    }
}

#[test]
#[ignore = "needs root"]
fn another_accounts_state_is_neither_read_nor_written_as_root() {
    let (fake, directory) = (Fake::new(json!({})), state());
    twice(&fake, directory.path());
    chown(&programs(directory.path())[0], Some(65534), None).unwrap();
    assert_eq!(twice(&fake, directory.path()), [Built, Loaded]);
    chown(directory.path(), Some(65534), None).unwrap();
    assert_eq!(twice(&fake, directory.path()), [Built, Built]);
    assert_eq!(files(directory.path(), "").len(), 1);
}
