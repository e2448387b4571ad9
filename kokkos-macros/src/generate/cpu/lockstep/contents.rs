//! What a piece of a body holds.

use super::variation::{Variation, Variations};
use crate::analyse::{Write, by_axis};
use crate::generate::team::is_team_call;
use crate::inspect::{
    identifiers, is_capitalised, is_compound_assignment, plain_name, strip_parens,
};
use crate::predict::without_prediction;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprForLoop, ExprIndex, ExprLit, Ident, Item, Label, Lifetime, Lit, Local};
use syn::{Macro, Pat, PatIdent, RangeLimits, Stmt, parse_quote};

/// The optimiser unrolls a loop between constants if its passes together have about this many
/// expressions or fewer. What is left is no loop, so it needs no lockstep.
pub(super) const UNROLLED_SIZE: usize = 700;

/// A vectorised loop can afford to gather the elements of one subscript in so many.
const SITES_PER_STRIDED: usize = 4;

struct Bindings(Vec<PatIdent>);

impl VisitMut for Bindings {
    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.0.push(binding.clone());
        visit_mut::visit_pat_ident_mut(self, binding);
    }
}

/// The names of all the variables that are declared in `statements`, at any depth.
pub(crate) fn declared_names(statements: &[Stmt]) -> Vec<Ident> {
    let mut found = Bindings(Vec::new());
    for statement in statements {
        found.visit_stmt_mut(&mut statement.clone());
    }
    found.0.into_iter().map(|binding| binding.ident).collect()
}

/// The variables that `pattern` binds.
pub(crate) fn bindings(pattern: &Pat) -> Vec<PatIdent> {
    let mut found = Bindings(Vec::new());
    found.visit_pat_mut(&mut pattern.clone());
    found.0
}

/// Whether `name` appears anywhere in `code`.
pub(crate) fn mentions(code: impl ToTokens, name: &Ident) -> bool {
    identifiers(code.into_token_stream()).contains(name)
}

/// The number of passes of a loop between literals.
pub(crate) fn literal_passes(for_loop: &ExprForLoop) -> Option<usize> {
    let literal = |bound: &Option<Box<Expr>>| match strip_parens(bound.as_deref()?) {
        Expr::Lit(ExprLit {
            lit: Lit::Int(value),
            ..
        }) => value.base10_parse::<usize>().ok(),
        _ => None,
    };
    let Expr::Range(range) = strip_parens(&for_loop.expr) else {
        return None;
    };
    let passes = literal(&range.end)?.saturating_sub(literal(&range.start)?);
    let includes_end = matches!(range.limits, RangeLimits::Closed(_));
    Some(passes.saturating_add(includes_end.into()))
}

/// Whether `statements` have something that no form can hold. A `return` by one index would take
/// the others with it, and a macro could hide one.
pub(crate) fn has_obstacle(statements: &[Stmt]) -> bool {
    struct Obstacles(bool);

    impl VisitMut for Obstacles {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            self.0 |= match &*expr {
                Expr::Return(_) | Expr::Try(_) => true,
                Expr::MethodCall(call) => is_team_call(call),
                _ => false,
            };
            visit_mut::visit_expr_mut(self, expr);
        }

        fn visit_macro_mut(&mut self, _: &mut Macro) {
            self.0 = true;
        }

        // A form divides a block into several, and a constant would be in scope in only one.
        fn visit_item_mut(&mut self, _: &mut Item) {
            self.0 = true;
        }
    }

    let mut found = Obstacles(false);
    for statement in statements {
        found.visit_stmt_mut(&mut statement.clone());
    }
    found.0
}

/// Whether `condition` has a `let` in it.
pub(crate) fn has_let(condition: &Expr) -> bool {
    let words = identifiers(condition.to_token_stream());
    words.iter().any(|word| word == "let")
}

/// The `break`s and `continue`s of the loop with this `body` and `label`.
pub(crate) fn jumps(body: &Block, label: Option<&Label>) -> Vec<Expr> {
    let mut jumps = Vec::new();
    for_each_jump(&mut parse_quote!(#body), label, &mut |jump| {
        jumps.push(jump.clone());
    });
    jumps
}

/// Calls `visit` with each `break` and `continue` in `code` that belongs to the loop around it,
/// which has this `label`.
pub(super) fn for_each_jump(
    code: &mut Expr,
    label: Option<&Label>,
    visit: &mut dyn FnMut(&mut Expr),
) {
    let mut jumps = Jumps {
        label: label.map(|label| label.name.clone()),
        inner_loops: 0,
        visit,
    };
    jumps.visit_expr_mut(code);
}

struct Jumps<'a> {
    /// The loop's label, unless an inner one of that name hides it here.
    label: Option<Lifetime>,
    inner_loops: usize,
    visit: &'a mut dyn FnMut(&mut Expr),
}

impl Jumps<'_> {
    fn is_own(&self, target: Option<&Lifetime>) -> bool {
        match target {
            Some(target) => self.label.as_ref() == Some(target),
            None => self.inner_loops == 0,
        }
    }

    /// Visits the inside of a loop or a block with this `label`.
    fn visit_inside(&mut self, label: Option<&Label>, loops: usize, visit: impl FnOnce(&mut Self)) {
        let outer_label = self.label.clone();
        if label.map(|label| &label.name) == self.label.as_ref() {
            self.label = None;
        }
        self.inner_loops += loops;
        visit(self);
        self.inner_loops -= loops;
        self.label = outer_label;
    }
}

