//! Translates blocks, statements, branches and loops.
//!
//! These need no slots of their own, so the probe mostly keeps them as they are. The syntax of
//! `for k in (a..b).rev() { break; }` is:
//!
//! ```text
//! Expr::For {
//!     label: None,
//!     pattern: &Pattern::Bind { name: "k", … },
//!     over: &Sequence::Reversed(&Sequence::Range { start: &Expr::Name("a"), … }),
//!     body: &Expr::Block { statements: &[Statement::Run(Expr::Break(None, None), line)], … },
//! }
//! ```

use super::{Translator, unsupported};
use crate::emit::{line_of, option_tokens};
use crate::inspect::strip_parens;
use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{
    Block, Expr, ExprForLoop, ExprIf, ExprMatch, ExprRange, ExprTry, Label, Lifetime, Local, Macro,
    RangeLimits, Result, Stmt, parse_quote,
};

/// Common methods of iterators. A `for` over one of these gets a message that says what to write.
const ITERATOR_METHODS: [&str; 10] = [
    "iter",
    "iter_mut",
    "into_iter",
    "enumerate",
    "zip",
    "rev",
    "step_by",
    "skip",
    "take",
    "filter",
];

impl Translator<'_> {
    /// Translates a block. For `cast`, which applies to its value, see [`Self::expr_under_cast`].
    pub(super) fn block(
        &mut self,
        block: &mut Block,
        label: Option<&Label>,
        cast: Option<usize>,
    ) -> Result<TokenStream> {
        let mut statements = Vec::new();
        let mut tail = None;
        let count = block.stmts.len();
        // The probe may need more statements, so the block is emptied and then filled again.
        for (position, mut statement) in std::mem::take(&mut block.stmts).into_iter().enumerate() {
            let line = line_of(statement.span());
            let mut added_to_probe = Vec::new();
            match &mut statement {
                Stmt::Local(local) => {
                    statements.extend(self.local(local, &line, &mut added_to_probe)?);
                }
                Stmt::Expr(expr, None) if position + 1 == count => {
                    let value = self.expr_under_cast(expr, cast)?;
                    tail = Some(quote!(&#value));
                }
                Stmt::Expr(expr, _) => {
                    let expr = self.expr(expr)?;
                    statements.push(quote!(Statement::Run(#expr, #line)));
                }
                Stmt::Item(item) => {
                    return unsupported(item, "items or `use`", "declare this outside it");
                }
                Stmt::Macro(call) => return unknown_macro(&call.mac),
            }
            block.stmts.push(statement);
            block.stmts.extend(added_to_probe);
        }
        let label = declared_label(label);
        let tail = option_tokens(tail);
        Ok(quote!(Expr::Block { label: #label, statements: &[#(#statements),*], tail: #tail }))
    }

    /// Translates a `let` into statements, and appends to `added_to_probe` what must follow it.
    fn local(
        &mut self,
        local: &mut Local,
        line: &TokenStream,
        added_to_probe: &mut Vec<Stmt>,
    ) -> Result<Vec<TokenStream>> {
        let Some(init) = &mut local.init else {
            // In `let t;` there is no value that could give `t` a type, so it needs a slot. The
            // probe ties the two together with `t = slot.makes();`.
            let mut declarations = Vec::new();
            for variable in self.declared_variables(&mut local.pat)? {
                let slot = self.new_slot(variable.span());
                let slot_name = Self::slot_name(slot, variable.span());
                added_to_probe.push(parse_quote!(#variable = #slot_name.makes();));
                let name = variable.to_string();
                declarations.push(quote!(Statement::Declare(#name, #slot)));
            }
            return Ok(declarations);
        };

        let pattern = if init.diverge.is_some() {
            self.refutable_pattern(&mut local.pat)?
        } else {
            self.irrefutable_pattern(&mut local.pat)?
        };
        let value = self.expr(&mut init.expr)?;
        let otherwise = self.optional_expr(after_keyword(&mut init.diverge))?;
        Ok(vec![quote! {
            Statement::Let { pattern: #pattern, value: #value, otherwise: #otherwise, line: #line }
        }])
    }

    /// Returns `Some(&syntax)` or `None`, as tokens.
    fn optional_expr(&mut self, expr: Option<&mut Expr>) -> Result<TokenStream> {
        let mut reference = None;
        if let Some(expr) = expr {
            let syntax = self.expr(expr)?;
            reference = Some(quote!(&#syntax));
        }
        Ok(option_tokens(reference))
    }

    /// Translates a branch, a loop or a jump, and refuses any other expression.
    pub(super) fn control_flow(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        match expr {
            Expr::If(choice) => self.if_else(choice),
            Expr::Match(choice) => self.match_arms(choice),
            Expr::Let(binding) => {
                let value = self.expr(&mut binding.expr)?;
                let pattern = self.refutable_pattern(&mut binding.pat)?;
                Ok(quote!(Expr::Let(&#pattern, &#value)))
            }
            Expr::Loop(repeat) => {
                let label = declared_label(repeat.label.as_ref());
                let body = self.block(&mut repeat.body, None, None)?;
                Ok(quote!(Expr::Loop { label: #label, body: &#body }))
            }
            Expr::While(repeat) => {
                let label = declared_label(repeat.label.as_ref());
                let condition = self.expr(&mut repeat.cond)?;
                let body = self.block(&mut repeat.body, None, None)?;
                Ok(quote!(Expr::While { label: #label, condition: &#condition, body: &#body }))
            }
            Expr::ForLoop(for_loop) => self.for_loop(for_loop),
            Expr::Break(jump) => {
                let label = label_name(jump.label.as_ref());
                let value = self.optional_expr(jump.expr.as_deref_mut())?;
                Ok(quote!(Expr::Break(#label, #value)))
            }
            Expr::Continue(jump) => {
                let label = label_name(jump.label.as_ref());
                Ok(quote!(Expr::Continue(#label)))
            }
            Expr::Return(jump) => {
                let value = self.optional_expr(jump.expr.as_deref_mut())?;
                Ok(quote!(Expr::Return(#value)))
            }
            Expr::Try(attempt) => self.question_mark(attempt),
            Expr::Unsafe(block) => unsupported(block.unsafe_token, "`unsafe`", "use safe code"),
            Expr::Macro(call) => unknown_macro(&call.mac),
            Expr::Range(_) => unsupported(expr, "a range outside `for`", "use its two bounds"),
            _ => {
                let instead = "compute it outside and capture the result";
                unsupported(expr, "this kind of expression", instead)
            }
        }
    }

    fn if_else(&mut self, choice: &mut ExprIf) -> Result<TokenStream> {
        let condition = self.expr(&mut choice.cond)?;
        let then = self.block(&mut choice.then_branch, None, None)?;
        let otherwise = self.optional_expr(after_keyword(&mut choice.else_branch))?;
        Ok(quote!(Expr::If { condition: &#condition, then: &#then, otherwise: #otherwise }))
    }

    fn match_arms(&mut self, choice: &mut ExprMatch) -> Result<TokenStream> {
        let scrutinee = self.expr(&mut choice.expr)?;
        let mut arms = Vec::new();
        for arm in &mut choice.arms {
            let pattern = self.refutable_pattern(&mut arm.pat)?;
            let guard = self.optional_expr(after_keyword(&mut arm.guard))?;
            let body = self.expr(&mut arm.body)?;
            // The edited body may be of a kind that needs a comma after it.
            arm.comma.get_or_insert_default();
            arms.push(quote!(Arm { pattern: #pattern, guard: #guard, body: &#body }));
        }
        Ok(quote!(Expr::Match(&#scrutinee, &[#(#arms),*])))
    }

    fn question_mark(&mut self, attempt: &mut ExprTry) -> Result<TokenStream> {
        if self.closure_depth > 0 {
            let instead = "use `let … else`";
            return unsupported(attempt.question_token, "`?` in a closure", instead);
        }
        let value = self.expr(&mut attempt.expr)?;
        // A device has `?` only for `Option`.
        self.check_type_with(&mut attempt.expr, "option");
        Ok(quote!(Expr::Try(&#value)))
    }

    fn for_loop(&mut self, for_loop: &mut ExprForLoop) -> Result<TokenStream> {
        let over = self.sequence(&mut for_loop.expr)?;
        let pattern = self.irrefutable_pattern(&mut for_loop.pat)?;
        let label = declared_label(for_loop.label.as_ref());
        let body = self.block(&mut for_loop.body, None, None)?;
        Ok(quote!(Expr::For { label: #label, pattern: &#pattern, over: &#over, body: &#body }))
    }

    /// Translates what a `for` goes through, which must be a range or an array.
    fn sequence(&mut self, sequence: &mut Expr) -> Result<TokenStream> {
        if is_range(sequence) {
            return self.range(sequence);
        }
        if let Expr::MethodCall(call) = sequence
            && ITERATOR_METHODS.iter().any(|name| call.method == name)
        {
            let instead =
                "loop over an array, or a range with `rev` or `step_by`, as in `for k in 0..n`";
            return unsupported(&call.method, "iterators", instead);
        }
        let array = self.expr(sequence)?;
        self.check_type_with(sequence, "iterable");
        Ok(quote!(Sequence::Array(&#array)))
    }

    /// Translates an expression for which [`is_range`] holds.
    fn range(&mut self, range: &mut Expr) -> Result<TokenStream> {
        match range {
            Expr::Paren(inner) => self.range(&mut inner.expr),
            Expr::Group(inner) => self.range(&mut inner.expr),
            Expr::Range(ExprRange {
                start: Some(start),
                end: Some(end),
                limits,
                ..
            }) => {
                let start = self.expr(start)?;
                let end = self.expr(end)?;
                let inclusive = matches!(limits, RangeLimits::Closed(_));
                Ok(quote!(Sequence::Range { start: &#start, end: &#end, inclusive: #inclusive }))
            }
            Expr::MethodCall(call) => {
                let inner = self.range(&mut call.receiver)?;
                // Of the two methods, only `step_by` has an argument.
                let Some(step) = call.args.first_mut() else {
                    return Ok(quote!(Sequence::Reversed(&#inner)));
                };
                let step = self.expr(step)?;
                let line = line_of(call.method.span());
                Ok(quote!(Sequence::Stepped(&#inner, &#step, #line)))
            }
            _ => unsupported(range, "a range with no end", "use `loop` and a counter"),
        }
    }
}

/// Whether `expr` is a range, followed by any number of calls of `rev` and `step_by`.
fn is_range(expr: &Expr) -> bool {
    match strip_parens(expr) {
        Expr::Range(_) => true,
        Expr::MethodCall(call) => {
            (call.method == "rev" || call.method == "step_by") && is_range(&call.receiver)
        }
        _ => false,
    }
}

/// The expression of an optional clause, such as an `else` branch or an `if` guard.
fn after_keyword<Keyword>(clause: &mut Option<(Keyword, Box<Expr>)>) -> Option<&mut Expr> {
    let (_, expr) = clause.as_mut()?;
    Some(expr)
}

/// The syntax of the label that a `break` or a `continue` names.
fn label_name(label: Option<&Lifetime>) -> TokenStream {
    option_tokens(label.map(|label| label.ident.to_string()))
}

/// The syntax of the label that a loop or a block declares.
fn declared_label(label: Option<&Label>) -> TokenStream {
    label_name(label.map(|label| &label.name))
}

/// Refuses `call`. The macros that a device supports have become ordinary syntax by now.
fn unknown_macro<T>(call: &Macro) -> Result<T> {
    let instead = "write out its expansion, or make it a `#[kokkos::function]`";
    unsupported(&call.path, "this macro", instead)
}
