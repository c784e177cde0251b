//! Kernels with many parameters, and drivers that tell little about them.

use picocl::{Buffer, Call, Cl, Error, In, Kernel, Out, Plain, Queue, Result, Shape, Status};
use picocl_tests::{Fake, Value, json, real};

#[rustfmt::skip]
type Wide<T> = (
    In<T>, Out<T>, T, T, T, T, T, T, T, T, T, T, T, T, T, T, T, T, T, T, T, T, T, 
    T, T, T, T, T, T, T, T, T, T, T, T, T, T, T, T, T, T, T, T, T,
);

/// Runs a kernel of 44 parameters, which adds an input to each of its 42 scalars.
pub fn run_wide<T: Plain + From<u8> + PartialEq + std::fmt::Debug>(
    cl: &Cl,
    name: &str,
) -> Result<()> {
    let scalars: String = (0..42).map(|index| format!(", {name} s{index}")).collect();
    let body: String = (0..42).map(|index| format!("out[{index}] = *in + s{index};")).collect();
    let source = format!(
        "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif\n\
         kernel void wide(global const {name} *in, global {name} *out{scalars}) {{ {body} }}"
    );
    let context = cl.gpu_or_cpu()?.context()?;
    let program = context.build_with_log::<4096>(&source, c"-cl-kernel-arg-info").unwrap();
    assert_eq!(program.kernel::<Wide<i32>>(c"wide").err(), Some(Error::ParameterType(0)));
    let (queue, mut kernel) = (context.queue()?, program.kernel::<Wide<T>>(c"wide")?);
    let n = T::from;
    let (input, output) = (queue.buffer_from(&[n(100)])?, queue.buffer(42)?);
    #[rustfmt::skip]
    let arguments = (
        &input, &output,
        n(0), n(1), n(2), n(3), n(4), n(5), n(6), n(7), n(8), n(9), n(10),
        n(11), n(12), n(13), n(14), n(15), n(16), n(17), n(18), n(19), n(20), n(21),
        n(22), n(23), n(24), n(25), n(26), n(27), n(28), n(29), n(30), n(31), n(32),
        n(33), n(34), n(35), n(36), n(37), n(38), n(39), n(40), n(41),
    );
    // SAFETY: the signature matches, and the kernel reads one element and writes 42.
    unsafe { kernel.launch(&queue, 1, arguments) }?;
    let mut found = [T::ZERO; 42];
    output.read(&queue, 0, &mut found)?;
    assert_eq!(found.to_vec(), Vec::from_iter((100..142).map(n)));
    Ok(())
}

#[test]
#[ignore = "needs PoCL"]
fn a_kernel_of_44_parameters_runs() -> Result<()> {
    run_wide::<f32>(real::in_process(), "float")
}

#[test]
fn the_count_is_checked_where_the_driver_tells_no_types() -> Result<()> {
    let cl = Fake::new(json!({})).cl();
    let program = cl.gpu_or_cpu()?.context()?.build("", c"")?;
    program.kernel::<(u8, u8, u8)>(c"multiply")?;
    let error = program.kernel::<(u8, u8)>(c"multiply").unwrap_err();
    assert_eq!(error.to_string(), "the kernel has 3 parameters");
    // Of this one, the fake driver tells nothing.
    program.kernel::<(u8, u8)>(c"other").map(drop)
}

#[test]
#[ignore = "needs PoCL"]
fn a_failed_build_prints_its_log() -> Result<()> {
    let context = real::in_process().gpu_or_cpu()?.context()?;
    let source = "kernel void k() { undeclared = 1; }";
    let failure = context.build_with_log::<4096>(source, c"").unwrap_err();
    assert_eq!(failure.error().status(), Some(Status::BUILD_PROGRAM_FAILURE));
    assert!(failure.to_string().contains("'undeclared'"), "{failure}");
    let failure = context.build_with_log::<8>(source, c"").unwrap_err();
    assert!(matches!(failure.log(), Err(Error::TooSmall { needed }) if needed > 8));
    Ok(())
}

