<%namespace name="common" file="/common.cl"/>\
## The register tile that every CPU contraction is built on. Its sums are named variables, so they stay in registers.

## Declares the sums. If `resume` holds they start from the array `saved`, and otherwise from zero.
<%def name="begin(rows, saved=None, resume=None)">\
${kernel.vector_type} ${", ".join(f"c{r}_{v} = 0" for r in range(rows) for v in range(kernel.vectors))};
% if saved:
if (${resume}) {
% for r in range(rows):
${" ".join(f"c{r}_{v} = {saved}[{r * kernel.vectors + v}];" for v in range(kernel.vectors))}
% endfor
}
% endif
</%def>

## Adds `scalar`, times the vectors `b<tap>_<v>`, to one row of sums for each (row, tap) in `uses`.
<%def name="multiply(scalar, uses)">\
{ const ${kernel.vector_type} a = (${kernel.vector_type})(${scalar}); \
${" ".join(f"c{r}_{v} += a * b{tap}_{v};" for r, tap in uses for v in range(kernel.vectors))} }
</%def>

<%def name="save(rows, saved)">\
% for r in range(rows):
${" ".join(f"{saved}[{r * kernel.vectors + v}] = c{r}_{v};" for v in range(kernel.vectors))}
% endfor
</%def>

## Writes the live lanes of `node` at `index` to private memory.
<%def name="stage(node, index, target)">\
${emit.read(node, index, lambda x: scalars.store(target, x, kernel.dtype, index.lane.bound, kernel.width, space="private"))}\
</%def>

## Inside a long loop of products, asks for `lines` more cache lines of the buffers in `streams`, from element `cursor`.
## That way memory is read while the core multiplies, and not in turns with it.
<%def name="fetch_ahead(streams, cursor, lines)">\
% if streams:
${" ".join(emit.prefetch(streams, f"{cursor} + {line * 16}") for line in range(lines))} ${cursor} += ${lines * 16};
% endif
</%def>

## Stores the tile's `count` vectors of column sums, which start at vector number `first`, as its share number `part`.
<%def name="conclude(part, first, count)">\
% if kernel.sums:
for (int v = 0; v < ${count}; v++) {
const index_t vector = ${first} + v;
<%call expr="common.column('vector', kernel.columns, kernel.width)" args="column">\
${kernel.conclusion(emit, variable(part, max(kernel.parts, 2)) * kernel.columns + column, "v")}\
</%call>\
}
% endif
</%def>
