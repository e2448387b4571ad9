//! An element as files see it: some fields, each of which is an array of one type of number.
//!
//! For example, take a view of 100 `Particle { position: [f64; 3], id: u32 }`. Its field `position`
//! has 100 × 3 numbers, and its field `id` has 100. A view of plain numbers, or of arrays of them,
//! has a single field with no name.

use crate::dtype::{Dtype, Kind};
use crate::failure::invalid;
use kokkos::__private::companion::{Elements, HostMemory, InnerAxis, Number, RecordField, Type};
use kokkos::{Element, Error, ErrorKind, Result};

/// The most axes that a copy can have, which is the highest rank of a view.
const MAX_RANK: usize = 8;

/// How the numbers of an element lie in its bytes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Structure {
    Number(Dtype),
    /// An item, and how many there are.
    Array(Box<Structure>, usize),
    /// Members in the order of their offsets, and the size of the whole.
    Record(Vec<Member>, usize),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) offset: usize,
    pub(crate) structure: Structure,
}

/// The numbers that one path of member names leads to.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) path: Vec<String>,
    pub(crate) dtype: Dtype,
    /// Where its first number is in the element.
    pub(crate) offset: usize,
    /// The axes of the arrays on the way to it, the outermost first.
    pub(crate) inner: Vec<InnerAxis>,
}

impl Structure {
    pub(crate) fn of<T: Element>() -> Self {
        Self::described_by(&T::describe())
    }

    fn described_by(ty: &Type) -> Self {
        let number = |kind, size| Self::Number(Dtype { kind, size });
        match ty {
            Type::Bool => number(Kind::Bool, 1),
            Type::Number(Number::Signed(size)) => number(Kind::Signed, *size),
            Type::Number(Number::Unsigned(size)) => number(Kind::Unsigned, *size),
            Type::Number(Number::Float(size)) => number(Kind::Float, *size),
            Type::Complex(part) => number(Kind::Complex, 2 * part.bytes()),
            Type::Array(item, len) => Self::Array(Box::new(Self::described_by(item)), *len),
            Type::Tuple(items) => {
                let names = ["0", "1", "2", "3", "4", "5"];
                let fields = names.into_iter().zip(items.iter().cloned()).collect();
                Self::described_by(&Type::structure("tuple", fields))
            }
            Type::Record(record) => {
                let member = |field: &RecordField| Member {
                    name: field.name.trim_start_matches("r#").into(),
                    offset: field.offset,
                    structure: Self::described_by(&field.ty),
                };
                let members = record.fields.iter().map(member).collect();
                Self::record(record.name, members, record.layout.size)
            }
            Type::Ref(_) | Type::Span(..) => unreachable!("an element has no pointers"),
        }
    }

    /// A struct of this `name`. One that only wraps something, as `Vector` does, counts as that.
    fn record(name: &str, members: Vec<Member>, size: usize) -> Self {
        let wrapped = match &members[..] {
            [only] if only.name == "0" && only.structure.size() == size => &only.structure,
            _ => return Self::Record(members, size),
        };
        match (name, size) {
            ("f16", 2) => Self::Number(Dtype {
                kind: Kind::Float,
                size,
            }),
            ("bf16", 2) => Self::Number(Dtype {
                kind: Kind::BrainFloat,
                size,
            }),
            _ => wrapped.clone(),
        }
    }

    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Number(dtype) => dtype.size,
            Self::Array(item, len) => item.size() * len,
            Self::Record(_, size) => *size,
        }
    }

    pub(crate) fn fields(&self) -> Vec<Field> {
        match self {
            Self::Number(dtype) => vec![Field {
                path: Vec::new(),
                dtype: *dtype,
                offset: 0,
                inner: Vec::new(),
            }],
            Self::Array(item, len) => {
                let axis = InnerAxis {
                    extent: *len,
                    stride: item.size(),
                };
                let mut fields = item.fields();
                for field in &mut fields {
                    field.inner.insert(0, axis);
                }
                fields
            }
            Self::Record(members, _) => {
                let mut fields = Vec::new();
                for member in members {
                    for mut field in member.structure.fields() {
                        field.path.insert(0, member.name.clone());
                        field.offset += member.offset;
                        fields.push(field);
                    }
                }
                fields
            }
        }
    }
}

impl Field {
    /// Its name, in a view that is stored as `name`. The parts are joined by `separator`.
    pub(crate) fn name_in(&self, name: &str, separator: &str) -> String {
        let mut parts = Vec::from_iter(self.path.iter().map(String::as_str));
        if !name.is_empty() {
            parts.insert(0, name);
        }
        parts.join(separator)
    }

    /// The name that messages give the field, as Rust would write it: `position.x`.
    pub(crate) fn dotted_name(&self) -> String {
        self.path.join(".")
    }

    /// The extents of its numbers, in a view of these `extents`.
    pub(crate) fn shape_in(&self, extents: &[usize]) -> Vec<usize> {
        let inner = self.inner.iter().map(|axis| axis.extent);
        extents.iter().copied().chain(inner).collect()
    }

