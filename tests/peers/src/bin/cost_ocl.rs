use ocl::{Buffer, Event, ProQue, enums::DeviceInfo};
use peers::{N, repeat};
use std::hint::black_box;

fn main() -> ocl::Result<()> {
    let all = ProQue::builder().src(picocl::reference::SOURCE).dims(N).build()?;
    let (zeros, mut data, device) = ([0f32; N], vec![0f32; N], all.device());
    let buffer =
        || Buffer::builder().queue(all.queue().clone()).len(N).copy_host_slice(&zeros).build();
    let (a, b, c) = (buffer()?, buffer()?, buffer()?);
    let kernel = all.kernel_builder("multiply").arg(&a).arg(&b).arg(&c).build()?;
    let bind = || {
        kernel
            .set_arg(0, &a)
            .and_then(|()| kernel.set_arg(1, &b))
            .and_then(|()| kernel.set_arg(2, &c))
    };

    let (operation, count) = peers::arguments();
    // SAFETY: the arguments match the kernel, and every buffer has `N` elements.
    unsafe {
        match operation.as_str() {
            "loop" => repeat!(count, {
                bind()?;
                kernel.enq()?;
                c.read(&mut data).enq()
            }),
            "event" => {
                repeat!(count, bind().and_then(|()| kernel.cmd().enew(&mut Event::empty()).enq()))
            }
            "name" => repeat!(count, device.name().map(|name| _ = black_box(name))),
            "number" => repeat!(count, {
                device.info(DeviceInfo::GlobalMemSize).map(|size| _ = black_box(size))
            }),
            "buffer" => repeat!(count, buffer().map(drop)),
            "map" => repeat!(count, c.map().read().enq()?.unmap().enq()),
            _ => unreachable!(),
        }
    }
}
