"""A bar chart of costs against their targets, as SVG."""

LABELS, SCALE, ROW = 190, 170, 30


def bar(index, name, ratio, target):
    top = 44 + index * ROW
    parts = [
        f'<text x="{LABELS - 10}" y="{top + 14}" text-anchor="end">{name}</text>',
        f'<rect x="{LABELS}" y="{top}" width="{ratio * SCALE:.0f}" height="19" '
        f'fill="{"#2b6cb0" if target else "#a0aec0"}"/>',
        f'<text x="{LABELS + max(ratio, target or 0) * SCALE + 8:.0f}" y="{top + 14}">{ratio:.2f}'
        f'{f" (target {target})" if target else ""}</text>',
    ]
    if target:
        parts.append(f'<rect x="{LABELS + target * SCALE:.0f}" y="{top - 3}" width="2" '
                     'height="25" fill="#1a202c"/>')
    return parts


def draw(rows):
    """Each row is (name, ratio, target or None)."""
    width = round(LABELS + max(max(row[1], row[2] or 0) for row in rows) * SCALE + 130)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{54 + len(rows) * ROW}" '
        'font-family="sans-serif" font-size="13" fill="#1a202c">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="12" y="24" font-weight="bold">Server CPU per tiling, as a multiple of a fixed '
        'reply from nginx</text>',
        *(part for index, row in enumerate(rows) for part in bar(index, *row)),
        "</svg>",
    ]
    return "\n".join(lines) + "\n"
