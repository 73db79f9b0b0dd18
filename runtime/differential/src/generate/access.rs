//! Indices, addresses, loads, stores and atomics.

use super::flow::count;
use super::sync::SYNC;
use super::value::{Class, apply, binary, compare, constant, mix, resize, tid, with, word};
use super::{Context, Feature, Generator};
use crate::tree::*;

const INPUT_BYTES: usize = 1 << 15;
const COUNTER_BYTES: usize = 1 << 13;
const TALLY_BYTES: usize = 256;
const SHARED_BYTES_A_THREAD: usize = 32;
const LOCAL_BYTES: usize = 32;

/// Adjacent elements that a thread moves at once.
#[derive(Clone, Copy)]
struct Element {
    bytes: u32,
    parts: u32,
}

impl Element {
    fn size(self) -> u32 {
        self.bytes * self.parts
    }
}

/// An index below `bound`, in the threads for which `guard` holds.
struct Index {
    value: Expr,
    bound: u32,
    guard: Option<Expr>,
}

impl Generator {
    fn size(&self, array: Array) -> u32 {
        self.program.array(array).len() as u32
    }

    fn allocate(&mut self, array: Array, bytes: usize) -> u32 {
        let start = self.size(array);
        self.program.arrays[array as usize]
            .resize(start as usize + bytes.next_multiple_of(16), 0x5a);
        start
    }

    pub(super) fn prepare_memory(&mut self, out: &mut Vec<Stmt>) {
        for (array, bytes) in [(Array::Input, INPUT_BYTES), (Array::Arguments, 64)] {
            self.allocate(array, bytes);
            self.rng.fill(&mut self.program.arrays[array as usize]);
        }
        self.program.arrays[Array::Counters as usize] = vec![0; COUNTER_BYTES];
        let counts = self.has(Feature::Atomics) || self.has(Feature::Locks);
        let windows = [
            (
                Array::Shared,
                self.has(Feature::Shared),
                SHARED_BYTES_A_THREAD * self.threads() as usize,
            ),
            (Array::Tallies, counts && self.rng.bool(), TALLY_BYTES),
            (Array::Local, self.has(Feature::Local), LOCAL_BYTES),
        ];
        for (array, _, bytes) in windows.into_iter().filter(|window| window.1) {
            self.allocate(array, bytes);
            self.sweep(array, out, |this, access, index| {
                let own = binary(Op::Add, with(Op::Mul, index, 0x0103_0507), this.grid_index());
                vec![Stmt::Store {
                    values: vec![if array == Array::Tallies { word(0) } else { own }],
                    access,
                }]
            });
        }
        if self.size(Array::Shared) + self.size(Array::Tallies) > 0 {
            out.push(SYNC);
        }
    }

    pub(super) fn hash_windows(&mut self, hash: Var, out: &mut Vec<Stmt>) {
        if self.size(Array::Shared) + self.size(Array::Tallies) > 0 {
            out.push(SYNC);
        }
        for array in [Array::Shared, Array::Tallies, Array::Local] {
            self.sweep(array, out, |this, access, _| {
                let into = this.private(Ty::U32);
                let mixed = Stmt::Assign(hash, mix(Expr::Var(hash), Expr::Var(into)));
                vec![Stmt::Load { into: vec![into], signed: false, access }, mixed]
            });
        }
    }

    /// Visits each word of an array once.
    fn sweep(
        &mut self,
        array: Array,
        out: &mut Vec<Stmt>,
        visit: impl Fn(&mut Self, Access, Expr) -> Vec<Stmt>,
    ) {
        let words = self.size(array) / 4;
        if words == 0 {
            return;
        }
        let (first, step) = if array == Array::Local {
            (word(0), 1)
        } else {
            (self.thread_index(), self.threads())
        };
        let counter = self.hold(first, out);
        let (index, more) =
            (Expr::Var(counter), compare(Relation::Lt, false, Expr::Var(counter), word(words)));
        let access = self.access(array, index.clone(), Element { bytes: 4, parts: 1 }, 0);
        let body = visit(self, Access { qualifier: "", ..access }, index);
        let all = Stmt::Loop(Box::new(count(counter, word(step), more.clone(), body)));
        out.push(if step > words { self.guarded(more, all) } else { all });
    }

