BEGIN TRANSACTION;
CREATE TABLE charges (
        run TEXT NOT NULL, model TEXT NOT NULL, item TEXT NOT NULL, iteration INTEGER NOT NULL,
        warmup INTEGER NOT NULL, purpose TEXT NOT NULL, spend TEXT NOT NULL);
INSERT INTO "charges" VALUES('20261225-092707-cb85','anthropic/claude-sonnet-4.5','1',1,0,'model','{"requests": 1, "known_usd": 2.7e-05, "source": "provider_billed", "input_tokens": 4, "output_tokens": 1}');
CREATE TABLE runs (id TEXT PRIMARY KEY, started_at REAL NOT NULL, run TEXT NOT NULL);
INSERT INTO "runs" VALUES('20261225-092707-cb85',1.79819082706755781174e+09,'{"kind": "prompts", "title": "prompts.txt", "models": ["anthropic/claude-sonnet-4.5"], "items": ["1"], "iterations": 1, "warmup": 0, "parallel": 1, "budget_usd": null, "simulated": false, "spec": {"prompts": [{"text": "Say hello.", "system": "", "expect": [], "expect_regex": ""}], "warnings": [], "settings": {"base_url": "http://127.0.0.1:44025/v1", "api_key_env": null, "max_tokens": 4096, "temperature": null, "timeout": 120, "retries": 3, "agent": null, "no_sandbox": false, "profile": null}, "endpoints": {"anthropic/claude-sonnet-4.5": "http://127.0.0.1:44025/v1"}}, "id": "20261225-092707-cb85", "started_at": 1798190827.0675578, "state": "finished", "stopped": {}}');
CREATE TABLE trials (
        run TEXT NOT NULL, model TEXT NOT NULL, item TEXT NOT NULL, iteration INTEGER NOT NULL,
        warmup INTEGER NOT NULL, started_at REAL NOT NULL, outcome TEXT NOT NULL, spend TEXT NOT NULL,
        judge_spend TEXT NOT NULL, UNIQUE (run, model, item, iteration, warmup));
INSERT INTO "trials" VALUES('20261225-092707-cb85','anthropic/claude-sonnet-4.5','1',1,0,1.79819082707111072534e+09,'{"score": null, "error": null, "message": "", "latency_ms": 24.39335700000811, "ttft_ms": 24.007367999729468, "answer": "Done.", "stops_model": false, "retry": false, "details": {"finish_reason": "stop"}}','{"requests": 1, "known_usd": 2.7e-05, "source": "provider_billed", "input_tokens": 4, "output_tokens": 1}','{}');
CREATE INDEX charges_by_run ON charges (run);
COMMIT;
PRAGMA application_id = 1213486409;
PRAGMA user_version = 1;
