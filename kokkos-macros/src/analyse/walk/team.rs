//! The part of the walk that handles a team's loops: `for_each`, `reduce` and `scan`.
//!
//! The indices of such a loop run at once, so the walk must see its range and its closures:
//!
//! ```text
//! team.for_each(0..n, |c| y[[r, c]] = a * x[c]);    Accepted.
//! team.for_each(0..n, f);                           Refused: the closure is not in place.
//! team.for_each(0..n, |c| total += x[c]);           Refused: all indices would change `total`.
//! ```
//!
//! It leaves each loop with the receiver [`TEAM`], an array of ranges, and two more arguments. If
//! `a` is a local, the first loop above becomes:
//!
//! ```text
//! TEAM.for_each((&r, &a, &x), false, [0..n], |c| y[[r, c]] = a * x[c]);
//! ```
//!
//! The tuple borrows all that the loop uses but must not change, so that rustc refuses any change
//! that the macro cannot see, such as one through a method. The flag says whether the loop has
//! another inside it.

use super::Walker;
use crate::analyse::capture::EnclosingLoop;
use crate::analyse::scope::Checkpoint;
use crate::analyse::{Capture, subscripts};
use crate::inspect::{plain_name, strip_parens};
use crate::parse::index_parameter;
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprClosure, ExprMethodCall, Ident, RangeLimits, parse_quote};

/// The name that replaces the team as the receiver of its methods.
pub(crate) const TEAM: &str = "__kokkos_team";

const LASTING_BORROW: &str = "where several threads act as one, `&mut` to an element lasts for one \
                              call; pass it directly, or assign to the element";

const MUTABLE_SUBVIEW: &str = "around team loops, a subview cannot be borrowed mutably, since all the \
                               team's threads run this code; move this into an innermost team loop";

/// What the walk knows about a kernel's team.
#[derive(Default)]
pub(super) struct TeamState {
    /// The name of the team's parameter. It is `None` unless this is a team kernel.
    pub(super) name: Option<Ident>,
    /// The extents of each scratch array so far.
    pub(super) scratch_extents: Vec<Expr>,
    /// Whether any loop so far has another inside it.
    pub(super) nests: bool,
    /// The loops that the walk is inside, outermost first.
    open_loops: Vec<OpenLoop>,
    /// How many loops there have been so far.
    loop_count: usize,
}

/// A team loop that the walk is inside.
struct OpenLoop {
    number: usize,
    indices: Vec<Ident>,
    /// The point at which its closure began.
    start: Checkpoint,
    /// Whether it has another loop inside it.
    nests: bool,
    /// A borrow that only an innermost loop may have, and the message that refuses it.
    lasting_borrow: Option<(TokenStream, &'static str)>,
}

impl TeamState {
    pub(super) fn is_inside_loop(&self) -> bool {
        !self.open_loops.is_empty()
    }

    pub(super) fn is_receiver_of(&self, call: &ExprMethodCall) -> bool {
        self.name.is_some() && plain_name(&call.receiver) == self.name.as_ref()
    }

    /// Whether `name` is the team or an index of an enclosing loop, which must not be shadowed.
    pub(super) fn reserves(&self, name: &Ident) -> bool {
        let is_index_of = |open: &OpenLoop| open.indices.contains(name);
        self.name.as_ref() == Some(name) || self.open_loops.iter().any(is_index_of)
    }

    /// How a site with this `index` follows each of the loops that the walk is inside. `next` is
    /// what the brackets after its own hold, if there are any.
    pub(super) fn enclosing_loops(&self, index: &Expr, next: Option<&Expr>) -> Vec<EnclosingLoop> {
        let mut loops = Vec::new();
        for open in &self.open_loops {
            let mut in_rows = subscripts(index, &open.indices);
            if let Some(next) = next {
                in_rows.extend(subscripts(next, &open.indices));
            }
            loops.push(EnclosingLoop {
                number: open.number,
                indices: open.indices.clone(),
                subscripts: subscripts(index, &open.indices),
                in_rows,
            });
        }
        loops
    }
}

/// The form that a call of one of the team's loops must have.
struct LoopForm {
    /// The positions of the closures among its arguments, the last of which is always a closure.
    closure_positions: &'static [usize],
    max_axes: usize,
    /// An example for the error message.
    usage: &'static str,
}

impl LoopForm {
    fn of(method: &Ident) -> Option<Self> {
        match method.to_string().as_str() {
            "for_each" => Some(Self {
                closure_positions: &[1],
                max_axes: 2,
                usage: "team.for_each(0..n, |c| …)",
            }),
            "reduce" => Some(Self {
                closure_positions: &[2],
                max_axes: 2,
                usage: "team.reduce(0..n, Sum, |c| value)",
            }),
            "scan" => Some(Self {
                closure_positions: &[2, 4],
                max_axes: 1,
                usage: "team.scan(0..n, Sum, |c| value, Scan::Exclusive, |c, prefix| …)",
            }),
            _ => None,
        }
    }

