"""Telling the demo's study from a real one, so that it is never mistaken for an audit."""

from ageaudit.engine.api.contents import Contents

NOTICE = (
    "This study is synthetic: its faces are drawn, and its two estimators were fitted on other drawn faces."
)
DEMO_PROVIDERS = [f"py:ageaudit.engine.demo.estimators:{name}" for name in ("clean", "varied")]


def is_demo(study: Contents) -> bool:
    return any(spec in DEMO_PROVIDERS for spec in study.specs().values())
