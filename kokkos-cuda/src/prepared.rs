//! A kernel as far as it can be taken before anything is known of its launches.

use crate::print;
use crate::shape::{LaunchKind, Profile, Variant};
use kokkos_core::device_data::Encoder;
use kokkos_core::kernel::AnyBody;
use kokkos_core::{Error, ErrorKind, Result};
use kokkos_ir::program::{Program, SiteId};
use kokkos_ir::transform::PASSES;
use kokkos_ir::{Reducing, Refusal};

/// One kernel in one kind of launch, lowered and optimised.
pub(crate) struct Prepared {
    pub(crate) program: Program,
    pub(crate) profile: Profile,
}

impl Prepared {
    /// There is a reducer unless `kind` is `For`. The fast body lacks the `proven` checks.
    pub(crate) fn new(
        body: &dyn AnyBody,
        kind: LaunchKind,
        reducing: Option<&Reducing>,
        proven: &[SiteId],
    ) -> Result<Self> {
        let as_error = |refusal: Refusal| Error::new(ErrorKind::InvalidArgument, refusal.0);
        let program =
            kokkos_ir::compile(&body.describe(), reducing, proven, PASSES).map_err(as_error)?;
        let mut captures = Encoder::default();
        body.encode(&mut captures);
        let profile = Profile::of(&program, kind, captures.bytes().len()).map_err(as_error)?;
        Ok(Self { program, profile })
    }

    /// The whole CUDA program of `variant`, whose entry point is named `entry`.
    pub(crate) fn source(&self, entry: &str, variant: Variant) -> String {
        print::whole_program(&self.program, &self.profile, variant, entry)
    }
}
