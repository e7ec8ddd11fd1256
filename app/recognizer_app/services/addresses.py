"""Where each service is. The window knows their types, but never imports them: only a service's own process does."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from recognizer_app.services.depth import DepthMode
    from recognizer_app.services.export import Exporter
    from recognizer_app.services.live.service import Live
    from recognizer_app.services.workshop.service import Workshop

Served = TypeVar("Served", covariant=True)


@dataclass(frozen=True)
class Address(Generic[Served]):
    path: str  # MODULE:CLASS
    activity: str  # What it does, as the subject of a sentence.


EXPORTER: "Address[Exporter]" = Address(f"{__package__}.export:Exporter", "Exporting")
LIVE: "Address[Live]" = Address(f"{__package__}.live.service:Live", "Tracking")
WORKSHOP: "Address[Workshop]" = Address(f"{__package__}.workshop.service:Workshop", "Training")
DEPTH: "Address[DepthMode]" = Address(f"{__package__}.depth:DepthMode", "The depth mode")
