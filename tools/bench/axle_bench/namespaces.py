"""NumPy's names, and a few more, in each array library. A program's twin is written in these."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

Array = Any
Shape = tuple[int, ...]


class NumPy:
    """Unknown names are the library's own. `put` and `add_at` may change their first argument."""

    module = "numpy"

    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu = on_gpu
        self.library = importlib.import_module(self.module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.library, name)

    # For those who run a twin.

    def prepared(self, twin: Callable[..., Any], given: list[Any]) -> Callable[..., Any]:
        return lambda *arguments: twin(self, *arguments)

    def adopt(self, x: Array) -> Array:
        """A copy of the array of a library on the same device."""
        return x.copy()

    def to_numpy(self, x: Array) -> Array:
        return importlib.import_module("numpy").asarray(x)

    def wait(self, results: Any) -> None:
        pass

    def release_memory(self) -> None:
        pass

    def random_uniform(self, shape: Shape) -> Array:
        return self.library.asarray(self.library.random.random(shape))

    def random_normal(self, shape: Shape) -> Array:
        return self.library.random.standard_normal(shape)

    def random_integers(self, below: int, shape: Shape) -> Array:
        return self.library.random.randint(0, below, shape)

    # For twins.

    def cast(self, x: Array, kind: str) -> Array:
        special = importlib.import_module("ml_dtypes").bfloat16 if kind == "bfloat16" else None
        return self.library.asarray(x).astype(special or kind)

    def like(self, x: Array, other: Array) -> Array:
        return x.astype(other.dtype)

    def f32(self, x: Array) -> Array:
        return self.cast(x, "float32")

    def iota(self, n: int) -> Array:
        return self.library.arange(n, dtype="int32")

    def rsqrt(self, x: Array) -> Array:
        return 1 / self.library.sqrt(x)

    def permute(self, x: Array, order: Shape) -> Array:
        return x.transpose(order).copy()

    def mean_along(self, x: Array, axis: int | Shape) -> Array:
        return x.mean(axis=axis, keepdims=True)

    def max_along(self, x: Array, axis: int) -> Array:
        return self.library.amax(x, axis=axis, keepdims=True)

    def var_along(self, x: Array, axis: int | Shape) -> Array:
        return x.var(axis, keepdims=True)

    def running_sums(self, x: Array, axis: int) -> Array:
        return x.cumsum(axis)

    def sort_rows(self, x: Array) -> Array:
        return self.library.sort(x)

    def largest_of_rows(self, x: Array, k: int) -> Array:
        return self.library.sort(x)[:, : -k - 1 : -1]

    def median_of_rows(self, x: Array) -> Array:
        return self.library.median(x, axis=1)

    def put(self, x: Array, where: Any, value: Array) -> Array:
        x[where] = value
        return x

    def add_at(self, x: Array, rows: Array, values: Array) -> Array:
        self.library.add.at(x, rows, values)
        return x

    def loop(self, first: int, end: int, step: Callable[[Any, Any], Any], state: Any) -> Any:
        for count in range(first, end):
            state = step(count, state)
        return state

    def repeat_while(
        self, goes_on: Callable[[Any], Any], step: Callable[[Any], Any], state: Any
    ) -> Any:
        while goes_on(state):
            state = step(state)
        return state

    def sweep(
        self, step: Callable[..., Any], state: Any, *xs: Array, kept: int | None = None
    ) -> Any:
        """The first parts of each state, which is a tuple, along the first axis."""
        states = [(state := step(state, *rows))[:kept] for rows in zip(*xs, strict=True)]
        return tuple(self.library.stack(parts) for parts in zip(*states, strict=True))

    def recurrence(self, a: Array, b: Array, axis: int) -> Array:
        """`h = a * h + b` along an axis, by doubling."""
        a, b = (self.library.moveaxis(x, axis, 0).copy() for x in (a, b))
        for reach in (1 << k for k in range((len(a) - 1).bit_length())):
            b[reach:] += a[reach:] * b[:-reach]
            a[reach:] = a[reach:] * a[:-reach]
        return self.library.moveaxis(b, 0, axis)


class CuPy(NumPy):
    module = "cupy"

    def adopt(self, x: Array) -> Array:
        return self.library.from_dlpack(x).copy(order="K")

    def wait(self, results: Any) -> None:
        self.library.cuda.Device().synchronize()

    def release_memory(self) -> None:
        self.library.get_default_memory_pool().free_all_blocks()


def then(first: Any, second: Any) -> tuple[Array, Array]:
    return first[0] * second[0], first[1] * second[0] + second[1]


