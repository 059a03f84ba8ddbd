"""What a server says of its store, and what it keeps there."""

from groundspan_core.store import Store
from support.dumps import agent_spans, otlp_trace
from support.serving import serving

KEY = "sk-proj-" + "a1B2c3D4" * 4


def test_spans_are_kept_masked_and_health_fails_once_the_store_is_gone(tmp_path):
    with serving(tmp_path / "store", "--mask-store", "--quiet-period", "600") as server:
        assert server.send(otlp_trace(1, agent_spans(KEY))) == 200
        kept = str(list(Store(server.store).records()))
        assert "masked-key-" in kept and KEY not in kept
        assert server.request("/healthz").status == 200
        server.store.rename(tmp_path / "elsewhere")
        assert server.request("/healthz").status == 503
