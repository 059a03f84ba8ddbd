"""One observed agent behind each kind of server."""

import os

from celery import Celery
from fastapi import FastAPI
from fastapi.responses import StreamingResponse

import groundspan


@groundspan.tool
def get_order(order_id):
    return {"order_id": order_id, "total": 84.5}


@groundspan.observe
def answer(order_id):
    get_order(order_id)
    return "That order cost $84.50."


@groundspan.observe
def stream(order_id):
    get_order(order_id)
    yield from ("That order cost ", "$84.50.")


if os.environ.get("WARM_UP"):
    answer("ORD-10000")


def wsgi(environ, start_response):
    with groundspan.label(case="served"):
        text = answer(environ["PATH_INFO"][1:])
    start_response("200 OK", [])
    return [text.encode()]


asgi = FastAPI()


@asgi.get("/{order_id}")
def streamed(order_id):
    with groundspan.label(case="served"):
        return StreamingResponse(stream(order_id))


celery = Celery(broker="filesystem://")
celery.conf.broker_transport_options = dict.fromkeys(["data_folder_in", "data_folder_out"], "queue")


@celery.task
def job(order_id):
    with groundspan.label(case="served"):
        answer(order_id)
    open(f"done/{order_id}", "w").close()  # noqa: PTH123
