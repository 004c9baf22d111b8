//! XTS as a layer, for any line size and under any integrity layer. Repeats show, as with `xts`.

use cipherline_base::{Archive, Saved};

use super::{Encryption, Make, Page, Pages, Subject, blocks, zero_page};
use crate::crypto::Xts;
use crate::per_space::PerSpace;
use crate::{Blueprint, Bytes, Cx, Part, Profile, Threat, Traffic, Value, Work};

pub(super) const PART: Part<Make<dyn Encryption>> =
    Part { name: "xts", settings: &[], build: |_| Ok(make) };

struct XtsLayer(PerSpace<Xts>);

impl Saved for XtsLayer {
    fn exchange(&mut self, _: &mut Archive) {}
}

fn make(blueprint: &Blueprint, _: &mut Pages) -> cipherline_base::Result<Box<dyn Encryption>> {
    let (keys, bytes) = (blueprint.keys.clone(), blueprint.line_bytes);
    Ok(Box::new(XtsLayer(PerSpace::new(move |space| {
        keys.xts(&format!("xts-{space}")).with_unit(bytes)
    }))))
}

impl XtsLayer {
    fn tweak(&self, pages: &Pages, subject: Subject) -> Bytes {
        self.0.of(subject.page.space).tweak(pages.number_of(subject).into())
    }

    fn pass(
        &self,
        cx: &mut Cx,
        pages: &Pages,
        subject: Subject,
        input: Value,
        cipher: fn(&Xts, &Bytes, &Bytes) -> Bytes,
    ) -> Value {
        let tweak = cx.compute(Work::Aes(1), [], |[]| self.tweak(pages, subject));
        cx.compute(Work::Aes(blocks(pages)), [input, tweak], |[input, tweak]| {
            cipher(self.0.of(subject.page.space), input, tweak)
        })
    }
}

impl Encryption for XtsLayer {
    fn add_page(&mut self, cx: &mut Cx, pages: &mut Pages, page: Page) {
        zero_page(cx, pages, page, |subject| {
            self.0.of(page.space).encrypt(&Bytes::ZERO, &self.tweak(pages, subject))
        });
    }

    fn read(
        &mut self,
        cx: &mut Cx,
        pages: &mut Pages,
        subject: Subject,
        traffic: Traffic,
    ) -> Value {
        let stored = cx.fetch_span(Value::NOTHING, pages.data_of(subject), traffic);
        self.pass(cx, pages, subject, stored, Xts::decrypt)
    }

    fn write(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, plain: Value) {
        let sealed = self.pass(cx, pages, subject, plain, Xts::encrypt);
        cx.store_span(pages.data_of(subject), Traffic::Data, sealed);
    }

    fn describe(&self, pages: &Pages, profile: &mut Profile) {
        profile.protects_against.push(Threat::Snooping);
        profile.aes_blocks_per_line = blocks(pages) + 1;
    }
}
