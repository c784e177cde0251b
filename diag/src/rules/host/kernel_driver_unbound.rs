use crate::action::Action;
use crate::evidence::Evidence;
use crate::facts::Binding;
use crate::finding::Finding;
use crate::rules::{Findings, Rule};

pub const RULE: Rule = Rule {
    code: "kernel-driver-unbound",
    explanation: "\
The GPU has no kernel driver, or one that the registered runtime cannot use: nouveau, vfio-pci or \
radeon, or panfrost with Arm's library. A loaded module proves nothing; the device must be bound. \
A GPU that is reserved for a virtual machine is a note, as long as another device passes.

Load or rebuild the module, and check `/proc/cmdline` and `/etc/modprobe.d` for a blacklist. A \
very new GPU may need a newer kernel. This check has run only on staged files, never on real \
hardware with the fault.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    super::report_each_gpu(evidence, findings, |gpu, severity| {
        let mut wanted = gpu.vendor.kernel_drivers.to_vec();
        if wanted.is_empty() {
            wanted.extend(gpu.vendor.mesa_drivers.iter().map(|(kernel, _)| kernel));
        }
        // Mesa can use the others, so they are wrong only for the vendor's own runtime.
        let is_wrong = gpu.is_passed_through() || super::runtimes(evidence, gpu).next().is_some();
        let (message, action) = match &gpu.binding {
            Binding::Unbound => (
                "no kernel driver is bound to it".into(),
                Some(Action::AsRoot(format!("modprobe {}", wanted.first()?))),
            ),
            Binding::Bound(name) if !gpu.has_own_driver() && is_wrong => {
                (format!("it is bound to {name}, which its OpenCL runtime cannot use"), None)
            }
            _ => return None,
        };
        let mut advice = format!(
            "Bind it to {}. Check /proc/cmdline and /etc/modprobe.d for a blacklist.",
            wanted.join(" or ")
        );
        if let Some(driver) = gpu.mesa_driver() {
            advice += &format!(" Or keep this one, and use Mesa with RUSTICL_ENABLE={driver}.");
        }
        Some(Finding::new(severity, gpu, message).fix(advice, action))
    });
}
