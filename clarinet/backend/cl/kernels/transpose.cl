<%namespace name="common" file="/common.cl"/>\
<% width, side, kind = kernel.width, kernel.side, scalars.held(kernel.anchor.dtype, kernel.width) %>\
const count_t plane = (count_t)tile / ${kernel.down * kernel.across};
const index_t outer = plane / ${kernel.middle}, middle = plane % ${kernel.middle};
for (count_t job = thread; job < ${side * side}; job += ${kernel.hardware.threads}) {
const index_t down = (count_t)tile / ${kernel.across} % ${kernel.down} * ${side} + job / 8 % ${side};
const index_t across = (count_t)tile % ${kernel.across} * ${side} + job / ${8 * side} * 8 + job % 8;
if (down * ${width} < ${kernel.rows} && across * ${width} < ${kernel.columns}) {
${kind} square[${width}];
UNROLL for (int i = 0; i < ${width}; i++) {
const index_t column = min(across * ${width} + i, (index_t)${kernel.columns - 1});
square[i] = 0;
<%call expr="common.column('down', kernel.rows, width)" args="row">\
${emit.read(kernel.anchor.inputs[0], kernel.source_index(row), "square[i] = {};", width)}\
</%call>\
}
${common.transpose("square", kind, width)}\
<%call expr="common.column('across', kernel.columns, width)" args="column">\
${"" if kernel.hardware.cpu and kernel.members else "UNROLL "}for (int i = 0; i < ${width}; i++) {
const index_t row = down * ${width} + i;
if (row < ${kernel.rows}) ${kernel.epilogue(emit, kernel.index(variable("row", kernel.rows), column), "square[i]")}
}
</%call>\
}
}
