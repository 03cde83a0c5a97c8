"""Each table's calculation as a function of frames and options, for tests that need no study."""

from dataclasses import fields

from ageaudit.engine.tables.registry import table_named
from ageaudit.engine.tables.shared.pairs import PairTable
from ageaudit.engine.tables.shared.table import CasesTable


def rows_of(name):
    table = table_named(name)
    option_names = {option.name for option in fields(table)}

    def rows(*frames, **keywords):
        options = {key: keywords.pop(key) for key in option_names & keywords.keys()}
        if issubclass(table, PairTable):
            options |= {"a": "a", "b": "b"}
        if issubclass(table, CasesTable):
            keywords.setdefault("provider", "unnamed")
        if "reject" in options:
            options["reject"] = tuple(map(str, options["reject"]))
        return table(**options).rows(*frames, **keywords)

    return rows


accuracy = rows_of("accuracy")
error_histogram = rows_of("histogram")
check = rows_of("check")
compare = rows_of("compare")
compare_gates = rows_of("compare_gates")
correlations = rows_of("correlations")
correlation_summary = rows_of("correlation_summary")
coverage = rows_of("coverage")
dose_response = rows_of("dose_response")
effect_by_age = rows_of("effect_by_age")
findings = rows_of("findings")
gate = rows_of("gate")
outliers = rows_of("outliers")
safe_threshold = rows_of("safe_threshold")
slices = rows_of("slices")
strong_cells = rows_of("strong_cells")
tolerance = rows_of("tolerance")
whatif = rows_of("whatif")
