import shutil
import subprocess
import sys

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor

import groundspan
from groundspan_core.errors import StoreError
from groundspan_core.store import Store
from groundspan_exporters.parquet import ParquetSpanExporter
from support.dumps import INVENTED, agent_spans

NEVER_FLUSHES = """
import os
from groundspan import ParquetSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(ParquetSpanExporter("traces")))
os.chdir("elsewhere")
provider.get_tracer("app").start_span("last words").end()
"""


def provider_with(processor):
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(processor)
    return provider


@pytest.mark.parametrize("processor", [BatchSpanProcessor, SimpleSpanProcessor])
def test_any_provider_fills_a_store_that_can_be_scored(tmp_path, processor):
    provider = provider_with(processor(ParquetSpanExporter(tmp_path)))
    tracer = provider.get_tracer("app")
    (name, attributes), *children = agent_spans(INVENTED)
    with tracer.start_as_current_span(name, attributes=attributes) as root:
        for name, attributes in children:
            tracer.start_span(name, attributes=attributes).end()
    provider.shutdown()
    [result] = groundspan.score(tmp_path)
    assert result.trace_id == f"{root.context.trace_id:032x}"
    assert [finding.check for finding in result.errors] == ["invented_argument"]


def test_spans_are_stored_at_exit_and_where_the_path_first_led(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    subprocess.run([sys.executable, "-c", NEVER_FLUSHES], cwd=tmp_path, check=True)
    assert [span.name for span in Store(tmp_path / "traces").records()] == ["last words"]


def test_a_failed_write_is_logged_and_a_deleted_store_is_made_again(tmp_path, caplog):
    path = tmp_path / "store"
    tracer = provider_with(SimpleSpanProcessor(ParquetSpanExporter(path))).get_tracer("app")
    (path / "spans").touch()
    tracer.start_span("lost").end()
    assert "spans were not stored" in caplog.text
    shutil.rmtree(path)
    tracer.start_span("kept").end()
    assert [span.name for span in Store(path).records()] == ["kept"]


def test_a_wrong_folder_is_refused_at_set_up(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(StoreError, match="holds other things"):
        ParquetSpanExporter(tmp_path)
