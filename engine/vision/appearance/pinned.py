"""Which model is used, down to the hashes of its files."""

from dataclasses import dataclass

REPOSITORY = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
NAME = "siglip-base-patch16-224"
LICENCE = "Apache-2.0"
IDENTITY = f"{REPOSITORY}@{REVISION}"
"""As fingerprints name the model."""


@dataclass(frozen=True)
class Part:
    name: str
    size: int
    sha256: str


PARTS = (
    Part("config.json", 432, "cd85b3d28829722820bcb89a2cfbb4160e55fd359249a3044da724166a8d9688"),
    Part("tokenizer.json", 2_399_357, "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920"),
    Part(
        "model.safetensors", 812_672_320, "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8"
    ),
)
