//! Keeps the grouping of expressions that `macro_rules!` substituted.
//!
//! With `$e` as `a + b`, `2 * $e` means `2 * (a + b)`, because the expression arrives between invisible
//! delimiters. rustc ignores those in the output of a procedural macro, so they must become real parentheses.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, ExprParen, Macro, Pat, Stmt};

/// Visit any syntax with this to make its invisible groups visible.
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
        // A whole statement has no neighbour to bind to, and a block in parentheses would need a semicolon.
        match statement {
            Stmt::Expr(Expr::Group(group), _) => self.visit_expr_mut(&mut group.expr),
            _ => visit_mut::visit_stmt_mut(self, statement),
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        call.tokens = parenthesise_operands(call.tokens.clone());
    }

    // Neither allows parentheses around its literals.
    fn visit_attribute_mut(&mut self, _: &mut Attribute) {}

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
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

/// The same for the arguments of a macro, whose grammar is unknown.
fn parenthesise_operands(arguments: TokenStream) -> TokenStream {
    let mut tokens: Vec<TokenTree> = arguments.into_iter().collect();
    for position in 0..tokens.len() {
        let TokenTree::Group(group) = &tokens[position] else {
            continue;
        };
        let mut delimiter = group.delimiter();
        if delimiter == Delimiter::None && is_compound_operand(&tokens, position) {
            delimiter = Delimiter::Parenthesis;
        }
        let mut rebuilt = Group::new(delimiter, parenthesise_operands(group.stream()));
        rebuilt.set_span(group.span());
        tokens[position] = rebuilt.into();
    }
    tokens.into_iter().collect()
}

/// Whether the invisible group at `position` holds an operator, and stands beside more than a separator.
fn is_compound_operand(tokens: &[TokenTree], position: usize) -> bool {
    let is_mark = |token: &TokenTree, marks: &[char]| match token {
        TokenTree::Punct(mark) => marks.contains(&mark.as_char()),
        _ => false,
    };
    let before = tokens[..position].last();
    let after = &tokens[position + 1..];
    let stands_alone = before
        .into_iter()
        .chain(after.first())
        .all(|token| is_mark(token, &[',', ';']));
    if stands_alone {
        return false;
    }
    let TokenTree::Group(group) = &tokens[position] else {
        return false;
    };
    match syn::parse2(group.stream()) {
        // A negative number may be the bound of a pattern. Only a method after it could bind more tightly.
        Ok(Expr::Unary(unary)) if matches!(*unary.expr, Expr::Lit(_)) => {
            matches!(after, [dot, TokenTree::Ident(_), ..] if is_mark(dot, &['.']))
        }
        Ok(
            Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Reference(_) | Expr::Unary(_),
        ) => true,
        _ => false,
    }
}
