//! Wrappers that tell the procedural macros where this crate is, whatever a program calls it.

/// Makes a [`Kernel`](crate::Kernel) from a closure over its index, which is a `usize`.
///
/// ```
/// use kokkos::prelude::*;
/// # fn main() -> kokkos::Result<()> {
/// let space = Space::auto()?;
/// let x = View::from_slice(&space, "x", [3], &[1.0f32, 2.0, 4.0])?;
/// let mut slope = View::<f32>::zeros(&space, "slope", [2])?;
/// let step = 0.5;
/// parallel_for("slope", space.range(0..2), kernel!(|i| slope[i] = (x[i + 1] - x[i]) / step))?;
/// assert_eq!(slope.to_vec()?, [2.0, 4.0]);
/// # Ok(()) }
/// ```
///
/// **Captures** are implicit, by field path up to the first index: `self.mesh.x[i]` captures
/// `self.mesh.x`. A view is borrowed until the launch. Plain data is copied when `kernel!` is evaluated.
///
/// **The write rule.** A view can be written only where no other index can touch it: every use of it has
/// the kernel's index, with no cast or arithmetic, at one fixed position. `force[[i, d]] += …` compiles;
/// `y[i + 1] = …` does not, nor does reading `y[i - 1]` while writing `y[i]`.
///
/// **Faults.** An index out of bounds, a division by zero, or an overflow in a debug build fails the
/// launch. The next read of a view that it writes returns the error, with the kernel, view and line.
#[macro_export]
macro_rules! kernel {
    ($($closure:tt)*) => {
        $crate::__private::kernel!($crate, $($closure)*)
    };
}
