"""The sound of a recording: its source's own, and the soundtracks of what is shown on the prints."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import OutputContainer

from recognizer.arrays import Singles
from recognizer.sources.video.reader import Video
from recognizer.sources.video.sound import SLACK_S, Cue, origin_of, read_sound, sound_of

_RATES = (44_100, 48_000)  # Every player takes these. Others become the last.
_BITS_PER_CHANNEL = 96_000  # Each second: enough that encoding a second time is not heard.
_MAX_TAIL_S = 10  # Of sound after the last frame. A damaged clock could ask for days of silence.
_FADE_S = 0.008  # Where a soundtrack starts, stops, jumps or repeats: too long to click, and too short to be heard.
_LIMITER = "limit=0.84:attack=5:release=200:level=0:latency=1"  # 1.5 dB of room, since AAC overshoots.


class Track(NamedTuple):
    rate: int
    channels: int
    mixing: bool  # Whether cues are played.


def track_for(video: Video | None, *, mixing: bool) -> Track | None:
    """Return the sound track that a recording needs, if any."""
    sound = None if video is None else sound_of(video.path)
    if sound is None and not mixing:
        return None
    rate, channels = sound or (0, 0)
    return Track(rate if rate in _RATES else _RATES[-1], 1 if channels == 1 and not mixing else 2, mixing)


class _Voice:
    """Hands out blocks of sound by the sample, and then silence."""

    def __init__(self, blocks: Iterable[Singles], position: int, channels: int) -> None:
        self.position = position  # Of the next sample.
        self._blocks, self._ahead = iter(blocks), np.zeros((channels, 0), np.float32)

    def take(self, count: int) -> Singles:
        taken, filled = np.zeros((len(self._ahead), count), np.float32), 0
        while filled < count:
            if not self._ahead.size:
                if (block := next(self._blocks, None)) is None:
                    break
                self._ahead = block
            part, self._ahead = self._ahead[:, : count - filled], self._ahead[:, count - filled :]
            taken[:, filled : filled + part.shape[1]] = part
            filled += part.shape[1]
        self.position += count
        return taken

    def rest(self) -> Iterator[Singles]:
        return chain([self._ahead], self._blocks)


class _Deck:
    """Plays one cue at a time, and fades from each to the next."""

    def __init__(self, rate: int, channels: int) -> None:
        self._rate, self._channels, self._fade = rate, channels, round(_FADE_S * rate)
        self._cue: Cue | None = None
        self._voice = _Voice((), 0, channels)
        self._fading = _Voice((), self._fade, channels)  # It counts from the last change.
        self._origin_s: float | None = None
        self._has_played = False

    def follow(self, cue: Cue | None, origin_s: float | None = None) -> None:
        """Go to a cue, unless the sound is there already. `origin_s` is as for `read_sound`, if it is known."""
        last, self._cue = self._cue, cue
        if cue is None:
            if last is not None:
                self._jump(0.0)
        elif last is None or cue.file != last.file:
            self._origin_s = origin_of(cue.file) if origin_s is None else origin_s
            self._jump(cue.time_s)
        elif abs(math.remainder(cue.time_s - self._voice.position / self._rate, cue.period_s)) > SLACK_S:
            self._jump(cue.time_s)

    def rest(self) -> Iterator[Singles]:
        """Yield what is left of the sound."""
        return self._voice.rest()

    def take(self, count: int) -> Singles:
        parts, self._has_played = [], True
        while count:
            period_s = math.inf if self._cue is None else max(self._cue.period_s, 2 * _FADE_S)
            left = period_s * self._rate - self._voice.position
            if left < 1:
                self._jump(0.0)
            else:
                parts.append(self._faded(int(min(count, left))))
                count -= parts[-1].shape[1]
        return np.hstack(parts)

    def _faded(self, count: int) -> Singles:
        block, since = self._voice.take(count), self._fading.position
        if (fading := min(self._fade - since, count)) > 0:
            share = np.arange(since, since + fading, dtype=np.float32) / self._fade
            block[:, :fading] = block[:, :fading] * share + self._fading.take(fading) * (1 - share)
        return block

    def _jump(self, time_s: float) -> None:
        if self._has_played:  # A recording starts as its sound does.
            self._fading = _Voice([self._faded(self._fade)], 0, self._channels)
        position, cue = round(time_s * self._rate), self._cue
        blocks: Iterable[Singles] = ()
        if cue is not None:
            blocks = read_sound(cue.file, self._rate, self._channels, position=position, origin_s=self._origin_s)
        self._voice = _Voice(_fading_out(blocks, self._fade), position, self._channels)


def _fading_out(blocks: Iterable[Singles], fade: int) -> Iterator[Singles]:
    """Yield sound whose last samples fall to nothing, since a file may end in the middle of a wave."""
    held = None
    for block in blocks:
        held = block if held is None else np.hstack([held, block])
        yield held[:, :-fade]
        held = held[:, -fade:]
    if held is not None:
        yield held * np.linspace(1, 0, held.shape[1], dtype=np.float32)


class Soundtrack:
    """An AAC track, put together from stretches of videos' sound, so that it follows a loop or a seek.

    Without `run_up`, the encoder's packet from before time 0 is left out, which softens the first 20 ms.
    """

    def __init__(self, container: OutputContainer, track: Track, *, run_up: bool) -> None:
        self._container, self._run_up = container, run_up
        self._rate, self._channels, self._layout = track.rate, track.channels, ("mono", "stereo")[track.channels - 1]
        bit_rate = _BITS_PER_CHANNEL * track.channels
        self._stream = container.add_stream("aac", track.rate, layout=self._layout, bit_rate=bit_rate)
        self._written = 0  # In samples.
        self._own, self._cues = _Deck(track.rate, track.channels), _Deck(track.rate, track.channels)
        self._limiter = _limiter(track.rate, self._layout) if track.mixing else None

    def extend(self, until_s: float, video: Video | None, from_s: float, cue: Cue | None) -> None:
        """Fill the track up to `until_s` with a video's sound from `from_s` on, or silence, and with a cue's."""
        self._own.follow(None if video is None else Cue(Path(video.path), from_s), video.origin_s if video else None)
        self._cues.follow(None if self._limiter is None else cue)
        while (wanted := round(until_s * self._rate) - self._written) > 0:
            self._encode(self._own.take(min(wanted, self._rate)))

    def finish(self, *, play_out: bool) -> None:
        """End the track: here, or with `play_out` where the video's own sound does."""
        end = self._written + round(_FADE_S * self._rate) * (self._limiter is not None)
        self._cues.follow(None)
        for block in self._own.rest() if play_out else ():
            if self._written >= end + _MAX_TAIL_S * self._rate:
                break
            self._encode(block)
        self._own.follow(None)
        if self._written < end:
            self._encode(self._own.take(end - self._written))
        self._limit(None)
        self._write(None)

    def _encode(self, block: Singles) -> None:
        if block.size:
            frame = av.AudioFrame.from_ndarray(
                np.add(block, self._cues.take(block.shape[1]), order="C"), "fltp", self._layout
            )
            frame.sample_rate, frame.pts = self._rate, self._written
            self._written += frame.samples
            self._limit(frame)

    def _limit(self, frame: av.AudioFrame | None) -> None:
        if self._limiter is None:
            if frame is not None:
                self._write(frame)
            return
        self._limiter.push(frame)
        while True:
            try:
                limited = self._limiter.pull()
            except (BlockingIOError, EOFError):
                return
            assert isinstance(limited, av.AudioFrame)
            self._write(limited)

    def _write(self, frame: av.AudioFrame | None) -> None:
        self._container.mux([each for each in self._stream.encode(frame) if self._run_up or (each.pts or 0) >= 0])


def _limiter(rate: int, layout: str) -> av.filter.Graph:
    """Return the filter that turns a sum down where it would clip, and leaves the rest as it is."""
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add("abuffer", f"sample_rate={rate}:sample_fmt=fltp:channel_layout={layout}:time_base=1/{rate}"),
        graph.add("alimiter", _LIMITER),
        graph.add("aformat", "sample_fmts=fltp"),
        graph.add("abuffersink"),
    ).configure()
    return graph
