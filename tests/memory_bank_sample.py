"""A small bank in the forms that Memory Bank writes, quirks included."""

SHIPPING = "a1b2c3d4-0000-4000-8000-000000000001"
FILES = {
    ".memory-bank/status.md": "# Depot — Status\n\n**Focus:** parcels\n",
    ".memory-bank/session/_recent.md": "## 2026-03-02 10:00 (main) — a1b2c3d4\nOnly the window says okapi.\n",
    ".memory-bank/session/2026-03-01_2350_a1b2c3d4.md": f"""\
---
session_id: {SHIPPING}
transcript:
started: 2026-03-01T23:50Z
branch: parcels
turns: 2
last_turn: second-prompt
summarized: true
summary_schema: v2
---

## Live log
- 23:50 — User: "Quote "express" shipping" · tools: Edit,Read · files: /srv/depot/rates.py · err(1) · +4/-1

- 00:10 — User: "Charge by volumetric weight, and this line was cut o…
## Summary
### What changed
- Flat tariff for parcels

## Summary
### What changed
- Parcels are priced by the larger of mass and volume
""",
    ".memory-bank/session/2026-03-05_0900_pi_e5f6a7b8.md": """\
---
session_id: e5f6a7b8
agent: pi
started: 2026-03-05T09:00Z
---

## Live log
- 09:00:12 — User: "Print the labels
for the kestrel warehouse"
  - Tools: bash
  - Outcome: ok
- Turn 1: completed
""",
    ".memory-bank/notes/2026-03-02_customs.md": "# Customs forms\n\nAttach CN22. <private>Broker code ocelot.</private>\n",
}
