//! Stable radix sort, a byte at a time from the lowest. Back ends supply the pass.

use crate::base::{Error, ErrorKind, Internal, Result};
use crate::launch::copy::deep_copy;
use crate::launch::space::ExecutionSpace;
use crate::runtime::memory::{Layout, Placement};
use crate::runtime::observe::Work;
use crate::runtime::order::{Access, Mode, submit};
use crate::runtime::queue::{Queue, RadixPass};
use crate::value::number::{Element, Scalar};
use crate::view::{View, ViewRef};
use kokkos_ir::Type;

/// Queues a sort of `keys`, from the smallest. Floats sort as by [`f64::total_cmp`].
///
/// The view may be strided, and in any memory. The sort takes as much again of the instance's memory.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::from_slice(&space, "x", [3], &[2.5, -1.0, 0.0])?;
/// sort(&space, &mut x)?;
/// assert_eq!(x.to_vec()?, [-1.0, 0.0, 2.5]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn sort<E: ExecutionSpace, K: Scalar>(instance: &E, keys: &mut ViewRef<K>) -> Result<()> {
    sort_with(instance, keys, None::<&mut ViewRef<u8>>)
}

/// As [`sort`], and moves `values` along with their keys. Values with equal keys keep their order.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut cells = View::from_slice(&space, "cells", [3], &[7u32, 2, 7])?;
/// let mut particles = View::from_slice(&space, "particles", [3], &[0, 1, 2])?;
/// sort_by_key(&space, &mut cells, &mut particles)?;
/// assert_eq!(particles.to_vec()?, [1, 0, 2]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn sort_by_key<E: ExecutionSpace, K: Scalar, V: Element>(
    instance: &E,
    keys: &mut ViewRef<K>,
    values: &mut ViewRef<V>,
) -> Result<()> {
    if keys.len() != values.len() {
        let message = format!(
            "cannot sort {values:?} by {keys:?}: their lengths differ; give one key for each value"
        );
        return Err(Error::new(ErrorKind::ShapeMismatch, message));
    }
    sort_with(instance, keys, Some(values))
}

/// A view, and the two arrays that passes alternate between.
struct SortArrays<'a, T> {
    view: &'a mut ViewRef<T>,
    /// The first array, if the view itself cannot be that.
    packed: Option<View<T>>,
    spare: View<T>,
}

impl<'a, T: Element> SortArrays<'a, T> {
    fn new(instance: &impl ExecutionSpace, view: &'a mut ViewRef<T>) -> Result<Self> {
        let queue = instance.queue(Internal);
        // SAFETY: a copy or a pass on this instance writes each whole before anything reads it.
        let array =
            || unsafe { View::uninit_on(queue, view.label(), view.extents(), Layout::Right) };
        let is_usable = view.window.raw.is_contiguous()
            && view.placement().location() == queue.memory().location();
        let (mut packed, spare) = ((!is_usable).then(array).transpose()?, array()?);
        packed
            .iter_mut()
            .try_for_each(|packed| deep_copy(instance, packed, view))?;
        Ok(Self {
            view,
            packed,
            spare,
        })
    }

    /// What pass `number` reads and writes.
    fn of_pass(&self, number: usize) -> [(&Placement, *mut u8); 2] {
        let mut sides = [self.packed.as_deref().unwrap_or(self.view), &self.spare];
        sides.rotate_left(number % 2);
        sides.map(|side| (side.placement(), side.window.raw.data.cast()))
    }

    fn finish(self, instance: &impl ExecutionSpace, passes: usize) -> Result<()> {
        let result = if passes % 2 == 1 {
            Some(&self.spare)
        } else {
            self.packed.as_ref()
        };
        result.map_or(Ok(()), |result| deep_copy(instance, self.view, result))
    }
}

fn sort_with<K: Scalar, V: Element>(
    instance: &impl ExecutionSpace,
    keys: &mut ViewRef<K>,
    values: Option<&mut ViewRef<V>>,
) -> Result<()> {
    let (len, Type::Number(key)) = (keys.len(), K::describe()) else {
        unreachable!("a scalar is a number")
    };
    if len < 2 {
        return Ok(());
    }
    let (keys, values) = (
        SortArrays::new(instance, keys)?,
        values
            .map(|values| SortArrays::new(instance, values))
            .transpose()?,
    );
    for number in 0..key.bytes() {
        let (keys, values) = (
            keys.of_pass(number),
            values.as_ref().map(|values| values.of_pass(number)),
        );
        let addresses = |sides: [(&Placement, *mut u8); 2]| sides.map(|(_, address)| address);
        let pass = RadixPass {
            len,
            key,
            shift: 8 * number as u32,
            keys: addresses(keys),
            values: values.map_or([std::ptr::null_mut(); 2], addresses),
            value_size: values.map_or(0, |_| size_of::<V>()),
        };
        queue_pass(instance.queue(Internal), &pass, [Some(keys), values])?;
    }
    keys.finish(instance, key.bytes())?;
    values.map_or(Ok(()), |values| values.finish(instance, key.bytes()))
}

fn queue_pass(
    queue: &dyn Queue,
    pass: &RadixPass,
    arrays: [Option<[(&Placement, *mut u8); 2]>; 2],
) -> Result<()> {
    let accesses = arrays.iter().flatten().flat_map(|[(from, _), (to, _)]| {
        [
            Access::whole(from, Mode::Read),
            Access::whole(to, Mode::Replace),
        ]
    });
    let accesses = Vec::from_iter(accesses);
    submit(
        queue,
        Work::OnView("sort", accesses[0].view.label()),
        &accesses,
        &mut |after| {
            // SAFETY: the arrays are contiguous, distinct and in the queue's memory, and `submit` orders the pass.
            unsafe { queue.sort_by_digit(after, pass) }.map(Some)
        },
    )
}
