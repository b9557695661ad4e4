//! The macros that are computed where they are used, from `__LINE__` to `__has_include`.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Local, NaiveDateTime};

use super::include::Search;
use super::macros::Meaning;
use super::{Preprocessor, is, string_literal};
use crate::c::features;
use crate::c::token::{Punct, Token, TokenKind};
use crate::support::source::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    File,
    FileName,
    BaseFile,
    Line,
    IncludeLevel,
    Counter,
    Date,
    Time,
    Timestamp,
    Pragma,
    HasInclude(Search),
    HasEmbed,
    HasFunction,
    HasAttribute,
    HasStandardAttribute,
}

const BUILTINS: [(&str, Builtin); 17] = [
    ("__FILE__", Builtin::File),
    ("__FILE_NAME__", Builtin::FileName),
    ("__BASE_FILE__", Builtin::BaseFile),
    ("__LINE__", Builtin::Line),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("__COUNTER__", Builtin::Counter),
    ("__DATE__", Builtin::Date),
    ("__TIME__", Builtin::Time),
    ("__TIMESTAMP__", Builtin::Timestamp),
    ("_Pragma", Builtin::Pragma),
    ("__has_include", Builtin::HasInclude(Search::FromStart)),
    ("__has_include_next", Builtin::HasInclude(Search::AfterCurrent)),
    ("__has_embed", Builtin::HasEmbed),
    ("__has_builtin", Builtin::HasFunction),
    ("__has_attribute", Builtin::HasAttribute),
    ("__has_cpp_attribute", Builtin::HasAttribute),
    ("__has_c_attribute", Builtin::HasStandardAttribute),
];

enum Value {
    Number(u32),
    Path(PathBuf),
    Text(String),
}

impl Preprocessor<'_> {
    pub(super) fn define_builtins(&mut self) {
        for (name, builtin) in BUILTINS {
            self.macros.define(self.names.intern(name.as_bytes()), Span::default(), Meaning::Builtin(builtin));
        }
    }

    /// Puts the value of a built-in macro on the pending stack, unless its `name` stands for itself here.
    pub(super) fn replace_builtin(&mut self, builtin: Builtin, name: &Token) -> bool {
        let location = || self.sources.locate(name.span.start);
        let file = || location().map_or(self.main_path, |location| self.sources.path(location.file));
        let value = match builtin {
            Builtin::File => Value::Path(self.remapped(file())),
            Builtin::FileName => Value::Path(file().file_name().unwrap_or_default().into()),
            Builtin::BaseFile => Value::Path(self.remapped(self.main_path)),
            Builtin::Line => Value::Number(location().map_or(0, |location| location.line)),
            Builtin::IncludeLevel => Value::Number(self.outer_files.len() as u32),
            Builtin::Counter => {
                self.counter += 1;
                Value::Number(self.counter - 1)
            }
            Builtin::Date => Value::Text(build_time().format("%b %e %Y").to_string()),
            Builtin::Time => Value::Text(build_time().format("%T").to_string()),
            Builtin::Timestamp => Value::Text(modification_time(file())),
            // The operator acts only once it has reached its final place.
            Builtin::Pragma if self.argument_depth > 0 || self.file.lexer.in_directive => return false,
            Builtin::Pragma => {
                self.pragma_operator(name);
                return true;
            }
            _ => Value::Number(self.answer_query(builtin, name).unwrap_or(0)),
        };
        let (kind, text) = match value {
            Value::Number(number) => (TokenKind::Number, number.to_string().into_bytes()),
            Value::Path(path) => (TokenKind::String, string_literal(path.as_os_str().as_encoded_bytes())),
            Value::Text(text) => (TokenKind::String, string_literal(text.as_bytes())),
        };
        let token = self.make_token(kind, &text, name.span);
        self.pending.push(token);
        true
    }

    /// Reads the `punct` that the syntax of `operator` demands.
    pub(super) fn expect_in_operator(&mut self, punct: Punct, operator: &Token) -> Option<()> {
        let token = self.next_expanded();
        if is(&token, punct) {
            return Some(());
        }
        self.put_back(token);
        self.error(operator.span, format!("missing '{}' in the use of {}", punct.spelling(), self.quoted(operator)));
        None
    }

    fn remapped(&self, path: &Path) -> PathBuf {
        let mut replacements = self.options.prefix_map.iter().rev();
        replacements.find_map(|(old, new)| Some(new.join(path.strip_prefix(old).ok()?))).unwrap_or_else(|| path.into())
    }

    fn answer_query(&mut self, query: Builtin, operator: &Token) -> Option<u32> {
        self.expect_in_operator(Punct::OpenParen, operator)?;
        let answer = match query {
            Builtin::HasInclude(search) => {
                let header = self.header_name()?;
                u32::from(self.find_header(&header, search).is_ok())
            }
            Builtin::HasEmbed => self.has_embed()?,
            _ => self.has_feature(query, operator)?,
        };
        self.expect_in_operator(Punct::CloseParen, operator)?;
        Some(answer)
    }

    fn has_feature(&mut self, query: Builtin, operator: &Token) -> Option<u32> {
        let mut name = self.feature_name(operator)?;
        let mut scope = None;
        let next = self.next_expanded();
        if is(&next, Punct::Colon) {
            self.expect_in_operator(Punct::Colon, operator)?;
            scope = Some(std::mem::replace(&mut name, self.feature_name(operator)?));
        } else {
            self.put_back(next);
        }
        let name = self.spelling(&name);
        let attribute = without_underscores(name);
        Some(match (query, scope) {
            (Builtin::HasFunction, _) => u32::from(features::has_builtin(name)),
            (_, Some(scope)) => {
                u32::from(without_underscores(self.spelling(&scope)) == b"gnu" && features::has_attribute(attribute))
            }
            (Builtin::HasStandardAttribute, None) => features::has_c_attribute(attribute),
            (_, None) => features::has_c_attribute(attribute).max(u32::from(features::has_attribute(attribute))),
        })
    }

    fn feature_name(&mut self, operator: &Token) -> Option<Token> {
        let name = self.next_expanded();
        if name.kind == TokenKind::Identifier {
            return Some(name);
        }
        self.put_back(name);
        self.error(operator.span, format!("{} requires an identifier", self.quoted(operator)));
        None
    }
}

/// Attributes and `#embed` parameters may be written `__name__`.
pub fn without_underscores(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"__").and_then(|rest| rest.strip_suffix(b"__")).unwrap_or(name)
}

/// Now, unless a reproducible build has fixed the time.
fn build_time() -> NaiveDateTime {
    let fixed =
        std::env::var("SOURCE_DATE_EPOCH").ok().and_then(|text| DateTime::from_timestamp(text.parse().ok()?, 0));
    fixed.map_or_else(|| Local::now().naive_local(), |time| time.naive_utc())
}

fn modification_time(path: &Path) -> String {
    match path.metadata().and_then(|metadata| metadata.modified()) {
        Ok(time) => DateTime::<Local>::from(time).format("%a %b %e %T %Y").to_string(),
        Err(_) => "??? ??? ?? ??:??:?? ????".to_owned(),
    }
}
