## What every program starts with.
% if hardware.fp64:
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
% endif
typedef ${"long" if wide else "int"} index_t;
typedef ${"ulong" if wide else "uint"} count_t;
#define thread ${"0" if hardware.cpu else "((uint)get_local_id(0))"}
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLL _Pragma("unroll")
#define KEEP_ROLLED _Pragma("unroll 1")
#define ALIGNED __attribute__((aligned(64)))
% if hardware.tensor_cores:
#define PREFETCH(pointer) asm volatile("prefetch.global.L1 [%0];" :: "l"(pointer))
% endif
## On Intel's CPU runtime, `prefetch` is a call that spills every register.
#if defined(__has_builtin) && ${int(hardware.cpu)}
#if __has_builtin(__builtin_prefetch)
#define PREFETCH(pointer) __builtin_prefetch(pointer, 0, 2)
#endif
#endif
#ifndef PREFETCH
#define PREFETCH(pointer) prefetch((global const uchar *)(pointer), 1)
#endif
## Without this, clang splits 512-bit vectors in two.
#if defined(__has_attribute)
#if __has_attribute(min_vector_width)
#define WIDE_VECTORS __attribute__((min_vector_width(${32 * hardware.width})))
#endif
#endif
#ifndef WIDE_VECTORS
#define WIDE_VECTORS
#endif

## Python's remainder and quotient, from C's remainder `r` of x and y.
#define WRONG_SIDE(r, y) ((r != 0) & ((r < 0) ^ (y < 0)))
#define FLOAT_REMAINDER(r, y) (WRONG_SIDE(r, y) ? r + y : r)
#define FLOAT_QUOTIENT(r, x, y) (y == 0 ? x / y : WRONG_SIDE(r, y) ? rint((x - r) / y) - 1 : rint((x - r) / y))

## In PoCL, one huge lane spoils the sines of the small ones beside it, and tanh never reaches 1.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define PERIODIC(f, x, zero) (fabs(x) < 100 ? f(fabs(x) < 100 ? x : zero) : f(x))
#define TANH(x) (fabs(x) > 20 ? sign(x) : tanh(x))
#else
#define PERIODIC(f, x, zero) f(x)
#define TANH(x) tanh(x)
#endif

## The fault word: the code of the first check that failed, and the value that failed it.
void report(global volatile int *fault, int code, long value)
{
if (atomic_cmpxchg(fault, 0, code) == 0) ((global volatile long *)fault)[1] = value;
}

ulong integer_power(ulong base, ulong exponent, bool negative)
{
if (negative) return base == 1 || base == (ulong)-1 ? (exponent & 1 ? base : 1) : 0;
ulong result = 1;
for (; exponent; exponent >>= 1, base *= base) result *= exponent & 1 ? base : 1;
return result;
}

% for n in ("", "2", "4", "8", "16") if halves else ():
ushort${n} to_half${n}(float${n} x)
{
ushort${n} bits;
vstore_half${n}_rte(x, 0, (half *)&bits);
return bits;
}

float${n} from_half${n}(ushort${n} bits)
{
return vload_half${n}(0, (half *)&bits);
}
% endfor
