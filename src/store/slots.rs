//! A small file that survives a kill at any moment without a rename, which would double the cost of
//! a hook. It has two slots, each with a checksum. A write goes to the older one, so the newer is
//! never at risk.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

const SLOT_BYTES: usize = 64 * 1024;
const BOTH_SLOTS_BYTES: u64 = 2 * SLOT_BYTES as u64;
const MAGIC: &str = "inner-os-state 1 ";
/// The magic, then the sequence number, the length and the checksum in hexadecimal.
const HEADER_BYTES: usize = MAGIC.len() + 16 + 1 + 8 + 1 + 8 + 1;

struct Header {
    sequence: u64,
    length: usize,
    checksum: u32,
}

/// The newest whole snapshot, and its sequence number.
pub fn read(file: &mut File) -> Option<(u64, Vec<u8>)> {
    let mut headers: Vec<_> = (0..2).filter_map(|slot| header(file, slot)).collect();
    headers.sort_by_key(|header| std::cmp::Reverse(header.sequence));
    for header in headers {
        if let Some(body) = whole_body(file, &header) {
            return Some((header.sequence, body));
        }
    }
    None
}

/// `None` if the write of this snapshot was torn.
fn whole_body(file: &mut File, header: &Header) -> Option<Vec<u8>> {
    let mut body = vec![0; header.length];
    read_at(file, offset(header.sequence) + HEADER_BYTES as u64, &mut body)?;
    if checksum(header.sequence, &body) == header.checksum { Some(body) } else { None }
}

/// `sequence` is one more than that of the snapshot read, or 0 if there was none.
pub fn write(file: &mut File, sequence: u64, body: &[u8]) -> io::Result<()> {
    if HEADER_BYTES + body.len() >= SLOT_BYTES {
        return Err(io::Error::other("the state has outgrown its slot"));
    }
    let header =
        format!("{MAGIC}{sequence:016x} {:08x} {:08x}\n", body.len(), checksum(sequence, body));
    file.seek(SeekFrom::Start(offset(sequence)))?;
    file.write_all(&[header.as_bytes(), body, b"\n"].concat())
}

/// Also removes the older snapshot, and whatever longer ones left behind the newer.
pub fn write_erasing(file: &mut File, mut sequence: u64, body: &[u8]) -> io::Result<()> {
    // The snapshot must end up in the first slot, and the newest must be whole at every moment.
    if offset(sequence) > 0 {
        write(file, sequence, body)?;
        sequence = sequence.wrapping_add(1);
    }
    write(file, sequence, body)?;
    file.set_len((HEADER_BYTES + body.len() + 1) as u64)
}

/// Leaves word that a change could not be saved. It needs no lock, as it touches neither slot.
pub fn mark_missed_change(file: &File) -> io::Result<()> {
    file.set_len(BOTH_SLOTS_BYTES + 1)
}

pub fn is_marked(length: u64) -> bool {
    length > BOTH_SLOTS_BYTES
}

pub fn remove_mark(file: &File) -> io::Result<()> {
    file.set_len(BOTH_SLOTS_BYTES)
}

/// Whether the file begins as ours do. A kill can leave one empty.
pub fn is_ours(file: &mut File) -> bool {
    let mut start = Vec::new();
    file.take(MAGIC.len() as u64).read_to_end(&mut start).is_ok()
        && MAGIC.as_bytes().starts_with(&start)
}

/// Covers the sequence number too. Otherwise a torn header could make the slot's old body pass for
/// the newest.
fn checksum(sequence: u64, body: &[u8]) -> u32 {
    xxhash_rust::xxh64::xxh64(body, sequence) as u32
}

fn offset(sequence: u64) -> u64 {
    sequence % 2 * SLOT_BYTES as u64
}

fn header(file: &mut File, slot: u64) -> Option<Header> {
    let mut bytes = [0; HEADER_BYTES];
    read_at(file, offset(slot), &mut bytes)?;
    let fields = str::from_utf8(&bytes).ok()?.strip_prefix(MAGIC)?;
    let mut numbers =
        fields.split_ascii_whitespace().map(|field| u64::from_str_radix(field, 16).ok());
    let header = Header {
        sequence: numbers.next()??,
        length: numbers.next()?? as usize,
        checksum: numbers.next()?? as u32,
    };
    if header.length < SLOT_BYTES { Some(header) } else { None }
}

fn read_at(file: &mut File, offset: u64, into: &mut [u8]) -> Option<()> {
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(into)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_torn_at_any_byte_leaves_the_snapshot_before_it() {
        let mut whole = tempfile::tempfile().unwrap();
        write(&mut whole, 2, b"third, and longer").unwrap();
        let mut new = vec![0; HEADER_BYTES + 17];
        read_at(&mut whole, 0, &mut new).unwrap();
        for written in 0..new.len() {
            let mut file = tempfile::tempfile().unwrap();
            write(&mut file, 0, b"first").unwrap();
            write(&mut file, 1, b"second").unwrap();
            file.rewind().unwrap();
            file.write_all(&new[..written]).unwrap();
            assert_eq!(read(&mut file), Some((1, b"second".to_vec())), "after {written} bytes");
        }
    }
}
