//! `kokkos inspect`.

use crate::{Outcome, Report};
use kokkos::Result;
use kokkos::prelude::*;
use kokkos_io::{Limits, Storable, Store};
use serde_json::{Value, json};
use std::path::PathBuf;

/// So many halves of 64-bit integers add up without overflow.
const EXACT_LEN: usize = 1 << 30;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The folder of an array, or of a group with one array
    path: PathBuf,
    /// The array, if the folder is a group with several
    array: Option<String>,
    /// The most memory that chunks may take while they are decoded
    #[arg(long, default_value = "8GiB", value_parser = crate::size::parse)]
    memory: usize,
}

/// The minimum, the maximum and the sum.
type Summary = [Value; 3];

/// JSON has no such numbers, so they are spelled as Zarr spells them.
fn float(value: f64) -> Value {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if value.is_nan() => "NaN".into(),
        _ => value.into(),
    }
}

fn integer(value: i128) -> Value {
    serde_json::Number::from_i128(value).map_or_else(|| value.to_string().into(), Value::Number)
}

fn of_reals<T: Real>(space: &Space, x: &ViewRef<T>) -> Result<Summary> {
    let (min, max, sum) = parallel_reduce(
        "inspect",
        space.range(0..x.len()),
        (Min, Max, Sum),
        kernel!(|i| (x[i], x[i], x[i].as_f64())),
    )?;
    Ok([min.as_f64(), max.as_f64(), sum].map(float))
}

fn of_complexes<T: Real>(space: &Space, x: &ViewRef<Complex<T>>) -> Result<Summary> {
    let sum = parallel_reduce(
        "inspect",
        space.range(0..x.len()),
        Sum,
        kernel!(|i| [x[i].re.as_f64(), x[i].im.as_f64()]),
    )?;
    Ok([Value::Null, Value::Null, sum.map(float).into()])
}

/// The sum is exact.
macro_rules! of_integers {
    ($narrow:ty as $wide:ty) => {
        |space: &Space, x: &ViewRef<$narrow>| -> Result<Summary> {
            let (mut min, mut max, mut sum) = (i128::MAX, i128::MIN, 0);
            for x in x.chunks(EXACT_LEN) {
                #[allow(clippy::unnecessary_cast)]
                let halves = kernel!(|i| {
                    let value = x[i] as $wide;
                    (value, value, [value >> 32, value & 0xffff_ffff])
                });
                let (least, most, [high, low]) =
                    parallel_reduce("inspect", space.range(0..x.len()), (Min, Max, Sum), halves)?;
                (min, max) = (min.min(least.into()), max.max(most.into()));
                sum += (i128::from(high) << 32) + i128::from(low);
            }
            Ok([min, max, sum].map(integer))
        }
    };
}

struct Subject {
    space: Space,
    store: Store,
    name: String,
    rank: usize,
}

impl Subject {
    fn of_rank<T: Storable, const N: usize>(
        &self,
        summarise: &dyn Fn(&Space, &ViewRef<T>) -> Result<Summary>,
    ) -> Outcome<Summary> {
        let view = self.store.load::<T, N>(&self.space, &self.name)?;
        let [min, max, sum] = summarise(&self.space, &*view.reshape([view.len()])?)?;
        Ok(if view.is_empty() {
            [Value::Null, Value::Null, sum]
        } else {
            [min, max, sum]
        })
    }

    fn summary<T: Storable>(
        &self,
        summarise: impl Fn(&Space, &ViewRef<T>) -> Result<Summary>,
    ) -> Outcome<Summary> {
        macro_rules! ranks {
            ($($rank:literal)*) => {
                match self.rank {
                    $($rank => self.of_rank::<T, $rank>(&summarise),)*
                    rank => Err(format!("the array has {rank} axes, but a view has at most 8").into()),
                }
            };
        }
        ranks!(0 1 2 3 4 5 6 7 8)
    }
}

pub(crate) fn run(
    Arguments {
        path,
        array,
        memory,
    }: &Arguments,
) -> Outcome<Report> {
    let store = Store::open(path)?.limits(Limits::new().memory_bytes(*memory));
    let name = match (array, &store.arrays()?[..]) {
        (Some(name), _) | (None, [name]) => name.clone(),
        (None, names) => {
            return Err(format!(
                "{} is a group with the arrays {names:?}; name one after the path",
                path.display()
            )
            .into());
        }
    };
    let info = store.info(&name)?;
    let subject = Subject {
        space: Space::auto()?,
        store,
        name,
        rank: info.shape.len(),
    };
    let [min, max, sum] = match &*info.dtype {
        "bool" => subject.summary(of_integers!(bool as i64)),
        "int8" => subject.summary(of_integers!(i8 as i64)),
        "int16" => subject.summary(of_integers!(i16 as i64)),
        "int32" => subject.summary(of_integers!(i32 as i64)),
        "int64" => subject.summary(of_integers!(i64 as i64)),
        "uint8" => subject.summary(of_integers!(u8 as i64)),
        "uint16" => subject.summary(of_integers!(u16 as i64)),
        "uint32" => subject.summary(of_integers!(u32 as i64)),
        "uint64" => subject.summary(of_integers!(u64 as u64)),
        "float32" => subject.summary(of_reals::<f32>),
        "float64" => subject.summary(of_reals::<f64>),
        "complex64" => subject.summary(of_complexes::<f32>),
        "complex128" => subject.summary(of_complexes::<f64>),
        other => Err(format!(
            "the array holds {other}, but a view holds only bool, integers, and floats of 32 or 64 bits"
        )
        .into()),
    }?;
    let facts = [
        ("shape", json!(info.shape)),
        ("dtype", json!(info.dtype)),
        ("min", min),
        ("max", max),
        ("sum", sum),
    ];
    let line = |(key, value): &(&str, Value)| match value {
        Value::Null => format!("{key}: none"),
        _ => format!(
            "{key}: {}",
            value.to_string().replace('"', "").replace(',', ", ")
        ),
    };
    Ok(Report {
        lines: facts.iter().map(line).collect(),
        json: facts.into_iter().collect(),
    })
}