#[test]
fn a_frame_that_changes_one_argument_sets_one() -> Result<()> {
    let fake = Fake::new(json!({}));
    let cl = fake.cl();
    let context = cl.gpu_or_cpu()?.context()?;
    let queue = context.queue()?;
    let kernel = context.build("", c"")?.kernel::<(Out<u8>, u32)>(c"k")?;
    // SAFETY: the kernel must stay in bounds, and the fake driver runs nothing for this one.
    let kernel = unsafe { kernel.declare(|[items], _| Shape::new([items], (items, ()))) };
    let before = fake.live_objects();
    let mut bound = kernel.bind(&queue, [4], (&queue.buffer_from(&[0; 4])?.into_view(), 0))?;
    for frame in 0..10 {
        bound.set::<1>(&queue, frame)?;
        bound.run(&queue)?;
    }
    assert_eq!(fake.calls(Call::clSetKernelArg), 2 + 10);
    assert_eq!(fake.calls(Call::clEnqueueNDRangeKernel), 10);
    assert_eq!(fake.live_objects(), before + 1);
    let _kernel = bound.unbind();
    assert_eq!(fake.live_objects(), before);
    Ok(())
}

/// Runs `test` with a launcher of a kernel that takes two buffers, which gives the number of
/// arguments that the launch set.
fn with_launcher(
    script: Value,
    test: impl for<'cl> FnOnce(&Queue<'cl>, &mut Launcher<'_, 'cl>) -> Result<()>,
) -> Result<()> {
    let fake = Fake::new(script);
    let cl = fake.cl();
    let context = cl.gpu_or_cpu()?.context()?;
    let (queue, kernel) = (context.queue()?, context.build("", c"")?.kernel(c"k")?);
    test(&queue, &mut Launcher { fake: &fake, queue: &queue, kernel })
}

struct Launcher<'a, 'cl> {
    fake: &'a Fake,
    queue: &'a Queue<'cl>,
    kernel: Kernel<'cl, (In<u8>, Out<u8>)>,
}

impl<'cl> Launcher<'_, 'cl> {
    fn arguments_set(&mut self, from: &Buffer<'cl, u8>, to: &Buffer<'cl, u8>) -> Result<usize> {
        let before = self.fake.calls(Call::clSetKernelArg);
        // SAFETY: the kernel must stay in bounds, and the fake driver runs nothing for this one.
        unsafe { self.kernel.launch(self.queue, 1, (from, to)) }?;
        Ok(self.fake.calls(Call::clSetKernelArg) - before)
    }
}

#[test]
fn a_launch_sets_only_the_buffers_that_changed() -> Result<()> {
    with_launcher(json!({}), |queue, launcher| {
        let (a, b) = (queue.buffer(1)?, queue.buffer(1)?);
        assert_eq!(launcher.arguments_set(&a, &b)?, 2);
        assert_eq!(launcher.arguments_set(&a, &b)?, 0);
        assert_eq!(launcher.arguments_set(&b, &a)?, 2);
        // SAFETY: the handle must be a live buffer of the context, and nothing maps it.
        let same_handle = unsafe { Buffer::from_raw(queue, a.raw()) }?;
        // A driver may give a released buffer's handle to a new one, which looks just like this.
        assert_eq!(launcher.arguments_set(&b, &same_handle)?, 1);
        Ok(())
    })
}

#[test]
fn a_kernel_whose_handle_was_lent_sets_every_argument() -> Result<()> {
    with_launcher(json!({}), |queue, launcher| {
        let (a, b) = (queue.buffer(1)?, queue.buffer(1)?);
        launcher.arguments_set(&a, &b)?;
        launcher.kernel.raw();
        assert_eq!(launcher.arguments_set(&a, &b)?, 2);
        assert_eq!(launcher.arguments_set(&a, &b)?, 2);
        Ok(())
    })
}

#[test]
fn an_argument_is_set_again_after_the_driver_refused_another() -> Result<()> {
    let fault = json!({ "at": "clSetKernelArg", "nth": 3, "do": { "fail": -5 } });
    with_launcher(json!({ "faults": [fault] }), |queue, launcher| {
        let (a, b) = (queue.buffer(1)?, queue.buffer(1)?);
        assert_eq!(launcher.arguments_set(&a, &b)?, 2);
        assert!(launcher.arguments_set(&b, &b).is_err());
        assert_eq!(launcher.arguments_set(&a, &b)?, 1);
        Ok(())
    })
}
