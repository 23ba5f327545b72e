"""Writes the spoken digits' test recordings as other rooms and recorders would give them.

    python3 bench/speech/disturb.py fsdd/recordings OUT

Each disturbance becomes OUT/NAME.csv, for `heed eval DIR --data OUT/NAME.csv`. Needs NumPy.
"""

import sys
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np

RATE = 8000
DIGITS = "zero one two three four five six seven eight nine".split()
random = np.random.default_rng(0)


def noise(length: int, slope: float) -> np.ndarray:
    """With a power of 1. A slope of 0 is white, 1 is pink and 2 is brown."""
    hertz = np.maximum(np.fft.rfftfreq(length, 1 / RATE), 20)
    sound = np.fft.irfft(np.fft.rfft(random.normal(size=length)) / hertz ** (slope / 2), length)
    return sound / sound.std()


def hum(length: int) -> np.ndarray:
    turns = random.choice([50, 60]) * np.arange(length) / RATE
    sound = np.sum([np.sin(2 * np.pi * (n * turns + random.random())) / n for n in range(1, 8)], axis=0)
    return sound / sound.std()


def padded(speech: np.ndarray, seconds: float = 0.5) -> np.ndarray:
    return np.pad(speech, int(seconds * RATE))


def over(background: Callable[[int], np.ndarray], snr: float, speech: np.ndarray, seconds: float = 0.5) -> np.ndarray:
    """The background runs throughout, `snr` dB under the speech."""
    sound = padded(speech - speech.mean(), seconds)
    return sound + background(len(sound)) * speech.std() * 10 ** (-snr / 20)


def white(length: int) -> np.ndarray:
    return noise(length, 0)


def pink(length: int) -> np.ndarray:
    return noise(length, 1)


def one_of_eight(speech: np.ndarray) -> np.ndarray:
    others = [pink(len(speech)) * speech.std() * 10 ** (-30 / 20) for _ in range(7)]
    return np.stack(others + [speech], axis=1)


def background_alone(_: np.ndarray) -> np.ndarray:
    length = int(random.uniform(0.3, 3) * RATE)
    kinds = [np.zeros, white, pink, lambda n: noise(n, 2), lambda n: hum(n) + pink(n) / 10]
    return kinds[random.integers(len(kinds))](length) * 10 ** random.uniform(-4, -1)


DISTURBANCES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "clean": lambda x: x,
    "silence": padded,
    "quiet-room": lambda x: over(pink, 40, x, seconds=2),
    "pink-20": lambda x: over(pink, 20, x),
    "pink-10": lambda x: over(pink, 10, x),
    "white-10": lambda x: over(white, 10, x),
    "hum-10": lambda x: over(hum, 10, x),
    "faint": lambda x: x * 0.01 / np.abs(x).max(),
    "offset": lambda x: padded(x) / 2 + 0.3,
    "silent-channel": lambda x: np.stack([0 * x, x], axis=1),
    "opposite-phase": lambda x: np.stack([x, -x], axis=1),
    "eight-channels": one_of_eight,
    "no-speech": background_alone,
}


def read(path: Path) -> np.ndarray:
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768


def write(path: Path, sound: np.ndarray) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((sound.size // len(sound), 2, RATE, 0, "NONE", ""))
        file.writeframes(np.round(sound * 32768).clip(-32767, 32767).astype("<i2").tobytes())


def main(recordings: Path, out: Path) -> None:
    clips = {path.name: read(path) for path in sorted(recordings.glob("*_[0-4].wav"))}
    for name, disturb in DISTURBANCES.items():
        (out / name).mkdir(parents=True)
        for clip, speech in clips.items():
            write(out / name / clip, disturb(speech))
        rows = [f"{name}/{clip},{DIGITS[int(clip[0])]}\n" for clip in clips]
        (out / f"{name}.csv").write_text("path,transcript\n" + "".join(rows))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
