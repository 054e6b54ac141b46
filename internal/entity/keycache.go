package entity

// KeyCache gives rows their keys, so that the keys of a deep tree share their memory. Each has all of its
// parent's within it, and together they would otherwise grow with the square of the depth.
//
// The rows must not change while it is in use, and nobody may write to its keys. A nil one shares nothing.
type KeyCache struct {
	windows map[*Row]*keyWindow
}

// keyWindow is a key within a buffer that has room on both sides.
type keyWindow struct {
	buffer   Key
	from, to int
	// isExtended is set once another key has taken the room beside this one.
	isExtended bool
}

// deepKey is the number of levels from which sharing is worth its cost.
const deepKey = 16

// Of returns [Row.Key].
func (c *KeyCache) Of(r *Row) Key {
	top := r
	for range deepKey {
		if top, _ = top.onlyParent(); top == nil || c == nil {
			return r.Key()
		}
	}
	w := c.windowOf(r)
	return w.buffer[w.from:w.to:w.to]
}

func (c *KeyCache) windowOf(r *Row) *keyWindow {
	if w := c.windows[r]; w != nil {
		return w
	}
	if c.windows == nil {
		c.windows = map[*Row]*keyWindow{}
	}
	parent, before := r.onlyParent()
	if parent == nil {
		key := r.Key()
		c.windows[r] = &keyWindow{buffer: key, to: len(key)}
		return c.windows[r]
	}
	// With no parent, the row has a NULL in that one's place.
	own := r.StubUnder(func(*Row) *Row { return nil }).Key()
	c.windows[r] = c.windowOf(parent).between(own[:before], own[before+1:])
	return c.windows[r]
}

// between returns a window for a longer key, in the same buffer if the room there is free.
func (w *keyWindow) between(before, after Key) *keyWindow {
	if w.isExtended || w.from < len(before) || len(w.buffer)-w.to < len(after) {
		key := w.buffer[w.from:w.to]
		roomBefore, roomAfter := len(before)*(1+len(key)/4), len(after)*(1+len(key)/4)
		w = &keyWindow{buffer: make(Key, roomBefore+len(key)+roomAfter), from: roomBefore, to: roomBefore + len(key)}
		copy(w.buffer[w.from:], key)
	}
	w.isExtended = true
	longer := &keyWindow{buffer: w.buffer, from: w.from - len(before), to: w.to + len(after)}
	copy(w.buffer[longer.from:], before)
	copy(w.buffer[w.to:], after)
	return longer
}

// onlyParent returns the one row that a key leads to, and how many parts come before that one's. It returns nil
// where the parent's parts would not read as in its own key: beside a second reference, or under a label.
func (r *Row) onlyParent() (parent *Row, partsBefore int) {
	if r.Table.keyForks() || r.Table.label != 0 {
		return nil, 0
	}
	for at, field := range r.Table.Key {
		if edge, isReference := r.Edge(field); isReference {
			return edge.To, at
		}
	}
	return nil, 0
}
