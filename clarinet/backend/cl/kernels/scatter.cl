<%namespace name="common" file="/common.cl"/>\
<%
    result, (updates, indices) = kernel.anchor, kernel.anchor.inputs
    width, across, threads, dtype = kernel.width, kernel.across, kernel.hardware.threads, kernel.anchor.dtype
    turns, reducer = threads // across, kernel.reducer
    for name, value in dict(rows=result.shape[0], count=indices.size, rows_per_tile=kernel.rows_per_tile).items():
        emit.count(name, value)
    row, update = variable("row", max(result.shape[0], 2)), variable("update", max(indices.size, 2))
%>\
<%def name="apply()">\
for (index_t vector = thread % ${across}; vector < ${kernel.vectors}; vector += ${across}) {
<%call expr="common.column('vector', kernel.columns, width)" args="column">\
{
${scalars.held(dtype, width)} total;
${emit.read(result, row * kernel.columns + column, "total = {};", width)}
${emit.read(updates, update * kernel.columns + column, lambda x: reducer.add(["total"], x, width), width)}
${emit.write(result, row * kernel.columns + column, "total")}
}
</%call>\
}
</%def>\
const index_t first = tile * rows_per_tile, end = min(rows, first + rows_per_tile);
## A row belongs to the same threads throughout.
for (index_t row = first + thread / ${across}; row < end; row += ${turns})
for (index_t vector = thread % ${across}; vector < ${kernel.vectors}; vector += ${across}) {
<%call expr="common.column('vector', kernel.columns, width)" args="column">\
${emit.write(result, row * kernel.columns + column, scalars.splat(reducer.start[0], dtype, width))}\
</%call>\
}
% if kernel.hardware.cpu:
for (index_t update = 0; update < count; update++) {
long row;
${emit.read(indices, update, "row = {};")}
if (row >= first && row < end) {
${apply()}\
}
}
% else:
## Each thread tests one index, and the hits are gathered in a bit mask.
local uint *hits = (local uint *)scratch;
local int *offsets = (local int *)scratch + ${threads // 32};
for (index_t base = 0; base < count; base += ${threads}) {
long target = -1;
if (base + thread < count) {
const index_t update = base + thread;
${emit.read(indices, update, "target = {};")}
}
BARRIER;
if (thread < ${threads // 32}) hits[thread] = 0;
BARRIER;
if (target >= first && target < end) {
offsets[thread] = target - first;
atomic_or(hits + thread / 32, 0x80000000u >> thread % 32);
}
BARRIER;
for (int word = 0; word < ${threads // 32}; word++)
for (uint bits = hits[word]; bits; bits ^= 0x80000000u >> clz(bits)) {
const int hit = word * 32 + clz(bits);
const index_t update = base + hit, row = first + offsets[hit];
if (offsets[hit] % ${turns} == thread / ${across}) {
${apply()}\
}
}
}
% endif
