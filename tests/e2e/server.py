"""A server and its client, for the tests of `service`. Each start signs the file `starts`.

    server.py serve PORT MODEL
    server.py ask PORT REQUEST

The models `huge`, `broken` and `slow` never get ready. The requests `crash`, `oom` and `leak` harm the server.
"""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

OOM_LINE = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"


def serve(port, model):
    with open("starts", "a") as starts:
        print(model, file=starts)
    print(f"loading {model} on GPU {os.environ.get('CUDA_VISIBLE_DEVICES')}", flush=True)
    if model == "huge":
        sys.exit(OOM_LINE)
    if model == "broken":
        raise ValueError("no such weights")
    while model == "slow":
        time.sleep(1)
    # A helper in a session of its own, as an inference engine has.
    subprocess.Popen(["sleep", "1000"], start_new_session=True)
    held = []
    with socket.create_server(("127.0.0.1", port)) as server:
        while True:
            with server.accept()[0] as client:
                request = client.recv(100).decode()
                if request == "crash":
                    os.abort()
                if request == "oom":
                    sys.exit(OOM_LINE)
                if request == "leak":
                    held.append(b"x" * (400 << 20))
                    time.sleep(1000)
                if request:
                    print(f"served {request}", flush=True)
                    client.sendall(f"{model} {os.getpid()} {os.environ.get('CUDA_VISIBLE_DEVICES')}".encode())


def ask(port, request):
    with open("launches", "a") as launches:
        print(request, file=launches)
    while request.startswith("gated") and not Path("go").exists():
        time.sleep(0.02)
    with socket.create_connection(("127.0.0.1", port)) as server:
        server.sendall(request.encode())
        # Like many load generators, it exits with 0 whatever the answer.
        print(server.recv(100).decode())


{"serve": serve, "ask": ask}[sys.argv[1]](int(sys.argv[2]), sys.argv[3])
