//! Translates blocks, statements, branches and loops.
//!
//! These need no slots of their own, so the probe mostly keeps them as they are. The syntax of
//! `for k in a..b { break; }` is:
//!
//! ```text
//! Expr::For {
//!     label: None,
//!     pattern: &Pattern::Bind { name: "k", … },
//!     over: &Expr::Range { start: Some(&Expr::Name("a")), … },
//!     body: &Expr::Block { statements: &[Statement::Run(Expr::Break(None, None), line)], … },
//! }
//! ```

use super::{Translator, unsupported};
use crate::emit::{line_of, option_tokens};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{
    Block, Expr, ExprForLoop, ExprIf, ExprMatch, ExprParen, ExprTry, Ident, Item, Label, Lifetime,
    Local, Macro, Pat, Result, Stmt, Type, parse_quote, parse_quote_spanned,
};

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
        let outer_blocks = self.declared_constants.len();
        self.declare_constants(block);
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
                Stmt::Item(Item::Const(_)) => {}
                Stmt::Item(item) => {
                    let what = "`use`, or any item but a `const`";
                    return unsupported(item, what, "declare this outside it");
                }
                Stmt::Macro(call) => return unknown_macro(&call.mac),
            }
            block.stmts.push(statement);
            block.stmts.extend(added_to_probe);
        }
        self.declared_constants.truncate(outer_blocks);
        let label = declared_label(label);
        let tail = option_tokens(tail);
        Ok(quote!(Expr::Block { label: #label, statements: &[#(#statements),*], tail: #tail }))
    }

    /// Notes the `const` items of `block`, which are in scope in all of it.
    fn declare_constants(&mut self, block: &Block) {
        let mut constants = Vec::new();
        for statement in &block.stmts {
            if let Stmt::Item(Item::Const(constant)) = statement {
                constants.push(constant.clone());
            }
        }
        if !constants.is_empty() {
            self.declared_constants.push(constants);
        }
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
        let mut value = self.expr(&mut init.expr)?;
        if is_declared_as_slice(&local.pat) {
            let slot = self.new_slot(init.expr.span());
            Self::record_type(&mut init.expr, slot);
            value = quote!(Expr::Cast(&#value, #slot));
        }
        let otherwise = self.optional_expr(after_keyword(&mut init.diverge))?;
        Ok(vec![quote! {
            Statement::Let { pattern: #pattern, value: #value, otherwise: #otherwise, line: #line }
        }])
    }

    /// Returns `Some(&syntax)` or `None`, as tokens.
    pub(super) fn optional_expr(&mut self, expr: Option<&mut Expr>) -> Result<TokenStream> {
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
            Expr::Try(attempt) if self.closure_depth > 0 => {
                *expr = as_match(attempt);
                self.expr(expr)
            }
            Expr::Try(attempt) => self.question_mark(attempt),
            Expr::Unsafe(block) => unsupported(block.unsafe_token, "`unsafe`", "use safe code"),
            Expr::Macro(call) => unknown_macro(&call.mac),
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
        let value = self.expr(&mut attempt.expr)?;
        // A device has `?` only for `Option`.
        self.check_type_with(&mut attempt.expr, "option");
        Ok(quote!(Expr::Try(&#value)))
    }

    fn for_loop(&mut self, for_loop: &mut ExprForLoop) -> Result<TokenStream> {
        let over = self.expr(&mut for_loop.expr)?;
        let pattern = self.irrefutable_pattern(&mut for_loop.pat)?;
        let label = declared_label(for_loop.label.as_ref());
        let body = self.block(&mut for_loop.body, None, None)?;
        Ok(quote!(Expr::For { label: #label, pattern: &#pattern, over: &#over, body: &#body }))
    }
}

/// What `attempt` means for an `Option`. A device does not know the type of a closure's result, so
/// there the `None` needs a slot of its own.
fn as_match(attempt: &ExprTry) -> Expr {
    let value = Ident::new("__kokkos_found", Span::mixed_site());
    let mut choice: ExprMatch = parse_quote_spanned! {attempt.question_token.span=>
        match () {
            Some(#value) => #value,
            None => return None,
        }
    };
    // Parsing the operand again would undo what the analysis has made verbatim.
    choice.expr = attempt.expr.clone();
    Expr::Paren(ExprParen {
        attrs: Vec::new(),
        paren_token: Default::default(),
        expr: Box::new(Expr::Match(choice)),
    })
}

/// Whether `pattern` has a type like `&[f64]`, to which Rust coerces a reference to an array.
fn is_declared_as_slice(pattern: &Pat) -> bool {
    if let Pat::Type(typed) = pattern
        && let Type::Reference(reference) = &*typed.ty
    {
        return matches!(*reference.elem, Type::Slice(_));
    }
    false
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
