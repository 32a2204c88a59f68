## The user's statements have a scope of their own, and `#line` makes the compiler's messages count their lines.
<%
    node, source = kernel.anchor, kernel.anchor.params["source"]
    arrays = {**dict(zip(source.inputs, node.inputs)), "out": node}
    count, done = emit.fresh("work_items"), emit.fresh("done")
    emit.count(count, node.params["work_items"])
%>\
const index_t clarinet_end = min(${count}, (tile + 1) * ${kernel.per_tile});
% for name, array in arrays.items():
global ${"" if array is node else "const "}${scalars.STORED[array.dtype]} *const clarinet_at_${name} = ${kernel.pointer(emit, array)};
% endfor
for (index_t clarinet_item = tile * ${kernel.per_tile} + thread; clarinet_item < clarinet_end; clarinet_item += ${kernel.hardware.threads}) {
const index_t i = clarinet_item;
% for name, array in arrays.items():
typedef ${scalars.STORED[array.dtype]} ${name}_t;
global ${"" if array is node else "const "}${name}_t *const ${name} = clarinet_at_${name};
% if f"{name}_shape" in source.text:
const index_t ${name}_shape[] = {${", ".join(map(str, array.shape or (1,)))}};
% endif
% endfor
#define return goto ${done}
{
#line 1 "${source.name}"
${source.text}
}
#undef return
#line 1 "<generated>"
${done}:;
}
