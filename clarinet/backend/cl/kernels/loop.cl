<%def name="in_turn(bodies)">\
% for tiles, text in bodies:
KEEP_ROLLED for (index_t tile = 0; tile < ${tiles}; tile++) {
${text}\
% if not kernel.hardware.cpu:
barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
% endif
}
% endfor
</%def>\
const index_t ${share} = tile;
${in_turn(setup)}\
% if kernel.anchor.params["reverse"]:
for (index_t ${moment} = ${length} - 1; ${moment} >= 0; ${moment}--) {
% else:
for (index_t ${moment} = 0; ${moment} < ${length}; ${moment}++) {
% endif
${in_turn(step)}\
}
