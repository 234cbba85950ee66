"""Uses the Gantt page as a person would, in a real browser. `scripts/check-page` runs this."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

# Without these, Chromium calls its maker at every start.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MARKUP = "</script><img src=x onerror=alert(1)><!--"
# `fetch` runs from 0 to 10, `build` to 30, and only then is there room for `lint`.
SMALL = {
    "machines": [{"name": "<b>box", "resources": {"cores": 4}}],
    "jobs": [
        {"name": "fetch", "work": 10, "needs": {"cores": 4}},
        {"name": "build", "work": 20, "needs": {"cores": 4}, "after": ["fetch"], "deadline": 30},
        {"name": "lint", "work": 5, "needs": {"cores": 2}, "after": ["fetch"]},
        {"name": MARKUP, "work": 5, "needs": {"cores": 2}, "after": ["build"]},
        {"name": "hopeless", "work": 9, "deadline": 1},
    ],
}
# Turns the wheel once a frame, inwards and back, and returns each frame's milliseconds.
ZOOM = """async () => {
  const [canvas, frames] = [document.getElementById("chart"), []];
  for (let turn = 0; turn < 120; turn++) {
    const before = performance.now();
    canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: turn < 60 ? -25 : 25, clientX: 500, clientY: 300 }));
    await new Promise(requestAnimationFrame);
    frames.push(performance.now() - before);
  }
  return frames;
}"""


def large(count: int) -> Mapping[str, object]:
    steps = [("fetch", 1), ("align", 8), ("sort", 4), ("call", 2)]
    jobs = [
        {
            "name": f"{step}_{sample}",
            "work": 50 + (sample * 37 + at * 101) % 400,
            "needs": {"cores": cores},
            "after": [f"{steps[at - 1][0]}_{sample}"] if at else [],
        }
        for sample in range(count // len(steps))
        for at, (step, cores) in enumerate(steps)
    ]
    return {"machines": [{"name": f"node{at}", "resources": {"cores": 32}} for at in range(20)], "jobs": jobs}


def write_page(program: Path, batch: Mapping[str, object], path: Path) -> Path:
    command = [str(program), "solve", "-", "--work-limit", "0", "--gantt", str(path)]
    done = subprocess.run(command, input=json.dumps(batch), capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return path


@contextmanager
def opened(browser: Browser, path: Path) -> Iterator[Page]:
    """The page, once it is drawn. It may raise no error and ask for no other file."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    faults: list[str] = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
    page.on("request", lambda request: faults.append(request.url) if request.url != path.as_uri() else None)
    page.goto(path.as_uri())
    expect(page.locator("#range")).to_contain_text(" to ")
    yield page
    page.close()
    assert not faults, faults


def find(page: Page, name: str) -> None:
    page.get_by_role("searchbox").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#details h2")).to_have_text(name)


def check_small(page: Page) -> None:
    shown, details, canvas = page.locator("#range"), page.locator("#details"), page.locator("#chart")
    expect(shown).to_have_text("0 to 35")

    canvas.click(position={"x": 600, "y": 80})
    expect(details.locator("h2")).to_have_text("build")
    expect(details).to_contain_text("10 to 30")

    picture = canvas.screenshot()
    page.mouse.wheel(0, -400)
    expect(shown).not_to_have_text("0 to 35")
    assert canvas.screenshot() != picture
    zoomed = shown.inner_text()
    page.mouse.down()
    page.mouse.move(300, 150, steps=3)
    page.mouse.up()
    expect(shown).not_to_have_text(zoomed)
    expect(details.locator("h2")).to_have_text("build")
    page.get_by_role("button", name="Show all").click()
    expect(shown).to_have_text("0 to 35")

    find(page, "lint")
    expect(details).to_contain_text("10, after fetch")
    expect(details).to_contain_text("20 for room on its machine, until the end of build")
    details.get_by_role("button", name="build").click()
    expect(details).to_contain_text("on the critical path")

    find(page, "hopeless")
    expect(details).to_contain_text("left out")
    find(page, MARKUP)
    expect(details).to_contain_text("<b>box")
    expect(page.locator("img, b")).to_have_count(0)
    page.get_by_role("searchbox").fill("no such job")
    expect(page.locator("#matches")).to_have_text("No jobs")


def check_large(page: Page) -> None:
    expect(page.locator("#key")).to_contain_text("align")
    page.get_by_role("searchbox").fill("SORT_")
    expect(page.locator("#matches p")).to_have_text("5000 jobs")
    whole = page.locator("#range").inner_text()
    find(page, "sort_4321")
    expect(page.locator("#details")).to_contain_text("after align_4321")
    expect(page.locator("#range")).not_to_have_text(whole)


def measure(browser: Browser, path: Path) -> None:
    began = time.perf_counter()
    with opened(browser, path) as page:
        print(f"{path.stat().st_size / 1e6:.1f} MB, drawn after {time.perf_counter() - began:.2f} s")
        frames = sorted(page.evaluate(ZOOM))
        slow = frames[len(frames) * 95 // 100]
        print(f"frames while zooming: median {statistics.median(frames):.0f} ms, 95th percentile {slow:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--measure", action="store_true")
    arguments = parser.parse_args()
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        parser.error("Chromium is not on the PATH; install it, or name it in $CHROMIUM")

    expect.set_options(timeout=60_000)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        path = Path(folder, "plan.html")
        with opened(browser, write_page(arguments.program, SMALL, path)) as page:
            check_small(page)
        with opened(browser, write_page(arguments.program, large(0), path)) as page:
            expect(page.locator("h1")).to_contain_text("Makespan 0")
        with opened(browser, write_page(arguments.program, large(20_000), path)) as page:
            check_large(page)
        if arguments.measure:
            measure(browser, path)
    print("The page works.")


if __name__ == "__main__":
    main()
