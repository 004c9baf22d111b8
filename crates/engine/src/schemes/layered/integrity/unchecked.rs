//! No integrity, for encryption alone.

use cipherline_base::{Archive, Saved};

use super::{Integrity, Make, Store, Subject};
use crate::{Cx, Fault, Part, Release, Traffic, Value, Verified};

pub(super) const PART: Part<Make<dyn Integrity>> =
    Part { name: "none", settings: &[], build: |_| Ok(|_, _| Ok(Box::new(Unchecked))) };

struct Unchecked;

impl Saved for Unchecked {
    fn exchange(&mut self, _: &mut Archive) {}
}

impl Integrity for Unchecked {
    fn read(
        &mut self,
        cx: &mut Cx,
        store: &mut Store,
        subject: Subject,
        _: bool,
    ) -> Result<Release, Fault> {
        Ok(Release { plain: store.read(cx, subject, Traffic::Data), checked: Verified::UNCHECKED })
    }

    fn write(
        &mut self,
        cx: &mut Cx,
        store: &mut Store,
        subject: Subject,
        plain: Value,
        _: bool,
    ) -> Result<(), Fault> {
        store.write(cx, subject, plain);
        Ok(())
    }
}
