//! The part of the walk that is about teams.
//!
//! It leaves each call of a team's method with the receiver [`TEAM`], and more arguments in front: for
//! `scratch` its number, and for a loop a tuple that borrows what it must not change, and whether it nests.

use crate::analyse::capture::{EnclosingLoop, FieldPath};
use crate::analyse::scope::Checkpoint;
use crate::analyse::walk::Walker;
use crate::analyse::{Capture, subscripts};
use crate::inspect::{identifiers, plain_name, strip_parens};
use crate::parse::index_parameter;
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprMethodCall, Ident, Local, Pat, parse_quote};

pub(crate) const TEAM: &str = "__kokkos_team";

/// A scratch array's extents, as the user wrote them.
pub(crate) type Scratch = Expr;

/// A team loop that the walk is inside.
pub(super) struct Loop {
    number: usize,
    indices: Vec<Ident>,
    pub(super) start: Checkpoint,
    nests: bool,
    /// A `&mut` to an element that outlives one call.
    loose_borrow: Option<TokenStream>,
}

#[derive(Default)]
pub(super) struct TeamState {
    pub(super) name: Option<Ident>,
    pub(super) loops: Vec<Loop>,
    pub(super) scratches: Vec<Scratch>,
    pub(super) nests: bool,
    count: usize,
}

impl TeamState {
    /// Whether `name` is the team or the index of an enclosing loop.
    pub(super) fn reserves(&self, name: &Ident) -> bool {
        self.name.as_ref() == Some(name)
            || self
                .loops
                .iter()
                .any(|around| around.indices.contains(name))
    }

    pub(super) fn around(&self, index: &Expr) -> Vec<EnclosingLoop> {
        let in_loop = |Loop {
                           number, indices, ..
                       }: &Loop| EnclosingLoop {
            number: *number,
            indices: indices.clone(),
            subscripts: subscripts(index, indices),
        };
        self.loops.iter().map(in_loop).collect()
    }

    pub(super) fn is_receiver_of(&self, call: &ExprMethodCall) -> bool {
        self.name.is_some() && plain_name(&call.receiver) == self.name.as_ref()
    }
}

const LOOSE_BORROW: &str = "where several threads act as one, `&mut` to an element lasts for one call; pass it directly, or assign to the element";