    fn element(&mut self) -> Element {
        let bytes = self.pick(&[1, 2, 4, 4, 4, 8]);
        Element { bytes, parts: self.pick(&[1, 1, 1, 1, 2, 4]).min(16 / bytes) }
    }

    fn register(&mut self, element: Element) -> Ty {
        match element.bytes {
            1 | 2 => self.pick(&[Ty::U16, Ty::U32]),
            4 if element.parts > 1 || self.chance(85) => Ty::U32,
            _ => Ty::U64,
        }
    }

    fn access(&mut self, array: Array, index: Expr, element: Element, displacement: u32) -> Access {
        let generic = self.has(Feature::Generic) && array != Array::Arguments && self.rng.bool();
        let short =
            !generic && matches!(array.space(), Space::Shared | Space::Local) && self.rng.bool();
        let (ty, wide) = if short { (Ty::ShortPointer, Ty::U32) } else { (Ty::Pointer, Ty::U64) };
        let (size, signed) = (element.size(), self.rng.bool());
        let offset = match (index.ty(), self.rng.u32(..4)) {
            (Ty::U32, 0 | 1) if !short => apply(Op::MulWide, signed, wide, [index, word(size)]),
            (Ty::U32, 2) => resize(with(Op::Shl, index, size.ilog2()), wide, signed),
            _ => with(Op::Mul, resize(index, wide, signed), size),
        };
        let qualifier = match array {
            Array::Input if !generic && self.rng.bool() => ".nc",
            Array::Local | Array::Arguments => "",
            _ if self.has(Feature::Volatile) && self.rng.bool() => ".volatile",
            _ => "",
        };
        let address = binary(Op::Add, Expr::Start { array, ty, generic }, offset);
        let space = if generic { Space::Generic } else { array.space() };
        Access { space, address, displacement, bytes: element.bytes, qualifier }
    }

    /// An index that differs in each thread of a block that passes its guard.
    fn distinct(&mut self, limit: u32) -> Index {
        let ([width, height, depth], ty) = (self.program.block, self.integer_type());
        let (mut bound, mut guard) = (self.threads(), None);
        let [x, y, z] = [0, 1, 2].map(|axis| resize(tid(axis), ty, false));
        let row = if depth == 1 { y } else { binary(Op::Add, with(Op::Mul, z, height), y) };
        let (rows, pitch) =
            (height * depth, self.pick(&[width + 1, width.next_power_of_two(), width + 8]));
        let mut value = match self.rng.u32(..8) {
            0 => binary(Op::Add, binary(Op::Mul, x, self.known(ty, rows.into())), row),
            1 | 2 if pitch * rows <= limit => {
                bound = pitch * rows;
                binary(Op::Add, binary(Op::Mul, row, self.known(ty, pitch.into())), x)
            }
            3 if rows + width <= limit => {
                guard = Some(compare(Relation::Eq, false, tid(0), word(self.rng.u32(..width))));
                bound = rows + width;
                binary(Op::Add, row, x)
            }
            _ => resize(self.thread_index(), ty, false),
        };
        for _ in 0..self.pick(&[0, 0, 1, 1, 2]) {
            let (among, stride) = (self.rng.u32(..bound), self.pick(&[2, 2, 3, 4, 5]));
            let mut by = |op, amount: u32| binary(op, value.clone(), self.known(ty, amount.into()));
            let (shifted, scaled) = (by(Op::Add, among), by(Op::Mul, stride));
            let (flipped, lowered) = (by(Op::Xor, among), by(Op::Sub, among));
            let mut test = None;
            let (next, next_bound) = match self.rng.u32(..8) {
                0 => (shifted, bound + among),
                1 => (scaled, bound * stride),
                2 | 3 => (flipped, bound.next_power_of_two()),
                4 => (binary(Op::Sub, self.known(ty, (bound - 1).into()), value.clone()), bound),
                5 => (with(Op::Rem, shifted, bound), bound),
                6 => {
                    test = Some(compare(
                        Relation::Eq,
                        false,
                        with(Op::Rem, value.clone(), stride),
                        constant(ty, 0),
                    ));
                    (with(Op::Div, value.clone(), stride), bound.div_ceil(stride))
                }
                // It wraps in the lanes that fail the test.
                _ => {
                    let end = self.rng.u32(1..=bound - among);
                    test = Some(compare(
                        Relation::Lt,
                        false,
                        lowered.clone(),
                        self.known(ty, end.into()),
                    ));
                    (lowered, end)
                }
            };
            if next_bound <= limit {
                (value, bound) = (next, next_bound);
                guard = guard.into_iter().chain(test).reduce(|a, b| binary(Op::And, a, b));
            }
        }
        Index { value, bound, guard }
    }

