//! Random signatures, called from gcc's code into ours and from ours into gcc's. Both sides check every value.

use std::path::PathBuf;
use std::process::Command;

use coinsc::target::Target;
use fastrand::Rng;
use libtest_mimic::{Completion, Trial};

use crate::Options;
use crate::build::{Build, Program, RUN_SECONDS, Route, compile};
use crate::common::Result;
use crate::common::toolchain::{gcc, launched};
use crate::process::run;

const FUNCTIONS: usize = 30;
const MAX_PARAMETERS: usize = 14;

/// Types that the default promotions change come first. `wide` is `__int128` where the target has it.
const SCALARS: [(&str, Values); 18] = [
    ("_Bool", Values::Integer(1)),
    ("signed char", Values::Integer(8)),
    ("unsigned char", Values::Integer(8)),
    ("short", Values::Integer(16)),
    ("unsigned short", Values::Integer(16)),
    ("float", Values::Real),
    ("int", Values::Integer(32)),
    ("unsigned", Values::Integer(32)),
    ("long long", Values::Integer(64)),
    ("double", Values::Real),
    ("long", Values::Integer(32)),
    ("char *", Values::Pointer),
    ("long double", Values::Real),
    ("wide", Values::Wide),
    ("float _Complex", Values::Complex),
    ("double _Complex", Values::Complex),
    ("long double _Complex", Values::Complex),
    ("_Float128", Values::Real),
];
const PROMOTED_SCALARS: usize = 6;
/// Those after these are drawn less often, since they send most aggregates to memory.
const COMMON_SCALARS: usize = 12;

const HEADER: &str = "\
#include <stdarg.h>
#ifdef __SIZEOF_INT128__
typedef __int128 wide;
#else
typedef long long wide;
#endif
int printf(const char *, ...);
extern int failures;
#define CHECK(holds) ((holds) || (printf(\"%s:%d: %s\\n\", __FILE__, __LINE__, #holds), failures++))
";

#[derive(Clone, Copy)]
enum Values {
    Integer(u32),
    Wide,
    Real,
    Complex,
    Pointer,
}

