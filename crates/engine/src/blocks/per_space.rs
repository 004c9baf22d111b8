//! Something made for each address space on first use, such as its keys.

use std::cell::OnceCell;

use crate::AddressSpace;

pub(crate) struct PerSpace<T> {
    made: Vec<OnceCell<T>>,
    make: Box<dyn Fn(u8) -> T>,
}

impl<T> PerSpace<T> {
    pub fn new(make: impl Fn(u8) -> T + 'static) -> Self {
        Self { made: (0..=u8::MAX).map(|_| OnceCell::new()).collect(), make: Box::new(make) }
    }

    #[inline]
    pub fn of(&self, space: AddressSpace) -> &T {
        self.made[usize::from(space.0)].get_or_init(|| (self.make)(space.0))
    }
}
