//! The tokens of LIR text. They carry no text: their positions say where to find it.

use logos::Logos;

use crate::support::source::{Pos, Span};

/// The reader follows the nesting of the text by recursion.
const MAX_DEPTH: u32 = 10_000;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(utf8 = false)]
#[logos(skip br"[ \t\n\x0c]+")]
#[logos(skip(br";[^\n]*", allow_greedy = true))]
#[rustfmt::skip]
pub enum Token {
    #[token("(")] Open,
    #[token(")")] Close,
    #[regex(br#"[^ \t\n\x0c()";&][^ \t\n\x0c()]*"#)] Word,
    #[regex(br#""([^"\\\n]|\\[^\n])*""#)] String,
    #[regex(br"&[^ \t\n\x0c()]+")] Modifier,
    #[token("MODULE")] Module,
    #[token("SYMTAB")] Symtab,
    #[token("FUNCTION")] Function,
    #[token("DATA")] Data,
    #[token("INFO")] Info,
    #[token("LINE")] Line,
    #[token("ZEROS")] Zeros,
    #[token("SPACE")] Space,
    #[token("STATIC")] Static,
    #[token("FRAME")] Frame,
    #[token("REG")] Reg,
    #[token("LABEL")] Label,
    #[token("INTCONST")] IntConst,
    #[token("FLOATCONST")] FloatConst,
    #[token("VECTORCONST")] VectorConst,
    #[token("LABELADDR")] LabelAddress,
    #[token("PROLOGUE")] Prologue,
    #[token("EPILOGUE")] Epilogue,
    #[token("DEFLABEL")] DefLabel,
    #[token("SET")] Set,
    #[token("PHI")] Phi,
    #[token("CALL")] Call,
    #[token("ASM")] Asm,
    #[token("JUMP")] Jump,
    #[token("JUMPC")] JumpC,
    #[token("JUMPN")] JumpN,
    #[token("JUMPI")] JumpI,
}

#[derive(Debug)]
pub struct LexicalError(pub Span, pub String);

/// The tokens of `text`, whose first byte is at `base`.
pub fn tokens(text: &[u8], base: Pos) -> impl Iterator<Item = Result<(Pos, Token, Pos), LexicalError>> {
    let mut depth = 0_u32;
    Token::lexer(text).spanned().map(move |(token, range)| {
        let span = Span { start: base.plus(range.start), end: base.plus(range.end) };
        let token = token.map_err(|()| LexicalError(span, "unterminated string or empty modifier".to_owned()))?;
        depth = (depth + u32::from(token == Token::Open)).saturating_sub(u32::from(token == Token::Close));
        if depth > MAX_DEPTH {
            return Err(LexicalError(span, format!("parentheses nest more than {MAX_DEPTH} deep")));
        }
        Ok((span.start, token, span.end))
    })
}
