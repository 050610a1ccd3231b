"""Take the README's picture of a report: python scripts/report_picture.py SOURCE"""

import argparse
import sys
from pathlib import Path

from playwright.sync_api import Error, sync_playwright

from bootmatrix.analysis.compare import compare
from bootmatrix.outputs.report.page import render_report
from bootmatrix.results.sources import load_sources
from bootmatrix.util.errors import BootmatrixError

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "report.png"
DEBIAN_CHROMIUM = Path("/usr/bin/chromium")
WIDTH, MOST_HEIGHT = 1160, 1700


def take_picture(html: str, picture: Path) -> None:
    """From the top of the page to the end of the first interval plot."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=DEBIAN_CHROMIUM if DEBIAN_CHROMIUM.exists() else None
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": MOST_HEIGHT}, device_scale_factor=1.5)
        page.set_content(html)
        last = page.query_selector("#intervals figure") or page.query_selector("footer")
        box = last.bounding_box() if last else None
        height = min(box["y"] + box["height"] + 8, MOST_HEIGHT) if box else MOST_HEIGHT
        page.screenshot(path=picture, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", metavar="SOURCE", nargs="+", type=Path)
    parser.add_argument("--output", type=Path, default=PICTURE, help="default: docs/report.png")
    arguments = parser.parse_args()
    try:
        dataset = load_sources(arguments.sources)
        take_picture(render_report(dataset, compare(dataset)), arguments.output)
    except BootmatrixError as error:
        sys.exit(f"error: {error}")
    except Error as error:
        sys.exit(f"error: {error}\nFor a browser: apt-get install chromium, or playwright install chromium")
    print(f"Wrote {arguments.output}", file=sys.stderr)


if __name__ == "__main__":
    main()
