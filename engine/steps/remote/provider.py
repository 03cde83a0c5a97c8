"""A provider that is sent each photo once, and what the user is told before any is."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from ageaudit.engine.steps.remote.parsing import LabelledFace
from ageaudit.engine.steps.remote.service import CloudService, Price, Service
from ageaudit.engine.steps.step import Input, Placement, Provider, Result
from ageaudit.engine.text import counted
from ageaudit.engine.vision.boxes import Box, inside_picture


@dataclass(frozen=True)
class Remote(Placement):
    """The job sends the picture, with consent and within its rate and cap, and hands the step the reply."""

    service: Service


class RemoteProvider(Provider):
    @property
    @abstractmethod
    def placement(self) -> Remote: ...

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        results = []
        for one in inputs:
            assert one.reply is not None, "the job fetches the reply first"
            results.append(self.read(one.reply, one.label_box, one.picture.size))
        return results

    def read(self, reply: Result, label_box: Box | None, photo_size: tuple[int, int]) -> Result:
        """The answer about one face. Where a reply covers every face, a label's box chooses among them."""
        if reply.raw is None:
            return reply
        request = reply.request or {}
        wanted = None
        if self.answers_each_face and label_box and (box := inside_picture(label_box, photo_size)):
            width, height = photo_size
            scale = float(request.get("width", width)) / width  # It may have been sent smaller.
            left, top, right, bottom = (round(side * scale) for side in box)
            wanted = LabelledFace((left, top, right, bottom), (round(width * scale), round(height * scale)))
        answer = self.placement.service.read(reply.raw, request, wanted)
        return replace(answer, request=reply.request, seconds=reply.seconds)


class CloudProvider(RemoteProvider):
    service: ClassVar[CloudService]

    @property
    def placement(self) -> Remote:
        return Remote(self.service)

    def fingerprint(self) -> dict[str, str]:
        return {"service": self.spec, **self.service.settings}


def consent_message(counts: Sequence[tuple[Service, int]]) -> str:
    """A line for each service: how many photos would go where, at what cost, and who may keep them."""
    return "\n".join(
        f"{counted(photos, 'photo')} would be sent to {service.title} {service.destination()}, "
        f"{_cost(photos, service.price)}. {service.retention}"
        for service, photos in counts
    )


def _cost(photos: int, price: Price | None) -> str:
    if price is None:
        return "at an unknown price"
    if price.per_photo == 0:
        return "free of charge"
    total = photos * price.per_photo
    amount = f"{max(total, 0.01):,.2f}"
    money = f"US${amount}" if price.currency == "USD" else f"{amount} {price.currency}"
    return f"for {'about' if total >= 0.01 else 'under'} {money} at list price"
