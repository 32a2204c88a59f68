<%namespace name="common" file="/common.cl"/>\
<%namespace name="tile" file="/cpu/registers.cl"/>\
<%namespace name="winograd" file="/cpu/winograd.cl"/>\
<%
    width, block, vectors, rows, depth = kernel.width, kernel.block, kernel.vectors, kernel.rows, kernel.depth
    emit.count("squares", kernel.squares)
    emit.count("squares_per_tile", kernel.squares_per_tile)
    blocks, out_shape = kernel.channel_blocks * kernel.panels, (kernel.out_height, kernel.out_breadth, kernel.columns)
    in_stride, out_stride = block * depth // width | 1, block * vectors | 1
    row = (variable("run", kernel.runs) * 36 + variable("point", 36)) * kernel.channels + variable("channel", kernel.channels)
    images, upstreams = (emit.own_streams(x) if blocks == 1 else [] for x in kernel.anchor.inputs)
    passes = 36 * depth // rows
%>\
const index_t run = tile / ${blocks}, first_channel = tile % ${kernel.channel_blocks} * ${depth};
const index_t first_vector = tile % ${blocks} / ${kernel.channel_blocks} * ${vectors};
${kernel.vector_type} inputs[${36 * in_stride}], upstreams[${36 * out_stride}], results[${36 * depth * vectors}];
const index_t start = run * squares_per_tile, end = min(squares, start + squares_per_tile);
for (index_t first = start; first < end; first += ${block}) {
const index_t count = min(end - first, ${block}L);
for (index_t n = 0; n < count; n++) {
const index_t square = first + n;
${winograd.locate()}\
for (int v = 0; v < ${depth // width}; v++) {
const index_t vector = first_channel / ${width} + v;
<%call expr="common.column('vector', kernel.channels, width)" args="column">\
${winograd.gather_image(column, f"inputs + n * {depth // width} + v", in_stride)}\
</%call>\
}
for (int v = 0; v < ${vectors}; v++) {
const index_t vector = first_vector + v;
<%call expr="common.column('vector', kernel.columns, width)" args="column">\
${winograd.gather(kernel.anchor.inputs[1], kernel.output_index(column), 4, out_shape, (0, 0), f"upstreams + n * {vectors} + v", out_stride)}\
</%call>\
}
}
index_t ahead = ${winograd.upcoming(kernel.image.shape[1:], 2)}, upstream_ahead = ${winograd.upcoming(out_shape, 0)};
KEEP_ROLLED for (int point = 0; point < 36; point++)
KEEP_ROLLED for (int channel = 0; channel < ${depth}; channel += ${rows}) {
${tile.fetch_ahead(images, "ahead", -(-block * kernel.channels // passes))}\
${tile.fetch_ahead(upstreams, "upstream_ahead", -(-block * kernel.columns // passes))}\
const float *matrix = (const float *)(inputs + point * ${in_stride}) + channel;
${kernel.vector_type} *saved = results + (point * ${depth} + channel) * ${vectors};
${tile.begin(rows, "saved", "first > start")}\
KEEP_ROLLED for (index_t n = 0; n < count; n++) {
const ${kernel.vector_type} ${", ".join(f"b0_{v} = upstreams[point * {out_stride} + n * {vectors} + {v}]" for v in range(vectors))};
% for r in range(rows):
${tile.multiply(f"matrix[n * {depth} + {r}]", [(r, 0)])}\
% endfor
}
${tile.save(rows, "saved")}\
}
}
for (index_t point = 0; point < 36; point++)
for (index_t channel = first_channel; channel < min(first_channel + ${depth}, ${kernel.channels}L); channel++)
for (int v = 0; v < ${vectors}; v++) {
const index_t vector = first_vector + v;
<%call expr="common.column('vector', kernel.columns, width)" args="column">\
${kernel.epilogue(emit, row * kernel.columns + column, f"results[(point * {depth} + channel - first_channel) * {vectors} + v]")}\
</%call>\
}
