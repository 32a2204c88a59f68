<%def name="in_turn(bodies)">\
% for tiles, text, waits in bodies:
KEEP_ROLLED for (index_t tile = 0; tile < ${tiles}; tile++) {
${text}\
% if waits and not kernel.hardware.cpu:
barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
% endif
}
% endfor
</%def>\
<% before, step, after = stages; reverse = kernel.anchor.params["reverse"] %>\
const index_t ${share} = tile;
local float4 *const ${nearby} = scratch + ${kernel.local_bytes // 16};
${in_turn(before)}\
for (index_t done = 0; done < ${length}; done++) {
if (done + 1 < ${length}) {
## The next step's slices are on their way while this one runs.
const index_t ${moment} = ${f"{length} - 2 - done" if reverse else "done + 1"};
% for pointer, start, size in streams:
for (index_t i = thread * 16; i < ${min(size, 4096)}; i += ${16 * kernel.hardware.threads}) PREFETCH(${pointer} + ${start} + i);
% endfor
}
const index_t ${moment} = ${f"{length} - 1 - done" if reverse else "done"};
${in_turn(step)}\
}
${in_turn(after)}\
