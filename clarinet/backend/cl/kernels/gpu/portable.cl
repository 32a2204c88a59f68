## The inner tile in plain OpenCL C. A thread holds 4 by 4 blocks of results, spread evenly over the group's tile, so
## that neighbouring threads read neighbouring vectors.

<%def name="begin()">\
<% shape = kernel.tile; wide, tall = shape.n // shape.columns, shape.m // shape.rows %>\
const int own_column = thread % ${wide} * 4, own_row = thread / ${wide} % ${tall} * 4, own_slice = thread / ${wide * tall};
${scalars.held(kernel.dtype, 4)} c[${shape.rows}][${shape.columns // 4}];
UNROLL for (int r = 0; r < ${shape.rows}; r++) UNROLL for (int v = 0; v < ${shape.columns // 4}; v++) c[r][v] = 0;
</%def>

<%def name="multiply()">\
<% shape, (a, b), quad = kernel.tile, kernel.operands, scalars.held(kernel.dtype, 4) %>\
UNROLL for (int step = 0; step < ${shape.k // shape.slices}; step++) {
const int k = step * ${shape.slices} + own_slice;
% for v in range(shape.columns // 4):
const ${quad} b${v} = *(local const ${quad} *)(b + ${b.at(f"own_column + {v * 4 * shape.n // shape.columns}", "k")});
% endfor
% for block in range(shape.rows // 4):
const ${quad} a${block} = *(local const ${quad} *)(a + ${a.at(f"own_row + {block * 4 * shape.m // shape.rows}", "k")});
% for r in range(4):
${" ".join(f"c[{block * 4 + r}][{v}] += a{block}.s{r} * b{v};" for v in range(shape.columns // 4))}
% endfor
% endfor
}
</%def>

## Writes the results in rows [top, top + rows_per_pass) to local memory.
<%def name="spill()">\
<% shape = kernel.tile %>\
UNROLL for (int r = 0; r < ${shape.rows}; r++) {
const count_t line = r / 4 * ${4 * shape.m // shape.rows} + own_row + r % 4 - top;
if (line < ${kernel.rows_per_pass})
UNROLL for (int v = 0; v < ${shape.columns // 4}; v++)
*(local ${scalars.held(kernel.dtype, 4)} *)(results + (own_slice * ${kernel.rows_per_pass} + line) * ${kernel.result_pitch}
    + own_column + v * ${4 * shape.n // shape.columns}) = c[r][v];
}
</%def>
