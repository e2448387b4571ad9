//! The calls that write a slot. Each is made on the view, and then on its model.

use super::slot::{Area, COLUMNS, FaultNumber, ROWS, Slot, WHOLE, fault_label, first, overlap};
use crate::harness::{Outcome, Subject};
use fastrand::Rng;
use kokkos::MdRangePolicy;
use kokkos::prelude::*;
use std::sync::Mutex;

/// What a call works on. The two areas have the same extents.
pub(super) struct Call<'a> {
    pub(super) instance: &'a Subject,
    pub(super) from: &'a Slot,
    pub(super) source: Area,
    pub(super) to: &'a mut Slot,
    pub(super) target: Area,
    pub(super) salt: u32,
}

#[derive(Capture)]
struct Field<'a> {
    values: &'a ViewRef<u32, 2>,
}

#[kokkos::function]
impl Field<'_> {
    fn at(&self, row: usize, column: usize) -> u32 {
        self.values[[row, column]]
    }
}

/// Gives 0, and for one salt in eight takes a while, so that instances overtake each other.
#[kokkos::function]
fn dawdle(salt: u32) -> u32 {
    let steps = if salt & 7 == 0 { salt % 20_000 } else { 0 };
    let mut state = salt | 1;
    for _ in 0..steps {
        state = state.wrapping_mul(state) | 1;
    }
    !state & 1
}

#[kokkos::function]
fn mixed(old: u32, input: u32, salt: u32) -> u32 {
    (old.wrapping_mul(31) ^ input).wrapping_add(salt)
}

