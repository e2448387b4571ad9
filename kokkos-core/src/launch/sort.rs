//! A stable radix sort, a byte at a time from the lowest. Back ends supply the pass.
//!
//! Each pass moves the elements from one contiguous array to another, so two arrays take turns. The
//! first is the view itself if it is contiguous and in the instance's memory, and otherwise a
//! packed copy. For `u32` keys the four passes go to the spare array, back, there and back again.
//! For `u8` keys the one pass ends in the spare array, which is then copied into the view.

use crate::base::{Error, ErrorKind, Internal, Result};
use crate::launch::copy::deep_copy;
use crate::launch::space::ExecutionSpace;
use crate::runtime::memory::{Layout, Placement};
use crate::runtime::observe::Work;
use crate::runtime::order::{Access, Accesses, Mode, submit};
use crate::runtime::queue::{Queue, RadixPass};
use crate::value::number::{Element, Scalar};
use crate::view::{View, ViewRef};
use kokkos_ir::Type;

/// Queues a sort of `keys`, from the smallest. Floats sort as by [`f64::total_cmp`].
///
/// The view may be strided, and in any memory. The sort takes as much again of the instance's
/// memory.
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
    sort_with(instance, keys, None::<&mut ViewRef<u8>>, size_of::<K>())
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
    sort_with(instance, keys, Some(values), size_of::<K>())
}

/// As [`sort_by_key`], for keys that differ only in so many of their lowest `bytes`.
pub fn sort_by_low_bytes<E: ExecutionSpace, V: Element>(
    instance: &E,
    keys: &mut ViewRef<u32>,
    values: &mut ViewRef<V>,
    bytes: usize,
) -> Result<()> {
    assert!(keys.len() == values.len() && bytes <= size_of::<u32>());
    sort_with(instance, keys, Some(values), bytes)
}

/// The array that a pass reads, and the one that it writes.
#[derive(Clone, Copy)]
struct PassArrays<'a> {
    from: &'a Placement,
    to: &'a Placement,
    /// The addresses of `from` and of `to`.
    addresses: [*mut u8; 2],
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
        let new_array = || {
            // SAFETY: a copy or a pass on this instance writes each array whole before anything
            // reads it.
            unsafe { View::uninit_on(queue, view.label(), view.extents(), Layout::Right) }
        };
        let is_usable = view.window.raw.is_contiguous()
            && view.placement().location() == queue.memory().location();
        let mut packed = if is_usable { None } else { Some(new_array()?) };
        let spare = new_array()?;
        if let Some(packed) = &mut packed {
            deep_copy(instance, packed, view)?;
        }
        Ok(Self {
            view,
            packed,
            spare,
        })
    }

    /// What pass `number` reads and writes.
    fn of_pass(&self, number: usize) -> PassArrays<'_> {
        let mut from: &ViewRef<T> = self.packed.as_deref().unwrap_or(self.view);
        let mut to: &ViewRef<T> = &self.spare;
        if number % 2 == 1 {
            std::mem::swap(&mut from, &mut to);
        }
        PassArrays {
            from: from.placement(),
            to: to.placement(),
            addresses: [from.window.raw.data.cast(), to.window.raw.data.cast()],
        }
    }

    /// Copies the result of this many passes into the view, unless it is there already.
    fn finish(self, instance: &impl ExecutionSpace, passes: usize) -> Result<()> {
        if passes % 2 == 1 {
            deep_copy(instance, self.view, &self.spare)
        } else if let Some(packed) = &self.packed {
            deep_copy(instance, self.view, packed)
        } else {
            Ok(())
        }
    }
}

/// Sorts `keys` by one byte in each of so many `passes`, and moves `values` along if there are any.
fn sort_with<K: Scalar, V: Element>(
    instance: &impl ExecutionSpace,
    keys: &mut ViewRef<K>,
    values: Option<&mut ViewRef<V>>,
    passes: usize,
) -> Result<()> {
    let Type::Number(key) = K::describe() else {
        unreachable!("a scalar is a number")
    };
    let len = keys.len();
    if len < 2 {
        return Ok(());
    }
    let keys = SortArrays::new(instance, keys)?;
    let values = match values {
        Some(values) => Some(SortArrays::new(instance, values)?),
        None => None,
    };
    for number in 0..passes {
        let key_arrays = keys.of_pass(number);
        let value_arrays = values.as_ref().map(|values| values.of_pass(number));
        let mut pass = RadixPass {
            len,
            key,
            shift: 8 * number as u32,
            keys: key_arrays.addresses,
            values: [std::ptr::null_mut(); 2],
            value_size: 0,
        };
        if let Some(value_arrays) = value_arrays {
            pass.values = value_arrays.addresses;
            pass.value_size = size_of::<V>();
        }
        queue_pass(instance.queue(Internal), &pass, key_arrays, value_arrays)?;
    }
    keys.finish(instance, passes)?;
    if let Some(values) = values {
        values.finish(instance, passes)?;
    }
    Ok(())
}

/// Queues `pass` in program order. It is not generic, so it is compiled only once.
fn queue_pass(
    queue: &dyn Queue,
    pass: &RadixPass,
    keys: PassArrays<'_>,
    values: Option<PassArrays<'_>>,
) -> Result<()> {
    let mut accesses = Vec::with_capacity(4);
    for arrays in std::iter::once(keys).chain(values) {
        accesses.push(Access::whole(arrays.from, Mode::Read));
        accesses.push(Access::whole(arrays.to, Mode::Replace));
    }
    let work = Work::OnView("sort", keys.from.label());
    submit(queue, work, &accesses, &mut |after| {
        // SAFETY: the arrays are contiguous, distinct and in the queue's memory, and `submit`
        // orders the pass.
        let ticket = unsafe { queue.sort_by_digit(after, Accesses::of(&accesses), pass) }?;
        Ok(Some(ticket))
    })
}
