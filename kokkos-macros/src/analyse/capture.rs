//! The outer variables that a kernel names, and how it uses them.

use super::Subscript;
use crate::emit::generated_name;
use crate::inspect::{is_capitalised, plain_name, strip_parens};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident};
use syn::{Expr, Ident, Member};

/// A variable and the fields that are taken from it, such as `self.mesh.x`. A kernel captures each
/// such path by itself, so it can write one field of a struct while it reads another.
pub(crate) struct FieldPath {
    pub(crate) root: Ident,
    pub(crate) fields: Vec<Member>,
}

impl FieldPath {
    /// The path that is only the variable `root`.
    pub(super) fn variable(root: &Ident) -> Self {
        Self {
            root: root.clone(),
            fields: Vec::new(),
        }
    }

    /// The path that `expr` is, if it is one.
    pub(super) fn of(expr: &Expr) -> Option<Self> {
        let Expr::Field(field) = strip_parens(expr) else {
            return plain_name(expr).map(Self::variable);
        };
        let mut path = Self::of(&field.base)?;
        path.fields.push(field.member.clone());
        Some(path)
    }

    /// Whether this could be a `const` or a `static`, going by Rust's naming conventions.
    pub(crate) fn looks_constant(&self) -> bool {
        self.fields.is_empty() && is_capitalised(&self.root)
    }

    /// Whether it is a field of `other`, at any depth.
    pub(super) fn is_within(&self, other: &Self) -> bool {
        self.text().starts_with(&(other.text() + "."))
    }

    fn text(&self) -> String {
        let mut text = self.root.to_string();
        for field in &self.fields {
            text += &format!(".{}", field.to_token_stream());
        }
        text
    }
}

/// How a kernel writes a capture. The variants have the names of those of the runtime's `Write`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Write {
    Never,
    /// An index may write its element, as in `if c { y[i] = 0.0 }`.
    Sometimes,
    /// Every index writes its element, as in `y[i] += 1.0`.
    Always,
    /// Every index assigns its whole element, and none reads it, as in `y[i] = 0.0`.
    Blind,
    /// It takes stores or atomics, at any element.
    Shared,
    /// It takes only atomic additions whose results are unused, as in `y.atomic_add(k, 1);`.
    Adds,
}

/// One expression that indexes a capture, such as `x[i + 1]`.
pub(crate) struct Site {
    /// The subscript on each axis, in terms of the kernel's indices.
    pub(crate) subscripts: Vec<Subscript>,
    /// The expression as the user wrote it, for an error to point at.
    pub(super) source: TokenStream,
    pub(super) writes: bool,
    /// Whether it is the whole target of an `=`.
    pub(super) overwrites: bool,
    /// Whether every index that reaches the kernel's end has passed it.
    pub(super) is_unconditional: bool,
    /// Whether only brackets after its own have one of the kernel's indices, as in `levels[l].u[i]`.
    pub(super) has_index_later: bool,
    /// Whether a subscript has a multiple of an index, as in `fine[2 * i + 1]`.
    pub(super) is_scaled: bool,
    /// The team loops around it, outermost first.
    pub(super) loops: Vec<EnclosingLoop>,
}

impl Site {
    /// How it follows the team loop `number`, if it is inside that loop.
    pub(super) fn in_loop(&self, number: usize) -> Option<&EnclosingLoop> {
        self.loops.iter().find(|around| around.number == number)
    }
}

/// A team loop around a site.
pub(super) struct EnclosingLoop {
    /// The number that tells this loop from the kernel's others.
    pub(super) number: usize,
    pub(super) indices: Vec<Ident>,
    /// The site's subscripts, in terms of the loop's indices.
    pub(super) subscripts: Vec<Subscript>,
    /// The same, followed by those in the next brackets. `rows[r][c]` has two.
    pub(super) in_rows: Vec<Subscript>,
}

pub(crate) struct Capture {
    /// Its position in the [`CaptureTable`].
    pub(crate) number: usize,
    pub(crate) path: FieldPath,
    /// The path as the user wrote it.
    pub(crate) name: String,
    /// The path's variable at each use, with the span and the hygiene of that use.
    pub(crate) roots: Vec<Ident>,
    pub(crate) sites: Vec<Site>,
    /// The first use that neither indexes it nor asks its extents, such as `f(&x)`. Any element may
    /// be reached through such a use.
    pub(crate) escape: Option<TokenStream>,
    /// The first use that is a store or an atomic.
    pub(super) shared_write: Option<TokenStream>,
    /// Whether all its stores and atomics are additions whose results are unused.
    pub(super) only_adds: bool,
    /// Whether it is written if it is of mutable rows, and else only read.
    pub(crate) is_changed_if_rows: bool,
    /// Whether it obeys the write rule only if it is of rows.
    pub(crate) must_be_rows: bool,
    /// A team's scratch array is not captured, but has an entry because it obeys the same rules.
    pub(crate) is_scratch: bool,
    /// Whether any use of it has become its [constant marker](Self::constant_marker).
    pub(crate) may_fold: bool,
    /// Whether the body checks that no macro hides it, which takes a [stand-in](Self::stand_in).
    pub(crate) needs_stand_in: bool,
}

