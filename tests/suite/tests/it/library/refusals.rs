//! Input that crashes or misleads real drivers never reaches one. On the fake driver.

use opencl_sys::{CL_DEVICE_GLOBAL_MEM_SIZE, CL_KERNEL_LOCAL_MEM_SIZE, CL_PROGRAM_NUM_KERNELS};
use picocl::*;
use picocl_tests::{Fake, answers, fault, json};

#[test]
fn host_memory_must_have_opencls_alignment() -> Result<()> {
    #[repr(align(256))]
    struct Aligned([f32; 256]);

    fn over<const N: usize>(queue: &Queue<'_>, offset: usize) -> Option<Error> {
        let floats = &mut Box::leak(Box::new(Aligned([0.0; 256]))).0;
        queue.buffer_over(floats[offset / 4..].as_chunks_mut::<N>().0).err()
    }

    let cl = Fake::new(json!({})).cl();
    let queue = cl.gpu_or_cpu()?.context()?.queue()?;
    assert_eq!(over::<1>(&queue, 4), None);
    assert_eq!(over::<3>(&queue, 12), Some(Error::Misaligned(16)));
    assert_eq!(over::<4>(&queue, 4), Some(Error::Misaligned(16)));
    assert_eq!(over::<4>(&queue, 16), None);
    assert_eq!(over::<64>(&queue, 64), Some(Error::Misaligned(128)));
    assert_eq!(over::<64>(&queue, 128), None);
    Ok(())
}

#[test]
fn an_option_with_no_value_and_text_after_a_nul() -> Result<()> {
    let fake = Fake::new(json!({}));
    let cl = fake.cl();
    let context = cl.gpu_or_cpu()?.context()?;
    for options in [c"-D", c"-I", c"-DX=1 -I ", c"-w\t-D\n"] {
        assert_eq!(context.build("", options).err(), Some(Error::IncompleteOption), "{options:?}");
    }
    for source in ["a\0b", "\0b", "a\0\0b\0"] {
        assert_eq!(context.build(source, c"").err(), Some(Error::NulInSource), "{source:?}");
    }
    assert_eq!(fake.calls(Call::clBuildProgram), 0);
    for options in [c" ", c"-D X", c"-I.", c"-DX=-D", c"-I a-I"] {
        context.build("a\0\0", options)?;
    }
    Ok(())
}

#[test]
fn local_arguments_must_fit_beside_the_kernels_own_arrays() -> Result<()> {
    // The device has 32 KiB.
    let fake = Fake::new(answers(&[(CL_KERNEL_LOCAL_MEM_SIZE, json!({ "u64": 768 }))]));
    let cl = fake.cl();
    let context = cl.gpu_or_cpu()?.context()?;
    let (queue, program) = (context.queue()?, context.build("", c"")?);
    program.kernel::<(In<u8>, u8)>(c"k")?;
    assert_eq!(fake.calls(Call::clGetKernelWorkGroupInfo), 0);
    // SAFETY: the kernel must stay in bounds, and the fake driver runs nothing for this one.
    let mut kernel = unsafe { program.kernel::<(Local<f32>, Local<u8>)>(c"k")?.elementwise() };
    for lengths in [(4000, 16_001), (1 << 26, 1), (usize::MAX / 4, 8), (1, usize::MAX)] {
        assert_eq!(kernel.run(&queue, 1, lengths), Err(Error::LocalMemory), "{lengths:?}");
    }
    assert_eq!(fake.calls(Call::clSetKernelArg), 0);
    kernel.run(&queue, 1, (4000, 16_000))
}

#[test]
fn a_launch_with_a_size_of_zero() -> Result<()> {
    let fake = Fake::new(json!({}));
    let cl = fake.cl();
    let context = cl.gpu_or_cpu()?.context()?;
    let (queue, mut kernel) = (context.queue()?, context.build("", c"")?.kernel::<()>(c"k")?);
    for sizes in [[0, 1, 1], [1, 0, 1], [1, 1, 0]] {
        for range in [Range::from(sizes), Range::from([1; 3]).in_groups(sizes)] {
            // SAFETY: the kernel must stay in bounds, and the fake driver runs nothing for this one.
            assert_eq!(unsafe { kernel.launch(&queue, range, ()) }, Err(Error::Empty));
        }
    }
    // SAFETY: the kernel must stay in bounds, and the fake driver runs nothing for this one.
    assert_eq!(unsafe { kernel.elementwise() }.run(&queue, 0, ()), Err(Error::Empty));
    assert_eq!(fake.calls(Call::clEnqueueNDRangeKernel), 0);
    Ok(())
}

#[test]
fn asking_for_the_names_of_no_kernels() -> Result<()> {
    let fake = Fake::new(answers(&[(CL_PROGRAM_NUM_KERNELS, json!({ "size": 0 }))]));
    let cl = fake.cl();
    let program = cl.gpu_or_cpu()?.context()?.build("", c"")?;
    assert_eq!(program.kernel_names(&mut [0; 64])?.count(), 0);
    assert_eq!(fake.calls(Call::clGetProgramInfo), 1);
    Ok(())
}

#[test]
fn a_buffer_that_is_still_mapped() -> Result<()> {
    let cl = Fake::new(json!({})).cl();
    let queue = cl.gpu_or_cpu()?.context()?.queue()?;
    let (mut read, mut written) = (queue.buffer::<u8>(4)?, queue.buffer::<u8>(4)?);
    std::mem::forget(read.map(&queue, 0..4)?);
    std::mem::forget(written.map_mut(&queue, 0..4)?);
    for mut buffer in [read, written] {
        assert_eq!(buffer.fill(&queue, 0..4, 1), Err(Error::Mapped));
        assert_eq!(buffer.map(&queue, 0..4).err(), Some(Error::Mapped));
        assert_eq!(buffer.shared(&queue).err(), Some(Error::Mapped));
    }

    let cl = Fake::new(fault("clEnqueueUnmapMemObject", json!({ "fail": -5 }))).cl();
    let queue = cl.gpu_or_cpu()?.context()?.queue()?;
    let mut buffer = queue.buffer::<u8>(4)?;
    assert_eq!(buffer.map(&queue, 0..4)?.unmap().unwrap_err().status(), Some(Status(-5)));
    assert_eq!(buffer.fill(&queue, 0..4, 1), Err(Error::Mapped));
    Ok(())
}

#[test]
fn too_few_slots_and_a_number_of_the_wrong_width() -> Result<()> {
    let cl = Fake::new(json!({ "devices": 2 })).cl();
    let device = cl.gpu_or_cpu()?;
    assert_eq!(cl.platforms_in(&mut []).err(), Some(Error::TooSmall { needed: 1 }));
    assert_eq!(
        device.platform().devices_in(DeviceType::ALL, &mut [Slot::EMPTY]).err(),
        Some(Error::TooSmall { needed: 2 })
    );
    let (call, key) = (Call::clGetDeviceInfo, CL_DEVICE_GLOBAL_MEM_SIZE);
    let narrow = Error::Failed { call, status: Status::INVALID_VALUE };
    assert_eq!(device.get(Key::<_, u32>::new(key)), Err(narrow));
    assert_eq!(device.get(Key::<_, [u64; 2]>::new(key)), Err(Error::BadAnswer(call)));
    Ok(())
}
