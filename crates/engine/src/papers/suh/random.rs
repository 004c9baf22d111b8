//! A 32-bit random vector for each line, drawn anew on each write and stored apart (section 4.2).
//!
//! Such a vector repeats after about 2^16 writes to one line.

use cipherline_base::{Archive, Result, Saved, saved};

use crate::{
    Aes, Blueprint, Counter, Cx, Page, Pages, Part, Profile, Reason, Source, Stamps, Stats,
    Subject, Threat, Traffic, Value, Versions,
};

pub const PART: Part<Source> = Part { name: "random", settings: &[], build };

struct Random {
    vectors: Stamps,
    /// AES of a count.
    generator: Aes,
    drawn: u64,
}

saved!(Random { vectors, drawn; skip generator });

fn build(blueprint: &Blueprint) -> Result<Source> {
    let (vectors, generator) = (Stamps::short(blueprint)?, blueprint.keys.aes("random-vectors"));
    Ok(Source::paged(Random { vectors, generator, drawn: 0 }))
}

impl Versions for Random {
    fn stamps(&self) -> &Stamps {
        &self.vectors
    }

    fn stamps_mut(&mut self) -> &mut Stamps {
        &mut self.vectors
    }

    fn add_page(&mut self, cx: &mut Cx, pages: &mut Pages, page: Page) {
        self.vectors.initialise(cx, pages, page, |_| 0);
    }

    fn read(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, _: Traffic) -> Counter {
        self.vectors.read(cx, pages, subject, || 0)
    }

    fn raise(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, _: Reason) -> u64 {
        self.drawn += 1;
        let vector = u128::from_le_bytes(self.generator.of(Aes::block(0, self.drawn))) as u32;
        self.vectors.write(cx, pages, subject, vector.into(), Value::NOTHING);
        vector.into()
    }

    fn describe(&self, pages: &Pages, exposed: &[Threat], profile: &mut Profile) {
        let why = "a line that is written often draws the same 32-bit vector twice, and equal contents then show";
        // The birthday bound.
        profile.recurs_after(1 << (u32::BITS / 2), "short-vectors", exposed, why);
        self.vectors.describe("random_vectors", "vector_buffer", pages, profile);
    }

    fn report(&self, stats: &mut Stats) {
        stats.insert("stamp_hit_rate".to_owned(), self.vectors.hit_rate().into());
    }

    fn checkpoint(&mut self, archive: &mut Archive) {
        self.exchange(archive);
    }
}
