"""A loopback server that stores data values, and answers as DHIS2 2.42 or its newer versions do.

It follows DHIS2's documentation and source. No live server has been compared with it.
"""

from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby

from tests.support.replay import Reply, replay_server

TOKEN = "d2p_secret"
DENGUE = {"median": "dengueMed01", "lower80": "dengueLow01", "upper80": "dengueUpp01", "level": "dengueLev01"}
HIV = {figure: element.replace("dengue", "hivhiv") for figure, element in DENGUE.items()}


def output_settings(url, elements=None, lines=""):
    named = (
        f'elements."{disease}".{figure} = "{element}"\n'
        for disease, own in (elements or {"Dengue": DENGUE}).items()
        for figure, element in own.items()
    )
    return f'\n[[outputs]]\nto = "dhis2"\nbase_url = "{url}"\n{lines}\n{"".join(named)}'


@dataclass
class Dhis2:
    newer: bool
    url: str = ""
    values: dict = field(default_factory=dict)  # by element, unit and period
    received: Counter = field(default_factory=Counter)  # the same keys, in imports that were no dry run
    imports: list = field(default_factory=list)  # the query of each
    unknown_units: set = field(default_factory=set)
    without_data_set: set = field(default_factory=set)  # elements, which newer versions refuse as a group
    closed: set = field(default_factory=set)  # periods
    stores_zeros: bool = True
    readable: bool = True
    down: bool = False
    calendar: str = "iso8601"
    after_import: object = None  # called with the number of imports, before the answer leaves

    def answer(self, request):
        if self.down:
            return Reply(status=503)
        if request.headers["Authorization"] != f"ApiToken {TOKEN}":
            return Reply({"httpStatusCode": 401, "message": "Unauthorized"}, 401)
        if request.path.endswith("/system/info"):
            return {"calendar": self.calendar}
        return self.read(request) if request.body is None else self.take(request)

    def read(self, request):
        if not self.readable:
            return Reply({"httpStatusCode": 403, "message": "Forbidden"}, 403)
        asked = [set(request.query[name]) for name in ("dataElement", "orgUnit", "period")]
        found = [
            {"dataElement": key[0], "orgUnit": key[1], "period": key[2], "value": str(value)}
            for key, value in self.values.items()
            if all(part in wanted for part, wanted in zip(key, asked, strict=True))
        ]
        return {"dataValues": found} if found else {}

    def take(self, request):
        rows, counts, conflicts, status = request.body["dataValues"], Counter(), [], "SUCCESS"
        keys = [(row["dataElement"], row["orgUnit"], row["period"]) for row in rows]
        dry = request["dryRun"] == "true"
        self.imports.append({name: request[name] for name in request.query} | {"size": len(rows)})
        self.received.update(() if dry else keys)
        for lacking, group in groupby(sorted(enumerate(keys), key=self.lacks_set), self.lacks_set):
            if lacking and self.newer:
                conflicts.append({"errorCode": "E8003", "value": "Data set detection failed"})
                status = "ERROR"
                continue
            for index, key in group:
                if lacking or key[1] in self.unknown_units or key[2] in self.closed:
                    code = "E7633" if lacking else "E8107" if self.newer else "E7612"
                    code = ("E8030" if self.newer else "E7644") if key[2] in self.closed else code
                    conflicts.append({"errorCode": code, "value": f"Refused: `{key[1]}`", "indexes": [index]})
                    counts["ignored"] += 1
                else:
                    value = None if request["importStrategy"] == "DELETE" else int(rows[index]["value"])
                    counts[self.store(key, value, dry)] += 1
        status = "WARNING" if conflicts and status != "ERROR" else status
        if self.after_import:
            self.after_import(len(self.imports))
        code = 409 if status == "ERROR" or (status == "WARNING" and not self.newer) else 200
        counted = {name: counts[name] for name in ("imported", "updated", "ignored", "deleted")}
        summary = {"status": status, "importCount": counted, "conflicts": conflicts}
        return Reply(
            {"httpStatusCode": code, "status": "OK" if code == 200 else status, "response": summary}, code
        )

    def lacks_set(self, numbered):
        return numbered[1][0] in self.without_data_set

    def store(self, key, value, dry):
        before = self.values.get(key)
        if value == 0 and not self.stores_zeros:
            return "updated" if self.newer else "ignored"
        if value == before and not self.newer:
            return "ignored"
        if not dry:
            self.values.pop(key, None)
            self.values |= {} if value is None else {key: value}
        return "deleted" if value is None else "updated" if self.newer or before is not None else "imported"


@contextmanager
def dhis2_server(newer=False):
    with replay_server() as server:
        dhis2 = Dhis2(newer, server.url)
        server.on("/api/", dhis2.answer)
        yield dhis2
