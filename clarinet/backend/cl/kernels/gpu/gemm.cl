<%namespace name="common" file="/common.cl"/>\
<%namespace name="portable" file="/gpu/portable.cl"/>\
<%namespace name="tensor" file="/gpu/tensor_cores.cl"/>\
<%
    shape, threads, width = kernel.tile, kernel.hardware.threads, kernel.width
    inner = tensor if shape.tensor_cores else portable
    scalar = scalars.held(kernel.dtype)
    for name, value in dict(rows=kernel.m, depth=kernel.k, run=kernel.run, parts=kernel.parts, matrices=kernel.batch).items():
        emit.count(name, value)
    across = shape.n // width
    turns = threads // across
%>\
## Calls the caller for each vector of an operand that this thread moves, with its place (`i`, `j`) in the tile.
<%def name="each_vector(operand)">\
<%
    count = operand.extent * operand.depth // operand.width
    run = (operand.depth if operand.along_k else operand.extent) // operand.width
    minor, major = f"slot % {run} * {operand.width}", f"slot / {run}"
%>\
UNROLL for (int turn = 0; turn < ${-(-count // kernel.hardware.threads)}; turn++) {
const count_t slot = thread + turn * ${kernel.hardware.threads};
const int i = ${major if operand.along_k else minor}, j = ${minor if operand.along_k else major};
% if count % kernel.hardware.threads:
if (slot < ${count})
% endif
{
${caller.body()}\
}
}
</%def>\
const index_t panel = (count_t)tile % ${kernel.panels};
% if kernel.splits == kernel.batch == 1:
const index_t part = (count_t)tile / ${kernel.panels}, split = 0;
% else:
const index_t part = (count_t)tile / ${kernel.panels} % (count_t)parts, layer = (count_t)tile / ${kernel.panels} / (count_t)parts;
const index_t matrix = ${"(count_t)layer % (count_t)matrices" if kernel.batch > 1 else 0}, split = ${"(count_t)layer / (count_t)matrices" if kernel.batch > 1 else "layer"};
% endif
const index_t first_a = part * ${shape.m}, first_b = panel * ${shape.n}, end_a = rows, end_b = ${kernel.n};
const index_t first_k = split * run, end_k = min(depth, first_k + run);
local ${scalar} *const shared = (local ${scalar} *)scratch;
% for operand in kernel.operands:
${scalars.held(kernel.dtype, operand.width)} next_${operand.name}[${-(-operand.extent * operand.depth // (operand.width * threads))}];
% endfor
${inner.begin()}\

int stage = 0;
for (index_t k0 = first_k; k0 < end_k + ${shape.k}; k0 += ${shape.k}) {
## Loads for this step are in flight while the step before it is multiplied.
% for operand in kernel.operands:
<%call expr="each_vector(operand)">\
next_${operand.name}[turn] = 0;
if (first_${operand.name} + i < end_${operand.name} && k0 + j < end_k) {
const index_t x = (count_t)(first_${operand.name} + i) / ${1 if operand.along_k else operand.width};
const index_t k = (count_t)(k0 + j) / ${operand.width if operand.along_k else 1};
${emit.read(operand.node, operand.index, f"next_{operand.name}[turn] = {{}};", operand.width)}
}
</%call>\
% endfor
if (k0 > first_k) {
local const ${scalar} *a = shared + stage * ${kernel.stage_size}, *b = a + ${kernel.operands[0].size};
${inner.multiply()}\
}
% if kernel.stages == 1:
BARRIER;
% else:
stage ^= 1;
% endif
if (k0 < end_k) {
local ${scalar} *a = shared + stage * ${kernel.stage_size}, *b = a + ${kernel.operands[0].size};
% for operand in kernel.operands:
<%call expr="each_vector(operand)">\
<% kind = scalars.held(kernel.dtype, operand.width) %>\
${kind} value = next_${operand.name}[turn];
${inner.round("value", operand.width)}\
% if operand.width == 1 or operand.along_k == operand.k_major:
*(local ${kind} *)(${operand.name} + ${operand.at("i", "j")}) = value;
% else:
% for lane in range(operand.width):
${operand.name}[${operand.at("i", f"j + {lane}")}] = value.s${lane};
% endfor
% endif
</%call>\
% endfor
}
BARRIER;
}

${common.start_sums(1, width)}\
KEEP_ROLLED for (int top = 0; top < ${shape.m}; top += ${kernel.rows_per_pass}) {
% if kernel.rows_per_pass < shape.m:
BARRIER;
% endif
${inner.spill()}\
BARRIER;
const index_t vector = panel * ${across} + thread % ${across};
UNROLL for (int turn = 0; turn < ${-(-kernel.rows_per_pass // turns)}; turn++) {
const int line = turn * ${turns} + thread / ${across};
const index_t m = first_a + top + line;
if (line < ${kernel.rows_per_pass} && m < rows) {
${scalars.held(kernel.dtype, width)} result = 0;
UNROLL for (int slice = 0; slice < ${shape.slices}; slice++)
result += ((local ${scalars.held(kernel.dtype, width)} *)(shared + (slice * ${kernel.rows_per_pass} + line) * ${kernel.result_pitch}))[thread % ${across}];
<%call expr="common.column('vector', kernel.n, width)" args="column">\
${kernel.epilogue(emit, kernel.result_index(column), "result")}\
</%call>\
}
}
}
% if kernel.sums:
${common.merge_threads(kernel.sums, f"thread / {across}", turns, across, width)}\
if (thread < ${across}) {
const index_t vector = panel * ${across} + thread;
<%call expr="common.column('vector', kernel.n, width)" args="column">\
${kernel.conclusion(emit, variable("part", max(kernel.parts, 2)) * kernel.n + column)}\
</%call>\
}
% endif
