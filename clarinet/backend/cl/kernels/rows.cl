<%namespace name="common" file="/common.cl"/>\
<%
    width, across = kernel.width, kernel.across
    vectors = -(-kernel.columns // width)
    emit.count("rows", kernel.rows)
%>\
const int position = thread % ${across};
% if kernel.hardware.cpu:
for (index_t row = tile * ${kernel.rows_per_tile}; row < min(rows, (tile + 1) * ${kernel.rows_per_tile}); row++) {
% else:
{
const index_t row = tile * ${kernel.rows_per_tile} + thread / ${across};
% endif
% for number, step in enumerate(kernel.passes):
% for total in step.sums:
${scalars.held(total.node.dtype, width)} ${total.name}_lanes = ${scalars.splat(total.reducer.start[0], total.node.dtype, width)};
% endfor
% if step.members or step.sums:
if (row < rows)
for (index_t vector = position; vector < ${vectors}; vector += ${across}) {
<%call expr="common.column('vector', kernel.columns, width)" args="column">\
${kernel.loop_body(emit, number, kernel.row * kernel.columns + column)}\
</%call>\
}
% endif
% for total in step.sums:
<% kind, name = scalars.held(total.node.dtype), kernel.row_name(total.node) %>\
${kind} ${total.state(1)[0]};
${kernel.across_lanes(emit, total)}
${common.merge_threads([total], "position", across, 1, 1)}\
% if across > 1:
BARRIER;
const ${kind} ${name} = ((local ${kind} *)scratch)[thread - position];
% else:
const ${kind} ${name} = ${total.state(0)[0]};
% endif
% endfor
% for node in step.results:
${scalars.held(node.dtype)} ${kernel.row_name(node)} = 0;
% endfor
if (row < rows) ${kernel.row_body(emit, number)}
% endfor
}
