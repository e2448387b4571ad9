//! The state of one C++ function while it is printed.

use super::closure::Closure;
use super::loops::Counter;
use super::module::{Check, Module, Site};
use super::sweep::Sweep;
use kokkos_ir::syntax::{Label, Line, Name};
use kokkos_ir::{Facts, Number, Type};
use std::rc::Rc;

/// Why an expression has no value.
pub(super) enum Stop {
    /// Control never gets past it, so nothing after it is printed.
    Diverged,
    /// It has no translation, for this reason.
    Refused(String),
}

pub(super) type Flow<T> = Result<T, Stop>;

/// For what only the types reveal, so that the macro could not refuse it.
pub(super) fn unsupported<T>(what: impl Into<String>) -> Flow<T> {
    Err(Stop::Refused(format!(
        "a GPU kernel cannot contain {}",
        what.into()
    )))
}

/// Turns divergence into `None`, at a point that other paths reach too.
pub(super) fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Err(Stop::Diverged) => Ok(None),
        other => other.map(Some),
    }
}

/// A C++ expression with no side effects, of exactly the type `ty`, which can take a postfix operator.
#[derive(Clone)]
pub(super) struct Value {
    pub(super) code: String,
    pub(super) ty: Type,
    /// Whether it is a Rust place, so that its address is the one that Rust would take.
    pub(super) is_place: bool,
}

impl Value {
    pub(super) fn new(code: String, ty: Type) -> Self {
        Self {
            code,
            ty,
            is_place: false,
        }
    }

    pub(super) fn place(code: String, ty: Type) -> Self {
        Self {
            code,
            ty,
            is_place: true,
        }
    }

    pub(super) fn unit() -> Self {
        Self::new("Unit{}".into(), Type::UNIT)
    }

    /// What it points at, through every reference.
    pub(super) fn dereferenced(self) -> Self {
        match self.ty {
            Type::Ref(target) => Self::place(format!("(*{})", self.code), *target).dereferenced(),
            _ => self,
        }
    }

    pub(super) fn number(&self) -> Option<Number> {
        if let Type::Number(number) = self.ty {
            Some(number)
        } else {
            None
        }
    }

    /// The code, for a position where it needs no parentheses.
    pub(super) fn bare(&self) -> &str {
        let Some(inner) = self
            .code
            .strip_prefix('(')
            .and_then(|code| code.strip_suffix(')'))
        else {
            return &self.code;
        };
        let step = |depth: usize, c: char| {
            if c == ')' {
                depth.checked_sub(1)
            } else {
                Some(depth + usize::from(c == '('))
            }
        };
        if inner.chars().try_fold(0, step).is_some() {
            inner
        } else {
            &self.code
        }
    }
}

#[derive(Clone)]
pub(super) struct Variable {
    pub(super) name: Name,
    pub(super) value: Value,
    /// For a captured view in the fast body, what the launch has checked.
    pub(super) hoisting: Option<Hoisting>,
    /// A closure has no value. Its body is printed wherever it is called.
    pub(super) closure: Option<Rc<Closure>>,
    /// Whether it is a view with plain writes, or scratch.
    pub(super) is_written: bool,
    /// Whether it is known to keep its value.
    pub(super) is_fixed: bool,
}

impl Variable {
    pub(super) fn new(name: Name, value: Value) -> Self {
        Self {
            name,
            value,
            hoisting: None,
            closure: None,
            is_written: false,
            is_fixed: false,
        }
    }
}

/// The threads that run the present code together, by their C++ type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Group {
    Solo,
    Team,
    Lanes,
}

#[derive(Clone)]
pub(super) struct Hoisting {
    /// The register that holds the element at the kernel's own index.
    pub(super) staged: Option<String>,
    pub(super) own_index: Name,
}

/// A variable that several branches assign. It is declared once the first of them shows its type.
pub(super) struct Join {
    line: usize,
    depth: usize,
    value: Option<Value>,
    pub(super) is_reached: bool,
}

