"""A corpus, a policy, a model client and a runner of your own, for task mode. A config names them so:

corpus_path: own_code:Records
corpus_options: {database: erp.db}
policy_path: own_code:TenantPolicy
policy_options: {tenants: {noor: north, ravi: south}}
provider_path: own_code:Gateway
runner_path: own_code:runner
"""

import json
import sqlite3

from groundspan.providers import UserTurn, connect


class Records:
    def __init__(self, database):
        self.db = sqlite3.connect(database)

    def fetch(self, artifact_id, as_of=None):
        body = self._field("body", artifact_id)
        return body and {"id": artifact_id, **json.loads(body)}

    def search(self, query, artifact_type=None, as_of=None, limit=10):
        sql = "SELECT ref FROM records WHERE instr(body, ?) AND module = coalesce(?, module) LIMIT ?"
        return [{"id": ref} for (ref,) in self.db.execute(sql, (query, artifact_type, limit))]

    def timestamp_of(self, artifact_id):
        return self._field("saved_at", artifact_id)

    def subsystem_of(self, artifact_id):
        return self._field("module", artifact_id)

    def list_ids(self, subsystem=None):
        sql = "SELECT ref FROM records WHERE module = coalesce(?, module)"
        return [ref for (ref,) in self.db.execute(sql, (subsystem,))]

    def _field(self, column, ref):
        row = self.db.execute(f"SELECT {column} FROM records WHERE ref = ?", (ref,)).fetchone()
        return row and row[0]


class TenantPolicy:
    def __init__(self, tenants):
        self.tenants = tenants

    def role_for_actor(self, actor_id):
        return "buyer" if actor_id in self.tenants else None

    def subsystems_for_role(self, role):
        return {"vendors", "orders"}

    def visible_artifacts(self, actor_id, all_artifact_ids, as_of=None, corpus=None):
        own = self.tenants[actor_id]
        return {name for name in all_artifact_ids if corpus.fetch(name).get("tenant") == own}


class Gateway:
    provider = "acme"

    def __init__(self, model, base_url):
        self.model, self.address = model, base_url
        self.upstream = connect(model, base_url=base_url)

    def complete(self, request):  # takes a ModelRequest, gives a ModelReply, raises ModelError
        return self.upstream.complete(request)


def runner(session):
    records = [session.fetch(hit["id"]) for hit in session.search(session.prompt, limit=5)]
    return session.ask([UserTurn(f"{session.prompt}\n\n{records}")], tools=[]).text
