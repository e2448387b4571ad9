//! Statements other than loops.

use super::expression::mixed;
use super::plan::{ELEMENTS, Family, Role, Sharing, View};
use super::subscript::Site;
use super::{Generator, Position, Total, block, is_float};

/// Ways to skip a statement `$` unless a condition `?` holds, or to skip it in some builds, or only to seem to.
const WRAPPERS: [&str; 7] = [
    "if ? { $ }",
    "if ? { } else { $ }",
    "match ? { true => { $ } false => {} }",
    "let _ = ? && { $ true };",
    "'skip: { if ? { break 'skip; } $ }",
    "assert!({ $ true });",
    "debug_assert!({ $ true });",
];

/// Ways to take a jump `$` if a condition `?` holds.
const EXITS: [&str; 7] = [
    "if ? { $; }",
    "if ? { $; }",
    "if ? { $; }",
    "let false = (?) else { $ };",
    "assert!(!(?) || { $ });",
    "assert_eq!(if ? { $ } else { 1 }, 1);",
    "let _ = matches!(if ? { $ } else { 1 }, 1);",
];

fn guarded(guard: Option<String>, statement: String) -> String {
    match guard {
        Some(guard) => format!("if {guard} {{ {statement} }}"),
        None => statement,
    }
}

impl Generator {
    /// `depth` limits the loops and branches inside it.
    pub(super) fn statement(&mut self, depth: u32) -> String {
        let special = match self.random.u8(..if depth == 0 { 15 } else { 21 }) {
            0 | 1 => self.plain_write(),
            2 | 3 => self.any_shared_update(),
            4..=6 => self.exit(),
            7 => Some(self.new_position()),
            8 => self.shadowing(),
            9 if self.family != Family::Sweep => Some(
                self.pick(&[
                    "assert!(i != trap, \"caught at {i}\");",
                    "assert_ne!(i, trap);",
                ])
                .into(),
            ),
            15 | 16 => {
                let condition = self.condition();
                Some(format!(
                    "if {condition} {} else {}",
                    self.body(depth - 1),
                    self.body(depth - 1)
                ))
            }
            17.. => Some(self.repetition(depth - 1)),
            _ => None,
        };
        special.unwrap_or_else(|| self.accumulation())
    }

    fn body(&mut self, depth: u32) -> String {
        self.scoped(|this| block(&[this.statement(depth)]))
    }

    pub(super) fn new_total(&mut self) -> String {
        let ty = self.pick(&ELEMENTS);
        let value = self.value(ty, 1);
        let name = self.fresh("total");
        self.scope.totals.push(Total {
            name: name.clone(),
            ty,
        });
        format!("let mut {name}: {ty} = {value};")
    }

    pub(super) fn accumulation(&mut self) -> String {
        let Total { name, ty } = self.pick(&self.scope.totals.clone());
        let is_counted = !self.scope.loops.is_empty() && !self.one_in(3);
        let value = if is_counted {
            self.counted_read(ty)
        } else {
            self.value(ty, 1)
        };
        format!("{name} = {};", mixed(&name, &value, ty))
    }

    pub(super) fn new_position(&mut self) -> String {
        let value = match self.find_view(|view| view.role == Role::Positions) {
            Some(map) => format!("{} as usize", self.element(map)),
            None => format!("{} % 3 + shift", self.any_index()),
        };
        let name = self.fresh("at");
        self.scope.positions.push(Position {
            name: name.clone(),
            is_signed: false,
        });
        format!("let {name} = {value};")
    }

    /// Gives a name that is in use another meaning, so that what was known about it no longer holds.
    pub(super) fn shadowing(&mut self) -> Option<String> {
        if let Some([first, second]) = self.twins()
            && self.one_in(2)
        {
            return Some(format!("let {first} = {second};"));
        }
        let Position { name, is_signed } = self.scope.positions.last()?.clone();
        let ty = if is_signed { "i32" } else { "usize" };
        Some(match self.random.u8(..4) {
            0 => format!("let {name} = {name} + 1;"),
            1 => format!("let ({name}, _) = ({name} + 2, 0);"),
            2 => format!(
                "if let Some({name}) = Some({name} + 1) {{ {} }}",
                self.accumulation()
            ),
            _ => {
                let total = self.scope.totals[0].clone();
                let closure = self.fresh("closure");
                let sum = mixed(&total.name, &format!("{closure}({name} + 1)"), total.ty);
                format!(
                    "let {closure} = |{name}: {ty}| {};\n{} = {sum};",
                    self.counted_read(total.ty),
                    total.name
                )
            }
        })
    }

