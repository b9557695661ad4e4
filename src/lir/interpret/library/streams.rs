//! `<stdio.h>` on the three standard streams.

use std::io::{BufRead, Write};

use super::super::machine::Machine;
use super::scan::{Input, scan};
use super::strings::error_text;
use super::{Answer, Call, Host, Run, fault, format, functions};
use crate::lir::Type;

const END_OF_FILE: i32 = -1;
/// The size of glibc's `FILE`, which its inline functions look into.
const FILE_BYTES: u64 = 256;

functions! { call;
    "printf" | "vprintf" => print(call, Stream::Output, 0)?,
    "fprintf" | "vfprintf" => print(call, stream(call, 0)?, 1)?,
    "sprintf" | "vsprintf" => print_to_string(call, u64::MAX, 1)?,
    "snprintf" | "vsnprintf" => print_to_string(call, call.word(1)?, 2)?,
    "puts" => write(call, Stream::Output, &[call.string(0)?, b"\n"].concat())?,
    "fputs" => {
        let text = call.string(0)?.to_vec();
        write(call, stream(call, 1)?, &text)?.min(1)
    },
    "putchar" => put_byte(call, Stream::Output, 0)?,
    "putc" | "fputc" | "_IO_putc" => put_byte(call, stream(call, 1)?, 0)?,
    "__overflow" => put_byte(call, stream(call, 0)?, 1)?,
    "fwrite" => write_items(call)?,
    "perror" => print_error(call)?,
    "fflush" | "fclose" => {
        call.machine.library.flush();
        0
    },
    "setbuf" | "setvbuf" | "ferror" | "clearerr" => 0,
    "fileno" => stream(call, 0)? as i32,
    "getchar" => input(call, None)?.take().map_or(END_OF_FILE, i32::from),
    "getc" | "fgetc" | "_IO_getc" | "__uflow" => input(call, Some(0))?.take().map_or(END_OF_FILE, i32::from),
    "ungetc" => {
        let byte = call.int(0)?;
        input(call, Some(1))?.put_back.extend((byte != END_OF_FILE).then_some(byte as u8));
        byte
    },
    "feof" => stream(call, 0)? == Stream::Input && call.machine.library.streams.is_at_end,
    "fgets" => read_line(call)?,
    "fread" => read_items(call)?,
    "scanf" | "vscanf" => scan(call, &mut Input::Standard, 0)?,
    "fscanf" | "vfscanf" => {
        input(call, Some(0))?;
        scan(call, &mut Input::Standard, 1)?
    },
    "sscanf" | "vsscanf" => scan(call, &mut Input::Text(call.string(0)?.to_vec().into()), 1)?,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stream {
    Input,
    Output,
    Errors,
}

const STREAMS: [(Stream, &str); 3] = [(Stream::Input, "stdin"), (Stream::Output, "stdout"), (Stream::Errors, "stderr")];

pub struct Streams<'a> {
    input: &'a mut dyn BufRead,
    output: &'a mut dyn Write,
    errors: &'a mut dyn Write,
    put_back: Vec<u8>,
    is_at_end: bool,
}

impl<'a> Streams<'a> {
    pub fn new(host: Host<'a>) -> Self {
        Self { input: host.input, output: host.output, errors: host.errors, put_back: Vec::new(), is_at_end: false }
    }

    /// As in C, a program learns of a failed write only if it asks.
    pub fn flush(&mut self) {
        let _ = self.output.flush();
    }

    /// A prompt is shown before the program waits.
    pub fn peek(&mut self) -> Option<u8> {
        self.flush();
        let next = self.put_back.last().copied().or_else(|| self.input.fill_buf().ok()?.first().copied());
        self.is_at_end = next.is_none();
        next
    }

    pub fn take(&mut self) -> Option<u8> {
        let next = self.peek()?;
        if self.put_back.pop().is_none() {
            self.input.consume(1);
        }
        Some(next)
    }

    pub fn complain(&mut self, text: &[u8]) -> std::io::Result<()> {
        self.flush();
        self.errors.write_all(text)
    }
}