/// Something that `break` can leave.
pub(super) struct Target {
    pub(super) label: Label,
    pub(super) is_loop: bool,
    pub(super) result: Join,
    /// C++ labels, made when a jump needs them.
    pub(super) exit: Option<String>,
    pub(super) next: Option<String>,
}

pub(super) struct Function<'a> {
    pub(super) module: &'a mut Module,
    pub(super) facts: &'a Facts,
    pub(super) output: Type,
    pub(super) checks_overflow: bool,
    pub(super) variables: Vec<Variable>,
    pub(super) targets: Vec<Target>,
    /// Whether anything printed so far can fail.
    pub(super) can_fail: bool,
    pub(super) group: Group,
    /// The innermost counting loop, unless another loop lies within it.
    pub(super) counter: Option<Counter>,
    /// The innermost `team.reduce` over one axis.
    pub(super) sweep: Option<Sweep>,
    /// Whether this is a [draft](super::sweep), whose failures only set the flag.
    pub(super) is_drafting: bool,
    /// Whether the next expression is a place that is about to be changed.
    pub(super) is_lending: bool,
    /// Elements that a group is changing, as each one's address and the threads' own copy.
    pub(super) lent: Vec<[Value; 2]>,
    pub(super) file: &'static str,
    /// Temporaries that are borrowed. They live as long as the function, and so as long as in Rust.
    borrowed: Vec<String>,
    lines: Vec<String>,
    depth: usize,
    noted_line: Line,
}

impl<'a> Function<'a> {
    pub(super) fn new(
        module: &'a mut Module,
        facts: &'a Facts,
        output: Type,
        file: &'static str,
        checks_overflow: bool,
    ) -> Self {
        let (variables, targets, borrowed, lines) = Default::default();
        Self {
            module,
            facts,
            output,
            checks_overflow,
            variables,
            targets,
            file,
            borrowed,
            lines,
            depth: 2,
            noted_line: 0,
            can_fail: false,
            group: Group::Solo,
            counter: None,
            sweep: None,
            is_drafting: false,
            is_lending: false,
            lent: Vec::new(),
        }
    }

    pub(super) fn into_text(self) -> String {
        self.borrowed
            .iter()
            .chain(&self.lines)
            .filter(|line| !line.is_empty())
            .map(|line| format!("{line}\n"))
            .collect()
    }

    pub(super) fn emit(&mut self, line: impl AsRef<str>) {
        self.lines
            .push(format!("{}{}", "  ".repeat(self.depth), line.as_ref()));
    }

    /// Notes the Rust line of what follows.
    pub(super) fn note(&mut self, line: Line) {
        if std::mem::replace(&mut self.noted_line, line) != line {
            self.emit(format!("// line {line}"));
        }
    }

    /// Prints `head { … }`, with a scope of its own.
    pub(super) fn braced<T>(
        &mut self,
        head: &str,
        inside: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<Option<T>> {
        self.emit(format!("{head} {{").trim_start());
        self.depth += 1;
        let flow = self.scoped(inside);
        self.depth -= 1;
        self.emit("}");
        reached(flow)
    }

    /// Forgets the Rust names that `inside` binds.
    pub(super) fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let visible = self.variables.len();
        let outcome = inside(self);
        self.variables.truncate(visible);
        outcome
    }

    pub(super) fn variable(&self, name: Name) -> Flow<&Variable> {
        let found = self
            .variables
            .iter()
            .rfind(|variable| variable.name == name);
        found.map_or_else(|| unsupported(format!("the name `{name}`")), Ok)
    }

    /// A new C++ variable that holds `value`.
    pub(super) fn copy(&mut self, name: &str, value: &Value) -> Value {
        let (ty, name) = (self.module.type_name(&value.ty), self.module.fresh(name));
        self.emit(format!("{ty} {name} = {};", value.bare()));
        Value::new(name, value.ty.clone())
    }

    /// `value` in a form that is cheap to repeat, until the next side effect.
    pub(super) fn repeatable(&mut self, value: Value) -> Value {
        let is_word = value
            .code
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_word {
            value
        } else {
            self.copy("t", &value)
        }
    }

