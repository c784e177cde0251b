//! The deeper tests: each tries one feature and compares the result with the host's.

#![allow(unsafe_code)]

pub mod built_ins;
mod language;
mod memory;
mod runtime;

use super::testing::{self, PATTERN, Tested, build, needs_extension, pattern, skip_unless};
use picocl::{Buffer, Context, Device, In, Info, Out, Plain, Program, Queue, Range, Version};
use picocl_diag_model::run::{self as record, TestState};
use std::ffi::CStr;

const SOURCE: &str = include_str!("tests.cl");

/// Elements in most tests.
const N: usize = 1024;

struct Test {
    name: &'static str,
    /// The part of `SOURCE` that it needs.
    section: &'static str,
    /// Skips it on a device that lacks the feature.
    needs: fn(Device<'_>, &record::Device) -> Tested,
    run: fn(&Bench<'_, '_>) -> Tested,
}

const fn always(
    name: &'static str,
    section: &'static str,
    run: fn(&Bench<'_, '_>) -> Tested,
) -> Test {
    Test { name, section, needs: |_, _| Ok(()), run }
}

fn needs_1_1(_: Device<'_>, described: &record::Device) -> Tested {
    skip_unless(
        Version::parse(described.version.as_bytes()) >= Some(Version::V1_1),
        "needs OpenCL 1.1",
    )
}

const TESTS: [Test; 14] = [
    always("vectors", "VECTORS", language::vectors),
    always("range-2d", "RANGE", language::range_2d),
    always("local-memory", "LOCAL", language::local_memory),
    Test { needs: needs_1_1, ..always("atomics", "ATOMICS", language::atomics) },
    Test {
        needs: |_, device| needs_extension(device, "cl_khr_fp64"),
        ..always("fp64", "FP64", language::fp64)
    },
    Test {
        needs: |_, device| needs_extension(device, "cl_khr_fp16"),
        ..always("fp16", "FP16", language::fp16)
    },
    always("math", "MATH", language::math),
    always("map", "COMMON", memory::map),
    always("copy", "COMMON", memory::copy),
    Test { needs: needs_1_1, ..always("sub-buffers", "COMMON", memory::sub_buffers) },
    Test {
        needs: |device, _| skip_unless(device.flag(Device::IMAGE_SUPPORT)?, "no image support"),
        ..always("images", "IMAGES", memory::images)
    },
    always("events", "EVENTS", runtime::events),
    always("binary", "COMMON", runtime::binary),
    always("memory", "COMMON", memory::address_pattern),
];

/// What a test works with.
struct Bench<'a, 'cl> {
    context: &'a Context<'cl>,
    queue: &'a Queue<'cl>,
    program: &'a Program<'cl>,
}

pub fn run(device: Device<'_>, described: &record::Device) {
    let source = |sections: &[&str]| {
        sections.iter().map(|section| format!("#define TEST_{section}\n")).collect::<String>()
            + PATTERN
            + SOURCE
    };
    // One build for all is several times quicker. If it fails, separate builds say for which test.
    let shared = std::cell::LazyCell::new(|| -> Tested<_> {
        let context = device.context()?;
        let applicable = TESTS.iter().filter(|test| (test.needs)(device, described).is_ok());
        let program =
            build(&context, &source(&applicable.map(|test| test.section).collect::<Vec<_>>())).ok();
        Ok((context.queue()?, context, program))
    });
    testing::report("build", || {
        let (.., program) = shared.as_ref().map_err(Clone::clone)?;
        skip_unless(program.is_some(), "the tests do not build together, so each is built alone")
            .map(|()| TestState::Passed)
    });
    for test in &TESTS {
        testing::report(test.name, || {
            (test.needs)(device, described)?;
            let (queue, context, program) = shared.as_ref().map_err(Clone::clone)?;
            let own =
                program.is_none().then(|| build(context, &source(&[test.section]))).transpose()?;
            let program = program.as_ref().or(own.as_ref()).expect("one of the two was built");
            (test.run)(&Bench { context, queue, program }).map(|()| TestState::Passed)
        });
    }
}

impl<'cl> Bench<'_, 'cl> {
    /// `N` elements of the address pattern.
    fn patterned(&self) -> Tested<Buffer<'cl, u32>> {
        Ok(self.queue.buffer_from(&Vec::from_iter((0..N).map(pattern)))?)
    }

    /// Runs a kernel that takes an input and an output, and returns the output's `len` elements.
    ///
    /// # Safety
    /// The kernel must have that signature, and over `range` stay inside both buffers.
    unsafe fn apply<A: Plain, B: Plain, const D: usize>(
        &self,
        name: &CStr,
        range: impl Into<Range<D>>,
        input: &[A],
        len: usize,
    ) -> Tested<Vec<B>> {
        let (input, output) =
            (self.queue.buffer_from(input)?, self.queue.buffer_from(&vec![B::ZERO; len])?);
        let mut kernel = self.program.kernel::<(In<A>, Out<B>)>(name)?;
        // SAFETY: the caller vouches for the kernel.
        unsafe { kernel.launch(self.queue.tracked(), range, (&input, &output)) }?.wait()?;
        testing::read(self.queue, &output, len)
    }
}
