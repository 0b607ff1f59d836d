// An immutable list. Setting an item copies one short path of a wide tree, not the whole list,
// which is what lets the fold be pure and still cheap on a long log.

const BITS = 5;
const MASK = (1 << BITS) - 1;

type Node = readonly unknown[];

export class Vector<Item> {
  constructor(
    readonly size = 0,
    private readonly shift = 0,
    private readonly root: Node = [],
  ) {}

  get(index: number): Item | undefined {
    if (index < 0 || index >= this.size) return undefined;
    let node = this.root;
    for (let shift = this.shift; shift > 0; shift -= BITS) {
      node = node[(index >>> shift) & MASK] as Node;
    }
    return node[index & MASK] as Item;
  }

  /** Replaces the item at `index`, which must exist. */
  with(index: number, item: Item): Vector<Item> {
    return new Vector(this.size, this.shift, assign(this.root, this.shift, index, item));
  }

  push(item: Item): Vector<Item> {
    const isFull = this.size === 1 << (this.shift + BITS);
    const shift = isFull ? this.shift + BITS : this.shift;
    const root = isFull ? [this.root] : this.root;
    return new Vector(this.size + 1, shift, assign(root, shift, this.size, item));
  }

  concat(items: readonly Item[]): Vector<Item> {
    return items.reduce<Vector<Item>>((vector, item) => vector.push(item), this);
  }
}

function assign(node: Node, shift: number, index: number, item: unknown): Node {
  const slot = (index >>> shift) & MASK;
  const copy = [...node];
  copy[slot] = shift === 0 ? item : assign((node[slot] ?? []) as Node, shift - BITS, index, item);
  return copy;
}
