//! The proof that a device works: the reference check, and then what an application does first.

#![allow(unsafe_code)]

use super::directory::Pages;
use super::{Reason, system};
use crate::object::{ContextKind, EventKind, Object};
use crate::reference::{self, Failure, Mismatch};
use crate::reference_array::Array;
use crate::{Call, Context, Device, Error, Info, ParameterInfo, Program};

#[inline(never)]
pub(super) fn prove(device: Device<'_>) -> Result<(), Reason> {
    let mut first_done = None;
    let mut is_enough = |launches| {
        let now = system::now();
        let spent = now - *first_done.get_or_insert(now);
        launches >= reference::LAUNCHES || spent > reference::FOR_REPEATS.as_millis() as u64
    };
    match reference::check_and_then(device, &mut is_enough, &mut |_| {}, rehearse).result {
        Ok(_) => Ok(()),
        Err(Failure::NoCompiler) => Err(Reason::NoCompiler),
        Err(Failure::Wrong(_)) => Err(Reason::WrongResults),
        Err(Failure::Error(error)) => Err(error.into()),
    }
}

/// Makes the calls that the reference check does not: those of the program cache, of a plain queue
/// and of a zeroed buffer. It uses the check's context, since a second one is slow on a GPU.
#[inline(never)]
fn rehearse<'cl>(context: &Context<'cl>, built: &Program<'cl>) -> Result<(), Failure> {
    const FACTORS: [f32; 4] = [2.0, 3.0, 5.0, 7.0];
    const SQUARES: [f32; 4] = [4.0, 9.0, 25.0, 49.0];
    let reloaded = reload(context, built);
    let program = match &reloaded {
        Ok(program) => program,
        // Other code asks these too, and does not get over a failure as the cache does.
        Err(error) if error.call() == Some(Call::clGetDeviceInfo) => return Err((*error).into()),
        Err(_) => built,
    };
    let mut kernel = program.unchecked_kernel::<(usize, usize, usize)>(c"multiply")?;
    // `Program::kernel` makes these two calls, and gets over their failure but not a crash.
    if kernel.parameter_count().is_ok() && context.version >= Call::clGetKernelArgInfo.since() {
        _ = kernel.parameter(0).get(ParameterInfo::ADDRESS_QUALIFIER);
    }
    // The C API takes a reference to the application's context.
    // SAFETY: the context must be live, and is borrowed.
    drop(unsafe { Object::<ContextKind>::retain(context.object.api, context.raw()) }?);
    let queue = context.queue()?;
    let (factors, products) = (Array::new(&queue, Some(&FACTORS))?, Array::new::<4>(&queue, None)?);
    if queue.require(Call::clEnqueueFillBuffer).is_ok() {
        // SAFETY: the array must have four elements, and has. A buffer's first read may take a
        // reference to its zeroing.
        unsafe {
            Object::<EventKind>::retain(queue.object.api, products.zero_four()?.wait()?.0.raw())
        }?;
    }
    let arguments = (factors.argument(), factors.argument(), products.argument());
    // SAFETY: the kernel gets three live buffers, and work item `i` touches element `i` of each.
    unsafe { kernel.launch(queue.tracked(), FACTORS.len(), arguments) }?.wait()?;
    let mut found = [0.0; FACTORS.len()];
    // SAFETY: the range must be inside the array, and is all of it.
    unsafe { products.read(0, &mut found) }?;
    queue.finish()?;
    if found != SQUARES {
        let (expected, found) = (SQUARES[0], found[0]);
        return Err(Failure::Wrong(Mismatch { index: 0, expected, found, wrong: 1, unwritten: 0 }));
    }
    Ok(())
}

/// Exports a program and loads it again, as the cache does over two starts.
#[inline(never)]
fn reload<'cl>(context: &Context<'cl>, built: &Program<'cl>) -> Result<Program<'cl>, Error> {
    let needed = match built.export(&mut []) {
        Err(Error::TooSmall { needed }) => needed,
        other => other?.len(),
    };
    let mut storage = Pages::new(needed).ok_or(Error::TooSmall { needed })?;
    // SAFETY: the bytes must be trusted, and are the driver's own.
    unsafe { context.program_from_binary(built.export(&mut storage)?) }
}
