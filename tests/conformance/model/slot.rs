//! A view, and what it would hold if every call finished before the next.

use super::Verdict;
use crate::harness::Subject;
use fastrand::Rng;
use kokkos::prelude::*;
use std::fmt::Debug;
use std::ops::Range;

pub(super) const ROWS: usize = 12;
pub(super) const COLUMNS: usize = 40;
pub(super) const WHOLE: Area = (0..ROWS, 0..COLUMNS);

pub(super) type Area = (Range<usize>, Range<usize>);

/// Faulting kernels are numbered in the order of their calls, and labelled with their numbers.
pub(super) type FaultNumber = u64;

pub(super) fn fault_label(number: FaultNumber) -> String {
    format!("fault {number}")
}

/// The first of some faults, any of which may be missing.
pub(super) fn first(faults: impl IntoIterator<Item = Option<FaultNumber>>) -> Option<FaultNumber> {
    faults.into_iter().flatten().min()
}

pub(super) fn overlap(a: &Area, b: &Area) -> bool {
    a.0.start < b.0.end && b.0.start < a.0.end && a.1.start < b.1.end && b.1.start < a.1.end
}

fn contains(outer: &Area, inner: &Area) -> bool {
    let has_rows = outer.0.start <= inner.0.start && inner.0.end <= outer.0.end;
    has_rows && outer.1.start <= inner.1.start && inner.1.end <= outer.1.end
}

fn positions((rows, columns): &Area) -> Vec<usize> {
    rows.clone()
        .flat_map(|row| columns.clone().map(move |column| row * COLUMNS + column))
        .collect()
}

pub(super) struct Slot {
    pub(super) view: View<u32, 2>,
    /// The memory: that of a back end, by its number, or else pinned.
    home: Option<usize>,
    /// A fault leaves elements unspecified.
    cells: Vec<Option<u32>>,
    /// Each subview that has been poisoned and not cured since.
    poisoned: Vec<(Area, FaultNumber)>,
}

impl Slot {
    /// A slot in the memory of `instance`, which is of the back end with the number `back_end`.
    pub(super) fn at_home(
        instance: &Subject,
        back_end: usize,
        layout: Layout,
    ) -> kokkos::Result<Self> {
        Ok(Self::of_zeros(
            View::zeros_with(instance, "slot", [ROWS, COLUMNS], layout)?,
            Some(back_end),
        ))
    }

    /// As [`at_home`](Self::at_home), in any layout, or else in pinned memory.
    pub(super) fn anywhere(
        random: &mut Rng,
        instance: &Subject,
        back_end: usize,
    ) -> kokkos::Result<Self> {
        match random.u8(..3) {
            0 => Self::at_home(instance, back_end, Layout::Left),
            1 => Self::at_home(instance, back_end, Layout::Right),
            _ => {
                let home = (instance.name() == "Threads").then_some(back_end);
                Ok(Self::of_zeros(
                    View::pinned(instance, "slot", [ROWS, COLUMNS])?,
                    home,
                ))
            }
        }
    }

    fn of_zeros(view: View<u32, 2>, home: Option<usize>) -> Self {
        Self {
            view,
            home,
            cells: vec![Some(0); ROWS * COLUMNS],
            poisoned: Vec::new(),
        }
    }

    pub(super) fn is_reached_by(&self, back_end: usize) -> bool {
        self.home.is_none_or(|home| home == back_end)
    }

    /// The elements of `area` in row-major order, if all are specified.
    pub(super) fn values(&self, area: &Area) -> Option<Vec<u32>> {
        positions(area).iter().map(|&at| self.cells[at]).collect()
    }

    /// What a read of `area` must fail with.
    pub(super) fn fault(&self, area: &Area) -> Option<FaultNumber> {
        self.poisoned
            .iter()
            .filter(|(view, _)| overlap(view, area))
            .map(|&(_, fault)| fault)
            .min()
    }

    pub(super) fn cure(&mut self, area: &Area) {
        self.poisoned.retain(|(view, _)| !contains(area, view));
    }

    /// Notes work that was given the subview `view`, and wrote `values` to the part `touched` of it.
    /// `fault` is the first among the work itself and what else it read.
    pub(super) fn update(
        &mut self,
        view: &Area,
        touched: &Area,
        values: Option<Vec<u32>>,
        fault: Option<FaultNumber>,
    ) {
        let fault = first([fault, self.fault(touched)]);
        self.poisoned
            .extend(fault.map(|fault| (view.clone(), fault)));
        self.store(touched, values.filter(|_| fault.is_none()));
    }

    /// Notes a fill of `area`, or a copy over it.
    pub(super) fn replace(
        &mut self,
        area: &Area,
        values: Option<Vec<u32>>,
        fault: Option<FaultNumber>,
    ) {
        self.cure(area);
        self.poisoned
            .extend(fault.map(|fault| (area.clone(), fault)));
        self.store(area, values.filter(|_| fault.is_none()));
    }

    fn store(&mut self, area: &Area, values: Option<Vec<u32>>) {
        for (k, at) in positions(area).into_iter().enumerate() {
            self.cells[at] = values.as_ref().map(|values| values[k]);
        }
    }

    /// Checks `found`, the outcome of a blocking call that gives `expected` of the values in `area`.
    pub(super) fn check<T: PartialEq + Debug>(
        &self,
        area: &Area,
        found: kokkos::Result<T>,
        expected: impl Fn(Vec<u32>) -> T,
    ) -> Verdict {
        let label = self
            .fault(area)
            .map(|fault| format!("`{}`", fault_label(fault)));
        let complaint = match (found, label) {
            (Ok(found), None) => match self.values(area).map(expected) {
                Some(expected) if found != expected => format!("{found:?} is not {expected:?}"),
                _ => return Ok(()),
            },
            (Ok(_), Some(label)) => format!("it should be poisoned by {label}"),
            (Err(error), None) => format!("it should not be poisoned, but {error}"),
            (Err(error), Some(label)) if error.to_string().contains(&label) => return Ok(()),
            (Err(error), Some(label)) => format!("it should be poisoned by {label}, but {error}"),
        };
        Err(format!("{area:?} differs: {complaint}").into())
    }

    /// Reads each element by itself, and returns how many are poisoned.
    pub(super) fn check_each_element(&self) -> Verdict<usize> {
        let mut poisoned = 0;
        for row in 0..ROWS {
            for column in 0..COLUMNS {
                let found = self.view.get([row, column]);
                poisoned += usize::from(found.is_err());
                self.check(&(row..row + 1, column..column + 1), found, |values| {
                    values[0]
                })?;
            }
        }
        Ok(poisoned)
    }
}
