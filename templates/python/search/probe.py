# Added to the preload while a healthy response is being worked out, and never part of a bundle. A marked body turns
# into a value that has whatever the program reads from it, and each such read is written down.
def probe() -> None:
    import json
    import os
    import re
    import socket
    import sys
    import time
    from collections.abc import Iterator
    from typing import Any

    settings = json.loads("SETTINGS")
    file = os.path.abspath(settings["report"])
    app = os.getcwd()
    noted: set[str] = set()
    bodies = [0]

    def note(**event: Any) -> None:
        line = json.dumps(event)
        if len(noted) < 1500 and line not in noted:
            with open(file, "a") as report:
                report.write(line + "\n")
        noted.add(line)

    def is_by_program() -> bool:
        frame = sys._getframe()
        while frame.f_back and frame.f_code.co_filename == __file__:
            frame = frame.f_back
        return frame.f_code.co_filename.startswith(app)

    def field(body: Any, path: list[Any], default: Any) -> Any:
        """What stands for a field that the body lacks. A library is given one only where it has shown a need."""
        name = path[-1]
        own = [each["path"] for each in settings["promoted"] if each["body"] == body]
        is_present = bool(re.search(settings["present"], name, re.IGNORECASE))
        is_absent = re.search(settings["absent"], name, re.IGNORECASE)
        is_read = re.sub("[_-]", "", name.lower()) in settings["wanted"]
        is_needed = is_read or any(path[: len(each)] == each for each in own)
        is_wanted = is_present or path in own or (not is_absent and (is_needed or is_by_program()))
        if not is_wanted and default is not KeyError:
            note(body=body, path=path, withheld=True)
            return default
        note(body=body, path=path)
        if is_absent and not is_wanted:
            return None
        return settings["literals"].get(name, is_present or Value(body, path, None))

    class Value(dict[Any, Any]):
        def __init__(self, body: Any, path: list[Any], fields: Any) -> None:
            super().__init__({key: known(body, [*path, key], item) for key, item in (fields or {}).items()})
            self.body, self.path, self.is_known = body, path, fields is not None

        def used_as(self, kind: str, value: Any) -> Any:
            note(body=self.body, path=self.path, type=kind)
            return value

        def item(self) -> Any:
            return self.used_as("list", Value(self.body, [*self.path, 0], None))

        def __getitem__(self, key: Any) -> Any:
            if isinstance(key, slice):
                return self.used_as("sequence", [Value(self.body, [*self.path, 0], None)])
            if isinstance(key, int):
                return self.item()
            return self.get(key, KeyError)

        def get(self, key: Any, default: Any = None) -> Any:
            if not isinstance(key, str) or super().__contains__(key):
                return super().get(key, default)
            return field(self.body, [*self.path, key], default)

        def __contains__(self, key: Any) -> bool:
            return super().__contains__(key) or self.get(key) is not None

        def __iter__(self) -> Iterator[Any]:
            return super().__iter__() if self.is_known or not (self.path or is_by_program()) else iter([self.item()])

        def __len__(self) -> int:
            return super().__len__() if self.is_known or not is_by_program() else int(self.used_as("sequence", 1))

        def items(self) -> Any:
            return self.used_as("object", super().items()) if is_by_program() else super().items()

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or not hasattr("", name):
                raise AttributeError(name)
            return getattr(self.used_as("text", "1"), name)

        def __format__(self, spec: str) -> str:
            return format(self.used_as("number", 1) if spec.endswith(("f", "d", ",", "%")) else "1", spec)

    def added(self: Value, other: Any) -> Any:
        return other if isinstance(other, (str, list)) else self.used_as("number", 1)

    operators: dict[str, Any] = {"bool": lambda _: True, "hash": id, "str": lambda _: "1", "add": added, "radd": added}
    operators["float"] = lambda self: self.used_as("number", 1.0)
    for name in ["int", "round", "abs", "neg", "sub", "rsub", "mul", "rmul", "truediv", "rtruediv", "floordiv", "mod"]:
        operators[name] = lambda self, *_: self.used_as("number", 1)
    for name in ["lt", "le", "gt", "ge"]:
        operators[name] = lambda self, other, name=name: (
            getattr(float(self), f"__{name}__")(other) if isinstance(other, (int, float)) else False
        )
    for name, operator in operators.items():
        setattr(Value, f"__{name}__", operator)

    def known(body: Any, path: list[Any], value: Any) -> Any:
        if isinstance(value, list):
            return [known(body, [*path, 0], item) for item in value]
        return Value(body, path, value) if isinstance(value, dict) else value

    # Where it connects shows a local server to take over, and a protocol that the mock does not speak.
    connect, listen = socket.socket.connect, socket.socket.listen
    listening: set[int] = set()

    def probed_connect(self: socket.socket, address: Any) -> None:
        if isinstance(address, tuple) and self.type == socket.SOCK_STREAM and address[1] not in listening:
            note(host=str(address[0]), port=address[1])
        connect(self, address)

    def probed_listen(self: socket.socket, *args: Any) -> None:
        listen(self, *args)
        listening.add(self.getsockname()[1] if self.family != socket.AF_UNIX else 0)

    setattr(socket.socket, "connect", probed_connect)  # noqa: B010
    setattr(socket.socket, "listen", probed_listen)  # noqa: B010
    # A client that cannot read a marked body may back off for long, and nothing is learned by waiting.
    sleep = time.sleep
    time.sleep = lambda seconds: sleep(min(float(seconds), 0.05))
    decode = json.JSONDecoder.decode

    def probed_decode(self: Any, *args: Any, **kwargs: Any) -> Any:
        value = decode(self, *args, **kwargs)
        if not isinstance(value, dict) or settings["mark"] not in value:
            return value
        body = value[settings["mark"]]
        note(body=body, path=[])
        bodies[0] += 1
        if bodies[0] > settings["mostBodies"]:
            os._exit(1)
        return known(body, [], value["value"]) if "value" in value else Value(body, [], None)

    json.JSONDecoder.decode = probed_decode  # type: ignore[method-assign]


probe()
