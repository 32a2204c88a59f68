## One kernel: it finds which body its group belongs to, and calls that with arguments from the table.
##
## The table starts with three numbers for each body: its last tile plus one, its call, and where its arguments are.
## A resident kernel is one group that runs every body in turn, for `times` steps.
__attribute__((reqd_work_group_size(${hardware.threads}, 1, 1)))
% if hardware.cpu:
__attribute__((vec_type_hint(float${hardware.width}))) WIDE_VECTORS
% endif
kernel void ${name}(global const long *restrict table, const int times${"".join(f", global char *memory{slot}" for slot in range(slots))})
{
local float4 scratch[${max(-(-local_bytes // 16), 1)}] ALIGNED;
% if resident:
for (int step = 0; step < times; step++) {
% for body, call in enumerate(order):
for (index_t tile = 0; tile < table[${3 * body}]${f" - table[{3 * body - 3}]" if body else ""}; tile++) {
global const long *arguments = table + table[${3 * body + 2}];
${calls[call]};
% if not hardware.cpu:
barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
% endif
}
% endfor
}
% elif len(order) == 1:
const index_t tile = get_group_id(0);
global const long *arguments = table + 3;
${calls[0]};
% else:
const index_t group = get_group_id(0);
int body = 0;
% if len(order) <= 8:
UNROLL for (int other = 0; other < ${len(order) - 1}; other++) body += table[3 * other] <= group;
% else:
for (int stride = ${1 << (len(order) - 1).bit_length() - 1}; stride; stride /= 2)
if (body + stride < ${len(order)} && table[3 * (body + stride - 1)] <= group) body += stride;
% endif
const index_t tile = group - (body ? table[3 * body - 3] : 0);
global const long *arguments = table + table[3 * body + 2];
switch (table[3 * body + 1]) {
% for number, call in enumerate(calls):
case ${number}: ${call}; break;
% endfor
}
% endif
}