    /// If `call` has this form, this normalises its arguments and returns its number of axes.
    fn accept(&self, call: &mut ExprMethodCall) -> Option<usize> {
        if call.args.len() != self.closure_positions.last()? + 1 {
            return None;
        }
        for argument in &mut call.args {
            remove_parens(argument);
        }
        let axes = normalise_ranges(&mut call.args[0])?;
        if axes == 0 || axes > self.max_axes {
            return None;
        }
        // The first closure takes an index for each axis. A scan has a second one, which takes the
        // index and the prefix.
        for (&position, parameter_count) in self.closure_positions.iter().zip([axes, 2]) {
            let Expr::Closure(closure) = &call.args[position] else {
                return None;
            };
            if closure.inputs.len() != parameter_count {
                return None;
            }
        }
        Some(axes)
    }
}

impl Walker<'_> {
    /// Visits a call of a method on the team, other than a proper declaration of scratch.
    pub(super) fn visit_team_call(&mut self, call: &mut ExprMethodCall) {
        let Some(form) = LoopForm::of(&call.method) else {
            let message = if call.method == "scratch" {
                "write this as `let mut s = team.scratch([n], 0.0);`, \
                 outside any team loop or closure"
            } else {
                "a team has `for_each`, `reduce`, `scan` and `scratch`"
            };
            self.fail(&call.method, message);
            return;
        };
        let Some(axes) = form.accept(call) else {
            let usage = form.usage;
            let message =
                format!("write this as `{usage}`, with the range and the closure in place");
            self.fail(&call.method, message);
            return;
        };
        if self.team.open_loops.len() > 1 || self.closure_depth > 0 {
            let message = "team loops nest only once, and not inside a scan or another closure; \
                           use `for` here";
            self.fail(&call.method, message);
            return;
        }
        self.visit_team_loop(call, form.closure_positions, axes);
    }

