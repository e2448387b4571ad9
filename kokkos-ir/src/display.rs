//! The text form of a program, for dumps and snapshots. Nothing reads it back.
//!
//! A value is its name and number, as `i_0` or `v7`, and a local has a `$` before that. Literals
//! stand where they are used.

use crate::program::{Combiner, Function, Lambda, Local, Operation, Place, Program, Report};
use crate::program::{Requirement, Root, SiteId, Statement, Step, TeamAction, TeamLoop, Value};
use crate::{Number, Type};
use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

impl Display for Number {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let class = match self {
            Self::Signed(_) => 'i',
            Self::Unsigned(_) => 'u',
            Self::Float(_) => 'f',
        };
        write!(f, "{class}{}", self.bits())
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(f, "bool"),
            Self::Number(number) => write!(f, "{number}"),
            Self::Complex(part) => write!(f, "Complex<{part}>"),
            Self::Tuple(items) => write!(f, "({})", list(items.iter().map(Self::to_string))),
            Self::Record(record) => write!(f, "{}", record.name),
            Self::Array(item, len) => write!(f, "[{item}; {len}]"),
            Self::Ref(target) => write!(f, "&{target}"),
            Self::Span(element, rank) => write!(f, "View<{element}, {rank}>"),
        }
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, capture) in self.captures.iter().enumerate() {
            let kind = if capture.is_argument {
                "capture"
            } else {
                "constant"
            };
            let staged = if self.staged.contains(&number) {
                ", staged"
            } else {
                ""
            };
            writeln!(f, "{kind} {}: {}{staged}", capture.name, capture.ty)?;
        }
        for (number, table) in self.tables.iter().enumerate() {
            writeln!(f, "table{number}: {}", table.ty)?;
        }
        for (number, reducer) in self.reducers.iter().enumerate() {
            let combiner = self.combiner_text(&reducer.combiner);
            writeln!(
                f,
                "reducer{number}: {combiner}, {} -> {}",
                reducer.value, reducer.partial
            )?;
        }
        for (number, function) in self.functions.iter().enumerate() {
            let mut printer = Printer::new(self, function);
            let parameters = printer.parameters(&function.parameters);
            let head = format!(
                "fn {}{number}({parameters}) -> {}",
                function.name, function.output
            );
            printer.block(&head, &function.body);
            write!(f, "\n{}", printer.text)?;
        }
        Ok(())
    }
}

impl Program {
    fn function_name(&self, number: usize) -> String {
        format!("{}{number}", self.functions[number].name)
    }

    fn combiner_text(&self, combiner: &Combiner) -> String {
        match combiner {
            Combiner::Builtin(builtin, _) => format!("{builtin:?}"),
            Combiner::Each(item) => format!("each {}", self.combiner_text(item)),
            Combiner::Tuple(items) => {
                format!(
                    "({})",
                    list(items.iter().map(|item| self.combiner_text(item)))
                )
            }
            Combiner::Custom { .. } => {
                let names = combiner
                    .functions()
                    .into_iter()
                    .map(|id| self.function_name(id.0));
                format!("custom({})", list(names))
            }
        }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn literal_text(bits: u64, ty: &Type) -> String {
    match *ty {
        Type::Number(Number::Float(4)) => format!("{:?}", f32::from_bits(bits as u32)),
        Type::Number(Number::Float(_)) => format!("{:?}", f64::from_bits(bits)),
        Type::Number(number) => number.wrap(bits.into()).to_string(),
        _ => (bits != 0).to_string(),
    }
}

struct Printer<'a> {
    program: &'a Program,
    function: &'a Function,
    /// The text of each value that stands where it is used.
    inlined: HashMap<Value, String>,
    text: String,
    depth: usize,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program, function: &'a Function) -> Self {
        Self {
            program,
            function,
            inlined: HashMap::new(),
            text: String::new(),
            depth: 0,
        }
    }

