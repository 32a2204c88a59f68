<%namespace name="common" file="/common.cl"/>\
<%namespace name="portable" file="/gpu/portable.cl"/>\
<%namespace name="tensor" file="/gpu/tensor_cores.cl"/>\
<%
    shape, threads, width = kernel.tile, kernel.hardware.threads, kernel.width
    inner = tensor if shape.tensor_cores else portable
    scalar = scalars.held(kernel.dtype)
    for name, value in kernel.counts.items():
        emit.count(name, value)
    across = shape.n // width
    turns = threads // across
    lead, copies = max(kernel.stages - 1, 1), any(operand.copied for operand in kernel.operands)
%>\
<%def name="stage(number)">\
<% kind = scalars.STORED[kernel.staged] %>\
local ${kind} *const a = (local ${kind} *)scratch + ${number} * ${kernel.stage_size}, *const b = a + ${kernel.operands[0].size};
</%def>\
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
% for operand in kernel.operands:
% if not operand.copied:
${scalars.held(kernel.dtype, operand.width)} next_${operand.name}[${-(-operand.extent * operand.depth // (operand.width * threads))}];
% endif
% endfor
${inner.begin()}\

## Loads run `lead` steps ahead of the products, into a ring of stages.
int filling = 0;
KEEP_ROLLED for (index_t k0 = first_k; k0 < end_k + ${lead * shape.k}; k0 += ${shape.k}) {
const index_t ready_k = k0 - ${lead * shape.k};
const int ready = filling == ${kernel.stages - 1} ? 0 : filling + 1;
% if copies:
${tensor.wait(lead - 1)}\
% endif
BARRIER;
if (k0 < end_k) {
${stage("filling")}\
% for operand in kernel.operands:
<%call expr="each_vector(operand)">\
${operand.locating}
% if operand.copied:
<% target = f"{operand.name} + {operand.at('i', 'j')}" %>\
${emit.address(operand.node, operand.index, lambda source, tests: capture(tensor.copy, target, source, " && ".join(["inside", *tests]), bool(tests)))}
% else:
next_${operand.name}[turn] = 0;
if (inside) ${emit.read(operand.node, operand.index, f"next_{operand.name}[turn] = {{}};", operand.width)}
% endif
</%call>\
% endfor
}
% if copies:
${tensor.commit()}\
% endif
if (ready_k >= first_k) {
${stage("ready")}\
${inner.multiply()}\
}
% if kernel.stages == 1:
BARRIER;
% endif
if (k0 < end_k) {
${stage("filling")}\
% for operand in kernel.operands:
% if not operand.copied:
<%call expr="each_vector(operand)">\
const ${scalars.held(kernel.dtype, operand.width)} value = next_${operand.name}[turn];
% if operand.width == 1 or operand.along_k == operand.k_major:
${scalars.store(f"{operand.name} + {operand.at('i', 'j')}", "value", kernel.staged, operand.width, operand.width, True, "local")}
% else:
% for lane in range(operand.width):
${operand.name}[${operand.at("i", f"j + {lane}")}] = value.s${lane};
% endfor
% endif
</%call>\
% endif
% endfor
}
filling = ready;
}

local ${scalar} *const results = (local ${scalar} *)scratch;
${common.start_sums(1, width)}\
KEEP_ROLLED for (int top = 0; top < ${shape.m}; top += ${kernel.rows_per_pass}) {
BARRIER;
${inner.spill()}\
BARRIER;
const index_t vector = panel * ${across} + thread % ${across};
const index_t first_m = first_a + top, end_m = min(rows, first_m + ${kernel.rows_per_pass});
<%
    cells = f"((local {scalars.held(kernel.dtype, width)} *)(results + (m - first_m) * {kernel.result_pitch}) + thread % {across})"
    result = " + ".join(f"{cells}[{s * kernel.rows_per_pass * kernel.result_pitch // width}]" for s in range(shape.slices))
%>\
<%call expr="common.column('vector', kernel.n, width)" args="column">\
${common.each_row("m", f"first_m + thread / {across}", "end_m", turns, min(-(-kernel.rows_per_pass // turns), 4), kernel.result_index(column), result)}\
</%call>\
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
