"""Stand-ins for OpenHermit's gateway, Postgres and psql, each chosen by the name that this file is run under.

The gateway has one tool, `exec`, and speaks to a real model server. The database is SQLite behind a port.
"""

import json
import os
import re
import socket
import sys
from pathlib import Path

TABLES = """
CREATE TABLE agents (agent_id PRIMARY KEY);
CREATE TABLE memories (agent_id, memory_key, content, updated_at, PRIMARY KEY (agent_id, memory_key));
CREATE TABLE instructions (agent_id, key, content);
CREATE TABLE user_identities (user_id, channel, channel_user_id, created_at);
CREATE TABLE user_agents (user_id, agent_id, role);
CREATE TABLE session_events (id INTEGER PRIMARY KEY, agent_id, session_id, ts, event_type, content, payload);
"""


def sql(script, *values):
    with socket.create_connection(("127.0.0.1", 5432)) as connection:
        connection.sendall(json.dumps([script, values]).encode() + b"\n")
        answer = json.loads(connection.makefile().readline() or '"FATAL:  the server is away"')
    if isinstance(answer, str):
        sys.exit(answer)
    return answer


def postgres():
    import sqlite3

    def build(*pairs):
        row = dict(zip(pairs[::2], pairs[1::2], strict=True))
        return json.dumps(row | {"payload": json.loads(row["payload"])})

    database = sqlite3.connect(":memory:")
    database.create_function("now", 0, lambda: "2026-01-01")
    database.create_function("json_build_object", -1, build)
    server = socket.create_server(("127.0.0.1", 5432))
    while True:
        with server.accept()[0] as connection, connection.makefile() as lines:
            script, values = json.loads(lines.readline())
            try:
                with database:
                    database.execute("BEGIN")
                    parts = filter(str.strip, re.split(r";\s*(?:\n|$)", script))
                    answer = [row for part in parts for row in database.execute(part, values)]
            except sqlite3.Error as error:
                said = re.sub(r"no such (\w+): (\S+)", r'\1 "\2" does not exist', str(error))
                answer = f"ERROR:  {said.replace('table', 'relation')}\nLINE 1: ..."
            connection.sendall(json.dumps(answer).encode() + b"\n")


def psql():
    from argparse import ArgumentParser

    parser = ArgumentParser(add_help=False)
    parser.add_argument("--command", "-c")
    parser.add_argument("--output")
    parser.add_argument("--set", "-v", action="append", default=[])
    given = parser.parse_known_args()[0]
    script = given.command or sys.stdin.read()
    for name, _, value in (setting.partition("=") for setting in given.set):
        script = script.replace(f":'{name}'", "'{}'".format(value.replace("'", "''")))
    printed = "".join("|".join(map(str, row)) + "\n" for row in sql(script))
    Path(given.output).write_text(printed) if given.output else sys.stdout.write(printed)


def pg_dump():
    Path(sys.argv[1].removeprefix("--file=")).write_text("-- a dump\n")


