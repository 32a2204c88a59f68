"""Dtypes and elementwise primitives in OpenCL C, at any vector width.

In registers, half-precision values are floats, and a bool is an int that is 0 or not (all ones, in a vector).
"""

import math

from clarinet.graph import Node, dtypes
from clarinet.graph.elementwise import MIX

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}
STORED = {"bool": "uchar", "float16": "half", "bfloat16": "ushort", "float32": "float", "float64": "double"}
STORED |= {f"{sign}int{bits}": sign + name for bits, name in _INTEGERS.items() for sign in ("", "u")}
HELD = STORED | {"bool": "int", "float16": "float", "bfloat16": "float"}
HALVES = ("float16", "bfloat16")


def suffix(width: int) -> str:
    return str(width) if width > 1 else ""


def held(dtype: str, width: int = 1) -> str:
    return HELD[dtype] + suffix(width)


def held_bytes(dtype: str) -> int:
    return 4 if dtype == "bool" or dtype in HALVES else dtypes.itemsize(dtype)


def literal(value: float, dtype: str) -> str:
    if dtype not in dtypes.FLOATS:
        return f"(({HELD[dtype]}){int(value) % 2**64}UL)" if abs(value) > 99 else f"(({HELD[dtype]}){int(value)})"
    if not math.isfinite(value):
        return f"(({HELD[dtype]}){'NAN' if math.isnan(value) else 'INFINITY' if value > 0 else '-INFINITY'})"
    return f"({float(value)!r}{'' if dtype == 'float64' else 'f'})"


def splat(value: str, dtype: str, width: int) -> str:
    return f"(({held(dtype, width)})({'-' if dtype == 'bool' else ''}{value}))"


def _pieces(count: int) -> list[tuple[int, int]]:
    """`count` lanes as (first lane, power of two) runs."""
    return [(count & -(size * 2), size) for size in (16, 8, 4, 2, 1) if count & size]


def load(pointer: str, dtype: str, count: int, width: int, aligned: bool = False, space: str = "global") -> str:
    """`count` elements in a vector of `width`, whose other lanes are zero. Nothing past them is read."""
    parts = []
    for first, size in _pieces(count):
        address, n = f"{pointer} + {first}" if first else pointer, suffix(size)
        if dtype == "float16" and not (aligned or size == 1):  # PoCL's `vload_half` crashes on these.
            bits = f"from_half{n}(vload{n}(0, ({space} const ushort *)({address})))"
        elif dtype == "float16":
            bits = f"vload_half{n}(0, {address})"
        elif aligned or size == 1:
            bits = f"*({space} const {STORED[dtype]}{n} *)({address})"
        else:
            bits = f"vload{n}(0, {address})"
        if dtype == "bfloat16":
            bits = f"as_float{n}(convert_uint{n}({bits}) << 16)"
        parts.append(f"convert_int{n}({bits})" if dtype == "bool" else bits)
    parts += [literal(0, dtype)] * (width - count)
    value = parts[0] if len(parts) == 1 else f"({held(dtype, width)})({', '.join(parts)})"
    return f"({value} != 0)" if dtype == "bool" else value


def store(
    pointer: str, value: str, dtype: str, count: int, width: int, aligned: bool = False, space: str = "global"
) -> str:
    """Writes the first `count` lanes of the variable `value`."""
    lines = []
    for first, size in _pieces(count):
        address, n = f"{pointer} + {first}" if first else pointer, suffix(size)
        bits = value if size == width else f"{value}.s{'0123456789abcdef'[first : first + size]}"
        if dtype == "bool":
            bits = f"convert_uchar{n}({bits} & 1)"
        elif dtype == "bfloat16":
            bits = f"convert_ushort{n}({_bfloat_bits(bits, n)} >> 16)"
        if dtype == "float16" and not (aligned or size == 1):
            lines.append(f"vstore{n}(to_half{n}({bits}), 0, ({space} ushort *)({address}));")
        elif dtype == "float16":
            lines.append(f"vstore_half{n}_rte({bits}, 0, {address});")
        elif aligned or size == 1:
            lines.append(f"*({space} {STORED[dtype]}{n} *)({address}) = {bits};")
        else:
            lines.append(f"vstore{n}({bits}, 0, {address});")
    return " ".join(lines)


def _bfloat_bits(x: str, n: str) -> str:
    """A float's bits, rounded to the nearest even bfloat16 in their upper half."""
    return f"({x} != {x} ? (uint{n})(0x7fc00000u) : as_uint{n}({x}) + 0x7fffu + (as_uint{n}({x}) >> 16 & 1u))"


def cast(x: str, source: str, target: str, width: int) -> str:
    n = suffix(width)
    if target == "bool":
        return f"convert_int{n}({x} != ({held(source, width)})(0))"
    if source in dtypes.FLOATS and target in ("int8", "int16", "uint8", "uint16", "uint32"):
        x = f"convert_long{n}({x})"  # Wraps around, as NumPy does.
    converted = f"convert_{held(target, width)}({x}{' & 1' if source == 'bool' else ''})"
    if target == "float16":
        return f"from_half{n}(to_half{n}({converted}))"
    return f"as_float{n}({_bfloat_bits(converted, n)} & 0xffff0000u)" if target == "bfloat16" else converted


_INFIX = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_INFIX |= {"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^"}
_COMPARISONS = {"equal": "==", "not_equal": "!=", "less": "<", "less_equal": "<="}

