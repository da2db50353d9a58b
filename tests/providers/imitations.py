"""Loopback servers that answer as each product's documentation says it does."""

import json

from tests.providers.loopback import Loopback, Response, as_json


class LmStudio(Loopback):
    """Grants at most `memory` tokens of window, as its MLX engine does. `usual_window` is the user's setting in it."""

    def __init__(self, loaded=None, memory=100_000):
        super().__init__()
        self.loaded = {key: [(key, window)] for key, window in (loaded or {}).items()}
        self.memory = memory
        self.usual_window = 4096
        self.routes |= {
            "/v1/models": {"data": [{"id": key, "owned_by": "organization_owner"} for key in ("qwen/coder", "nomic")]},
            "/api/v1/models": self.list_models,
            "/api/v1/models/load": self.load,
            "/api/v1/models/unload": self.unload,
        }

    def unknown(self, request):
        return {"error": f"Unexpected endpoint or method. ({request.method} {request.path})"}

    def list_models(self, request):
        def llm(key, size, tools):
            instances = [
                {"id": name, "config": {"context_length": window, "parallel": 4}}
                for name, window in self.loaded.get(key, [])
            ]
            described = {"type": "llm", "key": key, "display_name": key.title(), "params_string": size}
            abilities = {"vision": not tools, "trained_for_tool_use": tools}
            return described | {"max_context_length": 262144, "loaded_instances": instances, "capabilities": abilities}

        embedding = {"type": "embedding", "key": "nomic", "loaded_instances": []}
        return {"models": [llm("qwen/coder", "26B-A4B", True), llm("gemma", "4B", False), embedding]}

    def load(self, request):
        key = request.body["model"]
        instances = self.loaded.setdefault(key, [])
        name = f"{key}:{len(instances) + 1}" if instances else key
        instances.append((name, min(request.body.get("context_length", self.usual_window), self.memory)))
        return Response([0.05, json.dumps({"instance_id": name, "status": "loaded"})], content_type="application/json")

    def unload(self, request):
        del self.loaded[request.body["instance_id"]]
        return request.body


def lines(*values):
    return Response([json.dumps(value) + "\n" for value in values], content_type="application/x-ndjson")


def ollama_says(**message):
    end = {"done": True, "done_reason": "stop", "prompt_eval_count": 20, "eval_count": 5}
    return lines({"message": message, "done": False}, end)


class Ollama(Loopback):
    chat_path = "/api/chat"

    def __init__(self, memory=100_000):
        super().__init__()
        self.loaded = {}
        self.memory = memory
        self.usual_window = 4096
        self.models = {"qwen3:8b": {}}
        self.routes |= {
            "/v1/models": {"data": [{"id": "qwen3:8b", "owned_by": "library"}]},
            "/api/tags": lambda _: {"models": [{"name": name, "digest": name} for name in self.models]},
            "/api/ps": lambda _: {"models": [{"name": name, "context_length": n} for name, n in self.loaded.items()]},
            "/api/show": self.show,
            "/api/generate": self.load,
        }

    def show(self, request):
        facts = {"general.architecture": "qwen3", "qwen3.context_length": 40960}
        return {"capabilities": ["completion", "tools"], "model_info": facts} | self.models[request.body["model"]]

    def load(self, request):
        window = request.body["options"].get("num_ctx", self.usual_window)
        if window > self.memory:
            return as_json({"error": "model requires more system memory (9 GiB) than is available (8 GiB)"}, 500)
        self.loaded = {request.body["model"]: window}
        return {"done": True, "done_reason": "load"}

    def chat(self, request):
        return self.replies.pop(0) if self.replies else ollama_says(content="Hello.")


class LlamaServer(Loopback):
    def __init__(self, window=8192, tools=True):
        super().__init__()
        self.listed = {"id": "/models/coder.gguf", "owned_by": "llamacpp", "meta": {"n_params": 14e9}}
        self.props = {
            "total_slots": 4,
            "default_generation_settings": {"n_ctx": window},
            "chat_template_caps": {"supports_tools": tools},
        }
        self.routes |= {
            "/v1/models": {"data": [self.listed]},
            "/props": self.props,
            "/api/tags": {"models": [{"name": "/models/coder.gguf"}]},
        }


class Vllm(Loopback):
    def __init__(self):
        super().__init__()
        self.routes["/v1/models"] = {"data": [{"id": "Llama-70B", "owned_by": "vllm", "max_model_len": 65536}]}
