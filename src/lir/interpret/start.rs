//! What a loader and the C library's start-up code do: lay out the symbols, then call `main` and its helpers.

use super::code::label_address;
use super::lane::Lane;
use super::machine::{Machine, Passed};
use super::memory::{self, Kind};
use super::{Run, Stop, fault};
use crate::lir::{Contents, Linkage, Piece, Symbol, SymbolData, SymbolFlags, Type};

impl Machine<'_> {
    /// Returns the exit status.
    pub fn run_program(&mut self) -> Run<i32> {
        self.load_symbols()?;
        let status = match self.start_main() {
            Err(Stop::Exit(status)) if !self.library.skips_exit_handlers => status,
            other => other?,
        };
        while let Some(handler) = self.library.exit_handlers.pop() {
            self.call(handler, &[])?;
        }
        for destructor in self.in_order_of_priority(|data| data.destructor).into_iter().rev() {
            self.call(destructor, &[])?;
        }
        Ok(status)
    }

    fn start_main(&mut self) -> Run<i32> {
        let main = self.globals.symbol_named("main").ok_or_else(|| fault("the program has no function 'main'"))?;
        let words = self.library.arguments.clone();
        let words = words.iter().map(|word| self.new_string(word)).collect::<Run<Vec<u64>>>()?;
        let lists = [self.new_address_list(&words)?, self.new_address_list(&[])?]
            .map(|list| Passed::scalar(self.address_type, list.into()));
        let arguments: Vec<_> = std::iter::once(Passed::scalar(Type::I32, words.len() as u128)).chain(lists).collect();
        for constructor in self.in_order_of_priority(|data| data.constructor) {
            self.call(constructor, &arguments)?;
        }
        match self.call(self.addresses[main], &arguments)?.first() {
            Some(Passed::Value(_, lanes)) => Ok(lanes[0].determinate("'main' returns")? as i32),
            _ => Ok(0),
        }
    }

    fn in_order_of_priority(&self, priority: impl Fn(&SymbolData) -> Option<u16>) -> Vec<u64> {
        let mut functions: Vec<_> =
            self.globals.symbols.iter().filter_map(|(symbol, data)| Some((priority(data)?, symbol))).collect();
        functions.sort_unstable();
        functions.into_iter().map(|(_, symbol)| self.addresses[symbol]).collect()
    }

    /// A new object of the library's, which holds zeros.
    pub fn new_object(&mut self, size: u64) -> Run<u64> {
        self.memory
            .allocate(size, self.globals.target.max_align, Kind::Library, memory::Contents::Zero)
            .ok_or_else(|| fault("out of memory"))
    }

    pub fn new_string(&mut self, text: &[u8]) -> Run<u64> {
        let address = self.new_object(text.len() as u64 + 1)?;
        self.memory.write(address, text, None).map(|()| address)
    }

    /// The list ends with a null pointer.
    pub fn new_address_list(&mut self, addresses: &[u64]) -> Run<u64> {
        let step = u64::from(self.address_type.bytes());
        let list = self.new_object((addresses.len() as u64 + 1) * step)?;
        for (&address, index) in addresses.iter().zip(0..) {
            self.memory.store(self.address_type, list + index * step, Lane::known(address.into()))?;
        }
        Ok(list)
    }

    fn load_symbols(&mut self) -> Run {
        let symbols = &self.globals.symbols;
        for (symbol, data) in symbols.iter() {
            self.addresses[symbol] = self.place_symbol(symbol, data)?;
        }
        for symbol in symbols.keys() {
            let mut target = symbol;
            while let Contents::Alias(next) = symbols[target].contents {
                target = next;
            }
            self.addresses[symbol] = self.addresses[target];
        }
        for (symbol, data) in symbols.iter().filter(|(_, data)| data.linkage != Linkage::Imported) {
            let Contents::Object(pieces) = &data.contents else { continue };
            pieces.iter().try_for_each(|(offset, piece)| self.write_piece(self.addresses[symbol] + offset, piece))?;
            if data.flags.contains(SymbolFlags::READ_ONLY) {
                self.memory.protect(self.addresses[symbol]);
            }
        }
        Ok(())
    }

    fn place_symbol(&mut self, symbol: Symbol, data: &SymbolData) -> Run<u64> {
        let is_imported = data.linkage == Linkage::Imported;
        let (size, kind) = match data.contents {
            Contents::Object(_) if is_imported && let Some(address) = self.library_object(&data.name)? => {
                return Ok(address);
            }
            _ if is_imported && data.flags.contains(SymbolFlags::WEAK) && !self.can_call(symbol) => return Ok(0),
            Contents::Alias(_) => return Ok(0),
            Contents::Object(_) if is_imported => (0, Kind::Missing(symbol)),
            Contents::Object(_) => (data.size, Kind::Static(symbol)),
            Contents::Function | Contents::Indirect(_) => (0, Kind::Function(symbol)),
        };
        self.memory
            .allocate(size, data.align, kind, memory::Contents::Zero)
            .ok_or_else(|| fault(format!("no memory for '{}'", data.name)))
    }

    fn write_piece(&mut self, address: u64, piece: &Piece) -> Run {
        let (ty, number) = match *piece {
            Piece::Scalars(_, ref bytes) => return self.memory.write(address, bytes, None),
            Piece::Address(symbol, offset) => {
                (self.address_type, self.addresses[symbol].wrapping_add_signed(offset).into())
            }
            Piece::Label(function, label) => {
                (self.address_type, label_address(self.addresses[function], label.as_u32()).into())
            }
            Piece::LabelDifference(ty, _, to, from) => (ty, u128::from(to.as_u32()).wrapping_sub(from.as_u32().into())),
        };
        self.memory.store(ty, address, Lane::known(number & ty.mask()))
    }
}
