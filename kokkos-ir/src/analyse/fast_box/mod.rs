//! Finds a launch's *fast box*, and the checks that cannot fail within it.
//!
//! The range analysis is too slow to run at each launch. So it runs for one, and leaves a
//! [`Derivation`]: the checks that it has proved, and the conditions that it has assumed. Other
//! launches only test those conditions. For `|i| y[i] = if mask[i] { x[i - m] } else { 0.0 }`:
//!
//! ```text
//! i < extent(y)    i < extent(mask)    m ≤ i    i − m < extent(x)
//! ```
//!
//! With views of 100 elements and `m` at 3, a launch over `0..100` gets the fast box `3..100`. Its
//! other indices run with all their checks.
//!
//! If no derivation suits a launch, another is made from that, up to a limit.

mod condition;

pub(crate) use condition::{Condition, Given, Pin};

use super::chain::Chain;
use super::ranges::{Findings, Sample, prove_for};
use super::splitting::may_split_loops;
use super::{Reach, cost_per_index};
use crate::Description;
use crate::program::{Program, Report, SiteId};
use crate::syntax::Line;
use condition::is_most_of;
use std::any::TypeId;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The most indices that a kernel has.
const MAX_AXES: usize = 6;
/// A kernel gets so many derivations that pin its sizes, which is one for each level of a multigrid.
const MAX_PINNING: usize = 24;
/// After so many in all, a launch that suits none has no fast box.
const MAX_DERIVATIONS: usize = 32;

/// What runs the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Executor {
    /// The code that rustc has compiled. Its fast loop skips the checks that the macro has
    /// predicted to be provable, so a derivation is of use only if it proves them all.
    Cpu,
    /// Code that is made from the program, and so can leave out whichever checks are proved.
    Device,
}

/// What the range analysis has found out about the launches of a kernel that are like one sample.
#[derive(Debug)]
pub struct Derivation {
    /// The checks of the lowered program that cannot fail in the fast box, in order.
    pub proven: Vec<SiteId>,
    /// A number that the kernel's derivations for one executor share if they prove the same.
    pub class: usize,
    /// Where the subscripts are that keep a check in the fast box, each line once. If there is no
    /// such box, these are the ones that stand in its way.
    pub kept: Vec<(&'static str, Line)>,
    /// Whether there can be a fast box at all.
    pub is_usable: bool,
    /// Whether the CPU's fast loop may run the start of a `for` loop's passes ahead of their rest.
    pub may_split_loops: bool,
    /// The kernel's [`cost_per_index`].
    pub cost: Option<u32>,
    kernel: TypeId,
    executor: Executor,
    pins: Vec<Pin>,
    conditions: Vec<Condition>,
    /// If one of these has come true, a new derivation may prove more.
    missed: Vec<Condition>,
    /// The givens that have been found not to be worth pinning.
    changing: Vec<Given>,
}

/// What has been found out about one `kernel!`, for all its generic instances.
#[derive(Debug)]
pub struct Derivations {
    fast_boxes: Chain<Derivation>,
    pub(super) reaches: Chain<Reach>,
}

/// A launch that needs a fast box.
pub struct Question<'a> {
    /// Tells the generic instances of a `kernel!` apart.
    pub kernel: TypeId,
    /// What will run it.
    pub executor: Executor,
    /// Its captures, in the device's layout.
    pub captures: &'a [u8],
    /// Describes the kernel, if it has to be analysed.
    pub describe: &'a dyn Fn() -> Description,
    /// Calls the analysis where it has enough stack.
    pub with_stack: &'a dyn Fn(&mut dyn FnMut()),
}

impl Derivations {
    /// Nothing so far.
    #[allow(clippy::new_without_default)] // It is only ever a `static`.
    pub const fn new() -> Self {
        Self {
            fast_boxes: Chain::new(),
            reaches: Chain::new(),
        }
    }

    fn of(&self, question: &Question<'_>) -> impl Iterator<Item = &Derivation> {
        let all = self.fast_boxes.iter();
        all.filter(|known| known.kernel == question.kernel && known.executor == question.executor)
    }

    /// Narrows `ranges`, none of which is empty, to the launch's fast box, and returns what holds
    /// there. If it returns `None`, they are as they were, and nothing is known.
    pub fn answer(
        &self,
        question: &Question<'_>,
        ranges: &mut [Range<usize>],
    ) -> Option<&Derivation> {
        let mut count = 0;
        for known in self.of(question) {
            if known.narrow(question.captures, ranges) {
                return Some(known);
            }
            count += 1;
        }
        if count >= MAX_DERIVATIONS {
            return None;
        }
        let mut derived = None;
        (question.with_stack)(&mut || derived = Some(self.derive(question, ranges)));
        let derived = self.append(derived?, question);
        derived.narrow(question.captures, ranges).then_some(derived)
    }

