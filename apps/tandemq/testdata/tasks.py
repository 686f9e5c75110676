"""A Celery app whose broker is SQS. Run, it sends tasks; each that a worker runs prints a line."""
import os

from celery import Celery

app = Celery("tasks", broker=os.environ["BROKER"])
app.conf.broker_transport_options = {"is_secure": False, "region": "us-east-1"}


@app.task(name="square")
def square(n):
    os.write(1, b"square %d\n" % (n * n))


if __name__ == "__main__":
    for n in range(20):
        square.delay(n)
