//! The signature and the rule of each kernel in `kernels.cl`. This is all the `unsafe` there is.
#![allow(unsafe_code)]

use crate::layout::{BINS, SHRINK};
use picocl::{Count, Declared, Image2d, In, Local, Out, Program, Result, Sampler, Setting, Shape};

pub const SOURCE: &str = include_str!("kernels.cl");

pub type Rgba = [u8; 4];

pub type Nv12ToRgb = (In<u8>, Out<Rgba>, u32, u32, Setting<u16>);
pub type Resize = (In<Rgba>, Image2d<Rgba>, u32, u32);
pub type Sobel = (Image2d<Rgba>, Sampler<'static>, Out<u8>, u32, u32);
pub type Histogram = (In<u8>, Out<u32>, u32);
pub type SumRows = (In<u8>, Out<u32>, Local<u32>, u32, u32);
pub type Multiply = (In<u8>, In<u8>, Out<u32>, Local<u32>, Local<u32>, u32, u32, u32, u32);

/// Rounds a range up, so that the driver can find a good group size that divides it.
fn padded(size: [Count; 2]) -> [Count; 2] {
    size.map(|side| side.next_multiple_of(16))
}

pub fn nv12_to_rgb(program: &Program<'static>) -> Result<Declared<'static, Nv12ToRgb, 2>> {
    let kernel = program.kernel::<Nv12ToRgb>(c"nv12_to_rgb")?;
    // SAFETY: the signature matches, and the kernel skips items outside `width` and `height`. With
    // both even, the chroma that it reads lies in the half plane after the luma.
    Ok(unsafe {
        kernel.declare(|size, (_, _, width, height, _)| {
            let pixels = Count::from(width) * height;
            Shape::new(padded(size), (pixels * 3 / 2, pixels, (), (), ()))
                .only_if(width.is_multiple_of(2) && height.is_multiple_of(2))
        })
    })
}

pub fn resize(program: &Program<'static>) -> Result<Declared<'static, Resize, 2>> {
    let kernel = program.kernel::<Resize>(c"resize")?;
    // SAFETY: the signature matches. The kernel reads only inside `width` and `height`, and writes
    // one pixel for each block that starts there.
    Ok(unsafe {
        kernel.declare(|size, (_, _, width, height)| {
            let blocks = [width, height].map(|side| Count::from(side).div_ceil(SHRINK));
            Shape::new(padded(size), (Count::from(width) * height, blocks, (), ()))
        })
    })
}

pub fn sobel(program: &Program<'static>) -> Result<Declared<'static, Sobel, 2>> {
    let kernel = program.kernel::<Sobel>(c"sobel")?;
    // SAFETY: the signature matches, and the kernel skips items outside `width` and `height`. Every
    // `Sampler` defines reads outside the image.
    Ok(unsafe {
        kernel.declare(|size, (_, _, _, width, height)| {
            let image = [width, height].map(Count::from);
            Shape::new(padded(size), (image, (), Count::from(width) * height, (), ()))
        })
    })
}

pub fn histogram(program: &Program<'static>) -> Result<Declared<'static, Histogram, 1>> {
    let kernel = program.kernel::<Histogram>(c"histogram")?;
    // SAFETY: the signature matches. The kernel reads `count` bytes, and a byte is less than `BINS`.
    Ok(unsafe {
        kernel.declare(|[values], (_, _, count)| {
            // Each item counts about 16 values.
            let items = values.div_ceil(16).next_multiple_of(256);
            Shape::new([items], (Count::from(count), Count::from(BINS), ()))
        })
    })
}

pub fn sum_rows(program: &Program<'static>) -> Result<Declared<'static, SumRows, 1>> {
    let kernel = program.kernel::<SumRows>(c"sum_rows")?;
    // SAFETY: the signature matches. Each group reads one row of `width` bytes, writes one sum, and
    // uses a local element for each of its `group` items.
    Ok(unsafe {
        kernel.declare(|[rows], (_, _, _, width, group)| {
            Shape::new([rows * group], (rows * width, rows, Count::from(group), (), ()))
                .in_groups([group as usize])
                .only_if(group.is_power_of_two())
        })
    })
}

pub fn multiply(program: &Program<'static>) -> Result<Declared<'static, Multiply, 2>> {
    let kernel = program.kernel::<Multiply>(c"multiply")?;
    // SAFETY: the signature matches. The kernel checks each index against its matrix's sides, and
    // a group of `tile` by `tile` items uses that many elements of each local array.
    Ok(unsafe {
        kernel.declare(|size, (_, _, _, _, _, rows, depth, columns, tile)| {
            let (a, b) = (Count::from(rows) * depth, Count::from(depth) * columns);
            let (product, local) = (Count::from(rows) * columns, Count::from(tile) * tile);
            let items = size.map(|side| side.next_multiple_of(tile));
            Shape::new(items, (a, b, product, local, local, (), (), (), ()))
                .in_groups([tile as usize; 2])
        })
    })
}
