<%namespace name="common" file="/common.cl"/>\
<%namespace name="tile" file="/cpu/registers.cl"/>\
## Loops over the bands of run number `run`. For each it stages the input in `patch`, from channel `first_channel`,
## and calls the caller with `image`, and the output rows [`top`, `top + count`).
<%def name="each(first_channel)">\
<%
    for name in ("bands", "bands_per_tile", "bands_per_image", "band_rows"):
        emit.count(name, getattr(kernel, name))
    width, depth = kernel.width, kernel.depth
    pitch = kernel.patch_breadth * depth
    above, left = (widths[0] for widths in kernel.sliding.padding)
    size = -(-(kernel.reach(0, kernel.most_band_rows) * pitch) // width)
%>\
${scalars.held(kernel.dtype)} patch[${size * width}] ALIGNED;
for (int i = 0; i < ${size}; i++) vstore${width}((${kernel.vector_type})(0), i, patch);
for (index_t band = run * bands_per_tile; band < min(bands, (run + 1) * bands_per_tile); band++) {
const index_t image = band / bands_per_image, top = band % bands_per_image * band_rows;
const index_t count = min(band_rows, ${kernel.out_height} - top);
for (index_t line = 0; line < (count - 1) * ${kernel.sliding.strides[0]} + ${kernel.reach(0, 1)}; line++) {
const index_t y = top * ${kernel.sliding.strides[0]} + line - (${above});
${scalars.held(kernel.dtype)} *target = patch + line * ${pitch};
if (y < 0 || y >= ${kernel.height}) {
for (int i = 0; i < ${pitch // width}; i++) vstore${width}((${kernel.vector_type})(0), i, target);
for (int i = ${pitch // width * width}; i < ${pitch}; i++) target[i] = 0;
continue;
}
% if kernel.whole_rows:
for (index_t vector = 0; vector < ${-(-kernel.breadth * depth // width)}; vector++) {
<%call expr="common.column('vector', kernel.breadth * depth, width)" args="column">\
${tile.stage(kernel.image, kernel.row_index(column), f"target + {left * depth} + vector * {width}")}\
</%call>\
}
% else:
for (index_t x = ${max(-left, 0)}; x < ${min(kernel.breadth, kernel.patch_breadth - left)}; x++)
for (index_t vector = 0; vector < ${-(-depth // width)}; vector++) {
<%call expr="common.column('vector', depth, width)" args="column">\
<% index = kernel.image_index(first_channel + column) %>\
${tile.stage(kernel.image, index, f"target + (x + {left}) * {depth} + vector * {width}")}\
</%call>\
}
% endif
}
index_t ahead = (image * ${kernel.height} + min((top + count - 1) * ${kernel.sliding.strides[0]} + ${kernel.reach(0, 1) - above}, ${kernel.height}L)) * ${kernel.breadth * kernel.channels};
${caller.body()}\
}
</%def>
