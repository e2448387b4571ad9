//! The records that the compiler knows by name. No name here is one that a user's type can have.

use crate::{Number, Record, Type};

const SLICE: &str = "std.Slice";
const VALUELESS: &str = "std.Valueless";
const WRITTEN: &str = "kokkos.Written";
const ROWS: &str = "kokkos.Rows";
const FIXED_SUM: &str = "kokkos.FixedSum";
const RANGE: &str = "std.Range";
const INCLUSIVE_RANGE: &str = "std.RangeInclusive";

impl Type {
    fn record_named(&self, name: &str) -> Option<&Record> {
        match self {
            Self::Record(record) if record.name == name => Some(record),
            _ => None,
        }
    }

    /// A reference to a slice: that to its first item, and its length.
    pub fn slice(item: Self) -> Self {
        let data = Self::Ref(Box::new(item));
        Self::structure(SLICE, vec![("data", data), ("len", Self::USIZE)])
    }

    /// The type of its items, if it is a [`slice`](Self::slice).
    pub fn slice_item(&self) -> Option<&Self> {
        match &self.record_named(SLICE)?.fields[0].ty {
            Self::Ref(item) => Some(item),
            _ => None,
        }
    }

    /// A range with the bounds that are given, which is one of std's six. Only a range with both
    /// bounds that includes its end has a third field, which says whether it is used up.
    pub fn range(start: Option<Self>, end: Option<Self>, is_inclusive: bool) -> Self {
        let can_be_exhausted = start.is_some() && is_inclusive;
        let mut fields = Vec::new();
        fields.extend(start.map(|ty| ("start", ty)));
        fields.extend(end.map(|ty| ("end", ty)));
        if can_be_exhausted {
            fields.push(("exhausted", Self::Bool));
        }
        Self::structure(if is_inclusive { INCLUSIVE_RANGE } else { RANGE }, fields)
    }

    /// Whether it is a [`range`](Self::range).
    pub fn is_range(&self) -> bool {
        self.record_named(RANGE).is_some() || self.is_inclusive_range()
    }

    pub(crate) fn is_inclusive_range(&self) -> bool {
        self.record_named(INCLUSIVE_RANGE).is_some()
    }

    /// What stands for the type of a closure or an iterator. No program has a value of it.
    pub fn valueless() -> Self {
        Self::structure(VALUELESS, Vec::new())
    }

    pub(crate) fn is_valueless(&self) -> bool {
        self.record_named(VALUELESS).is_some()
    }

    /// Rows of different lengths: a contiguous view of their items, and one of the positions where
    /// they start, which never decrease and end with one that is within the first view.
    pub fn rows(item: Self) -> Self {
        let values = Self::Span(Box::new(item), 1);
        let starts = Self::Span(Box::new(Self::USIZE), 1);
        Self::structure(ROWS, vec![("values", values), ("starts", starts)])
    }

    pub(crate) fn is_rows(&self) -> bool {
        self.record_named(ROWS).is_some()
    }

    /// An element of a `ScatterSum`. An atomic addition carries from `main` into `carries`, and a view
    /// of them ends with their scale.
    pub fn fixed_sum() -> Self {
        let fields =
            ["fine", "main", "carries"].map(|name| (name, Self::Number(Number::Unsigned(8))));
        Self::structure(FIXED_SUM, fields.into())
    }

    /// Whether it is a [`fixed_sum`](Self::fixed_sum).
    pub fn is_fixed_sum(&self) -> bool {
        self.record_named(FIXED_SUM).is_some()
    }

    /// A part of a capture that is `inner` in all but this: a kernel may write views in it.
    pub fn written(inner: Self) -> Self {
        Self::structure(WRITTEN, vec![("inner", inner)])
    }

    pub(crate) fn is_written(&self) -> bool {
        self.record_named(WRITTEN).is_some()
    }

    /// Whether it is [`written`](Self::written), or has such a part.
    pub(crate) fn holds_written(&self) -> bool {
        match self {
            Self::Tuple(items) => items.iter().any(Self::holds_written),
            Self::Array(item, _) => item.holds_written(),
            Self::Record(record) => {
                self.is_written() || record.fields.iter().any(|field| field.ty.holds_written())
            }
            _ => false,
        }
    }
}