/// A C type, with the path, type and values of each scalar that a value of it holds.
#[derive(Clone)]
struct Shape {
    name: String,
    leaves: Vec<(String, &'static str, Values)>,
}

struct Generator {
    random: Rng,
    header: String,
    callers: String,
    callees: String,
    type_count: usize,
    /// Whether to draw small, packed records with many bit-fields, where gcc's rules have their corners.
    seeks_corners: bool,
}

const GCC_FLAGS: [&str; 3] = ["-O1", "-w", "-Wno-psabi"];

pub fn tests(options: &Options) -> Result<Vec<Trial>> {
    let builds = options.builds(&[("0", Route::Native), ("2", Route::Native), ("2", Route::C)]);
    let trial = |seed, build: Build| {
        Trial::ignorable_test(format!("abi/{seed} {build}"), move || Ok(agrees(seed, &build, &[])?))
    };
    Ok(options.seeds(4, 200).flat_map(|seed| builds.iter().map(move |build| trial(seed, build.clone()))).collect())
}

/// The `flags` are for coinsc.
pub fn agrees(seed: u64, build: &Build, flags: &[String]) -> Result<Completion> {
    let folder = tempfile::tempdir()?;
    let files = ["callers.c", "callees.c"].map(|name| folder.path().join(name));
    for (path, text) in files.iter().zip(generate(seed)) {
        std::fs::write(path, text)?;
    }
    let outcome = [(&files[0], &files[1]), (&files[1], &files[0])].into_iter().try_for_each(|(ours, theirs)| {
        let object = theirs.with_extension("o");
        compile(gcc(build.target)?.args(GCC_FLAGS).args(["-c", "-o"]).arg(&object).arg(theirs))?;
        let program =
            Program::new(ours.clone(), &[&["-w".into(), format!("-Wl,{}", object.display())], flags].concat());
        let mut command = launched(Command::new(build.executable(&program, folder.path())?), build.target);
        run(&mut command, RUN_SECONDS)?.succeeded(&command).map(drop)
    });
    match outcome.map_err(|error| error.to_string()) {
        Ok(()) => Ok(Completion::Completed),
        // gcc 12 crashes on some packed records for SPARC V9.
        Err(error) if error.contains("internal compiler error: in function_arg_record_value") => {
            Ok(Completion::ignored_with("gcc crashes"))
        }
        // It also loads an aligned union from the saved registers of a `va_list` as if they were aligned.
        Err(_) if gcc_fails_alone(&files, build.target)? => Ok(Completion::ignored_with("gcc's own build fails")),
        Err(error) => Err(format!("{error}\nthe sources are kept in {}", folder.keep().display()).into()),
    }
}

fn gcc_fails_alone(files: &[PathBuf; 2], target: &Target) -> Result<bool> {
    let program = files[0].with_extension("gcc");
    // Some routes have gcc compile our output at `-O2`.
    for level in ["-O1", "-O2"] {
        compile(gcc(target)?.args(GCC_FLAGS).arg(level).args(files).arg("-o").arg(&program))?;
        let mut command = launched(Command::new(&program), target);
        if run(&mut command, RUN_SECONDS)?.succeeded(&command).is_err() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The file of callers and the file of callees.
fn generate(seed: u64) -> [String; 2] {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        header: HEADER.into(),
        callers: String::new(),
        callees: String::new(),
        type_count: 0,
        seeks_corners: seed.is_multiple_of(2),
    };
    (0..FUNCTIONS).for_each(|index| generator.function(index));
    let calls: String = (0..FUNCTIONS).map(|index| format!("    call{index}();\n")).collect();
    let Generator { header, callers, callees, .. } = generator;
    [
        format!("{header}{callers}int failures;\nint main(void) {{\n{calls}    return failures != 0;\n}}\n"),
        header + &callees,
    ]
}

impl Generator {
    fn function(&mut self, index: usize) {
        let count = self.random.usize(1..=MAX_PARAMETERS);
        let fixed = if self.random.u8(..3) == 0 { self.random.usize(1..=count) } else { count };
        let is_variadic = fixed < count;
        // The last fixed parameter must not be one that promotes either (C17 7.16.1.4).
        let shapes: Vec<_> = (0..count).map(|position| self.shape(2, is_variadic && position + 1 >= fixed)).collect();
        let result = self.shape(2, false);
        let mut parameters: Vec<_> =
            shapes[..fixed].iter().enumerate().map(|(position, shape)| format!("{} a{position}", shape.name)).collect();
        parameters.extend(is_variadic.then(|| "...".to_owned()));
        let prototype = format!("{} function{index}({})", result.name, parameters.join(", "));
        self.header += &format!("{prototype};\n");

        let (mut caller, mut callee) = (String::new(), String::new());
        for (position, shape) in shapes.iter().enumerate() {
            if position == fixed {
                callee += &format!("    va_list list;\n    va_start(list, a{});\n", fixed - 1);
            }
            if position >= fixed {
                callee += &format!("    {0} a{position} = va_arg(list, {0});\n", shape.name);
            }
            self.transfer(shape, &format!("a{position}"), &mut caller, &mut callee);
        }
        let arguments: Vec<_> = (0..count).map(|position| format!("a{position}")).collect();
        caller += &format!("    {} result = function{index}({});\n", result.name, arguments.join(", "));
        self.transfer(&result, "result", &mut callee, &mut caller);
        self.callers += &format!("static void call{index}(void) {{\n{caller}}}\n");
        self.callees += &format!("{prototype} {{\n{callee}    return result;\n}}\n");
    }

    /// Has the `sender` declare and fill a variable, and the `receiver` check its own of that name.
    fn transfer(&mut self, shape: &Shape, variable: &str, sender: &mut String, receiver: &mut String) {
        *sender += &format!("    {} {variable};\n", shape.name);
        for (path, ty, values) in &shape.leaves {
            let value = format!("({ty})({})", self.value(*values));
            *sender += &format!("    {variable}{path} = {value};\n");
            *receiver += &format!("    CHECK({variable}{path} == {value});\n");
        }
    }

    fn value(&mut self, values: Values) -> String {
        let (bits, real) = (self.random.u64(..), f64::from(self.random.i16(..)) / 8.0);
        match values {
            Values::Integer(width) => format!("{:#x}ull", bits >> (64 - width)),
            Values::Wide => {
                format!("(wide){} * {}", bits >> 34, if bits % 2 == 0 { "-0x1ffffffffll" } else { "0x100000001ll" })
            }
            Values::Real => format!("{real:?}"),
            Values::Complex => format!("__builtin_complex({real:?}, {}.5)", bits % 1000),
            Values::Pointer => format!("(char *)&failures + {}", bits % 4),
        }
    }

    fn shape(&mut self, depth: u32, must_not_promote: bool) -> Shape {
        if depth > 0 && self.random.u8(..if self.seeks_corners { 3 } else { 5 }) < depth as u8 {
            return self.aggregate(depth - 1);
        }
        let end = match self.random.u8(..4) {
            0 => SCALARS.len(),
            1 | 2 if self.seeks_corners => PROMOTED_SCALARS + 1,
            _ => COMMON_SCALARS,
        };
        let (name, values) = SCALARS[self.random.usize(if must_not_promote { PROMOTED_SCALARS } else { 0 }..end)];
        Shape { name: name.into(), leaves: vec![(String::new(), name, values)] }
    }

    /// On x86-64 the order of these members decides whether the union goes in memory.
    fn mixed_union(&mut self) -> Shape {
        let mut members = ["float f;", "long double l;", "long long i[2];"];
        self.random.shuffle(&mut members);
        self.type_count += 1;
        let name = format!("type{}", self.type_count);
        self.header += &format!("typedef union {{ {} }} {name};\n", members.join(" "));
        Shape { name, leaves: [".i[0]", ".i[1]"].map(|path| (path.into(), "long long", Values::Integer(64))).into() }
    }

    fn aggregate(&mut self, depth: u32) -> Shape {
        if self.random.u8(..40) == 0 {
            return self.mixed_union();
        }
        let most = if self.seeks_corners { 3 } else { 4 };
        let members: Vec<Shape> = (0..self.random.usize(1..=most)).map(|index| self.member(index, depth)).collect();
        let is_union = self.random.u8(..5) == 0;
        let attribute = self.attribute(5);
        self.type_count += 1;
        let name = format!("type{}", self.type_count);
        let declarations: String = members.iter().map(|member| self.filler().to_owned() + &member.name).collect();
        let definition =
            format!("typedef {} {attribute}{{{declarations} }} {name};\n", if is_union { "union" } else { "struct" });
        let limit = self.is_odd(7).then(|| [1, 1, 2, 4][self.random.usize(..4)]);
        self.header += &match limit {
            Some(limit) => format!("#pragma pack({limit})\n{definition}#pragma pack()\n"),
            None => definition,
        };
        let held = if is_union { std::slice::from_ref(&members[self.random.usize(..members.len())]) } else { &members };
        Shape { name, leaves: held.iter().flat_map(|member| member.leaves.clone()).collect() }
    }

    /// True once in `times` when seeking corners, and a third as often otherwise.
    fn is_odd(&mut self, times: u8) -> bool {
        self.random.u8(..if self.seeks_corners { times } else { 3 * times }) == 0
    }

    fn attribute(&mut self, rarity: u8) -> String {
        let words = ["packed", "packed", "packed", "aligned(4)", "aligned(8)", "aligned(16)", "packed, aligned(2)"];
        match self.is_odd(rarity) {
            true => format!("__attribute__(({})) ", words[self.random.usize(..words.len())]),
            false => String::new(),
        }
    }

    /// Now and then, a member that holds no value.
    fn filler(&mut self) -> &'static str {
        let fillers = [" int : 0;", " char : 0;", " int : 3;", " int : 32;", " struct { };"];
        if self.is_odd(16) { fillers[self.random.usize(..fillers.len())] } else { "" }
    }

    /// The shape's name is the member's whole declaration.
    fn member(&mut self, index: usize, depth: u32) -> Shape {
        let attribute = self.attribute(20);
        if self.is_odd(3) {
            let types = [("unsigned char", 8), ("unsigned short", 16), ("unsigned", 32), ("unsigned long long", 64)];
            let (ty, bits) = types[self.random.usize(..types.len())];
            let width = self.random.u32(1..=bits);
            let width = if width.is_multiple_of(3) { width.next_power_of_two() } else { width };
            return Shape {
                name: format!(" {attribute}{ty} m{index} : {width};"),
                leaves: vec![(format!(".m{index}"), ty, Values::Integer(width))],
            };
        }
        let element = self.shape(depth, false);
        let length = (self.random.u8(..5) == 0).then(|| self.random.usize(1..=3));
        let subscripts =
            length.map_or(vec![String::new()], |length| (0..length).map(|position| format!("[{position}]")).collect());
        let within = |subscript: &String| {
            element
                .leaves
                .iter()
                .map(|(path, ty, values)| (format!(".m{index}{subscript}{path}"), *ty, *values))
                .collect::<Vec<_>>()
        };
        let bound = length.map(|length| format!("[{length}]")).unwrap_or_default();
        Shape {
            name: format!(" {attribute}{} m{index}{bound};", element.name),
            leaves: subscripts.iter().flat_map(within).collect(),
        }
    }
}