    /// Any index below `bound`.
    fn bounded(&mut self, bound: u32) -> Index {
        if bound >= self.threads() && self.chance(30) {
            return self.distinct(bound);
        }
        let class =
            self.pick(&[Class::Uniform, Class::Index, Class::Index, Class::Index, Class::Data]);
        let (ty, depth) = (self.integer_type(), self.rng.u32(..3));
        let bound = if self.rng.bool() { bound } else { self.rng.u32(1..=bound) }.min(0x7fff);
        let (raw, mut guard) = (self.expr(ty, class, depth), None);
        let (end, last) = (self.known(ty, bound.into()), self.known(ty, (bound - 1).into()));
        let value = match self.rng.u32(..8) {
            0 => with(Op::And, raw, (1 << bound.ilog2()) - 1),
            1 => binary(Op::Rem, raw, end),
            2 => binary(Op::Min, raw, last),
            3 => apply(Op::Min, true, ty, [apply(Op::Max, true, ty, [raw, constant(ty, 0)]), last]),
            4 if class != Class::Data && depth == 0 && bound > 4 * self.threads() => raw,
            _ => {
                guard = Some(compare(Relation::Lt, false, raw.clone(), end));
                raw
            }
        };
        Index { value, bound, guard }
    }

    fn under(&mut self, guard: Option<Expr>, stmt: Stmt) -> Stmt {
        match guard {
            Some(guard) => self.guarded(guard, stmt),
            None => stmt,
        }
    }

    fn read(&mut self, element: Element, access: Access) -> Stmt {
        let (ty, mut into) = (self.register(element), Vec::new());
        while into.len() < element.parts as usize {
            let var = self.target(ty, Class::Data);
            into.extend(Some(var).filter(|var| !into.contains(var)));
        }
        Stmt::Load { into, signed: self.rng.bool(), access }
    }

    fn write(&mut self, element: Element, class: Class, access: Access) -> Stmt {
        let (ty, depth) = (self.register(element), (element.parts == 1).into());
        Stmt::Store {
            values: (0..element.parts).map(|_| self.expr(ty, class, depth)).collect(),
            access,
        }
    }

    /// In the block's own part of the output.
    fn in_output(&mut self, index: Expr, bound: u32, element: Element, start: u32) -> Access {
        let ty = if index.ty() == Ty::U16 { Ty::U32 } else { index.ty() };
        let first = with(Op::Mul, resize(self.block_index(), ty, false), bound);
        self.access(Array::Output, binary(Op::Add, first, resize(index, ty, false)), element, start)
    }

    fn new_output(&mut self, bound: u32, element: Element) -> u32 {
        self.allocate(Array::Output, (bound * self.blocks() * element.size()) as usize)
    }

    /// Each thread's own element in a part of the output, which other statements may use too.
    pub(super) fn own_output(&mut self, bytes: u32) -> Access {
        let (element, index) = (Element { bytes, parts: 1 }, self.grid_index());
        let start = self.new_output(self.threads(), element);
        self.outputs.push((bytes, start));
        self.access(Array::Output, index, element, start)
    }

