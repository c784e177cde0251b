//! Multiplies on the best device that is proven to work, or says why there is none.
//! `guarded STATE_DIRECTORY` prints the device's name, or the reason and exits with 1.
#![allow(unsafe_code)]

use picocl::guard::{Guard, Started};
use picocl::{In, Out, reference::SOURCE};
use std::{error::Error, process::ExitCode, time::Duration};

fn run() -> Result<(), Box<dyn Error>> {
    let directory = std::env::args_os().nth(1).ok_or("usage: guarded STATE_DIRECTORY")?;
    let guard = Guard::new(directory.as_encoded_bytes()).deadline(Duration::from_secs(10));
    let started = guard.start()?;
    multiply(&started).inspect_err(|_| started.distrust())?;
    println!("{}", started.name());
    Ok(())
}

fn multiply(started: &Started) -> Result<(), Box<dyn Error>> {
    let _first_launch = started.watch();
    let context = started.device().context()?;
    let (queue, program) = (context.queue()?, started.build(&context, SOURCE, c"")?);
    let kernel = program.kernel::<(In<f32>, In<f32>, Out<f32>)>(c"multiply")?;
    // SAFETY: the signature matches the source, and work item `i` touches only element `i`.
    let mut multiply = unsafe { kernel.elementwise() };
    let (a, b) = (queue.buffer_from(&[2.0; 1024])?, queue.buffer_from(&[3.0; 1024])?);
    let (c, mut product) = (queue.buffer(1024)?, [0.0; 1024]);
    multiply.run(&queue, 1024, (&a, &b, &c))?;
    c.read(&queue, 0, &mut product)?;
    if product != [6.0; 1024] {
        return Err("the product is wrong".into());
    }
    Ok(())
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(reason) => {
            eprintln!("{reason}");
            ExitCode::FAILURE
        }
    }
}