    #[cold]
    fn derive(&self, question: &Question<'_>, ranges: &[Range<usize>]) -> Derivation {
        let Ok(program) = crate::lower(&(question.describe)(), None) else {
            return Derivation::useless(question);
        };
        let captures = question.captures;
        let attempt = |changing: &[Given]| {
            let sample = Sample { captures, ranges };
            let findings = prove_for(&program, question.executor, sample, changing);
            Derivation::new(question, &program, findings, changing)
        };
        let Some(latest) = self.of(question).last() else {
            return attempt(&[]);
        };

        // A pinned given that has changed is often a step counter or a seed, which no subscript
        // depends on. If as much is proved without that pin, no later change will matter.
        let mut changing = latest.changing.clone();
        let broken = latest.pins.iter().filter(|pin| !pin.holds(captures));
        changing.extend(broken.map(|pin| pin.given));
        let general = attempt(&changing);
        if changing == latest.changing || self.of(question).count() >= MAX_PINNING {
            return general;
        }
        let special = attempt(&latest.changing);
        if special.proven.len() > general.proven.len() {
            special
        } else {
            general
        }
    }

    /// Two threads may each append a derivation for the same launch. That does no harm.
    #[cold]
    fn append(&self, mut derivation: Derivation, question: &Question<'_>) -> &Derivation {
        static CLASSES: AtomicUsize = AtomicUsize::new(0);
        let mut earlier = self.of(question);
        derivation.class = match earlier.find(|known| known.proven == derivation.proven) {
            Some(alike) => alike.class,
            None => CLASSES.fetch_add(1, Ordering::Relaxed),
        };
        self.fast_boxes.push(derivation)
    }
}

impl Derivation {
    /// One for a kernel that cannot be lowered. It suits every launch.
    fn useless(question: &Question<'_>) -> Self {
        Self {
            proven: Vec::new(),
            class: 0,
            kept: Vec::new(),
            is_usable: false,
            may_split_loops: false,
            cost: None,
            kernel: question.kernel,
            executor: question.executor,
            pins: Vec::new(),
            conditions: Vec::new(),
            missed: Vec::new(),
            changing: Vec::new(),
        }
    }

    fn new(
        question: &Question<'_>,
        program: &Program,
        findings: Findings,
        changing: &[Given],
    ) -> Self {
        let mut derivation = Self {
            is_usable: findings.is_usable,
            may_split_loops: question.executor == Executor::Cpu && may_split_loops(program),
            cost: cost_per_index(program),
            pins: findings.pins,
            conditions: strictest(findings.conditions),
            missed: findings.missed,
            changing: changing.to_vec(),
            ..Self::useless(question)
        };
        for (number, site) in program.sites.iter().enumerate() {
            let place = (site.file, site.line);
            if findings.is_proven[number] {
                derivation.proven.push(SiteId(number));
            } else if matches!(site.report, Report::ViewBounds { .. })
                && (findings.is_usable || findings.may_fail[number])
            {
                derivation.kept.push(place);
            }
        }
        derivation.kept.sort_unstable();
        derivation.kept.dedup();

        derivation
    }

    /// If it suits the launch, narrows `ranges` to the fast box.
    fn narrow(&self, captures: &[u8], ranges: &mut [Range<usize>]) -> bool {
        if !self.pins.iter().all(|pin| pin.holds(captures)) {
            return false;
        }
        let mut fast = [const { 0..0 }; MAX_AXES];
        let fast = &mut fast[..ranges.len()];
        fast.clone_from_slice(ranges);
        for condition in &self.conditions {
            if !condition.narrow(captures, fast) {
                return false;
            }
        }
        let mut missed = self.missed.iter();
        let could_prove_more = missed.any(|missed| missed.is_affordable(captures, fast, ranges));
        if could_prove_more || !is_most_of(fast, ranges) {
            return false;
        }
        ranges.clone_from_slice(fast);
        true
    }
}

/// Of the conditions with the same terms, only the one that implies the others. Those that can
/// narrow a box come first, since the others must hold in what is left.
pub(super) fn strictest(conditions: Vec<Condition>) -> Vec<Condition> {
    let mut kept: Vec<Condition> = Vec::new();
    for condition in conditions {
        match kept.iter_mut().find(|known| known.has_terms_of(&condition)) {
            Some(known) => known.constant = known.constant.min(condition.constant),
            None => kept.push(condition),
        }
    }
    kept.sort_by_key(|condition| condition.indices.len());
    kept
}
