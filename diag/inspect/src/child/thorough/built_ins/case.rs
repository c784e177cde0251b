//! One call of a built-in function, with its arguments and the right result.

use picocl::Version;

/// Work items in a launch. Each has arguments of its own, and is alone in its group.
pub const LANES: usize = 8;

/// What the array `g` holds at first: this number, and the 15 after it.
pub const FIRST_IN_ARRAY: f64 = 10.0;

/// A scalar type of OpenCL C.
#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

/// How far a result may be from the host's.
#[derive(Clone, Copy)]
pub enum Tolerance {
    Exact,
    /// Four times the 16 ULP that the least exact function is allowed in either profile.
    Close,
    /// One part in a hundred, where the specification sets a wide bound or none.
    Rough,
    /// The function only has to run.
    Any,
}

/// The kernel that a case is part of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kernel {
    Plain,
    /// It has the local array `l`. It is kept small, because barriers are slow to compile on a CPU.
    Group,
    /// It has 2D images to read and to write.
    Images,
    /// It has one 2D image to ask about. Some drivers answer for the wrong image if there are more.
    Queries,
    /// It has the other kinds of image, and is built but not launched.
    OtherImages,
}

/// The code sees the arguments `x`, `y` and `z`, a global array `g` of their type, and its `lane`.
#[derive(Clone)]
pub struct Case {
    pub name: String,
    /// Statements, of which the last is the expression that gives the result.
    pub code: String,
    pub argument: Type,
    pub result: Type,
    /// The arguments and the right result, for each lane.
    pub lanes: [([f64; 3], f64); LANES],
    /// The element of `g` that is compared in place of the result.
    pub stored_at: Option<usize>,
    pub tolerance: Tolerance,
    /// The version of OpenCL C that brought it.
    pub since: Version,
    pub kernel: Kernel,
}

impl Case {
    /// A case whose result is exact, and of its arguments' type. A `$` in the code is the name.
    pub fn new(name: &str, code: &str, of: Type, arguments: [f64; 3], right: f64) -> Self {
        Self {
            name: name.into(),
            code: code.replace('$', name),
            argument: of,
            result: of,
            lanes: [(arguments, right); LANES],
            stored_at: None,
            tolerance: Tolerance::Exact,
            since: Version::V1_0,
            kernel: Kernel::Plain,
        }
    }

    pub fn accepts(&self, found: f64, right: f64) -> bool {
        let epsilon = if self.result == Type::Double { f64::EPSILON } else { f32::EPSILON.into() };
        // Near zero the bound is absolute, since the host's own formulas lose digits there.
        let error = (found - right).abs() / right.abs().max(1.0);
        match self.tolerance {
            Tolerance::Exact => found == right,
            Tolerance::Close => error <= 64.0 * epsilon,
            Tolerance::Rough => error <= 0.01,
            Tolerance::Any => true,
        }
    }
}

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Self::Char => "char",
            Self::Uchar => "uchar",
            Self::Short => "short",
            Self::Ushort => "ushort",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Long => "long",
            Self::Ulong => "ulong",
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    pub fn size(self) -> usize {
        match self {
            Self::Char | Self::Uchar => 1,
            Self::Short | Self::Ushort | Self::Half => 2,
            Self::Int | Self::Uint | Self::Float => 4,
            Self::Long | Self::Ulong | Self::Double => 8,
        }
    }

    /// The type that holds its values in a variable or a result. Not every device can compute with
    /// halves, or store less than a word.
    pub fn widened(self) -> Self {
        match self {
            Self::Char | Self::Uchar | Self::Short | Self::Ushort => Self::Int,
            Self::Half => Self::Float,
            _ => self,
        }
    }

    /// Writes a value to the start of `place`. A half must be exact, normal and positive.
    pub fn write(self, value: f64, place: &mut [u8]) {
        let place = &mut place[..self.size()];
        match (self, self.size()) {
            (Self::Double, _) => place.copy_from_slice(&value.to_ne_bytes()),
            (Self::Float, _) => place.copy_from_slice(&(value as f32).to_ne_bytes()),
            (Self::Half, _) => {
                let bits = ((value as f32).to_bits() >> 13) - HALF_BIAS;
                place.copy_from_slice(&(bits as u16).to_ne_bytes());
            }
            (_, 1) => place[0] = value as i64 as u8,
            (_, 2) => place.copy_from_slice(&(value as i64 as u16).to_ne_bytes()),
            (_, 4) => place.copy_from_slice(&(value as i64 as u32).to_ne_bytes()),
            _ => place.copy_from_slice(&(value as i64).to_ne_bytes()),
        }
    }

    /// Reads a half, or a value of a widened type, from the start of `place`.
    pub fn read(self, place: &[u8]) -> f64 {
        fn first<const N: usize>(place: &[u8]) -> [u8; N] {
            *place.first_chunk().expect("the place holds the value")
        }
        match self {
            Self::Double => f64::from_ne_bytes(first(place)),
            Self::Float => f32::from_ne_bytes(first(place)).into(),
            Self::Half => {
                let bits = u32::from(u16::from_ne_bytes(first(place)));
                f32::from_bits((bits + HALF_BIAS) << 13).into()
            }
            Self::Long => i64::from_ne_bytes(first(place)) as f64,
            Self::Ulong => u64::from_ne_bytes(first(place)) as f64,
            Self::Uint => u32::from_ne_bytes(first(place)).into(),
            _ => i32::from_ne_bytes(first(place)).into(),
        }
    }
}

/// The difference between the exponent biases of a float and a half, at a half's exponent.
const HALF_BIAS: u32 = (127 - 15) << 10;
