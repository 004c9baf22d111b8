//! The MAC of counter mode, as in SGX: a Galois-field dot product under a one-time mask.

use std::rc::Rc;

use crate::kernel::crypto::dot_product;
use crate::{Bytes, Keys, Mac, Part, Work};

pub const PART: Part<Rc<dyn Mac>> =
    Part { name: "dot-product", settings: &[], build: |blueprint| Ok(keyed(&blueprint.keys)) };

struct DotProduct([u64; 8]);

pub(crate) fn keyed(keys: &Keys) -> Rc<dyn Mac> {
    let key = Bytes::new([keys.bytes("dot-low"), keys.bytes("dot-high")].as_flattened());
    Rc::new(DotProduct(std::array::from_fn(|index| key.word(index))))
}

impl Mac for DotProduct {
    fn work(&self) -> Work {
        Work::DotProduct
    }

    fn is_masked(&self) -> bool {
        true
    }

    fn digest(&self, body: &[u8], _: &Bytes) -> u64 {
        let (mut words, chunks) = ([0; 8], body.as_chunks().0);
        words.iter_mut().zip(chunks).for_each(|(word, &bytes)| *word = u64::from_le_bytes(bytes));
        dot_product(&words[..chunks.len()], &self.0)
    }
}
