//! What a kernel is compiled to take for granted about a launch.
//!
//! Every launch has a [`Class`], of which there are only six. A launch that is large enough to gain
//! may also have its ranges and some of its captured numbers fixed, which `history.rs` decides.

mod history;

use crate::prepared::{Optimised, Prepared};
use history::{History, Number};
use kokkos_core::backend::Launch;
use kokkos_core::device_data::Encoder;
use kokkos_core::kernel::AnyBody;
use kokkos_core::{Result, env};
use kokkos_ir::program::{Assumptions, Coverage, Indices, Property, SHORT_INDEX_LIMIT};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::sync::OnceLock;

/// With fewer operations than these, a launch takes hardly longer than an empty one.
const LARGE_WORK: u64 = 1 << 24;

/// Which launches are compiled for their own numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specialising {
    /// None.
    Never,
    /// Those that are large enough to gain.
    Large,
    /// All, which also take the shapes of large ones. This is for tests.
    Always,
}

impl Specialising {
    pub(crate) fn from_environment() -> Result<Self> {
        let parse = |text: &str| match text.to_ascii_lowercase().as_str() {
            "never" => Some(Self::Never),
            "large" => Some(Self::Large),
            "always" => Some(Self::Always),
            _ => env::parse_switch(text).map(|is_on| if is_on { Self::Large } else { Self::Never }),
        };
        let chosen = env::setting("KOKKOS_SPECIALISE", "never, large or always", parse)?;
        Ok(chosen.unwrap_or(Self::Large))
    }
}

/// What is taken for granted about a launch of any size.
#[derive(Clone, Copy)]
struct Class {
    coverage: Coverage,
    /// Whether its indices, and the extents and strides of its views, fit in 31 bits.
    is_short: bool,
}

impl Class {
    const COUNT: usize = 6;

    #[inline]
    fn of(launch: &Launch<'_>) -> Self {
        let coverage = if launch.fast != launch.ranges {
            Coverage::Partial
        } else if launch.has_unit_strides || launch.ranges.len() > 1 {
            Coverage::Whole
        } else {
            // Over a range, the fast body stages views, which needs their strides to be 1.
            Coverage::WholeUnstaged
        };
        let mut ends = launch.ranges.iter().map(|range| range.end);
        Self {
            coverage,
            is_short: launch.has_short_views && ends.all(|end| end <= SHORT_INDEX_LIMIT),
        }
    }

    fn position(self) -> usize {
        2 * self.coverage as usize + usize::from(self.is_short)
    }

    fn assumptions(self) -> Assumptions {
        Assumptions {
            coverage: self.coverage,
            indices: if self.is_short {
                Indices::Short
            } else {
                Indices::Any
            },
            has_short_views: self.is_short,
            numbers: Vec::new(),
        }
    }
}

type Numbers = SmallVec<[Number; 32]>;

/// One kernel in one kind of launch, with a `T` for each set of assumptions that it has needed.
/// Those live as long as the process, as their code does.
pub(crate) struct Forms<T: 'static> {
    kernel: Optimised,
    specialising: Specialising,
    /// For each class, the form that fixes no number.
    general: [OnceLock<Result<T>>; Class::COUNT],
    special: [Mutex<History<&'static T>>; Class::COUNT],
}

impl<T: From<Prepared>> Forms<T> {
    pub(crate) fn new(kernel: Optimised, specialising: Specialising) -> Self {
        Self {
            kernel,
            specialising,
            general: Default::default(),
            special: Default::default(),
        }
    }

    /// The form that runs this launch. A small launch finds it with no lock.
    #[inline]
    pub(crate) fn get(&self, launch: &Launch<'_>, body: &dyn AnyBody) -> Result<&T> {
        let class = Class::of(launch);
        if let Some(work) = work_if_special(&self.kernel, self.specialising, launch)
            && let Some(special) = self.special(class, work, launch, body)?
        {
            return Ok(special);
        }
        let prepare = || self.kernel.prepare(class.assumptions()).map(T::from);
        let general = self.general[class.position()].get_or_init(prepare);
        general.as_ref().map_err(Clone::clone)
    }

    #[inline(never)]
    fn special(
        &self,
        class: Class,
        work: u64,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
    ) -> Result<Option<&'static T>> {
        let numbers = numbers_of(&self.kernel, launch, body);
        let mut history = self.special[class.position()].lock();
        history.choose(&numbers, work, |fixed| {
            let prepared = prepare_fixed(&self.kernel, self.specialising, launch, fixed)?;
            Ok(&*Box::leak(Box::new(T::from(prepared))))
        })
    }
}

/// What `kernel` is prepared as if this is its first launch.
pub(crate) fn prepare_first(
    kernel: &Optimised,
    specialising: Specialising,
    launch: &Launch<'_>,
    body: &dyn AnyBody,
) -> Result<Prepared> {
    if work_if_special(kernel, specialising, launch).is_none() {
        return kernel.prepare(Class::of(launch).assumptions());
    }
    let numbers = numbers_of(kernel, launch, body);
    let fixed: Vec<_> = numbers.iter().map(|number| Some(number.bits)).collect();
    prepare_fixed(kernel, specialising, launch, &fixed)
}

/// Roughly the operations of a launch, if it is one whose numbers may be fixed.
#[inline]
fn work_if_special(
    kernel: &Optimised,
    specialising: Specialising,
    launch: &Launch<'_>,
) -> Option<u64> {
    let work = (launch.count() as u64).saturating_mul(kernel.cost);
    match specialising {
        Specialising::Large if work >= LARGE_WORK && !kernel.inputs.is_empty() => Some(work),
        Specialising::Large | Specialising::Never => None,
        Specialising::Always => Some(work.max(LARGE_WORK)),
    }
}

/// The kernel's inputs, and then for a box the start and the end of each range. Knowing a lone
/// range gains nothing, and its length is what changes most often.
fn numbers_of(kernel: &Optimised, launch: &Launch<'_>, body: &dyn AnyBody) -> Numbers {
    let mut captures = Encoder::default();
    body.encode(&mut captures);
    let mut numbers = Numbers::new();
    for input in &kernel.inputs {
        let bits = input.read(captures.bytes());
        let is_minor = match input.property {
            Property::Misalignment => true,
            // Every variant knows about those.
            Property::Stride(_) => bits == 1,
            Property::Value | Property::Extent(_) => false,
        };
        numbers.push(Number { bits, is_minor });
    }
    if launch.ranges.len() > 1 {
        for bound in launch
            .ranges
            .iter()
            .flat_map(|range| [range.start, range.end])
        {
            numbers.push(Number {
                bits: bound as u64,
                is_minor: true,
            });
        }
    }
    numbers
}

/// `fixed` has an item for each of the launch's [numbers](numbers_of).
fn prepare_fixed(
    kernel: &Optimised,
    specialising: Specialising,
    launch: &Launch<'_>,
    fixed: &[Option<u64>],
) -> Result<Prepared> {
    let mut assumptions = Class::of(launch).assumptions();
    let (inputs, bounds) = fixed.split_at(kernel.inputs.len());
    for (input, bits) in kernel.inputs.iter().zip(inputs) {
        if let Some(bits) = *bits {
            assumptions.numbers.push((input.clone(), bits));
        }
    }
    if !bounds.is_empty() && bounds.iter().all(Option::is_some) {
        assumptions.indices = Indices::Exactly(launch.ranges.to_vec());
    }
    let mut prepared = kernel.prepare(assumptions)?;
    if specialising == Specialising::Always {
        prepared.profile.tiler.make_eager();
    }
    Ok(prepared)
}
