//! Blocks, statements, branches and loops.

use super::translate::{Translator, check_attributes, line, optional, unsupported};
use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprForLoop, Label, Lifetime, Local, RangeLimits, Result, Stmt, parse_quote};

fn label_name(label: Option<&Lifetime>) -> TokenStream {
    optional(label.map(|label| label.ident.to_string()))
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
            let (line, mut probes) = (line(statement.span()), Vec::new());
            match &mut statement {
                Stmt::Local(local) => statements.extend(self.local(local, &line, &mut probes)?),
                Stmt::Expr(expr, None) if position + 1 == count => {
                    tail = Some(self.expr_cast_to(expr, cast)?)
                }
                Stmt::Expr(expr, _) => {
                    let expr = self.expr(expr)?;
                    statements.push(quote!(Statement::Run(#expr, #line)));
                }
                Stmt::Item(item) => return unsupported(item, "items or `use`", "declare this outside it"),
                Stmt::Macro(call) => {
                    return unsupported(&call.mac.path, "this macro", "write out its expansion");
                }
            }
            block.stmts.push(statement);
            block.stmts.extend(probes);
        }
        let (label, tail) = (own_label(label), optional(tail.map(|tail| quote!(&#tail))));
        Ok(quote!(Expr::Block { label: #label, statements: &[#(#statements),*], tail: #tail }))
    }

    /// Pushes to `probes` what must follow the `let` to learn the types of variables with no value yet.
    fn local(
        &mut self,
        local: &mut Local,
        line: &TokenStream,
        probes: &mut Vec<Stmt>,
    ) -> Result<Vec<TokenStream>> {
        check_attributes(&local.attrs)?;
        let mut names = Vec::new();
        let pattern = super::pattern::pattern(&local.pat, &mut names)?;
        let Some(init) = &mut local.init else {
            let declare = |name: syn::Ident| {
                let slot = self.new_slot();
                let (slot_name, text) = (Self::slot_name(slot, name.span()), name.to_string());
                probes.push(parse_quote!(if false { #name = #slot_name.makes(); loop {} }));
                quote!(Statement::Declare(#text, #slot))
            };
            return Ok(names.into_iter().map(declare).collect());
        };
        if let Some((keyword, _)) = &init.diverge {
            return unsupported(keyword, "`let … else`", "use `if`");
        }
        let value = self.expr(&mut init.expr)?;
        Ok(vec![quote!(Statement::Let(#pattern, #value, #line))])
    }

    fn optional_expr(&mut self, expr: Option<&mut Expr>) -> Result<TokenStream> {
        Ok(optional(expr.map(|expr| self.expr(expr)).transpose()?.map(|expr| quote!(&#expr))))
    }

    pub(super) fn control_flow(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        Ok(match expr {
            Expr::If(choice) => {
                let condition = self.expr(&mut choice.cond)?;
                let then = self.block(&mut choice.then_branch, None, None)?;
                let otherwise =
                    self.optional_expr(choice.else_branch.as_mut().map(|(_, branch)| &mut **branch))?;
                quote!(Expr::If { condition: &#condition, then: &#then, otherwise: #otherwise })
            }
            Expr::Loop(repeat) => {
                let (label, body) =
                    (own_label(repeat.label.as_ref()), self.block(&mut repeat.body, None, None)?);
                quote!(Expr::Loop { label: #label, body: &#body })
            }
            Expr::While(repeat) => {
                let (label, condition) = (own_label(repeat.label.as_ref()), self.expr(&mut repeat.cond)?);
                let body = self.block(&mut repeat.body, None, None)?;
                quote!(Expr::While { label: #label, condition: &#condition, body: &#body })
            }
            Expr::ForLoop(each) => self.for_loop(each)?,
            Expr::Break(exit) => {
                let (label, value) =
                    (label_name(exit.label.as_ref()), self.optional_expr(exit.expr.as_deref_mut())?);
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
            Expr::Unsafe(block) => return unsupported(block.unsafe_token, "`unsafe`", "use safe code"),
            Expr::Macro(call) => return unsupported(&call.mac.path, "this macro", "write out its expansion"),
            Expr::Match(choice) => return unsupported(choice.match_token, "`match`", "use `if`"),
            Expr::Range(_) => return unsupported(expr, "a range outside `for`", "use its two bounds"),
            _ => {
                return unsupported(
                    expr,
                    "this kind of expression",
                    "compute it outside and capture the result",
                );
            }
        })
    }

    fn for_loop(&mut self, each: &mut ExprForLoop) -> Result<TokenStream> {
        let mut iterated = &mut *each.expr;
        while let Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) =
            iterated
        {
            iterated = expr;
        }
        let Expr::Range(syn::ExprRange { start: Some(start), end: Some(end), limits, .. }) = iterated else {
            return unsupported(iterated, "a loop over this", "loop over a range, as in `for k in 0..n`");
        };
        let inclusive = matches!(limits, RangeLimits::Closed(_));
        let (start, end) = (self.expr(start)?, self.expr(end)?);
        let pattern = super::pattern::pattern(&each.pat, &mut Vec::new())?;
        let (label, body) = (own_label(each.label.as_ref()), self.block(&mut each.body, None, None)?);
        Ok(quote!(Expr::For {
            label: #label, pattern: &#pattern, start: &#start, end: &#end, inclusive: #inclusive, body: &#body,
        }))
    }
}
