"""Open the pages in headless Chromium, and use them as a person would."""

import copy
import json
import subprocess
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

MARKUP = "</script><img src=x onerror=document.title='ran'><!--"


def many_kernels():
    report = json.loads(Path("build.json").read_text())
    rows = report["explanation"]["kernels"]
    model = next(row for row in rows if row["name"] == "_Z5scalePi")
    for number in range(5000):
        row = copy.deepcopy(model)
        row["name"] = f"generated{number}"
        row["after"]["instructions"] = 1000 + number
        rows.append(row)
    rows[-1]["name"] = rows[-1]["input"] = rows[-1]["notes"][0]["text"] = MARKUP
    Path("many.json").write_text(json.dumps(report))
    command = ["gridfold", "explain", "many.json", "--html", "many.html"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def find(selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def visit(name):
    browser.get(Path(name).resolve().as_uri())
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


many_kernels()
options = webdriver.ChromeOptions()
for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1280,800"):
    options.add_argument(flag)
with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as browser:
    visit("compare.html")
    (variant,) = (row for row in find(".kernel") if "variant 64×1×1" in row.text)
    before, after = variant.find_elements(By.CSS_SELECTOR, ".bar")[:2]
    assert "better" in variant.text and before.size["width"] > after.size["width"] > 0
    variant.send_keys(Keys.ENTER)
    assert find("svg circle.after") and find("svg .curve")[0].size["height"] > 0
    variant.click()
    assert not find(".details")

    visit("check.html")
    assert len(find(".kernel")) == 3

    visit("many.html")
    assert "5003 of 5003" in find("#summary")[0].text and len(find(".kernel")) == 200
    find("th button")[2].click()
    first = find(".kernel")[0]
    assert first.text.startswith(MARKUP) and "5999" in first.text
    first.click()
    details = find(".details")[0].text
    assert details.count(MARKUP) == 3 and "launched.hip:5: block 64 x 1 x 1" in details
    assert not find("img") and browser.title == "gridfold explain"
    find("th button")[2].click()
    assert find(".kernel")[0].text.startswith("idle")
    browser.execute_script("document.getElementById('more').click()")
    assert len(find(".kernel")) >= 400
    find("#filter")[0].send_keys("GENERATED432 gfx90a")
    assert len(find(".kernel")) == 11
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