    pub(super) fn load(&mut self, _: &Context, out: &mut Vec<Stmt>) {
        use Array::*;
        let mut array =
            self.pick(&[Input, Input, Input, Arguments, Shared, Shared, Local, Local, Local]);
        if self.size(array) == 0 {
            array = Input;
        }
        let mut element = self.element();
        let Index { value, bound, mut guard } = self.bounded(self.size(array) / element.size());
        let room = self.size(array) / element.size() - bound;
        let displacement = element.size() * self.rng.u32(..=room.min(9));
        let mut access = self.access(array, value, element, displacement);
        if !self.outputs.is_empty() && self.chance(30) {
            let ((bytes, start), index) = (self.pick(&self.outputs.clone()), self.grid_index());
            element = Element { bytes, parts: 1 };
            access = self.access(Output, index, element, start);
        } else if array == Input && self.chance(12) {
            (access.address, guard) = self.across_the_sign(element, access.space);
        } else if access.space == Space::Generic && self.rng.bool() {
            // Lanes point into different spaces.
            let other = self.pick(&[Shared, Local, Input]);
            let start = Expr::Start { array: other, ty: Ty::Pointer, generic: true };
            let args = [access.address.clone(), start, self.condition(Class::Index, 0)];
            if self.size(other) > 0 {
                (access.address, access.displacement) =
                    (apply(Op::Select, false, Ty::Pointer, args), 0);
            }
        }
        let load = self.read(element, access);
        out.push(self.under(guard, load));
    }

    /// An address whose 32-bit index overflows among the lanes, and a guard that keeps one side.
    fn across_the_sign(&mut self, element: Element, space: Space) -> (Expr, Option<Expr>) {
        let (signed, upper) = (self.rng.bool(), self.rng.bool());
        let (threads, size) = (i64::from(self.threads()), i64::from(element.size()));
        let (edge, before) = (if signed { 1 << 31 } else { 1 << 32 }, self.rng.i64(0..threads));
        let index = binary(Op::Add, self.thread_index(), self.known(Ty::U32, edge - before));
        let relation = if upper { Relation::Ge } else { Relation::Lt };
        let guard = compare(relation, false, self.thread_index(), word(before as u32));
        let lowest = if upper { edge - (1 << 32) } else { edge - before };
        let start =
            Expr::Start { array: Array::Input, ty: Ty::Pointer, generic: space == Space::Generic };
        let offset = apply(Op::MulWide, signed, Ty::U64, [index, word(size as u32)]);
        let offset = binary(Op::Sub, offset, self.known(Ty::U64, lowest * size));
        (binary(Op::Add, start, offset), Some(guard))
    }

    pub(super) fn store(&mut self, _: &Context, out: &mut Vec<Stmt>) {
        let (mut element, mut class) =
            (self.element(), self.pick(&[Class::Index, Class::Data, Class::Data]));
        let (access, guard) = match self.rng.u32(..10) {
            0..4 if self.size(Array::Local) > 0 => {
                let Index { value, guard, .. } =
                    self.bounded(self.size(Array::Local) / element.size());
                (self.access(Array::Local, value, element, 0), guard)
            }
            4 => {
                element.parts = 1;
                (self.own_output(element.bytes), None)
            }
            choice => {
                // Threads may write one place together if they agree on the value.
                let Index { value, bound, guard } = match choice {
                    5 => {
                        class = Class::Uniform;
                        self.bounded(2 * self.threads())
                    }
                    _ => self.distinct(6 * self.threads()),
                };
                let start = self.new_output(bound, element);
                (self.in_output(value, bound, element, start), guard)
            }
        };
        let store = self.write(element, class, access);
        out.push(self.under(guard, store));
    }

