## The inner tile on NVIDIA's tensor cores, as inline PTX: `mma.sync` on 16 by 8 results and 32 bytes of k.
## Counting k in 32-bit words, lane (`quad`, `member`) of a warp holds A at (quad + {0, 8}, member + {0, 4}), B at
## (member + {0, 4}, quad), and results at (quad + {0, 8}, 2 * member + {0, 1}).

<%def name="begin()">\
<% shape = kernel.tile; wide, tall = shape.n // shape.columns, shape.m // shape.rows %>\
const int warp = thread / 32, quad = thread % 32 / 4, member = thread % 4;
const int own_column = warp % ${wide} * ${shape.columns}, own_row = warp / ${wide} % ${tall} * ${shape.rows};
const int own_slice = warp / ${wide * tall};
float c[${shape.rows // 16}][${shape.columns // 8}][4] = {{{0}}};
</%def>

## Starts a copy of 16 bytes from global to local memory, or of zeros unless `valid`.
<%def name="copy(target, source, valid, cached)">\
asm volatile("cp.async.${"ca" if cached else "cg"}.shared.global [%0], [%1], 16, %2;"
    :: "r"((uint)(ulong)(${target})), "l"(${source}), "r"((${valid}) ? 16 : 0) : "memory");
</%def>

<%def name="commit()">asm volatile("cp.async.commit_group;" ::: "memory");
</%def>

<%def name="wait(pending)">asm volatile("cp.async.wait_group ${pending};" ::: "memory");
</%def>

## Loads 16 rows or columns of an operand, from `first`, into four registers. Bit `x_bit` of a register's number picks
## the second 8 of them, and the other bit picks the second half of k.
<%def name="fragment(operand, target, first, x_bit)">\
<%
    k_bit, half = 3 - x_bit, 16 // kernel.staged_bytes
    x, k = f"{first} + (thread / 8 & {x_bit}) * {8 // x_bit}", f"k + (thread / 8 & {k_bit}) * {half // k_bit}"
    at = operand.at(*(operand.place(f"{x} + thread % 8", k) if operand.k_major else operand.place(x, f"{k} + thread % 8")))
%>\
% if operand.k_major or kernel.staged_bytes == 2:
asm volatile("ldmatrix.sync.aligned.m8n8.x4${"" if operand.k_major else ".trans"}.shared.b16 {%0, %1, %2, %3}, [%4];"
    : ${", ".join(f'"=r"({target}[{n}])' for n in range(4))} : "r"((uint)(ulong)(${operand.name} + ${at})) : "memory");
% else:
% for n in range(4):
${target}[${n}] = as_uint(${operand.name}[${operand.at(*operand.place(f"{first} + quad + {8 * bool(n & x_bit)}", f"k + member + {4 * bool(n & k_bit)}"))}]);
% endfor
% endif
% if kernel.staged == "float32":
## Tensor cores cut off 13 bits, which would shrink every sum. This adds half of that on average, and never so much
## that a number which they hold exactly changes. It is one instruction, where rounding takes three.
UNROLL for (int n = 0; n < 4; n++) ${target}[n] = as_uint(as_float(${target}[n]) * 1.000352f);
% endif
</%def>

<%def name="multiply()">\
<%
    shape, (a, b), depth = kernel.tile, kernel.operands, 32 // kernel.staged_bytes
    kind = {"float32": "tf32", "float16": "f16", "bfloat16": "bf16"}[kernel.staged]
%>\
UNROLL for (int step = 0; step < ${shape.k // shape.slices // depth}; step++) {
const int k = (step * ${shape.slices} + own_slice) * ${depth};
uint left[4], right[${shape.columns // 16}][4];
UNROLL for (int v = 0; v < ${shape.columns // 16}; v++) {
${fragment(b, "right[v]", "own_column + v * 16", 2)}\
}
UNROLL for (int r = 0; r < ${shape.rows // 16}; r++) {
${fragment(a, "left", "own_row + r * 16", 1)}\
UNROLL for (int v = 0; v < ${shape.columns // 8}; v++)
asm volatile("mma.sync.aligned.m16n8k${depth}.row.col.f32.${kind}.${kind}.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
    : ${", ".join(f'"+f"(c[r][v][{n}])' for n in range(4))}
    : ${", ".join(f'"r"(left[{n}])' for n in range(4))}, "r"(right[v / 2][v % 2 * 2]), "r"(right[v / 2][v % 2 * 2 + 1]));
}
}
</%def>

## Writes the results in rows [top, top + rows_per_pass) to local memory.
<%def name="spill()">\
<% shape = kernel.tile %>\
UNROLL for (int r = 0; r < ${shape.rows // 8}; r++) {
const count_t line = own_row + r * 8 + quad - top;
if (line < ${kernel.rows_per_pass})
UNROLL for (int v = 0; v < ${shape.columns // 8}; v++)
*(local float2 *)(results + (own_slice * ${kernel.rows_per_pass} + line) * ${kernel.result_pitch} + own_column + v * 8 + 2 * member)
    = (float2)(c[r / 2][v][r % 2 * 2], c[r / 2][v][r % 2 * 2 + 1]);
}
</%def>
