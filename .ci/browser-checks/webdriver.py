"""The few commands of W3C WebDriver that the checks need."""

import json
import os
import urllib.request
from typing import Any

ELEMENT: str = "element-6066-11e4-a52e-4f735466cecf"
ENTER: str = "\ue007"


class Browser:
    """A session of headless Chromium, which records its console and its requests."""

    def __init__(self, driver: str) -> None:
        # No name resolves, so not even the browser's own services reach another host.
        flags = ["--headless", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium refuses to start as root with it.
        wanted = {
            "goog:chromeOptions": {"args": flags},
            "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
        }
        self.url: str = f"{driver}/session"
        self.url += "/" + self.send("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]

    def send(self, path: str, body: dict[str, Any], method: str = "POST") -> Any:
        request = urllib.request.Request(self.url + path, json.dumps(body).encode(), method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)["value"]

    def close(self) -> None:
        self.send("", {}, "DELETE")

    def open(self, url: str) -> None:
        self.send("/url", {"url": url})

    def evaluate(self, expression: str) -> Any:
        return self.send("/execute/sync", {"script": f"return {expression}", "args": []})

    def find(self, using: str, value: str) -> str:
        return "/element/" + self.send("/element", {"using": using, "value": value})[ELEMENT]

    def follow(self, text: str) -> None:
        """Clicks the first link that has `text`."""
        self.send(self.find("partial link text", text) + "/click", {})

    def submit(self, field: str, text: str) -> None:
        """Types `text` into the form field of that name, and presses Enter."""
        element = self.find("css selector", f"[name={field}]")
        self.send(element + "/clear", {})
        self.send(element + "/value", {"text": text + ENTER})

    def resize(self, width: int, height: int) -> None:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("/goog/cdp/execute", {"cmd": "Emulation.setDeviceMetricsOverride", "params": metrics})

    def console(self) -> list[str]:
        """The console's messages since the last call."""
        return [entry["message"] for entry in self.send("/se/log", {"type": "browser"})]

    def requests(self) -> list[str]:
        """The addresses that pages have asked for since the last call."""
        entries = self.send("/se/log", {"type": "performance"})
        events = (json.loads(entry["message"])["message"] for entry in entries)
        return [it["params"]["request"]["url"] for it in events if it["method"] == "Network.requestWillBeSent"]
