<%namespace name="common" file="/common.cl"/>\
<%namespace name="tile" file="/cpu/registers.cl"/>\
<%namespace name="winograd" file="/cpu/winograd.cl"/>\
<%
    width, block, vectors, channels = kernel.width, kernel.block, kernel.vectors, kernel.channels
    emit.count("squares", kernel.squares)
    emit.count("squares_per_tile", kernel.squares_per_tile)
    depth = -(-channels // width)
    # Odd strides spread the 36 matrices over the cache's sets.
    in_stride, out_stride = block * depth | 1, block * vectors | 1
    weight = (variable("point", 36) * kernel.panels + variable("panel", kernel.panels)) * channels + variable("channel", channels)
    inputs, outputs = emit.own_streams(kernel.image), kernel.epilogue_streams(emit)
%>\
${kernel.vector_type} inputs[${36 * in_stride}], products[${36 * out_stride}];
${common.start_sums(kernel.panels * vectors, width)}\
const index_t end = min(squares, (tile + 1) * squares_per_tile);
for (index_t first = tile * squares_per_tile; first < end; first += ${block}) {
const index_t count = min(end - first, ${block}L);
for (index_t n = 0; n < count; n++) {
const index_t square = first + n;
${winograd.locate()}\
for (index_t vector = 0; vector < ${depth}; vector++) {
<%call expr="common.column('vector', channels, width)" args="column">\
${winograd.gather_image(column, f"inputs + n * {depth} + vector", in_stride)}\
</%call>\
}
}
index_t ahead = ${winograd.upcoming(kernel.image.shape[1:], 2)};
index_t output_ahead = ${winograd.upcoming((kernel.out_height, kernel.out_breadth, kernel.columns), 0)};
for (index_t panel = 0; panel < ${kernel.panels}; panel++) {
KEEP_ROLLED for (index_t point = 0; point < 36; point++) {
${tile.fetch_ahead(inputs, "ahead", -(-block * channels // (36 * kernel.panels)))}\
${tile.fetch_ahead(outputs, "output_ahead", -(-block * vectors * width // 36))}\
const float *matrix = (const float *)(inputs + point * ${in_stride});
${tile.begin(block)}\
KEEP_ROLLED for (index_t channel = 0; channel < ${channels}; channel++) {
% for v in range(vectors):
${kernel.vector_type} b0_${v}; ${emit.read(kernel.anchor.inputs[1], (weight * vectors + v) * width + lanes(width, width), f"b0_{v} = {{}};")}
% endfor
% for r in range(block):
${tile.multiply(f"matrix[{r * depth * width} + channel]", [(r, 0)])}\
% endfor
}
${tile.save(block, f"(products + point * {out_stride})")}\
}
for (int v = 0; v < ${vectors}; v++) {
const index_t vector = panel * ${vectors} + v;
<%call expr="common.column('vector', kernel.columns, width)" args="column">\
for (index_t n = 0; n < count; n++) {
const index_t square = first + n;
${winograd.locate()}\
${winograd.scatter(f"products + n * {vectors} + v", out_stride, column, "vector")}\
}
</%call>\
}
}
}
${tile.conclude("tile", 0, kernel.panels * vectors)}\
