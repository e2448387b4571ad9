//! Unmarked methods that Rust finds ahead of marked or built-in ones. The CPU runs those, while the
//! range analysis sees the others, so it must not skip a check on the strength of such a call.

use crate::harness::*;
use kokkos::ErrorKind::Fault;
use kokkos::prelude::*;

const LEN: usize = 1000;
/// An unchecked load at this subscript would end the process.
const FAR: usize = 1 << 44;

/// Makes a test of each row, whose kernel is in bounds only as the range analysis reads it.
macro_rules! all_fault {
    (with $x:ident, $y:ident, $cell:ident; $($name:ident: $kernel:expr;)*) => {$(
        #[test]
        #[allow(unused_variables)]
        fn $name() -> Outcome {
            let space = &Threads::with_threads(1)?;
            let $x = View::<f64>::zeros(space, "x", [LEN])?;
            let mut $y = View::<f64>::zeros(space, "y", [LEN])?;
            let $cell = Cell { offset: 0 };
            parallel_for("hidden", space.range(0..LEN), $kernel)?;
            assert_error($y.to_vec(), Fault, &["out of bounds", "`x`"]);
            Ok(())
        }
    )*};
}

#[derive(Clone, Copy, Capture)]
struct Cell {
    offset: usize,
}

#[kokkos::function]
#[allow(dead_code)]
impl Cell {
    fn at(&self, i: usize) -> usize {
        i + self.offset
    }

    fn read(&self, x: &Span<f64>, i: usize) -> f64 {
        x[i]
    }
}

trait HidesCell {
    fn at(self, i: usize) -> usize;
    fn read(self, x: &Span<f64>, i: usize) -> f64;
}

impl HidesCell for Cell {
    fn at(self, _: usize) -> usize {
        FAR
    }

    fn read(self, x: &Span<f64>, _: usize) -> f64 {
        element(x, FAR)
    }
}

trait HidesLen {
    fn len(&self) -> usize;
}

impl HidesLen for [u8; 0] {
    fn len(&self) -> usize {
        FAR
    }
}

trait HidesLenAndWrites {
    fn len(&mut self) -> usize;
}

impl HidesLenAndWrites for [usize; 1] {
    fn len(&mut self) -> usize {
        self[0] = FAR;
        1
    }
}

trait HidesThroughReference {
    fn saturating_sub(self, other: usize) -> usize;
}

impl HidesThroughReference for &usize {
    fn saturating_sub(self, _: usize) -> usize {
        FAR
    }
}

#[kokkos::function]
fn element(x: &Span<f64>, i: usize) -> f64 {
    x[i]
}

// The macro makes no prediction about a method's result, so these pass it through a free function.

#[kokkos::function]
fn position(cell: Cell, i: usize) -> usize {
    cell.at(i)
}

#[kokkos::function]
fn read_through(cell: Cell, x: &Span<f64>, i: usize) -> f64 {
    cell.read(x, i)
}

#[kokkos::function]
fn past_nothing(i: usize) -> usize {
    let nothing = [0u8; 0];
    i + nothing.len()
}

#[kokkos::function]
fn after_asking(i: usize) -> usize {
    #[allow(unused_mut)]
    let mut held = [i];
    let _ = held.len();
    held[0]
}

#[kokkos::function]
fn before(i: usize) -> usize {
    let reference = &i;
    reference.saturating_sub(1)
}

all_fault! {
    with x, y, cell;
    a_marked_method: kernel!(|i| y[i] = x[position(cell, i)]);
    one_that_is_given_a_view: kernel!(|i| y[i] = cell.read(&x, i) + element(&x, i));
    one_that_is_given_a_lent_view: kernel!(|i| y[i] = read_through(cell, &x, i));
    the_length_of_an_array: kernel!(|i| y[i] = x[past_nothing(i)]);
    one_that_changes_its_receiver: kernel!(|i| y[i] = x[after_asking(i)]);
    a_built_in_method_through_a_reference: kernel!(|i| y[i] = x[before(i)]);
}
