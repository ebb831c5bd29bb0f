"""One interface to Chromium and Firefox. Both are set to prefer a dark colour scheme.

Playwright cannot drive a distribution's Firefox, so Selenium does.
"""

import gc
import shutil
import time
import warnings
from contextlib import contextmanager

import pytest

_QUIET_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
_HEIGHT = 800


def wait_until(get_value, condition=bool, timeout=20):
    """Returns the first value that meets `condition`."""
    deadline = time.monotonic() + timeout
    while not condition(value := get_value()):
        assert time.monotonic() < deadline, f"timed out with {value!r}"
        time.sleep(0.02)
    return value


class Browser:
    def evaluate_all(self, selector, expression):
        """The JavaScript `expression` for each visible `element` that matches `selector`."""
        return self.evaluate(
            f"[...document.querySelectorAll({selector!r})]"
            f".filter((element) => element.checkVisibility()).map((element) => {expression})"
        )

    def get_texts(self, selector):
        texts = self.evaluate_all(selector, "element.innerText")
        return [" ".join(text.split()) for text in texts]

    def wait_for_text(self, selector, expected):
        """Waits until the first match of `selector` contains `expected`, and returns its text."""
        return wait_until(lambda: self.get_texts(selector), lambda t: t and expected in t[0])[0]


class Chromium(Browser):
    def __init__(self, page, download_directory):
        self.page, self.errors = page, []
        page.on("pageerror", self._add_error)
        page.on("console", lambda message: self._add_error(message.text))
        page.on("request", self._check_request)
        page.on("download", lambda file: file.save_as(download_directory / file.suggested_filename))

    def _add_error(self, error):
        self.errors.append(error)

    def _check_request(self, request):
        if not request.url.startswith(("file:", "data:", "blob:")):
            self._add_error(request.url)

    def open(self, url, width=1280):
        self.page.set_viewport_size({"width": width, "height": _HEIGHT})
        self.page.goto("about:blank")
        self.page.goto(url)

    def evaluate(self, expression):
        return self.page.evaluate(expression)

    def click(self, selector):
        self.page.locator(selector).first.click()

    def select(self, selector, value):
        self.page.select_option(selector, value)

    def type(self, text):
        self.page.keyboard.type(text)

    def press(self, keys):
        self.page.keyboard.press(keys)

    def navigate(self, url):
        self.page.goto(url)

    def go_back(self):
        self.page.go_back()


class Firefox(Browser):
    errors = ()

    def __init__(self, driver):
        self.driver = driver

    def open(self, url, width=1280):
        viewport = {"width": width, "height": _HEIGHT}
        self.driver.get("about:blank")
        self.driver.browsing_context.set_viewport(self.driver.current_window_handle, viewport)
        self.driver.get(url)

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def click(self, selector):
        wait_until(lambda: self.driver.find_elements("css selector", selector))[0].click()

    def select(self, selector, value):
        self.click(f"{selector} option[value='{value}']")

    def type(self, text):
        self.driver.switch_to.active_element.send_keys(text)

    def press(self, keys):
        """`keys` is in Playwright's form, such as "Control+a"."""
        from selenium.webdriver import Keys

        names = keys.replace("Arrow", "").split("+")
        self.type("".join(getattr(Keys, name.upper(), name) for name in names))

    def navigate(self, url):
        self.driver.get(url)

    def go_back(self):
        self.driver.back()


@contextmanager
def launch_chromium(download_directory):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=_QUIET_FLAGS
        )
        yield Chromium(browser.new_page(color_scheme="dark"), download_directory)


@contextmanager
def launch_firefox(download_directory):
    binary = shutil.which("firefox-esr") or shutil.which("firefox")
    if not (binary and (geckodriver := shutil.which("geckodriver"))):
        pytest.skip("Firefox or geckodriver is not installed")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = binary, True
    options.add_argument("-headless")
    options.set_preference("layout.css.prefers-color-scheme.content-override", 0)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(download_directory))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    driver = webdriver.Firefox(options, webdriver.FirefoxService(geckodriver))
    try:
        yield Firefox(driver)
    finally:
        # Selenium does not close the response to its shutdown request.
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            driver.quit()
            gc.collect()
