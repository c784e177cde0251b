use peers::{N, repeat};
use picocl::{Cl, Device, In, Info, Out, reference::SOURCE};
use std::hint::black_box;

fn main() -> picocl::Result<()> {
    let cl = Cl::load().unwrap();
    let device = cl.gpu_or_cpu()?;
    let context = device.context()?;
    let queue = context.queue()?;
    let kernel = context.build(SOURCE, c"")?.kernel::<(In<f32>, In<f32>, Out<f32>)>(c"multiply")?;
    // SAFETY: the signature matches the source, and work item `i` touches only element `i`.
    let mut kernel = unsafe { kernel.elementwise() };
    let (mut data, mut name) = ([0.0; N], [0; 256]);
    let (a, b, mut c) =
        (queue.buffer_from(&data)?, queue.buffer_from(&data)?, queue.buffer_from(&data)?);

    let (operation, count) = peers::arguments();
    match operation.as_str() {
        "loop" => repeat!(count, {
            kernel.run(&queue, N, (&a, &b, &c))?;
            c.read(&queue, 0, &mut data)
        }),
        "event" => repeat!(count, kernel.run(queue.tracked(), N, (&a, &b, &c))),
        "name" => {
            repeat!(count, device.text(Device::NAME, &mut name).map(|name| _ = black_box(name)))
        }
        "number" => {
            repeat!(count, device.get(Device::GLOBAL_MEM_SIZE).map(|size| _ = black_box(size)))
        }
        "buffer" => repeat!(count, queue.buffer_from(&data)),
        "map" => repeat!(count, c.map_mut(&queue, 0..N)?.unmap()),
        _ => unreachable!(),
    }
}
