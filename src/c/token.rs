//! The tokens that the preprocessor hands to the parser.
//!
//! Keywords are still identifiers and literals are still spellings: the parser gives both their meaning.

use crate::support::intern::Name;
use crate::support::source::Span;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub flags: TokenFlags,
    /// The spelling without line splices. Literals keep their prefix, quotes and escapes. Unset for punctuators.
    pub text: Name,
    pub span: Span,
}

const _: () = assert!(size_of::<Token>() == 16);

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct TokenFlags: u8 {
        const STARTS_LINE = 1;
        const AFTER_SPACE = 2;
        /// An identifier that is never expanded again (C17 6.10.3.4).
        const PAINTED = 4;
        /// A punctuator that is spelt as a digraph.
        const DIGRAPH = 8;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    /// A preprocessing number.
    Number,
    Character,
    String,
    Punct(Punct),
    /// A byte that starts no token, or an unterminated literal. It is an error once it reaches the parser.
    Stray,
    /// The words of a pragma that the preprocessor does not consume stand between these two.
    PragmaStart,
    PragmaEnd,
    /// The last token of every unit.
    End,
}

macro_rules! punctuators {
    ($($name:ident $spelling:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Punct { $($name),* }

        impl Punct {
            pub fn spelling(self) -> &'static str {
                match self { $(Self::$name => $spelling),* }
            }
        }
    };
}

punctuators! {
    OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
    Dot "." Arrow "->" Ellipsis "..." Comma "," Semicolon ";" Colon ":" Question "?"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Amp "&" Pipe "|" Caret "^" Tilde "~" Bang "!"
    PlusPlus "++" MinusMinus "--" ShiftLeft "<<" ShiftRight ">>" AmpAmp "&&" PipePipe "||"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" BangEqual "!="
    Assign "=" PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/=" PercentAssign "%="
    AmpAssign "&=" PipeAssign "|=" CaretAssign "^=" ShiftLeftAssign "<<=" ShiftRightAssign ">>="
    Hash "#" HashHash "##"
}