    /// The names of two inputs of one type.
    pub(super) fn twins(&self) -> Option<[String; 2]> {
        let first = &self.views[0];
        let is_twin = |view: &&View| {
            view.role == Role::Read && view.element == first.element && view.axes == first.axes
        };
        let second = self.views[1..].iter().find(is_twin)?;
        Some([first.name.clone(), second.name.clone()])
    }

    pub(super) fn exit(&mut self) -> Option<String> {
        if !self.allows_exits {
            return None;
        }
        let jump = match self.random.choice(&self.scope.loops).cloned() {
            Some(label) if !self.one_in(5) => self
                .pick(&["break", "continue", "break $", "continue $"])
                .replace('$', &label),
            _ => match self.scope.returned {
                Some(ty) => format!("return 2{ty}"),
                None => "return".into(),
            },
        };
        Some(
            self.pick(&EXITS)
                .replace('$', &jump)
                .replace('?', &self.condition()),
        )
    }

    fn plain_write(&mut self) -> Option<String> {
        let view = self
            .find_view(|view| view.role == Role::Written)
            .filter(|_| !self.scope.is_in_helper)?;
        let value = self.value(self.views[view].element, 1);
        Some(self.write(view, &value))
    }

    /// The write that ends a kernel, which may happen for every index, for some, or for none.
    pub(super) fn final_write(&mut self, view: usize) -> String {
        let value = self.all_totals(self.views[view].element);
        let write = self.write(view, &value);
        if self.one_in(3) {
            self.pick(&WRAPPERS)
                .replace('$', &write)
                .replace('?', &self.condition())
        } else {
            write
        }
    }

    fn write(&mut self, view: usize, value: &str) -> String {
        let Site { index, guard } = self.site(view, true);
        let View { name, element, .. } = self.views[view].clone();
        let statement = match self.random.u8(..10) {
            0 | 1 if is_float(element) => format!("{name}[{index}] += {value};"),
            0 | 1 => format!("{name}[{index}] ^= {value};"),
            2 => format!(
                "{{ let value = {value}; let place = &mut {name}[{index}]; *place = value; }}"
            ),
            _ => format!("{name}[{index}] = {value};"),
        };
        guarded(guard, statement)
    }

    fn any_shared_update(&mut self) -> Option<String> {
        // A helper may get other indices than the kernel's, so no element is its own.
        let is_in_helper = self.scope.is_in_helper;
        let view = self.find_view(|view| match view.role {
            Role::Shared(Sharing::Own(_)) => !is_in_helper,
            Role::Shared(_) => true,
            _ => false,
        })?;
        Some(self.shared_update(view))
    }

    /// A store or an atomic on view number `view`.
    pub(super) fn shared_update(&mut self, view: usize) -> String {
        let View {
            name,
            element,
            role,
            ..
        } = self.views[view].clone();
        let Role::Shared(sharing) = role else {
            unreachable!("the caller picks a shared view")
        };
        let Site { index, guard } = self.site(view, true);
        let statement = match sharing {
            Sharing::Sums => {
                // Sums of small whole numbers are exact, even in `f32`.
                let term = format!("({} % 8) as {element}", self.all_totals("u8"));
                format!(
                    "{name}.atomic_{}({index}, {term});",
                    self.pick(&["add", "add", "sub"])
                )
            }
            Sharing::Only(method) => {
                format!(
                    "{name}.atomic_{method}({index}, {});",
                    self.all_totals(element)
                )
            }
            Sharing::Marks => format!("{name}.store({index}, 99{element});"),
            Sharing::Own(_) => {
                let value = self.all_totals(element);
                let uses = [
                    "@.store(#, $);",
                    "let old = @.atomic_exchange(#, $); @.atomic_add(#, old);",
                    "let old = @.atomic_add(#, $); @.atomic_compare_exchange(#, old, 5);",
                ];
                self.pick(&uses)
                    .replace('@', &name)
                    .replace('#', &index)
                    .replace('$', &value)
            }
        };
        guarded(guard, statement)
    }
}
