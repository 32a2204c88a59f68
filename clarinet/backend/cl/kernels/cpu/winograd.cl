## The transforms. Each maps a line of vectors `x(i)` to statements `y(i, value)`.
<%!
    SMALL, LARGE = "0.70710678f", "1.41421356f"

    def inputs(x, y):  # B'
        return [
            y(0, f"{x(0)} - 2.5f * {x(2)} + {x(4)}"),
            y(5, f"{x(1)} - 2.5f * {x(3)} + {x(5)}"),
            *(
                y(first + i, f"({x(4)} - {square} * {x(2)}) {sign} {point} * ({x(3)} - {square} * {x(1)})")
                for first, point, square in [(1, SMALL, "2.0f"), (3, LARGE, "0.5f")]
                for i, sign in enumerate("+-")
            ),
        ]

    def outputs(x, y):  # A'
        even, odd = ([f"({x(i)} {sign} {x(i + 1)})" for i in (1, 3)] for sign in "+-")
        return [
            y(0, f"{x(0)} + {even[0]} + {even[1]}"),
            y(1, f"{SMALL} * {odd[0]} + {LARGE} * {odd[1]}"),
            y(2, f"0.5f * {even[0]} + 2.0f * {even[1]}"),
            y(3, f"{x(5)} + 0.5f * {SMALL} * {odd[0]} + 2.0f * {LARGE} * {odd[1]}"),
        ]

    def upstreams(x, y):  # A
        return [
            y(0, x(0)),
            y(5, x(3)),
            *(
                y(first + i, f"({x(0)} + {square} * {x(2)}) {sign} {point} * ({x(1)} + {square} * {x(3)})")
                for first, point, square in [(1, SMALL, "0.5f"), (3, LARGE, "2.0f")]
                for i, sign in enumerate("+-")
            ),
        ]
%>\

## Declares the `image`, `top` row and `left` column of square number `square`.
<%def name="locate()">\
const index_t image = (count_t)square / ${kernel.down * kernel.across};
const index_t top = (count_t)square / ${kernel.across} % ${kernel.down} * 4, left = (count_t)square % ${kernel.across} * 4;
</%def>

## Reads a square of `side` vectors of `node`, zero outside `shape`, and leaves its transform at `target[n * stride]`.
<%def name="gather(node, index, side, shape, offsets, target, stride)">\
<% transform = inputs if side == 6 else upstreams %>\
{
${kernel.vector_type} lines[${side}][6];
KEEP_ROLLED for (int i = 0; i < ${side}; i++) {
${kernel.vector_type} cells[${side}];
const index_t y = top + i - (${offsets[0]});
UNROLL for (int j = 0; j < ${side}; j++) {
const index_t x = left + j - (${offsets[1]});
cells[j] = 0;
if ((count_t)y < ${shape[0]} && (count_t)x < ${shape[1]}) ${emit.read(node, index, "cells[j] = {};")}
}
${" ".join(transform(lambda j: f"cells[{j}]", lambda j, value: f"lines[i][{j}] = {value};"))}
}
KEEP_ROLLED for (int j = 0; j < 6; j++) {
const ${kernel.vector_type} ${", ".join(f"x{i} = lines[{i}][j]" for i in range(side))};
${" ".join(transform(lambda i: f"x{i}", lambda i, value: f"({target})[({6 * i} + j) * {stride}] = {value};"))}
}
}
</%def>

<%def name="gather_image(channel, target, stride)">\
${gather(kernel.image, kernel.image_index(channel), 6, kernel.image.shape[1:], [w[0] for w in kernel.sliding.padding], target, stride)}\
</%def>

## Transforms the 36 vectors at `source[n * stride]` into outputs, and runs the epilogue on those inside the image.
<%def name="scatter(source, stride, column, slot)">\
{
${kernel.vector_type} lines[4][6];
KEEP_ROLLED for (int j = 0; j < 6; j++) {
const ${kernel.vector_type} ${", ".join(f"x{i} = ({source})[({6 * i} + j) * {stride}]" for i in range(6))};
${" ".join(outputs(lambda i: f"x{i}", lambda i, value: f"lines[{i}][j] = {value};"))}
}
for (index_t y = top; y < min(top + 4, ${kernel.out_height}L); y++) {
${kernel.vector_type} cells[4];
${" ".join(outputs(lambda j: f"lines[y - top][{j}]", lambda j, value: f"cells[{j}] = {value};"))}
UNROLL for (int j = 0; j < 4; j++) {
const index_t x = left + j;
if (${"true" if kernel.out_breadth % 4 == 0 else f"x < {kernel.out_breadth}"}) ${kernel.epilogue(emit, kernel.output_index(column), "cells[j]", slot)}
}
}
}
</%def>

## Where in an image of `shape` the squares after this block begin, as an element.
<%def name="upcoming(shape, rows_on)">\
(((first + count) / ${kernel.down * kernel.across} * ${shape[0]} + min((first + count) / ${kernel.across} % ${kernel.down} * 4 + ${rows_on}, ${shape[0]}L)) * ${shape[1] * shape[2]} + (first + count) % ${kernel.across} * ${16 * shape[2]})\
</%def>
