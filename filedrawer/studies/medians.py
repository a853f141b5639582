"""A mean and SD from a median with quartiles, a range or both. All three methods suppose a normal outcome."""

from scipy import special


def mean_and_sd(
    n: float, median: float, quartiles: tuple[float, float] | None, extremes: tuple[float, float] | None
) -> tuple[float, float]:
    """The mean is that of Luo and colleagues (2018), a weighted average of the median and the midpoints.

    The SD divides a spread by its expectation in a normal sample (Wan and colleagues 2014). Given both spreads, it is
    the weighted average of Shi and colleagues (2020).
    """
    q1, q3 = quartiles or (median, median)
    low, high = extremes or (median, median)
    from_range = (high - low) / (2 * special.ndtri((n - 0.375) / (n + 0.25)))
    from_quartiles = (q3 - q1) / (2 * special.ndtri((0.75 * n - 0.125) / (n + 0.25)))
    if quartiles and extremes:
        on_range = 2.2 / (2.2 + n**0.75)
        on_quartiles = 0.7 - 0.72 / n**0.55
        weight = 1 / (1 + 0.07 * n**0.6)
        sd = weight * from_range + (1 - weight) * from_quartiles
    elif quartiles:
        on_range = 0.0
        on_quartiles = 0.7 + 0.39 / n
        sd = from_quartiles
    else:
        on_range = 4 / (4 + n**0.75)
        on_quartiles = 0.0
        sd = from_range
    mean = on_range * (low + high) / 2 + on_quartiles * (q1 + q3) / 2 + (1 - on_range - on_quartiles) * median
    return float(mean), float(sd)
