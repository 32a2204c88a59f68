<%namespace name="common" file="/common.cl"/>\
<%namespace name="tile" file="/cpu/registers.cl"/>\
<%
    width, rows, vectors, chunk, block = kernel.width, kernel.rows, kernel.vectors, kernel.chunk, kernel.block
    for name, value in dict(rows=kernel.m, depth=kernel.k, run=kernel.run, rows_per_tile=kernel.rows_per_tile).items():
        emit.count(name, value)
    emit.count("parts", kernel.parts)
    emit.count("matrices", kernel.batch)
    m, k = variable("m", kernel.m), variable("k", kernel.k)
    scalar, span = scalars.held(kernel.dtype), kernel.panels * vectors
    # Memory to ask for ahead of time: the next rows of a tall A, or the next chunk of a long sum.
    tall, long = kernel.batch * kernel.m >= 1024, kernel.resumes or kernel.batch > 1
    matrix = variable("matrix", kernel.batch)
    outputs = kernel.epilogue_streams(emit) if tall and kernel.splits == 1 else []
    a_rows = emit.own_streams(kernel.a) if tall and not kernel.resumes else []
    a_chunk = emit.streams([kernel.a], kernel.a_index(m, k), (matrix * kernel.k + k) * kernel.m + m) if long and kernel.m <= block else []
    b_chunk = emit.own_streams(kernel.b) if long and kernel.column_blocks == 1 else []
    passes = -(-min(block, kernel.m) // rows) * kernel.panels
    ahead = [(a_rows, "a_ahead", rows / kernel.panels), (a_chunk, "a_ahead", kernel.m / passes), (b_chunk, "b_ahead", kernel.n / passes)]
    ahead = [(streams, cursor, min(-int(-pace // 1), 16)) for streams, cursor, pace in ahead if streams]
%>\
const index_t first_vector = tile % ${kernel.column_blocks} * ${span}, part = tile / ${kernel.column_blocks} % parts;
const index_t layer = tile / ${kernel.column_blocks} / parts, matrix = layer % matrices, split = layer / matrices;
const index_t first_row = part * rows_per_tile, end_row = min(rows, first_row + rows_per_tile);
const index_t first_k = split * run, end_k = min(depth, first_k + run);
${kernel.vector_type} results[${block * span if kernel.resumes else rows * vectors}];
% if kernel.b_layout != "in place":
${kernel.vector_type} packed[${chunk * span}];
% endif
% if kernel.a_layout != "in place":
${scalar} staged[${rows * (chunk + width) if kernel.a_layout == "along" else block * chunk}] ALIGNED;
% endif
${common.start_sums(span, width)}\

for (index_t m0 = first_row; m0 < end_row; m0 += ${block})
for (index_t k0 = first_k; k0 == first_k || k0 < end_k; k0 += ${chunk}) {
const index_t m1 = min(end_row, m0 + ${block}), k1 = min(end_k, k0 + ${chunk});

% if kernel.b_layout != "in place":
if (${"true" if kernel.resumes else "m0 == first_row"})
% endif
% if kernel.b_layout == "across":
for (index_t k = k0; k < k1; k++)
for (int panel = 0; panel < ${kernel.panels}; panel++)
UNROLL for (int v = 0; v < ${vectors}; v++) {
const index_t vector = first_vector + panel * ${vectors} + v;
${kernel.vector_type} b = 0;
<%call expr="common.column('vector', kernel.n, width)" args="column">\
${emit.read(kernel.b, kernel.b_index(column, k), "b = {};")}\
</%call>\
packed[(panel * ${chunk} + k - k0) * ${vectors} + v] = b;
}
% elif kernel.b_layout == "along":
for (int v = 0; v < ${span}; v++)
for (index_t vector = k0 / ${width}; vector * ${width} < k1; vector++) {
${kernel.vector_type} square[${width}];
UNROLL for (int i = 0; i < ${width}; i++) {
const index_t n = min((first_vector + v) * ${width} + i, (index_t)${kernel.n - 1});
square[i] = 0;
<%call expr="common.column('vector', kernel.k, width)" args="column">\
${emit.read(kernel.b, kernel.b_index(variable("n", kernel.n), column), "square[i] = {};")}\
</%call>\
}
${common.transpose("square", kernel.vector_type, width)}\
UNROLL for (int i = 0; i < ${width}; i++)
packed[(v / ${vectors} * ${chunk} + vector * ${width} - k0 + i) * ${vectors} + v % ${vectors}] = square[i];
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

index_t a_ahead = (matrix * depth + k1) * rows, b_ahead = (matrix * depth + k1) * ${kernel.n};
for (index_t row = m0; row < m1; row += ${rows}) {
% if a_rows:
a_ahead = (matrix * rows + row + ${2 * rows}) * ${kernel.k};
% endif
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
for (int panel = 0; panel < ${kernel.panels}; panel++) {
const index_t own_vector = first_vector + panel * ${vectors};
${kernel.vector_type} *saved = results${f" + (row - m0) * {span} + panel * {rows * vectors}" if kernel.resumes else ""};
${tile.begin(rows, kernel.resumes and "saved", "k0 > first_k")}\
% if outputs:
UNROLL for (int r = 0; r < ${rows}; r++) UNROLL for (int v = 0; v < ${vectors * width}; v += 16) {
${emit.prefetch(outputs, f"(matrix * rows + row + r) * {kernel.n} + own_vector * {width} + v")}
}
% endif
KEEP_ROLLED for (index_t k = k0; k < k1; k++) {
% for streams, cursor, pace in ahead:
${emit.prefetch(streams, f"{cursor} + (k - k0) * {pace}")}
% endfor
% for v in range(vectors):
% if kernel.b_layout == "in place":
${kernel.vector_type} b0_${v} = 0;
{
const index_t vector = own_vector + ${v};
<%call expr="common.column('vector', kernel.n, width)" args="column">\
${emit.read(kernel.b, kernel.b_index(column, k), f"b0_{v} = {{}};")}\
</%call>\
}
% else:
const ${kernel.vector_type} b0_${v} = packed[(panel * ${chunk} + k - k0) * ${vectors} + ${v}];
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
% for streams, cursor, pace in ahead:
${cursor} += (k1 - k0) * ${pace};
% endfor
${tile.save(rows, "saved")}\

if (k1 == end_k)
for (int v = 0; v < ${vectors}; v++) {
const index_t vector = own_vector + v;
<%call expr="common.column('vector', kernel.n, width)" args="column">\
for (index_t m = row; m < min(m1, row + ${rows}); m++)
${kernel.epilogue(emit, kernel.result_index(column), f"saved[(m - top) * {vectors} + v]", "vector - first_vector")}\
</%call>\
}
}
}
}
${tile.conclude("part", "first_vector", span)}\
