//! A setting of a systemd unit that keeps a driver from working.

use super::{blame, is_in_unit, proven_cause, subject_differs};
use crate::rules::prelude::*;
use crate::visit::{actions, unit_lines};
use picocl_diag_model::visit::Alteration;

pub const RULE: Rule = Rule {
    code: "unit-setting",
    explanation: "\
A device works in a copy of the unit that lacks this setting, and not in one that has it. \
`PrivateDevices` hides GPUs, `ProtectSystem` and `ProtectHome` close the cache of compiled kernels, \
and `MemoryDenyWriteExecute`, `SystemCallFilter` and `LimitAS` stop compilers.

Paste the drop-in, then restart the service. It opens no more of the sandbox than the driver was \
seen to need. A device node that it binds has to exist by the time that the service starts.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let Some((visit, cause)) = proven_cause(case).filter(|(_, cause)| is_in_unit(cause)) else {
        return Vec::new();
    };
    let (mut names, mut conditions) = (Vec::new(), Vec::new());
    for difference in &cause.guilty {
        let (name, condition) = subject_differs::describe(case, difference);
        conditions.push(condition);
        if let Alteration::Without(..) = difference {
            names.push(name);
        }
    }
    let proof = format!("without {}, a copy of the unit passes", names.join(" and "));
    let candidate = blame(case, visit, &cause, names.join(", "), &conditions.join(" and "));
    let candidate = candidate.proven_by([proof]);
    vec![match &cause.cure {
        Some(cure) => candidate
            .proven_by([format!("so does one with `{}`", unit_lines(cure).join("` and `"))])
            .fix("Add this drop-in, then restart the service.", actions(cure)),
        None => candidate.fix("Take that out of the unit, with `systemctl edit --full`.", []),
    }]
}
