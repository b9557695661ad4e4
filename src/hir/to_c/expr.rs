//! Expressions. The text of a value has, in C, the type of its node, or the type that this promotes to.

use super::Writer;
use super::names::identifier;
use crate::hir::{
    BinaryOp, Comparison, ComplexPart, Conversion, Expr, ExprKind, IntegerKind, LogicalOp, Origin, Qualifiers, Symbol,
    Type, TypeKind, UnaryOp, Update,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Comma,
    Assignment,
    Conditional,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relation,
    Shift,
    Sum,
    Product,
    Unary,
    Postfix,
}

pub struct Text {
    pub text: String,
    precedence: Precedence,
}

impl Precedence {
    pub fn of(self, text: String) -> Text {
        Text { text, precedence: self }
    }
}

impl Text {
    /// In parentheses, if it binds less tightly than this.
    pub fn at_least(self, precedence: Precedence) -> String {
        if self.precedence < precedence { format!("({})", self.text) } else { self.text }
    }

    pub fn argument(self) -> String {
        self.at_least(Precedence::Assignment)
    }

    pub fn unary(self) -> String {
        self.at_least(Precedence::Unary)
    }

    fn postfix(self) -> String {
        self.at_least(Precedence::Postfix)
    }

    fn after(self, operator: &str) -> Text {
        let operand = self.unary();
        let would_fuse =
            operand.starts_with(['+', '-', '&']) && operand.as_bytes().first() == operator.as_bytes().last();
        Precedence::Unary.of(if would_fuse { format!("{operator}({operand})") } else { format!("{operator}{operand}") })
    }

    /// With the parentheses that C needs, and those that a reader does.
    pub fn beside(self, operator: &str, precedence: Precedence, right: Text) -> Text {
        let clear = match precedence {
            Precedence::Or => Precedence::BitOr,
            Precedence::Equality => Precedence::Shift,
            Precedence::BitOr | Precedence::BitXor | Precedence::BitAnd | Precedence::Shift => Precedence::Product,
            _ => precedence,
        };
        let mut text = if self.precedence == precedence { self.text } else { self.at_least(clear) };
        let right = if right.precedence == precedence { right.postfix() } else { right.at_least(clear) };
        text.extend([" ", operator, " ", &right]);
        precedence.of(text)
    }

    pub fn choosing(self, then: Text, otherwise: Text) -> Text {
        let (condition, then) = (self.at_least(Precedence::Or), then.at_least(Precedence::Or));
        Precedence::Conditional.of(format!("{condition} ? {then} : {}", otherwise.at_least(Precedence::Conditional)))
    }
}

fn operator(op: BinaryOp) -> (&'static str, Precedence) {
    match op {
        BinaryOp::Add => ("+", Precedence::Sum),
        BinaryOp::Subtract => ("-", Precedence::Sum),
        BinaryOp::Multiply => ("*", Precedence::Product),
        BinaryOp::Divide => ("/", Precedence::Product),
        BinaryOp::Remainder => ("%", Precedence::Product),
        BinaryOp::And => ("&", Precedence::BitAnd),
        BinaryOp::Or => ("|", Precedence::BitOr),
        BinaryOp::Xor => ("^", Precedence::BitXor),
        BinaryOp::ShiftLeft => ("<<", Precedence::Shift),
        BinaryOp::ShiftRight => (">>", Precedence::Shift),
    }
}

fn relation(comparison: Comparison) -> (&'static str, Precedence) {
    match comparison {
        Comparison::Equal => ("==", Precedence::Equality),
        Comparison::NotEqual => ("!=", Precedence::Equality),
        Comparison::Less => ("<", Precedence::Relation),
        Comparison::LessEqual => ("<=", Precedence::Relation),
        Comparison::Greater => (">", Precedence::Relation),
        Comparison::GreaterEqual => (">=", Precedence::Relation),
    }
}

