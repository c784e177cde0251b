//! Checked signatures, and declared kernels.

use super::{Cases, device};
use picocl::{Count, Declared, Error, Format, Image2d, In, LaunchError, Local, Out, Shape};

const SOURCE: &str = "
typedef float real;
typedef struct { int a; float b; } pair;
kernel void plain(global const float *in, global int *out, local uint *scratch, float2 by) {}
kernel void loose(global const real *a, global pair *b, constant float4 *c, global char *d,
                  global uint *pixels, real e, pair f, int3 g) {}
kernel void points(global const float3 *points) {}
kernel void crop(global const uint *in, global uint *out, int pitch) {
    size_t x = get_global_id(0), y = get_global_id(1);
    out[(y - 1) * get_global_size(0) + x - 2] = in[y * pitch + x] + 100 * get_local_size(0);
}";

type Crop = Declared<'static, (In<u32>, Out<u32>, i32), 2>;

fn crop(context: &picocl::Context<'static>) -> picocl::Result<Crop> {
    let kernel = context.build(SOURCE, c"")?.kernel(c"crop")?;
    // SAFETY: the signature matches, and the rule gives one more than the last index of each.
    Ok(unsafe {
        kernel.declare(|[width, height], (_, _, pitch)| {
            Shape::new([width, height], (height * pitch + width + 2, width * height, ()))
                .in_groups([2, 1])
                .at([Count::from(2), Count::from(1)])
                .only_if(pitch != 7)
        })
    })
}

fn short(argument: usize, needed: Option<usize>, found: usize) -> Result<(), LaunchError> {
    Err(LaunchError::Short { argument, side: None, needed, found })
}

