//! The header of a `.npy` file: a signature, a version, a length, and a Python dictionary with the
//! type, the order and the shape of the elements that follow.

use crate::dtype::Dtype;
use crate::element::{Member, Structure};
use crate::failure::{damaged, invalid, system};
use crate::signature::{self, NUMPY};
use crate::size::checked_product;
use kokkos::Result;
use npyz::{DType, NpyHeader, Order};
use std::io::Read;
use std::path::Path;

/// The longest header that is read. NumPy's own limit is 10,000 bytes.
const MAX_BYTES: usize = 1 << 16;
/// The parser recurses, and tries each level of brackets several times.
const MAX_DEPTH: usize = 16;
/// NumPy starts the elements at a multiple of this.
const ALIGNMENT: usize = 64;

pub(super) struct Header {
    pub(super) shape: Vec<usize>,
    pub(super) structure: Structure,
    /// Whether the first axis is the contiguous one.
    pub(super) is_column_major: bool,
    /// For each field of `structure`, whether its bytes are in the other order than this machine's.
    pub(super) swapped: Vec<bool>,
    /// Where the elements start in the file.
    pub(super) offset: u64,
}

/// The dictionary's bounds in a file that begins with `start`.
fn dictionary_in(start: &[u8]) -> Result<std::ops::Range<usize>> {
    let (first, len) = match start[NUMPY.len()..] {
        [1, _, a, b, ..] => (10, usize::from(u16::from_le_bytes([a, b]))),
        [_, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => return Err(damaged("it ends within its header".into())),
    };
    if len > MAX_BYTES {
        return Err(damaged(format!(
            "its header claims {len} bytes, but the limit is {MAX_BYTES}"
        )));
    }
    if first + len > start.len() {
        return Err(damaged("it ends within its header".into()));
    }
    Ok(first..first + len)
}

/// Fails if the brackets in `dictionary` may be too deep for the parser.
fn check_depth(dictionary: &[u8]) -> Result<()> {
    let mut depth = 0usize;
    let mut quote = None;
    let mut bytes = dictionary.iter();
    while let Some(&byte) = bytes.next() {
        match (quote, byte) {
            (Some(_), b'\\') => drop(bytes.next()),
            (Some(open), _) if byte == open => quote = None,
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(damaged(format!(
                "its header nests more than {MAX_DEPTH} brackets"
            )));
        }
    }
    Ok(())
}

/// The structure of `dtype`, whose size does not overflow. This adds to `swapped` for each field.
fn structure_of(dtype: &DType, swapped: &mut Vec<bool>) -> Result<Structure> {
    match dtype {
        DType::Plain(name) => {
            let Some((dtype, is_swapped)) = Dtype::from_numpy(&name.to_string()) else {
                return Err(damaged(format!(
                    "it holds `{name}`, but a view holds only booleans and numbers of up to 64 \
                     bits; convert it with `astype`"
                )));
            };
            swapped.push(is_swapped);
            Ok(Structure::Number(dtype))
        }
        DType::Array(len, item) => {
            let item = structure_of(item, swapped)?;
            Ok(Structure::Array(Box::new(item), *len as usize))
        }
        DType::Record(fields) => {
            let mut members = Vec::new();
            let mut offset = 0;
            for field in fields {
                // Padding, and text that no struct could ask for, are passed over.
                if let Ok(structure) = structure_of(&field.dtype, swapped) {
                    members.push(Member {
                        name: field.name.clone(),
                        offset,
                        structure,
                    });
                }
                offset += field.dtype.num_bytes().unwrap_or(0);
            }
            Ok(Structure::Record(members, offset))
        }
    }
}

impl Header {
    /// Reads it from the file at `path`, and fails unless that has all the elements that it promises.
    pub(super) fn read(path: &Path) -> Result<Self> {
        let file = std::fs::File::open(path).map_err(system)?;
        let file_bytes = file.metadata().map_err(system)?.len();
        let mut start = Vec::new();
        file.take(MAX_BYTES as u64 + 12)
            .read_to_end(&mut start)
            .map_err(system)?;
        if !start.starts_with(NUMPY) {
            let why = signature::describe(path)
                .unwrap_or("it is no NumPy file; write it with `numpy.save`");
            return Err(damaged(why.into()));
        }
        let dictionary = dictionary_in(&start)?;
        check_depth(&start[dictionary.clone()])?;
        // The parser panics at a shape that overflows, if it was built to check that.
        let parsed = std::panic::catch_unwind(|| NpyHeader::from_reader(&start[..]))
            .map_err(|_| damaged("its shape is absurd".into()))?
            .map_err(|error| damaged(format!("its header makes no sense: {error}")))?;
        if parsed.uses_pickled_array() {
            return Err(damaged(
                "it holds Python objects; convert them to numbers with `astype`".into(),
            ));
        }

        let mut swapped = Vec::new();
        let header = Self {
            shape: parsed
                .shape()
                .iter()
                .map(|&extent| extent as usize)
                .collect(),
            structure: structure_of(&parsed.dtype(), &mut swapped)?,
            is_column_major: parsed.order() == Order::Fortran,
            swapped,
            offset: dictionary.end as u64,
        };
        header.check_size(file_bytes - header.offset)?;
        Ok(header)
    }

    /// More bytes are allowed, since `numpy.save` can append further arrays to one file.
    fn check_size(&self, available: u64) -> Result<()> {
        let shape = &self.shape;
        match checked_product(shape, self.structure.size().max(1)) {
            Some(needed) if needed as u64 <= available => Ok(()),
            Some(needed) => Err(damaged(format!(
                "its shape of {shape:?} needs {needed} bytes, but only {available} follow the \
                 header, so it is cut short"
            ))),
            None => Err(damaged(format!("its shape of {shape:?} is absurd"))),
        }
    }
}

/// The extents of the arrays that `structure` is at its top, and what those hold.
pub(super) fn without_arrays(mut structure: &Structure) -> (Vec<usize>, &Structure) {
    let mut extents = Vec::new();
    while let Structure::Array(item, len) = structure {
        extents.push(*len);
        structure = item;
    }
    (extents, structure)
}

fn python_tuple(extents: &[usize]) -> String {
    let items: String = extents.iter().map(|extent| format!("{extent},")).collect();
    format!("({items})")
}

/// NumPy's description of `structure`, which is no array. Names are Rust's, so none needs escaping.
fn description(structure: &Structure) -> String {
    let (members, size) = match structure {
        Structure::Number(dtype) => return format!("'{}'", dtype.numpy_name()),
        Structure::Record(members, size) => (members, *size),
        Structure::Array(..) => unreachable!("its axes are described by what holds it"),
    };
    let padding = |bytes: usize| (bytes > 0).then(|| format!("('', '|V{bytes}')"));
    let mut entries = Vec::new();
    let mut end = 0;
    for member in members {
        entries.extend(padding(member.offset - end));
        let (extents, item) = without_arrays(&member.structure);
        entries.push(format!(
            "('{}', {}, {})",
            member.name,
            description(item),
            python_tuple(&extents)
        ));
        end = member.offset + member.structure.size();
    }
    entries.extend(padding(size - end));
    format!("[{}]", entries.join(", "))
}

/// The header for a row-major view of these `extents`, whose elements have this `structure`.
pub(super) fn encode(extents: &[usize], structure: &Structure) -> Result<Vec<u8>> {
    let (inner, item) = without_arrays(structure);
    let shape = python_tuple(&[extents, &inner].concat());
    let descr = description(item);
    let mut dictionary = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}");
    // Version 1 has a length of two bytes. Version 3 has four, and allows UTF-8.
    let (version, length_bytes) = if dictionary.is_ascii() {
        (1, 2)
    } else {
        (3, 4)
    };
    let start = NUMPY.len() + 2 + length_bytes;
    let len = (start + dictionary.len() + 1).next_multiple_of(ALIGNMENT) - start;
    if len >= MAX_BYTES || check_depth(dictionary.as_bytes()).is_err() {
        return Err(invalid(
            "its elements have too many fields or levels; save a checkpoint".into(),
        ));
    }
    dictionary += &" ".repeat(len - 1 - dictionary.len());
    dictionary.push('\n');
    Ok([
        NUMPY,
        &[version, 0],
        &len.to_le_bytes()[..length_bytes],
        dictionary.as_bytes(),
    ]
    .concat())
}
