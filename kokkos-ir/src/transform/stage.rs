//! Lets a back end keep the elements at the kernel's own index in registers.
//!
//! In the fast body, `x[i]` becomes [`Root::Staged`]. A thread that takes several consecutive
//! indices can then load their elements in one wide access before it runs the first, and store them
//! in one after the last.

use crate::Type;
use crate::program::{Function, Operation, Program, Root, Statement, Value, walk, walk_mut};
use crate::syntax::{Usage, Write};

pub(super) fn run(program: &mut Program) {
    let Some(id) = program.fast_body else { return };
    // The threads of a team share the element at its index, so none may keep that to itself.
    if program.syntax.team.is_some() {
        return;
    }
    let function = &mut program.functions[id.0];
    let [index] = function.parameters[..] else {
        return;
    };
    for (view, capture) in function.captured_views() {
        if !program.captures[capture].narrows_fast_box {
            continue;
        }
        let own_element = Root::Element {
            view,
            subscripts: vec![index],
        };
        if !can_stage(
            function,
            view,
            &own_element,
            &program.syntax.captures[capture],
        ) {
            continue;
        }
        walk_mut(&mut function.body, &mut |statement| {
            if let Some(place) = statement.place_mut()
                && place.root == own_element
            {
                place.root = Root::Staged(capture);
            }
        });
        program.staged.push(capture);
    }
}

fn can_stage(function: &Function, view: Value, own_element: &Root, usage: &Usage) -> bool {
    let is_vector = matches!(function.type_of(view), Type::Span(item, 1) if item.is_primitive());
    // Only then does the fast box lie within the view.
    let is_in_bounds = usage.sites.iter().any(|site| Usage::is_own_index(site));
    if !is_vector || !is_in_bounds {
        return false;
    }
    match usage.write {
        Write::Never => true,
        // Any other access would miss what is in the register.
        Write::Always | Write::Blind => is_only_accessed_at(function, view, own_element),
        // Storing an element that the kernel may leave alone would waste bandwidth.
        Write::Sometimes | Write::Shared | Write::Adds => false,
    }
}

fn is_only_accessed_at(function: &Function, view: Value, own_element: &Root) -> bool {
    let mut is_only = true;
    walk(&function.body, &mut |statement| {
        let needs_only_extents = matches!(
            statement,
            Statement::Check(..) | Statement::Let(_, Operation::Extent(..))
        );
        let is_own = statement
            .place()
            .is_some_and(|place| place.root == *own_element);
        is_only &= needs_only_extents || is_own || !statement.operands().contains(&view);
    });
    is_only
}
