//! The reference check: build a multiply kernel, run it, and compare every element.
//!
//! ```no_run
//! # fn demo(cl: &picocl::Cl) -> Result<(), picocl::reference::Failure> {
//! let passed = picocl::reference::check(cl.gpu_or_cpu()?)?;
//! let nanos = passed.times.ok().and_then(|times| times.nanos());
//! # Ok(()) }
//! ```

#![allow(unsafe_code)]

use crate::error::refusal;
use crate::reference_array::Array;
use crate::{Context, Device, Error, Info, Program, Queue};
use crate::{Result, Times, serial};
use core::{fmt, time::Duration};
use picocl_ffi::{CL_QUEUE_PROFILING_ENABLE, Call, Status};

/// The kernel, in OpenCL C 1.0.
pub const SOURCE: &str = "\
__kernel void multiply(__global const float *a, __global const float *b, __global float *c) {
    size_t i = get_global_id(0);
    c[i] = a[i] * b[i];
}
";

/// How many elements are multiplied. It is prime, so no work-group size divides it evenly.
pub const ELEMENTS: usize = 4099;

/// How often to launch the kernel, so that a device that is wrong only now and then does not pass.
pub const LAUNCHES: usize = 32;

/// The time for the launches after the first, past which a very slow device is let off the rest.
pub const FOR_REPEATS: Duration = Duration::from_secs(2);

/// What the output holds before the kernel runs. No product has these bits.
const POISON: u32 = 0xDEAD_BEEF;

/// Elements per transfer, which bounds the stack.
const CHUNK: usize = 820;

/// The device computed every element correctly and released every object.
#[derive(Clone, Copy, Debug)]
pub struct Passed {
    /// The kernel's time stamps, or why the device gave none.
    pub times: Result<Times>,
}

/// Why the check did not pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// The device cannot build from source, so nothing was checked.
    NoCompiler,
    /// An OpenCL call failed.
    Error(Error),
    /// Every call succeeded and the output is wrong.
    Wrong(Mismatch),
}

/// How the output differs from the host's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mismatch {
    /// The first wrong element.
    pub index: usize,
    /// Its right value.
    pub expected: f32,
    /// Its value on the device.
    pub found: f32,
    /// How many elements are wrong.
    pub wrong: usize,
    /// How many of those the kernel never wrote.
    pub unwritten: usize,
}

/// What came of [`check_repeatedly`].
#[derive(Clone, Copy, Debug)]
pub struct Repeated {
    /// The last launch's time stamps, or the first failure.
    pub result: Result<Passed, Failure>,
    /// How many launches had their output compared.
    pub launches: usize,
    /// How many of those were wrong.
    pub wrong_launches: usize,
}

/// Runs the check on `device`, in a context of its own.
pub fn check(device: Device<'_>) -> Result<Passed, Failure> {
    check_with(device, &mut |_| {})
}