class Jax(NumPy):
    module = "jax.numpy"

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        self.jax = importlib.import_module("jax")
        self.jax.config.update("jax_enable_x64", True)
        self.jax.config.update("jax_default_matmul_precision", "highest")

    def prepared(self, twin: Callable[..., Any], given: list[Any]) -> Any:
        numbers = [k for k, x in enumerate(given) if isinstance(x, int | float)]
        return self.jax.jit(super().prepared(twin, given), static_argnums=numbers)

    def adopt(self, x: Array) -> Array:
        if hasattr(x, "contiguous"):
            return self.jax.block_until_ready(self.jax.dlpack.from_dlpack(x.contiguous()).copy())
        return self.library.array(x)

    def wait(self, results: Any) -> None:
        self.jax.block_until_ready(results)

    def rsqrt(self, x: Array) -> Array:
        return self.jax.lax.rsqrt(x)

    def largest_of_rows(self, x: Array, k: int) -> Array:
        return self.jax.lax.top_k(x, k)[0]

    def put(self, x: Array, where: Any, value: Array) -> Array:
        return x.at[where].set(value)

    def add_at(self, x: Array, rows: Array, values: Array) -> Array:
        return x.at[rows].add(values)

    def loop(self, first: int, end: int, step: Callable[[Any, Any], Any], state: Any) -> Any:
        return self.jax.lax.fori_loop(first, end, step, state)

    def repeat_while(
        self, goes_on: Callable[[Any], Any], step: Callable[[Any], Any], state: Any
    ) -> Any:
        return self.jax.lax.while_loop(goes_on, step, state)

    def sweep(
        self, step: Callable[..., Any], state: Any, *xs: Array, kept: int | None = None
    ) -> Any:
        return self.jax.lax.scan(
            lambda last, rows: (new := step(last, *rows), new[:kept]), state, xs
        )[1]

    def recurrence(self, a: Array, b: Array, axis: int) -> Array:
        return self.jax.lax.associative_scan(then, (a, b), axis=axis)[1]


def widened(x: Array) -> Array:
    """NumPy's array in a type that PyTorch takes from it."""
    return x.astype("float32") if str(x.dtype) == "bfloat16" else x


class PyTorch(NumPy):
    """It spells too much in other ways for the twins of NPBench."""

    module = "torch"

    def adopt(self, x: Array) -> Array:
        if self.on_gpu:
            return x.clone()
        return self.cast(self.library.tensor(widened(x)), str(x.dtype))

    def to_numpy(self, x: Array) -> Array:
        return (x.float() if x.dtype == self.library.bfloat16 else x).numpy()

    def wait(self, results: Any) -> None:
        if self.on_gpu:
            self.library.cuda.synchronize()

    def release_memory(self) -> None:
        self.library.cuda.empty_cache()

    def random_uniform(self, shape: Shape) -> Array:
        return self.library.rand(shape, device="cuda")

    def random_normal(self, shape: Shape) -> Array:
        return self.library.randn(shape, device="cuda")

    def random_integers(self, below: int, shape: Shape) -> Array:
        return self.library.randint(below, shape, device="cuda", dtype=self.library.int32)

    def cast(self, x: Array, kind: str) -> Array:
        return x.to(getattr(self.library, kind))

    def like(self, x: Array, other: Array) -> Array:
        return x.to(other.dtype)

    def iota(self, n: int) -> Array:
        return self.library.arange(n, device="cuda" if self.on_gpu else "cpu")

    def rsqrt(self, x: Array) -> Array:
        return x.rsqrt()

    def permute(self, x: Array, order: Shape) -> Array:
        return x.permute(order).contiguous()

    def var_along(self, x: Array, axis: int | Shape) -> Array:
        return x.var(axis, correction=0, keepdim=True)

    def running_sums(self, x: Array, axis: int) -> Array:
        # Down columns it gives each a single thread, which takes seconds if they are few.
        is_tall = axis == 0 and len(x) > 1 << 16
        return x.T.contiguous().double().cumsum(1).T if is_tall else x.cumsum(axis)

    def sort_rows(self, x: Array) -> Array:
        return x.sort().values

    def largest_of_rows(self, x: Array, k: int) -> Array:
        return x.topk(k).values

    def median_of_rows(self, x: Array) -> Array:
        return x.median()[None] if len(x) == 1 else x.median(1).values

    def add_at(self, x: Array, rows: Array, values: Array) -> Array:
        return x.index_add_(0, rows, values)

    def recurrence(self, a: Array, b: Array, axis: int) -> Array:
        from torch._higher_order_ops.associative_scan import associative_scan

        mode = "pointwise" if self.on_gpu and self.library.compiler.is_compiling() else "generic"
        return associative_scan(then, (a, b), axis, combine_mode=mode)[1]


class TorchCompile(PyTorch):
    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        # Processes that fill the cache share the GPU, so their choices are noise.
        importlib.import_module("torch._inductor.config").autotune_local_cache = False  # type: ignore[attr-defined]

    def prepared(self, twin: Callable[..., Any], given: list[Any]) -> Any:
        self.library.compiler.reset()
        return self.library.compile(super().prepared(twin, given), dynamic=False)


NAMESPACES: dict[str, type[NumPy]] = {
    "NumPy": NumPy,
    "CuPy": CuPy,
    "JAX": Jax,
    "PyTorch": PyTorch,
    "torch.compile": TorchCompile,
}
