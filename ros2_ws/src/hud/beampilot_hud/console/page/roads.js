// The road graph, from rows of each edge's two ends (x, y, z) and its width.

const ROW = 7;

export class Roads {
  paths = new Map(); // by width, because a few long paths draw far quicker than many short ones
  bounds = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity };

  constructor(rows = []) {
    this.rows = rows;
    const { bounds, paths } = this;
    for (const [x0, y0, , x1, y1, , exact] of this.edges()) {
      const width = Math.round(exact);
      if (!paths.has(width)) paths.set(width, new Path2D());
      paths.get(width).moveTo(x0, y0);
      paths.get(width).lineTo(x1, y1);
      bounds.left = Math.min(bounds.left, x0, x1);
      bounds.right = Math.max(bounds.right, x0, x1);
      bounds.bottom = Math.min(bounds.bottom, y0, y1);
      bounds.top = Math.max(bounds.top, y0, y1);
    }
  }

  *edges() {
    for (let i = 0; i < this.rows.length; i += ROW) yield this.rows.subarray(i, i + ROW);
  }

  /** Returns the point at the nearest road's height, and moved onto that road if within `reach`. */
  place(x, y, reach) {
    let nearest = { miss: Infinity };
    for (const [x0, y0, z0, x1, y1, z1, width] of this.edges()) {
      const [dx, dy] = [x1 - x0, y1 - y0];
      const along = ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1);
      const share = Math.min(Math.max(along, 0), 1);
      const foot = { x: x0 + share * dx, y: y0 + share * dy, z: z0 + share * (z1 - z0) };
      const distance = Math.hypot(x - foot.x, y - foot.y);
      const miss = distance - width / 2;
      if (miss < nearest.miss) nearest = { miss, distance, foot, width };
    }
    const { miss, distance, foot, width } = nearest;
    if (miss <= 0 || miss > reach) return { x, y, z: foot.z };
    const kept = Math.max(width / 2 - 1.6, 0) / distance; // the lane at the kerb on that side
    return { x: foot.x + kept * (x - foot.x), y: foot.y + kept * (y - foot.y), z: foot.z };
  }
}
