//! The C++ type that lifts and joins a reduction's values. See `reducers.cu`.

use super::function::{Flow, Stop, unsupported};
use super::module::Module;
use kokkos_core::Reducer;
use kokkos_core::ir::{Callee, DeviceType, Reduction, Type};

/// A block keeps a few dozen in shared memory at most, of which it has 48 KiB.
const MAX_PARTIAL_BYTES: usize = 2 << 10;
/// It travels among the launch's parameters.
const MAX_STATE_BYTES: usize = 512;

pub(crate) struct Reducing {
    reducer: Reduction,
    /// The type of the reducer's own value.
    state: Type,
    pub(crate) partial: Type,
}

impl Reducing {
    pub(crate) fn of<V, R: Reducer<V>>() -> Self {
        Self {
            reducer: R::mark_this_impl_with_kokkos_function(),
            state: R::describe(),
            partial: R::Partial::describe(),
        }
    }

    /// How many views receive the result.
    pub(crate) fn targets(&self) -> usize {
        fn count(reducer: &Reduction) -> usize {
            if let Reduction::Tuple(items) = reducer { items.iter().map(count).sum() } else { 1 }
        }
        count(&self.reducer)
    }
}

impl Module {
    /// Defines what `reduce.cu` needs for values of type `value`, and names the reducer.
    pub(super) fn reducer(&mut self, reducing: &Reducing, value: &Type) -> Flow<String> {
        for (what, ty, limit) in
            [("result", &reducing.partial, MAX_PARTIAL_BYTES), ("reducer", &reducing.state, MAX_STATE_BYTES)]
        {
            let size = ty.layout().size;
            if size > limit {
                return Err(Stop::Refused(format!(
                    "its {what} has {size} bytes, but a GPU reduces at most {limit}; split the reduction"
                )));
            }
        }
        let (state, targets) = (self.type_name(&reducing.state), reducing.targets());
        self.define(&format!("constexpr int TARGETS = {targets};\nusing ReducerState = {state};"));
        self.part(&reducing.reducer, "(*(ReducerState*)joining.reducer)", value, &reducing.partial)
    }

    /// `state` is the place of this part's own value.
    fn part(&mut self, reducer: &Reduction, state: &str, value: &Type, partial: &Type) -> Flow<String> {
        let (value_name, partial_name) = (self.type_name(value), self.type_name(partial));
        let [exact, lift, join, store] = match (reducer, value, partial) {
            (Reduction::Builtin(name), ..) => return Ok(format!("{name}<{value_name}, {partial_name}>")),
            (Reduction::Each(inner), Type::Array(element, len), _) => {
                return Ok(format!("Each<{}, {len}>", self.part(inner, state, element, element)?));
            }
            (
                &Reduction::Custom {
                    lift: Callee::Function(lift, describe_lift),
                    join: Callee::Function(join, describe_join),
                },
                ..,
            ) => {
                let (lift, join) =
                    (self.function(lift, describe_lift)?.name, self.function(join, describe_join)?.name);
                let call = |name: &str, arguments: &str| {
                    format!(
                        "Faults faults{{joining.reporting}}; return {name}(faults, &{state}, {arguments});"
                    )
                };
                [
                    "false".into(),
                    call(&lift, "value, index"),
                    call(&join, "left, right"),
                    "*(Partial*)*targets++ = total;".into(),
                ]
            }
            (Reduction::Tuple(reducers), Type::Tuple(values), Type::Tuple(partials)) => {
                let item =
                    |k: usize| self.part(&reducers[k], &format!("{state}._{k}"), &values[k], &partials[k]);
                let items = (0..reducers.len()).map(item).collect::<Flow<Vec<_>>>()?;
                let each = |separator: &str, print: &dyn Fn(&str, usize) -> String| {
                    items
                        .iter()
                        .enumerate()
                        .map(|(k, item)| print(item, k))
                        .collect::<Vec<_>>()
                        .join(separator)
                };
                [
                    each(" && ", &|item, _| format!("{item}::EXACT")),
                    format!(
                        "return {{{}}};",
                        each(", ", &|item, k| format!("{item}::lift(joining, value._{k}, index)"))
                    ),
                    format!(
                        "return {{{}}};",
                        each(", ", &|item, k| format!("{item}::join(joining, left._{k}, right._{k})"))
                    ),
                    each(" ", &|item, k| format!("{item}::store(total._{k}, targets);")),
                ]
            }
            _ => return unsupported("this reducer"),
        };
        let name = self.fresh("Reducer");
        self.define(&format!(
            "struct {name} {{\n  using Partial = {partial_name};\n  static constexpr bool EXACT = {exact};\n  \
             static Partial lift(Joining joining, const {value_name}& value, u64 index) {{ {lift} }}\n  \
             static Partial join(Joining joining, const Partial& left, const Partial& right) {{ {join} }}\n  \
             static void store(const Partial& total, void* const*& targets) {{ {store} }}\n}};"
        ));
        Ok(name)
    }
}
