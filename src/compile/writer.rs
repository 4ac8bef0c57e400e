//! Writing the records of an image.

use alloc::{string::String, vec, vec::Vec};

use bytemuck::{Pod, Zeroable};

use super::{
    DimRanges,
    layout::{Home, Layout},
    network::{Network, ValueId},
    placement::{self, Stacking},
};
use crate::{
    ir::Quantization,
    runtime::{
        ALIGN, DimRange,
        format::{self, Header, Span},
    },
};

/// The most bytes of a node's name that an image keeps, for errors and pictures.
const STEP_NAME_BYTES: usize = 40;

/// What an image says of an input or an output.
#[derive(Clone, Debug)]
pub(super) struct Port {
    pub name: String,
    pub ranges: DimRanges,
    pub sized_for: Vec<i64>,
    pub twins: Vec<u8>,
    pub quantization: Option<Quantization>,
}

/// The bytes of an image, and its header, which still lacks the sizes that are found by planning.
pub(super) fn write(
    network: &Network,
    layout: &Layout,
    [inputs, outputs]: [&[Port]; 2],
) -> (Header, Vec<u8>) {
    let stacking = placement::stack(&layout.lives);
    let mut places = vec![0; layout.lives.len()];
    (0..).zip(&stacking.order).for_each(|(place, &buffer)| places[buffer] = place);
    let mut writer = Writer {
        network,
        layout,
        places,
        bytes: vec![0; size_of::<Header>()],
        stored: Map::default(),
        values: Vec::new(),
        numbers: vec![None; network.values.len()],
        cells: 0,
    };
    network.inputs.iter().for_each(|&value| writer.add_planned(value));
    let steps: Vec<_> = (0..network.steps.len()).map(|index| writer.step(index)).collect();
    let ranges = inputs.iter().flat_map(|port| port.ranges.iter());
    let header = Header {
        magic: format::MAGIC,
        version: format::VERSION,
        plan_cells: 1 + layout.lives.len() as u32 + writer.cells,
        changing_axes: ranges.filter(|range| !range.is_fixed()).count() as u32,
        inputs: writer.ports(&network.inputs, inputs),
        outputs: writer.ports(&network.outputs, outputs),
        states: writer.states(),
        state_bytes: layout.state_bytes.min(u32::MAX.into()) as u32,
        steps: writer.append(&steps),
        buffers: layout.lives.len() as u32,
        stacking: writer.stacking(&stacking),
        values: writer.append(&writer.values.clone()),
        ..Header::zeroed()
    };
    writer.bytes.resize(writer.bytes.len().next_multiple_of(ALIGN), 0);
    (Header { bytes: writer.bytes.len() as u32, ..header }, writer.bytes)
}

/// An aligned copy of an image, with this header and the right checksum.
pub(super) fn seal(header: Header, image: &[u8]) -> Vec<u64> {
    let mut cells: Vec<u64> =
        image.as_chunks().0.iter().map(|&cell| u64::from_ne_bytes(cell)).collect();
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut cells);
    bytes[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
    let checksum = format::checksum(bytemuck::cast_slice(&bytes[Header::CHECKED_FROM..]));
    bytes[..size_of::<Header>()]
        .copy_from_slice(bytemuck::bytes_of(&Header { checksum, ..header }));
    cells
}

type Map<K, V> = hashbrown::HashMap<K, V, crate::array::hashing::RandomState>;

struct Writer<'a> {
    network: &'a Network,
    layout: &'a Layout,
    /// The number that each buffer has in the image.
    places: Vec<u32>,
    bytes: Vec<u8>,
    /// Where each run of bytes is, by its alignment too, so that equal ones are stored once.
    stored: Map<(&'a [u8], usize), u32>,
    values: Vec<format::Value>,
    /// The place in `values` of each of the network's values that has been written.
    numbers: Vec<Option<u32>>,
    /// The cells of a plan that dims and elements have taken so far.
    cells: u32,
}

impl<'a> Writer<'a> {
    fn append_bytes(&mut self, bytes: &[u8], align: usize) -> u32 {
        let start = self.bytes.len().next_multiple_of(align);
        self.bytes.resize(start, 0);
        self.bytes.extend_from_slice(bytes);
        start as u32
    }

    fn append<T: Pod>(&mut self, items: &[T]) -> Span {
        let start = self.append_bytes(bytemuck::cast_slice(items), align_of::<T>());
        Span { start, len: items.len() as u32 }
    }

    /// As `append_bytes`, unless the same bytes are there already.
    fn share(&mut self, bytes: &'a [u8], align: usize) -> Span {
        let known = self.stored.get(&(bytes, align)).copied();
        let start = known.unwrap_or_else(|| self.append_bytes(bytes, align));
        self.stored.insert((bytes, align), start);
        Span { start, len: bytes.len() as u32 }
    }

