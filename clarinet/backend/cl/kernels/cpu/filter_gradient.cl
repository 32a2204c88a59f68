<%namespace name="common" file="/common.cl"/>\
<%namespace name="tile" file="/cpu/registers.cl"/>\
<%namespace name="band" file="/cpu/band.cl"/>\
<%
    width, rows, vectors, depth = kernel.width, kernel.rows, kernel.vectors, kernel.depth
    wide, strides, dilation = kernel.sliding.size[1], kernel.sliding.strides, kernel.sliding.dilation
    pitch, span = kernel.patch_breadth * depth, kernel.span // width
    together, at_once = kernel.taps_at_once, kernel.channels_at_once
    groups, chunks = kernel.taps // together, depth // at_once
    channel_blocks = kernel.channels // depth
    first_channel = variable("channel_block", channel_blocks) * depth
    row = (variable("run", kernel.runs) * kernel.taps + variable("tap", kernel.taps)) * kernel.channels
    row += first_channel + variable("channel", depth)
    passes = kernel.panels_per_tile * groups * chunks
    inputs, upstreams = (emit.own_streams(x) if kernel.blocks == 1 and passes > 2 else [] for x in kernel.anchor.inputs)
%>\
const index_t run = tile / ${kernel.blocks}, channel_block = tile % ${channel_blocks};
const index_t first_vector = tile % ${kernel.blocks} / ${channel_blocks} * ${span};
## [panel][group of taps][chunk of channels][tap][channel][vector]
${kernel.vector_type} results[${kernel.taps * depth * span}];
${kernel.vector_type} upstream[${kernel.most_band_rows * kernel.out_breadth * span}];
<%call expr="band.each(first_channel)">\
for (index_t y = top; y < top + count; y++)
for (index_t x = 0; x < ${kernel.out_breadth}; x++)
for (int v = 0; v < ${span}; v++) {
const index_t vector = first_vector + v;
${kernel.vector_type} b = 0;
<%call expr="common.column('vector', kernel.columns, width)" args="column">\
${emit.read(kernel.anchor.inputs[1], kernel.output_index(column), "b = {};")}\
</%call>\
upstream[((v / ${vectors} * ${kernel.most_band_rows} + y - top) * ${kernel.out_breadth} + x) * ${vectors} + v % ${vectors}] = b;
}
index_t upstream_ahead = (image * ${kernel.out_height} + top + count) * ${kernel.out_breadth * kernel.columns};
for (int panel = 0; panel < ${kernel.panels_per_tile}; panel++)
for (int group = 0; group < ${groups}; group++)
for (int chunk = 0; chunk < ${chunks}; chunk++) {
${kernel.vector_type} *saved = results + ((panel * ${groups} + group) * ${chunks} + chunk) * ${rows * vectors};
const ${kernel.vector_type} *b = upstream + panel * ${kernel.most_band_rows * kernel.out_breadth * vectors};
const int tap = group * ${together};
${tile.begin(rows, "saved", "band > run * bands_per_tile")}\
for (index_t y = 0; y < count; y++) {
${tile.fetch_ahead(inputs, "ahead", -(-strides[0] * kernel.breadth * kernel.channels // (16 * passes)))}\
${tile.fetch_ahead(upstreams, "upstream_ahead", -(-kernel.out_breadth * kernel.columns // (16 * passes)))}\
const ${scalars.held(kernel.dtype)} *line = patch + (y * ${strides[0]} + tap / ${wide} * ${dilation[0]}) * ${pitch}
    + tap % ${wide} * ${dilation[1] * depth} + chunk * ${at_once};
KEEP_ROLLED for (index_t x = 0; x < ${kernel.out_breadth}; x++, b += ${vectors}, line += ${strides[1] * depth}) {
const ${kernel.vector_type} ${", ".join(f"b0_{v} = b[{v}]" for v in range(vectors))};
% for r in range(rows):
<% offset = r // at_once // wide * dilation[0] * pitch + r // at_once % wide * dilation[1] * depth + r % at_once %>\
${tile.multiply(f"line[{offset}]", [(r, 0)])}\
% endfor
}
}
${tile.save(rows, "saved")}\
}
</%call>\
for (index_t tap = 0; tap < ${kernel.taps}; tap++)
for (index_t channel = 0; channel < ${depth}; channel++)
for (int v = 0; v < ${span}; v++) {
const index_t vector = first_vector + v;
const int chunk = (v / ${vectors} * ${groups} + tap / ${together}) * ${chunks} + channel / ${at_once};
const int slot = ((chunk * ${together} + tap % ${together}) * ${at_once} + channel % ${at_once}) * ${vectors} + v % ${vectors};
<%call expr="common.column('vector', kernel.columns, width)" args="column">\
${kernel.epilogue(emit, row * kernel.columns + column, "results[slot]")}\
</%call>\
}
