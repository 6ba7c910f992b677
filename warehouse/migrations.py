"""Brings a store's tables up to this release. Each numbered folder in sql/migrations is one step."""

from warehouse.errors import WarehouseError
from warehouse.scripts import SQL, query_text
from warehouse.store import Store
from warehouse.views import create_views


def migrate(store: Store) -> None:
    steps = {int(folder.name): folder for folder in sorted((SQL / "migrations").iterdir())}
    with store.transaction() as connection:
        (version,) = connection.execute(query_text("schema_version")).fetchall()[0]
        if version > max(steps):
            raise WarehouseError(f"{store.path} was written by a newer casecast. Upgrade casecast to use it.")
        for number in (number for number in steps if number > version):
            for script in sorted(steps[number].glob("*.sql")):
                connection.execute(script.read_text(encoding="utf-8"))
            connection.execute("insert into private.migrations values (?, now())", [number])
        create_views(connection)
