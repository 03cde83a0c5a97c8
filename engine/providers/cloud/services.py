"""The cloud services by name, and what the user is told before any photo goes to one."""

from collections.abc import Sequence

from ageaudit.engine.providers.cloud.aws import AWS
from ageaudit.engine.providers.cloud.azure import AZURE
from ageaudit.engine.providers.cloud.service import Service
from ageaudit.engine.text import counted

__all__ = ["SERVICES", "Service", "consent_message"]

SERVICES = {"aws": AWS, "azure": AZURE}


def consent_message(counts: Sequence[tuple[Service, int]]) -> str:
    """A line for each service: how many photos would go where, at what cost, and who may keep them."""
    return "\n".join(
        f"{counted(photos, 'photo')} would be sent to {service.title} {service.destination()}, "
        f"for {_cost(photos * service.dollars_per_photo)} at list price. {service.retention}"
        for service, photos in counts
    )


def _cost(dollars: float) -> str:
    return f"about US${dollars:,.2f}" if dollars >= 0.01 else "under US$0.01"
