//! The outer variables that a kernel names, and how it uses them.

use super::Subscript;
use crate::inspect::{is_capitalised, strip_parens};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident};
use syn::{Expr, Ident, Member};

/// A variable and the fields taken from it: `self.mesh.x`.
pub(crate) struct FieldPath {
    pub(crate) root: Ident,
    pub(crate) fields: Vec<Member>,
}

impl FieldPath {
    pub(super) fn of(expr: &Expr) -> Option<Self> {
        match strip_parens(expr) {
            Expr::Field(field) => Self::of(&field.base).map(|mut path| {
                path.fields.push(field.member.clone());
                path
            }),
            other => crate::inspect::plain_name(other).map(|root| Self {
                root: root.clone(),
                fields: Vec::new(),
            }),
        }
    }

    /// Whether this could be a `const` or a `static`.
    pub(crate) fn looks_constant(&self) -> bool {
        self.fields.is_empty() && is_capitalised(&self.root)
    }

    fn text(&self) -> String {
        self.fields
            .iter()
            .fold(self.root.to_string(), |text, field| {
                format!("{text}.{}", field.to_token_stream())
            })
    }
}

/// Mirrors the runtime's type of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Write {
    Never,
    Sometimes,
    Always,
    Blind,
    Shared,
    Adds,
}

/// One place that indexes a capture.
pub(crate) struct Site {
    pub(crate) subscripts: Vec<Subscript>,
    pub(super) source: TokenStream,
    pub(super) writes: bool,
    /// Whether it is the whole target of an `=`.
    pub(super) overwrites: bool,
    /// Whether every index that reaches the kernel's end has passed it.
    pub(super) is_unconditional: bool,
    /// The team loops around it, outermost first.
    pub(super) loops: Vec<EnclosingLoop>,
}

/// How a site follows one team loop.
pub(super) struct EnclosingLoop {
    pub(super) number: usize,
    pub(super) indices: Vec<Ident>,
    /// The site's subscripts, in terms of those indices.
    pub(super) subscripts: Vec<Subscript>,
}

pub(crate) struct Capture {
    pub(crate) path: FieldPath,
    /// The path as the user wrote it.
    pub(crate) name: String,
    /// The path's variable, at each use.
    pub(crate) roots: Vec<Ident>,
    pub(crate) sites: Vec<Site>,
    /// The first use that neither indexes it nor asks its extents.
    pub(crate) escape: Option<TokenStream>,
    /// The first store or atomic, and whether all of them are additions whose old values are unused.
    pub(super) shared: Option<TokenStream>,
    pub(super) only_adds: bool,
    /// A team's scratch array is no capture, but obeys the same rules.
    pub(crate) is_scratch: bool,
    pub(crate) number: usize,
    /// Whether a use of it has the constant marker.
    pub(crate) may_fold: bool,
    /// Whether the body checks that no macro hides it.
    pub(crate) needs_stand_in: bool,
}

impl Capture {
    /// The name that stands for it in the body.
    pub(crate) fn binding(&self, span: Span) -> Ident {
        let kind = if self.is_scratch {
            "scratch"
        } else {
            "capture"
        };
        format_ident!(
            "__kokkos_{kind}_{}",
            self.number,
            span = self.path.root.span().located_at(span)
        )
    }

    /// As `binding`, where the name may be a constant for the CPU to fold.
    pub(super) fn constant_marker(&self, span: Span) -> Ident {
        format_ident!(
            "__kokkos_constant_{}",
            self.number,
            span = self.path.root.span().located_at(span)
        )
    }

    /// The name of what carries its variable's type into that check.
    pub(crate) fn stand_in(&self) -> Ident {
        format_ident!(
            "__kokkos_stand_in_{}",
            self.number,
            span = Span::mixed_site()
        )
    }

    pub(crate) fn write(&self) -> Write {
        if self.shared.is_some() {
            return if self.only_adds {
                Write::Adds
            } else {
                Write::Shared
            };
        }
        let always = self
            .sites
            .iter()
            .any(|site| site.writes && site.is_unconditional);
        match (self.sites.iter().any(|site| site.writes), always) {
            (false, _) => Write::Never,
            (true, false) => Write::Sometimes,
            (true, true) if self.sites.iter().all(|site| site.overwrites) => Write::Blind,
            (true, true) => Write::Always,
        }
    }
}

#[derive(Default)]
pub(crate) struct CaptureTable(Vec<Capture>);

impl CaptureTable {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Capture> {
        self.0.iter().filter(|capture| !capture.is_scratch)
    }

    pub(super) fn with_scratch(&self) -> impl Iterator<Item = &Capture> {
        self.0.iter()
    }

    pub(super) fn site_count(&self) -> usize {
        self.0.iter().map(|capture| capture.sites.len()).sum()
    }

    pub(super) fn numbered(&mut self, number: usize) -> &mut Capture {
        &mut self.0[number]
    }

    pub(super) fn all_mut(&mut self) -> &mut [Capture] {
        &mut self.0
    }

    /// Adds an entry, and gives its number.
    pub(super) fn add(&mut self, path: FieldPath, is_scratch: bool) -> usize {
        let (name, number, (roots, sites, escape, shared)) =
            (path.text(), self.0.len(), Default::default());
        self.0.push(Capture {
            path,
            name,
            roots,
            sites,
            escape,
            shared,
            only_adds: true,
            is_scratch,
            number,
            may_fold: false,
            needs_stand_in: false,
        });
        number
    }

    /// Notes a use of `path`, and gives its number.
    pub(super) fn entry(&mut self, path: FieldPath) -> usize {
        let (name, root) = (path.text(), path.root.clone());
        let known = self
            .0
            .iter()
            .position(|known| known.name == name && !known.is_scratch);
        let number = known.unwrap_or_else(|| self.add(path, false));
        self.0[number].roots.push(root);
        number
    }

    /// Notes that no write is certain to be reached.
    pub(super) fn make_all_conditional(&mut self) {
        self.0
            .iter_mut()
            .flat_map(|capture| &mut capture.sites)
            .for_each(|site| site.is_unconditional = false);
    }

    /// The capture that a generated name stands for, and whether that name is its constant marker.
    pub(crate) fn lookup(&self, name: &Ident) -> Option<(&Capture, bool)> {
        let text = name.to_string();
        let (kind, number) = text.strip_prefix("__kokkos_")?.split_once('_')?;
        let capture = self.0.get(number.parse::<usize>().ok()?)?;
        matches!(kind, "capture" | "constant").then_some((capture, kind == "constant"))
    }
}
