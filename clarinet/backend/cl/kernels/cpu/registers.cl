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

## Transposes a square of vectors, by repeatedly dealing out even and odd lanes.
<%def name="transpose(square)">\
UNROLL for (int round = 1; round < ${kernel.width}; round *= 2) {
${kernel.vector_type} dealt[${kernel.width}];
UNROLL for (int i = 0; i < ${kernel.width // 2}; i++) {
dealt[i] = (${kernel.vector_type})(${square}[2 * i].even, ${square}[2 * i + 1].even);
dealt[i + ${kernel.width // 2}] = (${kernel.vector_type})(${square}[2 * i].odd, ${square}[2 * i + 1].odd);
}
UNROLL for (int i = 0; i < ${kernel.width}; i++) ${square}[i] = dealt[i];
}
</%def>

## Inside a long loop of products, asks for `lines` more cache lines of the buffers in `streams`, from element `cursor`.
## That way memory is read while the core multiplies, and not in turns with it.
<%def name="fetch_ahead(streams, cursor, lines)">\
% if streams:
${" ".join(emit.prefetch(streams, f"{cursor} + {line * 16}") for line in range(lines))} ${cursor} += ${lines * 16};
% endif
</%def>