class Gateway:
    """Its methods are named for the routes."""

    def __init__(self):
        self.config, self.secrets = {"model": {"max_tokens": 100}}, {}
        self.shells, self.histories, self.running = [], {}, set()

    def post_agents(self, body):
        if sql("SELECT 1 FROM agents WHERE agent_id = ?", body["agentId"]):
            return 409
        return sql("INSERT INTO agents VALUES (?)", body["agentId"])

    def post_users(self, body):
        known = sql("SELECT user_id FROM user_identities WHERE channel_user_id = ?", body["channelUserId"])
        if not known:
            sql("INSERT INTO user_identities VALUES ('new', 'cli', ?, '')", body["channelUserId"])
        return {"userId": known[0][0] if known else "new", "created": not known}

    def post_members(self, body, agent):
        return sql("INSERT INTO user_agents VALUES (?, ?, ?)", body["userId"], agent, body["role"])

    def get_health(self, _, agent=None):
        return {"status": "running" if agent in self.running else "stopped"}

    def post_manage(self, _, agent, action):
        self.running.add(agent)

    def get_sandboxes(self, _, agent):
        return self.shells

    def post_sandboxes(self, body, agent):
        self.shells.append(body)

    def get_config(self, _, agent):
        return self.config

    def put_config(self, body, agent):
        self.config = body

    def put_secrets(self, body, agent, name):
        self.secrets[name] = body["value"]

    def put_instructions(self, body, agent, key):
        return sql("INSERT INTO instructions VALUES (?, ?, ?)", agent, key, body["content"])

    def get_sessions(self, _, agent, session, __):
        rows = sql("SELECT event_type, content FROM session_events WHERE session_id = ?", session)
        return [{"role": role, "content": content} for role, content in rows]

    def post_sessions(self, body, agent, session=None, _=None):
        from threading import Timer
        from urllib.error import HTTPError

        if session is None:
            self.histories[body["sessionId"]] = []
            return self.store(body["sessionId"], "session_started")
        self.store(session, "user", body["text"])
        self.histories[session].append({"role": "user", "content": body["text"]})
        try:
            while calls := (message := self.ask_model(session)).get("tool_calls"):
                for call in calls:
                    self.run_tool(session, call)
        except HTTPError as error:
            return {"text": None, "error": f"{error.code} {error.read().decode()}"}
        # Like the real one, it answers before it has stored the reply.
        Timer(0.2, self.store, (session, "assistant", message["content"])).start()
        return {"text": message["content"]}

    def ask_model(self, session):
        from urllib.request import Request, urlopen

        model, history = self.config["model"], self.histories[session]
        key = self.secrets[f"{model['provider'].upper()}_API_KEY"]
        body = json.dumps({"model": model["model"], "messages": history}).encode()
        asking = Request(f"{model['base_url']}/chat/completions", body, {"Authorization": f"Bearer {key}"})
        history.append(json.load(urlopen(asking))["choices"][0]["message"])
        return history[-1]

    def run_tool(self, session, call):
        import subprocess

        arguments = json.loads(call["function"]["arguments"])
        self.store(session, "tool_call", name="exec", args=arguments, toolCallId=call["id"])
        roles = "SELECT role FROM user_agents JOIN user_identities USING (user_id) WHERE channel_user_id = ?"
        said, is_owner = "Tool exec not found", sql(roles, os.environ["USER"]) == [["owner"]]
        if is_owner:
            command, folder = ["sh", "-lc", arguments["command"]], self.shells[0]["config"]["cwd"]
            said = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
        content = json.dumps({"content": [{"type": "text", "text": said}], "details": {}})
        self.store(session, "tool_result", name="exec", isError=not is_owner, payload_content=content)
        self.histories[session].append({"role": "tool", "tool_call_id": call["id"], "content": said})

    def store(self, session, kind, text=None, payload_content=None, **payload):
        row = (session, kind, text, json.dumps({**payload, "content": payload_content or text}))
        sql("INSERT INTO session_events VALUES (NULL, 'main', ?, '2026-01-01T00:00:00Z', ?, ?, ?)", *row)


def hermit():
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
    from urllib.parse import unquote

    gateway = Gateway()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            parts = [*map(unquote, self.path.partition("?")[0].removeprefix("/api").split("/")[1:])]
            name, *more = [parts[2], parts[1], *parts[3:]] if len(parts) > 2 else parts
            is_admin = self.headers["Authorization"] == f"Bearer {os.environ['GATEWAY_ADMIN_TOKEN']}"
            found = getattr(gateway, f"{self.command.lower()}_{name}")(body, *more) if is_admin else 401
            self.send_response(found if isinstance(found, int) else 200)
            self.end_headers()
            self.wfile.write(json.dumps(found).encode())

        do_GET = do_POST = do_PUT = answer

    sql(TABLES)
    print("listening", flush=True)
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["GATEWAY_PORT"])), Handler).serve_forever()


PROGRAMS = {program.__name__: program for program in (postgres, psql, pg_dump, hermit)}


def write_gateway(folder, **settings):
    """The file for `--gateway`, beside a folder with these programs."""
    (folder / "programs" / "bin").mkdir(parents=True, exist_ok=True)
    for name in PROGRAMS:
        program = folder / "programs" / "bin" / name
        program.write_text(f"#!{Path(sys._base_executable).resolve()} -IS\n{Path(__file__).read_text()}")
        program.chmod(0o755)
    path = folder / "gateway.yaml"
    path.write_text(json.dumps({"programs": ["programs"], "database": "postgres", **settings}))
    return path


if __name__ == "__main__":
    PROGRAMS[Path(sys.argv[0]).name]()
