//! The stored binary's header, on the fake driver.

use opencl_sys::{CL_DEVICE_COMPILER_AVAILABLE, CL_DEVICE_NAME, CL_DRIVER_VERSION};
use picocl::{BinaryError, Call, Cl, Error};
use picocl_tests::{Fake, answers, json};
use std::ffi::CStr;

/// Written by each format version. Every later release must load them.
const VERSION_1: &[u8] = include_bytes!("../../../stored/binary-1.bin");
const VERSION_2: &[u8] = include_bytes!("../../../stored/binary-2.bin");

/// What `VERSION_2` was built from.
const SOURCE: &str = "kernel void k() {}";
const OPTIONS: &CStr = c"-D N=1";

fn export(cl: &Cl, source: &str, options: &CStr) -> Vec<u8> {
    let program = cl.gpu_or_cpu().unwrap().context().unwrap().build(source, options).unwrap();
    program.export(&mut [0; 100]).unwrap().to_vec()
}

/// Why a cached binary is refused, if it is.
fn refusal(cl: &Cl, stored: &[u8], source: &str, options: &CStr) -> Option<BinaryError> {
    let context = cl.gpu_or_cpu().unwrap().context().unwrap();
    // SAFETY: the bytes must be harmless to the driver, and the fake one never reads them.
    match unsafe { context.program_from_cache(stored, source, options) } {
        Ok(_) => None,
        Err(Error::Binary(reason)) => Some(reason),
        Err(other) => panic!("{other}"),
    }
}

fn load(cl: &Cl, stored: &[u8]) -> picocl::Result<()> {
    // SAFETY: the bytes must be harmless to the driver, and the fake one never reads them.
    unsafe { cl.gpu_or_cpu()?.context()?.program_from_binary(stored) }.map(drop)
}

#[test]
fn a_stored_binary_loads_with_no_compiler_and_with_padding() {
    let cl = Fake::new(json!({})).cl();
    let program = cl.gpu_or_cpu().unwrap().context().unwrap().build("", c"").unwrap();
    assert_eq!(program.export(&mut [0; 71]), Err(Error::TooSmall { needed: 72 }));
    assert_eq!(export(&cl, SOURCE, OPTIONS), VERSION_2);

    let cl = Fake::new(answers(&[(CL_DEVICE_COMPILER_AVAILABLE, json!({ "u32": 0 }))])).cl();
    for stored in [VERSION_1, VERSION_2] {
        assert_eq!(load(&cl, &[stored, &[0xFF; 9]].concat()), Ok(()));
    }
}

#[test]
fn a_cached_binary_loads_only_for_its_own_source_and_options() {
    let cl = Fake::new(json!({})).cl();
    assert_eq!(refusal(&cl, VERSION_2, SOURCE, OPTIONS), None);
    for (stored, source, options) in [
        (VERSION_2, "kernel void j() {}", OPTIONS),
        (VERSION_2, SOURCE, c"-D N=2"),
        (VERSION_2, SOURCE, c""),
        (VERSION_2, "kernel void k() {}-D ", c"N=1"),
        (VERSION_1, "", c""),
    ] {
        let refused = refusal(&cl, stored, source, options);
        assert_eq!(refused, Some(BinaryError::OtherSource), "{source} {options:?}");
    }
}

#[test]
fn a_binary_tells_of_its_latest_build_also_when_exported_again() -> picocl::Result<()> {
    let cl = Fake::new(json!({})).cl();
    let context = cl.gpu_or_cpu()?.context()?;
    let mut rebuilt = context.build(SOURCE, c"-D N=0")?;
    rebuilt.build(OPTIONS)?;
    assert_eq!(rebuilt.export(&mut [0; 100])?, VERSION_2);

    // SAFETY: the bytes must be harmless to the driver, and the fake one never reads them.
    let mut loaded = unsafe { context.program_from_binary(VERSION_2) }?;
    loaded.build(c"-D N=2")?;
    assert_eq!(loaded.export(&mut [0; 100])?, VERSION_2);
    Ok(())
}

#[test]
fn a_source_that_includes_files_is_never_taken_from_the_cache() {
    let cl = Fake::new(json!({})).cl();
    let cached = |source, options| refusal(&cl, &export(&cl, source, options), source, options);
    for (source, options) in [
        ("#include \"a.h\"", c""),
        ("\n # \\\r\n\tinclude <a.h>", c""),
        ("#/* why */ include NAME", c""),
        ("%:include <a.h>", c""),
        ("#if __has_include(<a.h>)", c""),
        ("#inc\\\nlude <a.h>", c""),
        ("??=inc??/\r\nlude <a.h>", c""),
        ("", c"-w -include a.h"),
        ("", c"@more-options"),
    ] {
        assert_eq!(cached(source, options), Some(BinaryError::ReadsFiles), "{source} {options:?}");
    }
    assert_eq!(cached("// Sums include the border. It is important.", c"-I include"), None);
}

#[test]
fn no_damaged_binary_reaches_the_driver() {
    let fake = Fake::new(json!({}));
    let cl = fake.cl();
    for stored in [VERSION_1, VERSION_2] {
        for length in 0..stored.len() {
            assert_eq!(load(&cl, &stored[..length]), Err(Error::Binary(BinaryError::Truncated)));
        }
        for bit in 0..stored.len() * 8 {
            let mut damaged = stored.to_vec();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(matches!(load(&cl, &damaged), Err(Error::Binary(_))), "bit {bit}");
        }
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let noise: Vec<_> = (0..random.usize(..80)).map(|_| random.u8(..3)).collect();
            assert!(matches!(
                load(&cl, &[&stored[..random.usize(..30)], &noise].concat()),
                Err(Error::Binary(_))
            ));
        }
    }
    assert_eq!(load(&cl, b"\x7fELF"), Err(Error::Binary(BinaryError::NotABinary)));
    assert_eq!(fake.calls(Call::clCreateProgramWithBinary), 0);
}

#[test]
fn a_binary_from_another_device_or_driver_version_is_refused() {
    for key in [CL_DEVICE_NAME, CL_DRIVER_VERSION] {
        let cl = Fake::new(answers(&[(key, json!({ "text": "other" }))])).cl();
        assert_eq!(load(&cl, VERSION_1), Err(Error::Binary(BinaryError::OtherDriver)));
        assert_eq!(refusal(&cl, VERSION_2, SOURCE, OPTIONS), Some(BinaryError::OtherDriver));
    }
}