impl Call<'_> {
    fn extents(&self) -> [usize; 2] {
        [self.target.0.len(), self.target.1.len()]
    }

    fn indices(&self) -> MdRangePolicy<Subject, 2> {
        self.instance
            .md_range(self.extents().map(|extent| 0..extent))
    }

    fn target_indices(&self) -> MdRangePolicy<Subject, 2> {
        self.instance
            .md_range([self.target.0.clone(), self.target.1.clone()])
    }

    /// Notes a kernel that was given `view`, and mixed the `source` of the other slot into the target.
    fn note_mixing(&mut self, view: &Area, source: &Area) {
        let operands = self.to.values(&self.target).zip(self.from.values(source));
        let mix = |(old, input): (u32, u32)| mixed(old, input, self.salt);
        let values = operands.map(|(old, input)| old.into_iter().zip(input).map(mix).collect());
        self.to
            .update(view, &self.target, values, self.from.fault(source));
    }

    /// The same call, for one use.
    fn again(&mut self, salt: u32) -> Call<'_> {
        Call {
            instance: self.instance,
            from: self.from,
            source: self.source.clone(),
            to: self.to,
            target: self.target.clone(),
            salt,
        }
    }

    /// Repeats one of a few steps, so that kernels are fused and sequences recur.
    pub(super) fn loop_in_a_batch(
        mut self,
        random: &mut Rng,
        faults: &Mutex<FaultNumber>,
    ) -> Outcome {
        let step = random.u8(..3);
        for _ in 0..random.usize(1..6) {
            let _batch = self.instance.batch();
            let salt = random.u32(..);
            if step == 0 {
                self.again(salt).fill()?;
            }
            self.again(salt).mix_subviews()?;
            match step {
                0 => self.again(salt).reduce_into_a_corner()?,
                1 if salt.is_multiple_of(3) => self.again(salt | 1).overrun(faults)?,
                _ => {}
            }
            self.again(!salt).mix_subviews()?;
        }
        Ok(())
    }

    pub(super) fn fill(self) -> Outcome {
        fill(
            self.instance,
            &mut self.to.view.slice_mut(self.target.clone())?,
            self.salt,
        )?;
        let values = vec![self.salt; self.extents().iter().product()];
        self.to.replace(&self.target, Some(values), None);
        Ok(())
    }

    pub(super) fn fill_all(self) -> Outcome {
        Self {
            target: WHOLE,
            ..self
        }
        .fill()
    }

    /// Fills one row of tiles, which counts as a change to all of the tiled view unless it is the only one.
    pub(super) fn fill_a_tile(self) -> Outcome {
        let [rows, columns] = self.extents();
        let mut output = self.to.view.slice_mut(self.target.clone())?;
        let mut tiles = output.tiles_mut([1, columns])?;
        fill(
            self.instance,
            &mut tiles.slice_mut((0, 0, .., ..))?,
            self.salt,
        )?;
        if rows == 1 {
            self.to
                .replace(&self.target, Some(vec![self.salt; columns]), None);
            return Ok(());
        }
        let mut values = self.to.values(&self.target);
        if let Some(values) = &mut values {
            values[..columns].fill(self.salt);
        }
        self.to.update(&self.target, &self.target, values, None);
        Ok(())
    }

    pub(super) fn clear_fault(self) -> Outcome {
        self.to.view.slice_mut(self.target.clone())?.clear_fault();
        self.to.cure(&self.target);
        Ok(())
    }

    pub(super) fn copy(self) -> Outcome {
        let input = self.from.view.slice(self.source.clone())?;
        deep_copy(
            self.instance,
            &mut self.to.view.slice_mut(self.target.clone())?,
            &input,
        )?;
        self.to.replace(
            &self.target,
            self.from.values(&self.source),
            self.from.fault(&self.source),
        );
        Ok(())
    }

    /// Whether [`copy_within`](Self::copy_within) would allocate a spare view.
    pub(super) fn areas_overlap(&self) -> bool {
        overlap(&self.source, &self.target)
    }

    pub(super) fn copy_within(self) -> Outcome {
        copy_within(
            self.instance,
            &mut self.to.view,
            self.source.clone(),
            self.target.clone(),
        )?;
        self.to.replace(
            &self.target,
            self.to.values(&self.source),
            self.to.fault(&self.source),
        );
        Ok(())
    }

    /// Each resize copies the whole view into a new one.
    pub(super) fn grow_and_shrink(self) -> Outcome {
        self.to
            .view
            .resize(self.instance, [ROWS + 1, COLUMNS + 1])?;
        self.to.view.resize(self.instance, [ROWS, COLUMNS])?;
        self.to
            .replace(&WHOLE, self.to.values(&WHOLE), self.to.fault(&WHOLE));
        Ok(())
    }

    pub(super) fn mix_subviews(mut self) -> Outcome {
        let salt = self.salt;
        let indices = self.indices();
        let input = Field {
            values: &self.from.view.slice(self.source.clone())?,
        };
        let mut output = self.to.view.slice_mut(self.target.clone())?;
        let mix = kernel!(|i, j| {
            let delay = if i + j == 0 { dawdle(salt) } else { 0 };
            output[[i, j]] = mixed(output[[i, j]], input.at(i, j), salt) + delay;
        });
        parallel_for("mix subviews", indices, mix)?;
        self.note_mixing(&self.target.clone(), &self.source.clone());
        Ok(())
    }

    /// Only the policy's ranges say which part of the two whole views this touches.
    pub(super) fn mix_in_ranges(mut self) -> Outcome {
        let salt = self.salt;
        let indices = self.target_indices();
        let input = &self.from.view;
        let output = &mut self.to.view;
        let mix = kernel!(|i, j| output[[i, j]] = mixed(output[[i, j]], input[[i, j]], salt));
        parallel_for("mix in ranges", indices, mix)?;
        self.note_mixing(&WHOLE, &self.target.clone());
        Ok(())
    }

    pub(super) fn scatter(self) -> Outcome {
        let columns = self.extents()[1];
        let indices = self.indices();
        let input = self.from.view.slice(self.source.clone())?;
        let mut output = self.to.view.slice_mut(self.target.clone())?;
        let add_to_first_row = kernel!(|i, j| {
            output.atomic_add([0, j], input[[i, j]]);
        });
        parallel_for("scatter", indices, add_to_first_row)?;

        let operands = self
            .to
            .values(&self.target)
            .zip(self.from.values(&self.source));
        let values = operands.map(|(mut sums, terms)| {
            for (k, term) in terms.into_iter().enumerate() {
                sums[k % columns] = sums[k % columns].wrapping_add(term);
            }
            sums
        });
        self.to.update(
            &self.target,
            &self.target,
            values,
            self.from.fault(&self.source),
        );
        Ok(())
    }

    pub(super) fn reduce_into_a_corner(self) -> Outcome {
        let row = self.target.0.start;
        let column = self.target.1.start;
        let indices = self.indices();
        let input = self.from.view.slice(self.source.clone())?;
        let mut output = self.to.view.slice_mut((row, column))?;
        parallel_reduce_into(
            "largest",
            indices,
            Max,
            kernel!(|i, j| input[[i, j]]),
            &mut output,
        )?;

        let corner = (row..row + 1, column..column + 1);
        let largest = self
            .from
            .values(&self.source)
            .map(|values| Vec::from_iter(values.into_iter().max()));
        self.to
            .update(&corner, &corner, largest, self.from.fault(&self.source));
        Ok(())
    }

    /// Launches a kernel that faults, on the subview or on a range of the whole view.
    pub(super) fn overrun(self, faults: &Mutex<FaultNumber>) -> Outcome {
        // The lock keeps the numbers in the order of the calls.
        let mut number = faults.lock().unwrap();
        *number += 1;
        let (view, indices) = match self.salt % 4 {
            0 => (WHOLE, self.target_indices()),
            _ => (self.target.clone(), self.indices()),
        };
        let beyond = ROWS;
        let input = self.from.view.slice(self.source.clone())?;
        let mut output = self.to.view.slice_mut(view.clone())?;
        // A subscript that depends on data counts as reading all of the source.
        let overrun = kernel!(|i, j| {
            let anywhere = input[[0, 0]] as usize;
            output[[i, j]] = input[[beyond + anywhere, anywhere]];
        });
        parallel_for(&fault_label(*number), indices, overrun)?;
        self.to.update(
            &view,
            &self.target,
            None,
            first([Some(*number), self.from.fault(&self.source)]),
        );
        Ok(())
    }
}
