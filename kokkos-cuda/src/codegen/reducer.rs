//! The C++ type that lifts and joins a reduction's values. See `reducers.cu`.

use super::function::{Flow, Stop, unsupported};
use super::module::Module;
use kokkos_ir::{Callee, Reducing, Reduction, Type};

/// A block keeps a few dozen in shared memory at most, of which it has 48 KiB.
const MAX_PARTIAL_BYTES: usize = 2 << 10;
/// In a team or a scan, every thread keeps dozens.
const MAX_SMALL_PARTIAL_BYTES: usize = 256;
/// It travels among the launch's parameters.
const MAX_STATE_BYTES: usize = 512;

impl Module {
    /// Defines what `reduce.cu` and `scan.cu` need, and names the reducer.
    pub(super) fn launch_reducer(&mut self, reducing: &Reducing, is_small: bool) -> Flow<String> {
        let state = self.type_name(&reducing.state);
        self.define(&format!(
            "constexpr int TARGETS = {};\nusing ReducerState = {state};",
            reducing.targets
        ));
        self.reducer(reducing, is_small)
    }

    pub(super) fn reducer(&mut self, reducing: &Reducing, is_small: bool) -> Flow<String> {
        let most = if is_small {
            MAX_SMALL_PARTIAL_BYTES
        } else {
            MAX_PARTIAL_BYTES
        };
        for (what, ty, limit) in [
            ("result", &reducing.partial, most),
            ("reducer", &reducing.state, MAX_STATE_BYTES),
        ] {
            let size = ty.layout().size;
            if size > limit {
                return Err(Stop::Refused(format!(
                    "its {what} has {size} bytes, but a GPU takes at most {limit} here; split the reduction"
                )));
            }
        }
        let (state, index) = (
            self.type_name(&reducing.state),
            self.type_name(&reducing.index),
        );
        let reducer = self.part(
            &reducing.reducer,
            &format!("(*({state}*)joining.reducer)"),
            &index,
            &reducing.value,
            &reducing.partial,
        )?;
        Ok(format!("Suited<{reducer}>::Reducer"))
    }

    /// `state` is the place of this part's own value.
    fn part(
        &mut self,
        reducer: &Reduction,
        state: &str,
        index: &str,
        value: &Type,
        partial: &Type,
    ) -> Flow<String> {
        let (name, value_name, partial_name) = (
            self.fresh("Reducer"),
            self.type_name(value),
            self.type_name(partial),
        );
        let [exact, identity, lift, join, store] = match (reducer, value, partial) {
            (Reduction::Builtin(builtin, identity), ..) => {
                let identity = self.constant("identity", identity).code;
                self.define(&format!(
                    "struct {name} : {builtin:?}<{value_name}, {partial_name}> {{\n  static {partial_name} identity(Joining) {{ return {identity}; }}\n}};"
                ));
                return Ok(name);
            }
            (Reduction::Each(inner), Type::Array(element, len), _) => {
                return Ok(format!(
                    "Each<{}, {len}>",
                    self.part(inner, state, index, element, element)?
                ));
            }
            (
                &Reduction::Custom {
                    identity,
                    lift,
                    join,
                    ..
                },
                ..,
            ) => {
                let mut call = |callee: Callee, arguments: &str| {
                    let Callee::Function(id, describe) = callee else {
                        return unsupported("this reducer");
                    };
                    let name = self.function(id, describe)?.name;
                    Ok(format!(
                        "Faults<> faults{{joining.reporting}}; return {name}(faults, &{state}{arguments});"
                    ))
                };
                let store =
                    format!("Plain<{partial_name}, {partial_name}>::store(total, targets, index);");
                [
                    "false".into(),
                    call(identity, "")?,
                    call(lift, &format!(", value, bit_cast<{index}>(index)"))?,
                    call(join, ", left, right")?,
                    store,
                ]
            }
            (Reduction::Tuple(reducers), Type::Tuple(values), Type::Tuple(partials)) => {
                let item = |k: usize| {
                    self.part(
                        &reducers[k],
                        &format!("{state}._{k}"),
                        index,
                        &values[k],
                        &partials[k],
                    )
                };
                let items = (0..reducers.len()).map(item).collect::<Flow<Vec<_>>>()?;
                let each = |separator: &str, print: &dyn Fn(&str, usize) -> String| {
                    items
                        .iter()
                        .enumerate()
                        .map(|(k, item)| print(item, k))
                        .collect::<Vec<_>>()
                        .join(separator)
                };
                let tuple = |print: &dyn Fn(&str, usize) -> String| {
                    format!("return {{{}}};", each(", ", print))
                };
                [
                    each(" && ", &|item, _| format!("{item}::EXACT")),
                    tuple(&|item, _| format!("{item}::identity(joining)")),
                    tuple(&|item, k| format!("{item}::lift(joining, value._{k}, index)")),
                    tuple(&|item, k| format!("{item}::join(joining, left._{k}, right._{k})")),
                    each(" ", &|item, k| {
                        format!("{item}::store(total._{k}, targets, index);")
                    }),
                ]
            }
            _ => return unsupported("this reducer"),
        };
        self.define(&format!(
            "struct {name} {{\n  using Partial = {partial_name};\n  static constexpr bool EXACT = {exact};\n  \
             static Partial identity(Joining joining) {{ {identity} }}\n  \
             template <class I> static Partial lift(Joining joining, const {value_name}& value, I index) {{ {lift} }}\n  \
             static Partial join(Joining joining, const Partial& left, const Partial& right) {{ {join} }}\n  \
             static void store(const Partial& total, const Target*& targets, u64 index) {{ {store} }}\n}};"
        ));
        Ok(name)
    }
}