    /// A store, and a load of what another thread may have stored.
    pub(super) fn hand_over(&mut self, within_warps: bool) -> [Stmt; 2] {
        let (element, shared) = (self.element(), self.size(Array::Shared));
        let limit = if shared > 0 { shared / element.size() } else { 3 * self.threads() };
        let indices = if within_warps {
            let (own, bound) = (self.thread_index(), self.threads());
            let other = with(Op::Xor, own.clone(), self.rng.u32(1..32));
            let guard = Some(compare(Relation::Lt, false, other.clone(), word(bound)));
            [Index { value: own, bound, guard: None }, Index { value: other, bound, guard }]
        } else {
            let written = self.distinct(limit);
            let read = self.bounded(written.bound);
            [written, read]
        };
        let bound = indices[0].bound;
        let start = if shared > 0 { 0 } else { self.new_output(bound, element) };
        let [(to, if_writes), (from, if_reads)] =
            indices.map(|Index { value, guard, .. }| match shared {
                0 => (self.in_output(value, bound, element, start), guard),
                _ => (self.access(Array::Shared, value, element, 0), guard),
            });
        let (store, load) = (self.write(element, Class::Data, to), self.read(element, from));
        [self.under(if_writes, store), self.under(if_reads, load)]
    }

    /// Gives a loop a pointer that moves in each iteration.
    pub(super) fn walk(&mut self, it: &mut Loop, out: &mut Vec<Stmt>) {
        let (element, threads, reads) = (self.element(), self.threads(), self.rng.bool());
        let mut access = if reads {
            let first = self.pick(&[word(0), tid(0), tid(1)]);
            self.access(Array::Input, with(Op::Add, first, 8), element, 0)
        } else {
            let (start, index) = (self.new_output(5 * threads, element), self.grid_index());
            self.access(Array::Output, index, element, start)
        };
        let all = i64::from(threads * self.blocks());
        let stride = if reads { self.pick(&[1, -1, 3, all.min(300)]) } else { all };
        let pointer = self.hold(access.address, out);
        let by = self.known(Ty::U64, stride * i64::from(element.size()));
        access.address = Expr::Var(pointer);
        it.step.push(Stmt::Assign(pointer, binary(Op::Add, Expr::Var(pointer), by)));
        let moved = if reads {
            self.read(element, access)
        } else {
            self.write(element, Class::Data, access)
        };
        let guard = self.chance(30).then(|| self.condition(Class::Index, 0));
        it.body.push(self.under(guard, moved));
    }

    pub(super) fn atomic(&mut self, _: &Context, out: &mut Vec<Stmt>) {
        let mut op = self.pick(&[Op::Add, Op::Add, Op::Min, Op::Max, Op::Or, Op::Xor]);
        let mut ty = self.pick(&[Ty::U32, Ty::U32, Ty::U64]);
        let method = match self.rng.u32(..8) {
            0..4 if self.has(Feature::Locks) => Method::Lock { inside: self.rng.bool() },
            4 => Method::Ticket,
            5 => Method::CompareAndSwap,
            6 => Method::Fetch(self.target(ty, Class::Data)),
            _ => Method::Reduction,
        };
        let paired = matches!(method, Method::Lock { .. } | Method::Ticket);
        if paired {
            (op, ty) = (Op::Add, Ty::U32);
        }
        let element = Element { bytes: ty.bits() / 8, parts: 1 + u32::from(paired) };
        let (access, guard) = if let Method::Fetch(_) = method {
            (self.own_output(element.bytes), None)
        } else {
            let shared = self.size(Array::Tallies) > 0 && self.chance(70);
            let array = if shared { Array::Tallies } else { Array::Counters };
            // Atomics of two kinds do not commute, so they mostly get different quarters.
            let quarter = self.size(array) / 4;
            let Index { value, guard, .. } = self.bounded(quarter / element.size());
            let start = quarter * self.rng.u32(..4);
            (self.access(array, value, element, start), guard)
        };
        let class = self.pick(&[Class::Uniform, Class::Index, Class::Data]);
        let signed = matches!(op, Op::Min | Op::Max) && self.rng.bool();
        let atomic = Stmt::Atomic { op, signed, method, value: self.expr(ty, class, 1), access };
        out.push(self.under(guard, atomic));
    }
}
