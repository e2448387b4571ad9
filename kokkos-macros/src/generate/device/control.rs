//! Blocks, statements, branches and loops.

use super::{Translator, unsupported};
use crate::emit::{line_of, option_tokens};
use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{
    Arm, Block, Expr, ExprForLoop, Label, Lifetime, Local, RangeLimits, Result, Stmt, parse_quote,
};

fn label_name(label: Option<&Lifetime>) -> TokenStream {
    option_tokens(label.map(|label| label.ident.to_string()))
}

fn own_label(label: Option<&Label>) -> TokenStream {
    label_name(label.map(|label| &label.name))
}

impl Translator<'_> {
    /// `cast` is as for [`Translator::expr_cast_to`].
    pub(super) fn block(
        &mut self,
        block: &mut Block,
        label: Option<&Label>,
        cast: Option<usize>,
    ) -> Result<TokenStream> {
        let (mut statements, mut tail) = (Vec::new(), None);
        let count = block.stmts.len();
        for (position, mut statement) in std::mem::take(&mut block.stmts).into_iter().enumerate() {
            let (line, mut probes) = (line_of(statement.span()), Vec::new());
            match &mut statement {
                Stmt::Local(local) => statements.extend(self.local(local, &line, &mut probes)?),
                Stmt::Expr(expr, None) if position + 1 == count => {
                    tail = Some(self.expr_cast_to(expr, cast)?)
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
            block.stmts.extend(probes);
        }
        let (label, tail) = (
            own_label(label),
            option_tokens(tail.map(|tail| quote!(&#tail))),
        );
        Ok(quote!(Expr::Block { label: #label, statements: &[#(#statements),*], tail: #tail }))
    }

    /// Pushes to `probes` what must follow the `let` to learn the types of variables with no value yet.
    fn local(
        &mut self,
        local: &mut Local,
        line: &TokenStream,
        probes: &mut Vec<Stmt>,
    ) -> Result<Vec<TokenStream>> {
        let is_refutable = local
            .init
            .as_ref()
            .is_some_and(|init| init.diverge.is_some());
        let (pattern, names) = self.pattern(&mut local.pat, is_refutable)?;
        let Some(init) = &mut local.init else {
            let declare = |name: syn::Ident| {
                let slot = self.new_slot(name.span());
                let (slot_name, text) = (Self::slot_name(slot, name.span()), name.to_string());
                probes.push(parse_quote!(#name = #slot_name.makes();));
                quote!(Statement::Declare(#text, #slot))
            };
            return Ok(names.into_iter().map(declare).collect());
        };
        let value = self.expr(&mut init.expr)?;
        let otherwise =
            self.optional_expr(init.diverge.as_mut().map(|(_, branch)| &mut **branch))?;
        Ok(vec![
            quote!(Statement::Let { pattern: #pattern, value: #value, otherwise: #otherwise, line: #line }),
        ])
    }

    fn optional_expr(&mut self, expr: Option<&mut Expr>) -> Result<TokenStream> {
        Ok(option_tokens(
            expr.map(|expr| self.expr(expr))
                .transpose()?
                .map(|expr| quote!(&#expr)),
        ))
    }

    pub(super) fn control_flow(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        Ok(match expr {
            Expr::If(choice) => {
                let condition = self.expr(&mut choice.cond)?;
                let then = self.block(&mut choice.then_branch, None, None)?;
                let otherwise = self
                    .optional_expr(choice.else_branch.as_mut().map(|(_, branch)| &mut **branch))?;
                quote!(Expr::If { condition: &#condition, then: &#then, otherwise: #otherwise })
            }
            Expr::Loop(repeat) => {
                let (label, body) = (
                    own_label(repeat.label.as_ref()),
                    self.block(&mut repeat.body, None, None)?,
                );
                quote!(Expr::Loop { label: #label, body: &#body })
            }
            Expr::While(repeat) => {
                let (label, condition) = (
                    own_label(repeat.label.as_ref()),
                    self.expr(&mut repeat.cond)?,
                );
                let body = self.block(&mut repeat.body, None, None)?;
                quote!(Expr::While { label: #label, condition: &#condition, body: &#body })
            }
            Expr::ForLoop(each) => self.for_loop(each)?,
            Expr::Break(exit) => {
                let (label, value) = (
                    label_name(exit.label.as_ref()),
                    self.optional_expr(exit.expr.as_deref_mut())?,
                );
                quote!(Expr::Break(#label, #value))
            }
            Expr::Continue(next) => {
                let label = label_name(next.label.as_ref());
                quote!(Expr::Continue(#label))
            }
            Expr::Return(exit) => {
                let value = self.optional_expr(exit.expr.as_deref_mut())?;
                quote!(Expr::Return(#value))
            }
            Expr::Let(binding) => {
                let (value, (pattern, _)) = (
                    self.expr(&mut binding.expr)?,
                    self.pattern(&mut binding.pat, true)?,
                );
                quote!(Expr::Let(&#pattern, &#value))
            }
            Expr::Match(choice) => {
                let scrutinee = self.expr(&mut choice.expr)?;
                let arms = choice
                    .arms
                    .iter_mut()
                    .map(|arm| self.arm(arm))
                    .collect::<Result<Vec<_>>>()?;
                quote!(Expr::Match(&#scrutinee, &[#(#arms),*]))
            }
            Expr::Try(attempt) if self.closures > 0 => {
                return unsupported(
                    attempt.question_token,
                    "`?` in a closure",
                    "use `let … else`",
                );
            }
            Expr::Try(attempt) => {
                let value = self.expr(&mut attempt.expr)?;
                self.check_with(&mut attempt.expr, "option");
                quote!(Expr::Try(&#value))
            }
            Expr::Unsafe(block) => {
                return unsupported(block.unsafe_token, "`unsafe`", "use safe code");
            }
            Expr::Macro(call) => return unknown_macro(&call.mac),
            Expr::Range(_) => {
                return unsupported(expr, "a range outside `for`", "use its two bounds");
            }
            _ => {
                return unsupported(
                    expr,
                    "this kind of expression",
                    "compute it outside and capture the result",
                );
            }
        })
    }

    /// Passes `expr` through a function of the probe's, which checks its type.
    pub(super) fn check_with(&self, expr: &mut Expr, function: &str) {
        let (runtime, span) = (self.runtime, expr.span());
        let function = syn::Ident::new(function, span);
        *expr = syn::parse_quote_spanned!(span=> #runtime::probe::#function(#expr));
    }

    fn arm(&mut self, arm: &mut Arm) -> Result<TokenStream> {
        let (pattern, _) = self.pattern(&mut arm.pat, true)?;
        let guard = self.optional_expr(arm.guard.as_mut().map(|(_, guard)| &mut **guard))?;
        let body = self.expr(&mut arm.body)?;
        arm.comma.get_or_insert_default();
        Ok(quote!(Arm { pattern: #pattern, guard: #guard, body: &#body }))
    }

    fn for_loop(&mut self, each: &mut ExprForLoop) -> Result<TokenStream> {
        let (over, (pattern, _)) = (
            self.sequence(&mut each.expr)?,
            self.pattern(&mut each.pat, false)?,
        );
        let (label, body) = (
            own_label(each.label.as_ref()),
            self.block(&mut each.body, None, None)?,
        );
        Ok(quote!(Expr::For { label: #label, pattern: &#pattern, over: &#over, body: &#body }))
    }

    fn sequence(&mut self, sequence: &mut Expr) -> Result<TokenStream> {
        if is_range(sequence) {
            return self.range(sequence);
        }
        let iterators = [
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
        if let Expr::MethodCall(call) = sequence
            && iterators.iter().any(|name| call.method == name)
        {
            let instead =
                "loop over an array, or a range with `rev` or `step_by`, as in `for k in 0..n`";
            return unsupported(&call.method, "iterators", instead);
        }
        let array = self.expr(sequence)?;
        self.check_with(sequence, "iterable");
        Ok(quote!(Sequence::Array(&#array)))
    }

    fn range(&mut self, range: &mut Expr) -> Result<TokenStream> {
        match range {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.range(expr)
            }
            Expr::Range(syn::ExprRange {
                start: Some(start),
                end: Some(end),
                limits,
                ..
            }) => {
                let (start, end) = (self.expr(start)?, self.expr(end)?);
                let inclusive = matches!(limits, RangeLimits::Closed(_));
                Ok(quote!(Sequence::Range { start: &#start, end: &#end, inclusive: #inclusive }))
            }
            Expr::MethodCall(call) => {
                let (inner, line) = (self.range(&mut call.receiver)?, line_of(call.method.span()));
                Ok(
                    match call
                        .args
                        .first_mut()
                        .map(|step| self.expr(step))
                        .transpose()?
                    {
                        Some(step) => quote!(Sequence::Stepped(&#inner, &#step, #line)),
                        None => quote!(Sequence::Reversed(&#inner)),
                    },
                )
            }
            _ => unsupported(range, "a range with no end", "use `loop` and a counter"),
        }
    }
}

fn is_range(expr: &Expr) -> bool {
    match crate::inspect::strip_parens(expr) {
        Expr::MethodCall(call) => {
            (call.method == "rev" || call.method == "step_by") && is_range(&call.receiver)
        }
        other => matches!(other, Expr::Range(_)),
    }
}

fn unknown_macro<T>(call: &syn::Macro) -> Result<T> {
    unsupported(
        &call.path,
        "this macro",
        "write out its expansion, or make it a `#[kokkos::function]`",
    )
}
