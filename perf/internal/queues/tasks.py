"""A Celery app. Run, it sends a task for each line that a connection sends. A worker prints each task's line."""
import os
import socketserver
import sys

from celery import Celery

app = Celery("tasks", broker=os.environ["BROKER"])
app.conf.update(
    broker_transport_options={"is_secure": False, "confirm_publish": True, "polling_interval": 0.001},
    broker_pool_limit=100,
    task_acks_late=True,
    task_ignore_result=True,
    worker_enable_remote_control=False,
)


@app.task(name="echo")
def echo(line):
    os.write(1, line.encode())


class Sender(socketserver.StreamRequestHandler):
    def handle(self):
        for line in self.rfile:
            echo.delay(line.decode())
            self.wfile.write(b"SENT\n")


if __name__ == "__main__":
    socketserver.ThreadingTCPServer.request_queue_size = 128
    socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), Sender).serve_forever()
