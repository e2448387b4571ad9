//! `kokkos inspect`: loads a Zarr array or a NumPy file, and reduces it to its minimum, maximum and sum.
//!
//! A view's element type and rank are fixed at compile time, and an array's are known only at run
//! time. So [`StoredArray`] picks the type, then the rank, and then reduces the view as a flat one.

use crate::{Outcome, Report};
use kokkos::Result;
use kokkos::prelude::*;
use kokkos_io::{Limits, Storable, Store, load_npy, npy_info};
use serde_json::{Value, json};
use std::path::PathBuf;

/// The 32-bit halves of this many integers add up in 64 bits without overflow.
const EXACT_LEN: usize = 1 << 30;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A .npy file, or the folder of a Zarr array or of a group with one array
    path: PathBuf,
    /// The array, if the folder is a group with several
    array: Option<String>,
    /// The most memory that chunks may take while they are decoded
    #[arg(long, default_value = "8GiB", value_parser = crate::size::parse)]
    memory: usize,
}

/// What the elements come to. Complex and empty arrays have null for `min` and `max`.
struct Summary {
    min: Value,
    max: Value,
    sum: Value,
}

/// A function that summarises a flat view.
type Summarise<'a, T> = &'a dyn Fn(&Space, &ViewRef<T>) -> Result<Summary>;

/// `value` as JSON. That has no NaN or infinity, so those are spelled as Zarr spells them.
fn float(value: f64) -> Value {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if value.is_nan() => "NaN".into(),
        _ => value.into(),
    }
}

/// `value` as JSON: a number if it fits in 64 bits, or else a string.
fn integer(value: i128) -> Value {
    match serde_json::Number::from_i128(value) {
        Some(number) => Value::Number(number),
        None => value.to_string().into(),
    }
}

fn of_reals<T: Real>(space: &Space, x: &ViewRef<T>) -> Result<Summary> {
    let (min, max, sum) = parallel_reduce(
        "inspect",
        space.range(0..x.len()),
        (Min, Max, Sum),
        kernel!(|i| (x[i], x[i], x[i].as_f64())),
    )?;
    Ok(Summary {
        min: float(min.as_f64()),
        max: float(max.as_f64()),
        sum: float(sum),
    })
}

fn of_complexes<T: Real>(space: &Space, x: &ViewRef<Complex<T>>) -> Result<Summary> {
    let sum = parallel_reduce(
        "inspect",
        space.range(0..x.len()),
        Sum,
        kernel!(|i| [x[i].re.as_f64(), x[i].im.as_f64()]),
    )?;
    Ok(Summary {
        min: Value::Null,
        max: Value::Null,
        sum: sum.map(float).into(),
    })
}

/// A closure that summarises integers of type `$narrow`, each widened to the 64-bit type `$wide`.
///
/// The sum is exact. Kernels have no 128-bit integers, so they add up the high and the low 32 bits
/// of the elements separately, and the host joins the two sums. This is a macro because `as` cannot
/// be applied to a generic type.
macro_rules! of_integers {
    ($narrow:ty as $wide:ty) => {
        |space: &Space, x: &ViewRef<$narrow>| -> Result<Summary> {
            let mut min = i128::MAX;
            let mut max = i128::MIN;
            let mut sum = 0;
            for x in x.chunks(EXACT_LEN) {
                #[allow(clippy::unnecessary_cast)]
                let halves = kernel!(|i| {
                    let value = x[i] as $wide;
                    (value, value, [value >> 32, value & 0xffff_ffff])
                });
                let (least, most, [high, low]) =
                    parallel_reduce("inspect", space.range(0..x.len()), (Min, Max, Sum), halves)?;
                min = min.min(least.into());
                max = max.max(most.into());
                sum += (i128::from(high) << 32) + i128::from(low);
            }
            Ok(Summary {
                min: integer(min),
                max: integer(max),
                sum: integer(sum),
            })
        }
    };
}

/// Where an array is.
enum Source {
    /// In a store, under this name.
    Zarr(Store, String),
    Numpy(PathBuf),
}

/// The array to inspect, and the space to load it into.
struct StoredArray {
    space: Space,
    source: Source,
    rank: usize,
}

