"""A provider that is sent each photo once, and what the user is told before any is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from ageaudit.engine.steps.remote.parsing import LabelledFace
from ageaudit.engine.steps.remote.service import Service
from ageaudit.engine.steps.step import Input, Placement, Provider, Result
from ageaudit.engine.text import counted


@dataclass(frozen=True)
class Remote(Placement):
    """The job sends the picture, with consent and within its rate and cap, and hands the step the reply."""

    service: Service


class RemoteProvider(Provider):
    placement: ClassVar[Remote]

    def fingerprint(self) -> dict[str, str]:
        return {"service": self.spec, **self.placement.service.settings}

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        return [self._read(one) for one in inputs]

    def _read(self, one: Input) -> Result:
        """A reply covers every face in the picture, so a label's box only chooses among them."""
        assert one.reply is not None
        if one.reply.raw is None:
            return one.reply
        wanted = None
        if one.label_box:
            width, height = one.picture.size
            scale = (
                float((one.reply.request or {}).get("width", width)) / width
            )  # It may have been sent smaller.
            left, top, right, bottom = (round(side * scale) for side in one.label_box)
            wanted = LabelledFace((left, top, right, bottom), (round(width * scale), round(height * scale)))
        return replace(self.placement.service.parse(one.reply.raw, wanted), request=one.reply.request)


def consent_message(counts: Sequence[tuple[Service, int]]) -> str:
    """A line for each service: how many photos would go where, at what cost, and who may keep them."""
    return "\n".join(
        f"{counted(photos, 'photo')} would be sent to {service.title} {service.destination()}, "
        f"for {_cost(photos * service.dollars_per_photo)} at list price. {service.retention}"
        for service, photos in counts
    )


def _cost(dollars: float) -> str:
    return f"about US${dollars:,.2f}" if dollars >= 0.01 else "under US$0.01"