    pub(super) fn bind(&mut self, name: Name, value: Value) {
        self.variables.push(Variable::new(
            name,
            Value {
                is_place: true,
                ..value
            },
        ));
    }

    /// A shared reference to `value`.
    pub(super) fn borrow(&mut self, value: Value) -> Value {
        if matches!(value.ty, Type::Span(..)) {
            Value {
                is_place: false,
                ..value
            }
        } else {
            self.address_of(value)
        }
    }

    /// A copy of `value` that can be borrowed for as long as in Rust.
    pub(super) fn lasting_copy(&mut self, value: &Value) -> Value {
        let (ty, name) = (
            self.module.type_name(&value.ty),
            self.module.fresh("temporary"),
        );
        self.borrowed.push(format!("    {ty} {name};"));
        self.emit(format!("{name} = {};", value.bare()));
        Value::place(name, value.ty.clone())
    }

    pub(super) fn address_of(&mut self, value: Value) -> Value {
        let ty = self.module.type_name(&value.ty);
        let place = if value.is_place {
            value.code
        } else {
            self.lasting_copy(&value).code
        };
        // The cast drops the `const` of captures and tables, which Rust has kept from being written.
        Value::new(format!("(({ty}*)&{place})"), Type::Ref(Box::new(value.ty)))
    }

    /// Fails the kernel if `condition` holds, recording `values`.
    pub(super) fn fault_if(&mut self, condition: &str, line: Line, check: Check, values: &[&str]) {
        if self.is_drafting {
            return self.emit(format!(
                "if ({condition}) {{ faults.failed = true; return {{}}; }}"
            ));
        }
        self.can_fail = true;
        let site = self.module.site(Site {
            file: self.file,
            line,
            check,
        });
        let values: String = values.iter().map(|value| format!(", {value}")).collect();
        self.emit(format!(
            "if ({condition}) {{ faults.raise({site}{values}); return {{}}; }}"
        ));
    }

    /// Leaves room for a line that is known only later.
    pub(super) fn reserve_line(&mut self) -> usize {
        self.lines.push(String::new());
        self.lines.len() - 1
    }

    pub(super) fn fill_line(&mut self, line: usize, text: &str) {
        self.lines[line] = format!("{}{text}", "  ".repeat(self.depth));
    }

    /// Whether any array has been indexed since `line`.
    pub(super) fn has_indexed_an_array(&self, line: usize) -> bool {
        self.lines[line..].iter().any(|line| line.contains(".at["))
    }

    pub(super) fn open_join(&mut self) -> Join {
        Join {
            line: self.reserve_line(),
            depth: self.depth,
            value: None,
            is_reached: false,
        }
    }

    pub(super) fn arrive(&mut self, join: &mut Join, value: &Value) {
        join.is_reached = true;
        if value.ty == Type::UNIT {
            return;
        }
        let result = join.value.get_or_insert_with(|| {
            let (ty, name) = (
                self.module.type_name(&value.ty),
                self.module.fresh("result"),
            );
            self.lines[join.line] = format!("{}{ty} {name};", "  ".repeat(join.depth));
            Value::new(name, value.ty.clone())
        });
        let value = self.coerced(value.clone(), &result.ty);
        self.emit(format!("{} = {};", result.code, value.bare()));
    }

    /// Applies the auto-ref or the deref coercion that Rust applies where `expected` is known.
    pub(super) fn coerced(&mut self, mut value: Value, expected: &Type) -> Value {
        fn depth(ty: &Type) -> usize {
            if let Type::Ref(target) = ty {
                1 + depth(target)
            } else {
                0
            }
        }
        while let Type::Ref(target) = &value.ty
            && depth(&value.ty) > depth(expected)
        {
            value = Value::place(format!("(*{})", value.code), (**target).clone());
        }
        if depth(&value.ty) < depth(expected) {
            self.address_of(value)
        } else {
            value
        }
    }
}

impl Join {
    pub(super) fn close(self) -> Flow<Value> {
        if self.is_reached {
            Ok(self.value.unwrap_or_else(Value::unit))
        } else {
            Err(Stop::Diverged)
        }
    }
}
