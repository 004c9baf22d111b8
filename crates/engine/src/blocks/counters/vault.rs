//! VAULT (Taassori et al., ASPLOS 2018): split counters whose arity falls towards the root, where
//! writes gather and wider minors are worth more.
//!
//! A leaf fills its line, so it is encrypted and not tagged. Each of its four AES blocks holds a
//! quarter of the major: tampering with any block then spoils every counter, not just 7 bits of it.

use std::rc::Rc;

use super::Formats;
use super::split::Split;
use crate::Part;

pub const PART: Part<Formats> = Part {
    name: "vault",
    settings: &[],
    build: |_| {
        Ok(vec![
            Rc::new(Split::new(64, 7, 4)?),
            Rc::new(Split::new(32, 12, 1)?),
            Rc::new(Split::new(16, 24, 1)?),
        ])
    },
};
