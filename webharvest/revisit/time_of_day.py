"""The hours of the day at which changes come, so that a visit can fall just after them."""

from cmath import exp
from dataclasses import dataclass, field
from math import expm1, tau

from webharvest.template.model import DAY, HOUR

_FREQUENCIES = [harmonic * tau / DAY for harmonic in (1, 2, 3, 4)]
_NUMBERED = list(enumerate(_FREQUENCIES))
_TURN = 1j * _FREQUENCIES[0]
_HALF_LIFE = 60 * DAY
# The weight of the prior, which is that changes are equally likely at every hour.
_PRIOR_WEIGHT = 5.0


@dataclass(slots=True)
class TimeOfDay:
    """A Fourier series for the change rate over the day, fitted to visits by one step of Fisher scoring."""

    at: float = 0.0
    cosines: list[float] = field(default_factory=lambda: [0.0] * len(_FREQUENCIES))
    sines: list[float] = field(default_factory=lambda: [0.0] * len(_FREQUENCIES))
    information: list[float] = field(default_factory=lambda: [0.0] * len(_FREQUENCIES))
    # For each hour: the delay that a visit then saves a change, against a visit at a random time.
    savings: list[float] = field(default_factory=lambda: [0.0] * 24)

    def observe(self, at: float, elapsed: float, rate: float, changed: bool) -> None:
        if at - self.at >= DAY:
            self._refit(at)
        weight = 1 / expm1(min(rate * max(elapsed, 1.0), 30))
        score = weight if changed else -1
        # Each harmonic's wave is a power of the first one's.
        end, start = exp(_TURN * at), exp(_TURN * (at - elapsed))
        wave_at_end = wave_at_start = complex(rate)
        cosines, sines, information = self.cosines, self.sines, self.information
        for n, frequency in _NUMBERED:
            wave_at_end *= end
            wave_at_start *= start
            covered = wave_at_end - wave_at_start
            cosine, sine = covered.imag / frequency, -covered.real / frequency
            cosines[n] += score * cosine
            sines[n] += score * sine
            information[n] += weight * (cosine * cosine + sine * sine) * 0.5

    def align(self, start: float, interval: float) -> float:
        """The interval near this one that ends at the best hour. Moving it by d adds a delay of d²/interval."""
        most_hours = min(12, int(interval / 2 / HOUR))
        if not most_hours or max(self.savings) < HOUR / 4:
            return interval
        end = (start + interval) / HOUR
        best = max(
            range(round(end) - most_hours, round(end) + most_hours + 1),
            key=lambda hour: self.savings[hour % 24] - ((hour - end) * HOUR) ** 2 / interval,
        )
        return best * HOUR - start

    def _refit(self, at: float) -> None:
        keep = 0.5 ** ((at - self.at) / _HALF_LIFE)
        self.at = at
        for sums in (self.cosines, self.sines, self.information):
            sums[:] = [value * keep for value in sums]
        terms = zip(_FREQUENCIES, self.cosines, self.sines, self.information, strict=True)
        waves = [
            (f, complex(cosine, -sine) / (information + _PRIOR_WEIGHT) / (1j * f))
            for f, cosine, sine, information in terms
        ]
        self.savings = [sum((size * exp(1j * f * hour * HOUR)).real for f, size in waves) for hour in range(24)]