    /// The extents of a view in which its numbers have this `shape`, if there is one of rank `N`.
    pub(crate) fn extents_in<const N: usize>(&self, shape: &[usize]) -> Result<[usize; N]> {
        if let Some(extents) = shape.first_chunk()
            && self.shape_in(extents) == shape
        {
            return Ok(*extents);
        }
        let mut message = format!("it has the shape {shape:?}, but the view has rank {N}");
        if !self.inner.is_empty() {
            message += &format!(", and arrays of {:?} in its elements", self.shape_in(&[]));
        }
        Err(Error::new(ErrorKind::ShapeMismatch, message))
    }

    /// Its numbers in these `elements`, which have the structure that it came from.
    pub(crate) fn column(&self, elements: &Elements) -> Result<Column> {
        let rank = elements.extents().len() + self.inner.len();
        if rank > MAX_RANK {
            return Err(invalid(format!(
                "with the arrays in its elements, view `{}` has {rank} axes, but {MAX_RANK} is the \
                 most; reshape it",
                elements.label
            )));
        }
        let part_size = self.dtype.size / self.dtype.parts();
        let mut inner = self.inner.clone();
        inner.push(InnerAxis {
            extent: self.dtype.parts(),
            stride: part_size,
        });
        Ok(Column {
            dtype: self.dtype,
            inner_rank: self.inner.len(),
            parts: elements.field(
                self.offset,
                part_size,
                self.dtype.kind == Kind::Bool,
                &inner,
            ),
        })
    }
}

/// One field of all the elements of a view.
#[derive(Clone)]
pub(crate) struct Column {
    pub(crate) dtype: Dtype,
    /// How many of its axes, the last ones, lie within an element.
    pub(crate) inner_rank: usize,
    /// Strides count whole numbers, but a struct may put complex ones half a number apart. So this
    /// has one more axis, for the real and the imaginary part, whose extent is otherwise 1.
    parts: Elements,
}

impl Column {
    /// The numbers that `bytes` hold in row-major order. They can only be copied on, so they count as
    /// unsigned integers. The result does not borrow the bytes.
    pub(crate) fn over_bytes(bytes: &[u8], extents: &[usize]) -> Self {
        let size = bytes.len() / extents.iter().product::<usize>();
        Self {
            dtype: Dtype {
                kind: Kind::Unsigned,
                size,
            },
            inner_rank: 0,
            parts: Elements::over_bytes(bytes, size, &Self::with_parts(extents, 1)),
        }
    }

    /// The label of the view.
    pub(crate) fn label(&self) -> &str {
        &self.parts.label
    }

    pub(crate) fn is_on_host(&self) -> bool {
        self.parts.memory.location().is_on_host()
    }

    pub(crate) fn extents(&self) -> &[usize] {
        let (_, extents) = self.parts.extents().split_last().expect("it has parts");
        extents
    }

    pub(crate) fn bytes(&self) -> usize {
        self.parts.bytes()
    }

    /// `values`, which has one for each axis, and then `last` for the axis of the parts.
    fn with_parts(values: &[usize], last: usize) -> Vec<usize> {
        [values, &[last]].concat()
    }

    /// The box with these `extents` that starts at the index `first`.
    pub(crate) fn part(&self, first: &[usize], extents: &[usize]) -> Self {
        let first = Self::with_parts(first, 0);
        let extents = Self::with_parts(extents, self.dtype.parts());
        Self {
            parts: self.parts.part(&first, &extents),
            ..*self
        }
    }

    /// The same numbers, with the first `count` axes in the opposite order.
    pub(crate) fn reversed(&self, count: usize) -> Self {
        Self {
            parts: self.parts.reversed(count),
            ..*self
        }
    }

    /// Fails unless `bytes` are valid numbers of its type.
    pub(crate) fn validate(&self, bytes: &[u8]) -> Result<()> {
        self.parts.validate(bytes, 0)
    }

    /// Copies it to the box that starts at `data`, in a row-major array of `shape` on the host.
    ///
    /// # Safety
    /// The caller may read the view, and write the box.
    pub(crate) unsafe fn copy_to(&self, data: *mut u8, shape: &[usize]) -> Result<()> {
        let shape = Self::with_parts(shape, self.dtype.parts());
        // SAFETY: the caller's promise.
        unsafe { self.parts.copy(false, (data, &HostMemory), &shape, None) }.map(drop)
    }

    /// The opposite of [`copy_to`](Self::copy_to).
    ///
    /// # Safety
    /// The caller may write the view, and read the box, whose numbers are valid.
    pub(crate) unsafe fn copy_from(&self, data: *const u8, shape: &[usize]) -> Result<()> {
        let shape = Self::with_parts(shape, self.dtype.parts());
        // SAFETY: the caller's promise, and a load does not write the array.
        unsafe {
            self.parts
                .copy(true, (data.cast_mut(), &HostMemory), &shape, None)
        }
        .map(drop)
    }

    /// Appends its numbers to `bytes`, in row-major order.
    ///
    /// # Safety
    /// The caller may read the view.
    pub(crate) unsafe fn append_to(&self, bytes: &mut Vec<u8>) -> Result<()> {
        let start = bytes.len();
        bytes.resize(start + self.bytes(), 0);
        // SAFETY: the caller's promise, and the new bytes are as many as the column has.
        unsafe { self.copy_to(bytes[start..].as_mut_ptr(), self.extents()) }
    }
}
