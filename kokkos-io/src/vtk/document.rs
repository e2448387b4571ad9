//! A file in VTK's XML form, whose numbers follow the markup as raw bytes.

use crate::dtype::{Dtype, Kind, Reading};
use crate::element::Structure;
use crate::failure::{invalid, system};
use crate::replace::replace_file;
use kokkos::__private::companion::Elements;
use kokkos::{Element, Result, View, ViewRef};
use quick_xml::escape::escape;
use std::io::Write;
use std::path::Path;

const BYTE_ORDER: &str = if cfg!(target_endian = "big") {
    "BigEndian"
} else {
    "LittleEndian"
};

/// The same count of numbers for each point or cell.
#[derive(Clone)]
pub(super) struct DataArray {
    pub(super) name: String,
    pub(super) dtype: Dtype,
    /// How many real numbers each point or cell has.
    pub(super) components: usize,
    pub(super) bytes: Vec<u8>,
}

impl DataArray {
    /// One for each field of `view`. Its first axis becomes the contiguous one, as VTK wants.
    pub(super) fn all_of<T: Element, const N: usize>(
        name: &str,
        view: &ViewRef<T, N>,
    ) -> Result<Vec<Self>> {
        let values = view.to_vec()?;
        let on_host = View::over(view.label(), view.extents(), &values)?;
        let elements = Elements::of(&on_host);
        let mut arrays = Vec::new();
        for field in Structure::of::<T>().fields() {
            let mut bytes = Vec::new();
            // SAFETY: no work knows of `values`.
            unsafe { field.column(&elements)?.reversed(N).append_to(&mut bytes) }?;
            let items: usize = field.shape_in(&[]).iter().product();
            // VTK has no floats of 16 bits.
            let (dtype, reading) = match (field.dtype.kind, field.dtype.size) {
                (Kind::Float, 2) => (Dtype::F32, Dtype::F32.reading("float16")?),
                (Kind::BrainFloat, _) => (Dtype::F32, Dtype::F32.reading("bfloat16")?),
                _ => (field.dtype, Reading::AsItIs),
            };
            arrays.push(Self {
                name: field.name_in(name, "."),
                dtype,
                components: items * dtype.parts(),
                bytes: reading.apply(bytes),
            });
        }
        Ok(arrays)
    }

    /// VTK's name for one component.
    fn type_name(&self) -> String {
        let family = match self.dtype.kind {
            Kind::Bool | Kind::Unsigned => "UInt",
            Kind::Signed => "Int",
            Kind::Float | Kind::BrainFloat | Kind::Complex => "Float",
        };
        format!("{family}{}", 8 * self.dtype.size / self.dtype.parts())
    }
}

/// The arrays that a user has added, which have distinct names.
#[derive(Clone, Default)]
pub(super) struct Fields(Vec<DataArray>);

impl Fields {
    pub(super) fn add<T: Element, const N: usize>(
        &mut self,
        name: &str,
        view: &ViewRef<T, N>,
    ) -> Result<()> {
        for array in DataArray::all_of(name, view)? {
            let name = &array.name;
            // XML has no way to write most of these.
            let is_unwritable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
            if name.is_empty() || name.contains(is_unwritable) {
                return Err(invalid(format!(
                    "{name:?} cannot name a field; use printable text"
                )));
            }
            if self.0.iter().any(|known| known.name == *name) {
                return Err(invalid(format!("there is a field `{name}` already")));
            }
            self.0.push(array);
        }
        Ok(())
    }

    pub(super) fn names(&self) -> Vec<&str> {
        self.0.iter().map(|array| array.name.as_str()).collect()
    }

    pub(super) fn arrays(&self) -> &[DataArray] {
        &self.0
    }
}

/// A dataset of one piece, while its markup is written.
pub(super) struct Document<'a> {
    /// VTK's name for the kind of dataset.
    kind: &'static str,
    markup: String,
    /// The bytes of each array. In the file, each follows its length.
    blocks: Vec<&'a [u8]>,
    /// Where the next block starts among those.
    offset: usize,
}

impl<'a> Document<'a> {
    /// The dataset and its piece get these attributes, which are markup already.
    pub(super) fn new(kind: &'static str, dataset: &str, piece: &str) -> Self {
        let markup = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <VTKFile type=\"{kind}\" version=\"1.0\" byte_order=\"{BYTE_ORDER}\" header_type=\"UInt64\">\n\
             <{kind} {dataset}>\n\
             <Piece {piece}>\n"
        );
        Self {
            kind,
            markup,
            blocks: Vec::new(),
            offset: 0,
        }
    }

    /// Adds the element `tag`, which holds `arrays`.
    pub(super) fn add(&mut self, tag: &str, arrays: &'a [DataArray]) {
        self.markup += &format!("<{tag}>\n");
        for array in arrays {
            self.markup += &format!(
                "<DataArray type=\"{}\" Name=\"{}\" NumberOfComponents=\"{}\" format=\"appended\" offset=\"{}\"/>\n",
                array.type_name(),
                escape(&array.name),
                array.components,
                self.offset
            );
            self.blocks.push(&array.bytes);
            self.offset += size_of::<u64>() + array.bytes.len();
        }
        self.markup += &format!("</{tag}>\n");
    }

    /// ParaView chooses its reader by the `extension`, so a `path` with another is an error.
    pub(super) fn save(&self, path: &Path, extension: &str) -> Result<()> {
        let outcome = if path
            .extension()
            .is_some_and(|given| given.eq_ignore_ascii_case(extension))
        {
            replace_file(path, |draft| self.write(draft).map_err(system))
        } else {
            Err(invalid(format!(
                "ParaView opens it only if its name ends in `.{extension}`"
            )))
        };
        outcome.map_err(|error| error.context(format!("cannot save {}", path.display())))
    }

    fn write(&self, path: &Path) -> std::io::Result<()> {
        let mut file = std::io::BufWriter::new(std::fs::File::create(path)?);
        let Self { kind, markup, .. } = self;
        write!(
            file,
            "{markup}</Piece>\n</{kind}>\n<AppendedData encoding=\"raw\">\n_"
        )?;
        for block in &self.blocks {
            file.write_all(&(block.len() as u64).to_ne_bytes())?;
            file.write_all(block)?;
        }
        file.write_all(b"\n</AppendedData>\n</VTKFile>\n")?;
        file.flush()
    }
}
