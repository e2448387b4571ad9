//! What must be heeded when the proofs are for the CPU, which runs rustc's code and not the program.
//!
//! - The macro has chosen which checks that code skips, and all of those must be proved. They are
//!   the *predicted* subscripts of the kernel's own views. In a marked function, they are only
//!   those of the views that the kernel [lends](crate::syntax::Usage::is_lent).
//! - rustc may find another method for a call than the marked one that the program has. Lowering
//!   lists where that is possible, as [`Doubts`](crate::program::Doubts), and nothing is believed of
//!   such a call.
//! - In lockstep, that code repeats operators and a few methods, which is right only if they do not
//!   print.

use super::known::{Known, Origin};
use super::walker::{Frame, State};
use crate::Type;
use crate::program::{Label, Operation, Program, Requirement, SiteId, Statement, Value, walk};

/// The methods that the CPU's fast loop may call more or less often than the kernel says. Those of
/// integers, ranges and views only compute.
pub const REPEATED_METHODS: [&str; 10] = [
    "len",
    "is_empty",
    "extent",
    "extents",
    "min",
    "max",
    "saturating_sub",
    "div_ceil",
    "rev",
    "step_by",
];

/// The methods behind the operators that do not assign.
const OPERATORS: &str =
    "add sub mul div rem neg not bitand bitor bitxor shl shr eq ne lt le gt ge partial_cmp";

/// Whether the user's own operator, or a function named as one of [`REPEATED_METHODS`], may print.
pub(super) fn may_repeat_a_print(program: &Program) -> bool {
    // A function comes after those that it calls.
    let mut printers: Vec<bool> = Vec::new();
    for function in &program.functions {
        let mut prints = false;
        walk(&function.body, &mut |statement| match statement {
            Statement::Print(..) => prints = true,
            Statement::Let(_, Operation::Call(callee, _)) => prints |= printers[callee.0],
            _ => {}
        });
        let mut repeated = OPERATORS.split_whitespace().chain(REPEATED_METHODS);
        if prints && repeated.any(|name| name == function.name) {
            return true;
        }
        printers.push(prints);
    }
    false
}

impl Frame<'_, '_> {
    /// Forgets what a call in doubt could have done to this function.
    pub(super) fn heed_doubts(&mut self) {
        if !self.walker.is_for_cpu {
            return;
        }
        let doubts = &self.function.doubts;
        self.walker.gave_up |= doubts.are_unbounded;
        for local in &doubts.receivers {
            self.is_aliased[local.0] = true;
        }
    }

    pub(super) fn is_in_doubt(&self, value: Value) -> bool {
        self.walker.is_for_cpu && self.function.doubts.results.contains(&value)
    }

    /// A view inside a struct is not a span, and a trait of the user's can hide its methods.
    pub(super) fn is_shape_in_doubt(&self, view: Value) -> bool {
        self.walker.is_for_cpu && !matches!(self.get(view), Known::View(_, Origin::Capture(_)))
    }

    /// An unknown method could hand a lent view to any marked function, with any subscripts.
    pub(super) fn call_in_doubt(&mut self, result: Value, arguments: &[Value]) {
        self.give_up_if_any_is_lent(arguments);
        self.set(result, Known::Nothing);
    }

    fn give_up_if_any_is_lent(&mut self, arguments: &[Value]) {
        for &argument in arguments {
            let ty = self.function.type_of(argument);
            self.walker.gave_up |= self.may_hold_lent_view(ty, &self.get(argument));
        }
    }

    /// Whether the scope `label` is the body of a call in doubt.
    pub(super) fn is_doubted_call(&self, label: Label) -> bool {
        let mut scopes = self.function.doubts.scopes.iter();
        self.walker.is_for_cpu && scopes.any(|(doubted, _)| *doubted == label)
    }

    /// An unknown method could call its closures with anything, or not at all. So nothing is learnt
    /// from `body`, and it must have nothing that would need a proof.
    pub(super) fn pass_doubted_call(
        &mut self,
        label: Label,
        body: &[Statement],
        state: &mut State,
    ) {
        for (doubted, arguments) in &self.function.doubts.scopes {
            if *doubted == label {
                self.give_up_if_any_is_lent(arguments);
            }
        }
        let outer = std::mem::replace(&mut self.walker.is_in_doubted_call, true);
        self.block(body, state.clone());
        self.walker.is_in_doubted_call = outer;
        self.take_breaks(label);
        self.forget_stored_locals(body, state);
    }

    /// Whether the caller of the analysis relies on knowing where this check leads.
    pub(super) fn needs_certainty(&self, requirement: Requirement, site: SiteId) -> bool {
        match requirement {
            Requirement::Subscript { view, .. } if self.walker.bounds.is_some() => {
                !matches!(self.get(view), Known::View(_, Origin::Other))
            }
            _ => self.is_skipped_by_cpu(requirement, site),
        }
    }

    fn may_hold_lent_view(&self, ty: &Type, known: &Known) -> bool {
        match (ty, known) {
            (Type::Span(..), Known::View(_, origin)) => self.may_be_lent(*origin),
            (Type::Span(..), _) => self.may_be_lent(Origin::Unknown),
            (Type::Ref(target), Known::Reference(known)) => self.may_hold_lent_view(target, known),
            (Type::Ref(target) | Type::Array(target, _), _) => {
                self.may_hold_lent_view(target, &Known::Nothing)
            }
            _ => (0..ty.part_count().unwrap_or(0)).any(|position| {
                let part = ty.part(position).expect("it has so many parts");
                self.may_hold_lent_view(&part, &known.part(position))
            }),
        }
    }

    fn may_be_lent(&self, origin: Origin) -> bool {
        // What a launch can touch depends on all its views.
        if self.walker.bounds.is_some() {
            return origin != Origin::Other;
        }
        let usages = self.walker.program.syntax.captures;
        match origin {
            Origin::Capture(capture) => usages[capture].is_lent,
            Origin::Other => false,
            Origin::Unknown => usages.iter().any(|usage| usage.is_lent),
        }
    }

    /// Whether the CPU's fast loop may go without this check.
    pub(super) fn is_skipped_by_cpu(&self, requirement: Requirement, site: SiteId) -> bool {
        let program = self.walker.program;
        let Requirement::Subscript { view, .. } = requirement else {
            return false;
        };
        let Known::View(_, origin) = self.get(view) else {
            unreachable!("validation has found a view here")
        };
        if !program.sites[site.0].is_predicted {
            return false;
        }
        if program.sites[site.0].is_in_kernel {
            origin != Origin::Other
        } else {
            self.may_be_lent(origin)
        }
    }
}
