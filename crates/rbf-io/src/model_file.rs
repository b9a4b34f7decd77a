use crate::block_file::parse_block;
use crate::format::{v1, v2};
use crate::limits::{MAX_BLOCK_BYTES, MAX_MODEL_BYTES};
use crate::text::{read_bytes, require_within, to_text};
use crate::{Cause, Error, OutputFile};
use rbf_core::Network;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The version of the model format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 2;

const FORMAT_NAME: &str = "rbf-model";
/// As in PNG: a high bit and both line ends, so that a transfer as text is noticed.
const MAGIC: &[u8; 8] = b"\x89RBF\r\n\x1a\n";

/// The two forms of a saved model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelFormat {
    /// For people and other tools: `*.json`.
    Json,
    /// Compact, with a checksum: `*.rbf`.
    Binary,
}

impl ModelFormat {
    /// The form that a file's name asks for.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "json" => Ok(Self::Json),
            Some(extension) if extension == "rbf" => Ok(Self::Binary),
            _ => Err(Cause::Malformed("a model's name must end in .json or .rbf".into())
                .in_file(path.display())),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<M> {
    format: String,
    version: u32,
    model: M,
}

/// Writes a model in the form that its name asks for. An earlier file is replaced whole or kept.
pub fn save_model(network: &Network, path: &Path) -> Result<(), Error> {
    let bytes = encode_model(network, ModelFormat::of(path)?);
    OutputFile::write(path, &bytes.map_err(|cause| cause.in_file(path.display()))?)
}

/// Reads and validates a saved model or a hand-written block, whatever the file is called.
pub fn load_model(path: &Path) -> Result<Network, Error> {
    let network = read_bytes(path, MAX_MODEL_BYTES).and_then(|bytes| decode_model(&bytes));
    network.map_err(|cause| cause.in_file(path.display()))
}

/// The bytes of a model file.
pub fn encode_model(network: &Network, format: ModelFormat) -> Result<Vec<u8>, Cause> {
    let model = v2::Model::from(network);
    let bytes = match format {
        ModelFormat::Json => {
            let envelope = Envelope { format: FORMAT_NAME.into(), version: FORMAT_VERSION, model };
            let mut json = serde_json::to_vec_pretty(&envelope).map_err(malformed)?;
            json.push(b'\n');
            json
        }
        ModelFormat::Binary => {
            let body = bincode::serde::encode_to_vec(model, bincode::config::legacy())
                .map_err(malformed)?;
            [MAGIC, &FORMAT_VERSION.to_le_bytes()[..], &crc32fast::hash(&body).to_le_bytes(), &body]
                .concat()
        }
    };
    // Never write what could not be read again.
    require_within(bytes.len(), MAX_MODEL_BYTES)?;
    Ok(bytes)
}

/// The model in the bytes of a saved model or a hand-written block.
pub fn decode_model(bytes: &[u8]) -> Result<Network, Cause> {
    require_within(bytes.len(), MAX_MODEL_BYTES)?;
    if bytes.starts_with(&MAGIC[..1]) {
        return decode_binary(bytes);
    }
    let text = to_text(bytes);
    if text.trim_start().starts_with('{')
        && text.contains("\"format\"")
        && text.contains(FORMAT_NAME)
    {
        return decode_json(&text);
    }
    require_within(text.len(), MAX_BLOCK_BYTES)?;
    parse_block(&text)
}

/// A saved model's records, in one of the two forms.
enum Body<'a> {
    Json(&'a str),
    Binary(&'a [u8]),
}

impl Body<'_> {
    fn into_network(self, version: u32) -> Result<Network, Cause> {
        let newest: v2::Model = match version {
            1 => self.read::<v1::Model>()?.into(),
            2 => self.read()?,
            0 => return Err(rbf_core::Error::value("version", "1 or more", version).into()),
            _ => return Err(Cause::NewerFormat(version)),
        };
        newest.try_into()
    }

    fn read<M: DeserializeOwned>(self) -> Result<M, Cause> {
        match self {
            Self::Json(text) => read_json(text),
            Self::Binary(body) => read_binary(body),
        }
    }
}

fn decode_json(text: &str) -> Result<Network, Cause> {
    #[derive(Deserialize)]
    struct Version {
        version: u32,
    }
    // The version is read first, because a newer format may have keys that this release does not know.
    match serde_json::from_str(text) {
        Ok(Version { version }) => Body::Json(text).into_network(version),
        // Parse again while tracking the path, so that the error names the key where the text is broken.
        Err(error) => Err(read_json::<serde_json::Value>(text).err().unwrap_or(malformed(error))),
    }
}

fn read_json<M: DeserializeOwned>(text: &str) -> Result<M, Cause> {
    let mut json = serde_json::Deserializer::from_str(text);
    let envelope: Envelope<M> = serde_path_to_error::deserialize(&mut json).map_err(json_fault)?;
    json.end().map_err(malformed)?;
    rbf_core::Error::require(
        envelope.format == FORMAT_NAME,
        "format",
        FORMAT_NAME,
        envelope.format,
    )?;
    Ok(envelope.model)
}

fn json_fault(error: serde_path_to_error::Error<serde_json::Error>) -> Cause {
    if error.inner().is_eof() {
        malformed(format_args!("the file is cut short: {}", error.inner()))
    } else {
        malformed(error)
    }
}

fn decode_binary(bytes: &[u8]) -> Result<Network, Cause> {
    let parts = bytes.strip_prefix(MAGIC).and_then(|rest| {
        let (version, rest) = rest.split_first_chunk()?;
        let (checksum, body) = rest.split_first_chunk()?;
        Some((u32::from_le_bytes(*version), u32::from_le_bytes(*checksum), body))
    });
    let (version, checksum, body) = parts.ok_or_else(|| damaged("its header is not whole"))?;
    if version <= FORMAT_VERSION && crc32fast::hash(body) != checksum {
        return Err(damaged("its checksum does not match"));
    }
    Body::Binary(body).into_network(version)
}

fn read_binary<M: DeserializeOwned>(body: &[u8]) -> Result<M, Cause> {
    // bincode allocates whatever length a string claims, up to a limit that must be a constant. A
    // small file gets a small limit, so that a corrupt one cannot claim much memory.
    const SMALL: usize = 4 << 20;
    let config = bincode::config::legacy();
    let decoded = if body.len() <= SMALL {
        bincode::serde::decode_from_slice(body, config.with_limit::<SMALL>())
    } else {
        bincode::serde::decode_from_slice(body, config.with_limit::<MAX_MODEL_BYTES>())
    };
    match decoded {
        Ok((model, read)) if read == body.len() => Ok(model),
        Ok(_) => Err(damaged("other data follows it")),
        Err(error) => Err(damaged(&error.to_string())),
    }
}

fn damaged(sign: &str) -> Cause {
    malformed(format_args!("the model is cut short or corrupt: {sign}"))
}

fn malformed(reason: impl std::fmt::Display) -> Cause {
    Cause::Malformed(reason.to_string())
}
