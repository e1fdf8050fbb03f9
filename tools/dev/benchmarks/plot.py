"""Draws ratios on a logarithmic axis as SVG, in the reader's light or dark colours."""

import math
from collections.abc import Collection, Mapping, Sequence
from html import escape
from statistics import geometric_mean

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 250, 670, 64, 32
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title, .mean { font-weight: 600 }
.page { fill: #ffffff } .grid { stroke: #d8dee4 } .unit { stroke: #59636e }
.ours { fill: #0969da } .other { fill: #6e7781 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 }
  .page { fill: #0d1117 } .grid { stroke: #30363d } .unit { stroke: #9198a1 }
  .ours { fill: #58a6ff } .other { fill: #9198a1 }
}
"""


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    place = f'x="{x:.1f}" y="{y}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(words)}</text>'


def dot(x: float, y: float, radius: float, style: str, opacity: float = 1) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="{radius}" class="{style}" opacity="{opacity}"/>'


def plot_ratios(
    title: str, legend: str, rows: Mapping[str, Sequence[float]], baselines: Collection[str]
) -> str:
    """Each row has a small dot for each ratio, and a large one for their geometric mean."""
    powers = [math.log2(ratio) for ratios in rows.values() for ratio in ratios]
    low, high = math.floor(min(*powers, -1)), math.ceil(max(*powers, 1))
    bottom = TOP + ROW * len(rows)

    def x_of(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - low) / (high - low)

    shapes = [text(16, 26, title, style="title"), text(16, 46, legend)]
    for tick in (2.0**power for power in range(low, high + 1)):
        style = "unit" if tick == 1 else "grid"
        shapes.append(f'<path d="M{x_of(tick):.1f} {TOP}V{bottom}" class="{style}"/>')
        shapes.append(text(x_of(tick), bottom + 18, f"{tick:g}×", "middle"))
    for index, (label, ratios) in enumerate(rows.items()):
        y, mean = TOP + ROW * index + ROW // 2, geometric_mean(ratios)
        style = "other" if label in baselines else "ours"
        shapes.append(text(16, y + 4, label))
        shapes += [dot(x_of(ratio), y, 3.5, style, 0.55) for ratio in ratios]
        shapes.append(dot(x_of(mean), y, 7, style))
        shapes.append(text(WIDTH - 16, y + 4, f"{mean:.2f}×", "end", "mean"))
    size = f'width="{WIDTH}" height="{bottom + 32}"'
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {bottom + 32}">',
        f"<title>{escape(title)}</title>",
        f"<style>{STYLE}</style>",
        f'<rect {size} rx="6" class="page"/>',
        *shapes,
        "</svg>\n",
    ])
