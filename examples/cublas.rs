//! cuBLAS between two of our kernels, with no fence, and a buffer of cudarc's as a view. It needs a GPU and cuBLAS.
//!
//! `cargo run --release --example cublas --features cudarc-019`

use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::{CudaBlas, result::dgemm};
use cudarc::driver::CudaContext;
use kokkos::prelude::*;

const N: usize = 2048;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // First, so that a missing driver is an error of ours, and not a panic of cudarc's.
    let other = Cuda::new(0)?;
    let stream = CudaContext::new(0)?.new_stream()?;
    let (blas, gpu) = (
        CudaBlas::new(stream.clone())?,
        Cuda::from_stream(stream.clone())?,
    );
    let matrix = |label| View::<f64, 2>::zeros_with(&gpu, label, [N, N], Layout::Left);
    let (mut a, mut b, mut c) = (matrix("a")?, matrix("b")?, matrix("c")?);

    // Our kernels are on another stream, so only the views order the three steps.
    let factors = kernel!(|i, j| (a[[i, j]], b[[i, j]]) = ((i + 1) as f64, (i * j) as f64));
    parallel_for("factors", other.md_range([0..N, 0..N]), factors)?;
    gpu.with_stream(
        "gemm",
        [a.lend(), b.lend(), c.lend_mut()],
        |_, [a, b, c]| {
            let (n, plain) = (N as i32, CUBLAS_OP_N);
            // SAFETY: the handle is on this instance's stream, and the three are column-major matrices of this size.
            unsafe {
                dgemm(
                    *blas.handle(),
                    plain,
                    plain,
                    n,
                    n,
                    n,
                    &1.0,
                    a.as_ptr(),
                    n,
                    b.as_ptr(),
                    n,
                    &0.0,
                    c.as_ptr(),
                    n,
                )
            }
        },
    )??;
    let mut buffer = stream.alloc_zeros::<f64>(N)?;
    let mut diagonal = other.view_over("diagonal", [N], &mut buffer)?;
    parallel_for(
        "diagonal",
        other.range(0..N),
        kernel!(|i| diagonal[i] = c[[i, i]]),
    )?;
    drop(diagonal);

    let found = stream.clone_dtoh(&buffer)?;
    assert!((0..N).all(|i| found[i] == ((i + 1) * i * (N * (N - 1) / 2)) as f64));
    println!(
        "the product's diagonal is right, and ends in {}",
        found[N - 1]
    );
    Ok(())
}
