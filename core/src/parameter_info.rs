//! Asking a kernel what its parameters are.

#![allow(unsafe_code)]

use crate::error::{Error, Result, ensure};
use crate::expected::{Expected, Reported};
use crate::info::answered_by;
use crate::object::{KernelKind, Object};
use crate::{Info, Kernel, Key};
use picocl_ffi::*;

/// One of a kernel's parameters. Read it through [`Info`]. Drivers may answer only for programs
/// built with `-cl-kernel-arg-info`.
#[derive(Debug)]
pub struct ParameterInfo<'k> {
    kernel: &'k Object<'k, KernelKind>,
    index: u32,
}

answered_by!(
    ParameterInfo<'_>,
    clGetKernelArgInfo,
    |this| this.kernel.api,
    this.kernel.raw(),
    this.index
);

struct Facts<'k>(&'k Object<'k, KernelKind>);
answered_by!(Facts<'_>, clGetKernelInfo, |this| this.0.api, this.0.raw());

impl ParameterInfo<'_> {
    /// Its name in the source.
    pub const NAME: Key<Self, str> = Key::new(CL_KERNEL_ARG_NAME);
    /// Its type, such as `float*`.
    pub const TYPE_NAME: Key<Self, str> = Key::new(CL_KERNEL_ARG_TYPE_NAME);
    /// One of `CL_KERNEL_ARG_ADDRESS_*`.
    pub const ADDRESS_QUALIFIER: Key<Self, u32> = Key::new(CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    /// `CL_KERNEL_ARG_TYPE_*` bits.
    pub const TYPE_QUALIFIER: Key<Self, u64> = Key::new(CL_KERNEL_ARG_TYPE_QUALIFIER);
}

impl<P> Kernel<'_, P> {
    /// The parameters that the source declares. It needs OpenCL 1.2.
    pub fn parameters(&self) -> Result<impl ExactSizeIterator<Item = ParameterInfo<'_>>> {
        const CALL: Call = Call::clGetKernelArgInfo;
        ensure(self.device.platform().version()? >= CALL.since(), Error::Missing(CALL))?;
        Ok((0..self.parameter_count()?).map(|index| self.parameter(index)))
    }

    pub(crate) fn parameter_count(&self) -> Result<u32> {
        Facts(&self.object).get(Key::new(CL_KERNEL_NUM_ARGS))
    }

    /// Only a platform of OpenCL 1.2 or later may be asked about the result.
    pub(crate) fn parameter(&self, index: u32) -> ParameterInfo<'_> {
        ParameterInfo { kernel: &self.object, index }
    }

    /// Refuses a signature that contradicts the driver. What the driver does not tell passes.
    pub(crate) fn check_parameters(&self, expected: &[Expected], version: Version) -> Result<()> {
        let Ok(count) = self.parameter_count() else { return Ok(()) };
        ensure(count as usize == expected.len(), Error::ParameterCount(count as usize))?;
        if version < Call::clGetKernelArgInfo.since() {
            return Ok(());
        }
        for (index, expected) in (0..count).zip(expected) {
            let parameter = self.parameter(index);
            let Ok(space) = parameter.get(ParameterInfo::ADDRESS_QUALIFIER) else { break };
            // A name that does not fit is not a built-in type's.
            let mut storage = [0; 32];
            let reported = Reported {
                space,
                type_name: parameter.text(ParameterInfo::TYPE_NAME, &mut storage).unwrap_or(""),
                qualifiers: parameter.get(ParameterInfo::TYPE_QUALIFIER).ok(),
            };
            ensure(expected.admits(&reported), Error::ParameterType(index as usize))?;
        }
        Ok(())
    }
}
