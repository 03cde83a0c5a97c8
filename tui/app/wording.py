"""The engine's advice names command-line flags. In the app, it names keys instead."""

from ageaudit.engine.text import printable

KEYS_FOR_FLAGS = {
    "Give --threshold to use your own.": "To use your own, press s on Gate.",
    "Give --threshold if they are on one scale, or compare them at equal cost with --gates.": (
        "If they are on one scale, press s to give one. Otherwise, o compares them at equal cost."
    ),
    "Give --threshold.": "Press s on Gate to give one.",
    "give --legal-age": "press s on Gate and set the legal age to",
    "Name an attribute that these photos have with --by.": "Press b to choose another attribute.",
    "`ageaudit gate --tradeoff` gives its whole curve.": "The chart on Gate gives its whole curve.",
    "or import them with --decision or --score": "or press n and import them as decisions or scores",
    "Use `ageaudit correct` or `ageaudit exclude` where you agree.": (
        "Where you agree, press c to correct the photo or x to exclude it."
    ),
    "`ageaudit status --left-out` lists": "Photos lists as left out",
    "takes `ageaudit run --appearance`,": "takes an audit with Appearance ticked,",
}


def in_app_words(text: str) -> str:
    """A sentence from the engine, safe to print, and with keys in place of flags."""
    for flag, key in KEYS_FOR_FLAGS.items():
        text = text.replace(flag, key)
    return printable(text)