/// Conversions that C makes unasked.
impl Writer<'_> {
    /// The operand of an implicit conversion.
    fn converted(&self, value: Expr) -> Option<Expr> {
        match self.unit[value].kind {
            ExprKind::Convert(operand, Conversion::Implicit) => Some(operand),
            ExprKind::Constant(_, Origin::Folded(written)) => self.converted(written),
            _ => None,
        }
    }

    /// The type of a real value after the integer promotions.
    fn promoted_type(&self, value: Expr) -> Option<Type> {
        let (unit, ty) = (self.unit, self.unit[value].ty);
        let Some(kind) = unit.types.integer_kind(ty) else { return unit.types.is_float(ty).then_some(ty) };
        let field = match unit[value].kind {
            ExprKind::Load(place) | ExprKind::Assign(place, _) | ExprKind::Update(Update { target: place, .. }) => {
                unit.selected_field(place)
            }
            ExprKind::Sequence(_, last) => return self.promoted_type(last),
            _ => None,
        };
        let is_narrow =
            kind < IntegerKind::Int || field.and_then(|field| field.bits).is_some_and(|bits| bits.width < 32);
        Some(if is_narrow { Type::INT } else { kind.ty() })
    }

    /// C17 6.3.1.8, where it is plain which type wins.
    fn common_type(&self, left: Expr, right: Expr) -> Option<Type> {
        let (types, left, right) = (&self.unit.types, self.promoted_type(left)?, self.promoted_type(right)?);
        match (types.kind(left), types.kind(right)) {
            (TypeKind::Integer(a), TypeKind::Integer(b)) => {
                let (higher, lower) = (a.max(b).ty(), a.min(b).ty());
                (!types.is_signed(higher) || types.is_signed(lower) || types.size(higher) > types.size(lower))
                    .then_some(higher)
            }
            (TypeKind::Float(a), TypeKind::Float(b)) => {
                (a == b || types.size(left) != types.size(right)).then(|| a.max(b).ty())
            }
            _ => Some(if types.is_float(left) { left } else { right }),
        }
    }

    /// The value without an integer promotion.
    fn unpromoted(&self, value: Expr) -> Expr {
        let is_promotion =
            |&operand: &Expr| self.promoted_type(operand).is_some_and(|ty| self.is_same(ty, self.unit[value].ty));
        self.converted(value).filter(is_promotion).unwrap_or(value)
    }

    /// The text of an integer constant as an `int`, if it fits.
    fn as_int(&self, value: Expr) -> Option<Text> {
        let ExprKind::Constant(bits, Origin::Literal) = self.unit[value].kind else { return None };
        let format = self.unit.types.format_of_integer(self.unit.types.integer_kind(self.unit[value].ty)?);
        let number = u16::try_from(format.extend(bits.get())).ok()?;
        let character = u8::try_from(number).ok().filter(u8::is_ascii).map(|byte| format!("'{}'", byte.escape_ascii()));
        Some(Precedence::Postfix.of(match (self.sources.spelling(self.unit[value].span), character) {
            (Some([b'0', b'x' | b'X', ..]), _) => format!("{number:#x}"),
            (Some([b'\'', ..]), Some(character)) => character.replace(r"\x00", r"\0"),
            _ => number.to_string(),
        }))
    }

    /// A value whose context converts it to its own type.
    fn relaxed(&mut self, value: Expr) -> Text {
        self.as_int(value).unwrap_or_else(|| self.expr(value))
    }

    pub(super) fn promoted(&mut self, value: Expr) -> Text {
        self.expr(self.unpromoted(value))
    }

    /// Two operands of one type, with as few of their conversions as leave it so.
    fn balanced(&mut self, left: Expr, right: Expr) -> [Text; 2] {
        let (ty, whole) = (self.unit[left].ty, [left, right].map(|operand| self.unpromoted(operand)));
        let has_type = |operand: Expr| self.promoted_type(operand).is_some_and(|own| self.is_same(own, ty));
        match whole.map(|operand| self.as_int(operand)) {
            [None, Some(right)] if has_type(whole[0]) => return [self.expr(whole[0]), right],
            [Some(left), None] if has_type(whole[1]) => return [left, self.expr(whole[1])],
            _ => {}
        }
        // What is left under a promotion may be a conversion that cuts the value.
        let is_outermost = |operand: Expr| self.is_same(self.unit[operand].ty, ty);
        let bare = whole.map(|operand| {
            self.converted(operand).filter(|_| is_outermost(operand)).map_or(operand, |inner| self.unpromoted(inner))
        });
        let keeps_type =
            |&[left, right]: &[Expr; 2]| self.common_type(left, right).is_some_and(|common| self.is_same(common, ty));
        let is_null = |operand: Expr| self.unit.types.is_pointer(ty) && self.unit.constant(operand) == Some(0);
        let chosen = [bare, [whole[0], bare[1]], [bare[0], whole[1]]].into_iter().find(keeps_type);
        chosen
            .unwrap_or([whole[0], if is_null(right) && !is_null(left) { bare[1] } else { whole[1] }])
            .map(|operand| self.expr(operand))
    }

    /// A value that is assigned, passed or returned as a `target`.
    pub(super) fn assigned(&mut self, value: Expr, target: Type) -> Text {
        let types = &self.unit.types;
        let needs_no_cast = |&operand: &Expr| match (types.pointee(self.unit[operand].ty), types.pointee(target)) {
            (Some(from), Some(to)) => {
                let is_generic =
                    (types.is_void(from) || types.is_void(to)) && !types.is_function(from) && !types.is_function(to);
                (is_generic || self.is_same(from, to) || types.is_variably_modified(to))
                    && types.qualifiers(to).contains(types.qualifiers(from) - Qualifiers::ATOMIC)
            }
            (None, Some(_)) => self.unit.constant(operand) == Some(0),
            (_, None) => types.is_arithmetic(self.unit[operand].ty) && types.is_arithmetic(target),
        };
        let operand = self.converted(value).filter(|_| self.is_same(self.unit[value].ty, target)).filter(needs_no_cast);
        self.relaxed(operand.unwrap_or(value))
    }

    /// A number of elements, which may have any integer type.
    fn count(&mut self, value: Expr) -> Text {
        let integer = self.converted(value).filter(|&operand| self.unit.types.is_integer(self.unit[operand].ty));
        self.relaxed(integer.unwrap_or(value))
    }

    pub(super) fn cast(&mut self, operand: Text, ty: Type) -> Text {
        self.complete(ty);
        Precedence::Unary.of(format!("({}){}", self.type_name(self.unit.types.unqualified(ty)), operand.unary()))
    }

    /// The result of an operator, which C computes in at least an `int`.
    fn narrowed(&mut self, text: Text, ty: Type) -> Text {
        if self.unit.types.integer_kind(ty).is_some_and(|kind| kind < IntegerKind::Int) {
            self.cast(text, ty)
        } else {
            text
        }
    }

    /// A truth value, which C gives as an `int`.
    pub(super) fn widened(&mut self, text: Text, ty: Type) -> Text {
        let fits = self.unit.types.integer_kind(ty).is_some_and(|kind| kind <= IntegerKind::Int);
        if fits { text } else { self.cast(text, ty) }
    }

    /// A pointer, as one to a `pointee`.
    pub(super) fn pointer_to(&mut self, pointer: Expr, pointee: Type) -> Text {
        let text = self.expr(pointer);
        if self.unit.types.pointee(self.unit[pointer].ty).is_some_and(|own| self.is_same(own, pointee)) {
            return text;
        }
        Precedence::Unary.of(format!("({}){}", self.declaration(pointee, "*".into()), text.unary()))
    }
}

