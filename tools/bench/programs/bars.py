"""The project's own targets for these programs."""

from __future__ import annotations

# The most microseconds on an H100 80GB HBM3, and the fastest peer's when that was set.
TIMES = {
    "programs/groupnorm": (400, 538),
    "programs/maxpool": (350, 334),
    "programs/batchnorm": (850, 836),
    "programs/rope": (390, 522),
    "programs/image_to_tensor": (350, 349),
    "programs/small_matvec": (345, 327),
    "programs/nbody": (230, 914),
    "programs/cross_entropy": (700, 1308),
    "programs/logsumexp": (420, 645),
    "programs/causal_softmax": (400, 362),
    "programs/gemv": (350, 338),
    "programs/barrier_paths": (450, 759),
    "programs/standardize_columns": (720, 787),
    "programs/layernorm_backward": (450, 448),
    "programs/row_and_column_max": (380, 679),
    "programs/gated_recurrence": (620, 923),
    "programs/summed_area": (1100, 1109),
    "programs/moving_average": (1150, 2084),
    "programs/embedding": (370, 368),
    "programs/channels_last": (290, 278),
    "programs/embedding_backward": (470, 546),
    "programs/few_groups": (420, 2759),
    "programs/deposit_charge": (1950, 1958),
    "programs/adamw": (625, 624),
    "programs/revenue": (690, 729),
    "programs/wave25": (1000, 1739),
    "programs/diffusion4": (420, 718),
    "programs/life": (600, 1238),
    "programs/blur": (560, 808),
    "programs/fir": (320, 356),
    "programs/fdtd2d": (820, 792),
    "programs/lattice_boltzmann": (420, 415),
    "programs/matmul": (450, 343),
    "programs/shortest_paths": (480, 1740),
    "programs/nearest_centre": (240, 719),
    "programs/covariance": (300, 560),
    "stencil": (750, 758),
    "transpose": (1080, 1080),
    "colsum": (350, 349),
    "softmax": (720, 712),
    "layernorm": (720, 710),
    "rowcumsum": (740, 816),
    "allpairs": (2000, 2699),
    "sort-rows-16": (230, 4168),
    "sort-rows-256": (320, 2384),
    "sort-rows-4096": (750, 2172),
    "sort-rows-65536": (2500, 4860),
    "argsort": (2900, 3451),
    "top": (300, 1358),
    "top-rows-131072": (300, 889),
    "top-rows-256": (300, 3166),
    "median": (400, 1951),
    "median-rows-1024": (500, 2639),
    "searchsorted": (2500, 4580),
    "products/float-4096": (3400, 2641),
    "products/double-4096": (3400, 2242),
    "products/bfloat16-4096": (330, 176),
    "products/float-16-batched": (100, 175),
}
# The least percent of a copy's bandwidth, up to 2^18 columns and beyond.
SHARES = {
    "sum-axis0": (70, 70),
    "sum-axis1": (70, 70),
    "cumsum-axis0": (62, 62),
    "cumsum-axis1": (70, 70),
    "softmax": (85, 45),
    "softmax-function": (85, 63),
}


def bar_of(name: str) -> tuple[float | None, float | None]:
    """A program's bar, and its ratio to the fastest peer's time, which holds on other cards."""
    if name in TIMES:
        return TIMES[name][0], TIMES[name][0] / TIMES[name][1]
    operation, _, columns = name.partition("/")
    return SHARES[operation][int(columns) > 1 << 18] if operation in SHARES else None, None
