use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_COPY_HOST_PTR, ClMem};
use opencl3::{
    command_queue::CommandQueue, context::Context, kernel::Kernel, program::Program,
    types::CL_BLOCKING,
};
use peers::{N, repeat};
use std::{hint::black_box, ptr};

fn main() -> opencl3::Result<()> {
    let device = Device::new(get_all_devices(CL_DEVICE_TYPE_ALL)?[0]);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program =
        Program::create_and_build_from_source(&context, picocl::reference::SOURCE, "").unwrap();
    let kernel = Kernel::create(&program, "multiply")?;
    let (zeros, mut data) = ([0f32; N], [0f32; N]);

    let (operation, count) = peers::arguments();
    // SAFETY: the arguments match the kernel, every buffer has `N` elements, and transfers block.
    unsafe {
        let buffer = || {
            Buffer::<f32>::create(
                &context,
                CL_MEM_COPY_HOST_PTR,
                N,
                zeros.as_ptr().cast_mut().cast(),
            )
        };
        let (a, b, c) = (buffer()?, buffer()?, buffer()?);
        let launch = || {
            kernel.set_arg(0, &a.get())?;
            kernel.set_arg(1, &b.get())?;
            kernel.set_arg(2, &c.get())?;
            queue
                .enqueue_nd_range_kernel(kernel.get(), 1, ptr::null(), &N, ptr::null(), &[])
                .map(drop)
        };
        match operation.as_str() {
            "loop" => repeat!(count, {
                launch()?;
                queue.enqueue_read_buffer(&c, CL_BLOCKING, 0, &mut data, &[]).map(drop)
            }),
            "event" => repeat!(count, launch()),
            "name" => repeat!(count, device.name().map(|name| _ = black_box(name))),
            "number" => repeat!(count, device.global_mem_size().map(|size| _ = black_box(size))),
            "buffer" => repeat!(
                count,
                Buffer::<f32>::create(&context, CL_MEM_COPY_HOST_PTR, N, data.as_mut_ptr().cast())
            ),
            "map" => repeat!(count, {
                let mut address = ptr::null_mut();
                queue.enqueue_map_buffer(
                    &c,
                    CL_BLOCKING,
                    CL_MAP_READ | CL_MAP_WRITE,
                    0,
                    N * 4,
                    &mut address,
                    &[],
                )?;
                queue.enqueue_unmap_mem_object(c.get(), address, &[]).map(drop)
            }),
            _ => unreachable!(),
        }
    }
}
