//! Random, well-typed bodies that turn `input: [u64; 6]` into a `[u64; 6]`.

mod expression;
mod statement;

const INTEGERS: [&str; 10] = [
    "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize",
];

type Type = &'static str;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Scalar,
    /// Of three elements.
    Array,
    /// From the type to itself.
    Closure,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    kind: Kind,
}

struct Generator {
    random: fastrand::Rng,
    /// The few types of this body, so that its variables meet often.
    types: Vec<Type>,
    variables: Vec<Variable>,
    loops: Vec<String>,
    names: usize,
    checks_overflow: bool,
}

pub(crate) fn body(seed: u64, checks_overflow: bool) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut types = Vec::from_iter((0..3).map(|_| INTEGERS[random.usize(..INTEGERS.len())]));
    types.extend([if random.bool() { "f32" } else { "f64" }, "bool"]);
    let mut generator = Generator {
        random,
        types,
        variables: Vec::new(),
        loops: Vec::new(),
        names: 0,
        checks_overflow,
    };
    let (mut text, mut results) = (String::new(), Vec::new());
    for position in 0..6 {
        let (ty, word) = (generator.types[position % 5], format!("input[{position}]"));
        let name = generator.declare(ty, Kind::Scalar);
        // A NaN's sign and payload may differ.
        let (value, result) = match ty {
            "bool" => (format!("{word} % 2 == 1"), format!("{name} as u64")),
            "f32" | "f64" => (
                format!("f64::from_bits({word}) as {ty}"),
                format!("if {name}.is_nan() {{ 1 }} else {{ {name}.to_bits() as u64 }}"),
            ),
            _ => (format!("{word} as {ty}"), format!("{name} as u64")),
        };
        text += &format!("let mut {name} = {value};\n");
        results.push(result);
    }
    text.extend((0..5).map(|_| generator.statement(3)));
    format!("{{\n{text}[{}]\n}}", results.join(", "))
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn any_type(&mut self) -> Type {
        self.types[self.random.usize(..self.types.len())]
    }

    fn integer_type(&mut self) -> Type {
        self.types[self.random.usize(..3)]
    }

    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn declare(&mut self, ty: Type, kind: Kind) -> String {
        let name = self.fresh();
        self.variables.push(Variable {
            name: name.clone(),
            ty,
            kind,
        });
        name
    }

    /// The position of a variable in scope. There is a scalar of every type.
    fn find(&mut self, ty: Type, kind: Kind) -> Option<usize> {
        let fits = |&position: &usize| {
            self.variables[position].ty == ty && self.variables[position].kind == kind
        };
        self.random
            .choice(Vec::from_iter((0..self.variables.len()).filter(fits)))
    }

    fn scalar(&mut self, ty: Type) -> String {
        let position = self
            .find(ty, Kind::Scalar)
            .expect("the inputs cover every type");
        self.variables[position].name.clone()
    }

    /// Generates with a variable out of scope, since it is borrowed, and gives its name too.
    fn without(
        &mut self,
        position: usize,
        generate: impl FnOnce(&mut Self) -> String,
    ) -> (String, String) {
        let variable = self.variables.remove(position);
        let texts = (variable.name.clone(), generate(self));
        self.variables.insert(position, variable);
        texts
    }

    fn scoped(&mut self, generate: impl FnOnce(&mut Self) -> String) -> String {
        let visible = self.variables.len();
        let text = generate(self);
        self.variables.truncate(visible);
        text
    }
}
