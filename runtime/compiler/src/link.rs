//! Links an object file into one image that runs at any address.

use object::{Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionKind};
use rustc_hash::FxHashMap;
use vgpu_abi::wire::{Builtin, Import};

pub struct Image {
    pub bytes: Vec<u8>,
    pub imports: Vec<Import>,
    /// The offset of each function, by name.
    pub functions: FxHashMap<String, u32>,
}

/// `jmp [rip + 2]` and two bytes of padding, before an address.
const STUB: [u8; 8] = [0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc];

pub fn link(object: &[u8]) -> Result<Image, Box<dyn std::error::Error>> {
    let file = object::File::parse(object)?;
    let mut image =
        Image { bytes: Vec::new(), imports: Vec::new(), functions: FxHashMap::default() };
    let mut starts = FxHashMap::default();
    let loaded = |kind| matches!(kind, SectionKind::Text | SectionKind::ReadOnlyData);
    for section in file.sections().filter(|section| loaded(section.kind())) {
        starts.insert(section.index(), image.append(section.data()?, section.align() as usize));
    }
    let mut addresses = FxHashMap::default();
    for symbol in file.symbols() {
        let name = symbol.name()?;
        if let Some(start) = symbol.section_index().and_then(|section| starts.get(&section)) {
            addresses.insert(symbol.index(), start + symbol.address() as usize);
            image.functions.insert(name.into(), (start + symbol.address() as usize) as u32);
        } else if symbol.is_undefined() && !name.is_empty() {
            let stub = image.append(&STUB, 16);
            let at = image.append(&[0; 8], 8) as u32;
            image.imports.push(Import { at, function: builtin(name)? });
            addresses.insert(symbol.index(), stub);
        }
    }
    for (&section, &start) in &starts {
        for (offset, relocation) in file.section_by_index(section)?.relocations() {
            let relative =
                matches!(relocation.kind(), RelocationKind::Relative | RelocationKind::PltRelative);
            let (RelocationTarget::Symbol(symbol), true, 32) =
                (relocation.target(), relative, relocation.size())
            else {
                return Err(format!("unexpected relocation {relocation:?}").into());
            };
            let target = addresses.get(&symbol).ok_or("a relocation points outside the image")?;
            let at = start + offset as usize;
            let distance = i32::try_from(*target as i64 + relocation.addend() - at as i64)?;
            image.bytes[at..at + 4].copy_from_slice(&distance.to_le_bytes());
        }
    }
    Ok(image)
}

impl Image {
    fn append(&mut self, bytes: &[u8], align: usize) -> usize {
        let start = self.bytes.len().next_multiple_of(align.max(1));
        self.bytes.resize(start, 0);
        self.bytes.extend(bytes);
        start
    }
}

fn builtin(name: &str) -> Result<Builtin, String> {
    Ok(match name {
        "fmaf" => Builtin::Fmaf,
        "fma" => Builtin::Fma,
        "memcpy" => Builtin::Memcpy,
        "memmove" => Builtin::Memmove,
        "memset" => Builtin::Memset,
        _ => return Err(format!("the code needs {name}, which the engine does not supply")),
    })
}
