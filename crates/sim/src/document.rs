//! What all the JSON documents have in common.

use cipherline_base::settings::Json;
use cipherline_base::versions;

/// The version of the documents that this crate writes.
pub(crate) const FORMAT_VERSION: u32 = versions::RESULT.version();

pub(crate) fn extend(object: &mut Json, more: Json) {
    if let (Json::Object(object), Json::Object(more)) = (object, more) {
        object.extend(more);
    }
}
