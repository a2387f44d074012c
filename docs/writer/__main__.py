"""`python3 dev.py docs`."""

from . import PAGES, refreshed

for page in PAGES:
    old = page.read_text("utf-8")
    if (new := refreshed(old)) != old:
        page.write_text(new, "utf-8", newline="\n")
        print(f"Wrote docs/reference/{page.name}")
