//! The interpreter's memory: local memories, the stack and the globals, in pages made when first touched.

use dilp_machine::host::{BadAddress, Memory};

const PAGE_BYTES: usize = 1 << 14;

pub(super) struct Pages {
    start: u32,
    length: u32,
    pages: Vec<Option<Box<[u8; PAGE_BYTES]>>>,
}

impl Pages {
    pub(super) fn new(start: u32, end: u32) -> Pages {
        let length = end - start;
        let pages = vec![None; (length as usize).div_ceil(PAGE_BYTES)];
        Pages {
            start,
            length,
            pages,
        }
    }

    /// The bytes from `address` to the end of its page.
    #[inline]
    fn rest_of_page(&mut self, address: u32) -> Result<&mut [u8], BadAddress> {
        let offset = address.wrapping_sub(self.start);
        if offset >= self.length {
            return Err(BadAddress(address));
        }
        let page = &mut self.pages[offset as usize / PAGE_BYTES];
        let page = page.get_or_insert_with(empty_page);
        Ok(&mut page[offset as usize % PAGE_BYTES..])
    }

    #[inline]
    pub(super) fn load<const N: usize>(&mut self, address: u32) -> Result<[u8; N], BadAddress> {
        if let Some(bytes) = self.rest_of_page(address)?.first_chunk() {
            return Ok(*bytes);
        }
        let mut bytes = [0; N];
        self.read(address, &mut bytes)?;
        Ok(bytes)
    }

    #[inline]
    pub(super) fn store<const N: usize>(
        &mut self,
        address: u32,
        bytes: [u8; N],
    ) -> Result<(), BadAddress> {
        match self.rest_of_page(address)?.first_chunk_mut() {
            Some(place) => *place = bytes,
            None => self.write(address, &bytes)?,
        }
        Ok(())
    }
}

#[cold]
fn empty_page() -> Box<[u8; PAGE_BYTES]> {
    Box::new([0; PAGE_BYTES])
}

impl Memory for Pages {
    fn read(&mut self, mut address: u32, mut bytes: &mut [u8]) -> Result<(), BadAddress> {
        while !bytes.is_empty() {
            let page = self.rest_of_page(address)?;
            let (piece, rest) = bytes.split_at_mut(bytes.len().min(page.len()));
            piece.copy_from_slice(&page[..piece.len()]);
            (address, bytes) = (address + piece.len() as u32, rest);
        }
        Ok(())
    }

    fn write(&mut self, mut address: u32, mut bytes: &[u8]) -> Result<(), BadAddress> {
        while !bytes.is_empty() {
            let page = self.rest_of_page(address)?;
            let (piece, rest) = bytes.split_at(bytes.len().min(page.len()));
            page[..piece.len()].copy_from_slice(piece);
            (address, bytes) = (address + piece.len() as u32, rest);
        }
        Ok(())
    }
}
