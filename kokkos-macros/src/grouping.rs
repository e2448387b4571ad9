//! Keeps the grouping of expressions that `macro_rules!` substituted.
//!
//! With `$e` as `a + b`, `2 * $e` means `2 * (a + b)`, because the expression arrives between
//! invisible delimiters. rustc ignores those in the output of a procedural macro, where the same
//! tokens would mean `2 * a + b`. So they must become real parentheses.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, ExprParen, Macro, Pat, Stmt};

/// A visitor that turns invisible groups into parentheses, wherever the grouping could matter.
pub(crate) struct Parenthesise;

impl VisitMut for Parenthesise {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr
            && !is_indivisible(&group.expr)
        {
            *expr = Expr::Paren(ExprParen {
                attrs: std::mem::take(&mut group.attrs),
                paren_token: syn::token::Paren(group.group_token.span),
                expr: group.expr.clone(),
            });
        }
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        match statement {
            // A whole statement has no neighbour to bind to, so it needs no parentheses. They would
            // also do harm, since a block in parentheses must be followed by a semicolon.
            Stmt::Expr(Expr::Group(group), _) => self.visit_expr_mut(&mut group.expr),
            _ => visit_mut::visit_stmt_mut(self, statement),
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        call.tokens = parenthesise_operands(call.tokens.clone());
    }

    // An attribute does not allow parentheses around its literals.
    fn visit_attribute_mut(&mut self, _: &mut Attribute) {}

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        // A range pattern does not allow parentheses around its bounds.
        if !matches!(pattern, Pat::Range(_)) {
            visit_mut::visit_pat_mut(self, pattern);
        }
    }
}

/// Whether no operator beside `expr` could bind to only a part of it.
fn is_indivisible(expr: &Expr) -> bool {
    matches!(
        expr,
        Expr::Array(_)
            | Expr::Call(_)
            | Expr::Group(_)
            | Expr::Index(_)
            | Expr::Infer(_)
            | Expr::Lit(_)
            | Expr::Macro(_)
            | Expr::MethodCall(_)
            | Expr::Paren(_)
            | Expr::Path(_)
            | Expr::Repeat(_)
            | Expr::Tuple(_)
    )
}

/// Adds the parentheses in the arguments of a macro. Their grammar is unknown, so this works on
/// tokens, and changes only groups that are clearly operands.
fn parenthesise_operands(arguments: TokenStream) -> TokenStream {
    let mut tokens: Vec<TokenTree> = arguments.into_iter().collect();
    for position in 0..tokens.len() {
        let TokenTree::Group(group) = &tokens[position] else {
            continue;
        };
        let before = &tokens[..position];
        let after = &tokens[position + 1..];
        let mut delimiter = group.delimiter();
        if delimiter == Delimiter::None && is_compound_operand(before, group, after) {
            delimiter = Delimiter::Parenthesis;
        }
        let mut rebuilt = Group::new(delimiter, parenthesise_operands(group.stream()));
        rebuilt.set_span(group.span());
        tokens[position] = rebuilt.into();
    }
    tokens.into_iter().collect()
}

/// Whether the invisible `group` holds an operator, and has a neighbour that could bind to a part
/// of it. With `$e` as `a + b`, that holds in `m!(2 * $e)`, but not in `m!(2, $e)`.
fn is_compound_operand(before: &[TokenTree], group: &Group, after: &[TokenTree]) -> bool {
    let is_separator = |token: &TokenTree| is_punct(token, ',') || is_punct(token, ';');
    if before.last().is_none_or(is_separator) && after.first().is_none_or(is_separator) {
        return false;
    }
    match syn::parse2(group.stream()) {
        // A negative number may be the bound of a pattern, where parentheses are not allowed. It
        // needs them only before a method, which would bind more tightly than its sign.
        Ok(Expr::Unary(unary)) if matches!(*unary.expr, Expr::Lit(_)) => {
            matches!(after, [dot, TokenTree::Ident(_), ..] if is_punct(dot, '.'))
        }
        Ok(
            Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Reference(_) | Expr::Unary(_),
        ) => true,
        _ => false,
    }
}

fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}
