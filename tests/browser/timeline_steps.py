"""What a user does to a timeline, and what they then see."""

import time

from playwright.sync_api import expect

FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
FIRST_PIXEL = """async png => {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(await createImageBitmap(new Blob([new Uint8Array(png)])), 0, 0);
    return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
}"""


class Shown:
    """The timeline inside `scope`, which is a cell or a page."""

    def __init__(self, scope, number=0):
        self.root = scope.locator(".msot-timeline[data-ready][data-loaded]").nth(number)
        self.page = self.root.page
        self.canvas = self.root.locator(".tl-lanes")
        self.detail = self.root.locator(".tl-detail")
        self.tooltip = self.root.get_by_role("tooltip")
        self.root.scroll_into_view_if_needed()

    def settle(self):
        self.page.evaluate(FRAMES)

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def press(self, *keys):
        self.root.focus()
        for key in keys:
            self.page.keyboard.press(key)

    @property
    def window(self):
        self.settle()
        return [float(us) for us in self.root.get_attribute("data-window").split(",")]

    @property
    def labels(self):
        self.settle()
        return self.root.locator(".tl-label").all_inner_texts()

    def point(self, lane, us, nth=0):
        """Where on the page a time lies on the first track of the `nth` lane of that name in view."""
        self.canvas.scroll_into_view_if_needed()
        start, end = self.window
        box = self.canvas.bounding_box()
        row = self.root.locator(".tl-label").filter(has_text=lane).nth(nth).bounding_box()
        return box["x"] + (us - start) / (end - start) * box["width"], row["y"] + 11

    def hover(self, *where):
        self.page.mouse.move(*self.point(*where))

    def click(self, *where):
        self.page.mouse.click(*self.point(*where))

    def drag(self, source, target, key=None):
        source, target = self.point(*source), self.point(*target)
        self.page.mouse.move(*source)
        if key:
            self.page.keyboard.down(key)
        self.page.mouse.down()
        self.page.mouse.move(*target, steps=3)
        self.page.mouse.up()
        if key:
            self.page.keyboard.up(key)

    def color(self, lane, us, nth=0):
        """Near the top of the track, clear of any label, as #rrggbb."""
        x, y = self.point(lane, us, nth)
        shot = self.page.screenshot(clip={"x": x, "y": y - 7, "width": 1, "height": 1})
        return "#" + bytes(self.page.evaluate(FIRST_PIXEL, list(shot))).hex()

    def expect_color(self, color, *where, equal=True):
        """For a change that takes more than a frame: a theme's, or one that needs the kernel."""
        deadline = time.monotonic() + 30
        while ((found := self.color(*where)) == color) != equal:
            assert time.monotonic() < deadline, f"{found} at {where}"

    def picture(self):
        self.settle()
        return self.canvas.evaluate("canvas => canvas.toDataURL()")

    def expect_fact(self, name, value):
        expect(self.detail.locator(f"dt:text-is('{name}') + dd")).to_have_text(value)

    def table(self):
        rows = self.root.locator(".tl-table").first.locator("tbody tr")
        expect(rows.first).to_be_visible()
        return [row.split("\t") for row in (text.replace("\n", "") for text in rows.all_inner_texts())]
