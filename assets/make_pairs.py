"""Makes the example frames in this folder from scikit-image's photographs.

Needs scikit-image, SciPy and Pillow. Run it from anywhere: python assets/make_pairs.py
"""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import data

WIDTH, HEIGHT = 560, 360
X, Y = np.meshgrid(np.arange(WIDTH, dtype=float), np.arange(HEIGHT, dtype=float))


def paint(photo, focus, zoom, centre, degrees=0.0, outline=None):
    """The colours and opacity of `photo`, with its point `focus` put at `centre` of the frame."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    right, down = X - centre[0], Y - centre[1]
    u, v = (cos * right + sin * down) / zoom, (cos * down - sin * right) / zoom
    smooth = ndimage.gaussian_filter(photo.astype(float), (0.45 / zoom, 0.45 / zoom, 0))
    planes = [
        ndimage.map_coordinates(smooth[..., c], [v + focus[1], u + focus[0]], mode="reflect")
        for c in range(3)
    ]
    depth = outline(u, v) * zoom if outline else np.ones_like(X)
    return np.dstack(planes), np.clip(depth + 0.5, 0, 1)[..., None]


def disc(radius, petals=0, wave=0.0):
    return lambda u, v: radius * (1 + wave * np.cos(petals * np.arctan2(v, u))) - np.hypot(u, v)


def lattice(u, v):
    return 6 - np.minimum(np.abs(u % 64 - 32), np.abs(v % 64 - 32))


def save(name, *layers):
    frame = np.zeros((HEIGHT, WIDTH, 3))
    for colours, opacity in layers:
        frame += opacity * (colours - frame)
    image = Image.fromarray(frame.round().clip(0, 255).astype(np.uint8))
    image.save(Path(__file__).with_name(f"{name}.jpg"), quality=92, subsampling=0)


cat, coffee, astronaut, rocket = (
    data.chelsea(),
    data.coffee(),
    data.astronaut(),
    data.rocket(),
)
wood = data.brick()[..., None] * np.array([1.25, 1.05, 0.7])
for name, t in (("a", 0), ("b", 1)):
    save(
        f"stickers_{name}",
        paint(rocket, (320, 220), 0.95, (280 - 9 * t, 180 + 2 * t)),
        paint(
            cat,
            (240, 160),
            0.6,
            (130 + 34 * t, 130 + 12 * t),
            9 * t,
            disc(135, 7, 0.07),
        ),
        paint(
            coffee,
            (290, 200),
            0.42 + 0.03 * t,
            (430 - 22 * t, 235 - 30 * t),
            -14 * t,
            disc(185),
        ),
        paint(
            astronaut,
            (225, 125),
            0.5,
            (400 + 28 * t, 72 + 5 * t),
            0,
            disc(100, 4, 0.08),
        ),
    )
    save(
        f"fence_{name}",
        paint(cat, (225, 150), 1.35, (280 + 4 * t, 180 - 3 * t)),
        paint(wood, (256, 256), 1.0, (280 - 11 * t, 180 + 2 * t), 38, lattice),
    )
