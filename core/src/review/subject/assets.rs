//! Tells an image, a font, a sound or a video from a file that could hold code. Its ending and its content must both say so.

use infer::MatcherType;

use crate::base::limits;
use crate::world::FILE_MODE;

/// A larger file is not read, and so is not known to be one.
pub const LARGEST: u64 = 64 * limits::MIB;

const ENDINGS: &[&str] = &[
    "avif", "bmp", "eot", "flac", "gif", "heic", "icns", "ico", "jpeg", "jpg", "m4a", "mov", "mp3", "mp4", "ogg",
    "otf", "png", "psd", "tif", "tiff", "ttf", "wav", "webm", "webp", "woff", "woff2",
];

pub fn has_its_name(path: &str, mode: u32) -> bool {
    let ending = path.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase());
    mode == FILE_MODE && ending.is_some_and(|ending| ENDINGS.contains(&ending.as_str()))
}

pub fn is_media(bytes: &[u8]) -> bool {
    let kind = infer::get(bytes).map(|kind| kind.matcher_type());
    matches!(kind, Some(MatcherType::Image | MatcherType::Font | MatcherType::Audio | MatcherType::Video))
}
