//! Decoding a board's defmt frames.

use std::io::Read;

use anyhow::{Context, Result};
use defmt_decoder::{DecodeError, Table};

pub fn print(elf: &[u8], mut frames: impl Read) -> Result<()> {
    let table = Table::parse(elf)?.context("the binary has no defmt table")?;
    let mut bytes = Vec::new();
    frames.read_to_end(&mut bytes)?;
    let mut decoder = table.new_stream_decoder();
    decoder.received(&bytes);
    loop {
        match decoder.decode() {
            Ok(frame) => println!("{}", frame.display_message()),
            Err(DecodeError::UnexpectedEof) => return Ok(()),
            Err(error) => return Err(error.into()),
        }
    }
}
