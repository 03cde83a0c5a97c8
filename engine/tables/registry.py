"""Every table. A new one is a file, and a line here."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ageaudit.engine.errors import unknown

if TYPE_CHECKING:
    from ageaudit.engine.tables.shared.table import Table

# Each class is imported only when it is used.
TABLES = {
    "accuracy": ".accuracy:AccuracyTable",
    "attributes": ".attributes:AttributesTable",
    "check": ".check:CheckTable",
    "compare": ".compare:CompareTable",
    "compare_gates": ".compare_gates:CompareGatesTable",
    "compare_passes": ".compare_passes:ComparePassesTable",
    "corrections": ".corrections:CorrectionsTable",
    "correlation_summary": ".correlation_summary:CorrelationSummaryTable",
    "correlations": ".correlations:CorrelationsTable",
    "coverage": ".coverage:CoverageTable",
    "criteria": ".criteria:CriteriaTable",
    "descriptions": ".descriptions:DescriptionsTable",
    "dose_response": ".dose_response:DoseResponseTable",
    "effect_by_age": ".effect_by_age:EffectByAgeTable",
    "estimates": ".estimates:EstimatesTable",
    "exclusions": ".exclusions:ExclusionsTable",
    "findings": ".findings:FindingsTable",
    "gaps": ".gaps:GapsTable",
    "gate": ".gate:GateTable",
    "histogram": ".histogram:HistogramTable",
    "matches": ".matches:MatchesTable",
    "outcomes": ".outcomes:OutcomesTable",
    "outliers": ".outliers:OutliersTable",
    "overview": ".overview:OverviewTable",
    "photos": ".photos:PhotosTable",
    "response_times": ".response_times:ResponseTimesTable",
    "review": ".review:ReviewTable",
    "safe_threshold": ".safe_threshold:SafeThresholdTable",
    "slices": ".slices:SlicesTable",
    "sources": ".sources:SourcesTable",
    "status": ".status:StatusTable",
    "stressed": ".stressed:StressedTable",
    "strong_cells": ".strong_cells:StrongCellsTable",
    "tolerance": ".tolerance:ToleranceTable",
    "tradeoff": ".tradeoff:TradeoffTable",
    "unanswered": ".unanswered:UnansweredTable",
    "versions": ".versions:VersionsTable",
    "whatif": ".whatif:WhatIfTable",
}


def table_named(name: str) -> type[Table]:
    if name not in TABLES:
        raise unknown("table", name, TABLES)
    place = TABLES[name]
    table: type[Table] = resolve_name(f"{__package__}{place}" if place.startswith(".") else place)
    return table