    fn visit_team_loop(
        &mut self,
        call: &mut ExprMethodCall,
        closure_positions: &[usize],
        axes: usize,
    ) {
        self.cost = None;
        for outer in &mut self.team.open_loops {
            outer.nests = true;
            self.team.nests = true;
        }
        // The ranges and the reducer are evaluated outside the loop.
        for (position, argument) in call.args.iter_mut().enumerate() {
            if !closure_positions.contains(&position) {
                self.visit_expr_mut(argument);
            }
        }

        self.team.loop_count += 1;
        let number = self.team.loop_count;
        let start = self.scopes.checkpoint();
        let outer_closure_depth = self.closure_depth;
        if call.method == "scan" {
            // No team loop may stand in a scan's closures, so they count as ordinary ones.
            self.closure_depth += 1;
        }
        let mut nests = false;
        for &position in closure_positions {
            let Expr::Closure(closure) = &mut call.args[position] else {
                unreachable!("the form of the call has been checked")
            };
            nests |= self.visit_loop_closure(closure, axes, number);
        }
        self.closure_depth = outer_closure_depth;

        let mut frozen = self.scopes.outer_locals_used_since(start);
        for view in self.captures.with_scratch() {
            if is_only_read_in_loop(view, number) {
                frozen.push(view.binding_at(call.method.span()));
            }
        }
        call.args.insert(0, parse_quote!((#(&#frozen,)*)));
        call.args.insert(1, parse_quote!(#nests));
        mark_receiver(call);
    }

    /// Visits one closure of the loop `number`, and says whether it has another loop inside it.
    fn visit_loop_closure(
        &mut self,
        closure: &mut ExprClosure,
        axes: usize,
        number: usize,
    ) -> bool {
        if let Some(keyword) = closure.capture {
            self.fail(keyword, "a team loop's closure borrows; remove `move`");
        }
        let indices = self.loop_indices(closure, axes);
        self.in_branch(|this| {
            let start = this.scopes.checkpoint();
            // The indices are bound before the loop opens, since an open loop reserves their names.
            for parameter in &mut closure.inputs {
                this.visit_pat_mut(parameter);
            }
            this.team.open_loops.push(OpenLoop {
                number,
                indices,
                start,
                nests: false,
                lasting_borrow: None,
            });
            this.visit_expr_mut(&mut closure.body);
        });

        let finished = self.team.open_loops.pop().expect("it was pushed above");
        if finished.nests
            && let Some((source, message)) = finished.lasting_borrow
        {
            self.fail(source, message);
        }
        finished.nests
    }

    /// The names of the first `axes` parameters of `closure`.
    fn loop_indices(&mut self, closure: &ExprClosure, axes: usize) -> Vec<Ident> {
        let mut indices = Vec::new();
        for (position, parameter) in closure.inputs.iter().take(axes).enumerate() {
            match index_parameter(position, parameter) {
                Ok((name, _)) => indices.push(name),
                Err(error) => {
                    self.error.get_or_insert(error);
                }
            }
        }
        indices
    }

    /// Whether the walk is inside a team loop, and `name` is a local from outside the innermost
    /// one.
    pub(super) fn is_bound_outside_team_loop(&self, name: &Ident) -> bool {
        let Some(innermost) = self.team.open_loops.last() else {
            return false;
        };
        self.scopes.is_bound_before(name, innermost.start)
    }

    /// Notes a `&mut place` that is not the argument of a call, as in `let e = &mut y[r];`.
    ///
    /// On a GPU, all the threads of a team run the code around its loops. Each works on a copy of
    /// an element that it changes, and one of them writes that back. That needs a borrow with a
    /// known end, so a lasting one is allowed only in an innermost loop, where each thread acts
    /// alone.
    pub(super) fn note_lasting_borrow(&mut self, place: &Expr) {
        if self.is_in_element_of_view(place) {
            self.refuse_around_loops(place.to_token_stream(), LASTING_BORROW);
        }
    }

    /// Notes a `slice_mut`, whose elements are too many for each thread to have a copy.
    pub(super) fn refuse_if_acting_as_one(&mut self, source: TokenStream) {
        self.refuse_around_loops(source, MUTABLE_SUBVIEW);
    }

    fn refuse_around_loops(&mut self, source: TokenStream, message: &'static str) {
        if self.team.name.is_none() {
            return;
        }
        match self.team.open_loops.last_mut() {
            // Whether this loop is an innermost one is known only at its end.
            Some(open) => open.lasting_borrow = Some((source, message)),
            None => self.fail(source, message),
        }
    }

    /// Whether `place` is an element of a capture or of scratch, or a part of such an element.
    fn is_in_element_of_view(&self, place: &Expr) -> bool {
        let mut root = place;
        let mut is_indexed = false;
        loop {
            match strip_parens(root) {
                Expr::Field(field) => root = &field.base,
                Expr::Index(element) => {
                    root = &element.expr;
                    is_indexed = true;
                }
                _ => break,
            }
        }
        let Some(name) = plain_name(root) else {
            return false;
        };
        let is_view = !self.scopes.is_local(name) || self.scopes.scratch_entry(name).is_some();
        is_indexed && is_view
    }
}

/// Whether the team loop `number` indexes `view`, and writes it nowhere.
fn is_only_read_in_loop(view: &Capture, number: usize) -> bool {
    let mut is_indexed = false;
    for site in &view.sites {
        if site.in_loop(number).is_some() {
            if site.writes {
                return false;
            }
            is_indexed = true;
        }
    }
    is_indexed
}

/// Makes `ranges` an array of ranges of the form `a..b`, and counts them. It returns `None` if they
/// have any other form.
fn normalise_ranges(ranges: &mut Expr) -> Option<usize> {
    if matches!(ranges, Expr::Range(_)) {
        *ranges = parse_quote!([#ranges]);
    }
    let Expr::Array(array) = ranges else {
        return None;
    };
    for element in &mut array.elems {
        remove_parens(element);
        let Expr::Range(range) = element else {
            return None;
        };
        let is_half_open = matches!(range.limits, RangeLimits::HalfOpen(_));
        if !is_half_open || range.start.is_none() || range.end.is_none() {
            return None;
        }
    }
    Some(array.elems.len())
}

/// Replaces the receiver of `call` with [`TEAM`], by which the later steps recognise the call.
pub(super) fn mark_receiver(call: &mut ExprMethodCall) {
    let team = Ident::new(TEAM, Span::mixed_site());
    call.receiver = parse_quote!(#team);
}

pub(super) fn remove_parens(expr: &mut Expr) {
    *expr = strip_parens(expr).clone();
}
