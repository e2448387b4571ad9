//! The terms that a kernel adds to a `ScatterSum`.

use super::Flow;
use super::body::Body;
use crate::intrinsics::Intrinsic;
use crate::program::{Comparison, Operation, Report, Statement, Value};
use crate::syntax::Line;
use crate::{Number, Type};

const F64: Type = Type::Number(Number::Float(8));

impl Body<'_> {
    /// Checks a float that is to be added to a view of `sums`, and gives it in fixed point.
    pub(super) fn fixed_term(&mut self, sums: Value, term: Value, line: Line) -> Flow<Value> {
        let is_single = self.type_of(term) != F64;
        let term = self.cast(term, &F64)?;
        let size = self.intrinsic("abs", vec![term], F64);
        let largest = self.intrinsic("largest_term", vec![sums], F64);
        let condition = self.compare_primitives(Comparison::Le, size, largest);
        let otherwise = self.block_of(|body| {
            let number = body.intrinsic("view_number", vec![sums], Type::USIZE);
            let recorded = body.tuple(vec![term, largest, number]);
            let site = body.new_site(line, Report::Term { is_single });
            body.emit(Statement::Panic(site, recorded));
            Ok(())
        })?;
        self.emit(Statement::If {
            condition,
            then: Vec::new(),
            otherwise,
        });
        Ok(self.intrinsic("fixed_term", vec![sums, term], Type::fixed_sum()))
    }

    /// Calls the method `name` of the first of `operands`.
    fn intrinsic(&mut self, name: &str, operands: Vec<Value>, result: Type) -> Value {
        let receiver = self.type_of(operands[0]);
        let intrinsic =
            Intrinsic::find(name, Some(&receiver), &result).expect("it is in the table");
        self.define(result, Operation::Intrinsic(intrinsic, operands))
    }
}