    fn line(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "    ".repeat(self.depth));
    }

    fn block(&mut self, head: &str, block: &[Statement]) {
        self.line(&format!("{head} {{"));
        self.depth += 1;
        for statement in block {
            self.statement(statement);
        }
        self.depth -= 1;
        self.line("}");
    }

    fn value(&self, value: Value) -> String {
        if let Some(text) = self.inlined.get(&value) {
            return text.clone();
        }
        match self.function.values[value.0].name {
            Some(name) => format!("{name}_{}", value.0),
            None => format!("v{}", value.0),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn typed(&self, value: Value) -> String {
        format!("{}: {}", self.value(value), self.function.type_of(value))
    }

    fn parameters(&self, parameters: &[Value]) -> String {
        list(parameters.iter().map(|&parameter| self.typed(parameter)))
    }

    fn local(&self, local: Local) -> String {
        match self.function.locals[local.0].name {
            Some(name) => format!("${name}_{}", local.0),
            None => format!("${}", local.0),
        }
    }

    fn place(&self, place: &Place) -> String {
        let mut text = match &place.root {
            Root::Value(value) => self.value(*value),
            Root::Capture(capture) => format!("capture.{}", self.program.captures[*capture].name),
            Root::Staged(capture) => format!("staged.{}", self.program.captures[*capture].name),
            Root::Table(table) => format!("table{}", table.0),
            Root::Local(local) => self.local(*local),
            Root::Pointee(reference) => format!("(*{})", self.value(*reference)),
            Root::Element { view, subscripts } => {
                format!("{}[{}]", self.value(*view), self.values(subscripts))
            }
        };
        for step in &place.path {
            text += &match *step {
                Step::Part(position) => format!(".{position}"),
                Step::Item(index) => format!("[{}]", self.value(index)),
            };
        }
        text
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            // They would make every snapshot change with the lines above its kernel.
            Statement::Line(_) => {}
            Statement::Let(value, operation) => self.definition(*value, operation),
            Statement::If {
                condition,
                then,
                otherwise,
            } => {
                let condition = self.value(*condition);
                if then.is_empty() {
                    return self.block(&format!("unless {condition}"), otherwise);
                }
                self.block(&format!("if {condition}"), then);
                if !otherwise.is_empty() {
                    self.block("else", otherwise);
                }
            }
            Statement::Scope(label, block) => self.block(&format!("'{}: scope", label.0), block),
            Statement::Loop(label, block) => self.block(&format!("'{}: loop", label.0), block),
            Statement::For(counted) => {
                let head = format!(
                    "'{}: {}for {} in {}{}{}",
                    counted.label.0,
                    if counted.is_rolled { "rolled " } else { "" },
                    self.typed(counted.counter),
                    self.value(counted.start),
                    if counted.is_inclusive { "..=" } else { ".." },
                    self.value(counted.end)
                );
                self.block(&head, &counted.body);
            }
            Statement::Declare(local) => {
                let ty = &self.function.locals[local.0].ty;
                self.line(&format!("local {}: {ty}", self.local(*local)));
            }
            Statement::Store(place, value) => {
                self.line(&format!(
                    "store {} = {}",
                    self.place(place),
                    self.value(*value)
                ));
            }
            Statement::StoreOnce(place, value) => {
                self.line(&format!(
                    "store once {} = {}",
                    self.place(place),
                    self.value(*value)
                ));
            }
            Statement::Check(requirement, site) => {
                self.line(&format!("check {}", self.requirement(*requirement, *site)));
            }
            Statement::Panic(_, arguments) => {
                self.line(&format!("panic {}", self.value(*arguments)))
            }
            Statement::Print(_, arguments) => {
                self.line(&format!("print {}", self.value(*arguments)))
            }
            Statement::Prefetch { view, range } => {
                self.line(&format!(
                    "prefetch {}[{}]",
                    self.value(*view),
                    self.range(*range)
                ));
            }
            Statement::Break(label) => self.line(&format!("break '{}", label.0)),
            Statement::Continue(label) => self.line(&format!("continue '{}", label.0)),
            Statement::Return(value) => self.line(&format!("return {}", self.value(*value))),
            Statement::Unreachable => self.line("unreachable"),
        }
    }

    fn range(&self, [start, end]: [Value; 2]) -> String {
        format!("{}..{}", self.value(start), self.value(end))
    }

    fn requirement(&self, requirement: Requirement, site: SiteId) -> String {
        match requirement {
            Requirement::Subscript { view, axis, index } => {
                format!(
                    "{} < extent({}, {axis})",
                    self.value(index),
                    self.value(view)
                )
            }
            Requirement::Item { index, len } => format!("{} < {len}", self.value(index)),
            Requirement::Ordered { start, end } => {
                format!("0 <= {} <= {}", self.value(start), self.value(end))
            }
            Requirement::Within {
                start, end, len, ..
            } => format!("{} within {}", self.range([start, end]), self.value(len)),
            Requirement::Not(value) => match self.program.sites[site.0].report {
                Report::Message(message) => format!("!{} else {message:?}", self.value(value)),
                _ => format!("!{}", self.value(value)),
            },
        }
    }

    fn definition(&mut self, value: Value, operation: &Operation) {
        let ty = self.function.type_of(value);
        let text = match operation {
            Operation::Literal(bits) => {
                self.inlined.insert(value, literal_text(*bits, ty));
                return;
            }
            Operation::Zero if *ty == Type::UNIT => {
                self.inlined.insert(value, "()".into());
                return;
            }
            Operation::Team(team) => return self.team_loop(value, team),
            Operation::Zero => "zero".into(),
            Operation::Aggregate(parts) => format!("{{{}}}", self.values(parts)),
            Operation::Repeat(item) => format!("repeat {}", self.value(*item)),
            Operation::Load(place) => format!("load {}", self.place(place)),
            Operation::LoadOrFlag(place) => format!("load or flag {}", self.place(place)),
            Operation::Address {
                place,
                is_mutable: true,
            } => format!("&mut {}", self.place(place)),
            Operation::Address {
                place,
                is_mutable: false,
            } => format!("&{}", self.place(place)),
            Operation::Negate(operand) => format!("-{}", self.value(*operand)),
            Operation::Not(operand) => format!("!{}", self.value(*operand)),
            Operation::Binary(operator, left, right) => match operator.symbol() {
                Some(symbol) => format!("{} {symbol} {}", self.value(*left), self.value(*right)),
                None => format!("{operator:?}({})", self.values(&[*left, *right])),
            },
            Operation::Compare(comparison, left, right) => {
                format!(
                    "{} {} {}",
                    self.value(*left),
                    comparison.symbol(),
                    self.value(*right)
                )
            }
            Operation::Cast(operand) => format!("cast {}", self.value(*operand)),
            Operation::Select {
                condition,
                then,
                otherwise,
            } => {
                format!("select({})", self.values(&[*condition, *then, *otherwise]))
            }
            Operation::Test(hazard, operands) => format!("{hazard:?}({})", self.values(operands)),
            Operation::Intrinsic(intrinsic, operands) => {
                format!("{}({})", intrinsic.name, self.values(operands))
            }
            Operation::Extent(view, axis) => format!("extent({}, {axis})", self.value(*view)),
            Operation::Stride(view, axis) => format!("stride({}, {axis})", self.value(*view)),
            Operation::Subview { view, starts, kept } => {
                let mut cuts: Vec<String> = starts.iter().map(|&at| self.value(at)).collect();
                for &(axis, extent) in kept {
                    cuts[axis] += &format!(" for {}", self.value(extent));
                }
                format!("subview {}[{}]", self.value(*view), cuts.join(", "))
            }
            Operation::Data(view) => format!("data({})", self.value(*view)),
            Operation::Offset(reference, count) => {
                format!("offset({}, {})", self.value(*reference), self.value(*count))
            }
            Operation::Call(callee, arguments) => {
                format!(
                    "call {}({})",
                    self.program.function_name(callee.0),
                    self.values(arguments)
                )
            }
            Operation::Atomic(atomic, place, operands) => {
                format!(
                    "atomic {} {atomic:?}({})",
                    self.place(place),
                    self.values(operands)
                )
            }
            Operation::Scratch {
                number,
                extents,
                initial,
                ..
            } => {
                format!(
                    "scratch{number}[{}] of {}",
                    self.values(extents),
                    self.value(*initial)
                )
            }
        };
        self.line(&format!("{} = {text}", self.typed(value)));
    }

    fn team_loop(&mut self, result: Value, team: &TeamLoop) {
        let ranges = list(team.ranges.iter().map(|&range| self.range(range)));
        let (action, other) = match &team.action {
            TeamAction::ForEach => ("for_each".into(), None),
            TeamAction::Reduce {
                reducer,
                state,
                draft,
            } => (
                format!("reduce with reducer{}({})", reducer.0, self.value(*state)),
                draft.as_ref().map(|draft| ("draft", draft)),
            ),
            TeamAction::Scan {
                reducer,
                state,
                is_inclusive,
                store,
            } => (
                format!(
                    "scan with reducer{}({})",
                    reducer.0,
                    self.values(&[*state, *is_inclusive])
                ),
                Some(("store", store)),
            ),
        };
        self.line(&format!(
            "{} = team {action} over {ranges}",
            self.typed(result)
        ));
        self.depth += 1;
        self.lambda("body", &team.body);
        if let Some((role, lambda)) = other {
            self.lambda(role, lambda);
        }
        self.depth -= 1;
    }

    fn lambda(&mut self, role: &str, lambda: &Lambda) {
        self.block(
            &format!("{role}({})", self.parameters(&lambda.parameters)),
            &lambda.body,
        );
    }
}
