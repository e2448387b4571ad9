//! A little of Rust as C++. Anything beyond it fails the build, or else NVRTC.
//!
//! - Names get a trailing `_`, as those in a kernel do. No variable may hide another name.
//! - A whole number is `Bits`, and any other is `Float` unless it ends in `f64`.
//! - A method, or a function or constant of a float's type, is that of its name in `floats.cu`.
//! - The fields of a struct are written in the order of their declaration.

use quote::ToTokens;
use syn::{BinOp, Block, Expr, ExprMethodCall, FnArg, GenericParam, Item, Lit, Member, Pat, Path};
use syn::{ReturnType, Signature, Stmt, Type, UnOp};

/// The structs, constants and functions among `items`. Arrays of floats are declared with `storage`.
pub(crate) fn definitions(items: &[Item], storage: &str) -> String {
    let mut data = String::new();
    let mut prototypes = String::new();
    let mut functions = String::new();
    for item in items {
        match item {
            Item::Struct(item) => {
                data += &format!("struct {}_ {{", item.ident);
                for field in &item.fields {
                    let name = field.ident.as_ref().expect("a field has a name");
                    data += &format!(" {} {name}_;", type_of(&field.ty));
                }
                data += " };\n";
            }
            Item::Const(item) => {
                let value = expression(&item.expr);
                let ty = type_of(&item.ty);
                let is_table = ty.starts_with("Array<Float_");
                let specifier = if is_table { storage } else { "constexpr" };
                data += &format!("{specifier} {ty} {}_ = {value};\n", item.ident);
            }
            Item::Fn(item) => {
                let head = signature(&item.sig);
                prototypes += &format!("{head};\n");
                functions += &format!("{head} {}\n", braced(&item.block));
            }
            Item::Use(_) | Item::Mod(_) | Item::Type(_) => {}
            _ => unsupported("item"),
        }
    }
    data + &prototypes + &functions
}

fn unsupported(what: &str) -> ! {
    panic!("the functions have a kind of {what} that cannot be written as C++")
}

fn list<'a, T: 'a>(items: impl IntoIterator<Item = &'a T>, write: fn(&T) -> String) -> String {
    Vec::from_iter(items.into_iter().map(write)).join(", ")
}

fn signature(signature: &Signature) -> String {
    let generics = list(&signature.generics.params, |parameter| match parameter {
        GenericParam::Const(length) => format!("u64 {}_", length.ident),
        GenericParam::Type(ty) => format!("class {}_", ty.ident),
        GenericParam::Lifetime(_) => unsupported("parameter"),
    });
    let parameters = list(&signature.inputs, |input| match input {
        FnArg::Typed(input) => format!("{} {}", type_of(&input.ty), variable(&input.pat)),
        FnArg::Receiver(_) => unsupported("parameter"),
    });
    let ReturnType::Type(_, output) = &signature.output else {
        unsupported("result")
    };
    let head = format!(
        "__forceinline__ {} {}_({parameters})",
        type_of(output),
        signature.ident
    );
    if generics.is_empty() {
        head
    } else {
        format!("template <{generics}> {head}")
    }
}

fn type_of(ty: &Type) -> String {
    match ty {
        Type::Array(array) => format!(
            "Array<{}, {}>",
            type_of(&array.elem),
            expression(&array.len)
        ),
        Type::Tuple(pair) => format!("Tuple2<{}>", list(&pair.elems, type_of)),
        Type::Path(named) => type_named(&named.path),
        _ => unsupported("type"),
    }
}

fn type_named(path: &Path) -> String {
    let name = path.segments[0].ident.to_string();
    match name.as_str() {
        "bool" | "u32" | "f64" => name,
        "usize" => "u64".to_owned(),
        "Complex" => "Complex<T_>".to_owned(),
        _ => name + "_",
    }
}

fn variable(pattern: &Pat) -> String {
    match pattern {
        Pat::Ident(name) => format!("{}_", name.ident),
        _ => unsupported("pattern"),
    }
}

/// The statements of `block`, which return its value if it has one.
fn braced(block: &Block) -> String {
    let mut text = String::from("{\n");
    for statement in &block.stmts {
        text += &match statement {
            Stmt::Local(local) => {
                let init = local.init.as_ref().expect("a variable has a value");
                format!(
                    "auto {} = {};\n",
                    variable(&local.pat),
                    expression(&init.expr)
                )
            }
            Stmt::Expr(Expr::While(looping), _) => {
                let condition = expression(&looping.cond);
                format!(
                    "#pragma unroll\nwhile ({condition}) {}\n",
                    braced(&looping.body)
                )
            }
            Stmt::Expr(effect, Some(_)) => format!("{};\n", expression(effect)),
            Stmt::Expr(value, None) => format!("return {};\n", expression(value)),
            Stmt::Macro(last) => format!("return {};\n", stage(&last.mac)),
            Stmt::Item(_) => unsupported("statement"),
        };
    }
    text + "}"
}

