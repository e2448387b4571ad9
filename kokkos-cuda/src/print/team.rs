//! A team's scratch and loops, as calls of the files `team_*.cu`.

use super::function::FunctionPrinter;
use super::reducer;
use kokkos_ir::program::{Lambda, ReducerId, SiteId, TeamAction, TeamLoop, Value};

impl FunctionPrinter<'_> {
    pub(super) fn scratch(
        &mut self,
        view: Value,
        number: usize,
        extents: &[Value],
        initial: Value,
        site: SiteId,
    ) {
        let declaration = self.declaration(view);
        self.code.line(format!("{declaration};"));
        let extents = if extents.is_empty() {
            String::new()
        } else {
            format!("{{{}}}", self.list(extents))
        };
        let condition = format!(
            "!make_scratch({}, bound.scratch, bound.scratch_offsets + {number}, {{{extents}}}, {})",
            self.value(view),
            self.value(initial)
        );
        self.fail_if(&condition, site, "");
    }

    pub(super) fn side(&self, [start, end]: [Value; 2]) -> String {
        let start = self.value(start);
        format!("Side{{{start}, {} - {start}}}", self.value(end))
    }

    pub(super) fn team_loop(&mut self, result: Value, team: &TeamLoop) {
        // The threads that run one index together.
        let inner = if team.nests { "Lanes" } else { "Solo" };
        let sides: Vec<String> = team.ranges.iter().map(|&range| self.side(range)).collect();
        let leaves = format!("leaves_of({})", sides.join(", "));
        let lambda = |this: &mut Self, role: &str, lambda: &Lambda| {
            let name = format!("{role}{}", result.0);
            this.lambda(&name, inner, team.ranges.len(), lambda);
            name
        };
        let body = lambda(self, "body", &team.body);
        let call = match &team.action {
            TeamAction::ForEach => format!("team_for_each<{inner}>(faults, {leaves}, {body})"),
            TeamAction::Reduce {
                reducer,
                state,
                draft: None,
            } => {
                let (name, joining) = self.joining(*reducer, *state);
                format!("team_reduce<{inner}, {name}>(faults, {joining}, {leaves}, {body})")
            }
            TeamAction::Reduce {
                reducer,
                state,
                draft: Some(draft),
            } => {
                let (name, joining) = self.joining(*reducer, *state);
                let draft = lambda(self, "draft", draft);
                format!("team_reduce_drafted<{name}>(faults, {joining}, {leaves}, {draft}, {body})")
            }
            TeamAction::Scan {
                reducer,
                state,
                is_inclusive,
                store,
            } => {
                let (name, joining) = self.joining(*reducer, *state);
                let is_inclusive = self.value(*is_inclusive);
                let store = lambda(self, "store", store);
                format!(
                    "team_scan<{name}>(faults, {joining}, {leaves}, {is_inclusive}, {body}, {store})"
                )
            }
        };
        self.define(result, &call);
        self.pass_failure_on();
    }

    /// The C++ type of a reducer, and what its functions are given.
    fn joining(&self, id: ReducerId, state: Value) -> (String, String) {
        (
            reducer::name(id),
            format!("Joining{{faults.to, {}}}", self.value(state)),
        )
    }

    /// Its own `faults` hides the one around it, so a failure leaves only the lambda.
    fn lambda(&mut self, name: &str, group: &str, axes: usize, lambda: &Lambda) {
        let (indices, others) = lambda.parameters.split_at(axes);
        let mut parameters = vec![
            format!("Faults<{group}>& faults"),
            format!("Index<{axes}> index"),
        ];
        for &other in others {
            parameters.push(self.declaration(other));
        }
        let output = self.types.name(&lambda.output);
        self.code.open(format!(
            "auto {name} = [&]({}) -> {output}",
            parameters.join(", ")
        ));
        self.unpack_index(indices);
        self.block(&lambda.body);
        self.code.close(";");
    }
}
