//! The methods that use an iterator up, in whole or in part.

use kokkos_core::device_data::DeviceType;
use kokkos_core::probe::{BuiltinOperand, Multipliable, Summable, Term};
use kokkos_macros::standard_methods;
use std::cmp::Ordering;

#[standard_methods]
impl<T: DeviceType, I: Iterator<Item = T>> ConsumerMethods<T> for I {
    fn fold<B, F: FnMut(B, T) -> B>(self, initial: B, mut step: F) -> B {
        let mut total = initial;
        for item in self {
            total = step(total, item);
        }
        total
    }

    fn for_each<F: FnMut(T)>(self, mut visit: F) {
        for item in self {
            visit(item);
        }
    }

    fn sum<S: Summable>(self) -> S
    where
        T: Term<S>,
    {
        let mut total = S::empty_sum();
        for item in self {
            total = total + item.kokkos_owned();
        }
        total
    }

    fn product<P: Multipliable>(self) -> P
    where
        T: Term<P>,
    {
        let mut total = P::empty_product();
        for item in self {
            total = total * item.kokkos_owned();
        }
        total
    }

    fn count(self) -> usize {
        let mut count = 0usize;
        for _ in self {
            // No loop runs for long enough to overflow this.
            count = count.wrapping_add(1);
        }
        count
    }

    fn last(self) -> Option<T> {
        let mut last = None;
        for item in self {
            last = Some(item);
        }
        last
    }

    fn reduce<F: FnMut(T, T) -> T>(self, mut step: F) -> Option<T> {
        let mut total = None;
        for item in self {
            total = match total {
                Some(total) => Some(step(total, item)),
                None => Some(item),
            };
        }
        total
    }

    // Among equal items, a minimum is the first and a maximum is the last.
    fn min(self) -> Option<T>
    where
        T: Ord + BuiltinOperand,
    {
        self.reduce(|best, item| if item < best { item } else { best })
    }

    fn max(self) -> Option<T>
    where
        T: Ord + BuiltinOperand,
    {
        self.reduce(|best, item| if item < best { best } else { item })
    }

    fn min_by<F: FnMut(&T, &T) -> Ordering>(self, mut compare: F) -> Option<T> {
        self.reduce(|best, item| match compare(&best, &item) {
            Ordering::Greater => item,
            _ => best,
        })
    }

    fn max_by<F: FnMut(&T, &T) -> Ordering>(self, mut compare: F) -> Option<T> {
        self.reduce(|best, item| match compare(&best, &item) {
            Ordering::Greater => best,
            _ => item,
        })
    }

    fn min_by_key<K: Ord + BuiltinOperand, F: FnMut(&T) -> K>(self, mut key: F) -> Option<T> {
        let keyed = self.map(|item| (key(&item), item));
        let best = keyed.reduce(|best, next| if next.0 < best.0 { next } else { best });
        best.map(|(_, item)| item)
    }

    fn max_by_key<K: Ord + BuiltinOperand, F: FnMut(&T) -> K>(self, mut key: F) -> Option<T> {
        let keyed = self.map(|item| (key(&item), item));
        let best = keyed.reduce(|best, next| if next.0 < best.0 { best } else { next });
        best.map(|(_, item)| item)
    }

    fn next(&mut self) -> Option<T> {
        for item in self {
            return Some(item);
        }
        None
    }

    fn nth(&mut self, position: usize) -> Option<T> {
        let mut left = position;
        for item in self {
            if left == 0 {
                return Some(item);
            }
            left = left.wrapping_sub(1);
        }
        None
    }

    fn any<F: FnMut(T) -> bool>(&mut self, mut holds: F) -> bool {
        for item in self {
            if holds(item) {
                return true;
            }
        }
        false
    }

    fn all<F: FnMut(T) -> bool>(&mut self, mut holds: F) -> bool {
        for item in self {
            if !holds(item) {
                return false;
            }
        }
        true
    }

    fn find<P: FnMut(&T) -> bool>(&mut self, mut holds: P) -> Option<T> {
        for item in self {
            if holds(&item) {
                return Some(item);
            }
        }
        None
    }

    fn find_map<B, F: FnMut(T) -> Option<B>>(&mut self, mut attempt: F) -> Option<B> {
        for item in self {
            if let Some(found) = attempt(item) {
                return Some(found);
            }
        }
        None
    }

    fn position<P: FnMut(T) -> bool>(&mut self, mut holds: P) -> Option<usize> {
        let mut position = 0usize;
        for item in self {
            if holds(item) {
                return Some(position);
            }
            position = position.wrapping_add(1);
        }
        None
    }
}
