//! A kernel on its way from a description to a CUDA program.
//!
//! An [`Optimised`] kernel is right for any launch. Under some [`Assumptions`] it gives a
//! [`Prepared`] one, and that gives the program of each [`Variant`].

use crate::print;
use crate::shape::{LaunchKind, Profile, Variant};
use kokkos_core::device_data::Encoder;
use kokkos_core::kernel::AnyBody;
use kokkos_core::{Error, ErrorKind, Result};
use kokkos_ir::program::{Assumptions, Input, Program, SiteId};
use kokkos_ir::special::{self, Workload};
use kokkos_ir::transform::PASSES;
use kokkos_ir::{Reducing, Refusal};
use std::borrow::Cow;

/// One kernel in one kind of launch, as far as it can be taken before a launch's numbers are known.
pub(crate) struct Optimised {
    flat: Program,
    kind: LaunchKind,
    capture_bytes: usize,
    /// The captured numbers that are worth fixing.
    pub(crate) inputs: Vec<Input>,
    /// Roughly the operations of one index.
    pub(crate) cost: u64,
}

/// The same, for the launches that meet its program's assumptions.
pub(crate) struct Prepared {
    pub(crate) program: Program,
    pub(crate) profile: Profile,
}

fn as_error(refusal: Refusal) -> Error {
    Error::new(ErrorKind::InvalidArgument, refusal.0)
}

/// The kernel after all the passes. There is a reducer unless its launch is a `parallel_for`. The
/// fast body lacks the `proven` checks.
pub(crate) fn compile(
    body: &dyn AnyBody,
    reducing: Option<&Reducing>,
    proven: &[SiteId],
) -> Result<Program> {
    kokkos_ir::compile(&body.describe(), reducing, proven, PASSES).map_err(as_error)
}

impl Optimised {
    /// `program` is what [`compile`] has made of `body`.
    pub(crate) fn new(program: Program, body: &dyn AnyBody, kind: LaunchKind) -> Result<Self> {
        let flat = special::flatten(program).map_err(as_error)?;
        let mut captures = Encoder::default();
        body.encode(&mut captures);
        Ok(Self {
            kind,
            capture_bytes: captures.bytes().len(),
            inputs: special::inputs(&flat),
            cost: Workload::of(&flat).cost,
            flat,
        })
    }

    pub(crate) fn prepare(&self, assumptions: Assumptions) -> Result<Prepared> {
        let program = special::specialise(&self.flat, assumptions).map_err(as_error)?;
        let profile = Profile::of(&program, self.kind, self.capture_bytes).map_err(as_error)?;
        Ok(Prepared { program, profile })
    }
}

impl Prepared {
    /// The program that `variant` runs. Its sites are those of [`program`](Self::program).
    pub(crate) fn program_of(&self, variant: Variant) -> Result<Cow<'_, Program>> {
        let Some(tile) = variant.tile(self.program.syntax.indices.len()) else {
            return Ok(Cow::Borrowed(&self.program));
        };
        let jammed = special::jam(&self.program, tile).map_err(as_error)?;
        Ok(Cow::Owned(jammed))
    }

    /// The whole CUDA program of `variant`, whose entry point is named `entry`.
    pub(crate) fn source(&self, entry: &str, variant: Variant) -> Result<String> {
        let program = self.program_of(variant)?;
        Ok(print::whole_program(
            &program,
            &self.profile,
            variant,
            entry,
        ))
    }
}
