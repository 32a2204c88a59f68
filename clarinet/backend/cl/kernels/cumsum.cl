<%namespace name="common" file="/common.cl"/>\
<%
    node, width = kernel.anchor, kernel.width
    outer, rows, columns = node.shape
    emit.count("count", outer * kernel.vectors)
    start = (variable("table", outer) * rows + variable("row", rows)) * columns
%>\
for (index_t job = tile * ${kernel.per_tile} + thread; job < min(count, (tile + 1) * ${kernel.per_tile}); job += ${kernel.hardware.threads}) {
const index_t table = job / ${kernel.vectors}, vector = job % ${kernel.vectors};
${scalars.held(node.dtype, width)} total = 0;
<%call expr="common.column('vector', columns, width)" args="column">\
for (index_t row = 0; row < ${rows}; row++) {
${emit.read(node.inputs[0], start + column, lambda x: kernel.reducer.add(["total"], x, width), width)}
${emit.write(node, start + column, "total")}
}
</%call>\
}
