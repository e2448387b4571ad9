//! The C++ types that lift and join a reduction's values. `reducers.cu` says what they have.

use super::code::Code;
use super::types::Types;
use super::{literal, names};
use kokkos_ir::program::{Combiner, FunctionId, Program, ReducerId};
use kokkos_ir::{BuiltinReducer, Constant, Type};

pub(super) fn name(id: ReducerId) -> String {
    format!("Reducer{}", id.0)
}

/// Defines all the program's reducers.
pub(super) fn print_all(program: &Program, types: &mut Types, code: &mut Code) {
    for (number, reducer) in program.reducers.iter().enumerate() {
        let own_name = name(ReducerId(number));
        let whole = Part {
            name: format!("{own_name}_part"),
            state: format!("(*({}*)joining.reducer)", types.name(&reducer.state)),
            value: reducer.value.clone(),
            partial: reducer.partial.clone(),
        };
        let index = types.name(&reducer.index);
        let mut printer = ReducerPrinter {
            program,
            types,
            code,
            index,
        };
        let plain = printer.part(&reducer.combiner, &whole);
        code.line(format!("using {own_name} = Suited<{plain}>::Reducer;"));
        code.blank_line();
    }
}

struct ReducerPrinter<'a> {
    program: &'a Program,
    types: &'a mut Types,
    code: &'a mut Code,
    /// The C++ type of an index.
    index: String,
}

/// A reducer, or the one for an item of its values.
struct Part {
    /// What to call its struct, if it needs one.
    name: String,
    /// The place of its own value.
    state: String,
    value: Type,
    partial: Type,
}

/// The bodies of a reducer's functions.
struct Members {
    is_exact: String,
    identity: String,
    lift: String,
    join: String,
    store: String,
}

impl Part {
    fn item(&self, position: usize, state: String) -> Self {
        let item_of = |ty: &Type| match ty {
            Type::Array(item, _) => Type::clone(item),
            _ => ty.part(position).expect("a tuple of reducers takes tuples"),
        };
        Self {
            name: format!("{}_{position}", self.name),
            state,
            value: item_of(&self.value),
            partial: item_of(&self.partial),
        }
    }
}

impl ReducerPrinter<'_> {
    /// Defines what `part` needs, and gives its C++ type.
    fn part(&mut self, combiner: &Combiner, part: &Part) -> String {
        match combiner {
            Combiner::Builtin(builtin, identity) => self.builtin(*builtin, identity, part),
            Combiner::Each(item) => {
                let item = self.part(item, &part.item(0, part.state.clone()));
                return format!("Each<{item}, {}>", part.value.part_count().unwrap_or(0));
            }
            Combiner::Tuple(items) => {
                let members = self.tuple(items, part);
                self.define(part, members);
            }
            Combiner::Custom {
                identity,
                lift,
                join,
            } => {
                let partial = self.types.name(&part.partial);
                let lifted = format!(", value, bit_cast<{}>(index)", self.index);
                let members = Members {
                    is_exact: "false".into(),
                    identity: self.call(*identity, part, ""),
                    lift: self.call(*lift, part, &lifted),
                    join: self.call(*join, part, ", left, right"),
                    store: format!("Plain<{partial}, {partial}>::store(total, targets, index);"),
                };
                self.define(part, members);
            }
        }
        part.name.clone()
    }

    fn builtin(&mut self, builtin: BuiltinReducer, identity: &Constant, part: &Part) {
        let value = self.types.name(&part.value);
        let partial = self.types.name(&part.partial);
        let identity = match identity.bits() {
            Some(bits) => literal::literal(bits, &identity.ty),
            None => {
                let table = format!("{}_identity", part.name);
                self.code
                    .line(literal::table(&table, &partial, &identity.bytes));
                literal::table_place(&table, &partial)
            }
        };
        let head = format!("struct {} : {builtin:?}<{value}, {partial}>", part.name);
        let member = format!("static {partial} identity(Joining) {{ return {identity}; }}");
        self.code.item(head, &[member], ";");
    }

    /// A statement that returns what one of the user's functions gives, and reports its fault.
    fn call(&self, function: FunctionId, part: &Part, arguments: &str) -> String {
        let function = names::function(self.program, function);
        let call = format!("{function}(faults, &{}{arguments})", part.state);
        format!(
            "return run_reporting<Solo>(joining.reporting, [&](auto& faults) {{ return {call}; }});"
        )
    }

    fn tuple(&mut self, combiners: &[Combiner], part: &Part) -> Members {
        let mut is_exact = Vec::new();
        let mut identity = Vec::new();
        let mut lift = Vec::new();
        let mut join = Vec::new();
        let mut store = Vec::new();
        for (k, combiner) in combiners.iter().enumerate() {
            let item = self.part(combiner, &part.item(k, format!("{}._{k}", part.state)));
            is_exact.push(format!("{item}::EXACT"));
            identity.push(format!("{item}::identity(joining)"));
            lift.push(format!("{item}::lift(joining, value._{k}, index)"));
            join.push(format!("{item}::join(joining, left._{k}, right._{k})"));
            store.push(format!("{item}::store(total._{k}, targets, index);"));
        }
        let returned = |items: Vec<String>| format!("return {{{}}};", items.join(", "));
        Members {
            is_exact: is_exact.join(" && "),
            identity: returned(identity),
            lift: returned(lift),
            join: returned(join),
            store: store.join(" "),
        }
    }

    fn define(&mut self, part: &Part, members: Members) {
        let value = self.types.name(&part.value);
        let functions = [
            (
                "static Partial identity(Joining joining)".to_owned(),
                members.identity,
            ),
            (
                format!(
                    "template <class I> static Partial lift(Joining joining, const {value}& value, I index)"
                ),
                members.lift,
            ),
            (
                "static Partial join(Joining joining, const Partial& left, const Partial& right)"
                    .into(),
                members.join,
            ),
            (
                "static void store(const Partial& total, const ResultAddress*& targets, u64 index)"
                    .into(),
                members.store,
            ),
        ];
        self.code.open(format!("struct {}", part.name));
        self.code.line(format!(
            "using Partial = {};",
            self.types.name(&part.partial)
        ));
        self.code.line(format!(
            "static constexpr bool EXACT = {};",
            members.is_exact
        ));
        for (head, body) in functions {
            self.code.open(head);
            self.code.line(body);
            self.code.close("");
        }
        self.code.close(";");
        self.code.blank_line();
    }
}
