from asgiref.sync import sync_to_async
from django.db import connection

from tickwell.django import app


@app.job
def connection_id():
    with connection.cursor() as cursor:
        cursor.execute("SELECT CONNECTION_ID()")
        return cursor.fetchone()[0]


@app.job
async def async_connection_id():
    return await sync_to_async(connection_id.handler.function)()


app.job(connection_id, name="isolated_connection_id", isolate=True)
