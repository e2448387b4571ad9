//! Whether the CPU may *split* a kernel's `for` loops, which runs the start of many passes ahead of
//! the rest of them.
//!
//! That must not change which fault comes first, so what runs ahead must not fail or print. The macro
//! tests the subscripts of captured views there without faulting. It knows no types and cannot see
//! into calls, so this rules out all else that could fail in a loop.

use super::proven_checks;
use crate::Type;
use crate::program::{Operation, Program, Report, SiteId, Statement, walk};
use crate::syntax::Write;

/// Whether the `for` loops of the body print nothing, and can fail only where the body itself has a
/// subscript of a captured view or of scratch.
pub(super) fn may_split_loops(program: &Program) -> bool {
    let mut in_loops = Vec::new();
    walk(&program.function(program.body).body, &mut |statement| {
        if let Statement::For(counted) = statement {
            walk(&counted.body, &mut |inner| in_loops.push(inner));
        }
    });
    let is_subscript =
        |site: SiteId| matches!(program.sites[site.0].report, Report::ViewBounds { .. });
    // Only a loop whose subscripts depend on data is ever split, so other kernels are spared the proofs.
    let depends_on_data = |statement: &&Statement| match statement {
        Statement::Check(_, site) => is_subscript(*site) && !program.sites[site.0].is_predicted,
        _ => false,
    };
    if !in_loops.iter().any(depends_on_data) || has_views_under_other_names(program) {
        return false;
    }

    let is_proven = proven_checks(program);
    let is_quiet = |statement: &Statement, quiet_functions: &[bool]| match statement {
        Statement::Check(_, site) => is_proven[site.0],
        Statement::Panic(..) | Statement::Print(..) => false,
        Statement::Let(_, Operation::Call(callee, _)) => quiet_functions[callee.0],
        _ => true,
    };
    // A function comes after those that it calls.
    let mut quiet_functions = Vec::new();
    for function in &program.functions {
        let mut all_are_quiet = true;
        walk(&function.body, &mut |statement| {
            all_are_quiet &= is_quiet(statement, &quiet_functions);
        });
        quiet_functions.push(all_are_quiet);
    }
    in_loops.into_iter().all(|statement| match statement {
        Statement::Check(_, site) if is_subscript(*site) => true,
        _ => is_quiet(statement, &quiet_functions),
    })
}

/// Whether the body may read a view that it does not name as a capture, as after `let s = x;`.
fn has_views_under_other_names(program: &Program) -> bool {
    let mut takes_subview = false;
    walk(&program.function(program.body).body, &mut |statement| {
        takes_subview |= matches!(statement, Statement::Let(_, Operation::Subview { .. }));
    });
    let mut captures = program.captures.iter().zip(program.syntax.captures);
    takes_subview
        || captures.any(|(capture, usage)| match capture.ty {
            Type::Span(..) => usage.escapes && usage.write == Write::Never,
            _ => holds_view(&capture.ty),
        })
}

fn holds_view(ty: &Type) -> bool {
    match ty {
        Type::Span(..) => true,
        Type::Ref(inner) | Type::Array(inner, _) => holds_view(inner),
        Type::Tuple(items) => items.iter().any(holds_view),
        Type::Record(record) => record.fields.iter().any(|field| holds_view(&field.ty)),
        Type::Bool | Type::Number(_) | Type::Complex(_) => false,
    }
}
