//! `loop`, `while` and `for`.

use super::branch::binds;
use super::function::{Flow, Function, Value, unsupported};
use super::module::Check;
use kokkos_ir::Type;
use kokkos_ir::syntax::{Expr, Label, Node, Pattern, Sequence};

/// C++ variables for the values `first + n * step`, with `n` from 0 to `last`, in wrapping arithmetic.
struct Progression {
    ty: Type,
    is_any: String,
    first: String,
    step: String,
    last: String,
}

/// A loop over `start..end` whose variable is a subscript. If its bounds lie within those views, a copy of the
/// loop without their checks runs, which the compiler can unroll.
pub(super) struct Counter {
    /// The C++ name of the loop's variable.
    variable: String,
    /// The C++ names of the views that stay the same throughout the loop.
    fixed: Vec<String>,
    /// What the variable has been checked against.
    extents: Vec<String>,
    /// Whether this is the copy.
    is_proven: bool,
}

impl Counter {
    /// Notes the check of `subscript` against an `extent` of `view`, and tells whether it can be left out.
    pub(super) fn covers(&mut self, subscript: &str, view: &str, extent: &str) -> bool {
        let applies = subscript == self.variable && self.fixed.iter().any(|fixed| fixed == view);
        if applies && !self.is_proven && !self.extents.iter().any(|known| known == extent) {
            self.extents.push(extent.into());
        }
        applies && self.is_proven && self.extents.iter().any(|known| known == extent)
    }
}

