//! Removes the checks that the range analysis shows can never fail, in any launch.

use crate::analyse::proven_checks;
use crate::program::{Program, Statement, rewrite_blocks};

pub(super) fn run(program: &mut Program) {
    let is_proven = proven_checks(program);
    let is_needless =
        |statement: &Statement| matches!(statement, Statement::Check(_, site) if is_proven[site.0]);
    for function in &mut program.functions {
        rewrite_blocks(&mut function.body, &mut |block| {
            block.retain(|statement| !is_needless(statement));
        });
    }
}
