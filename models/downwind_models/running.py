"""Runs a plugin, for the command line and the job worker alike."""

import json
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from downwind_models.errors import InputError
from downwind_models.plugin import REPORT, REPORT_DATA, RESULT, Context, Inputs, Plugin, Progress
from downwind_models.report import Report
from downwind_models.validation import input_files


def example_inputs(plugin: Plugin, folder: Path) -> dict[str, object]:
    """Writes the plugin's generated files into `folder`. Validate what it returns with `on_disk`."""
    with _scratch_in(folder):
        return dict(resolve_name(plugin.example)(folder))


def run_plugin(
    plugin: Plugin,
    inputs: Inputs,
    folder: Path,
    progress: Progress = lambda share, message: None,
    *,
    generated: bool = False,
) -> dict[str, Any]:
    """Writes the plugin's files, the report and result.json into `folder`, and returns the last.

    A run that fails changes no file in `folder`. `generated` says that the inputs are the example's.
    """
    _spare_inputs(plugin, inputs, folder)
    done = 0.0

    def forward(share: float, message: str) -> None:
        nonlocal done
        done = min(max(done, float(share)), 1.0)
        progress(done, message)

    with _scratch_in(folder) as name:
        scratch, report = Path(name), Report()
        context = Context(inputs.seed, np.random.default_rng(inputs.seed), scratch, forward, report)
        forward(0, "Starting")
        results = plugin.results.model_validate(resolve_name(plugin.run)(inputs, context))
        files = _written(plugin, scratch)
        result = {
            "model": plugin.id,
            "version": plugin.version,
            "seed": inputs.seed,
            "inputs": inputs.model_dump(mode="json"),
            "generated_inputs": generated,
            "scores": {},
            # By way of Pydantic's JSON, which has null for NaN and infinity. The fallback is for NumPy.
            **json.loads(results.model_dump_json(fallback=lambda value: value.tolist())),
            "files": files,
            "warnings": report.warnings,
            "notes": report.notes,
        }
        text = json.dumps(result, indent=2, ensure_ascii=False, allow_nan=False)
        data, html = report.written(plugin, result)
        # A file name that is not UTF-8 must not cost a finished run.
        for file, content in ((RESULT, text + "\n"), (REPORT_DATA, data), (REPORT, html)):
            (scratch / file.name).write_text(content, encoding="utf-8", errors="replace")
        forward(1, "Done")
        for each in files:
            (scratch / each).replace(folder / each)
    return result


def _scratch_in(folder: Path) -> TemporaryDirectory[str]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return TemporaryDirectory(prefix=".running-", dir=folder)
    except OSError as error:
        raise InputError(f"Cannot write to the folder {folder.name!r}: {error.strerror}.") from error


def _spare_inputs(plugin: Plugin, inputs: Inputs, folder: Path) -> None:
    there = [path for file in plugin.all_files if (path := folder / file.name).exists()]
    for file in input_files(inputs):
        if any(file.path.samefile(path) for path in there):
            raise InputError(f"{file.field}: this run would overwrite {file.name}. Choose another --out.")


def _written(plugin: Plugin, scratch: Path) -> list[str]:
    written = {path.name for path in scratch.iterdir()}
    if missing := {file.name for file in plugin.files if not file.optional} - written:
        raise RuntimeError(f"{plugin.id} did not write {', '.join(sorted(missing))}")
    if undeclared := written - {file.name for file in plugin.files}:
        raise RuntimeError(f"{plugin.id} wrote {', '.join(sorted(undeclared))}, which its spec does not list")
    return [file.name for file in plugin.all_files if file.name in written or file not in plugin.files]
