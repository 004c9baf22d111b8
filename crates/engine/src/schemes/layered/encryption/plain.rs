//! No encryption, for integrity alone.

use cipherline_base::{Archive, Saved};

use super::{Encryption, Make, Page, Pages, Subject, zero_page};
use crate::{Bytes, Cx, Part, Traffic, Value};

pub(super) const PART: Part<Make<dyn Encryption>> =
    Part { name: "none", settings: &[], build: |_| Ok(|_, _| Ok(Box::new(Plain))) };

struct Plain;

impl Saved for Plain {
    fn exchange(&mut self, _: &mut Archive) {}
}

impl Encryption for Plain {
    fn add_page(&mut self, cx: &mut Cx, pages: &mut Pages, page: Page) {
        zero_page(cx, pages, page, |_| Bytes::ZERO);
    }

    fn read(
        &mut self,
        cx: &mut Cx,
        pages: &mut Pages,
        subject: Subject,
        traffic: Traffic,
    ) -> Value {
        cx.fetch_span(Value::NOTHING, pages.data_of(subject), traffic)
    }

    fn write(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, plain: Value) {
        cx.store_span(pages.data_of(subject), Traffic::Data, plain);
    }
}
