"""Leave out Thebe, which runs code on a remote server. Jupyter Book always loads it, twice."""

from typing import Any


def setup(app: Any) -> dict[str, bool]:
    """Register with Sphinx."""
    app.connect("html-page-context", _drop_scripts, priority=900)
    return {"parallel_read_safe": True}


def _drop_scripts(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    context["script_files"] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes}"
    ]
