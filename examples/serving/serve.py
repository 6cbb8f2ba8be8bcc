"""Serves a Hugging Face model's embeddings over HTTP: serve.py MODEL PORT. It listens once it has loaded."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import torch
from transformers import AutoModel, AutoTokenizer

name, port = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(name)
model = AutoModel.from_pretrained(name).eval()
tokenizer_lock = threading.Lock()


class Embeddings(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        with tokenizer_lock:
            tokens = tokenizer(text, return_tensors="pt", truncation=True)
        with torch.inference_mode():
            embedding = model(**tokens).last_hidden_state[0].mean(dim=0)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(embedding.tolist()).encode())


class Server(ThreadingHTTPServer):
    request_queue_size = 128


print(f"serving {name}")
Server(("127.0.0.1", int(port)), Embeddings).serve_forever()
