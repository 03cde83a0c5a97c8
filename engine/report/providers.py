"""What identifies each provider and its version, and how quickly it answered.

All of it comes from the provider's fingerprint, which holds only digests of what could be secret.
"""

from ageaudit.engine.records import StoredStep
from ageaudit.engine.report.audit import Audit
from ageaudit.engine.report.blocks import Blocks, Text, table
from ageaudit.engine.steps.providers.model_files import FILE, PLACE, READ, REVISION
from ageaudit.engine.text import capitalised

SHORT_REVISION = 12
_KINDS = {
    "api": "a web service",
    "aws": "Amazon's web service",
    "azure": "Microsoft's web service",
    "function": "a Python function",
    "hf": "a Hugging Face model",
    "py": "a Python function",
}
_TITLES = {
    "request": "digest of the request",
    "reading": "digest of how replies are read",
    "limits": "digest of the size limits",
}


def in_brief(stored: StoredStep) -> str:
    """Such as `a web service at vendor.example, version 2.1`."""
    if stored.imported:
        return "imported answers"
    kind, fingerprint = stored.spec.partition(":")[0], stored.fingerprint
    words = _KINDS.get(kind, "a model run by the tester")
    if kind == "api":
        words += f" at {fingerprint['host']}"
        if "version" in fingerprint:
            words += f", version {fingerprint['version']}"
    elif REVISION in fingerprint:
        model, _, revision = fingerprint[REVISION].rpartition("@")
        words += f", {model}, revision {revision[:SHORT_REVISION]}"
    return words


def in_full(stored: StoredStep, audit: Audit) -> str:
    parts = [
        capitalised(in_brief(stored)),
        f"gives {audit.scales[stored.name].description}",
        f"added {stored.added} UTC",
    ]
    if audit.file_names:
        parts.append(stored.spec)
    for key, value in stored.fingerprint.items():
        if key.startswith((FILE, READ)):
            name = key.partition(":")[2] if audit.file_names else "a model file"
            parts.append(f"{name}: SHA-256 {value}")
        elif key != PLACE or audit.file_names:
            parts.append(f"{_TITLES.get(key, key)}: {value}")
    return "; ".join(parts)


def response_times(audit: Audit) -> Blocks:
    """Nothing, where no answer was timed."""
    times = audit.study.table("response_times", **audit.everyone.scope())
    if not times.rows["n"].any():
        return
    caption = (
        "How long the provider took over one photo, from the tester's own computer. Half of the answers came "
        "within the median, and 95 in 100 within the 95th percentile."
    )
    yield table("response_times", times.rows, caption)
    for note in times.notes:
        yield Text(str(note), "note")