impl Machine<'_> {
    /// The address of a variable of the library, if it has one of that name.
    pub fn library_object(&mut self, name: &str) -> Run<Option<u64>> {
        let Some(&(_, name)) = STREAMS.iter().find(|(_, known)| *known == name) else { return Ok(None) };
        let file = self.new_object(FILE_BYTES)?;
        self.library.objects.insert(name, file);
        self.new_address_list(&[file]).map(Some)
    }
}

fn stream(call: &Call, position: usize) -> Run<Stream> {
    let file = call.word(position)?;
    let found = STREAMS.iter().find(|(_, name)| call.machine.library.objects.get(name) == Some(&file));
    found.map(|&(stream, _)| stream).ok_or_else(|| fault("the stream is not stdin, stdout or stderr"))
}

/// The streams, after a check that the argument at `position` is the standard input.
fn input<'c, 'a>(call: &'c mut Call<'_, 'a>, position: Option<usize>) -> Run<&'c mut Streams<'a>> {
    match position.map_or(Ok(Stream::Input), |position| stream(call, position))? {
        Stream::Input => Ok(&mut call.machine.library.streams),
        _ => Err(fault("an output stream is read")),
    }
}

/// The number of bytes, or `EOF`.
fn write(call: &mut Call, stream: Stream, bytes: &[u8]) -> Run<i64> {
    let streams = &mut call.machine.library.streams;
    let outcome = match stream {
        Stream::Input => return Err(fault("stdin is written")),
        Stream::Output => streams.output.write_all(bytes),
        Stream::Errors => streams.complain(bytes),
    };
    match outcome {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Err(fault("nobody reads the output any more")),
        outcome => Ok(outcome.map_or(END_OF_FILE.into(), |()| bytes.len() as i64)),
    }
}

fn put_byte(call: &mut Call, stream: Stream, position: usize) -> Run<i32> {
    let byte = call.word(position)? as u8;
    Ok(if write(call, stream, &[byte])? < 0 { END_OF_FILE } else { byte.into() })
}

fn print(call: &mut Call, stream: Stream, format_position: usize) -> Run<i64> {
    let text = format::format(call, format_position)?;
    write(call, stream, &text)
}

fn print_to_string(call: &mut Call, capacity: u64, format_position: usize) -> Run<usize> {
    let text = format::format(call, format_position)?;
    if let Some(room) = capacity.checked_sub(1) {
        call.put_string(call.word(0)?, &text[..room.min(text.len() as u64) as usize])?;
    }
    Ok(text.len())
}

fn print_error(call: &mut Call) -> Run<i64> {
    let errno = call.errno()?;
    let message = error_text(call.machine.memory.load(Type::I32, errno)?.bits as i32);
    let prefix = if call.word(0)? == 0 { b"" } else { call.string(0)? };
    write(
        call,
        Stream::Errors,
        &[prefix, if prefix.is_empty() { b"" } else { b": " }, message.as_bytes(), b"\n"].concat(),
    )
}

fn write_items(call: &mut Call) -> Run<u64> {
    let (size, count) = (call.word(1)?, call.word(2)?);
    let bytes = call.machine.memory.read(call.word(0)?, size.saturating_mul(count))?.0.to_vec();
    Ok(if write(call, stream(call, 3)?, &bytes)? > 0 { count } else { 0 })
}

fn read_items(call: &mut Call) -> Run<u64> {
    let (address, size, count) = (call.word(0)?, call.word(1)?, call.word(2)?);
    let streams = input(call, Some(3))?;
    let bytes: Vec<u8> = std::iter::from_fn(|| streams.take()).take(size.saturating_mul(count) as usize).collect();
    call.machine.memory.write(address, &bytes, None).map(|()| (bytes.len() as u64).checked_div(size).unwrap_or(0))
}

fn read_line(call: &mut Call) -> Run<u64> {
    let (address, capacity) = (call.word(0)?, call.signed(1)?);
    let (streams, mut line) = (input(call, Some(2))?, Vec::new());
    while (line.len() as i64) < capacity - 1
        && line.last() != Some(&b'\n')
        && let Some(byte) = streams.take()
    {
        line.push(byte);
    }
    if line.is_empty() && capacity != 1 { Ok(0) } else { call.put_string(address, &line).map(|()| address) }
}
