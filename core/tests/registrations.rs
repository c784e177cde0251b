//! What `registrations::discover` finds with this process's own variables.

#![cfg(unix)]
#![allow(unsafe_code)]

use picocl::registrations::{FILENAMES, Found, Skip, VENDOR_PATH, VENDORS, discover};
use std::os::unix::fs::symlink;
use std::sync::{Mutex, MutexGuard};

/// A directory, and the sole right to the environment. `@` stands for the directory in all text.
struct Scene {
    directory: tempfile::TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Scene {
    fn new() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let scene = Self { directory: tempfile::tempdir().unwrap(), _turn };
        for (name, value) in [(FILENAMES, ""), (VENDORS, ""), (VENDOR_PATH, "@")] {
            scene.set(name, value);
        }
        scene
    }

    fn expand(&self, text: &str) -> String {
        text.replace('@', self.directory.path().to_str().unwrap())
    }

    fn set(&self, name: &str, value: &str) {
        // SAFETY: no other thread may call `getenv`, and only the one whose turn it is does.
        unsafe { std::env::set_var(name, self.expand(value)) };
    }

    fn write(&self, name: &str, content: &str) {
        let path = self.directory.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, self.expand(content)).unwrap();
    }

    fn found(&self) -> Vec<(String, Option<Skip>)> {
        let mut all = Vec::new();
        discover(&mut |_| {}, &mut |found| {
            let (name, why) = match found {
                Found::Driver(name) => (name.to_bytes(), None),
                Found::Skipped(place, why) => (place, Some(why)),
            };
            all.push((String::from_utf8_lossy(name).replace(&self.expand("@"), "@"), why));
        });
        all
    }

    fn fingerprint(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        discover(&mut |part| bytes.extend(part), &mut |_| {});
        bytes
    }
}

fn driver(name: &str) -> (String, Option<Skip>) {
    (name.into(), None)
}

fn skipped(place: &str, why: Skip) -> (String, Option<Skip>) {
    (place.into(), Some(why))
}

#[test]
fn variables_choose_the_places_and_their_order() {
    let scene = Scene::new();
    scene.write("a.icd", "a.so\n");
    scene.write("a.icd.bak", "old.so\n");
    scene.write("other/b.icd", "b.so\n");
    for (value, expected) in [
        ("", driver("a.so")),
        ("@/other", driver("b.so")),
        ("@/other/b.icd", driver("b.so")),
        ("a.icd", driver("a.so")),
        ("c.so", driver("c.so")),
        ("b.icd", skipped(VENDORS, Skip::Misdirected)),
        ("@/gone", skipped(VENDORS, Skip::Misdirected)),
        ("@:@/other", skipped(VENDORS, Skip::Misdirected)),
    ] {
        scene.set(VENDORS, value);
        assert_eq!(scene.found(), [expected], "{value}");
    }
    scene.set(VENDORS, "");
    scene.set(FILENAMES, "z.so:y.so:");
    assert_eq!(scene.found(), ["z.so", "y.so", "a.so"].map(driver));
}

#[test]
fn text_gives_its_driver_or_the_reason() {
    let scene = Scene::new();
    scene.write("odd #1.so", "");
    let (long_name, long_note) = ("x".repeat(5000), format!("a.so\n#{}", "x".repeat(5000)));
    for (content, expected) in [
        ("\u{feff}a.so \t\r\n", driver("a.so")),
        ("# Note\n\n \"a.so\" # note\nb.so", driver("a.so")),
        ("a.so\0rest", driver("a.so")),
        ("@/odd #1.so\n", driver("@/odd #1.so")),
        (&long_note, driver("a.so")),
        (&long_name, skipped("@/a.icd", Skip::TooLong)),
        ("\n", skipped("@/a.icd", Skip::Empty)),
        ("a\0.\0s\0o\0", skipped("@/a.icd", Skip::Utf16)),
    ] {
        scene.write("a.icd", content);
        assert_eq!(scene.found(), [expected], "{content:?}");
    }
}

#[test]
fn nothing_but_a_regular_file_is_opened() {
    let scene = Scene::new();
    symlink("/dev/null", scene.expand("@/off.icd")).unwrap();
    assert_eq!(scene.found(), []);
    let made = std::process::Command::new("mkfifo").arg(scene.expand("@/pipe.icd")).status();
    assert!(made.unwrap().success());
    scene.set(FILENAMES, "@/pipe.icd");
    let pipe = skipped("@/pipe.icd", Skip::Unreadable);
    assert_eq!(scene.found(), [pipe.clone(), pipe]);
    scene.set(FILENAMES, "");
    scene.set(VENDOR_PATH, "@/pipe.icd");
    assert_eq!(scene.found(), [skipped("@/pipe.icd", Skip::Unreadable)]);
}

#[test]
fn repeats_and_loaders_are_left_out_but_a_boards_own_library_is_not() {
    let scene = Scene::new();
    scene.write("board/libOpenCL.so", "a driver");
    scene.write("loader/libOpenCL.so.1", "it reads OCL_ICD_VENDORS");
    symlink("board/libOpenCL.so", scene.expand("@/link.so")).unwrap();
    scene.set(FILENAMES, "@/board/libOpenCL.so:@/link.so:a.so:a.so:@/loader/libOpenCL.so.1");
    let loader = skipped("@/loader/libOpenCL.so.1", Skip::Loader);
    assert_eq!(scene.found(), [driver("@/board/libOpenCL.so"), driver("a.so"), loader]);
}

#[test]
fn a_driver_past_the_limit_is_reported() {
    let scene = Scene::new();
    let names: Vec<_> = (1..=65).map(|number| format!("{number}.so")).collect();
    scene.set(FILENAMES, &names.join(":"));
    assert_eq!(scene.found()[63..], [driver("64.so"), skipped("65.so", Skip::TooMany)]);
}

#[test]
fn the_fingerprint_follows_registrations_and_driver_files() {
    let scene = Scene::new();
    let mut earlier = Vec::new();
    let changes = [("a.icd", "@/a.so"), ("a.so", "old"), ("a.so", "newer"), ("b.icd", "b.so")];
    for (name, content) in changes {
        earlier.push(scene.fingerprint());
        assert_eq!(earlier.last(), Some(&scene.fingerprint()));
        scene.write(name, content);
        assert!(!earlier.contains(&scene.fingerprint()), "{name}");
    }
}
