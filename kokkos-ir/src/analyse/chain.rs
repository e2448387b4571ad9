//! A list that only grows, so that a launch can read it with no lock.

use std::sync::OnceLock;

#[derive(Debug)]
pub(super) struct Chain<T>(OnceLock<Box<(T, Chain<T>)>>);

impl<T> Chain<T> {
    pub(super) const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &T> {
        let links = std::iter::successors(self.0.get(), |link| link.1.0.get());
        links.map(|link| &link.0)
    }

    pub(super) fn push(&self, item: T) -> &T {
        let mut link = Box::new((item, Self::new()));
        let mut rest = self;
        loop {
            let outcome = rest.0.set(link);
            let found = rest.0.get().expect("it is set, by this thread or another");
            match outcome {
                Ok(()) => return &found.0,
                Err(returned) => link = returned,
            }
            rest = &found.1;
        }
    }
}
