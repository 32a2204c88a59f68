<%namespace name="common" file="/common.cl"/>\
<%namespace name="tile" file="/cpu/registers.cl"/>\
<%
    width, rows, vectors, chunk, block = kernel.width, kernel.rows, kernel.vectors, kernel.chunk, kernel.block
    for name, value in dict(rows=kernel.m, depth=kernel.k, run=kernel.run, rows_per_tile=kernel.rows_per_tile).items():
        emit.count(name, value)
    emit.count("parts", kernel.parts)
    emit.count("matrices", kernel.batch)
    m, k = variable("m", kernel.m), variable("k", kernel.k)
    scalar = scalars.held(kernel.dtype)
%>\
const index_t panel = tile % ${kernel.panels}, part = tile / ${kernel.panels} % parts;
const index_t matrix = tile / ${kernel.panels} / parts % matrices, split = tile / ${kernel.panels} / parts / matrices;
const index_t first_row = part * rows_per_tile, end_row = min(rows, first_row + rows_per_tile);
const index_t first_k = split * run, end_k = min(depth, first_k + run);
${kernel.vector_type} results[${(block if kernel.resumes else rows) * vectors}];
% if kernel.b_layout != "in place":
${kernel.vector_type} packed[${chunk * vectors}];
% endif
% if kernel.a_layout != "in place":
${scalar} staged[${block * (chunk + width)}] ALIGNED;
% endif
${common.start_sums(vectors, width)}\

for (index_t m0 = first_row; m0 < end_row; m0 += ${block})
for (index_t k0 = first_k; k0 == first_k || k0 < end_k; k0 += ${chunk}) {
const index_t m1 = min(end_row, m0 + ${block}), k1 = min(end_k, k0 + ${chunk});

% if kernel.b_layout != "in place":
if (${"true" if kernel.resumes else "m0 == first_row"})
% endif
% if kernel.b_layout == "across":
for (index_t k = k0; k < k1; k++)
UNROLL for (int v = 0; v < ${vectors}; v++) {
const index_t vector = panel * ${vectors} + v;
${kernel.vector_type} b = 0;
<%call expr="common.column('vector', kernel.n, width)" args="column">\
${emit.read(kernel.b, kernel.b_index(column, k), "b = {};")}\
</%call>\
packed[(k - k0) * ${vectors} + v] = b;
}
% elif kernel.b_layout == "along":
for (int v = 0; v < ${vectors}; v++)
for (index_t vector = k0 / ${width}; vector * ${width} < k1; vector++) {
${kernel.vector_type} square[${width}];
UNROLL for (int i = 0; i < ${width}; i++) {
const index_t n = min((panel * ${vectors} + v) * ${width} + i, (index_t)${kernel.n - 1});
square[i] = 0;
<%call expr="common.column('vector', kernel.k, width)" args="column">\
${emit.read(kernel.b, kernel.b_index(variable("n", kernel.n), column), "square[i] = {};")}\
</%call>\
}
${tile.transpose("square")}\
UNROLL for (int i = 0; i < ${width}; i++) packed[(vector * ${width} - k0 + i) * ${vectors} + v] = square[i];
}
% endif

% if kernel.a_layout == "across":
for (index_t k = k0; k < k1; k++)
for (index_t vector = m0 / ${width}; vector * ${width} < m1; vector++) {
<%call expr="common.column('vector', kernel.m, width)" args="column">\
${tile.stage(kernel.a, kernel.a_index(column, k), f"staged + (k - k0) * {block} + vector * {width} - m0")}\
</%call>\
}
% endif

for (index_t row = m0; row < m1; row += ${rows}) {
% if kernel.a_layout == "in place":
## The last rows of the matrix are computed in a full tile that starts early.
const index_t top = min(row, rows - ${rows});
% else:
const index_t top = row;
% endif
% if kernel.a_layout == "along":
for (index_t m = row; m < min(m1, row + ${rows}); m++)
for (index_t vector = k0 / ${width}; vector * ${width} < k1; vector++) {
<%call expr="common.column('vector', kernel.k, width)" args="column">\
${tile.stage(kernel.a, kernel.a_index(m, column), f"staged + (m - row) * {chunk + width} + vector * {width} - k0")}\
</%call>\
}
% endif
${kernel.vector_type} *saved = results${f" + (row - m0) * {vectors}" if kernel.resumes else ""};
${tile.begin(rows, kernel.resumes and "saved", "k0 > first_k")}\
for (index_t k = k0; k < k1; k++) {
% for v in range(vectors):
% if kernel.b_layout == "in place":
${kernel.vector_type} b0_${v} = 0;
{
const index_t vector = panel * ${vectors} + ${v};
<%call expr="common.column('vector', kernel.n, width)" args="column">\
${emit.read(kernel.b, kernel.b_index(column, k), f"b0_{v} = {{}};")}\
</%call>\
}
% else:
const ${kernel.vector_type} b0_${v} = packed[(k - k0) * ${vectors} + ${v}];
% endif
% endfor
% for r in range(rows):
% if kernel.a_layout == "in place":
${emit.read(kernel.a, kernel.a_index(variable("top", kernel.m - rows + 1) + r, k), lambda a: capture(tile.multiply, a, [(r, 0)]))}
% elif kernel.a_layout == "along":
${tile.multiply(f"staged[{r * (chunk + width)} + k - k0]", [(r, 0)])}\
% else:
${tile.multiply(f"staged[(k - k0) * {block} + row - m0 + {r}]", [(r, 0)])}\
% endif
% endfor
}
${tile.save(rows, "saved")}\

if (k1 == end_k)
for (int v = 0; v < ${vectors}; v++)
for (index_t m = row; m < min(m1, row + ${rows}); m++) {
const index_t vector = panel * ${vectors} + v;
<%call expr="common.column('vector', kernel.n, width)" args="column">\
${kernel.epilogue(emit, kernel.result_index(column), f"saved[(m - top) * {vectors} + v]", "v")}\
</%call>\
}
}
}

% if kernel.sums:
for (int v = 0; v < ${vectors}; v++) {
const index_t vector = panel * ${vectors} + v;
<%call expr="common.column('vector', kernel.n, width)" args="column">\
${kernel.conclusion(emit, variable("part", max(kernel.parts, 2)) * kernel.n + column, "v")}\
</%call>\
}
% endif
