//! Direct encryption in CBC mode (Suh et al., section 4.2). The initial vector is the line's
//! address ‖ a 32-bit random vector, which is drawn anew on each write and stored apart.
//!
//! Such a vector repeats after about 2^16 writes to one line, and then equal contents show.

use cipherline_base::{Picos, saved};

use super::super::stamps::Stamps;
use super::{Encryption, Make, Page, Pages, Subject, blocks, zero_page};
use crate::per_space::PerSpace;
use crate::settings::CipherSettings;
use crate::{
    Aes, Blueprint, Bytes, Cx, Part, Profile, Stats, Threat, Traffic, Value, Weakness, Work,
};

pub(super) const PART: Part<Make<dyn Encryption>> =
    Part { name: "cbc", settings: &[], build: |_| Ok(make) };

struct Cbc {
    keys: PerSpace<Aes>,
    vectors: Stamps,
    /// The generator of random vectors: AES of a count.
    generator: Aes,
    drawn: u64,
    aes_latency: Picos,
    /// The time between two blocks of a line on the bus.
    block_time: Picos,
}

saved!(Cbc { vectors, drawn; skip keys, generator, aes_latency, block_time });

fn make(blueprint: &Blueprint, pages: &mut Pages) -> cipherline_base::Result<Box<dyn Encryption>> {
    let keys = blueprint.keys.clone();
    Ok(Box::new(Cbc {
        generator: keys.aes("random-vectors"),
        keys: PerSpace::new(move |space| keys.aes(&format!("cbc-{space}"))),
        vectors: Stamps::short(blueprint, pages)?,
        drawn: 0,
        aes_latency: blueprint.section::<CipherSettings>().keyed_aes_latency(),
        block_time: Picos(blueprint.memory.burst.0 / 4),
    }))
}

impl Cbc {
    fn encrypt(&self, pages: &Pages, subject: Subject, vector: u64, plain: &Bytes) -> Bytes {
        let mut sealed = Bytes::new(&plain[..pages.line_bytes]);
        let initial = Aes::block(pages.address_of(subject), vector);
        self.keys
            .of(subject.page.space)
            .encrypt_chained(initial, sealed.first_blocks(pages.line_bytes));
        sealed
    }
}

impl Encryption for Cbc {
    fn stamps(&self) -> Option<&Stamps> {
        Some(&self.vectors)
    }

    fn add_page(&mut self, cx: &mut Cx, pages: &mut Pages, page: Page) {
        self.vectors.initialise(cx, pages, page, |_| 0);
        zero_page(cx, pages, page, |subject| self.encrypt(pages, subject, 0, &Bytes::ZERO));
    }

    fn read(
        &mut self,
        cx: &mut Cx,
        pages: &mut Pages,
        subject: Subject,
        traffic: Traffic,
    ) -> Value {
        let vector = self.vectors.read(cx, pages, subject, || 0);
        let stored = cx.fetch_span(Value::NOTHING, pages.data_of(subject), traffic);
        // Each block is deciphered as it comes off the bus; the vector is needed only afterwards.
        let deciphered = cx.aes_on_arrival(stored, blocks(pages), self.block_time, |stored| {
            let mut deciphered = *stored;
            self.keys.of(subject.page.space).decrypt(deciphered.first_blocks(pages.line_bytes));
            deciphered
        });
        cx.compute(Work::Xor, [stored, vector.known, deciphered], |[stored, _, deciphered]| {
            let initial = Aes::block(pages.address_of(subject), vector.value);
            deciphered.xor_all(&Bytes::new(&[&initial, &stored[..pages.line_bytes - 16]].concat()))
        })
    }

    fn write(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, plain: Value) {
        self.drawn += 1;
        let vector =
            u64::from(u128::from_le_bytes(self.generator.of(Aes::block(0, self.drawn))) as u32);
        let first = cx.compute(Work::Aes(blocks(pages)), [plain], |[plain]| {
            self.encrypt(pages, subject, vector, plain)
        });
        // Each further block waits for the one before.
        let sealed = cx.compute(
            Work::Logic(self.aes_latency * u64::from(blocks(pages) - 1)),
            [first],
            |[sealed]| *sealed,
        );
        self.vectors.write(cx, pages, subject, vector, Value::NOTHING);
        cx.store_span(pages.data_of(subject), Traffic::Data, sealed);
    }

    fn flush(&mut self, cx: &mut Cx) {
        self.vectors.flush(cx);
    }

    fn describe(&self, pages: &Pages, profile: &mut Profile) {
        profile.protects_against.extend([Threat::Snooping, Threat::Repeats]);
        // The birthday bound.
        profile.bounds.writes_to_repeat = Some(1 << (u32::BITS / 2));
        let why = "a line that is written often draws the same 32-bit vector twice, and equal contents then show";
        profile.concede(Weakness::ShortVectors, &[Threat::Repeats], why);
        profile.aes_blocks_per_line = blocks(pages);
        self.vectors.describe("random_vectors", "vector_buffer", pages, profile);
    }

    fn report(&self, stats: &mut Stats) {
        stats.insert("stamp_hit_rate".to_owned(), self.vectors.hit_rate().into());
    }

    fn reset_stats(&mut self) {
        self.vectors.reset_stats();
    }
}