pub fn sweep(cases: &mut Cases) {
    cases.run("signatures", || {
        let program = device().context()?.build(SOURCE, c"-cl-kernel-arg-info")?;
        macro_rules! refusal {
            ($($parameter:ty),*) => { program.kernel::<($($parameter,)*)>(c"plain").err() };
        }
        assert_eq!(refusal!(In<f32>, Out<i32>, Local<u32>, [f32; 2]), None);
        assert_eq!(refusal!(), None);
        assert_eq!(refusal!(In<f32>), Some(Error::ParameterCount(4)));
        let wrong = |index| Some(Error::ParameterType(index));
        assert_eq!(refusal!(In<i32>, Out<i32>, Local<u32>, [f32; 2]), wrong(0));
        assert_eq!(refusal!(u64, Out<i32>, Local<u32>, [f32; 2]), wrong(0));
        assert_eq!(refusal!(Image2d<f32>, Out<i32>, Local<u32>, [f32; 2]), wrong(0));
        assert_eq!(refusal!(In<f32>, In<i32>, Local<u32>, [f32; 2]), wrong(1));
        assert_eq!(refusal!(In<f32>, Out<i32>, Out<u32>, [f32; 2]), wrong(2));
        assert_eq!(refusal!(In<f32>, Out<i32>, Local<u32>, f32), wrong(3));
        assert_eq!(refusal!(In<f32>, Out<i32>, Local<u32>, f64), wrong(3));
        assert_eq!(program.kernel::<(In<[f32; 3]>,)>(c"points").err(), wrong(0));
        program.kernel::<(In<[f32; 4]>,)>(c"points")?;
        type Loose = (In<f32>, Out<u64>, In<f32>, Out<f32>, Out<[u8; 4]>, f32, [u32; 2], [i32; 4]);
        program.kernel::<Loose>(c"loose").map(drop)
    });
    cases.run("a declared kernel", || {
        let context = device().context()?;
        let (queue, mut crop, mut found) = (context.queue()?, crop(&context)?, [0; 4]);
        let input = queue.buffer_from(&Vec::from_iter(0..14))?;
        let output = queue.buffer(4)?;
        crop.run(&queue, [2, 2], (&input, &output, 5))?;
        output.read(&queue, 0, &mut found)?;
        assert_eq!(found, [207, 208, 212, 213]);
        let mut run = |size, pitch| crop.run(&queue, size, (&input, &output, pitch));
        assert_eq!(run([2, 2], 6), short(0, Some(16), 14));
        assert_eq!(run([2, 3], 1), short(1, Some(6), 4));
        assert_eq!(run([2, 2], -1), short(0, None, 14));
        assert_eq!(run([2, usize::MAX / 2 + 1], 2), short(0, None, 14));
        assert_eq!(run([0, 1], 1), Err(Error::Empty.into()));
        assert_eq!(run([2, 1], 7), Err(LaunchError::RuledOut));
        assert_eq!(run([2, usize::MAX], 0), Err(Error::Overflow.into()));
        let uneven = Error::from(run([1, 1], 1).unwrap_err());
        assert_eq!(uneven.status(), Some(picocl::Status::INVALID_WORK_GROUP_SIZE));
        Ok(())
    });
    cases.run("a bound kernel outlives its arguments", || {
        let context = device().context()?;
        let (queue, mut found) = (context.queue()?, [0; 4]);
        let whole = queue.buffer_from(&Vec::from_iter(0..99))?.into_view();
        let (input, output) = (whole.sub_buffer(&queue, 0..14)?, queue.buffer(4)?.into_view());
        let mut crop = crop(&context)?.bind(&queue, [2, 2], (&input, &output, 5))?;
        drop((whole, input));
        assert_eq!(crop.set::<2>(&queue, 6), short(0, Some(16), 14));
        assert_eq!(crop.set::<1>(&queue, &queue.buffer(3)?.into_view()), short(1, Some(4), 3));
        assert_eq!(crop.resize([4, 1]), Ok(()));
        assert_eq!(crop.resize([4, 2]), short(0, Some(16), 14));
        crop.resize([2, 2])?;
        let other = context.queue()?;
        assert_eq!(crop.run(&other), Err(Error::NotShared));
        let foreign = other.buffer(99)?.into_view();
        assert_eq!(crop.set::<0>(&queue, &foreign), Err(Error::NotShared.into()));
        crop.run(&queue)?;
        output.read(&queue, 0, &mut found)?;
        assert_eq!(found, [207, 208, 212, 213]);

        // The sub-buffer is replaced while a launch uses it.
        crop.run(&queue)?;
        crop.set::<0>(&queue, &queue.buffer_from(&Vec::from_iter(10..30))?.into_view())?;
        crop.set::<2>(&queue, 6)?;
        crop.run(&queue)?;
        drop(crop);
        output.read(&queue, 0, &mut found)?;
        assert_eq!(found, [218, 219, 224, 225]);
        Ok(())
    });
    cases.run("a declared image and local array", || {
        let context = device().context()?;
        let queue = context.queue()?;
        let source = "kernel void k(read_only image2d_t in, local int *row) {}";
        let kernel = context.build(source, c"-cl-kernel-arg-info")?.kernel(c"k")?;
        // SAFETY: the signature matches, and the kernel touches nothing.
        let mut kernel: Declared<(Image2d<[u8; 4]>, Local<i32>), 2> =
            unsafe { kernel.declare(|size, _| Shape::new(size, (size, size[0]))) };
        let image = queue.image(Format::RGBA8, [4, 2])?;
        let too_low = kernel.run(&queue, [4, 3], (&image, 4)).unwrap_err();
        assert_eq!(too_low.to_string(), "argument 0 has 2 rows, and needs 3");
        assert_eq!(kernel.run(&queue, [4, 2], (&image, 3)), short(1, Some(4), 3));
        kernel.run(&queue, [4, 2], (&image, 4))?;
        let mut bound = kernel.bind(&queue, [4, 2], (&image.into_view(), 4))?;
        assert_eq!(bound.set::<1>(&queue, 1 << 28), Err(Error::LocalMemory.into()));
        bound.run(&queue)
    });
}