impl Capture {
    /// The name that stands for it in the body, where the user's own name was.
    pub(crate) fn binding(&self) -> Ident {
        self.binding_at(self.path.root.span())
    }

    /// The same name, but errors and panics that involve it are reported `at` another place.
    pub(crate) fn binding_at(&self, at: Span) -> Ident {
        if self.is_scratch {
            self.numbered_name("scratch", at)
        } else {
            self.numbered_name("capture", at)
        }
    }

    /// The name that stands for it where its value is read and it looks like a constant. If it is
    /// one, the CPU's code reads it directly there, so that the optimiser can fold it.
    pub(super) fn constant_marker(&self, at: Span) -> Ident {
        self.numbered_name("constant", at)
    }

    /// Whether `name`, which stands for this capture, is its constant marker.
    pub(crate) fn is_constant_marker(&self, name: &Ident) -> bool {
        *name == self.constant_marker(name.span())
    }

    /// The variable that carries the type of its root into the check that no macro hides it.
    pub(crate) fn stand_in(&self) -> Ident {
        generated_name(&format!("stand_in_{}", self.number))
    }

    fn numbered_name(&self, kind: &str, at: Span) -> Ident {
        // Every mention takes the hygiene of the first use, so that they are all one variable.
        let span = self.path.root.span().located_at(at);
        format_ident!("__kokkos_{kind}_{}", self.number, span = span)
    }

    /// Sums up its uses.
    pub(crate) fn write(&self) -> Write {
        if self.shared_write.is_some() {
            return if self.only_adds {
                Write::Adds
            } else {
                Write::Shared
            };
        }
        let is_certain_write = |site: &Site| site.writes && site.is_unconditional;
        if !self.sites.iter().any(|site| site.writes) {
            Write::Never
        } else if !self.sites.iter().any(is_certain_write) {
            Write::Sometimes
        } else if self.sites.iter().all(|site| site.overwrites) {
            Write::Blind
        } else {
            Write::Always
        }
    }
}

/// The captures and the scratch arrays of one body, in the order of their first uses.
#[derive(Default)]
pub(crate) struct CaptureTable {
    entries: Vec<Capture>,
}

impl CaptureTable {
    /// Whether a capture that seems to be only read is written, if it turns out to be of rows.
    pub(crate) fn may_change_rows(&self) -> bool {
        self.iter().any(|capture| capture.is_changed_if_rows)
    }

    /// The real captures, without the scratch arrays.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Capture> {
        self.entries.iter().filter(|capture| !capture.is_scratch)
    }

    pub(super) fn with_scratch(&self) -> &[Capture] {
        &self.entries
    }

    pub(super) fn with_scratch_mut(&mut self) -> &mut [Capture] {
        &mut self.entries
    }

    pub(super) fn get_mut(&mut self, number: usize) -> &mut Capture {
        &mut self.entries[number]
    }

    pub(super) fn site_count(&self) -> usize {
        self.entries.iter().map(|capture| capture.sites.len()).sum()
    }

    /// Adds an entry for the scratch array `name`, and returns its number.
    pub(super) fn add_scratch(&mut self, name: &Ident) -> usize {
        let number = self.add(FieldPath::variable(name));
        self.entries[number].is_scratch = true;
        number
    }

    /// Notes a use of `path`, and returns the number of its entry, which may be new.
    pub(super) fn note_use(&mut self, path: FieldPath) -> usize {
        let name = path.text();
        let root = path.root.clone();
        let known = self.iter().find(|capture| capture.name == name);
        let number = match known {
            Some(capture) => capture.number,
            None => self.add(path),
        };
        self.entries[number].roots.push(root);
        number
    }

    fn add(&mut self, path: FieldPath) -> usize {
        let number = self.entries.len();
        self.entries.push(Capture {
            number,
            name: path.text(),
            path,
            roots: Vec::new(),
            sites: Vec::new(),
            escape: None,
            shared_write: None,
            only_adds: true,
            is_changed_if_rows: false,
            must_be_rows: false,
            is_scratch: false,
            may_fold: false,
            needs_stand_in: false,
        });
        number
    }

    /// Notes that no site is certain to be reached.
    pub(super) fn make_all_conditional(&mut self) {
        for capture in &mut self.entries {
            for site in &mut capture.sites {
                site.is_unconditional = false;
            }
        }
    }

    /// The capture that `name` stands for in an analysed body. The binding of a scratch array is an
    /// ordinary local there, and is not found.
    pub(crate) fn lookup(&self, name: &Ident) -> Option<&Capture> {
        let text = name.to_string();
        let (kind, number) = text.strip_prefix("__kokkos_")?.split_once('_')?;
        if kind != "capture" && kind != "constant" {
            return None;
        }
        self.entries.get(number.parse::<usize>().ok()?)
    }

    /// The capture that `expr` stands for, if it is only the name of one.
    pub(crate) fn named_by(&self, expr: &Expr) -> Option<&Capture> {
        self.lookup(plain_name(expr)?)
    }
}
