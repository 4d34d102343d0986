"""One small interface to a tab of Chromium, through Playwright, and of Firefox, through BiDi.

Playwright cannot drive a stock Firefox. `faults` collects console messages, errors and requests.
"""

import json
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

_BIDI_KEYS = {"Tab": "\ue004", "Escape": "\ue00c", "Backspace": "\ue003"}
_BIDI_KEYS |= {"End": "\ue010", "Home": "\ue011", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}


class Tab:
    def open(self, path, address="", width=1280):
        self.visit("about:blank", width)
        self.visit(f"{Path(path).as_uri()}#{address}", width)
        self.wait_for("document.body?.classList.contains('ready')")

    def wait_for(self, condition):
        """The limit only keeps a fault from hanging the tests."""
        deadline = time.monotonic() + 60
        while not self.js(condition):
            assert not self.faults
            assert time.monotonic() < deadline, condition
            time.sleep(0.01)

    def each(self, selector, expression):
        """The value of an expression for each visible element `e`."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.js(f"{found}.filter(e => e.getClientRects().length).map(e => {expression})")

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.each(selector, "e.textContent")]

    def text(self, selector):
        return self.texts(selector)[0]

    def boxes(self, selector):
        return self.each(selector, "e.getBoundingClientRect().toJSON()")

    def middle(self, selector):
        box = self.boxes(selector)[0]
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(self, selector):
        self.js(
            f"document.querySelector({json.dumps(selector)}).scrollIntoView({{block: 'nearest'}})"
        )
        self.drag(self.middle(selector))

    def set(self, selector, value, event):
        self.each(
            selector, f"(e.value = {json.dumps(value)}, e.dispatchEvent(new Event('{event}')))"
        )

    def search(self, query):
        self.set("#search", query, "input")

    def travel(self, steps):
        """Back or Forward."""
        arrived = "addEventListener('hashchange', () => setTimeout(done), {once: true})"
        self.js(f"new Promise(done => {{{arrived}; history.go({steps})}})")

    def saved(self, button):
        """The text of the file that a button saves."""
        self.js("void (URL.createObjectURL = blob => (window.blob = blob, 'javascript:void 0'))")
        self.js("void (HTMLAnchorElement.prototype.click = () => {})")
        self.click(button)
        return bytes(self.js("blob.arrayBuffer().then(b => [...new Uint8Array(b)])")).decode()


class ChromiumTab(Tab):
    def __init__(self, page):
        self.page, self.faults = page, []
        page.on("console", lambda message: self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("request", lambda r: r.is_navigation_request() or self.faults.append(r.url))

    def in_new_tab(self):
        """For a test that replaces the clock."""
        tab = ChromiumTab(self.page.context.browser.new_page(offline=True))
        tab.faults = self.faults
        return tab

    def visit(self, url, width):
        self.page.set_viewport_size({"width": width, "height": 800})
        self.page.goto(url)

    def reload(self):
        self.page.reload()

    def js(self, expression):
        return self.page.evaluate(expression)

    def drag(self, first, *others):
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in others:
            self.page.mouse.move(*point)
        self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)


class FirefoxTab(Tab):
    def __init__(self, socket):
        self._socket, self._ids, self.faults = socket, count(), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(60))).get("id") != number:
            self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def visit(self, url, width):
        viewport = {"width": width, "height": 800}
        self._send("browsingContext.setViewport", context=self._context, viewport=viewport)
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def reload(self):
        self._send("browsingContext.reload", context=self._context, wait="complete")

    def js(self, expression):
        script = f"Promise.resolve({expression}).then(value => JSON.stringify(value ?? null))"
        target = {"context": self._context}
        answer = self._send("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def _perform(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])

    def drag(self, *points):
        first, *others = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points)
        down, up = ({"type": name, "button": 0} for name in ("pointerDown", "pointerUp"))
        self._perform("pointer", [first, down, *others, up])

    def press(self, *keys):
        values = [_BIDI_KEYS.get(key, key) for key in keys]
        self._perform(
            "key", [{"type": t, "value": v} for v in values for t in ("keyDown", "keyUp")]
        )


@contextmanager
def chromium_tab(program):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        yield ChromiumTab(browser.new_page(offline=True, has_touch=True))
        browser.close()


@contextmanager
def firefox_tab(program, profile):
    from websockets.sync.client import connect

    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);\n')
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with (profile / "log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        while not (address := re.search(r"ws://127\.0\.0\.1:\d+\s", (profile / "log").read_text())):
            assert process.poll() is None
            time.sleep(0.05)
        with connect(f"{address[0].strip()}/session", proxy=None, max_size=None) as socket:
            yield FirefoxTab(socket)
    finally:
        process.terminate()
        process.wait()
