//! Direct encryption with XTS, as in Intel TME, and with a MAC in the ECC bits, as in Intel TDX.
//!
//! Every read waits for AES after its data. Nothing counts writes, so a line that is rewritten
//! with old contents looks as it did then, and an old line with its MAC can be replayed.

use cipherline_base::{Archive, bad_input};

use super::{Kept, SchemeSettings};
use crate::lines::Counterless;
use crate::{
    Blueprint, BootImage, Cx, Fault, Part, Profile, Release, Request, Scheme, Threat, Traffic,
    Value,
};

pub(super) const PART: Part<Box<dyn Scheme>> = Part { name: "direct", settings: &[], build };

struct Direct {
    cipher: Counterless,
    mac_bits: Option<u32>,
}

fn build(blueprint: &Blueprint) -> cipherline_base::Result<Box<dyn Scheme>> {
    blueprint.require_64_byte_lines()?;
    let SchemeSettings { mac, mac_bits, parity, .. } = blueprint.section();
    if mac == Kept::Apart {
        return Err(bad_input!(
            "scheme.mac = separate: direct encryption has no metadata cache for MAC lines"
        ));
    }
    if parity != Kept::Nowhere {
        return Err(bad_input!(
            "scheme.parity: direct encryption leaves correction to ordinary ECC"
        ));
    }
    let mac_bits = (mac == Kept::InEcc).then_some(mac_bits);
    Ok(Box::new(Direct { cipher: Counterless::new(&blueprint.keys, "xts", mac_bits), mac_bits }))
}

impl Scheme for Direct {
    fn checkpoint(&mut self, _: &mut Archive) {}

    fn read(&mut self, cx: &mut Cx, request: Request) -> Result<Release, Fault> {
        let stored = cx.fetch(request.line, Traffic::Data);
        let tweak = self.cipher.tweak(cx, request.line);
        let plain = self.cipher.decrypt(cx, stored, tweak);
        let checked = self.cipher.check(cx, request.line, stored)?;
        Ok(Release { plain, checked })
    }

    fn write(&mut self, cx: &mut Cx, request: Request, plain: Value) -> Result<(), Fault> {
        let sealed = self.cipher.seal(cx, request.line, plain);
        cx.store(request.line, Traffic::Data, sealed);
        Ok(())
    }

    fn boot_image(&self) -> Box<dyn BootImage> {
        let cipher = self.cipher.clone();
        Box::new(move |line| cipher.sealed_zeros(line))
    }

    fn profile(&self) -> Profile {
        let mut profile = Profile {
            protects_against: vec![Threat::Snooping],
            aes_blocks_per_line: 5,
            ..Profile::default()
        };
        if let Some(bits) = self.mac_bits {
            profile.protects_against.extend([Threat::Spoofing, Threat::Splicing]);
            profile.checks_with(bits, 1);
            profile.sideband_bits = bits;
        }
        profile
    }
}
