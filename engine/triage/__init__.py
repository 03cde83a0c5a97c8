"""Triage: an audit put to work on photos with no ages.

Imports go one way. `case_file` is the API, and `report` its page. Under them lie `job` with `intake` and
`backlog`, which fill a case file, and `summary` and `queue`, which read one. At the bottom are `rule`,
`audit` and `unlike`.
"""
