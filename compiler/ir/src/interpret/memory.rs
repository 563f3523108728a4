//! The interpreter's memory: the stack with the globals above it, in pages made when first touched.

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
    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), BadAddress> {
        for (offset, byte) in (0..).zip(bytes) {
            *byte = self.rest_of_page(address.wrapping_add(offset))?[0];
        }
        Ok(())
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), BadAddress> {
        for (offset, &byte) in (0..).zip(bytes) {
            self.rest_of_page(address.wrapping_add(offset))?[0] = byte;
        }
        Ok(())
    }
}
