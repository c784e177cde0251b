//! Kernels that repeat a round of work in registers or local memory.

use super::sampling::{self, TARGET_NANOS};
use super::{Rig, Shape, Variant, vector};
use crate::child::testing::{Tested, compare, read};
use picocl::{In, Out, Range};
use picocl_diag_model::run::Figure;

/// Must match `CHAINS` and `COMPUTE` in the source.
const CHAINS: u32 = 10;
const STEPS: u32 = 16;

/// llvmpipe ends every loop after 65,535 rounds.
const MOST_ROUNDS: usize = 60_000;

pub struct Kind {
    pub group: &'static str,
    pub key: &'static str,
    pub extension: Option<&'static str>,
    scalar: &'static str,
    bytes: usize,
    work: Work,
}

#[derive(Clone, Copy)]
enum Work {
    /// Counts up by multiply-adds, and sticks at this value, above which the type has no odd numbers.
    Float(u32),
    Integer,
    LocalReads,
}

pub const KINDS: [Kind; 5] = [
    Kind {
        group: "fp32",
        key: "fp32_gflops",
        extension: None,
        scalar: "float",
        bytes: 4,
        work: Work::Float(1 << 24),
    },
    Kind {
        group: "fp64",
        key: "fp64_gflops",
        extension: Some("cl_khr_fp64"),
        scalar: "double",
        bytes: 8,
        work: Work::Float(u32::MAX),
    },
    Kind {
        group: "fp16",
        key: "fp16_gflops",
        extension: Some("cl_khr_fp16"),
        scalar: "half",
        bytes: 2,
        work: Work::Float(1 << 11),
    },
    Kind {
        group: "int32",
        key: "int32_gops",
        extension: None,
        scalar: "uint",
        bytes: 4,
        work: Work::Integer,
    },
    Kind {
        group: "local",
        key: "local_gbps",
        extension: None,
        scalar: "uint",
        bytes: 4,
        work: Work::LocalReads,
    },
];

impl Kind {
    /// The source lines that make its kernels.
    pub fn instances(&self, shape: Shape) -> String {
        let Self { group, scalar, .. } = self;
        let instance = |width| match (self.work, vector(scalar, width)) {
            (Work::LocalReads, vector) => format!("LOCAL({group}_{width}, {vector}, {width})\n"),
            (Work::Integer, vector) => {
                format!("COMPUTE({group}_{width}, {scalar}, {vector}, {width}, INTEGER_STEP)\n")
            }
            (Work::Float(_), vector) => {
                format!("COMPUTE({group}_{width}, {scalar}, {vector}, {width}, FLOAT_STEP)\n")
            }
        };
        let pragma =
            self.extension.map(|name| format!("#pragma OPENCL EXTENSION {name} : enable\n"));
        pragma.into_iter().chain(shape.widths(self.bytes).into_iter().map(instance)).collect()
    }

    /// Operations, or bytes, in one round of one lane.
    fn per_round(&self) -> usize {
        if let Work::LocalReads = self.work {
            8 * self.bytes
        } else {
            (2 * CHAINS * STEPS) as usize
        }
    }

    /// What one lane adds to its work item's output, given that every operand is 1.
    fn lane_sum(&self, rounds: u32) -> u32 {
        match self.work {
            Work::Float(limit) => limit.min(1 + rounds * STEPS).wrapping_mul(CHAINS),
            Work::Integer => (0..rounds * STEPS)
                .fold(1u32, |x, _| x.wrapping_mul(x).wrapping_add(1))
                .wrapping_mul(CHAINS),
            Work::LocalReads => 8 * rounds,
        }
    }
}

pub fn measure(rig: &Rig<'_>, kind: &Kind) -> Tested<Figure> {
    let (stem, shape) = (format!("{}_", kind.group), rig.shape);
    // A CPU runs a group's items one after another, so a group of one leaves the chains in registers.
    let (groups, items_per_unit): (&[_], _) =
        if shape.is_cpu { (&[1], 64) } else { (&[256, 128], 8192) };
    let variants = rig.variants(&stem, &shape.widths(kind.bytes), groups)?;
    let most_items = shape.units * items_per_unit;
    let (ones, out) = (rig.queue.buffer_from(&[1u32; 64])?, rig.queue.buffer::<u32>(most_items)?);

    // An amount is a number of groups, and once they fill the device, of rounds for each.
    let full = |variant: Variant| most_items / variant.group;
    let size = |variant: Variant, amount: usize| {
        (amount.min(full(variant)) * variant.group, (amount / full(variant)).max(1))
    };
    let launch = |variant: Variant, (items, rounds): (usize, usize)| -> Tested<f64> {
        let mut kernel =
            rig.kernel::<(In<u32>, Out<u32>, u32)>(&format!("{stem}{}", variant.width))?;
        let range = Range::from(items).in_groups([variant.group]);
        // SAFETY: the signature matches; each work item reads among 64 ones and writes its own element.
        Ok(rig.nanos(&rig.time(|| unsafe {
            kernel.launch(rig.queue.tracked(), range, (&ones, &out, rounds as u32))
        })?))
    };
    let first = variants[0];
    // The scheduler needs a while to spread a CPU driver's threads over the cores.
    let target = if shape.is_cpu { 5.0 * TARGET_NANOS } else { TARGET_NANOS };
    let amount = sampling::calibrate(target, full(first) * MOST_ROUNDS, |amount| {
        launch(first, size(first, amount))
    })?;
    let (items, rounds) = size(first, amount);
    let rate = |variant: Variant, rounds: usize| {
        Ok((items * variant.width * kind.per_round()) as f64 * rounds as f64
            / launch(variant, (items, rounds))?)
    };
    let variant = sampling::best(&variants, |variant| rate(variant, rounds))?;

    let rounds = MOST_ROUNDS.min(rounds * first.width / variant.width);
    out.write(&rig.queue, 0, &vec![0; items])?;
    let figure = sampling::figure(5, variant.to_string(), rig.by_events, || rate(variant, rounds))?;
    let expected = kind.lane_sum(rounds as u32).wrapping_mul(variant.width as u32);
    compare(&read(&rig.queue, &out, items)?, 0, |_| expected)?;
    Ok(figure)
}
