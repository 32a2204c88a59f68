<%namespace name="common" file="/common.cl"/>\
<%
    outer, rows, columns = kernel.table
    width, across, slots = kernel.width, kernel.across, kernel.slots
    turns = kernel.hardware.threads // across
    emit.count("rows", rows)
    emit.count("rows_per_tile", kernel.rows_per_tile)
    table = variable("table", outer)
%>\
% if kernel.commits:
if (*fault) return;
% endif
const index_t first_vector = (count_t)tile % ${kernel.blocks} * ${across * slots} + thread % ${across};
% if outer > 1:
const index_t table = (count_t)tile / ${kernel.blocks * kernel.parts};
const index_t part = (count_t)tile / ${kernel.blocks} % ${kernel.parts};
% else:
const index_t part = (count_t)tile / ${kernel.blocks};
% endif
const index_t first = part * rows_per_tile, end = min(rows, first + rows_per_tile);
${common.start_sums(slots, width)}\
<% index = (table * rows + kernel.row(kernel.span)) * columns %>\
% if slots == kernel.span == 1:
<%call expr="common.column('first_vector', columns, width)" args="column">\
${common.each_row("line", f"first + thread / {across}", "end", turns, kernel.rows_at_once, index + column)}\
</%call>\
% else:
for (index_t line = first / ${kernel.span}; line * ${kernel.span} < end; line++)
for (index_t row = max(first - line * ${kernel.span}, 0L); row < min(end - line * ${kernel.span}, ${kernel.span}L); row++)
${"UNROLL " if kernel.unrolled else ""}for (int slot = 0; slot < ${slots}; slot++) {
const index_t vector = first_vector + slot;
<%call expr="common.column('vector', columns, width)" args="column">\
${kernel.epilogue(emit, index + column, slot="slot")}\
</%call>\
}
% endif
% if kernel.flat:
<% emit.count("size", kernel.size) %>\
if (first + rows_per_tile > rows)
for (index_t last = rows * ${columns} + thread; last < size; last += ${kernel.hardware.threads})
${kernel.epilogue(emit, variable("last", kernel.size))}
% endif
% if kernel.sums:
${common.merge_threads(kernel.sums, f"thread / {across}", turns, across, width)}\
if (thread < ${across})
for (int slot = 0; slot < ${slots}; slot++) {
const index_t vector = first_vector + slot;
<%call expr="common.column('vector', columns, width)" args="column">\
${kernel.conclusion(emit, (table * kernel.parts + variable("part", kernel.parts)) * columns + column, "slot")}\
</%call>\
}
% endif