impl StoredArray {
    fn summary(&self, dtype: &str) -> Outcome<Summary> {
        match dtype {
            "bool" => self.with_type(&of_integers!(bool as i64)),
            "int8" => self.with_type(&of_integers!(i8 as i64)),
            "int16" => self.with_type(&of_integers!(i16 as i64)),
            "int32" => self.with_type(&of_integers!(i32 as i64)),
            "int64" => self.with_type(&of_integers!(i64 as i64)),
            "uint8" => self.with_type(&of_integers!(u8 as i64)),
            "uint16" => self.with_type(&of_integers!(u16 as i64)),
            "uint32" => self.with_type(&of_integers!(u32 as i64)),
            "uint64" => self.with_type(&of_integers!(u64 as u64)),
            "float16" | "bfloat16" | "float32" => self.with_type(&of_reals::<f32>),
            "float64" => self.with_type(&of_reals::<f64>),
            "complex64" => self.with_type(&of_complexes::<f32>),
            "complex128" => self.with_type(&of_complexes::<f64>),
            other => {
                let message = format!(
                    "the array holds {other}, but a view holds only bool, integers, and floats of \
                     up to 64 bits"
                );
                Err(message.into())
            }
        }
    }

    fn with_type<T: Storable>(&self, summarise: Summarise<'_, T>) -> Outcome<Summary> {
        match self.rank {
            0 => self.with_rank::<T, 0>(summarise),
            1 => self.with_rank::<T, 1>(summarise),
            2 => self.with_rank::<T, 2>(summarise),
            3 => self.with_rank::<T, 3>(summarise),
            4 => self.with_rank::<T, 4>(summarise),
            5 => self.with_rank::<T, 5>(summarise),
            6 => self.with_rank::<T, 6>(summarise),
            7 => self.with_rank::<T, 7>(summarise),
            8 => self.with_rank::<T, 8>(summarise),
            rank => Err(format!("the array has {rank} axes, but a view has at most 8").into()),
        }
    }

    fn with_rank<T: Storable, const N: usize>(
        &self,
        summarise: Summarise<'_, T>,
    ) -> Outcome<Summary> {
        let view = match &self.source {
            Source::Zarr(store, name) => store.load::<T, N>(&self.space, name)?,
            Source::Numpy(path) => load_npy(&self.space, path)?,
        };
        let flat = view.reshape([view.len()])?;
        let mut summary = summarise(&self.space, &flat)?;
        if view.is_empty() {
            // The reducers have given their identities, which are no elements of the array.
            summary.min = Value::Null;
            summary.max = Value::Null;
        }
        Ok(summary)
    }
}

impl Arguments {
    /// Where the array is, its shape, and Zarr's name for its numbers.
    fn find(&self) -> Outcome<(Source, Vec<usize>, String)> {
        if let Some((shape, dtype)) = npy_info(&self.path)? {
            if let Some(name) = &self.array {
                return Err(format!("a NumPy file has a single array; leave out `{name}`").into());
            }
            return Ok((Source::Numpy(self.path.clone()), shape, dtype));
        }
        let store = Store::open(&self.path)?.limits(Limits::new().memory_bytes(self.memory));
        let name = self.array_name(&store)?;
        let info = store.info(&name)?;
        Ok((Source::Zarr(store, name), info.shape, info.dtype))
    }

    /// The array that was named, or else the only one that `store` has.
    fn array_name(&self, store: &Store) -> Outcome<String> {
        let names = store.arrays()?;
        if let Some(name) = &self.array {
            return Ok(name.clone());
        }
        if let [only] = names.as_slice() {
            return Ok(only.clone());
        }
        let path = self.path.display();
        Err(format!("{path} is a group with the arrays {names:?}; name one after the path").into())
    }
}

/// `value` for people to read: without quotes, and with a space after each comma.
fn show(value: &Value) -> String {
    if value.is_null() {
        return "none".into();
    }
    value.to_string().replace('"', "").replace(',', ", ")
}

pub(crate) fn run(arguments: &Arguments) -> Outcome<Report> {
    let (source, shape, dtype) = arguments.find()?;
    let array = StoredArray {
        space: Space::auto()?,
        source,
        rank: shape.len(),
    };
    let summary = array.summary(&dtype)?;

    let facts = [
        ("shape", json!(shape)),
        ("dtype", json!(dtype)),
        ("min", summary.min),
        ("max", summary.max),
        ("sum", summary.sum),
    ];
    let mut lines = Vec::new();
    for (key, value) in &facts {
        lines.push(format!("{key}: {}", show(value)));
    }
    Ok(Report {
        json: Value::from_iter(facts),
        lines,
    })
}
