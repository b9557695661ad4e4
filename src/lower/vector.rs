//! GNU vectors. They live in memory; the common operators on 128 bits work on them whole, and the rest lane by lane.

use super::function::{FunctionLowerer, Rvalue};
use super::place::Place;
use super::types::vector_type;
use crate::hir::{Expr, Type, TypeKind};
use crate::lir::{Access, Op, Value};

impl FunctionLowerer<'_, '_> {
    fn lane_count(&self, ty: Type) -> u64 {
        if let TypeKind::Vector(_, lanes) = self.types.kind(ty) { lanes.into() } else { 1 }
    }

    /// A scalar is every lane of itself.
    pub fn lane(&mut self, vector: Rvalue, ty: Type, index: u64) -> Value {
        let Rvalue::Memory(address, access) = vector else { return vector.scalar() };
        let place = self.field(address, access, ty, index);
        self.read(place, self.types.element_or_self(ty)).scalar()
    }

    pub fn build_vector(&mut self, ty: Type, mut lane: impl FnMut(&mut Self, u64) -> Value) -> Rvalue {
        let (address, access) = self.temporary(ty);
        for index in 0..self.lane_count(ty) {
            let (value, place) = (lane(self, index), self.field(address, access, ty, index));
            self.write(place, self.types.element_or_self(ty), Rvalue::Scalar(value));
        }
        Rvalue::Memory(address, access)
    }

    pub fn vector_binary(&mut self, op: Op, left: Rvalue, right: Rvalue, ty: Type) -> Rvalue {
        let is_common = matches!(op, Op::Add | Op::Sub | Op::Mul | Op::DivS | Op::And | Op::Or | Op::Xor);
        if let (Some(whole), Rvalue::Memory(left, from_left), Rvalue::Memory(right, from_right)) =
            (vector_type(self.types, ty), left, right)
            && is_common
            && whole.bits() == 128
        {
            let (left, right) = (self.code.load(whole, left, from_left), self.code.load(whole, right, from_right));
            let (result, (address, access)) = (self.code.binary(op, left, right), self.temporary(ty));
            self.code.store(address, result, access);
            return Rvalue::Memory(address, access);
        }
        self.build_vector(ty, |this, index| {
            let (left, right) = (this.lane(left, ty, index), this.lane(right, ty, index));
            this.code.binary(op, left, right)
        })
    }

    pub fn vector_compare(&mut self, op: Op, left: Rvalue, right: Rvalue, operands: Type, result: Type) -> Rvalue {
        let lane = self.scalar_type(self.types.element_or_self(result));
        self.build_vector(result, |this, index| {
            let (left, right) = (this.lane(left, operands, index), this.lane(right, operands, index));
            let holds = this.code.compute(op, lane, &[left, right]);
            this.code.unary(Op::Neg, holds)
        })
    }

    pub fn shuffle(&mut self, [first, second, indices]: [Expr; 3], ty: Type) -> Rvalue {
        let (layout, element) = (self.types.layout(ty), self.types.element_or_self(ty));
        let slot = self.code.new_slot(2 * layout.size, layout.align);
        let (both, access) = (self.code.frame_address(slot, 0), Access::aligned(layout.align));
        for (offset, half) in [(0, first), (layout.size, second)] {
            let (value, place) = (self.value(half), self.displaced(both, access, offset));
            self.write(place, ty, value);
        }
        let (choices, last) = (self.value(indices), 2 * self.lane_count(ty) as i64 - 1);
        self.build_vector(ty, |this, position| {
            let index = this.lane(choices, this.unit[indices].ty, position);
            let index = this.code.resize(Op::ZeroExtend, this.code.address_type, index);
            let index = this.code.binary_with_int(Op::And, index, last);
            let address = this.advance(both, Op::Add, index, element);
            this.read(Place::Memory(address, access.at_offset(this.types.size(element))), element).scalar()
        })
    }
}
