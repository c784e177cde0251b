//! Keeps a program's binary between runs, and builds it again when it is out of date.
//! `cache SOURCE BINARY OPTIONS` runs the source's `k(global int *x)` once and prints `x[0]`.
#![allow(unsafe_code)]

use picocl::{Cl, Context, Error, Out, Program};
use std::ffi::{CStr, CString};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn cached<'cl>(
    context: &Context<'cl>,
    file: &str,
    source: &str,
    options: &CStr,
) -> Result<Program<'cl>> {
    let stored = std::fs::read(file).unwrap_or_default();
    // SAFETY: the file must be trusted, and is this program's own.
    match unsafe { context.program_from_cache(&stored, source, options) } {
        Err(Error::Binary(_)) => println!("built"),
        loaded => {
            println!("loaded");
            return Ok(loaded?);
        }
    }
    let program = context.build(source, options)?;
    let needed = match program.export(&mut []) {
        Err(Error::TooSmall { needed }) => needed,
        other => other?.len(),
    };
    std::fs::write(file, program.export(&mut vec![0; needed])?)?;
    Ok(program)
}

fn main() -> Result<()> {
    let [_, source, binary, options] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: cache SOURCE BINARY OPTIONS".into());
    };
    let (source, options) = (std::fs::read_to_string(source)?, CString::new(options.as_str())?);
    let cl = Cl::load()?;
    let context = cl.gpu_or_cpu()?.context()?;
    let mut kernel = cached(&context, binary, &source, &options)?.kernel::<(Out<i32>,)>(c"k")?;
    let (queue, mut result) = (context.queue()?, [0]);
    let x = queue.buffer(1)?;
    // SAFETY: the kernel must have this signature and touch one element, as the usage says.
    unsafe { kernel.launch(&queue, 1, (&x,)) }?;
    x.read(&queue, 0, &mut result)?;
    println!("{}", result[0]);
    Ok(())
}
