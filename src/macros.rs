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

/// As [`kernel!`], for arbitrary Rust on [`Threads`](crate::Threads). On a GPU, launching it is an error.
///
/// It treats views as `kernel!` does, but may borrow anything `Sync` and call anything. So the launch
/// blocks until it is done, and returns its fault. Inside it, launches and blocking calls are errors.
///
/// ```
/// use kokkos::prelude::*;
/// # fn main() -> kokkos::Result<()> {
/// let space = Threads::new()?;
/// let words = vec!["1.5".to_string(), "-2".to_string()];
/// let mut x = View::<f64>::zeros(&space, "x", [2])?;
/// parallel_for("parse", space.range(0..2), host_kernel!(|i| x[i] = words[i].parse().unwrap()))?;
/// assert_eq!(x.to_vec()?, [1.5, -2.0]);
/// # Ok(()) }
/// ```
#[macro_export]
macro_rules! host_kernel {
    ($($closure:tt)*) => {
        $crate::__private::host_kernel!($crate, $($closure)*)
    };
}

/// Makes a [`DeviceFn`](crate::DeviceFn): a closure that a library calls inside its own kernels.
///
/// It captures as [`kernel!`] does, but only to read.
///
/// ```
/// use kokkos::prelude::*;
///
/// fn integrate(space: &Space, f: impl DeviceFn<(f64,), Output = f64>) -> kokkos::Result<f64> {
///     parallel_reduce("integrate", space.range(0..1024), Sum, kernel!(|i| f.call(((i as f64 + 0.5) / 1024.0,)) / 1024.0))
/// }
///
/// # fn main() -> kokkos::Result<()> {
/// let slope = 4.0;
/// assert_eq!(integrate(&Space::auto()?, device_fn!(|x: f64| slope * x))?, 2.0);
/// # Ok(()) }
/// ```
#[macro_export]
macro_rules! device_fn {
    ($($closure:tt)*) => {
        $crate::__private::device_fn!($crate, $($closure)*)
    };
}
