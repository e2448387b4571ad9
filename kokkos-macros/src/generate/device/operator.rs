//! Operators. The probe records their operands' types, which tell a built-in one from the user's.

use super::{Translator, unsupported};
use crate::emit::line_of;
use crate::inspect::strip_parens;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprUnary, Ident, Result, UnOp, parse_quote};

/// The traits that operators go through. The position of each is its number in the probe.
#[rustfmt::skip]
const TRAITS: [&str; 24] = [
    "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr",
    "AddAssign", "SubAssign", "MulAssign", "DivAssign", "RemAssign",
    "BitAndAssign", "BitOrAssign", "BitXorAssign", "ShlAssign", "ShrAssign",
    "Neg", "Not", "PartialEq", "PartialOrd",
];

pub(crate) fn operator_code(trait_name: &str) -> Option<u8> {
    TRAITS
        .iter()
        .position(|known| *known == trait_name)
        .map(|position| position as u8)
}

/// The runtime's name for `op`, and whether it assigns too.
fn classify(op: &BinOp) -> Option<(&'static str, bool)> {
    macro_rules! table {
        ($($plain:ident $($compound:ident)?;)*) => {
            match op {
                $(BinOp::$plain(_) => Some((stringify!($plain), false)),
                $(BinOp::$compound(_) => Some((stringify!($plain), true)),)?)*
                _ => None,
            }
        };
    }
    table! {
        Add AddAssign; Sub SubAssign; Mul MulAssign; Div DivAssign; Rem RemAssign;
        BitAnd BitAndAssign; BitOr BitOrAssign; BitXor BitXorAssign; Shl ShlAssign; Shr ShrAssign;
        Eq; Ne; Lt; Le; Gt; Ge; And; Or;
    }
}

/// Whether `expr` is a number that takes its type from an enclosing cast.
fn is_literal(expr: &Expr) -> bool {
    match strip_parens(expr) {
        Expr::Unary(unary) => is_literal(&unary.expr),
        Expr::Block(block) => {
            matches!(block.block.stmts.last(), Some(syn::Stmt::Expr(tail, None)) if is_literal(tail))
        }
        other => matches!(other, Expr::Lit(_)),
    }
}

impl Translator<'_> {
    fn operator_slot(&mut self, trait_name: &str, right: &TokenStream, at: Span) -> usize {
        let (runtime, code) = (self.runtime, operator_code(trait_name));
        self.slot_from(
            at,
            quote!(#runtime::probe::Slot::<(), #runtime::probe::Operation<#code, _, #right>>::EMPTY),
        )
    }

    pub(super) fn unary(
        &mut self,
        unary: &mut ExprUnary,
        cast: Option<usize>,
    ) -> Result<TokenStream> {
        if let UnOp::Deref(_) = unary.op {
            return self
                .expr(&mut unary.expr)
                .map(|operand| quote!(Expr::Deref(&#operand)));
        }
        let (line, negates) = (line_of(unary.span()), matches!(unary.op, UnOp::Neg(_)));
        let cast = cast.filter(|_| is_literal(&unary.expr));
        let operand = self.expr_cast_to(&mut unary.expr, cast)?;
        // The cast's slot has no callee, which means a built-in operator.
        let slot = cast.unwrap_or_else(|| {
            let slot = self.operator_slot(
                if negates { "Neg" } else { "Not" },
                &quote!(()),
                unary.op.span(),
            );
            Self::wrap(&mut unary.expr, slot, "only");
            let wrapped = &unary.expr;
            unary.expr = parse_quote!(#wrapped.0);
            slot
        });
        Ok(if negates {
            quote!(Expr::Negate(&#operand, #slot, #line))
        } else {
            quote!(Expr::Not(&#operand, #slot))
        })
    }

    pub(super) fn binary(&mut self, binary: &mut ExprBinary) -> Result<TokenStream> {
        let Some((name, assigns)) = classify(&binary.op) else {
            return unsupported(binary.op, "this operator", "write it out");
        };
        let (op, line) = (Ident::new(name, Span::call_site()), line_of(binary.span()));
        let (left, right) = (self.expr(&mut binary.left)?, self.expr(&mut binary.right)?);
        let trait_name = match name {
            "And" | "Or" => return Ok(quote!(Expr::Logical(Operator::#op, &#left, &#right))),
            "Eq" | "Ne" => "PartialEq".into(),
            "Lt" | "Le" | "Gt" | "Ge" => "PartialOrd".into(),
            _ => format!("{name}{}", if assigns { "Assign" } else { "" }),
        };
        let slot = self.operator_slot(&trait_name, &quote!(_), binary.op.span());
        Self::wrap(&mut binary.right, slot, "right");
        if assigns {
            let (name, place) = (Self::slot_name(slot, binary.left.span()), &binary.left);
            binary.left = parse_quote!(*#name.target(&mut #place));
            return Ok(quote!(Expr::Compound(Operator::#op, &#left, &#right, #slot, #line)));
        }
        Self::wrap(&mut binary.left, slot, "left");
        Ok(quote!(Expr::Binary(Operator::#op, &#left, &#right, #slot, #line)))
    }
}
