"""The page, in a real browser."""

import runpy
from pathlib import Path

import pytest

from beampilot_core import msgs, topics
from beampilot_hud.hud import Hud

pytest.importorskip("selenium")
BROWSER = runpy.run_path(str(Path(__file__).parents[2] / "tools/browser.py"))
pytestmark = pytest.mark.skipif(
    not all(BROWSER["PROGRAMS"].values()), reason="needs chromium and chromedriver"
)
MARKUP = "<img src=x><b>bold</b>"


class Page:
    def __init__(self, browser, rig, tab, size):
        self.browser, self.rig = browser, rig
        BROWSER["resize"](browser, *size)
        browser.get_log("browser")  # what the last page said as its server left
        browser.get(f"{rig.console.url}#{tab}")

    def find(self, selector):
        return self.rig.until(lambda: self.browser.find_elements("css selector", selector))[0]

    def shows(self, selector, text):
        element = self.find(selector)
        self.rig.until(lambda: text in element.text)

    def go(self, tab):
        self.find(f"nav [href='#{tab}']").click()

    def fits(self):
        widths = "return [document.documentElement.scrollWidth, screen.width, innerWidth]"
        content, *screen = self.browser.execute_script(widths)
        return content <= min(screen)


@pytest.fixture(scope="module")
def browser():
    with BROWSER["chromium"]() as chromium:
        yield chromium


def test_a_phone_shows_the_drive_and_tunes_it(browser, driving, tmp_path):
    rig = driving(extra=[Hud], ego={"speed": 20, "set_speed": 20})
    page = Page(browser, rig, "drive", (360, 740))
    page.shows("#state", "Engaged")
    page.shows("#speed-legend", "measured 7")
    rig.until(lambda: not page.find("#no-hud").is_displayed())
    rig.host.publish(topics.STALL, msgs.String("hud"))  # it has been seen, and is slow to draw
    page.find("#faster").click()
    page.shows("#set-speed", "75 km/h")
    for pressed in ("true", "false"):  # the second press stops signalling
        page.find("#right").click()
        page.find(f"#right[aria-pressed={pressed}]")
    assert page.fits()

    page.go("health")
    page.shows("#reset-learned", "Cancel to reset")
    page.go("settings")
    field, locked = page.find("[id='planner.follow_time']"), page.find("[id='radar.range']")
    field.send_keys("\ue003", "9\n")  # backspace first
    page.shows("#editors", "planner.follow_time must be 0 to 6 s, not 9")
    assert field.get_property("value") == "0"
    field.send_keys("\ue003", "2.5\n")
    rig.until(lambda: rig.nodes["planner"].settings.follow_time == 2.5)
    page.shows("#save", "Save 1")
    page.find("#save").click()
    page.shows("#toast", "saved to")
    assert "follow_time: 2.5" in (tmp_path / "beampilot/sim.yaml").read_text()
    assert page.fits() and not locked.is_enabled()
    assert rig.post("call/cancel")[0] == 200
    rig.until(locked.is_enabled)

    page.go("health")
    report = msgs.DiagnosticStatus(1, MARKUP, MARKUP, "", [msgs.KeyValue(MARKUP, MARKUP)])
    rig.host.publish(topics.DIAGNOSTICS, msgs.DiagnosticArray(status=[report]))
    page.shows("#nodes", MARKUP)
    page.shows("#nodes", "control/command 100 Hz")
    page.shows("#learned", "Steer ratio")
    assert page.fits() and not browser.find_elements("css selector", "main img, main b")
    # Refused requests are logged too, under "network".
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []


def test_a_click_on_the_map_orders_a_trip_and_a_drag_does_not(browser, driving):
    from selenium.webdriver import ActionChains

    rig = driving(road={"speed_limit": 2, "segments": [{"length": 900}]}, trip={"distance": 800})
    page = Page(browser, rig, "drive", (1280, 800))
    page.shows("#trip", "m to go")
    canvas = page.find("#map.orders")
    page.find("#overview").click()
    rig.until(lambda: page.find("#overview").get_attribute("aria-pressed") == "true")

    # The road runs from -100 m to 900 m and fills the width, so its middle is at 400 m.
    mouse = ActionChains(browser, duration=0)
    mouse.drag_and_drop_by_offset(canvas, 0, 40).perform()
    shown = page.find("#trip").text
    rig.until(lambda: page.find("#trip").text != shown)  # so the map has been drawn again
    mouse.move_to_element_with_offset(canvas, 0, 40).click().perform()
    page.shows("#toast", "trip 2 has begun")
    rig.run(0.2)
    goal = rig.console.latest(topics.TRIP).goal
    assert (goal.x, goal.y) == (pytest.approx(400, abs=30), pytest.approx(1.8, abs=3.6))

    page.find("#pause-trip").click()
    page.shows("#pause-trip", "Resume")
    assert browser.get_log("browser") == []
    rig.console.stop()
    page.shows("#state", "Not connected")