/// Like [`check`], and shows a program that did not build to `on_build_failure`, for its log.
pub fn check_with(
    device: Device<'_>,
    on_build_failure: &mut dyn FnMut(&Program<'_>),
) -> Result<Passed, Failure> {
    check_by::<CHUNK>(device, on_build_failure, |_, launch| launch(), |_, _| Ok(()))
}

/// Like [`check_with`], but launches the kernel again and again, to catch a device that is wrong
/// only now and then. It moves whole buffers, so it takes 13 KB more stack.
///
/// After each launch, `is_enough` is told how many there have been. It must not call OpenCL.
pub fn check_repeatedly(
    device: Device<'_>,
    is_enough: &mut dyn FnMut(usize) -> bool,
    on_build_failure: &mut dyn FnMut(&Program<'_>),
) -> Repeated {
    check_and_then(device, is_enough, on_build_failure, |_, _| Ok(()))
}

/// Like [`check_repeatedly`], and lends the context and program to `then` if the launches pass.
pub(crate) fn check_and_then<'cl>(
    device: Device<'cl>,
    is_enough: &mut dyn FnMut(usize) -> bool,
    on_build_failure: &mut dyn FnMut(&Program<'_>),
    then: impl FnOnce(&Context<'cl>, &Program<'cl>) -> Result<(), Failure>,
) -> Repeated {
    let (mut compared, mut wrong_launches, mut first_wrong) = (0, 0, None);
    let run = |output: &Array<'_, 'cl>, launch: Launch<'_>| {
        loop {
            let result = launch();
            match result {
                Ok(_) => {}
                Err(Failure::Wrong(mismatch)) => {
                    wrong_launches += 1;
                    first_wrong.get_or_insert(mismatch);
                }
                Err(_) => return result,
            }
            compared += 1;
            if is_enough(compared) {
                return result;
            }
            // Otherwise a launch that was lost would pass on the results of the one before.
            fill::<ELEMENTS>(output, poison)?;
        }
    };
    let result = check_by::<ELEMENTS>(device, on_build_failure, run, then);
    let result = first_wrong.map_or(result, |mismatch| Err(Failure::Wrong(mismatch)));
    Repeated { result, launches: compared, wrong_launches }
}

/// Launches the kernel once, and compares its output.
type Launch<'a> = &'a mut dyn FnMut() -> Result<Passed, Failure>;

/// Sets the check up, lets `run` launch it, and releases it. A transfer has `STEP` elements.
fn check_by<'cl, const STEP: usize>(
    device: Device<'cl>,
    on_build_failure: &mut dyn FnMut(&Program<'_>),
    run: impl FnOnce(&Array<'_, 'cl>, Launch<'_>) -> Result<Passed, Failure>,
    then: impl FnOnce(&Context<'cl>, &Program<'cl>) -> Result<(), Failure>,
) -> Result<Passed, Failure> {
    if !device.flag(Device::COMPILER_AVAILABLE)? {
        return Err(Failure::NoCompiler);
    }
    // One turn for the whole check keeps the locking table out of a program that only checks.
    let level = device.platform().level();
    let turn = (!level.is_thread_safe).then(|| serial::CALLS.take());
    // SAFETY: the table must be the device's and the lock held if it is needed; both hold.
    let context = unsafe { Context::create(device, device.api(), level.version, &[]) }?;
    let (queue, profiling) = timed_queue(&context)?;
    let mut program = context.program(SOURCE)?;
    if let Err(error) = program.build(c"") {
        // The callback may use other contexts, whose calls take the same lock.
        drop((queue, turn));
        on_build_failure(&program);
        return Err(error.into());
    }
    let mut kernel = program.unchecked_kernel::<(usize, usize, usize)>(c"multiply")?;

    let a = array_of::<STEP>(&queue, left)?;
    let b = array_of::<STEP>(&queue, right)?;
    let c = array_of::<STEP>(&queue, poison)?;
    let passed = run(&c, &mut || {
        let arguments = (a.argument(), b.argument(), c.argument());
        // SAFETY: the kernel must get three live buffers, and stay inside them. Work item `i`
        // touches element `i`, and each is that long.
        let done = unsafe { kernel.launch(queue.tracked(), ELEMENTS, arguments) }?.wait()?;
        let times = profiling.and_then(|()| done.times());
        compare::<STEP>(&c)?;
        done.0.object.release()?;
        Ok(Passed { times })
    })?;
    then(&context, &program)?;

    let released = [
        kernel.object.release(),
        a.object.release(),
        b.object.release(),
        c.object.release(),
        program.object.release(),
        queue.object.release(),
        context.object.release(),
    ];
    released.iter().try_for_each(|&result| result)?;
    Ok(passed)
}

/// A profiling queue if the device gives one; otherwise a plain queue, and the reason.
fn timed_queue<'cl>(context: &Context<'cl>) -> Result<(Queue<'cl>, Result<()>)> {
    let refused = refusal(Call::clCreateCommandQueue, Status::INVALID_QUEUE_PROPERTIES);
    if context.device().get(Device::QUEUE_PROPERTIES)? & CL_QUEUE_PROFILING_ENABLE != 0 {
        match context.profiling_queue() {
            Err(error) if error == refused => {}
            queue => return Ok((queue?, Ok(()))),
        }
    }
    Ok((context.queue()?, Err(refused)))
}

// Both factors have at most 11 significant bits, so each product is exact in any rounding mode,
// and none is zero or subnormal. The periods are coprime, so no pair repeats.
fn left(index: usize) -> f32 {
    let magnitude = (index * 37 % 2039 + 1) as f32;
    if index.is_multiple_of(3) { -magnitude } else { magnitude }
}

fn right(index: usize) -> f32 {
    (index * 101 % 1021 + 17) as f32 / 16.0
}

fn poison(_: usize) -> f32 {
    f32::from_bits(POISON)
}

#[inline(never)] // Keeps the chunk off the caller's frame.
fn array_of<'q, 'cl, const STEP: usize>(
    queue: &'q Queue<'cl>,
    value: fn(usize) -> f32,
) -> Result<Array<'q, 'cl>> {
    let array = Array::new::<ELEMENTS>(queue, None)?;
    fill::<STEP>(&array, value)?;
    Ok(array)
}

fn fill<const STEP: usize>(array: &Array<'_, '_>, value: fn(usize) -> f32) -> Result<()> {
    let mut chunk = [0.0; STEP];
    for start in (0..ELEMENTS).step_by(STEP) {
        let chunk = chunk.get_mut(..STEP.min(ELEMENTS - start)).unwrap_or_default();
        chunk.iter_mut().zip(start..ELEMENTS).for_each(|(element, index)| *element = value(index));
        // SAFETY: the chunk must lie inside the array, and was cut to do so.
        unsafe { array.write(start, chunk) }?;
    }
    Ok(())
}

#[inline(never)] // Keeps the chunk off the caller's frame.
fn compare<const STEP: usize>(output: &Array<'_, '_>) -> Result<(), Failure> {
    let mut mismatch = None;
    let mut chunk = [0.0; STEP];
    for start in (0..ELEMENTS).step_by(STEP) {
        let chunk = chunk.get_mut(..STEP.min(ELEMENTS - start)).unwrap_or_default();
        chunk.fill(f32::from_bits(POISON));
        // SAFETY: the chunk must lie inside the array, and was cut to do so.
        unsafe { output.read(start, chunk) }?;
        for (&found, index) in chunk.iter().zip(start..ELEMENTS) {
            let expected = left(index) * right(index);
            if found.to_bits() != expected.to_bits() {
                let first = Mismatch { index, expected, found, wrong: 0, unwritten: 0 };
                let mismatch = mismatch.get_or_insert(first);
                mismatch.wrong += 1;
                mismatch.unwritten += usize::from(found.to_bits() == POISON);
            }
        }
    }
    mismatch.map_or(Ok(()), |mismatch| Err(Failure::Wrong(mismatch)))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoCompiler => f.write_str("the device has no compiler"),
            Self::Error(error) => error.fmt(f),
            // No floats: printing one would add 20 KB to a small program.
            Self::Wrong(Mismatch { index, wrong, unwritten, .. }) => write!(
                f,
                "{wrong} of {ELEMENTS} results are wrong ({unwritten} never written), from element {index}"
            ),
        }
    }
}

impl core::error::Error for Failure {}

#[test]
fn products_are_exact_and_tell_faults_apart() {
    for index in 0..ELEMENTS {
        let (a, b) = (left(index), right(index));
        assert_eq!(f64::from(a * b), f64::from(a) * f64::from(b));
        assert!((a * b).is_normal() && (a * b).to_bits() != POISON);
        assert!(a * b != a, "a kernel that only copies must fail at {index}");
    }
}