fn value_of(block: &Block) -> String {
    match &block.stmts[..] {
        [Stmt::Expr(value, None)] => expression(value),
        _ => format!("[&] {}()", braced(block)),
    }
}

/// Stages mean nothing on a GPU.
fn stage(call: &syn::Macro) -> String {
    if !call.path.is_ident("stage") {
        unsupported("macro");
    }
    expression(&call.parse_body().expect("a stage is an expression"))
}

fn expression(value: &Expr) -> String {
    match value {
        Expr::Array(array) => format!("{{{{{}}}}}", list(&array.elems, expression)),
        Expr::Assign(assign) => format!(
            "{} = {}",
            expression(&assign.left),
            expression(&assign.right)
        ),
        Expr::Binary(binary) => operation(&binary.left, &binary.op, &binary.right),
        Expr::Block(block) => value_of(&block.block),
        Expr::Call(call) => match &*call.func {
            // A function with no arguments is a constant of a float's type.
            constant if call.args.is_empty() => expression(constant),
            function => format!("{}({})", expression(function), list(&call.args, expression)),
        },
        Expr::Cast(cast) => format!("{}({})", type_of(&cast.ty), expression(&cast.expr)),
        Expr::Field(field) => match &field.member {
            Member::Named(name) => format!("{}.{name}_", expression(&field.base)),
            Member::Unnamed(_) => unsupported("field"),
        },
        Expr::If(choice) => {
            let (_, otherwise) = choice.else_branch.as_ref().expect("an `if` has a value");
            let condition = expression(&choice.cond);
            let then = value_of(&choice.then_branch);
            format!("({condition} ? {then} : {})", expression(otherwise))
        }
        Expr::Index(item) => format!("{}.at[{}]", expression(&item.expr), expression(&item.index)),
        Expr::Lit(literal) => match &literal.lit {
            Lit::Float(number) if number.suffix() == "f64" => number.base10_digits().to_owned(),
            Lit::Float(number) => format!("Float_({})", number.base10_digits()),
            Lit::Int(number) => format!("Bits_({}ull)", number.base10_digits()),
            _ => unsupported("literal"),
        },
        Expr::Macro(call) => stage(&call.mac),
        Expr::MethodCall(call) => method_call(call),
        Expr::Paren(inner) => expression(&inner.expr),
        Expr::Path(named) => value_named(&named.path),
        Expr::Struct(record) => {
            let fields = list(&record.fields, |field| expression(&field.expr));
            format!("{}{{{fields}}}", type_named(&record.path))
        }
        Expr::Tuple(pair) => format!("{{{}}}", list(&pair.elems, expression)),
        Expr::Unary(unary) => match unary.op {
            UnOp::Neg(_) => format!("(-{})", expression(&unary.expr)),
            UnOp::Not(_) => format!("(!{})", expression(&unary.expr)),
            _ => unsupported("operator"),
        },
        _ => unsupported("expression"),
    }
}

fn value_named(path: &Path) -> String {
    let owner = path.segments[0].ident.to_string();
    let name = path.segments[path.segments.len() - 1].ident.to_string();
    match (owner.as_str(), name.as_str()) {
        _ if path.segments.len() == 1 => name + "_",
        ("Float", "from_bits" | "copysign") => format!("real::{name}"),
        ("Float" | "T", _) => format!("real::{}<{owner}_>()", name.to_lowercase()),
        _ => unsupported("path"),
    }
}

fn method_call(call: &ExprMethodCall) -> String {
    let receiver = expression(&call.receiver);
    let arguments = list(&call.args, expression);
    let name = call.method.to_string();
    match name.trim_start_matches("kokkos_") {
        "wrapping_add" => format!("({receiver} + {arguments})"),
        "wrapping_sub" => format!("({receiver} - {arguments})"),
        name if arguments.is_empty() => format!("real::{name}({receiver})"),
        name => format!("real::{name}({receiver}, {arguments})"),
    }
}

fn operation(left: &Expr, operator: &BinOp, right: &Expr) -> String {
    let left = expression(left);
    let right = expression(right);
    let symbol = match operator {
        // Even in a `#[contract]` kernel, a product here must be rounded by itself.
        BinOp::Mul(_) => return format!("real::lone_product({left}, {right})"),
        _ => operator.to_token_stream().to_string(),
    };
    format!("({left} {symbol} {right})")
}
