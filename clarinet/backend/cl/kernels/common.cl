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

## Merges the states of `count` threads that lie `stride` apart into the first of them. `position` is a thread's place
## among those. The tree is fixed, so the rounding is too.
<%def name="merge_threads(sums, position, count, stride, width)">\
% for total in sums if count > 1 else ():
<%
    kind = scalars.held(total.node.dtype, width)
    state = total.state(0)
    cells = [f"cells[{number * kernel.hardware.threads} + thread" for number in range(len(state))]
%>\
{
local ${kind} *cells = (local ${kind} *)scratch;
BARRIER;
% for cell, field in zip(cells, state):
${cell}] = ${field};
% endfor
% for span, ways in kernel.merge_steps(count):
BARRIER;
if (${position} < ${span}) {
for (int way = 1; way < ${ways}; way++) {
% for number, cell in enumerate(cells):
const ${kind} other${number} = ${cell} + way * ${span * stride}];
% endfor
${total.reducer.merge(state, [f"other{number}" for number in range(len(state))], width)}
}
% for cell, field in zip(cells, state):
${cell}] = ${field};
% endfor
}
% endfor
}
% endfor
</%def>
