//! Loading a file whose bytes do not lie as those of the view do.
//!
//! It may be column-major, have the other byte order, or have records that are packed or ordered in
//! another way than the struct. Each field is then taken out by itself, and put into its place.

use super::header::Header;
use crate::dtype::Reading;
use crate::element::{Field, Structure};
use crate::failure::{invalid, system};
use kokkos::__private::companion::{Elements, HostMemory, HostTask, Internal, Placement};
use kokkos::{Element, Error, ErrorKind, ExecutionSpace, Result, ViewRef};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

/// A field of the view, and where the file has it.
pub(super) struct Match {
    wanted: Field,
    stored: Field,
    is_swapped: bool,
    reading: Reading,
}

/// Finds each field of `T` in the file, and gives the extents of the view that it fills.
pub(super) fn match_fields<T: Element, const N: usize>(
    header: &Header,
) -> Result<(Vec<Match>, [usize; N])> {
    let all_stored = header.structure.fields();
    let mut matches = Vec::new();
    let mut extents = None;
    for wanted in Structure::of::<T>().fields() {
        let Some(position) = all_stored
            .iter()
            .position(|stored| stored.path == wanted.path)
        else {
            return Err(missing(&wanted, &all_stored));
        };
        let stored = all_stored[position].clone();
        let in_context = |error: Error| match &wanted.path[..] {
            [] => error,
            _ => error.context(format!("in field `{}`", wanted.dotted_name())),
        };
        let reading = wanted
            .dtype
            .reading(&stored.dtype.to_string())
            .map_err(in_context)?;
        let own = wanted
            .extents_in(&stored.shape_in(&header.shape))
            .map_err(in_context)?;
        if *extents.get_or_insert(own) != own {
            let message = "its shape differs from that of the field before";
            return Err(in_context(Error::new(ErrorKind::ShapeMismatch, message)));
        }
        matches.push(Match {
            wanted,
            stored,
            is_swapped: header.swapped[position],
            reading,
        });
    }
    Ok((matches, extents.unwrap_or([0; N])))
}

fn missing(wanted: &Field, stored: &[Field]) -> Error {
    let names = Vec::from_iter(stored.iter().map(Field::dotted_name));
    let has = match stored {
        [only] if only.path.is_empty() => format!("plain {}", only.dtype),
        _ => format!("the fields {names:?}"),
    };
    let needs = match &wanted.path[..] {
        [] => format!("plain {}", wanted.dtype),
        _ => format!("a field `{}`", wanted.dotted_name()),
    };
    invalid(format!("it has {has}, but the view needs {needs}"))
}

impl Match {
    /// The field's numbers in these `records`, without gaps and as the view wants each.
    fn numbers(&self, records: &[u8], record_size: usize) -> Vec<u8> {
        let dtype = self.stored.dtype;
        let mut offsets = vec![self.stored.offset];
        for axis in &self.stored.inner {
            let along = |start: usize| (0..axis.extent).map(move |k| start + k * axis.stride);
            offsets = offsets.into_iter().flat_map(along).collect();
        }
        let mut numbers = Vec::new();
        for record in records.chunks_exact(record_size) {
            for &offset in &offsets {
                numbers.extend_from_slice(&record[offset..offset + dtype.size]);
            }
        }
        if self.is_swapped {
            for part in numbers.chunks_exact_mut(dtype.size / dtype.parts()) {
                part.reverse();
            }
        }
        self.reading.apply(numbers)
    }
}

/// Fills `view`, which is not empty and has the extents that [`match_fields`] gave, from the file.
pub(super) fn load<T: Element, const N: usize>(
    instance: &impl ExecutionSpace,
    path: &Path,
    header: &Header,
    matches: &[Match],
    view: &mut ViewRef<T, N>,
) -> Result<()> {
    let record_size = header.structure.size();
    let bytes = header.shape.iter().product::<usize>() * record_size;
    HostMemory::check_fits(bytes.saturating_mul(2))?;
    let mut records = vec![0; bytes];
    let mut file = std::fs::File::open(path).map_err(system)?;
    file.seek(SeekFrom::Start(header.offset)).map_err(system)?;
    file.read_exact(&mut records).map_err(system)?;

    let elements = Elements::of(view);
    let fill = || {
        for field in matches {
            let mut column = field.wanted.column(&elements)?;
            if header.is_column_major {
                column = column.reversed(header.shape.len());
            }
            let numbers = field.numbers(&records, record_size);
            assert_eq!(numbers.len(), column.bytes());
            column.validate(&numbers)?;
            // SAFETY: the host task may write the view, and the numbers are valid and as many.
            unsafe { column.copy_from(numbers.as_ptr(), column.extents()) }?;
        }
        Ok(())
    };
    // SAFETY: the view is borrowed mutably until the host task has finished.
    let mut host_task = unsafe {
        HostTask::begin(
            instance.queue(Internal),
            format_args!("load {}", path.display()),
            &[],
            &[Placement::of(view)],
        )
    }?;
    let transfer = host_task.handle();
    let outcome = host_task.start().and_then(|()| fill());
    host_task.finish(outcome);
    transfer.wait()
}
