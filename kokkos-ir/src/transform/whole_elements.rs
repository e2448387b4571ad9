//! Turns stores to the parts of an element into one store of the whole.
//!
//! A GPU takes as long to store a part of a sector as all of it, so storing a struct field by field
//! is slow. If a body uses only one element of a view, and writes much of it, this pass loads it
//! into a local before its first use, and stores that at each return. The write rule keeps all other
//! indices off the element, so none can tell. A body that fails stores nothing, but then nobody can
//! read what its launch wrote.

use crate::Type;
use crate::analyse::{Effects, effects_of_functions};
use crate::program::{Block, Function, Local, Operation, Place, Program, Root, Statement, Step};
use crate::program::{Value, Variable, rewrite_blocks, walk, walk_mut};
use std::collections::{BTreeSet, HashMap};
use std::mem;
use std::ops::RangeInclusive;

/// A smaller element has too few fields to gain, and a larger one does not fit in registers.
const SIZES: RangeInclusive<usize> = 17..=128;

pub(super) fn run(program: &mut Program) {
    // The threads of a team share their elements.
    if program.syntax.team.is_some() {
        return;
    }
    let Some(id) = program.fast_body else { return };
    let effects = effects_of_functions(program);
    let function = &mut program.functions[id.0];
    for (view, capture) in function.captured_views() {
        let Type::Span(element, _) = function.type_of(view).clone() else {
            continue;
        };
        let is_plain = program.syntax.captures[capture].write.is_plain();
        if !is_plain || !SIZES.contains(&element.layout().size) {
            continue;
        }
        let Some(root) = only_element(function, view) else {
            continue;
        };
        let uses_it = |statement: &Statement| {
            let mut found = false;
            walk(std::slice::from_ref(statement), &mut |inner| {
                found |= inner.place().is_some_and(|place| place.root == root);
            });
            found
        };
        let Some(first) = function.body.iter().position(uses_it) else {
            continue;
        };
        if is_sure_to_use(function, &function.body[first], &root, &effects)
            && writes_much_in_parts(&function.body, &root, &element)
        {
            keep_in_local(function, first, root, *element);
        }
    }
}

/// The element of `view` that `function` uses, if it uses no other, and if that is at the index
/// itself, whose axes are defined everywhere.
fn only_element(function: &Function, view: Value) -> Option<Root> {
    let mut found: Option<&Root> = None;
    let mut is_only = true;
    walk(&function.body, &mut |statement| {
        let needs_only_extents = matches!(
            statement,
            Statement::Check(..) | Statement::Let(_, Operation::Extent(..))
        );
        if needs_only_extents || !statement.operands().contains(&view) {
            return;
        }
        match statement.place().map(|place| &place.root) {
            Some(root @ Root::Element { subscripts, .. }) => {
                is_only &= *found.get_or_insert(root) == root;
                is_only &= subscripts.iter().all(|at| function.parameters.contains(at));
            }
            _ => is_only = false,
        }
    });
    found.filter(|_| is_only).cloned()
}

/// Whether `statement` gets to `root` before it can branch or fail. Then the element is known to be
/// in bounds before the statement too.
fn is_sure_to_use(
    function: &Function,
    statement: &Statement,
    root: &Root,
    effects: &[Effects],
) -> bool {
    let Statement::For(counted) = statement else {
        return statement.place().is_some_and(|place| place.root == *root);
    };
    let literals = integer_literals(function);
    let (Some(start), Some(end)) = (literals.get(&counted.start), literals.get(&counted.end))
    else {
        return false;
    };
    let only_computes = |inner: &Statement| {
        matches!(inner, Statement::Line(_) | Statement::Let(..))
            && Effects::of_statement(inner, effects).are_none()
    };
    for inner in &counted.body {
        if is_sure_to_use(function, inner, root, effects) {
            return start < end;
        }
        if !only_computes(inner) {
            break;
        }
    }
    false
}

fn integer_literals(function: &Function) -> HashMap<Value, i128> {
    let mut literals = HashMap::new();
    walk(&function.body, &mut |statement| {
        if let Statement::Let(value, Operation::Literal(bits)) = statement
            && let Some(number) = function.type_of(*value).as_integer()
        {
            literals.insert(*value, number.wrap((*bits).into()));
        }
    });
    literals
}

/// Whether `body` writes a third of the element or more, whatever branches it takes, and does not
/// store just the whole of it already.
fn writes_much_in_parts(body: &Block, root: &Root, element: &Type) -> bool {
    let mut paths = BTreeSet::new();
    note_written(body, root, &mut paths);
    let mut bytes = 0;
    for path in &paths {
        let is_within_another = (0..path.len()).any(|len| paths.contains(&path[..len]));
        if !is_within_another {
            let part = path.iter().try_fold(element.clone(), |ty, &at| ty.part(at));
            bytes += part.map_or(0, |ty| ty.layout().size);
        }
    }

    let mut writes = 0;
    let mut has_whole_store = false;
    walk(body, &mut |statement| {
        if let Some(place) = written_place(statement, root) {
            writes += 1;
            has_whole_store |= matches!(statement, Statement::Store(..)) && place.path.is_empty();
        }
    });
    let is_whole_already = writes == 1 && has_whole_store;
    // One number is stored in one access as it is.
    bytes > 8 && 3 * bytes >= element.layout().size && !is_whole_already
}

/// Notes the path to each part of `root` that `block` writes outside its branches. Writing one item
/// of an array at a variable index counts as writing them all.
fn note_written(block: &[Statement], root: &Root, paths: &mut BTreeSet<Vec<usize>>) {
    for statement in block {
        if let Statement::For(counted) = statement {
            note_written(&counted.body, root, paths);
        } else if let Some(place) = written_place(statement, root) {
            let positions = place.path.iter().map_while(|step| match step {
                Step::Part(position) => Some(*position),
                Step::Item(_) => None,
            });
            paths.insert(positions.collect());
        }
    }
}

/// The place in `root` that `statement` stores to, or lends to something that may.
fn written_place<'a>(statement: &'a Statement, root: &Root) -> Option<&'a Place> {
    match statement {
        Statement::Store(place, _)
        | Statement::Let(
            _,
            Operation::Address {
                place,
                is_mutable: true,
            },
        ) if place.root == *root => Some(place),
        _ => None,
    }
}

/// Has the statements from `first` on use a local in place of `root`.
fn keep_in_local(function: &mut Function, first: usize, root: Root, ty: Type) {
    let local = Local(function.locals.len());
    function.locals.push(Variable {
        name: None,
        ty: ty.clone(),
    });
    let kept = Place::from(Root::Local(local));
    let element = Place::from(root);

    let mut rest = function.body.split_off(first);
    walk_mut(&mut rest, &mut |statement| {
        if let Some(place) = statement.place_mut()
            && place.root == element.root
        {
            place.root = Root::Local(local);
        }
    });
    rewrite_blocks(&mut rest, &mut |block| {
        for statement in mem::take(block) {
            if matches!(statement, Statement::Return(_)) {
                let last = function.define(block, ty.clone(), Operation::Load(kept.clone()));
                block.push(Statement::Store(element.clone(), last));
            }
            block.push(statement);
        }
    });

    let mut start = vec![Statement::Declare(local)];
    let initial = function.define(&mut start, ty, Operation::Load(element));
    start.push(Statement::Store(kept, initial));
    function.body.extend(start);
    function.body.extend(rest);
}
