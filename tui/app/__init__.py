"""The Textual app.

Imports go one way. `main` is the window, and `controller` moves between pages and follows jobs. Under them
lie `job_forms`, `screens` and `widgets`, and at the bottom the state and the helpers that all of them share.
"""

from ageaudit.tui.app.main import open_app

__all__ = ["open_app"]
