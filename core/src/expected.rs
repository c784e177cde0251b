//! Comparing a signature's parameter with what the driver reports of the source.
//!
//! Only a certain contradiction counts. A typedef or a struct hides its type, signs are not
//! compared, and a pointer to vectors may be given a buffer of their scalars, or the reverse.

use picocl_ffi::*;

/// A kind of number, and its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// Signed or unsigned.
    Integer(usize),
    /// Floating-point.
    Float(usize),
}

/// What a signature says of a parameter: its kind, and its element's number and size in bytes.
#[derive(Clone, Copy, Debug)]
pub enum Expected {
    /// A scalar, vector or struct.
    Value(Option<Number>, usize),
    /// A pointer that the kernel only reads through.
    In(Option<Number>, usize),
    /// A pointer to global memory.
    Out(Option<Number>, usize),
    /// A pointer to local memory.
    Local(Option<Number>, usize),
    /// An image or a sampler. Drivers disagree on their address space.
    Object,
}

/// What the driver says of a parameter.
pub(crate) struct Reported<'a> {
    pub(crate) space: u32,
    /// It is empty if the driver gave none.
    pub(crate) type_name: &'a str,
    pub(crate) qualifiers: Option<u64>,
}

const BYTE: Number = Number::Integer(1);

impl Expected {
    pub(crate) fn admits(self, reported: &Reported<'_>) -> bool {
        let spaces = CL_KERNEL_ARG_ADDRESS_GLOBAL..=CL_KERNEL_ARG_ADDRESS_PRIVATE;
        // For SPIR-V with no names, some drivers fill in the other answers with defaults.
        if reported.type_name.is_empty() && reported.space == CL_KERNEL_ARG_ADDRESS_PRIVATE
            || !spaces.contains(&reported.space)
        {
            return true;
        }
        let name = reported.type_name.trim_ascii();
        let pointee = name.strip_suffix('*').map(str::trim_ascii);
        let is_object = matches!(
            name,
            "sampler_t"
                | "image1d_t"
                | "image1d_buffer_t"
                | "image1d_array_t"
                | "image2d_t"
                | "image2d_array_t"
                | "image3d_t"
        );
        let points_to = |number, size| match pointee {
            Some(pointee) => is_element(pointee, number, size),
            None => !is_object,
        };
        let is_writable = pointee.is_some()
            && reported.qualifiers.is_some_and(|bits| bits & CL_KERNEL_ARG_TYPE_CONST == 0);
        match (self, reported.space) {
            (Self::Object, _) => pointee.is_none() && built_in(name).is_none(),
            (Self::Value(number, size), CL_KERNEL_ARG_ADDRESS_PRIVATE) => {
                !is_object && is_value(name, number, size)
            }
            (Self::In(number, size), CL_KERNEL_ARG_ADDRESS_GLOBAL) => {
                !is_writable && points_to(number, size)
            }
            (Self::In(number, size), CL_KERNEL_ARG_ADDRESS_CONSTANT)
            | (Self::Out(number, size), CL_KERNEL_ARG_ADDRESS_GLOBAL)
            | (Self::Local(number, size), CL_KERNEL_ARG_ADDRESS_LOCAL) => points_to(number, size),
            _ => false,
        }
    }
}

/// Whether a host type made of `ours`, of `size` bytes, can be passed by value as the type `name`.
fn is_value(name: &str, ours: Option<Number>, size: usize) -> bool {
    let Some((theirs, their_size)) = built_in(name) else { return true };
    size == their_size && ours.is_none_or(|ours| ours == BYTE || is_same(ours, theirs))
}

/// Whether a buffer of that host type suits a pointer to `name`.
fn is_element(name: &str, ours: Option<Number>, size: usize) -> bool {
    let (Some(ours), Some((theirs, their_size))) = (ours, built_in(name)) else { return true };
    // A vector of three takes the room of four, so an array of three never lines up with it.
    if name.ends_with('3') && size == their_size / 4 * 3 {
        return false;
    }
    // Kernels take any memory as `char *`, and a pixel of four bytes as a `uint`.
    their_size == 1 || (ours == BYTE && size == their_size) || is_same(ours, theirs)
}

/// Where either side lacks a type for `half`, it uses a 16-bit integer.
fn is_same(ours: Number, theirs: Number) -> bool {
    use Number::{Float, Integer};
    ours == theirs || matches!((ours, theirs), (Integer(2), Float(2)) | (Float(2), Integer(2)))
}

/// The number in a built-in scalar or vector type, and the type's size in bytes.
fn built_in(name: &str) -> Option<(Number, usize)> {
    let scalar = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let lanes = match name.strip_prefix(scalar)? {
        "" => 1,
        "2" => 2,
        "3" | "4" => 4,
        "8" => 8,
        "16" => 16,
        _ => return None,
    };
    let number = match scalar {
        "char" | "uchar" => Number::Integer(1),
        "short" | "ushort" => Number::Integer(2),
        "int" | "uint" => Number::Integer(4),
        "long" | "ulong" => Number::Integer(8),
        "half" => Number::Float(2),
        "float" => Number::Float(4),
        "double" => Number::Float(8),
        _ => return None,
    };
    let (Number::Integer(size) | Number::Float(size)) = number;
    Some((number, size * lanes))
}
