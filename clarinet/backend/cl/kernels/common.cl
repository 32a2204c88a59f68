## Loop pieces that every family shares.

## Runs the caller on vector number `vector` of a row of `total` elements, with its column as an Index.
## The last vector of a row that does not divide gets its own copy of the code, with fewer lanes.
<%def name="column(vector, total, width)">\
% if total >= width:
if (${vector} < ${total // width}) ${caller.body(variable(vector, total // width) * width + lanes(width, width))}
% endif
% if total % width:
if (${vector} == ${total // width}) ${caller.body(lanes(total % width, width) + total // width * width)}
% endif
</%def>

## Transposes a square of vectors, by repeatedly dealing out even and odd lanes.
<%def name="transpose(square, kind, width)">\
UNROLL for (int round = 1; round < ${width}; round *= 2) {
${kind} dealt[${width}];
UNROLL for (int i = 0; i < ${width // 2}; i++) {
dealt[i] = (${kind})(${square}[2 * i].even, ${square}[2 * i + 1].even);
dealt[i + ${width // 2}] = (${kind})(${square}[2 * i].odd, ${square}[2 * i + 1].odd);
}
UNROLL for (int i = 0; i < ${width}; i++) ${square}[i] = dealt[i];
}
</%def>

<%def name="start_sums(slots, width)">\
% for total in kernel.sums:
% for state, start in zip(total.state(slots), total.reducer.start):
${scalars.held(total.node.dtype, width)} ${state};
% endfor
for (int slot = 0; slot < ${slots}; slot++) {
% for state, start in zip(total.state("slot"), total.reducer.start):
${state} = ${scalars.splat(start, total.node.dtype, width)};
% endfor
}
% endfor
</%def>

## Runs the epilogue on the rows from `first` to `end` that lie `step` apart. It loads `count` of them before it stores
## any, since a GPU's compiler moves no load past a store.
<%def name="each_row(row, first, end, step, count, index, result=None)">\
% if count == 1:
for (index_t ${row} = ${first}; ${row} < ${end}; ${row} += ${step}) ${kernel.epilogue(emit, index, result)}
% else:
<% declarations, loads, stores = kernel.split_epilogue(emit, index, result, count) %>\
KEEP_ROLLED for (index_t base = ${first}; base < ${end}; base += ${count * step}) {
${declarations}
UNROLL for (int turn = 0; turn < ${count}; turn++) {
const index_t ${row} = min(base + turn * ${step}, ${end} - 1);
${loads}
}
UNROLL for (int turn = 0; turn < ${count}; turn++) {
const index_t ${row} = base + turn * ${step};
if (${row} < ${end}) ${stores}
}
}
% endif
</%def>

## Merges the states of `count` threads that lie `stride` apart into the first of them, which also leaves them in
## `scratch`. `position` is a thread's place among those. The tree is fixed, so the rounding is too.
<%def name="merge_threads(sums, position, count, stride, width)">\
% for batch in kernel.merged_together(sums, width) if count > 1 else ():
<%
    threads = kernel.hardware.threads
    def cells(offset, total, shift="0"):
        start = f"((local {scalars.held(total.node.dtype, width)} *)(scratch + {offset * threads // 16}))"
        return [f"{start}[{number * threads} + thread + {shift}]" for number in range(len(total.reducer.start))]
    publish = " ".join(f"{cell} = {field};" for each in batch.items() for cell, field in zip(cells(*each), each[1].state(0)))
%>\
BARRIER;
${publish}
% for span, ways in kernel.merge_steps(count):
BARRIER;
if (${position} < ${span}) {
for (int way = 1; way < ${ways}; way++) {
% for offset, total in batch.items():
<% others = cells(offset, total, f"way * {span * stride}") %>\
{
const ${scalars.held(total.node.dtype, width)} ${", ".join(f"other{number} = {cell}" for number, cell in enumerate(others))};
${total.reducer.merge(total.state(0), [f"other{number}" for number in range(len(others))], width)}
}
% endfor
}
${publish}
}
% endfor
% endfor
</%def>
