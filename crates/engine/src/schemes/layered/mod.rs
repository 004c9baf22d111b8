//! An encryption layer under an integrity layer, as in Suh et al. (MICRO 2003) and Shi et al.
//! (ISCA 2005). Any two combine, on lines of 32, 64 or 128 bytes. Integrity covers the plaintext.

mod encryption;
mod integrity;
mod pages;
mod stamps;

use cipherline_base::settings::{Declaration, Section};
use cipherline_base::{Archive, Saved, Warning, saved, section};

use self::encryption::Encryption;
use self::integrity::Integrity;
use self::pages::{Pages, ProtectionSettings, Subject};
use self::stamps::StampSettings;
use crate::{
    Blueprint, BootImage, Bytes, Cx, Fault, Line, Part, Profile, Release, Request, Scheme, Soon,
    Stats, Threat, Traffic, Value, Verified, Weakness,
};

pub(super) const PART: Part<Box<dyn Scheme>> =
    Part { name: "layered", settings: Layers::DECLARATIONS, build };

/// Makes a layer, which reserves its metadata among the pages.
type Make<T> = fn(&Blueprint, &mut Pages) -> cipherline_base::Result<Box<T>>;

section! {
    struct Layers in "scheme" {
        /// How the layered family encrypts.
        encryption: String = "none";
        /// How the layered family verifies.
        integrity: String = "none";
    }
}

/// The settings of every layer.
pub(crate) fn layer_settings() -> impl Iterator<Item = &'static [Declaration]> {
    let own = encryption::PARTS
        .iter()
        .map(|part| part.settings)
        .chain(integrity::PARTS.iter().map(|part| part.settings));
    [
        ProtectionSettings::DECLARATIONS,
        StampSettings::DECLARATIONS,
        integrity::HashSettings::DECLARATIONS,
    ]
    .into_iter()
    .chain(own)
}

/// The layers that the setting `key` chooses among.
pub(crate) fn layer_names(key: &str) -> Vec<&'static str> {
    match key {
        "scheme.encryption" => encryption::PARTS.iter().map(|part| part.name).collect(),
        "scheme.integrity" => integrity::PARTS.iter().map(|part| part.name).collect(),
        _ => Vec::new(),
    }
}

struct Layered {
    store: Store,
    integrity: Box<dyn Integrity>,
}

saved!(Layered { store, integrity });

/// Encrypted memory, as the integrity layer sees it.
struct Store {
    pages: Pages,
    encryption: Box<dyn Encryption>,
}

saved!(Store { pages, encryption });

fn build(blueprint: &Blueprint) -> cipherline_base::Result<Box<dyn Scheme>> {
    let (layers, mut pages): (Layers, _) = (blueprint.section(), Pages::new(blueprint)?);
    let encryption =
        blueprint.build(encryption::PARTS, "scheme.encryption", &layers.encryption)?(
            blueprint, &mut pages,
        )?;
    let integrity = blueprint.build(integrity::PARTS, "scheme.integrity", &layers.integrity)?(
        blueprint, &mut pages,
    )?;
    Ok(Box::new(Layered { store: Store { pages, encryption }, integrity }))
}

impl Store {
    #[inline]
    fn read(&mut self, cx: &mut Cx, subject: Subject, traffic: Traffic) -> Value {
        self.encryption.read(cx, &mut self.pages, subject, traffic)
    }

    #[inline]
    fn write(&mut self, cx: &mut Cx, subject: Subject, plain: Value) {
        self.encryption.write(cx, &mut self.pages, subject, plain);
    }
}

impl Layered {
    /// What a request protects, unless it lies in the region for DMA. A new page joins on demand.
    #[inline]
    fn subject(&mut self, cx: &mut Cx, request: Request) -> Option<Subject> {
        let (subject, is_new) = self.store.pages.map(request)?;
        if is_new {
            self.store.encryption.add_page(cx, &mut self.store.pages, subject.page);
            self.integrity.add_page(cx, &mut self.store, subject.page);
        }
        Some(subject)
    }
}

impl Scheme for Layered {
    fn foresee(&self, cx: &Cx, request: Request, soon: Soon) {
        let Store { pages, encryption } = &self.store;
        if let (Some(subject), Some(stamps)) = (pages.foresee(request), encryption.stamps()) {
            stamps.foresee(cx, pages, subject, soon);
        }
    }

    fn checkpoint(&mut self, archive: &mut Archive) {
        self.exchange(archive);
    }

    fn read(&mut self, cx: &mut Cx, request: Request) -> Result<Release, Fault> {
        let Some(subject) = self.subject(cx, request) else {
            let plain = cx.fetch_span(
                Value::NOTHING,
                self.store.pages.span_of(request.line),
                Traffic::Data,
            );
            return Ok(Release { plain, checked: Verified::UNCHECKED });
        };
        self.integrity.read(cx, &mut self.store, subject, request.is_tracked)
    }

    fn write(&mut self, cx: &mut Cx, request: Request, plain: Value) -> Result<(), Fault> {
        let Some(subject) = self.subject(cx, request) else {
            cx.store_span(self.store.pages.span_of(request.line), Traffic::Data, plain);
            return Ok(());
        };
        self.integrity.write(cx, &mut self.store, subject, plain, request.is_tracked)
    }

    fn evict(&mut self, cx: &mut Cx, request: Request) -> Result<(), Fault> {
        self.integrity.evict(cx, &mut self.store, request)
    }

    fn flush(&mut self, cx: &mut Cx) -> Result<(), Fault> {
        self.integrity.flush(cx, &mut self.store)?;
        self.store.encryption.flush(cx);
        Ok(())
    }

    fn check(&mut self, cx: &mut Cx, is_final: bool) {
        self.integrity.check(cx, is_final);
    }

    fn resume(&mut self, cx: &mut Cx) -> Result<Option<Value>, Fault> {
        match self.store.encryption.resume(cx, &mut self.store.pages) {
            None => self.integrity.resume(cx, &mut self.store),
            slice => Ok(slice),
        }
    }

    fn begin_noting(&mut self) {
        self.store.encryption.begin_noting();
    }

    fn age(&mut self, cx: &mut Cx, ageing: &crate::Ageing) -> cipherline_base::Result<()> {
        self.store.encryption.age(cx, &self.store.pages, ageing)
    }

    /// A page gets its first contents when it joins.
    fn boot_image(&self) -> Box<dyn BootImage> {
        Box::new(|_: Line| Bytes::ZERO)
    }

    fn profile(&self) -> Profile {
        let mut profile = Profile::default();
        self.store.encryption.describe(&self.store.pages, &mut profile);
        self.integrity.describe(&self.store.pages, &mut profile);
        profile.has_keys_per_space =
            self.store.pages.is_virtual && profile.aims_at(Threat::Snooping);
        if profile.aims_at(Threat::Spoofing) {
            profile.checks_with(integrity::KEYED_HASH_BITS, 1);
        }
        if self.store.pages.has_dma_region() {
            let why = "protection.dma_region is neither encrypted nor checked, and a program's pages may lie in it";
            profile.concede(Weakness::DmaRegion, Threat::ALL, why);
        }
        profile
    }

    fn stats(&self) -> Stats {
        let mut stats = Stats::new();
        self.store.encryption.report(&mut stats);
        self.integrity.report(&mut stats);
        self.store.pages.report(&mut stats);
        stats
    }

    fn reset_stats(&mut self) {
        self.store.encryption.reset_stats();
        self.integrity.reset_stats();
        self.store.pages.reset_stats();
    }

    fn warnings(&self) -> Vec<Warning> {
        Vec::from_iter(self.integrity.warning())
    }
}
