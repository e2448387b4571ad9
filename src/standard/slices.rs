//! The methods of slices that neither sort nor search.

use kokkos_core::device_data::DeviceType;
use kokkos_macros::standard_methods;

#[standard_methods]
impl<T: DeviceType, const N: usize> ArrayMethods<T> for [T; N] {
    fn as_slice(&self) -> &[T] {
        &self[..]
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self[..]
    }
}

#[standard_methods]
impl<T: DeviceType> SliceMethods<T> for [T] {
    fn get(&self, position: usize) -> Option<&T> {
        if position < self.len() {
            Some(&self[position])
        } else {
            None
        }
    }

    fn get_mut(&mut self, position: usize) -> Option<&mut T> {
        if position < self.len() {
            Some(&mut self[position])
        } else {
            None
        }
    }

    fn first(&self) -> Option<&T> {
        self.get(0)
    }

    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }

    fn last(&self) -> Option<&T> {
        self.get(self.len().wrapping_sub(1))
    }

    fn last_mut(&mut self) -> Option<&mut T> {
        self.get_mut(self.len().wrapping_sub(1))
    }

    fn split_first(&self) -> Option<(&T, &[T])> {
        Some((self.first()?, &self[1..]))
    }

    fn split_last(&self) -> Option<(&T, &[T])> {
        Some((self.last()?, &self[..self.len() - 1]))
    }

    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        assert!(middle <= self.len(), "mid > len");
        (&self[..middle], &self[middle..])
    }

    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        assert!(middle <= self.len(), "mid > len");
        (&mut self[..middle], &mut self[middle..])
    }

    fn swap(&mut self, first: usize, second: usize) {
        std::mem::swap(&mut self[first], &mut self[second]);
    }

    fn reverse(&mut self) {
        let len = self.len();
        for position in 0..len / 2 {
            self.swap(position, len - 1 - position);
        }
    }

    fn rotate_left(&mut self, count: usize) {
        assert!(count <= self.len(), "assertion failed: mid <= self.len()");
        self[..count].reverse();
        self[count..].reverse();
        self.reverse();
    }

    fn rotate_right(&mut self, count: usize) {
        assert!(count <= self.len(), "assertion failed: k <= self.len()");
        self.rotate_left(self.len() - count);
    }

    fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        for item in self {
            *item = value;
        }
    }

    fn fill_with<F: FnMut() -> T>(&mut self, mut make: F) {
        for item in self {
            *item = make();
        }
    }

    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        let room = self.len();
        let given = source.len();
        assert!(
            given == room,
            "cannot copy a slice of length {given} into one of length {room}"
        );
        for (to, from) in self.iter_mut().zip(source) {
            *to = *from;
        }
    }
}
