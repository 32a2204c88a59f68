<%namespace name="common" file="/common.cl"/>\
<%namespace name="tile" file="/cpu/registers.cl"/>\
<%namespace name="band" file="/cpu/band.cl"/>\
<%
    width, rows, vectors, channels = kernel.width, kernel.rows, kernel.vectors, kernel.channels
    (tall, wide), strides, dilation = kernel.sliding.size, kernel.sliding.strides, kernel.sliding.dilation
    pitch = kernel.patch_breadth * channels
    tap = (variable("panel", kernel.panels) * tall + variable("dy", tall)) * wide
    inputs, outputs = emit.own_streams(kernel.image), kernel.epilogue_streams(emit)
    lines = -(-strides[0] * kernel.breadth * channels // (16 * kernel.panels * tall * -(-kernel.out_breadth // rows)))
%>\
const index_t run = tile;
${common.start_sums(kernel.panels * vectors, width)}\
<%call expr="band.each(0)">\
for (index_t panel = 0; panel < ${kernel.panels}; panel++)
for (index_t y = top; y < top + count; y++)
for (index_t first = 0; first < ${kernel.out_breadth}; first += ${rows}) {
## The last pixels of a row are computed in a full tile that starts early.
const index_t left = min(first, (index_t)${kernel.out_breadth - rows});
${tile.begin(rows)}\
% if outputs:
UNROLL for (int x = 0; x < ${rows}; x++) UNROLL for (int v = 0; v < ${vectors * width}; v += 16) {
${emit.prefetch(outputs, f"((image * {kernel.out_height} + y) * {kernel.out_breadth} + left + x) * {kernel.columns} + panel * {vectors * width} + v")}
}
% endif
KEEP_ROLLED for (index_t dy = 0; dy < ${tall}; dy++) {
${tile.fetch_ahead(inputs, "ahead", lines)}\
if ((count_t)(y * ${strides[0]} + dy * ${dilation[0]} - (${kernel.sliding.padding[0][0]})) >= ${kernel.height}) continue;
const ${scalars.held(kernel.dtype)} *line = patch + ((y - top) * ${strides[0]} + dy * ${dilation[0]}) * ${pitch} + left * ${strides[1] * channels};
% for start in range(0, wide, kernel.taps_at_once):
<% taps = range(start, min(start + kernel.taps_at_once, wide)) %>\
KEEP_ROLLED for (index_t channel = 0; channel < ${channels}; channel++) {
% for dx in taps:
% for v in range(vectors):
<% index = (((tap + dx) * channels + variable("channel", channels)) * vectors + v) * width + lanes(width, width) %>\
${kernel.vector_type} b${dx}_${v}; ${emit.read(kernel.anchor.inputs[1], index, f"b{dx}_{v} = {{}};")}
% endfor
% endfor
% for offset, uses in kernel.inputs_used(taps).items():
${tile.multiply(f"line[{offset * channels} + channel]", uses)}\
% endfor
}
% endfor
}
${kernel.vector_type} results[${rows * vectors}];
${tile.save(rows, "results")}\
for (int v = 0; v < ${vectors}; v++) {
const index_t vector = panel * ${vectors} + v;
<%call expr="common.column('vector', kernel.columns, width)" args="column">\
for (index_t x = first; x < left + ${rows}; x++)
${kernel.epilogue(emit, kernel.output_index(column), f"results[(x - left) * {vectors} + v]", "vector")}\
</%call>\
}
}
</%call>\
${tile.conclude("run", 0, kernel.panels * vectors)}\
