//! Values and conditions. Their arithmetic never fails, so that most faults come from subscripts.

use super::plan::{Family, Role, Sharing, View};
use super::subscript::Site;
use super::{Generator, INDICES, SCALARS, Scope, Total, Type, block, is_float};

/// `text` has type `from`. A float goes through `i64`, so that it wraps into a narrow type and does not saturate.
fn cast(text: String, from: Type, to: Type) -> String {
    if from == to {
        text
    } else if is_float(from) && !is_float(to) {
        format!("({text} as i64 as {to})")
    } else {
        format!("({text} as {to})")
    }
}

/// Combines two values so that the result depends on both, and on their order.
pub(super) fn mixed(left: &str, right: &str, ty: Type) -> String {
    if is_float(ty) {
        format!("({left} * 0.7 + {right})")
    } else {
        format!("{left}.wrapping_mul(3).wrapping_add({right})")
    }
}

fn mentions(text: &str, name: &str) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric())
        .any(|word| word == name)
}

impl Generator {
    pub(super) fn value(&mut self, ty: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(ty);
        };
        // A view that is passed to a function keeps a kernel's loops from being split.
        let suits_calls = !self.family.is_light() && self.family != Family::Gathers;
        let may_call = suits_calls && !self.scope.is_in_helper;
        match self.random.u8(..10) {
            0..=3 => mixed(&self.value(ty, depth), &self.value(ty, depth), ty),
            4 => {
                let condition = self.condition();
                format!(
                    "(if {condition} {{ {} }} else {{ {} }})",
                    self.value(ty, depth),
                    self.leaf(ty)
                )
            }
            5 if may_call && self.helpers.len() < 2 => self.helper_call(ty),
            _ => self.leaf(ty),
        }
    }

    fn leaf(&mut self, ty: Type) -> String {
        match self.random.u8(..20) {
            0 => format!("({} as {ty})", self.any_index()),
            1 if self.family != Family::Sweep => {
                // These fail for one choice of the captured numbers.
                let risky = self.pick(&["table[shift]", "(900 / (i ^ trap))", "table[i % 4]"]);
                format!("({risky} as {ty})")
            }
            _ => self.read(ty),
        }
    }

    /// An element of some view, as a `ty`.
    pub(super) fn read(&mut self, ty: Type) -> String {
        // A read of a written view stops its writes from being blind, so it is rare.
        let includes_own = !self.scope.is_in_helper && self.one_in(8);
        let is_own =
            |view: &View| matches!(view.role, Role::Written | Role::Shared(Sharing::Own(_)));
        let view = self.find_view(|view| view.role == Role::Read || includes_own && is_own(view));
        let view = view.expect("every kernel has an input");
        let site = self.site(view, true);
        self.read_at(view, site, ty)
    }

    /// A read of the first input, with the variable that was declared last as one of its subscripts.
    pub(super) fn counted_read(&mut self, ty: Type) -> String {
        // On a long axis, other subscripts would need more, and so hide a check that is dropped here.
        let axis = self.views[0]
            .axes
            .iter()
            .position(Option::is_none)
            .unwrap_or(0);
        let site = self.site_along(0, Some(axis), true);
        self.read_at(0, site, ty)
    }

    fn read_at(&self, view: usize, site: Site, ty: Type) -> String {
        let View { name, element, .. } = &self.views[view];
        let read = cast(format!("{name}[{}]", site.index), element, ty);
        match site.guard {
            Some(guard) => format!("(if {guard} {{ {read} }} else {{ 1{ty} }})"),
            None => read,
        }
    }

    /// A condition that holds for some indices and not for others.
    pub(super) fn condition(&mut self) -> String {
        let index = self.any_index();
        match self.random.u8(..8) {
            0 | 1 => format!("{} % 3 == 1", self.read("u8")),
            2 => format!("{index} % {} == 0", self.random.u8(2..5)),
            3 => format!("{index} > count + 2"),
            4 => {
                let view = self
                    .find_view(View::is_read_only)
                    .expect("every kernel has an input");
                format!("{index} + 1 >= {}.extent(0)", self.views[view].name)
            }
            5 => format!("({index} % 2 == 1 && {} > 3)", self.read("u8")),
            _ => match self.innermost_position() {
                Some(position) => format!("{} as i64 % 4 == {index} as i64 % 5", position.name),
                None => format!("matches!({}, 2..=99)", self.read("u8")),
            },
        }
    }

    /// A value that depends on every total in scope, and on one more read.
    pub(super) fn all_totals(&mut self, ty: Type) -> String {
        let mut text = self.leaf(ty);
        for Total { name, ty: own } in self.scope.totals.clone() {
            text = mixed(&text, &cast(name, own, ty), ty);
        }
        text
    }

    /// Writes a marked function that takes views, and gives a call of it.
    fn helper_call(&mut self, ty: Type) -> String {
        let body = self.scoped(|this| {
            this.scope = Scope {
                returned: Some(ty),
                is_in_helper: true,
                ..Scope::default()
            };
            let statements = [this.new_total(), this.statement(1), this.all_totals(ty)];
            block(&statements)
        });
        // Each parameter has the name of its argument, which tempts an analysis that compares names.
        let mut parameters = Vec::new();
        let mut arguments = Vec::new();
        for View {
            name,
            element,
            axes,
            role,
        } in self.views.iter().filter(|view| mentions(&body, &view.name))
        {
            if let Role::Shared(_) = role {
                parameters.push(format!("{name}: SharedSpan<{element}, {}>", axes.len()));
                arguments.push(format!("{name}.shared()"));
            } else {
                parameters.push(format!("{name}: Span<{element}, {}>", axes.len()));
                arguments.push(name.clone());
            }
        }
        for index in INDICES.into_iter().filter(|index| mentions(&body, index)) {
            parameters.push(format!("{index}: usize"));
            arguments.push(self.pick(&["$", "$", "$ + 1"]).replace('$', index));
        }
        for (name, ty) in SCALARS
            .into_iter()
            .filter(|(name, _)| mentions(&body, name))
        {
            parameters.push(format!("{name}: {ty}"));
            arguments.push(name.into());
        }
        let name = self.fresh("helper");
        self.helpers.push(format!(
            "fn {name}({}) -> {ty} {body}",
            parameters.join(", ")
        ));
        format!("{name}({})", arguments.join(", "))
    }
}
