//! The places where a kernel fails or prints.
//!
//! A device never makes text. It records the number of a site and a few values, and the host words
//! them as Rust would.

use crate::syntax::Line;

/// The most bytes of arguments that a failure records. A `panic!` with more gives its bare template.
pub const MAX_PANIC_BYTES: usize = 120;

/// One place where a kernel can fail or print. No two checks share one.
#[derive(Clone, Debug)]
pub struct Site {
    /// The file of its source.
    pub file: &'static str,
    /// Its line there.
    pub line: Line,
    /// What it says.
    pub report: Report,
    /// Whether it checks a subscript that the macro has predicted to be provable.
    pub is_predicted: bool,
    /// Whether its source is the kernel's own, and not that of a marked function.
    pub is_in_kernel: bool,
}

/// What a site says, and so which values it records. Each is a 64-bit word, but for a [`Format`].
#[derive(Clone, Debug)]
pub enum Report {
    /// It records nothing.
    Message(&'static str),
    /// It records the index.
    ArrayBounds {
        /// The array's length.
        len: usize,
    },
    /// It records the subscript, the extent, and the view's number among those of the launch.
    ViewBounds {
        /// The axis of the subscript.
        axis: usize,
        /// Whether the user's subscript was signed, and so may have been negative.
        is_signed: bool,
    },
    /// It records the index of a slice, that plus one, and the length.
    SliceItem,
    /// It records the start and the end of a range, and the length of a slice.
    SliceRange,
    /// It records the same with a view's extent, and then the view's number.
    ViewRange {
        /// The axis of the range.
        axis: usize,
    },
    /// It records the start and the end of a team loop's range.
    Range {
        /// Whether they are signed.
        is_signed: bool,
    },
    /// It records a term that a `ScatterSum` does not take, the largest that it does, and the view's
    /// number. The first two are `f64`s.
    Term {
        /// Whether they were `f32`s.
        is_single: bool,
    },
    /// It records the arguments of a `panic!`.
    Panic(Format),
    /// It records the arguments of a `print!`.
    Print {
        /// Makes the text.
        format: Format,
        /// Whether it was an `eprint!`.
        to_stderr: bool,
    },
}

/// How the host turns recorded arguments into text.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The size of the arguments.
    pub bytes: usize,
    /// What comes before them.
    pub prefix: &'static str,
    /// Formats them.
    pub text: fn(&[u8]) -> String,
}

impl Report {
    /// How many words a failure at such a site records.
    pub fn recorded_words(&self) -> usize {
        match self {
            Self::Message(_) | Self::Print { .. } => 0,
            Self::ArrayBounds { .. } => 1,
            Self::Range { .. } => 2,
            Self::ViewBounds { .. } | Self::SliceItem | Self::SliceRange | Self::Term { .. } => 3,
            Self::ViewRange { .. } => 4,
            Self::Panic(format) => format.bytes.div_ceil(size_of::<u64>()),
        }
    }
}
