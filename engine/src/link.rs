//! Links. The fragment is `#v1.` and then a snapshot as JSON, deflated, in URL-safe base64.

use crate::{Request, VERSION};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use std::fmt;

const FORMAT: &str = "v1";
/// The most JSON that a link may unpack to.
const MOST_BYTES: usize = 1 << 20;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Link<Snapshot = Shared> {
    /// The version that made the link. Another may give other cycle counts.
    compiler: String,
    pub snapshot: Snapshot,
}

/// What every snapshot holds. The page's own adds what was being looked at.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Shared {
    pub request: Request,
}

#[derive(Debug, PartialEq)]
pub enum LinkError {
    Damaged,
    TooLarge,
    OtherFormat,
}

impl fmt::Display for LinkError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            LinkError::Damaged => {
                "This link is damaged. It may have been cut short when it was copied."
            }
            LinkError::TooLarge => "This link is too large: a link holds at most 1 MiB of text.",
            LinkError::OtherFormat => "This link was made by a newer DILP Explorer than this one.",
        })
    }
}

impl std::error::Error for LinkError {}

impl<Snapshot: Serialize + DeserializeOwned> Link<Snapshot> {
    /// The fragment, without its `#`.
    pub fn encode(snapshot: Snapshot) -> Result<String, LinkError> {
        let link = Link {
            compiler: VERSION.into(),
            snapshot,
        };
        let json = serde_json::to_vec(&link).expect("a snapshot is plain data");
        if json.len() > MOST_BYTES {
            return Err(LinkError::TooLarge);
        }
        Ok(pack(&json))
    }

    pub fn decode(fragment: &str) -> Result<Self, LinkError> {
        let (format, payload) = fragment.split_once('.').ok_or(LinkError::Damaged)?;
        if !is_format(format) {
            return Err(LinkError::Damaged);
        } else if format != FORMAT {
            return Err(LinkError::OtherFormat);
        }
        let packed = URL_SAFE_NO_PAD
            .decode(payload)
            .map_err(|_| LinkError::Damaged)?;
        let json =
            decompress_to_vec_zlib_with_limit(&packed, MOST_BYTES).map_err(|error| match error
                .status
            {
                TINFLStatus::HasMoreOutput => LinkError::TooLarge,
                _ => LinkError::Damaged,
            })?;
        serde_json::from_slice(&json).map_err(|_| {
            // Another version may have settings that this one cannot honour.
            match serde_json::from_slice::<Link<IgnoredAny>>(&json) {
                Ok(link) if link.compiler != VERSION => LinkError::OtherFormat,
                _ => LinkError::Damaged,
            }
        })
    }

    /// What the reader should know before trusting the figures.
    pub fn caveat(&self) -> Option<String> {
        let made_by: String = self.compiler.chars().take(20).collect();
        (made_by != VERSION).then(|| {
            format!("This link was made by version {made_by} and this is {VERSION}, so cycle counts may differ.")
        })
    }
}

/// The fragment of each link that stands in a text, such as a message or a shortcut file.
pub fn fragments_in(text: &str) -> impl Iterator<Item = &str> {
    text.split('#').skip(1).filter_map(|rest| {
        let in_fragment = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        let word = rest.split(|letter| !in_fragment(letter)).next()?;
        let (format, _) = word.split_once('.')?;
        // A full stop at the end belongs to the sentence.
        is_format(format).then(|| word.trim_end_matches('.'))
    })
}

/// Whether some version, this or a later one, starts its fragments so.
fn is_format(word: &str) -> bool {
    let number = word.strip_prefix('v');
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

/// zlib's checksum tells a mistyped link from a good one.
fn pack(json: &[u8]) -> String {
    format!(
        "{FORMAT}.{}",
        URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(json, 6))
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn awkward() -> Shared {
        let mut request = Request {
            source: "a = b * c;".into(),
            input: "</script> é 😀\r\n".into(),
            ..Request::default()
        };
        request.options.seed = u64::MAX;
        request.options.cooling.rate = 0.123_456_789_012_345_68;
        Shared { request }
    }

    fn decode(fragment: &str) -> Result<Link, LinkError> {
        Link::decode(fragment)
    }

    #[test]
    fn a_link_gives_back_what_it_was_made_from() {
        let link = decode(&Link::encode(awkward()).unwrap()).unwrap();
        assert_eq!(link.caveat(), None);
        assert_eq!(link.snapshot, awkward());
    }

    #[test]
    fn bad_links_are_refused_by_kind() {
        let good = Link::encode(awkward()).unwrap();
        for length in 0..good.len() {
            assert_eq!(decode(&good[..length]), Err(LinkError::Damaged));
        }
        assert_eq!(decode(&pack(b"[1, 2]")), Err(LinkError::Damaged));
        assert_eq!(decode("v2.abc"), Err(LinkError::OtherFormat));
        let later =
            br#"{"compiler": "9.0.0", "snapshot": {"request": {"options": {"target": "new"}}}}"#;
        assert_eq!(decode(&pack(later)), Err(LinkError::OtherFormat));
        let huge = pack(&vec![b' '; 2 * MOST_BYTES]);
        assert_eq!(decode(&huge), Err(LinkError::TooLarge));
    }
}
