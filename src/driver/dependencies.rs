//! The rules for make that the `-M` options ask for.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Outcome;
use super::inputs::Source;
use super::output::Destination;
use super::settings::{Goal, Settings};
use crate::c::preprocess::Dependency;

const WRAP_COLUMN: usize = 76;

/// Writes the rule for a source that was made from `headers`, if one is wanted.
pub fn write_rule(source: &Source, headers: &[Dependency], settings: &Settings) -> Outcome {
    let options = &settings.dependencies;
    let is_beside = options.all_beside || options.own_beside;
    let output = settings.output.as_deref().filter(|&path| path != Path::new("-"));
    let destination = match (&options.file, settings.goal) {
        _ if !is_beside && settings.goal != Goal::Dependencies => return Ok(()),
        (Some(file), _) => Destination::named(file),
        (None, Goal::Dependencies) if !is_beside => settings.destination(source),
        (None, _) => Destination::File(output.map_or_else(|| source.renamed("d"), |output| output.with_extension("d"))),
    };
    destination.refuse_if_among(headers.iter().map(|header| &*header.path))?;

    let mut targets: Vec<Vec<u8>> = options.targets.iter().map(|target| target.as_bytes().to_vec()).collect();
    targets.extend(options.quoted_targets.iter().map(|target| quoted(target)));
    if targets.is_empty() {
        let product = output.filter(|_| !matches!(settings.goal, Goal::Dependencies | Goal::Preprocess));
        targets.push(quoted(product.unwrap_or(&source.renamed("o")).as_os_str()));
    }
    let omits_system = options.own_instead || options.own_beside;
    let listed = headers.iter().filter(|header| !(omits_system && header.is_system));
    let listed: Vec<Vec<u8>> = listed.map(|header| file_name(&header.path)).collect();

    let mut rule = [&targets.join(&b' ')[..], b":"].concat();
    let mut line_start = 0;
    for name in (!source.is_standard_input()).then(|| file_name(&source.path)).iter().chain(&listed) {
        if rule.len() - line_start + name.len() >= WRAP_COLUMN {
            rule.extend(b" \\\n");
            line_start = rule.len();
        }
        rule.push(b' ');
        rule.extend(name);
    }
    rule.push(b'\n');
    for name in listed.iter().filter(|_| options.empty_rules) {
        rule.extend([name, &b":\n"[..]].concat());
    }
    destination.write(&rule, settings)
}

fn file_name(path: &Path) -> Vec<u8> {
    quoted(path.strip_prefix(".").unwrap_or(path).as_os_str())
}

/// `name` as one word of a rule.
fn quoted(name: &OsStr) -> Vec<u8> {
    let mut word = Vec::new();
    for &byte in name.as_bytes() {
        match byte {
            b'$' => word.push(b'$'),
            b' ' | b'\t' | b'\n' | b'#' => {
                // Backslashes count only before such a character, so there they are doubled.
                let backslashes = word.iter().rev().take_while(|&&earlier| earlier == b'\\').count();
                word.resize(word.len() + backslashes + 1, b'\\');
            }
            _ => {}
        }
        word.push(byte);
    }
    word
}