impl Function<'_> {
    /// `for` over `start..end`.
    fn count(
        &mut self,
        label: Label,
        pattern: &Pattern,
        bounds: [Node; 2],
        body: &Expr,
    ) -> Flow<Value> {
        let bounds = self.operands(bounds)?;
        let (next, end) = (
            self.copy("next", &bounds[0]),
            self.copy("end", &bounds[1]).code,
        );
        let head = format!("for (; {0} < {end}; ++{0})", next.code);
        let views = self
            .variables
            .iter()
            .filter(|variable| variable.is_fixed && matches!(variable.value.ty, Type::Span(..)));
        let fixed = Vec::from_iter(views.map(|view| view.value.code.clone()));
        let print = |this: &mut Self, extents: Vec<String>| {
            let pass = |this: &mut Self| {
                this.destructure(pattern, next.clone())?;
                let variable = this.variables.last().filter(|_| {
                    matches!(
                        pattern,
                        Pattern::Bind {
                            is_mutable: false,
                            ..
                        }
                    )
                });
                let (variable, is_proven) = (
                    variable.map(|variable| variable.value.code.clone()),
                    !extents.is_empty(),
                );
                this.counter = variable.map(|variable| Counter {
                    variable,
                    fixed: fixed.clone(),
                    extents,
                    is_proven,
                });
                this.expr(body).map(drop)
            };
            this.braced(&head, |this| this.iteration(pass))?;
            Ok(this
                .counter
                .take()
                .map(|counter| counter.extents)
                .unwrap_or_default())
        };
        self.breakable(label, true, |this| {
            this.arrive_at(this.targets.len() - 1, &Value::unit());
            let (choice, extents) = (this.reserve_line(), print(this, Vec::new())?);
            if !extents.is_empty() {
                let beyond: String = extents
                    .iter()
                    .map(|extent| format!(" || u64({end}) > {extent}"))
                    .collect();
                // The checked copy is best small, but an array stays in registers only if every loop over it unrolls.
                let pragma = if this.has_indexed_an_array(choice) {
                    ""
                } else {
                    " _Pragma(\"unroll 1\")"
                };
                this.fill_line(
                    choice,
                    &format!("if (rust::is_negative({}){beyond}){pragma}", next.code),
                );
                this.emit("else");
                print(this, extents)?;
            }
            Ok(())
        })
    }

    /// One pass of the innermost loop. The braces let `goto` jump past its variables.
    fn iteration(&mut self, pass: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        if self
            .targets
            .last()
            .is_some_and(|target| target.label.is_none())
        {
            return pass(self);
        }
        self.braced("", pass)?;
        if let Some(next) = self
            .targets
            .last_mut()
            .and_then(|target| target.next.take())
        {
            self.emit(format!("{next}:;"));
        }
        Ok(())
    }

    /// `while`, or with no condition, `loop`.
    pub(super) fn repeat_while(
        &mut self,
        label: Label,
        condition: Option<Node>,
        body: &Expr,
    ) -> Flow<Value> {
        let pass = |this: &mut Self| {
            this.emit("MAY_RUN_FOREVER;");
            let Some(condition) = condition else {
                return this.expr(body).map(drop);
            };
            this.arrive_at(this.targets.len() - 1, &Value::unit());
            if binds(condition) {
                this.when(condition, &mut |this| {
                    this.expr(body).map(|_| this.emit("continue;"))
                })?;
                this.emit("break;");
                return Ok(());
            }
            let condition = this.expr(condition)?;
            this.emit(format!("if (!{}) break;", condition.code));
            this.expr(body).map(drop)
        };
        self.breakable(label, true, |this| {
            this.braced("for (;;)", |this| this.iteration(pass))
                .map(drop)
        })
    }

    pub(super) fn for_each(
        &mut self,
        label: Label,
        pattern: &Pattern,
        over: &Sequence,
        body: &Expr,
    ) -> Flow<Value> {
        let (head, item) = match *over {
            Sequence::Range {
                start,
                end,
                inclusive: false,
            } => {
                return self.count(label, pattern, [start, end], body);
            }
            Sequence::Array(array) => match self.elements(array)? {
                Some(head_and_item) => head_and_item,
                None => return Ok(Value::unit()),
            },
            _ => {
                let Progression {
                    ty,
                    is_any,
                    first,
                    step,
                    last,
                } = self.progression(over)?;
                let (n, name) = (self.module.fresh("n"), self.module.type_name(&ty));
                let head = format!("for (u64 {n} = 0; {is_any}; {is_any} = {n}++ < {last})");
                (
                    head,
                    Value::new(format!("{name}({first} + {n} * {step})"), ty),
                )
            }
        };
        let pass = |this: &mut Self| {
            this.destructure(pattern, item)?;
            this.expr(body).map(drop)
        };
        self.breakable(label, true, |this| {
            this.arrive_at(this.targets.len() - 1, &Value::unit());
            this.braced(&head, |this| this.iteration(pass)).map(drop)
        })
    }

    /// The head of a loop over an array or a reference to one, and its item. An empty array needs no loop.
    fn elements(&mut self, array: &Expr) -> Flow<Option<(String, Value)>> {
        let array = self.expr(array)?;
        let array = self.copy("array", &array);
        let (by_reference, array, k) = (
            matches!(array.ty, Type::Ref(_)),
            array.dereferenced(),
            self.module.fresh("k"),
        );
        let Type::Array(element, len @ 1..) = array.ty else {
            return Ok(None);
        };
        let item = Value::place(format!("{}.at[{k}]", array.code), *element);
        let item = if by_reference {
            self.borrow(item)
        } else {
            item
        };
        Ok(Some((
            format!("for (u64 {k} = 0; {k} < {len}; ++{k})"),
            item,
        )))
    }

    /// Counting the steps keeps a range that ends at its type's maximum from overflowing.
    fn progression(&mut self, sequence: &Sequence) -> Flow<Progression> {
        match *sequence {
            Sequence::Range {
                start,
                end,
                inclusive,
            } => {
                let bounds = self.operands([start, end])?;
                let (start, end) = (
                    self.copy("start", &bounds[0]),
                    self.copy("end", &bounds[1]).code,
                );
                let (start, ty) = (start.code, start.ty);
                let mut declare = |name: &str, code: String, ty: Type| {
                    self.copy(name, &Value::new(code, ty)).code
                };
                Ok(Progression {
                    is_any: declare(
                        "more",
                        format!("{start} <{} {end}", if inclusive { "=" } else { "" }),
                        Type::Bool,
                    ),
                    first: declare("first", format!("u64({start})"), Type::USIZE),
                    step: declare("step", "1".into(), Type::USIZE),
                    last: declare(
                        "last",
                        format!("u64({end}) - u64({start}) - {}", u8::from(!inclusive)),
                        Type::USIZE,
                    ),
                    ty,
                })
            }
            Sequence::Reversed(inner) => {
                let progression = self.progression(inner)?;
                let Progression {
                    first, step, last, ..
                } = &progression;
                self.emit(format!("{first} += {last} * {step}, {step} = 0 - {step};"));
                Ok(progression)
            }
            Sequence::Stepped(inner, by, line) => {
                let (progression, by) = (self.progression(inner)?, self.expr(by)?);
                let (Progression { step, last, .. }, by) = (&progression, self.repeatable(by).code);
                self.fault_if(
                    &format!("{by} == 0"),
                    line,
                    Check::Message("assertion failed: step != 0"),
                    &[],
                );
                self.emit(format!("{last} /= {by}, {step} *= {by};"));
                Ok(progression)
            }
            Sequence::Array(_) => unsupported("`rev` or `step_by` on an array"),
        }
    }
}