# {0} and {1} are the operands; {zero}, {one} and {bits} have their type.
_ANY = {op: f"{{0}} {sign} {{1}}" for op, sign in _INFIX.items()} | {
    "negative": "-{0}",
    "maximum": "({0} < {1}) | ({1} != {1}) ? {1} : {0}",
    "minimum": "({0} > {1}) | ({1} != {1}) ? {1} : {0}",
    "sign": "{0} > {zero} ? {one} : {0} < {zero} ? -{one} : {0}",
}
_FLOAT = _ANY | {
    "abs": "fabs({0})",
    "tanh": "TANH({0})",
    **{op: f"PERIODIC({op}, {{0}}, {{zero}})" for op in ("sin", "cos", "tan")},
    "power": "pow({0}, {1})",
    "remainder": "FLOAT_REMAINDER(fmod({0}, {1}), {1})",
    "floor_divide": "FLOAT_QUOTIENT(fmod({0}, {1}), {0}, {1})",
}
_SAFE = "(({1} == {zero}) | (({1} == -{one}) & (-{one} < {zero})) ? {one} : {1})"  # Dividing by 0 or -1 can trap.
_ROUNDS_DOWN = f"({{0}} % {_SAFE} != {{zero}}) & (({{0}} ^ {{1}}) < {{zero}})"
_INTEGER = _ANY | {
    "abs": "{0} < {zero} ? -{0} : {0}",
    "invert": "~{0}",
    "left_shift": "({1} < {bits}) & ({1} >= {zero}) ? {0} << {1} : {zero}",
    "right_shift": "({1} < {bits}) & ({1} >= {zero}) ? {0} >> {1} : {0} < {zero} ? -{one} : {zero}",
    "remainder": f"{{0}} % {_SAFE} + ({_ROUNDS_DOWN} ? {{1}} : {{zero}})",
    "floor_divide": "{1} == {zero} ? {zero} : ({1} == -{one}) & (-{one} < {zero}) ? -{0} : "
    f"{{0}} / {_SAFE} - ({_ROUNDS_DOWN} ? {{one}} : {{zero}})",
    "power": "integer_power({0}, {1}, {1} < {zero})",
    **dict.fromkeys(["floor", "ceil", "rint", "trunc"], "{0}"),
}
_BOOL = _ANY | {"add": "{0} | {1}", "maximum": "{0} | {1}", "multiply": "{0} & {1}", "minimum": "{0} & {1}"}
_BOOL |= {"invert": "!{0}", "abs": "{0}", "less": "(!{0}) & {1}", "less_equal": "(!{0}) | {1}"}


# (limit, P, Q): the function is x P(x²) / Q(x²) within 4e-7 of its value, up to the limit at which it rounds to 1.
# These minimax fits are up to five times as fast as the functions of CPU runtimes.
_RATIONAL = {
    "erf": (
        3.92,
        [1.1283791, 0.1904073, 0.05274884, 0.0037656543, 0.00028488383, 2.0500843e-06],
        [1.0, 0.5020768, 0.114109464, 0.014969291, 0.001162545, 3.8091744e-05],
    ),
    "tanh": (
        9.02,
        [1.0, 0.13379718, 0.0034940343, 2.0583477e-05, 1.3319066e-08],
        [1.0, 0.46713033, 0.025871072, 0.00032830922, 7.7620166e-07],
    ),
}


def _rational(op: str, x: str, kind: str) -> str:
    def horner(first: float, *rest: float) -> str:
        return f"({first}f + ({x} * {x}) * {horner(*rest)})" if rest else f"{first}f"

    limit, above, below = _RATIONAL[op]
    beyond = _ANY["sign"].format(x, zero=f"({kind})(0)", one=f"({kind})(1)")
    return f"fabs({x}) < {limit}f ? clamp({x} * {horner(*above)} / {horner(*below)}, -1.0f, 1.0f) : {beyond}"


def scalar_only(node: Node) -> bool:
    """Integer powers are loops, and PoCL's `fmod` and `pow` are wrong on vectors of doubles."""
    if node.dtype == "float64":
        return node.op in ("remainder", "floor_divide", "power")
    return node.op == "power" and node.dtype not in dtypes.FLOATS


def formula(op: str, dtype: str, width: int, *operands: str) -> str:
    """The C for `op` on variables of one dtype and width."""
    if op in _RATIONAL and HELD[dtype] == "float":
        return _rational(op, operands[0], held(dtype, width))
    rules = _FLOAT if dtype in dtypes.FLOATS else _BOOL if dtype == "bool" else _INTEGER
    if op not in rules:
        if op in _COMPARISONS:
            return f"convert_int{suffix(width)}({operands[0]} {_COMPARISONS[op]} {operands[1]})"
        return f"{op.replace('arc', 'a')}({', '.join(operands)})"
    numbers = {"zero": 0, "one": 1, "bits": 8 * held_bytes(dtype)}
    return rules[op].format(*operands, **{name: f"({held(dtype, width)})({n})" for name, n in numbers.items()})


def select(condition: str, x: str, y: str, dtype: str, width: int) -> str:
    if width > 1 and held_bytes(dtype) != 4:
        condition = f"convert_{_INTEGERS[8 * held_bytes(dtype)]}{width}({condition})"
    return f"{condition} ? {x} : {y}"


def expression(node: Node, width: int, operands: list[str]) -> str:
    if node.op == "cast":
        return cast(operands[0], node.inputs[0].dtype, node.dtype, width)
    if node.op == "where":
        return select(operands[0], operands[1], operands[2], node.dtype, width)
    return formula(node.op, node.inputs[0].dtype, width, *operands)


def hash_statements(name: str, counter: str, first_key: str, second_key: str) -> str:
    """Leaves the `hash` primitive in the variable `name`."""
    mix = " ".join(f"{name} *= {n}u;" if i % 2 else f"{name} ^= {name} >> {n};" for i, n in enumerate(MIX))
    return f"{name} = {counter} + {first_key}; {mix} {name} ^= {second_key}; {mix}"
