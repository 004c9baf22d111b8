//! Ordinary memory, the baseline of every comparison. It protects against nothing.

use crate::{
    BootImage, Bytes, Cx, Fault, Line, Part, Profile, Release, Request, Scheme, Traffic, Value,
    Verified,
};

pub(super) const PART: Part<Box<dyn Scheme>> =
    Part { name: "unprotected", settings: &[], build: |_| Ok(Box::new(Unprotected)) };

struct Unprotected;

impl Scheme for Unprotected {
    fn read(&mut self, cx: &mut Cx, request: Request) -> Result<Release, Fault> {
        Ok(Release { plain: cx.fetch(request.line, Traffic::Data), checked: Verified::UNCHECKED })
    }

    fn write(&mut self, cx: &mut Cx, request: Request, plain: Value) -> Result<(), Fault> {
        cx.store(request.line, Traffic::Data, plain);
        Ok(())
    }

    fn boot_image(&self) -> Box<dyn BootImage> {
        Box::new(|_: Line| Bytes::ZERO)
    }

    fn profile(&self) -> Profile {
        Profile::default()
    }
}
