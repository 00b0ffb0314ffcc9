import httpx
import pytest

from tests.support.hermes import NEWEST, RealHermes
from tests.support.model_server import SONNET, ModelServer, Reply, call, on_message


def ask(server, text, **body):
    body |= {"model": SONNET, "messages": [{"role": "user", "content": text}]}
    return httpx.post(f"{server.base_url}/chat/completions", json=body, trust_env=False, timeout=60)


def test_the_server_caches_bills_and_fails_as_scripted():
    busy = Reply(status=429, headers={"Retry-After": "2"})
    with ModelServer(on_message({"busy": [busy, "Ready."], "cut": Reply("x" * 99, cut_off=True)})) as server:
        first, second = (ask(server, "a" * 8000).json()["usage"] for _ in range(2))
        assert first["cost"] == pytest.approx((1992 * 3.75 + 9 * 3 + 15) / 1e6)
        assert second["prompt_tokens_details"] == {"cached_tokens": 1920, "cache_write_tokens": 72}
        assert ask(server, "busy").headers["Retry-After"] == "2"
        assert "Ready." in ask(server, "busy", stream=True).text
        with pytest.raises(httpx.RemoteProtocolError):
            ask(server, "cut", stream=True)
    assert (len(server.requests), len(server.billed)) == (5, 4)


@pytest.mark.hermes
def test_real_hermes_counts_what_the_server_bills(tmp_path):
    script = on_message({"greeting": [call("write_file", path="hello.txt", content="Hello"), "Written."]})
    with ModelServer(script) as server:
        hermes = RealHermes(NEWEST, tmp_path, server)
        result = hermes.chat("Write a greeting")
    assert result.output.endswith("Written.")
    assert (hermes.workspace / "hello.txt").read_text() == "Hello"
    (session,) = hermes.query("SELECT * FROM sessions WHERE id = ?", result.session_id)
    calls = [request for request in server.billed if request.purpose == "main"]
    assert session["api_call_count"] == len(calls) == 2
    assert session["cache_read_tokens"] > 10_000
    assert session["estimated_cost_usd"] == pytest.approx(sum(request.cost for request in calls))