fn mark_receiver(call: &mut ExprMethodCall) {
    let team = Ident::new(TEAM, Span::mixed_site());
    call.receiver = parse_quote!(#team);
}

fn ungroup(expr: &mut Expr) -> &mut Expr {
    *expr = strip_parens(expr).clone();
    expr
}

impl Walker<'_> {
    /// Notes a `&mut` that is no argument of a call.
    pub(super) fn loose_borrow(&mut self, place: &Expr) {
        let (mut root, mut is_element) = (strip_parens(place), false);
        while let Expr::Field(syn::ExprField { base, .. })
        | Expr::Index(syn::ExprIndex { expr: base, .. }) = root
        {
            (is_element, root) = (
                is_element || matches!(root, Expr::Index(_)),
                strip_parens(base),
            );
        }
        let is_view = plain_name(root)
            .is_some_and(|name| !self.scopes.is_local(name) || self.scopes.scratch(name).is_some());
        match self.teams.loops.last_mut() {
            _ if self.teams.name.is_none() || !is_element || !is_view => {}
            Some(around) => around.loose_borrow = Some(place.to_token_stream()),
            None => self.fail(place, LOOSE_BORROW.into()),
        }
    }

    /// Handles `local` if it is `let name = team.scratch(extents, init)`.
    pub(super) fn declares_scratch(&mut self, local: &mut Local) -> bool {
        let (Pat::Ident(binding), Some(init)) = (&local.pat, &mut local.init) else {
            return false;
        };
        let (name, Expr::MethodCall(call)) = (binding.ident.clone(), ungroup(&mut init.expr))
        else {
            return false;
        };
        if !self.teams.is_receiver_of(call)
            || call.method != "scratch"
            || call.args.len() != 2
            || !self.teams.loops.is_empty()
            || self.closures > 0
        {
            return false;
        }
        let (number, start) = (self.teams.scratches.len(), self.scopes.mark());
        self.teams.scratches.push(call.args[0].clone());
        let (sites, names) = (
            self.captures.site_count(),
            identifiers(call.args[0].to_token_stream()),
        );
        self.visit_expr_mut(&mut call.args[0]);
        if self.captures.site_count() > sites {
            let extents = self.teams.scratches[number].clone();
            self.fail(
                extents,
                "the extents of scratch are fixed before the launch; read this element into a variable first"
                    .into(),
            );
        }
        let scratch = names
            .into_iter()
            .find(|name| self.scopes.scratch(name).is_some());
        if let Some(local) = self
            .scopes
            .outer_locals_used_since(start)
            .first()
            .or(scratch.as_ref())
        {
            self.fail(local, format!("the extents of scratch are fixed before the launch, so they cannot depend on `{local}`; use captures"));
        }
        self.visit_expr_mut(&mut call.args[1]);
        call.args.insert(0, parse_quote!(#number));
        mark_receiver(call);
        self.visit_pat_mut(&mut local.pat);
        let entry = self.captures.add(
            FieldPath {
                root: name.clone(),
                fields: Vec::new(),
            },
            true,
        );
        self.scopes.bound_scratch(entry);
        if let Pat::Ident(binding) = &mut local.pat {
            binding.ident = self.captures.numbered(entry).binding(name.span());
        }
        true
    }

    pub(super) fn team_call(&mut self, call: &mut ExprMethodCall) {
        let method = call.method.to_string();
        let (closures, usage): (&[usize], _) = match &*method {
            "for_each" => (&[1], "team.for_each(0..n, |c| …)"),
            "reduce" => (&[2], "team.reduce(0..n, Sum, |c| value)"),
            "scan" => (
                &[2, 4],
                "team.scan(0..n, Sum, |c| value, Scan::Exclusive, |c, prefix| …)",
            ),
            "scratch" => (&[], "let mut s = team.scratch([n], 0.0);"),
            _ => {
                return self.fail(
                    &call.method,
                    "a team has `for_each`, `reduce`, `scan` and `scratch`".into(),
                );
            }
        };
        call.args
            .iter_mut()
            .for_each(|argument| _ = ungroup(argument));
        let axes = call
            .args
            .first_mut()
            .and_then(normalise_ranges)
            .filter(|&axes| axes == 1 || axes == 2 && method != "scan");
        let takes = |position: usize, count: usize| matches!(call.args.get(position), Some(Expr::Closure(closure)) if closure.inputs.len() == count);
        let fits = |&axes: &usize| {
            closures.last().map(|last| last + 1) == Some(call.args.len())
                && closures
                    .iter()
                    .zip([axes, 2])
                    .all(|(&at, count)| takes(at, count))
        };
        let Some(axes) = axes.filter(fits) else {
            let end = if closures.is_empty() {
                "outside any team loop or closure"
            } else {
                "with the range and the closure in place"
            };
            return self.fail(&call.method, format!("write this as `{usage}`, {end}"));
        };
        if self.teams.loops.len() > 1 || self.closures > 0 {
            return self.fail(
                &call.method,
                "team loops nest only once, and not inside a scan or another closure; use `for` here".into(),
            );
        }
        self.cost = None;
        self.teams
            .loops
            .iter_mut()
            .for_each(|around| around.nests = true);
        self.teams.nests |= !self.teams.loops.is_empty();
        let others = call
            .args
            .iter_mut()
            .enumerate()
            .filter(|(position, _)| !closures.contains(position));
        others.for_each(|(_, argument)| self.visit_expr_mut(argument));

        self.teams.count += 1;
        let (number, start, mut nests) = (self.teams.count, self.scopes.mark(), false);
        self.closures += usize::from(method == "scan");
        closures.iter().for_each(|&position| {
            nests |= self.team_closure(&mut call.args[position], axes, number)
        });
        self.closures -= usize::from(method == "scan");
        let only_read = |view: &&Capture| {
            let mut inside = view
                .sites
                .iter()
                .filter(|site| site.loops.iter().any(|around| around.number == number))
                .peekable();
            inside.peek().is_some() && inside.all(|site| !site.writes)
        };
        let views = self
            .captures
            .with_scratch()
            .filter(only_read)
            .map(|view| view.binding(call.method.span()));
        let frozen = self
            .scopes
            .outer_locals_used_since(start)
            .into_iter()
            .chain(views);
        call.args.insert(0, parse_quote!(#nests));
        call.args.insert(0, parse_quote!((#(&#frozen,)*)));
        mark_receiver(call);
    }

    /// Walks one closure of loop `number`, and tells whether it has a loop inside.
    fn team_closure(&mut self, closure: &mut Expr, axes: usize, number: usize) -> bool {
        let Expr::Closure(closure) = closure else {
            unreachable!("the caller matched a closure")
        };
        if let Some(keyword) = closure.capture {
            self.fail(
                keyword,
                "a team loop's closure borrows; remove `move`".into(),
            );
        }
        let indices = closure
            .inputs
            .iter()
            .take(axes)
            .enumerate()
            .map(|(position, pattern)| Ok(index_parameter(position, pattern)?.0));
        let indices = indices
            .collect::<syn::Result<_>>()
            .map_err(|error| self.error.get_or_insert(error))
            .unwrap_or_default();
        let mut finished = None;
        self.branch(|this| {
            let start = this.scopes.mark();
            closure
                .inputs
                .iter_mut()
                .for_each(|parameter| this.visit_pat_mut(parameter));
            this.teams.loops.push(Loop {
                number,
                indices,
                start,
                nests: false,
                loose_borrow: None,
            });
            this.visit_expr_mut(&mut closure.body);
            finished = this.teams.loops.pop();
        });
        let Loop {
            nests,
            loose_borrow,
            ..
        } = finished.expect("it was pushed above");
        if let Some(place) = loose_borrow.filter(|_| nests) {
            self.fail(place, LOOSE_BORROW.into());
        }
        nests
    }
}

/// Makes `ranges` an array of half-open ranges, and counts them.
fn normalise_ranges(ranges: &mut Expr) -> Option<usize> {
    if matches!(ranges, Expr::Range(_)) {
        *ranges = parse_quote!([#ranges]);
    }
    let Expr::Array(array) = ranges else {
        return None;
    };
    let is_half_open = |range: &mut Expr| {
        matches!(
            ungroup(range),
            Expr::Range(syn::ExprRange {
                start: Some(_),
                end: Some(_),
                limits: syn::RangeLimits::HalfOpen(_),
                ..
            })
        )
    };
    array
        .elems
        .iter_mut()
        .all(is_half_open)
        .then_some(array.elems.len())
}
