//! Wrappers that tell the procedural macros where this crate is, whatever a program calls it.

/// Makes a [`Kernel`](crate::Kernel) from a closure over its indices, each a `usize`.
///
/// ```
/// use kokkos::prelude::*;
/// # fn main() -> kokkos::Result<()> {
/// let space = Space::auto()?;
/// let x = View::from_slice(&space, "x", [3], &[1.0f32, 2.0, 4.0])?;
/// let mut slope = View::<f32>::zeros(&space, "slope", [2])?;
/// let step = 0.5;
/// let difference = kernel!(|i| slope[i] = (x[i + 1] - x[i]) / step);
/// parallel_for("slope", space.range(0..2), difference)?;
/// assert_eq!(slope.to_vec()?, [2.0, 4.0]);
/// # Ok(()) }
/// ```
///
/// **Captures** are implicit, by field path up to the first index: `self.mesh.x[i]` captures
/// `self.mesh.x`. A view is borrowed until the launch. Plain data is copied when `kernel!` is
/// evaluated.
///
/// **The write rule.** A view can be written only where no other index can touch it: every use of
/// it has the kernel's index, with no cast or arithmetic, at one fixed position.
/// `force[[i, d]] += …` compiles; `y[i + 1] = …` does not, nor does reading `y[i - 1]` while
/// writing `y[i]`.
///
/// Any other write says what it is: `y.store(k, v)`, or `y.atomic_add(k, v)` and its kin. See
/// [`SharedSpan`](crate::SharedSpan).
///
/// **Faults.** An index out of bounds, a division by zero, or an overflow in a debug build fails
/// the launch. The next read of a view that it writes returns the error, with the kernel, view and
/// line.
#[macro_export]
macro_rules! kernel {
    ($($closure:tt)*) => {
        $crate::__private::macros::kernel!($crate, $($closure)*)
    };
}

/// Makes a kernel for [`teams`](crate::ExecutionSpace::teams), from a closure over the team and its
/// indices.
///
/// ```
/// use kokkos::prelude::*;
/// # fn main() -> kokkos::Result<()> {
/// let space = Space::auto()?;
/// let a = View::from_slice(&space, "a", [2, 3], &[1, 2, 4, 3, 1, 0])?;
/// let mut roughness = View::<i32>::zeros(&space, "roughness", [2])?;
/// parallel_for("roughness", space.teams(2), team_kernel!(|team, r| {
///     let mut squares = team.scratch([3], 0i32);
///     team.for_each(0..3, |c| squares[c] = a[[r, c]] * a[[r, c]]);
///     roughness[r] = team.reduce(0..2, Sum, |c| (squares[c + 1] - squares[c]).abs());
/// }))?;
/// assert_eq!(roughness.to_vec()?, [15, 9]);
/// # Ok(()) }
/// ```
///
/// The body behaves as if it ran once per team. Its loops spread over the team's threads and end in
/// a barrier; there is no other. A loop inside `for_each` or `reduce` spreads over vector lanes.
///
/// - `team.for_each(a..b, |c| …)` runs a loop. The bounds have any integer type, and `c` is a
///   `usize`.
/// - `team.reduce(a..b, Sum, |c| value)` gives the same bits as
///   [`parallel_reduce`](crate::parallel_reduce).
/// - `team.for_each([a..b, c..d], |r, c| …)` runs over two axes. `reduce` takes them too.
/// - `team.scan(a..b, Sum, |c| value, Scan::Exclusive, |c, prefix| …)` gives the total. Its bits
///   are those of [`parallel_scan`](crate::parallel_scan).
/// - `let mut s = team.scratch([n, m], init);` makes an array of the team's own. Its extents depend
///   only on captures.
///
/// **The write rule** holds for the league's indices throughout, except for scratch. A loop that
/// writes a view or scratch also has its own indices at fixed positions in every use within that
/// loop. A loop cannot change the locals around it.
#[macro_export]
macro_rules! team_kernel {
    ($($closure:tt)*) => {
        $crate::__private::macros::team_kernel!($crate, $($closure)*)
    };
}

/// As [`kernel!`], for arbitrary Rust on [`Threads`](crate::Threads). On a GPU, launching it is an
/// error.
///
/// It treats views as `kernel!` does, but may borrow anything `Sync` and call anything. So the
/// launch blocks until it is done, and returns its fault. Inside it, launches and blocking calls
/// are errors.
///
/// It may start threads and call rayon. But a thread that it waits for must not launch work or wait
/// for work either. That cannot be detected, and deadlocks if the call needs this kernel's
/// instance, threads or views.
///
/// ```
/// use kokkos::prelude::*;
/// # fn main() -> kokkos::Result<()> {
/// let space = Threads::new()?;
/// let words = vec!["1.5".to_string(), "-2".to_string()];
/// let mut x = View::<f64>::zeros(&space, "x", [2])?;
/// let parse = host_kernel!(|i| x[i] = words[i].parse().unwrap());
/// parallel_for("parse", space.range(0..2), parse)?;
/// assert_eq!(x.to_vec()?, [1.5, -2.0]);
/// # Ok(()) }
/// ```
#[macro_export]
macro_rules! host_kernel {
    ($($closure:tt)*) => {
        $crate::__private::macros::host_kernel!($crate, $($closure)*)
    };
}

/// Makes a [`DeviceFn`](crate::DeviceFn): a closure that a library calls inside its own kernels.
///
/// It captures as [`kernel!`] does, but only to read. It takes its arguments by value.
///
/// ```
/// use kokkos::prelude::*;
///
/// fn integrate(space: &Space, f: impl DeviceFn<(f64,), Output = f64>) -> kokkos::Result<f64> {
///     let area = kernel!(|i| {
///         let midpoint = (i as f64 + 0.5) / 1024.0;
///         f.call((midpoint,)) / 1024.0
///     });
///     parallel_reduce("integrate", space.range(0..1024), Sum, area)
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
        $crate::__private::macros::device_fn!($crate, $($closure)*)
    };
}