impl VisitMut for Jumps<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Break(jump) if self.is_own(jump.label.as_ref()) => (self.visit)(expr),
            Expr::Continue(jump) if self.is_own(jump.label.as_ref()) => (self.visit)(expr),
            Expr::ForLoop(inner) => {
                // The range is outside its loop.
                self.visit_expr_mut(&mut inner.expr);
                self.visit_inside(inner.label.as_ref(), 1, |this| {
                    this.visit_block_mut(&mut inner.body);
                });
            }
            Expr::While(inner) => self.visit_inside(inner.label.as_ref(), 1, |this| {
                this.visit_expr_mut(&mut inner.cond);
                this.visit_block_mut(&mut inner.body);
            }),
            Expr::Loop(inner) => self.visit_inside(inner.label.as_ref(), 1, |this| {
                this.visit_block_mut(&mut inner.body);
            }),
            Expr::Block(inner) => self.visit_inside(inner.label.as_ref(), 0, |this| {
                this.visit_block_mut(&mut inner.block);
            }),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}

/// What one pass of a loop does. It decides only whether lockstep pays, so it may be inexact.
pub(super) struct Pass<'a> {
    variations: Variations<'a>,
    /// The number of its expressions, once the loops in it are unrolled.
    pub(super) size: usize,
    /// Whether it has a loop that will not be unrolled, which keeps it from being vectorised.
    pub(super) has_loop: bool,
    /// How many of its subscripts differ between lanes in no regular way.
    scattered_sites: usize,
    /// How many step through an axis other than the last, from one lane to the next.
    strided_sites: usize,
    /// How many there are in all.
    sites: usize,
    /// Whether it seems to need a result of the pass before.
    pub(super) is_chained: bool,
    /// The variables that it has declared so far.
    own: Vec<Ident>,
    /// Each view that it writes, with the subscripts of its first use.
    written: Vec<(usize, String)>,
}

impl<'a> Pass<'a> {
    pub(super) fn of(body: &Block, variations: Variations<'a>) -> Self {
        let mut pass = Self {
            variations,
            size: 0,
            has_loop: false,
            scattered_sites: 0,
            strided_sites: 0,
            sites: 0,
            is_chained: false,
            own: Vec::new(),
            written: Vec::new(),
        };
        pass.visit_block_mut(&mut body.clone());
        pass
    }

    /// Whether neighbouring lanes use elements that are not neighbours in memory, so often that
    /// vectors would not pay.
    pub(super) fn is_strided(&self) -> bool {
        self.scattered_sites > 0 || self.strided_sites * SITES_PER_STRIDED > self.sites
    }

    fn note_site(&mut self, site: &ExprIndex) {
        let index = without_prediction(&site.index);
        let subscripts = by_axis(index);
        self.sites += 1;
        for (axis, subscript) in subscripts.iter().enumerate() {
            // On a CPU, it is nearly always the last axis whose elements are neighbours.
            let is_last = axis + 1 == subscripts.len();
            match self.variations.of(subscript) {
                Variation::Consecutive if !is_last => self.strided_sites += 1,
                Variation::Varying => self.scattered_sites += 1,
                Variation::Uniform | Variation::Consecutive => {}
            }
        }

        let Some(view) = self.variations.captures.named_by(&site.expr) else {
            return;
        };
        if view.write() != Write::Never {
            let text = index.to_token_stream().to_string();
            match self.written.iter().find(|(known, _)| *known == view.number) {
                Some((_, first_text)) => self.is_chained |= *first_text != text,
                None => self.written.push((view.number, text)),
            }
        }
    }

    /// Notes an assignment to `place`.
    fn note_assignment(&mut self, place: &Expr) {
        match strip_parens(place) {
            Expr::Tuple(places) => {
                for place in &places.elems {
                    self.note_assignment(place);
                }
            }
            Expr::Field(field) => self.note_assignment(&field.base),
            Expr::Index(site) => self.note_assignment(&site.expr),
            other => {
                if let Some(name) = plain_name(other) {
                    let is_view = self.variations.captures.lookup(name).is_some();
                    self.is_chained |= !is_view && !self.own.contains(name);
                }
            }
        }
    }

    fn visit_inner_loop(&mut self, inner: &mut ExprForLoop) {
        let size_before = self.size;
        self.variations.bind(&inner.pat, Variation::Uniform);
        self.visit_block_mut(&mut inner.body);
        // A bound that is a named constant is most often small, such as the number of dimensions.
        let passes = match literal_passes(inner) {
            Some(passes) => passes,
            None if is_constant(&self.variations, &inner.expr) => 3,
            None => usize::MAX,
        };
        let unrolled = (self.size - size_before).saturating_mul(passes);
        if unrolled <= UNROLLED_SIZE {
            self.size = size_before + unrolled;
        } else {
            self.has_loop = true;
        }
    }
}

/// Whether all the names in `expr` look like those of constants.
pub(super) fn is_constant(variations: &Variations<'_>, expr: &Expr) -> bool {
    identifiers(expr.to_token_stream())
        .iter()
        .all(|name| match variations.captures.lookup(name) {
            Some(capture) => capture.path.looks_constant(),
            None => is_capitalised(name),
        })
}

impl VisitMut for Pass<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.size += 1;
        match expr {
            Expr::ForLoop(inner) => return self.visit_inner_loop(inner),
            Expr::While(_) | Expr::Loop(_) => self.has_loop = true,
            Expr::Index(site) => {
                self.note_site(site);
                *site.index = without_prediction(&site.index).clone();
            }
            Expr::Assign(assignment) => self.note_assignment(&assignment.left),
            Expr::Binary(binary) if is_compound_assignment(&binary.op) => {
                self.note_assignment(&binary.left);
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        visit_mut::visit_local_mut(self, local);
        self.variations.declare(local);
        let declared = bindings(&local.pat);
        self.own
            .extend(declared.into_iter().map(|binding| binding.ident));
    }
}
