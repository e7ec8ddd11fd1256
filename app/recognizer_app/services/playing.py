"""What the Live and the Depth page's services share: a source under the window's control."""

from abc import ABC, abstractmethod
from typing import Generic

from recognizer import InputError
from recognizer.sources import Frame, Source, State
from recognizer_app.errors import message_for
from recognizer_app.loop.player import Image, Pace, Player
from recognizer_app.services.host import Emit, Newest, Service
from recognizer_app.services.messages import Notice, Playback


class Playing(Service, ABC, Generic[Image]):
    """Plays one source at a time. A subclass turns each frame into a view, and offers it to `views`."""

    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        self.views = Newest(emit)
        self.player: Player[Image] | None = None
        self.stale = False  # The frame on show is to be drawn again.
        self._loop = True
        self._states: dict[type, object] = {}

    @abstractmethod
    def present(self, frame: Frame[Image], *, fresh: bool) -> None:
        """Offer a view of a frame, which is either fresh from the source or the one on show."""

    def play(self, source: Source[Image] | None) -> None:
        if self.player is not None:
            self.player.source.close()
        self.views.drop()
        self.player = None if source is None else Player(source, Pace.WATCHED, loop=self._loop)
        self.report(_playback(self.player) if self.player else Playback())

    def stop(self) -> None:
        self.play(None)

    def pause(self, paused: bool) -> None:
        if self.player is not None:
            self.player.pause(paused)

    def seek(self, index: int) -> None:
        if self.player is not None:
            self.player.seek(index)

    def step(self, frames: int) -> None:
        if self.player is not None:
            self.player.step(frames)

    def set_loop(self, loop: bool) -> None:
        self._loop = loop
        if self.player is not None:
            self.player.loop = loop

    def acknowledge(self) -> None:
        self.views.acknowledge()

    def report(self, state: object) -> None:
        """Emit a state, unless the last one of its type was the same."""
        if self._states.get(type(state)) != state:
            self._states[type(state)] = state
            self.emit(state)

    def current_frame(self) -> Frame[Image]:
        if self.player is None or self.player.frame is None:
            raise InputError("There is no frame yet: choose a source first.")
        return self.player.frame

    def tick(self) -> float | None:
        if (player := self.player) is None:
            return None
        try:
            fresh = player.advance() is not None
            if player.frame is not None and (fresh or (self.stale and player.wait_s != 0)):
                self.stale = False
                self.present(player.frame, fresh=fresh)
        except Exception as error:  # Paused, or the same message would come for every frame.
            player.pause(True)
            self.emit(Notice(message_for(error)))
        if not player.source.live and (warning := player.source.status.message):
            self.report(Notice(warning))
        self.report(_playback(player))
        return player.wait_s

    def close(self) -> None:
        self.stop()


def _playback(player: Player[Image]) -> Playback:
    source, status = player.source, player.source.status
    opening = f"Opening {source.name}…" if status.state is State.OPENING else ""
    trouble = (status.message or opening) if source.live else ""
    return Playback(source.name, source.live, source.length, source.fps, player.paused, trouble)
