//! Random vendors directories. `clinfo`, through the real loader, is the judge of what was lost.

use super::{acl, everyones_devices, fix, paste_all, vendors};
use fastrand::Rng;
use opencl_sys::CL_PLATFORM_NAME;
use picocl_tests::{Machine, answers, json, real};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const SEEDS: u64 = 60;

const NAMES: [&[u8]; 12] = [
    b"a.icd",
    b"pocl.icd",
    b"pocl-3.1.icd",
    b"my.icd",
    b"test.icd",
    b"gpu-testing.icd",
    b"it's a \n name.icd",
    b"-rf.icd",
    b".hidden.icd",
    b"zzz-longest-of-them-all.icd",
    b"a.icd.disabled",
    b"notes.txt",
];

/// Three drivers, each at several paths that not every account can use, and one that is gone.
const LIBRARIES: [&str; 9] = [
    "lib/libone.so",
    "lib/libone.so",
    "lib/libone-link.so",
    "private/libone-link.so",
    "lib/libtwo.so",
    "lib/libtwo-copy.so",
    "private/libtwo-copy.so",
    "src/build/libthree.so",
    "lib/libgone.so",
];

fn machine() -> Machine {
    let machine = Machine::sandboxed();
    for (file, platform) in [
        ("lib/libone.so", "One"),
        ("lib/libtwo.so", "Two"),
        ("lib/libtwo-copy.so", "Two"),
        ("private/libtwo-copy.so", "Two"),
        ("src/build/libthree.so", "Three"),
    ] {
        machine.install_fake(file, answers(&[(CL_PLATFORM_NAME, json!({ "text": platform }))]));
    }
    for link in ["lib/libone-link.so", "private/libone-link.so"] {
        machine.link(link, "../lib/libone.so");
        machine.link(format!("{link}.json"), "../lib/libone.so.json");
    }
    machine.chmod("private", 0o700);
    machine
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn plant(machine: &Machine, random: &mut Rng) {
    for directory in ["vendors", "outside"].map(|name| machine.path(name)) {
        let _ = std::fs::remove_dir_all(&directory);
        std::fs::create_dir(directory).unwrap();
    }
    let mut names = NAMES.map(|name| Path::new(OsStr::from_bytes(name)));
    random.shuffle(&mut names);
    let names = &names[..random.usize(2..8)];
    for name in names {
        let (path, sibling) = (machine.path("vendors").join(name), pick(random, names));
        let (outside, absolute) =
            (Path::new("outside").join(name), Path::new("/etc/OpenCL/vendors").join(sibling));
        let twin = machine.path("vendors").join(sibling);
        match random.u8(..14) {
            0 | 1 => machine.link(path, sibling),
            2 => machine.link(path, absolute),
            3 => {
                machine.link(&outside, absolute);
                machine.link(path, machine.installed(outside));
            }
            4 => {
                entry(machine, random, machine.path(&outside));
                machine.link(path, machine.installed(outside));
            }
            5 if twin.is_file() && !twin.is_symlink() => std::fs::hard_link(twin, path).unwrap(),
            6 if random.bool() => machine.link(path, "/opt/gone.icd"),
            _ => entry(machine, random, path),
        }
    }
}

fn entry(machine: &Machine, random: &mut Rng, path: PathBuf) {
    let library = machine.installed(pick(random, &LIBRARIES));
    let ending = pick(random, &["\n", "\n", "\n", "\n", "", "\r\n", "\n\n"]);
    machine.write(&path, format!("{}{ending}", library.display()));
    let (user, group) = pick(random, &[(0, 0), (0, 0), (0, 44), (65534, 0)]);
    std::os::unix::fs::chown(&path, Some(user), Some(group)).unwrap();
    machine.chmod(&path, pick(random, &[0o644, 0o644, 0o644, 0o444, 0o600, 0o640, 0o604]));
    if random.u8(..5) == 0 {
        let list = pick(random, &[(4, 0), (0, 4), (4, 4)]);
        xattr::set(&path, "system.posix_acl_access", &acl(list.0, list.1)).unwrap();
    }
    if random.u8(..4) == 0 {
        xattr::set(&path, "user.note", &[random.u8(..), 0, 255]).unwrap();
    }
}

fn loses_nothing(machine: &Machine, seeds: std::ops::Range<u64>) {
    let mut repaired = 0;
    for seed in seeds.clone() {
        plant(machine, &mut Rng::with_seed(seed));
        let (original, before) = (vendors(machine), everyones_devices(machine));
        let keeps_all = |how: &str, said: &str| {
            let after = everyones_devices(machine);
            let lost: Vec<_> = before.difference(&after).collect();
            assert!(lost.is_empty(), "seed {seed}: {how} lost {lost:?}\n{original:#?}\n{said}");
        };
        let applied = fix(machine, "--apply");
        assert!(applied.status < 2, "seed {seed}: {}", applied.log);
        keeps_all("the repair", &applied.text);
        repaired += u64::from(!applied.list("changes").is_empty());
        let undone = fix(machine, "--undo");
        assert_eq!((undone.status, &vendors(machine)), (0, &original), "seed {seed}");

        let checked = machine.check();
        paste_all(machine, &checked);
        keeps_all("the printed fix", &checked.text);
    }
    // Refusing everything would lose nothing either.
    assert!(repaired * 2 > seeds.end - seeds.start, "only {repaired} directories were repaired");
}

#[test]
#[ignore = "needs root, ocl-icd and clinfo"]
fn no_device_is_lost_and_undo_is_exact_under_ocl_icd_as_root() {
    loses_nothing(&machine(), 0..SEEDS);
}

#[test]
#[ignore = "needs root, CUDA's loader and clinfo"]
fn no_device_is_lost_and_undo_is_exact_under_a_khronos_loader_as_root() {
    loses_nothing(machine().use_loader(&real::nvidia_loader()), SEEDS..2 * SEEDS);
}
