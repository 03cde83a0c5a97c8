"""The view `photo_facts`, for people who read a study with SQL: a row for each case, attributes as JSON."""

from collections.abc import Sequence

from ageaudit.db import corrections, label_values, results, stages, steps, values
from ageaudit.db.connection import Connection, schema_editor


def refresh(db: Connection) -> None:
    """Write the view again if the steps or the attributes have changed."""
    measures = steps.measures(db).values()
    measure_columns = [column for step in measures for column in values.columns(db, step.id)]
    measuring = stages.measuring(db)
    measured = f"""SELECT k.name, k.kind, {_corrected("k.name", _value(measure_columns, "m.id"))} AS value
        FROM steps s CROSS JOIN results m CROSS JOIN value_columns k
        WHERE s.role = 'measure' AND m.step_id = s.id AND m.variant_id = 0 AND m.target_id = c.target_id
        AND k.step_id = s.id"""
    given = """SELECT k.name, k.value, rank FROM case_labels CROSS JOIN label_values k USING (label_id)
        WHERE case_id = c.id AND NOT superseded LIMIT -1"""  # The limit has each value unpacked just once.
    labelled = f"""SELECT k.name, {_corrected("'label.' || k.name", "k.value")} AS shown, min(rank)
        FROM ({given}) k WHERE shown IS NOT NULL GROUP BY k.name"""
    estimate = _case(
        "v.id",
        {
            provider.id: f"(SELECT {results.ANSWER} FROM results r WHERE {stages.is_result_of(provider)})"
            for provider in steps.providers(db)
        },
    )
    view = f"""SELECT c.file, c.subject, c.age_low, c.age_high, {stages.INGEST.outcome} AS outcome,
        (SELECT sha256 FROM targets t JOIN images i ON i.id = t.image_id WHERE t.id = c.target_id) AS sha256,
        iif(r.id IS NULL, NULL, {measuring.outcome}) AS measure_outcome,
        iif(r.id IS NULL, NULL, (
            SELECT json_group_object(name, iif(kind = 'flag', json(iif(value, 'true', 'false')), value))
            FROM ({measured}) WHERE value IS NOT NULL)) AS measures,
        (SELECT json_group_object(name, shown) FROM ({labelled})) AS labels,
        (SELECT json_group_object(v.name, {estimate}) FROM steps v WHERE v.role != 'measure') AS estimates
    FROM cases c {measuring.join}"""
    schema_editor(db).create_view("label_values", label_values.VIEW, replace=True)
    schema_editor(db).create_view("photo_facts", view, replace=True)


def _corrected(attribute: str, value: str) -> str:
    correction = (
        f"SELECT x.value FROM corrections x WHERE x.attribute = {attribute} AND {corrections.APPLIES}"
    )
    return f"coalesce(({correction}), {value})"


def _value(columns: Sequence[values.Column], row_id: str) -> str:
    """SQL for what the column described by `value_columns k` holds in one row."""
    return _case(
        "k.id", {one.id: f"(SELECT {one.sql_name} FROM {one.table} WHERE id = {row_id})" for one in columns}
    )


def _case(key: str, choices: dict[int, str]) -> str:
    if not choices:
        return "NULL"
    return f"CASE {key} {' '.join(f'WHEN {number} THEN {value}' for number, value in choices.items())} END"
