//! A team's loops and scratch, and the code that its threads run as one. See `team.cu`.

use super::function::{Flow, Function, Group, Value, Variable, unsupported};
use super::module::Check;
use super::sweep::Sweep;
use kokkos_ir::syntax::{Expr, Line, Node, Slot, TeamAction};
use kokkos_ir::{BuiltinReducer, Callee, Number, Reducing, Reduction, Type};

pub(super) const LENT_TOO_LONG: &str =
    "a `&mut` to an element that may outlive its call, where a team's threads act as one";

pub(super) fn holds_reference(ty: &Type) -> bool {
    match ty {
        Type::Ref(_) => true,
        Type::Tuple(items) => items.iter().any(holds_reference),
        Type::Array(element, _) => holds_reference(element),
        Type::Record(record) => record.fields.iter().any(|field| holds_reference(&field.ty)),
        _ => false,
    }
}

impl Function<'_> {
    /// Threads that act as one each change a copy of an element, so that none sees another's change.
    pub(super) fn lend(&mut self, element: Value) -> Value {
        let (copy, address) = (self.lasting_copy(&element), self.address_of(element));
        let address = self.copy("element", &address);
        self.lent.push([address, copy.clone()]);
        copy
    }

    /// Stores the copies that were lent from number `first` on.
    pub(super) fn write_back(&mut self, first: usize) {
        for [address, copy] in self.lent.split_off(first) {
            self.emit(format!(
                "faults.once([&] {{ return *{} = {}, Unit{{}}; }});",
                address.code, copy.code
            ));
        }
    }

    /// Evaluates something that can change what it is lent, and then stores that.
    pub(super) fn writing_back(&mut self, expr: &Expr) -> Flow<Value> {
        let (first, outcome) = (self.lent.len(), self.evaluate(expr));
        let can_keep =
            |variable: &Variable| !variable.is_fixed && holds_reference(&variable.value.ty);
        let closure_can_keep =
            || matches!(expr, Expr::Invoke(..)) && self.variables.iter().any(can_keep);
        match &outcome {
            Ok(value)
                if self.lent.len() > first
                    && (holds_reference(&value.ty) || closure_can_keep()) =>
            {
                return unsupported(LENT_TOO_LONG);
            }
            Ok(_) => self.write_back(first),
            Err(_) => self.lent.truncate(first),
        }
        outcome
    }

    pub(super) fn scratch(
        &mut self,
        number: usize,
        arguments: [Node; 2],
        ty: &Type,
        line: Line,
    ) -> Flow<Value> {
        let Type::Span(element, _) = ty else {
            return unsupported("this scratch");
        };
        let [extents, init] = &self.operands(arguments)?[..] else {
            unreachable!("there are two")
        };
        let (extents, element) = (
            self.copy("extents", extents).items().unwrap_or_default(),
            self.module.type_name(element),
        );
        let span = self.copy(
            "scratch",
            &Value::new(
                format!("{{({element}*)(bound.scratch + bound.scratch_offsets[{number}]), ~0ull}}"),
                ty.clone(),
            ),
        );
        let len = self.copy("len", &Value::new("1".into(), Type::USIZE)).code;
        for (axis, extent) in extents.iter().enumerate().rev() {
            self.emit(format!(
                "{0}.axes[{axis}] = {{{1}, {len}}}, {len} = rust::saturating_mul({len}, {1});",
                span.code, extent.code
            ));
        }
        let room = format!(
            "(bound.scratch_offsets[{}] - bound.scratch_offsets[{number}]) / sizeof({element})",
            number + 1
        );
        self.fault_if(
            &format!("{len} > {room}"),
            line,
            Check::Message("the extents of scratch differ from those that the host computed"),
            &[],
        );
        self.emit(format!(
            "fill_scratch({}.data, {len}, {});",
            span.code,
            init.bare()
        ));
        Ok(span)
    }

    pub(super) fn team_loop(
        &mut self,
        ranges: &[[Expr; 2]],
        body: Node,
        nests: bool,
        action: &TeamAction,
        line: Line,
    ) -> Flow<Value> {
        let sides = ranges
            .iter()
            .map(|range| self.side(range, line))
            .collect::<Flow<Vec<_>>>()?;
        let (leaves, inner) = (
            format!("leaves_of({})", sides.join(", ")),
            if nests { Group::Lanes } else { Group::Solo },
        );
        self.can_fail = true;
        let (TeamAction::Reduce { reducer, slot } | TeamAction::Scan { reducer, slot, .. }) =
            action
        else {
            let body = self.lambda(body, inner, ranges.len(), None, &Type::UNIT)?;
            self.emit(format!(
                "team_for_each<{inner:?}>(faults, {leaves}, {body});"
            ));
            self.emit("if (faults.failed) return {};");
            return Ok(Value::unit());
        };
        let (reducing, state) = (self.reducing(*slot)?, self.expr(reducer)?);
        let (state, name) = (
            self.lasting_copy(&state),
            self.module.reducer(&reducing, true)?,
        );
        let arguments = format!("faults, Joining{{faults.to, &{}}}, {leaves}", state.code);
        let is_drafted = matches!(action, TeamAction::Reduce { .. }) && self.can_draft(body);
        self.is_drafting = is_drafted;
        let draft =
            is_drafted.then(|| self.lambda(body, inner, ranges.len(), None, &reducing.value));
        self.is_drafting = false;
        let outer = std::mem::replace(&mut self.sweep, Sweep::of(body));
        let body = self.lambda(body, inner, ranges.len(), None, &reducing.value);
        let (body, sweep) = (body?, std::mem::replace(&mut self.sweep, outer));
        for view in sweep.into_iter().flat_map(|sweep| sweep.views) {
            self.emit(format!("prefetch_range(faults, {view}, {});", sides[0]));
        }
        let call = match action {
            TeamAction::Scan { kind, store, .. } => {
                let kind = self.expr(kind)?;
                let (kind, store) = (
                    self.copy("kind", &kind).code,
                    self.lambda(store, inner, 1, Some(&reducing.partial), &Type::UNIT)?,
                );
                format!("team_scan<{name}>({arguments}, {kind}.tag_ == 1, {body}, {store})")
            }
            _ => match draft.transpose()? {
                Some(draft) => format!("team_reduce_drafted<{name}>({arguments}, {draft}, {body})"),
                None => format!("team_reduce<{inner:?}, {name}>({arguments}, {body})"),
            },
        };
        let total = self.copy("total", &Value::new(call, reducing.partial.clone()));
        self.emit("if (faults.failed) return {};");
        self.finish(&reducing.reducer, state, total, &self.facts.slots[*slot].ty)
    }

    fn reducing(&self, slot: Slot) -> Flow<Reducing> {
        if let Some(Callee::Reducer(describe)) = self.facts.slots[slot].callee {
            Ok(describe())
        } else {
            unsupported("this reducer")
        }
    }

    /// A checked range, as a `Side`.
    fn side(&mut self, range: &[Expr; 2], line: Line) -> Flow<String> {
        let bounds = self.operands(range)?;
        let is_signed = matches!(bounds[0].ty, Type::Number(Number::Signed(_)));
        let [start, end] =
            [("start", 0), ("end", 1)].map(|(name, k)| self.copy(name, &bounds[k]).code);
        let is_bad = format!("rust::is_negative({start}) || {start} > {end}");
        self.fault_if(
            &is_bad,
            line,
            Check::Range { is_signed },
            &[&format!("u64({start})"), &format!("u64({end})")],
        );
        Ok(format!("Side{{u64({start}), u64({end}) - u64({start})}}"))
    }

    /// Prints a loop's closure as a C++ lambda, so that a fault leaves only that, and names it.
    fn lambda(
        &mut self,
        closure: &Expr,
        group: Group,
        axes: usize,
        prefix: Option<&Type>,
        output: &Type,
    ) -> Flow<String> {
        let (closure, name) = (self.closure(closure)?, self.module.fresh("body"));
        let mut arguments = Vec::from_iter(
            (0..axes).map(|axis| Value::new(format!("index.at[{axis}]"), Type::USIZE)),
        );
        arguments.extend(prefix.map(|ty| Value::new("prefix".into(), ty.clone())));
        let prefix = prefix
            .map(|ty| format!(", {} prefix", self.module.type_name(ty)))
            .unwrap_or_default();
        let head = format!(
            "auto {name} = [&](Faults<{group:?}>& faults, Index<{axes}> index{prefix}) -> {}",
            self.module.type_name(output)
        );
        let outer = std::mem::replace(&mut self.group, group);
        let printed = self.braced(&head, |this| {
            this.invoke(&closure, arguments)
                .map(|value| this.emit(format!("return {};", value.bare())))
        });
        self.group = outer;
        self.emit(";");
        printed.map(|_| name)
    }

    /// What the reducer's `finish` makes of `total`.
    fn finish(
        &mut self,
        reducer: &Reduction,
        state: Value,
        total: Value,
        output: &Type,
    ) -> Flow<Value> {
        let parts = total.items().unwrap_or_default();
        match (reducer, output) {
            (Reduction::Builtin(BuiltinReducer::MinLoc | BuiltinReducer::MaxLoc, _), _) => self
                .some_if(&parts[2].code, output, |this| {
                    Ok(this.aggregate(
                        Type::Tuple(vec![parts[0].ty.clone(), parts[1].ty.clone()]),
                        &parts[..2],
                    ))
                }),
            (Reduction::Tuple(reducers), Type::Tuple(outputs)) => {
                let states = state.items().unwrap_or_default();
                let each = (0..reducers.len()).map(|k| {
                    self.finish(
                        &reducers[k],
                        states[k].clone(),
                        parts[k].clone(),
                        &outputs[k],
                    )
                });
                each.collect::<Flow<Vec<_>>>()
                    .map(|items| self.aggregate(output.clone(), &items))
            }
            (
                &Reduction::Custom {
                    finish: Callee::Function(id, describe),
                    ..
                },
                _,
            ) => {
                let (signature, state) =
                    (self.module.function(id, describe)?, self.address_of(state));
                Ok(self.call(signature, &[state, total]))
            }
            _ => Ok(total),
        }
    }
}
