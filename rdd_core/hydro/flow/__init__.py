"""The steady flow past a hull, by Rankine sources on the hull and above the water.

Within this package lengths are over the waterline's length at rest, and velocities over the
ship's speed. The stream runs along +x, the still water is z = 0, and gravity is 1 / Fn². Only the
starboard side is held; the port side is its image.
"""