    /// The record of a value, with its dims at the next cell of the plan.
    fn record(&mut self, id: ValueId) -> format::Value {
        let value = &self.network.values[id];
        let (home, start, bytes) = match self.layout.homes[id] {
            Home::Image(constant) => {
                let elements = self.network.values[constant].bytes().unwrap_or_default();
                // Kernels may read narrow elements a word at a time.
                let span = self.share(elements, value.dtype.size().max(4));
                (format::Value::IN_IMAGE, span.start, span.len)
            }
            Home::Plan(own) if own == id => {
                let start = (self.cells + value.rank() as u32).wrapping_mul(ALIGN as u32);
                (format::Value::IN_PLAN, start, value.byte_len() as u32)
            }
            Home::Plan(other) => {
                let other = self.number(other);
                let format::Value { home, start, bytes, .. } = self.values[other as usize];
                (home, start, bytes)
            }
            Home::State(start) => (format::Value::IN_STATE, start as u32, value.byte_len() as u32),
            Home::Workspace(buffer) => (format::Value::IN_WORKSPACE, self.places[buffer], 0),
            Home::Unused => unreachable!("a value is read that nothing makes"),
        };
        let (dtype, rank) = (value.dtype.code() as u8, value.rank() as u8);
        format::Value { dtype, rank, home, has_planned_dims: 1, dims: self.cells, start, bytes }
    }

    fn push(&mut self, id: ValueId, record: format::Value) -> u32 {
        self.values.push(record);
        *self.numbers[id].insert(self.values.len() as u32 - 1)
    }

    /// Writes an input, or an output of a step.
    fn add_planned(&mut self, id: ValueId) {
        let record = self.record(id);
        self.push(id, record);
        self.cells += u32::from(record.rank);
        if self.layout.homes[id] == Home::Plan(id) {
            self.cells += record.bytes.div_ceil(ALIGN as u32);
        }
    }

    /// The place of a value. One that has none yet has fixed dims, and is written now.
    fn number(&mut self, id: ValueId) -> u32 {
        self.numbers[id].unwrap_or_else(|| {
            let dims = bytemuck::cast_slice(self.network.values[id].greatest_dims());
            let dims = self.share(dims, ALIGN).start;
            let record = format::Value { has_planned_dims: 0, dims, ..self.record(id) };
            self.push(id, record)
        })
    }

    fn step(&mut self, index: usize) -> format::Step {
        let (step, manner) = (&self.network.steps[index], self.layout.manners[index]);
        let inputs: Vec<u32> = step.inputs.iter().map(|&value| self.number(value)).collect();
        let first_output = self.values.len() as u32;
        step.outputs.iter().for_each(|&value| self.add_planned(value));
        // The end of a name says most, where a model has nested scopes.
        let name_start =
            step.node.ceil_char_boundary(step.node.len().saturating_sub(STEP_NAME_BYTES));
        format::Step {
            kernel: manner.kernel.id(),
            mode: manner.mode,
            replaced: manner.replaced as u8,
            output_count: step.outputs.len() as u16,
            first_output,
            scratch: manner.scratch.map_or(format::Step::NO_SCRATCH, |buffer| self.places[buffer]),
            inputs: self.append(&inputs),
            parameters: self.share(step.operator.parameters(), 4),
            name: self.share(&step.node.as_bytes()[name_start..], 1),
        }
    }

    fn ports(&mut self, values: &[ValueId], ports: &[Port]) -> Span {
        let records = values.iter().zip(ports).map(|(&value, port)| {
            let quantization = port.quantization.unwrap_or_else(Quantization::zeroed);
            let (name, ranges) =
                (self.append(port.name.as_bytes()), self.append::<DimRange>(&port.ranges));
            let (sized_for, twins) = (self.append(&port.sized_for), self.append(&port.twins));
            format::Port { value: self.number(value), quantization, name, ranges, sized_for, twins }
        });
        let records: Vec<_> = records.collect();
        self.append(&records)
    }

    fn states(&mut self) -> Span {
        let records = self.network.states.iter().map(|state| format::State {
            value: self.number(state.value),
            initial: self.number(state.initial),
            next: self.number(state.next),
        });
        let records: Vec<_> = records.collect();
        self.append(&records)
    }

    fn stacking(&mut self, stacking: &Stacking) -> Span {
        let lists = stacking.below.iter().flat_map(|below| below.iter().copied().chain([u32::MAX]));
        self.append(&Vec::from_iter(lists))
    }
}
