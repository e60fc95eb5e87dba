"""Follows the pages as a person would. Arguments: the driver, the demo's site, and markup.mbox's."""

import sys
import time

from webdriver import Browser

PHONE: tuple[int, int] = (360, 740)
DESK: tuple[int, int] = (1280, 900)
# Each field of markup.mbox has one of these, with its own name. If one became an element, it would be found.
MARKUP: str = "<img src=//{}.invalid>"


def check(browser: Browser, site: str, *texts: str) -> None:
    """The page has `texts`, fits its window, and has neither complained nor asked anything of another site."""
    give_up = time.monotonic() + 30
    while missing := [text for text in texts if text not in browser.evaluate("document.body.textContent")]:
        assert time.monotonic() < give_up, f"{browser.evaluate('location.href')} lacks {missing}"
        time.sleep(0.05)
    address = browser.evaluate("location.href")
    assert browser.evaluate("document.querySelectorAll('img, script, [onfocus]').length") == 0, address
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{address} is too wide"
    assert (messages := browser.console()) == [], messages
    requests = browser.requests()
    assert requests and all(request.startswith(site + "/") for request in requests), requests
    print("ok:", address)


def follow_demo(browser: Browser, site: str) -> None:
    browser.open(site)
    check(browser, site, "Search the kernel's mailing lists")
    browser.submit("q", "s:extent is:patch rt:all")
    check(browser, site, "matches", "superseded")
    assert browser.evaluate("document.querySelector('mark').textContent") == "extent"
    browser.follow("remember the last")
    check(browser, site, "Read the whole thread")
    assert browser.evaluate("getComputedStyle(document.querySelector('.added')).backgroundColor") != "rgba(0, 0, 0, 0)"
    browser.follow("Read the whole thread")
    check(browser, site, "document the extent locking rules", "Signed-off-by")
    browser.follow("Series and review")
    check(browser, site, "3 revisions", "What changed since v2")
    browser.follow("Queue")
    check(browser, site, "Queue")
    browser.send(browser.find("css selector", "[name=since]") + "/value", {"text": "2020"})
    browser.submit("list", "linux-fsdevel")
    check(browser, site, "speed up sequential reads")
    browser.submit("q", "is:report rt:all")
    check(browser, site, "KASAN")
    browser.follow("fixed")
    check(browser, site, "Reported", "fix use-after-free in larkfs_truncate()", "6.14")
    browser.follow("Archive")
    check(browser, site, "What no search finds")


def read_markup(browser: Browser, site: str) -> None:
    for address, fields in {
        "/?q=rt:all": "subject from",
        "/?q=%22+onfocus%3D%22%3Cimg+src%3D//query.invalid%3E%22%22": "",
        "/all/patch@example.org/": "subject from to cc body trailer path function added removed",
        "/all/patch@example.org/T/": "subject from body added comment",
        "/all/%22onfocus=%22alert(1)@example.org/": "comment attachment",
        "/all/patch@example.org/series": "subject from path comment",
        "/queue?list=dev&since=2020": "subject from",
        "/bug?id=report@example.org": "report subject",
    }.items():
        browser.open(site + address)
        check(browser, site, *(MARKUP.format(field) for field in fields.split()))


def main(driver: str, demo: str, markup: str) -> None:
    browser = Browser(driver)
    try:
        browser.requests()  # Those of the empty start page.
        for size in (DESK, PHONE):
            browser.resize(*size)
            follow_demo(browser, demo)
        read_markup(browser, markup)
    finally:
        browser.close()


main(*sys.argv[1:])