impl Writer<'_> {
    pub(super) fn discarded(&mut self, expr: Expr) -> Text {
        match self.unit[expr].kind {
            ExprKind::Define(symbol, value) if self.body.mentioned.contains(&symbol) => {
                self.definition_of(symbol, value)
            }
            ExprKind::Sequence(first, second) => self.discarded(first).then(self.discarded(second)),
            ExprKind::Convert(operand, Conversion::Implicit) => self.discarded(operand),
            _ => self.expr(expr),
        }
    }

    pub(super) fn expr(&mut self, expr: Expr) -> Text {
        let (unit, ty) = (self.unit, self.unit[expr].ty);
        match unit[expr].kind {
            ExprKind::Variable(symbol) => Precedence::Postfix.of(self.mention(symbol)),
            ExprKind::String(bytes) => Precedence::Postfix.of(self.string(&unit[bytes], ty)),
            ExprKind::Define(symbol, value) => self.defined_place(symbol, value),
            ExprKind::Dereference(pointer) => self.pointer_to(pointer, ty).after("*"),
            ExprKind::Index(base, index) => {
                self.complete(ty);
                Precedence::Postfix.of(format!("{}[{}]", self.expr(base).postfix(), self.count(index).text))
            }
            ExprKind::Member(..) => self.member(expr),
            ExprKind::Part(base, ComplexPart::Real) => self.expr(base).after("__real__ "),
            ExprKind::Part(base, ComplexPart::Imaginary) => self.expr(base).after("__imag__ "),
            ExprKind::Constant(..)
                if self.is_same(ty, Type::INT)
                    && let Some(text) = self.as_int(expr) =>
            {
                text
            }
            ExprKind::Constant(bits, origin) => self.constant(bits.get(), origin, ty),
            ExprKind::Load(place) => {
                self.complete(ty);
                let text = self.expr(place);
                // gcc would compute in the field's own width.
                let is_wide =
                    unit.selected_field(place).and_then(|field| field.bits).is_some_and(|bits| bits.width > 32);
                if is_wide { self.cast(text, ty) } else { text }
            }
            ExprKind::AddressOf(place) => self.address(place, ty),
            ExprKind::LabelAddress(label) => Precedence::Unary.of(format!("&&{}", self.label_name(label))),
            ExprKind::Convert(operand, _) if unit.types.is_mask(ty) => self.by_lanes("R = A != 0", &[operand], ty),
            ExprKind::Unary(_, operand) if unit.types.is_mask(ty) => self.by_lanes("R = !A", &[operand], ty),
            ExprKind::Compare(comparison, left, right) if unit.types.is_mask(ty) => {
                self.by_lanes(&format!("R = A {} B", relation(comparison).0), &[left, right], ty)
            }
            ExprKind::Convert(operand, _) if unit.types.is_vector(ty) => Precedence::Postfix.of(format!(
                "__builtin_convertvector({}, {})",
                self.expr(operand).argument(),
                self.type_name(ty)
            )),
            ExprKind::Convert(operand, _) if unit.types.is_record(ty) => self.expr(operand),
            ExprKind::Convert(operand, _) => {
                let operand = if unit.types.is_void(ty) { self.discarded(operand) } else { self.expr(operand) };
                self.cast(operand, ty)
            }
            ExprKind::Reinterpret(operand) => self.reinterpreted(operand, ty),
            ExprKind::Splat(lane) => self.splat(lane, ty),
            ExprKind::Complex(real, imaginary) => self.complex(real, imaginary, ty),
            ExprKind::Aggregate(_) => self.compound_literal(expr, ty),
            ExprKind::Unary(UnaryOp::Not, operand) => {
                let text = self.expr(operand).after("!");
                self.widened(text, ty)
            }
            ExprKind::Unary(op, operand) => {
                let text = self.promoted(operand).after(if op == UnaryOp::Negate { "-" } else { "~" });
                self.narrowed(text, ty)
            }
            ExprKind::Binary(op, left, right) => {
                let [left, right] = match operator(op) {
                    (_, Precedence::Shift) => [self.promoted(left), self.promoted(right)],
                    _ => self.balanced(left, right),
                };
                self.narrowed(left.beside(operator(op).0, operator(op).1, right), ty)
            }
            ExprKind::Compare(comparison, left, right) => {
                let ([left, right], (spelling, precedence)) = (self.balanced(left, right), relation(comparison));
                self.widened(left.beside(spelling, precedence, right), ty)
            }
            ExprKind::Advance(pointer, count) => {
                self.complete(unit.types.pointee(ty).unwrap_or(ty));
                let (sign, count) = self.signed_count(count);
                self.expr(pointer).beside(sign, Precedence::Sum, self.count(count))
            }
            ExprKind::Distance(left, right) => {
                self.complete(unit.types.pointee(unit[left].ty).unwrap_or(ty));
                self.expr(left).beside("-", Precedence::Sum, self.expr(right))
            }
            ExprKind::Logical(op, left, right) => {
                let (spelling, precedence) =
                    if op == LogicalOp::And { ("&&", Precedence::And) } else { ("||", Precedence::Or) };
                let text = self.expr(left).beside(spelling, precedence, self.expr(right));
                self.widened(text, ty)
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let (condition, [then, otherwise]) = (self.expr(condition), self.balanced(then, otherwise));
                condition.choosing(then, otherwise)
            }
            ExprKind::Sequence(first, place) if unit[place].kind.is_place() => {
                self.discarded(first).then(self.expr(place).after("&")).after("*")
            }
            ExprKind::Sequence(first, second) => self.discarded(first).then(self.expr(second)),
            ExprKind::Assign(place, value) => {
                self.complete(ty);
                let place = self.expr(place).unary();
                self.assignment(&place, value, ty)
            }
            ExprKind::Update(update) => self.update(update),
            ExprKind::Call(callee, arguments) => self.call(callee, &unit[arguments], ty),
            ExprKind::Intrinsic(intrinsic, arguments) => self.intrinsic(intrinsic, &unit[arguments], expr),
            ExprKind::Block(statements, result) => {
                Precedence::Postfix.of(format!("({})", self.braced_statements(&unit[statements], result.expand())))
            }
        }
    }

    fn signed_count(&self, count: Expr) -> (&'static str, Expr) {
        match self.unit[count].kind {
            ExprKind::Unary(UnaryOp::Negate, operand) => ("-", operand),
            ExprKind::Constant(_, Origin::Folded(written))
                if matches!(self.unit[written].kind, ExprKind::Unary(UnaryOp::Negate, _)) =>
            {
                self.signed_count(written)
            }
            _ => ("+", count),
        }
    }

    /// Anonymous members have no text of their own.
    fn member(&mut self, place: Expr) -> Text {
        let unit = self.unit;
        let name =
            unit.selected_field(place).and_then(|field| field.name).map(|name| identifier(&self.interner.text(name)));
        let mut whole = place;
        while let ExprKind::Member(base, _) = unit[whole].kind {
            whole = base;
            if unit.selected_field(whole).is_none_or(|field| field.name.is_some()) {
                break;
            }
        }
        self.complete(unit[whole].ty);
        let name = name.unwrap_or_default();
        Precedence::Postfix.of(match unit[whole].kind {
            ExprKind::Dereference(pointer) => format!("{}->{name}", self.pointer_to(pointer, unit[whole].ty).postfix()),
            _ => format!("{}.{name}", self.expr(whole).postfix()),
        })
    }

    fn address(&mut self, place: Expr, ty: Type) -> Text {
        let (types, text) = (&self.unit.types, self.expr(place));
        let (own, pointee) = (self.unit[place].ty, types.pointee(ty).unwrap_or(Type::VOID));
        // A later declaration may have said more of the variable's type.
        let declared = self.unit.variable(place).map_or(own, |symbol| self.unit[symbol].ty);
        match types.kind(own) {
            TypeKind::Array(element, _) if self.is_same(element, pointee) => text,
            TypeKind::Function(_) if self.is_same(declared, pointee) => text,
            _ if self.is_same(declared, pointee) => text.after("&"),
            _ => self.cast(text.after("&"), ty),
        }
    }

    fn definition_of(&mut self, symbol: Symbol, value: Expr) -> Text {
        let ty = self.unit[symbol].ty;
        let name = self.declare_late(symbol);
        if self.unit.types.is_array(ty) {
            return Precedence::Postfix
                .of(format!("__builtin_memcpy({name}, {}, sizeof {name})", self.compound_literal(value, ty).text));
        }
        self.assignment(&name, value, ty)
    }

    /// Passes assign to temporaries of any type, but C lets only an initialiser fill a record with a constant member.
    fn assignment(&mut self, place: &str, value: Expr, ty: Type) -> Text {
        let (value, ty) = (self.assigned(value, ty).argument(), self.unit.types.unqualified(ty));
        if !self.unit.types.has_constant_part(ty) {
            return Precedence::Assignment.of(format!("{place} = {value}"));
        }
        let name = self.type_name(ty);
        Precedence::Unary.of(format!("*({name} *)__builtin_memcpy(&{place}, ({name}[]){{{value}}}, sizeof({name}))"))
    }

    fn defined_place(&mut self, symbol: Symbol, value: Expr) -> Text {
        let ty = self.unit[symbol].ty;
        let is_whole = !self.unit.types.is_scalar(ty)
            && !self.unit.types.is_array(ty)
            && !matches!(self.unit[value].kind, ExprKind::Aggregate(_));
        if !self.body.mentioned.contains(&symbol) && !is_whole {
            return self.compound_literal(value, ty);
        }
        let definition = self.definition_of(symbol, value);
        definition.then(Precedence::Unary.of(format!("&{}", self.mention(symbol)))).after("*")
    }

    fn update(&mut self, Update { op, target, operand, computed_in, postfix }: Update) -> Text {
        let types = &self.unit.types;
        self.complete(types.pointee(computed_in).unwrap_or(computed_in));
        let (place, spelling) = (self.expr(target), operator(op).0);
        let written = self.converted(operand).unwrap_or(operand);
        let is_one = self.unit.constant(written) == Some(1)
            && types.is_integer(self.unit[written].ty)
            && !types.is_vector(computed_in);
        match op {
            BinaryOp::Add | BinaryOp::Subtract if postfix => {
                return Precedence::Postfix.of(place.postfix() + &spelling.repeat(2));
            }
            BinaryOp::Add | BinaryOp::Subtract if is_one && self.is_same(self.unit[target].ty, computed_in) => {
                return place.after(&spelling.repeat(2));
            }
            _ => {}
        }
        let bare = self.unpromoted(written);
        let operand = match self.common_type(target, bare) {
            _ if types.is_pointer(computed_in) => self.count(operand),
            _ if self.is_same(self.unit[target].ty, computed_in)
                && self.unit.selected_field(target).is_none()
                && let Some(text) = self.as_int(operand) =>
            {
                text
            }
            Some(common) if self.is_same(common, computed_in) && operator(op).1 != Precedence::Shift => self.expr(bare),
            _ => self.promoted(operand),
        };
        Precedence::Assignment.of(format!("{} {spelling}= {}", place.unary(), operand.argument()))
    }

    fn call(&mut self, callee: Expr, arguments: &[Expr], result: Type) -> Text {
        let (unit, types) = (self.unit, &self.unit.types);
        let signature_of = |ty| types.signature(ty).expect("a function is called");
        let mut signature = signature_of(types.pointee(unit[callee].ty).expect("a callee is a pointer"));
        self.complete(result);
        // A call that came before the prototype needs no cast if it agrees with it.
        let agrees = |&symbol: &Symbol| {
            let declared = signature_of(unit[symbol].ty);
            let count = declared.parameters.len();
            let is_passed = |(&ty, &argument): (&Type, &Expr)| self.is_same(ty, unit[argument].ty);
            let fits = (count == arguments.len() || declared.is_variadic && count < arguments.len())
                && declared.parameters.iter().zip(arguments).all(is_passed);
            self.is_same(declared.result, result) && (fits || !declared.has_prototype)
        };
        let mut text =
            match unit.direct_callee(callee).filter(|&symbol| types.is_function(unit[symbol].ty)).filter(agrees) {
                Some(symbol) => {
                    signature = signature_of(unit[symbol].ty);
                    self.mention(symbol)
                }
                None => self.expr(callee).postfix(),
            };
        let argument = |(position, &argument): (usize, &Expr)| {
            let is_float = |&operand: &Expr| {
                types.kind(unit[operand].ty) == types.kind(Type::FLOAT) && self.is_same(unit[argument].ty, Type::DOUBLE)
            };
            match signature.parameters.get(position).filter(|_| signature.has_prototype) {
                Some(&ty) => self.assigned(argument, ty),
                None => self.promoted(self.converted(argument).filter(is_float).unwrap_or(argument)),
            }
            .argument()
        };
        text += &format!("({})", arguments.iter().enumerate().map(argument).collect::<Vec<_>>().join(", "));
        Precedence::Postfix.of(text)
    }
}

impl Text {
    /// The comma operator.
    pub fn then(self, second: Text) -> Text {
        Precedence::Comma.of(self.text + ", " + &second.text)
    }
}
