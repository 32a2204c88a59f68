<%
    node, (keys, order) = kernel.anchor, kernel.anchor.inputs
    length, key = node.shape[-1], scalars.held(keys.dtype)
    emit.count("count", node.size)
    emit.count("run", node.params["run"])
    start = variable("row", node.size // length) * length
%>\
<%def name="fetch(position, name)">\
int ${name}_source;
${key} ${name};
${emit.read(order, start + variable(position, length), f"{name}_source = {{}};")}
${emit.read(keys, start + variable(f"{name}_source", length), f"{name} = {{}};")}
</%def>\
for (index_t job = tile * ${kernel.per_tile} + thread; job < min(count, (tile + 1) * ${kernel.per_tile}); job += ${kernel.hardware.threads}) {
const index_t row = job / ${length}, position = job % ${length};
const index_t own = position & -run, neighbour = own ^ run;
${fetch("position", "mine")}\
index_t low = neighbour, high = min(neighbour + run, (index_t)${length});
while (low < high) {
const index_t middle = low + (high - low) / 2;
${fetch("middle", "theirs")}\
## NaNs sort last, and equal keys keep their order.
const bool before = neighbour < own ? !(mine < theirs || (theirs != theirs && mine == mine))
    : theirs < mine || (mine != mine && theirs == theirs);
if (before) low = middle + 1; else high = middle;
}
const index_t place = min(own, neighbour) + position - own + low - neighbour;
${emit.write(node, start + variable("place", length), "mine_source")}
}
