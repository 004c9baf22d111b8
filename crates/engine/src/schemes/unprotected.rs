//! Ordinary memory, the baseline of every comparison. It protects against nothing.

use cipherline_base::{Address, Archive};

use crate::{
    BootImage, Bytes, Cx, Fault, Line, Part, Profile, Release, Request, Scheme, Span, Traffic,
    Value, Verified,
};

pub(super) const PART: Part<Box<dyn Scheme>> = Part {
    name: "unprotected",
    settings: &[],
    build: |blueprint| Ok(Box::new(Unprotected { line_bytes: blueprint.line_bytes })),
};

struct Unprotected {
    line_bytes: usize,
}

impl Unprotected {
    #[inline]
    fn span_of(&self, request: Request) -> Span {
        Span { address: Address(request.line.0 * self.line_bytes as u64), bytes: self.line_bytes }
    }
}

impl Scheme for Unprotected {
    fn checkpoint(&mut self, _: &mut Archive) {}

    fn read(&mut self, cx: &mut Cx, request: Request) -> Result<Release, Fault> {
        Ok(Release {
            plain: cx.fetch_span(Value::NOTHING, self.span_of(request), Traffic::Data),
            checked: Verified::UNCHECKED,
        })
    }

    fn write(&mut self, cx: &mut Cx, request: Request, plain: Value) -> Result<(), Fault> {
        cx.store_span(self.span_of(request), Traffic::Data, plain);
        Ok(())
    }

    fn boot_image(&self) -> Box<dyn BootImage> {
        Box::new(|_: Line| Bytes::ZERO)
    }

    fn profile(&self) -> Profile {
        Profile::default()
    }
}
