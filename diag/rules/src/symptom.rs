//! Symptoms: things that are wrong, each of which needs one explanation and no more.

/// Something that is wrong. Drivers and entries go by their index in the evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symptom {
    /// This entry does not do its job.
    Entry(usize),
    /// This driver does not work. Whatever explains that explains the next four too.
    Driver(usize),
    /// This driver crashes or hangs.
    Breakdown(usize),
    /// This driver's device with this number fails.
    Device(usize, usize),
    /// This driver has no device that can be checked.
    Idle(usize),
    /// Programs do not get this driver's devices.
    Unlisted(usize),
    /// Programs crash or hang in the loader.
    LoaderBreakdown,
    /// A device that passes directly fails through the loader.
    FailsThroughLoader,
    /// No driver serves the GPUs of the vendor with this name.
    Gpus(&'static str),
    /// The same for those of its GPUs that are kept for other uses.
    UnusedGpus(&'static str),
    /// No device passes. Only an error explains this.
    NoDevice,
    /// Programs get no device that passed. Any error explains this.
    NothingOffered,
}

impl Symptom {
    /// The wider symptom that this is part of.
    pub fn whole(self) -> Option<Self> {
        match self {
            Self::Breakdown(driver)
            | Self::Device(driver, _)
            | Self::Idle(driver)
            | Self::Unlisted(driver) => Some(Self::Driver(driver)),
            Self::UnusedGpus(vendor) => Some(Self::Gpus(vendor)),
            _ => None,
        }
    }
}
